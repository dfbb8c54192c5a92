use std::collections::BTreeSet;

use arbitrary::Arbitrary;
use proptest::collection::vec;
use proptest::prelude::any;
use tracewire::dial9::{
    Arg, Decoder, FieldDef, FieldType, FrameEncoder, Rewriter, SchemaDef, Storage, StreamDecoder,
    TypeId,
};
use tracewire::{Error, ErrorClass, Limits};

const PROCESS: FieldDef = FieldDef::new("process", FieldType::U8);
const SYMBOL: SchemaDef =
    SchemaDef::new("SymbolTableEntry", &[PROCESS, FieldDef::new("addr", FieldType::Varint)]);
const SAMPLE: SchemaDef =
    SchemaDef::new("Sample", &[PROCESS, FieldDef::new("stack", FieldType::Stack)]);
/// Stands before the symbols of a process that are written at the end.
const MARK: SchemaDef = SchemaDef::new("Mark", &[PROCESS]);

/// What [`symbols`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    /// With a number, the rewriter has eight times that many bytes of storage.
    storage: Option<u8>,
    /// How many of the spilled bytes are restored at a time, less one.
    chunk_len: u8,
    #[proptest(strategy = "vec(any::<Step>(), 0..40)")]
    steps: Vec<Step>,
}

/// Addresses and processes are taken modulo a few, so that they meet.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Step {
    /// A new batch, of this process.
    Batch(u8),
    #[proptest(weight = 4)]
    Symbol(u8),
    #[proptest(weight = 2)]
    Sample([u8; 2]),
    DroppedSample([u8; 2]),
    Spill,
}

/// A rewriter writes a symbol for each address in the stacks that it keeps, if their process has one,
/// and no other symbol. The order of the two and spilling change nothing, and a limit is an error.
pub fn symbols(case: Case) {
    let (mut named, mut used) = (BTreeSet::new(), BTreeSet::new());
    let output = match rewrite(&case, &mut named, &mut used) {
        Ok(output) => output,
        Err(error) => {
            let is_limit = matches!(error.kind().class(), ErrorClass::Limit | ErrorClass::Full);
            return assert!(case.storage.is_some() && is_limit, "{error}");
        }
    };
    crate::keep(&output);
    let (mut decoder, mut found, mut marked) =
        (Decoder::new(&output, Storage::heap()), BTreeSet::new(), None);
    while let Some(event) = decoder.next_event().unwrap() {
        let number = |position| event.value(position).unwrap().as_u64().unwrap();
        if event.name() == "Mark" {
            marked = Some(number(0));
        } else if event.name() == "SymbolTableEntry" {
            assert!(marked.is_none_or(|marked| marked == number(0)));
            found.insert((number(0) as u8, number(1)));
        }
    }
    assert_eq!(found, &named & &used);
}

/// Notes each process and address that has a symbol, and each that a kept stack holds.
fn rewrite(
    case: &Case,
    named: &mut BTreeSet<(u8, u64)>,
    used: &mut BTreeSet<(u8, u64)>,
) -> Result<Vec<u8>, Error> {
    let limits = case
        .storage
        .map_or(Limits::new(), |size| Limits::new().with_max_storage(8 * usize::from(size)));
    let mut rewriter = Rewriter::new(Vec::new()).with_limits(limits);
    let mut decoder = StreamDecoder::heap(Storage::heap());
    let (mut frames, mut process, mut spilled) = (FrameEncoder::new(Vec::new()), 0, Vec::new());
    let address = |byte: &u8| u64::from(byte % 6);
    for step in [Step::Batch(0)].iter().chain(&case.steps) {
        match step {
            Step::Batch(next) => {
                process = next % 3;
                rewriter.set_process(process.into());
                frames.write_header()?;
                frames.write_schema(TypeId(0), &SYMBOL)?;
                frames.write_schema(TypeId(1), &SAMPLE)?;
            }
            Step::Symbol(byte) => {
                named.insert((process, address(byte)));
                frames.write_event(
                    TypeId(0),
                    &SYMBOL,
                    Some(0),
                    &[Arg::U8(process), Arg::Varint(address(byte))],
                )?;
            }
            Step::Sample(bytes) | Step::DroppedSample(bytes) => {
                let stack = bytes.each_ref().map(address);
                if let Step::Sample(_) = step {
                    used.extend(stack.map(|address| (process, address)));
                }
                frames.write_event(
                    TypeId(1),
                    &SAMPLE,
                    Some(0),
                    &[Arg::U8(process), Arg::Stack(&stack)],
                )?;
            }
            Step::Spill => rewriter.spill(|bytes| spilled.extend(bytes)),
        }
        let written = std::mem::take(frames.sink_mut());
        let chunk = &mut &written[..];
        while let Some(frame) = decoder.next_frame(chunk)? {
            let event =
                rewriter.observe(&frame)?.filter(|_| !matches!(step, Step::DroppedSample(_)));
            event.map_or(Ok(()), |event| rewriter.keep(&event))?;
        }
        assert!(rewriter.memory() <= 3 * limits.max_storage() + 32 * (case.steps.len() + 4));
    }
    rewriter.spill(|bytes| spilled.extend(bytes));
    for chunk in spilled.chunks(1 + usize::from(case.chunk_len)) {
        rewriter.restore(chunk, |rewriter, process| {
            rewriter.add_event(&MARK, Some(0), &[Arg::U8(process as u8)])
        })?;
    }
    assert_eq!(rewriter.encoder_mut().offset(), rewriter.encoder_mut().sink().len() as u64);
    rewriter.finish()
}
