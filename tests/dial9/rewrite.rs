//! What the property of rewriting does not reach: symbols, ids that clash, and refusals.

use tracewire::dial9::{
    Arg, Decoder, Edit, FieldDef, FieldType, FrameEncoder, Rewriter, SchemaDef, Storage, StringId,
    TypeId,
};
use tracewire::{Error, ErrorKind, Limits, Resource};

use crate::lines;

const SAMPLE: SchemaDef =
    SchemaDef::new("Sample", &[FieldDef::new("stack", FieldType::Stack)]).without_timestamp();
const SYMBOL: SchemaDef =
    SchemaDef::new("SymbolTableEntry", &[FieldDef::new("addr", FieldType::Varint)])
        .without_timestamp();
const PAIR: SchemaDef = SchemaDef::new(
    "Pair",
    &[FieldDef::new("a", FieldType::PooledString), FieldDef::new("b", FieldType::PooledString)],
)
.without_timestamp();

/// The id that a rewriter first tries for a new value.
const FIRST_NEW: u32 = 0x7ace_0000;

/// A batch with the `before` symbols, a sample, and the `after` symbols.
fn batch(before: &[u64], stack: &[u64], after: &[u64]) -> Vec<u8> {
    let mut frames = FrameEncoder::new(Vec::new());
    frames.write_schema(TypeId(0), &SAMPLE).unwrap();
    frames.write_schema(TypeId(1), &SYMBOL).unwrap();
    let symbols = |frames: &mut FrameEncoder<_>, addresses: &[u64]| {
        for &address in addresses {
            frames.write_event(TypeId(1), &SYMBOL, None, &[Arg::Varint(address)]).unwrap();
        }
    };
    symbols(&mut frames, before);
    frames.write_event(TypeId(0), &SAMPLE, None, &[Arg::Stack(stack)]).unwrap();
    symbols(&mut frames, after);
    frames.into_sink()
}

/// Gives the first field of each event to `first`, and keeps the others.
fn feed(
    rewriter: &mut Rewriter<Vec<u8>>,
    mut decoder: Decoder<'_>,
    first: &Edit<'_>,
) -> Result<(), Error> {
    while let Some(frame) = decoder.next_frame()? {
        if let Some(event) = rewriter.observe(&frame)? {
            let mut edits = [first.clone()].into_iter();
            rewriter.change(&event, |_, _| edits.next().unwrap_or(Edit::Keep))?;
        }
    }
    Ok(())
}

fn rewritten(trace: &[u8], limits: Limits, first: Edit<'_>) -> Result<Vec<String>, ErrorKind> {
    let mut rewriter = Rewriter::new(Vec::new()).with_limits(limits);
    let fed = feed(&mut rewriter, Decoder::new(trace, Storage::heap()), &first);
    fed.and_then(|()| rewriter.finish()).map(|trace| lines(&trace)).map_err(|error| error.kind())
}

fn symbol(address: u64) -> String {
    format!(r#""SymbolTableEntry" "addr"={address}"#)
}

#[test]
fn only_the_symbols_of_stacks_are_written_wherever_they_come() {
    let trace = [batch(&[1, 2, 3], &[2, 4], &[4, 5]), batch(&[3], &[3], &[])].concat();
    let sample = |stack| format!(r#""Sample" "stack"={stack}"#);
    let expected = [sample("[0x2, 0x4]"), symbol(4), sample("[0x3]"), symbol(2), symbol(3)];
    assert_eq!(rewritten(&trace, Limits::new(), Edit::Keep).unwrap(), expected);
    assert_eq!(
        rewritten(&trace, Limits::new(), Edit::Redact).unwrap(),
        [sample("[]"), sample("[]")]
    );
}

#[test]
fn spilled_symbols_come_back_by_process_and_must_come_back() {
    let run = |restores: bool| {
        let (mut rewriter, mut spilled, mut processes) =
            (Rewriter::new(Vec::new()), Vec::new(), Vec::new());
        for (process, trace) in [(7, batch(&[1, 2], &[1], &[])), (8, batch(&[1, 2], &[2], &[]))] {
            rewriter.set_process(process);
            feed(&mut rewriter, Decoder::new(&trace, Storage::heap()), &Edit::Keep)?;
            rewriter.spill(|bytes| spilled.extend_from_slice(bytes));
        }
        for chunk in spilled.chunks(3).filter(|_| restores) {
            rewriter.restore(chunk, |_, process| {
                processes.push(process);
                Ok(())
            })?;
        }
        Ok::<_, Error>((processes, lines(&rewriter.finish()?).split_off(2)))
    };
    assert_eq!(run(true), Ok((vec![7, 8], vec![symbol(1), symbol(2)])));
    assert_eq!(run(false).unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn what_a_rewriter_remembers_is_bounded() {
    let (limits, full) =
        (Limits::new().with_max_storage(960), Err(ErrorKind::StorageFull(Resource::Heap)));
    let addresses = Vec::from_iter(0..11);
    assert!(rewritten(&batch(&[], &addresses[..10], &[]), limits, Edit::Keep).is_ok());
    assert_eq!(rewritten(&batch(&[], &addresses, &[]), limits, Edit::Keep), full);
    assert_eq!(rewritten(&batch(&[1; 300], &[], &[]), limits, Edit::Keep), full);
    assert_eq!(rewritten(&pairs(&[0]), limits, Edit::SetText("x".repeat(900))), full);
}

/// For each id, an event that names 0 and that id. Each but [`FIRST_NEW`] + 1 is defined before it.
fn pairs(ids: &[u32]) -> Vec<u8> {
    let mut frames = FrameEncoder::new(Vec::new());
    frames.write_schema(TypeId(0), &PAIR).unwrap();
    for &id in ids {
        if id != FIRST_NEW + 1 {
            frames.write_string_pool(&[(StringId(id), format!("{id:x}").as_str().into())]).unwrap();
        }
        let values = [0, id].map(|id| Arg::PooledString(StringId(id)));
        frames.write_event(TypeId(0), &PAIR, None, &values).unwrap();
    }
    frames.into_sink()
}

#[test]
fn a_new_value_never_stands_for_one_of_the_input() {
    let redacted = |ids| rewritten(&pairs(ids), Limits::new(), Edit::Redact);
    let pair = |id: u32| format!(r#""Pair" "a"="[redacted]" "b"="{id:x}""#);
    assert_eq!(redacted(&[FIRST_NEW]).unwrap(), [pair(FIRST_NEW)]);
    assert_eq!(redacted(&[5, FIRST_NEW, 5]).unwrap(), [5, FIRST_NEW, 5].map(pair));
    assert_eq!(redacted(&[FIRST_NEW, FIRST_NEW + 1]), Err(ErrorKind::Unrepresentable));
}

#[test]
fn values_that_the_output_could_not_hold_are_refused() {
    let trace = pairs(&[0]);
    for wrong in [Arg::U8(1), Arg::Absent, Arg::PooledString(StringId(0))] {
        assert_eq!(
            rewritten(&trace, Limits::new(), Edit::Set(wrong)),
            Err(ErrorKind::ValueMismatch)
        );
    }
    let no_pools = Decoder::new(&trace, Storage::heap().without_pools());
    let error = feed(&mut Rewriter::new(Vec::new()), no_pools, &Edit::Keep).unwrap_err();
    assert_eq!(
        (error.kind(), error.offset()),
        (ErrorKind::Unrepresentable, trace.len() as u64 - 11)
    );
    assert_eq!(rewritten(b"TRC\0\x01", Limits::new(), Edit::Keep), Ok(Vec::new()));
}

#[test]
fn a_stack_between_two_symbols_of_its_address_loses_neither() {
    let lines = rewritten(&batch(&[16], &[16], &[16]), Limits::new(), Edit::Keep).unwrap();
    assert_eq!(lines[1..], [symbol(16), symbol(16)]);
}

#[test]
fn a_symbol_follows_its_address_when_both_are_moved() {
    let (trace, mut rewriter) = (batch(&[16], &[16], &[]), Rewriter::new(Vec::new()));
    let mut decoder = Decoder::new(&trace, Storage::heap());
    while let Some(frame) = decoder.next_frame().unwrap() {
        let Some(event) = rewriter.observe(&frame).unwrap() else { continue };
        let moved = if event.name() == "Sample" { Arg::Stack(&[1]) } else { Arg::Varint(1) };
        rewriter.change(&event, |_, _| Edit::Set(moved)).unwrap();
    }
    assert_eq!(lines(&rewriter.finish().unwrap())[1..], [symbol(1)]);
}

#[test]
fn an_owned_event_that_has_lost_its_pools_is_refused() {
    let trace = crate::read("conformance/pooled-in-list.bin");
    let mut decoder = Decoder::new(&trace, Storage::heap().without_pools());
    let owned = decoder.next_event().unwrap().unwrap().to_owned_event().unwrap();
    let refusal = Rewriter::new(Vec::new()).keep(&owned.as_event()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unrepresentable);
}
