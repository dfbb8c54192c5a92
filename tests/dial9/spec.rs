//! The worked example of SPEC.md.

use tracewire::dial9::{Arg, Encoder, FieldDef, FieldType, SchemaDef, Storage};

/// The block of SPEC.md that is fenced with this word.
fn block(word: &str) -> impl Iterator<Item = &'static str> {
    let after =
        include_str!("../../SPEC.md").split_once(&format!("```{word}\n")).expect("the block").1;
    after.lines().take_while(|line| *line != "```")
}

fn example() -> Vec<u8> {
    let digits = block("hex").flat_map(|line| line.split('#').next().unwrap().split_whitespace());
    digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

#[test]
fn the_example_decodes_as_it_says() {
    assert_eq!(crate::lines(&example()), Vec::from_iter(block("events")));
}

#[test]
fn the_encoder_writes_the_example() {
    static FIELDS: [FieldDef; 3] = [
        FieldDef::new("at", FieldType::PooledString),
        FieldDef::new("len", FieldType::Varint).optional().annotated(&[("unit", "bytes")]),
        FieldDef::new("tags", FieldType::List),
    ];
    static READ: SchemaDef = SchemaDef::new("Read", &FIELDS);
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    let uart = Arg::PooledString(encoder.intern_string("uart").unwrap());
    encoder
        .write_event(&READ, Some(1_000_000_000), &[uart, Arg::Varint(300), Arg::List(&[])])
        .unwrap();
    let stack = Arg::PooledStack(encoder.intern_stack(&[0x0800_1234]).unwrap());
    encoder
        .write_event(
            &READ,
            Some(1_000_000_500),
            &[uart, Arg::Absent, Arg::List(&[Arg::Bool(true), stack])],
        )
        .unwrap();
    encoder.start_batch().unwrap();
    assert_eq!(encoder.into_sink(), example());
}
