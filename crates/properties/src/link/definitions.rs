//! What a firmware says of itself, to a host that comes late.

use std::cell::RefCell;

use arbitrary::Arbitrary;
use proptest::collection::vec;
use proptest::prelude::any;
use tracewire::dial9::SchemaDef;
use tracewire::link::write::{Drain, Name, RecordHead, Ring, Settings, build_id};
use tracewire::link::{
    Builtin, Decoder, FIRST_DEFINED_ID, FixedStorage, Item, Kind, Level, MAX_DEFINITION_LEN, Value,
    ValueType, describe, described_len,
};

use super::device::{Device, Shared, definition};

const KINDS: [Kind; 9] = {
    use {Kind::*, Level::*};
    [Event, Name, Span, Interrupt, Log(Trace), Log(Debug), Log(Info), Log(Warn), Log(Error)]
};

const TYPES: [ValueType; 13] = {
    use ValueType::*;
    [Bool, U8, U16, U32, U64, Id, I32, I64, F32, F64, Text, Bytes, Name]
};

const TASK_NAMES: [&[u8]; 2] = [definition!(Name "idle",), definition!(Name "radio",)];

/// How many tasks' names a ring remembers.
const REMEMBERED: usize = 8;

/// What [`definitions`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    kind: u8,
    name: Word,
    #[proptest(strategy = "vec(any::<Field>(), 0..6)")]
    fields: Vec<Field>,
    /// Tasks, and their names.
    #[proptest(strategy = "vec(any::<(u8, u8)>(), 0..24)")]
    namings: Vec<(u8, u8)>,
}

/// A field of the schema.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Field {
    value_type: u8,
    name: Word,
    annotations: [Option<[Word; 2]>; 2],
}

/// Up to four characters of Latin-1.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Word([Option<u8>; 4]);

impl Word {
    fn text(&self) -> String {
        self.0.into_iter().flatten().map(char::from).collect()
    }
}

/// A definition, as both ends should have it.
#[derive(Debug, PartialEq)]
struct Model {
    kind: Kind,
    name: String,
    fields: Vec<(ValueType, String, Vec<[String; 2]>)>,
}

/// A schema has a definition exactly if the format can hold it. A host that joins late gets that
/// as it was written, and the latest names of the first tasks.
pub fn definitions(case: Case) {
    let fields = case.fields.iter().take(5).map(|Field { value_type, name, annotations }| {
        let annotations = annotations.iter().flatten().map(|pair| pair.each_ref().map(Word::text));
        (TYPES[usize::from(*value_type) % TYPES.len()], name.text(), annotations.collect())
    });
    let kind = KINDS[usize::from(case.kind) % KINDS.len()];
    let mut model = Model { kind, name: case.name.text(), fields: fields.collect() };
    // A definition's length is a constant, so the name is made to fill the longest.
    model.name += &"n".repeat(MAX_DEFINITION_LEN - model.len());
    let definition = model.describe::<MAX_DEFINITION_LEN>();
    assert_eq!(definition.is_some(), model.is_sound());
    if let Some(definition) = definition {
        join_late(&model, &definition, &case.namings);
    }
    model.name.push('n');
    assert_eq!(model.describe::<{ MAX_DEFINITION_LEN + 1 }>(), None);
}

impl Model {
    fn texts(&self) -> impl Iterator<Item = &String> {
        let fields = self.fields.iter();
        fields
            .flat_map(|(_, name, pairs)| pairs.as_flattened().iter().chain([name]))
            .chain([&self.name])
    }

    /// A byte for the kind, a NUL for each text, and a type and a NUL for each field.
    fn len(&self) -> usize {
        1 + self.texts().map(|text| text.len() + 1).sum::<usize>() + 2 * self.fields.len()
    }

    fn is_sound(&self) -> bool {
        self.texts().all(|text| !text.contains('\0'))
            && self.fields.iter().flat_map(|(.., pairs)| pairs).all(|[key, _]| !key.is_empty())
    }

    fn describe<const LEN: usize>(&self) -> Option<[u8; LEN]> {
        let pairs = Vec::from_iter(self.fields.iter().map(|(.., pairs)| {
            Vec::from_iter(pairs.iter().map(|[key, value]| (key.as_str(), value.as_str())))
        }));
        let fields = self.fields.iter().zip(&pairs);
        let fields =
            fields.map(|((value_type, name, _), pairs)| value_type.field(name).annotated(pairs));
        let fields = Vec::from_iter(fields);
        let schema = SchemaDef::new(&self.name, &fields);
        assert_eq!(described_len(&schema), LEN);
        describe(self.kind, &schema)
    }
}

fn join_late(model: &Model, definition: &[u8], namings: &[(u8, u8)]) {
    let definitions = [definition, TASK_NAMES[0], TASK_NAMES[1]];
    let build = build_id(definitions);
    let device = RefCell::new(Device::new(Ring::new(vec![0; 256]), u64::MAX));
    assert!(device.borrow_mut().ring.start(Settings::new(1_000), build, 0));
    let mut remembered = Vec::new();
    for &(task, name) in namings.iter().take(24) {
        let (task, name) = (u32::from(task % 12), FIRST_DEFINED_ID + 1 + u16::from(name % 2));
        device.borrow_mut().ring.name_task(task, Name(name));
        match remembered.iter_mut().find(|(known, _)| *known == u64::from(task)) {
            Some((_, latest)) => *latest = name,
            None => remembered.push((u64::from(task), name)),
        }
    }
    remembered.truncate(REMEMBERED);
    let mut drain = Drain::new(Shared(&device, &definitions), build);
    assert!(drain.send_with(<[u8]>::len));

    drain.describe();
    let numbers = model.fields.iter().map(|(value_type, ..)| value_type.numbers()).sum();
    device.borrow_mut().ring.push(RecordHead::new(FIRST_DEFINED_ID, numbers), &vec![0; numbers]);
    let mut capture = Vec::new();
    while let Some(packet) = drain.next_packet() {
        capture.extend(packet);
    }
    crate::keep(&capture);

    let (mut storage, mut chunk) = (FixedStorage::<3, 512, 4>::default(), &capture[..]);
    let (mut decoder, mut names, mut found) = (Decoder::new(&mut storage), Vec::new(), Vec::new());
    while let Some(next) = decoder.next_item(&mut chunk) {
        let Item::Event(event) = next.item else { continue };
        if event.id() == Builtin::TaskName.id() {
            let [Value::UInt(task), Value::Name(name, _)] = Vec::from_iter(event.values())[..]
            else {
                panic!("{event:?}")
            };
            names.push((task, name));
            continue;
        }
        let definition = event.definition();
        let fields = definition.fields().map(|field| {
            let pairs = field.annotations().map(|pair| pair.map(|text| text.to_string()));
            (field.value_type(), field.name().to_string(), pairs.collect())
        });
        found.push(Model {
            kind: definition.kind(),
            name: definition.name().to_string(),
            fields: fields.collect(),
        });
    }
    assert_eq!(names, remembered);
    assert_eq!(Vec::from_iter(&found), [model]);
}
