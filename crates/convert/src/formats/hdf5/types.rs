//! What a dataset is, and whether it can be converted.

use arrow_schema::DataType;
use hdf5_pure::{ChunkIndex, DType, Datatype, FormatError, Layout};

use super::DatasetInfo;

/// Deflate, shuffle, Fletcher-32, scale-offset and LZF.
const KNOWN_FILTERS: [u16; 5] = [1, 2, 3, 6, 32000];

#[derive(Clone)]
pub(super) struct Dataset {
    pub(super) info: DatasetInfo,
    pub(super) handle: hdf5_pure::Dataset,
    /// What its values become. It is `Null` where the info has an obstacle.
    pub(super) element: DataType,
}

impl Dataset {
    pub(super) fn new(path: String, handle: hdf5_pure::Dataset) -> Self {
        let dtype = handle.dtype();
        let element = dtype.as_ref().ok().and_then(element);
        let dtype = dtype.as_ref().map_or("unknown".to_owned(), numpy_name);
        // A null dataspace looks like a scalar, but has no value.
        let is_null = |shape: &Vec<u64>| {
            shape.is_empty()
                && handle.element_size().is_ok_and(|size| size < 1 << 20)
                && handle.read_raw().is_ok_and(|raw| raw.is_empty())
        };
        let shape = handle.shape().ok().filter(|shape| !is_null(shape));
        let obstacle = match (&element, &shape) {
            (None, _) => Some(format!(
                "its type is {dtype}, and only integers, float32, float64 and strings convert"
            )),
            (_, None) => Some("it has no values, as its dataspace is null".to_owned()),
            _ => storage_obstacle(&handle),
        };
        let element = element.filter(|_| obstacle.is_none()).unwrap_or(DataType::Null);
        Self { info: DatasetInfo { path, shape, dtype, obstacle }, handle, element }
    }

    pub(super) fn shape(&self) -> &[u64] {
        self.info.shape.as_deref().unwrap_or_default()
    }

    /// A scalar has one.
    pub(super) fn rows(&self) -> u64 {
        self.shape().first().copied().unwrap_or(1)
    }
}

fn element(dtype: &DType) -> Option<DataType> {
    Some(match dtype {
        DType::I8 => DataType::Int8,
        DType::I16 => DataType::Int16,
        DType::I32 => DataType::Int32,
        DType::I64 => DataType::Int64,
        DType::U8 => DataType::UInt8,
        DType::U16 => DataType::UInt16,
        DType::U32 => DataType::UInt32,
        DType::U64 => DataType::UInt64,
        DType::F32 => DataType::Float32,
        DType::F64 => DataType::Float64,
        DType::String | DType::VariableLengthString => DataType::Utf8,
        _ => return None,
    })
}

fn numpy_name(dtype: &DType) -> String {
    let name = match dtype {
        DType::String | DType::VariableLengthString => "string",
        DType::Enum(names) if names == &["FALSE", "TRUE"] => "bool",
        DType::Enum(_) => "enum",
        DType::Compound(members) => match members.as_slice() {
            [(r, DType::F32), (i, DType::F32)] if r == "r" && i == "i" => "complex64",
            [(r, DType::F64), (i, DType::F64)] if r == "r" && i == "i" => "complex128",
            _ => "compound",
        },
        DType::Array(..) => "array",
        DType::ObjectReference => "reference",
        DType::Other(other) => match **other {
            Datatype::FloatingPoint { size, .. } => return format!("float{}", u64::from(size) * 8),
            Datatype::Opaque { size, .. } => return format!("void{}", u64::from(size) * 8),
            Datatype::VariableLength { .. } => "ragged",
            Datatype::Reference { .. } => "reference",
            _ => "unknown",
        },
        // Arrow and numpy name numbers alike.
        number => {
            return element(number)
                .map_or("unknown".to_owned(), |element| element.to_string().to_lowercase());
        }
    };
    name.to_owned()
}

/// Why values that are sound cannot be read, and the cure.
fn storage_obstacle(dataset: &hdf5_pure::Dataset) -> Option<String> {
    const REPACK: &str = "`h5repack -f GZIP=4 IN OUT` rewrites the file in a form that converts";
    const COPY: &str = "copy them into a plain dataset, in h5py with `out[name] = file[name][()]`";
    if let Some(filter) =
        dataset.filter_pipeline().iter().find(|filter| !KNOWN_FILTERS.contains(&filter.id))
    {
        let name = filter.name.as_deref().unwrap_or(match filter.id {
            4 => "szip",
            5 => "nbit",
            _ => "a plugin",
        });
        return Some(format!("it needs filter {} ({name}); {REPACK}", filter.id));
    }
    match dataset.layout() {
        Ok(Layout::Virtual) => Some(format!("it is virtual, so its values are elsewhere; {COPY}")),
        Ok(Layout::Chunked { index: ChunkIndex::BTreeV2, .. }) => {
            Some(format!("its chunk index cannot be read; {REPACK}"))
        }
        Ok(Layout::Contiguous { address: None, .. })
            if matches!(
                dataset.read_raw_rows(1, 0),
                Err(hdf5_pure::Error::Format(FormatError::UnsupportedExternalStorage))
            ) =>
        {
            Some(format!("its values are in other files; {COPY}"))
        }
        Ok(_) => None,
        Err(error) => Some(format!("its layout cannot be read ({error}); {REPACK}")),
    }
}
