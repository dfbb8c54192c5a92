//! What a dataset is, and whether it can be converted.

use rust_hdf5::format::messages::filter::{self, Filter};
use rust_hdf5::{DatatypeMessage, H5Dataset, Hdf5Error, StorageLayout};

use super::job::Job;
use super::types::{Element, Form, numpy_name};
use crate::formats::DatasetInfo;

pub(super) struct Dataset {
    pub(super) info: DatasetInfo,
    /// Its path in the file, whatever acts as the root.
    pub(super) place: String,
    pub(super) handle: H5Dataset,
    /// There is none where the info has an obstacle.
    pub(super) element: Option<Element>,
    /// The library gives a variable-length value 16 bytes even if addresses are short. Such a
    /// dataset is right only if it is read whole, and the excess is cut off.
    pub(super) is_oversized: bool,
}

impl Dataset {
    pub(super) fn open(place: String, path: String, job: &Job<'_>) -> Result<Self, Hdf5Error> {
        const COPY: &str = "in h5py, `out[name] = file[name][()]` copies them into a plain dataset";
        const REPACK: &str = "`h5repack -f GZIP=4 IN OUT`, with that plugin, rewrites the file";
        let handle = job.file.objects.dataset(&place)?;
        let stored = handle.datatype()?;
        let (dtype, mut element) = (numpy_name(&stored), Element::of(&stored, 0, job));
        // The library unpacks a dataset's own integers as it reads them.
        if let (Some(Element { form, .. }), DatatypeMessage::FixedPoint { .. }) =
            (&mut element, stored)
            && let Form::Padded(is_big, _) = *form
        {
            *form = Form::Number(is_big);
        }
        let is_virtual = handle.storage_layout()? == StorageLayout::Virtual;
        // To give the shape of a virtual dataset that can grow, the library would open its sources.
        let has_shape = !(handle.is_null() || is_virtual && handle.max_shape()?.contains(&None));
        let shape = has_shape.then(|| handle.shape()).transpose()?;
        let is_elsewhere = is_virtual || !handle.external_files()?.is_empty();
        let is_oversized = element.as_ref().is_some_and(|it| it.size != handle.element_size());
        let obstacle = match handle.filters()?.iter().find(|it| !can_undo(it)) {
            _ if handle.is_null() => Some("it has no values, as its dataspace is null".to_owned()),
            _ if element.is_none() => Some(format!("its type, {dtype}, does not convert")),
            _ if is_oversized && handle.is_chunked() => {
                Some("it has chunks of variable-length values, and short addresses".to_owned())
            }
            Some(filter) => Some(format!("it needs the filter {}; {REPACK}", filter.id)),
            None => is_elsewhere.then(|| format!("its values are in other files; {COPY}")),
        };
        let element = element.filter(|_| obstacle.is_none());
        Ok(Self {
            info: DatasetInfo { path, shape, dtype, obstacle },
            place,
            handle,
            element,
            is_oversized,
        })
    }

    pub(super) fn name(&self) -> &str {
        self.info.path.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn shape(&self) -> &[u64] {
        self.info.shape.as_deref().unwrap_or_default()
    }

    /// The rows whose chunks a file that is cut short still has. A read would give zeros for the others.
    pub(super) fn rows_before_cut(&self) -> u64 {
        let Some(chunk) = self.handle.chunk_dims() else { return self.rows() };
        let counts = self.shape().iter().zip(&chunk).map(|(all, &len)| all.div_ceil(len.max(1)));
        let counts = Vec::from_iter(counts);
        let place = |number: u64, axis: usize| number / product(&counts[axis + 1..]) % counts[axis];
        let mut places = (0..product(&counts))
            .map(|number| Vec::from_iter((0..counts.len()).map(|axis| place(number, axis))));
        let is_lost = |place: &Vec<u64>| {
            let read = self.handle.read_chunk_raw_at(place);
            read.is_err_and(|error| !error.to_string().ends_with("has not been written"))
        };
        places.find(is_lost).map_or(self.rows(), |place| place[0] * chunk[0])
    }

    /// A scalar has one.
    pub(super) fn rows(&self) -> u64 {
        self.shape().first().copied().unwrap_or(1)
    }
}

/// Some filters name a compressor among their parameters, which must not be zstd.
fn can_undo(Filter { id, cd_values, .. }: &Filter) -> bool {
    match *id {
        filter::FILTER_DEFLATE..=filter::FILTER_SCALEOFFSET => true,
        filter::FILTER_BZIP2 | filter::FILTER_LZF | filter::FILTER_LZ4 => true,
        filter::FILTER_BITGROOM | filter::FILTER_BITROUND => true,
        filter::FILTER_BLOSC | filter::FILTER_BLOSC2 => cd_values.get(6) != Some(&5),
        filter::FILTER_BSHUF => cd_values.get(4) != Some(&3),
        _ => false,
    }
}

pub(super) fn product(sizes: &[u64]) -> u64 {
    sizes.iter().copied().fold(1, u64::saturating_mul)
}
