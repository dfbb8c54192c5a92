//! Any calls to the encoder.

use arbitrary::Arbitrary;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::{option, prop_oneof};
use tracewire::pprof::generate::{ModelProfile, ModelSample};
use tracewire::pprof::{
    Encoder, Function, FunctionId, Header, Label, LabelValue, Line, Location, LocationId, Mapping,
    MappingId, StringId, ValueType,
};
use tracewire::sink::SliceSink;
use tracewire::{Error, Limits};

use super::view::{read, renumbered};
use crate::calls::{run_of_bytes, until_empty};
use crate::strategy::{bytes, number, signed};

/// What [`structured`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    /// How far the sink is below 4 KiB.
    less_room: u16,
    /// How far the limit on records is below 256 bytes.
    less_frame_len: u8,
    cut: u16,
    /// An offset, and the bits to flip there.
    damage: (u16, u8),
    #[arbitrary(with = until_empty)]
    #[proptest(strategy = "calls()")]
    calls: Vec<Call>,
}

/// Definitions come first, as the encoder refuses an id that it has not given out.
fn calls() -> impl Strategy<Value = Vec<Call>> {
    let strings = vec(bytes().prop_map(Call::String), 0..6);
    let types = vec(any::<[Id; 2]>().prop_map(Call::SampleType), 0..3);
    (strings, types, vec(any::<Call>(), 0..40))
        .prop_map(|(strings, types, rest)| strings.into_iter().chain(types).chain(rest).collect())
}

/// An id so small that it often names something.
#[derive(Arbitrary, Clone, Copy, Debug, proptest_derive::Arbitrary)]
pub struct Id(#[proptest(strategy = "prop_oneof![1..3u8, 0..5u8]")] u8);

impl Id {
    fn get(self) -> u64 {
        (self.0 % 5).into()
    }

    fn string(self) -> StringId {
        StringId(self.get())
    }
}

#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Call {
    String(
        #[arbitrary(with = run_of_bytes)]
        #[proptest(strategy = "bytes()")]
        Vec<u8>,
    ),
    Header(
        [Id; 4],
        #[proptest(strategy = "[signed(), signed(), signed()]")] [i64; 3],
        Option<[Id; 2]>,
    ),
    Comment(Id),
    SampleType([Id; 2]),
    Mapping(#[proptest(strategy = "[number(), number(), number()]")] [u64; 3], [Id; 2], [bool; 4]),
    #[proptest(weight = 2)]
    Function([Id; 3], #[proptest(strategy = "signed()")] i64),
    #[proptest(weight = 3)]
    Location(
        Option<Id>,
        #[proptest(strategy = "number()")] u64,
        bool,
        #[proptest(strategy = "vec((any::<Id>(), signed(), signed()), 0..3)")] Vec<(Id, i64, i64)>,
    ),
    #[proptest(weight = 8)]
    Sample(
        #[proptest(strategy = "vec(any::<Id>(), 0..3)")] Vec<Id>,
        #[proptest(strategy = "vec(signed(), 0..4)")] Vec<i64>,
        #[proptest(strategy = "vec((any::<Id>(), any::<Id>(), option::of(signed())), 0..3)")]
        Vec<(Id, Id, Option<i64>)>,
    ),
}

/// Whatever calls the encoder accepts make a valid profile that holds just what they gave, and the
/// others write nothing. That profile, cut or damaged, passes [`raw`](super::raw).
pub fn structured(case: Case) {
    structured_with(case, &mut crate::keep);
}

/// The same, showing `take` what the encoder wrote.
pub fn structured_with(case: Case, take: &mut dyn FnMut(&[u8])) {
    let Case { less_room, less_frame_len, cut, damage, calls } = case;
    let limits = Limits::new().with_max_frame_len(256 - usize::from(less_frame_len));
    let mut buffer = vec![0; 4096 - usize::from(less_room % 4096)];
    let mut encoder = Encoder::new(SliceSink::new(&mut buffer)).with_limits(limits);
    let mut model = ModelProfile::default();
    model.strings.push(Vec::new());
    let mut spare_empty = None;
    for call in calls {
        let before = encoder.sink_mut().written().len();
        if let Err(error) = apply(call, &mut encoder, &mut model, &mut spare_empty) {
            assert_eq!(
                (error.offset(), encoder.sink_mut().written().len()),
                (before as u64, before)
            );
        }
    }
    let mut output = encoder.into_sink().written().to_vec();
    if output.is_empty() {
        return;
    }
    take(&output);
    let (view, end) = read(&output, limits);
    assert_eq!((&view, end), (&model, Ok(())));
    assert_eq!(renumbered(&view), view);

    let (part, _) = read(&output[..usize::from(cut) % output.len()], limits);
    assert!(model.samples.starts_with(&part.samples));
    let at = usize::from(damage.0) % output.len();
    output[at] ^= damage.1;
    super::raw(&output);
}

/// Makes the call and, if the encoder accepts it, adds to the model what a reader must find.
fn apply(
    call: Call,
    encoder: &mut Encoder<SliceSink<'_>>,
    model: &mut ModelProfile,
    spare_empty: &mut Option<StringId>,
) -> Result<(), Error> {
    let value_type = |[name, unit]: [Id; 2]| ValueType::new(name.string(), unit.string());
    match call {
        Call::String(text) => {
            assert_eq!(encoder.write_string(&text)?.0, model.strings.len() as u64);
            model.strings.push(text);
        }
        Call::Header(strings, numbers, period_type) => {
            let mut header = Header::default();
            [header.drop_frames, header.keep_frames, header.default_sample_type, header.doc_url] =
                strings.map(Id::string);
            [header.time_nanos, header.duration_nanos, header.period] = numbers;
            header.period_type = period_type.map(value_type);
            encoder.write_header(&header)?;
            model.header = header;
        }
        Call::Comment(comment) => {
            encoder.write_comment(comment.string())?;
            model.comments.push(comment.string());
        }
        Call::SampleType(strings) => {
            encoder.write_sample_type(value_type(strings))?;
            model.sample_types.push(value_type(strings));
        }
        Call::Mapping(numbers, strings, flags) => {
            let mut new = Mapping::default();
            [new.memory_start, new.memory_limit, new.file_offset] = numbers;
            [new.filename, new.build_id] = strings.map(Id::string);
            [new.has_functions, new.has_filenames, new.has_line_numbers, new.has_inline_frames] =
                flags;
            model.mappings.push((encoder.write_mapping(&new)?, new));
        }
        Call::Function([name, system_name, filename], start_line) => {
            let mut new = Function::new(name.string());
            (new.system_name, new.filename, new.start_line) =
                (system_name.string(), filename.string(), start_line);
            model.functions.push((encoder.write_function(&new)?, new));
        }
        Call::Location(mapping, address, is_folded, lines) => {
            let mut new = Location::new(address);
            (new.mapping, new.is_folded) = (mapping.map(|id| MappingId(id.get())), is_folded);
            let lines = Vec::from_iter(lines.into_iter().map(|(function, line, column)| {
                let mut line = Line::new(FunctionId(function.get()), line);
                line.column = column;
                line
            }));
            model.locations.push((encoder.write_location(&new, &lines)?, new, lines));
        }
        Call::Sample(stack, values, labels) => {
            let stack = Vec::from_iter(stack.into_iter().map(|id| LocationId(id.get())));
            let mut labels =
                Vec::from_iter(labels.into_iter().map(|(key, other, number)| match number {
                    Some(number) => Label::number(key.string(), number, other.string()),
                    None => Label::text(key.string(), other.string()),
                }));
            encoder.write_sample(&stack, &values, &labels)?;
            for label in &mut labels {
                if let LabelValue::Text(blank @ StringId(0))
                | LabelValue::Number(0, blank @ StringId(0)) = &mut label.value
                {
                    *blank = *spare_empty.get_or_insert_with(|| {
                        model.strings.push(Vec::new());
                        StringId(model.strings.len() as u64 - 1)
                    });
                }
            }
            model.samples.push(ModelSample { locations: stack, values, labels });
        }
    }
    Ok(())
}
