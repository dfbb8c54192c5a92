use arbitrary::Arbitrary;
use tracewire::Limits;
use tracewire::dial9::{
    Arg, Decoder, FieldDef, FieldType, FixedStorage, SchemaDef, Storage, Tracer,
};

static PLAIN: SchemaDef<'_> = SchemaDef::new("Plain", &[FieldDef::new("n", FieldType::Varint)]);
static NAMED: SchemaDef<'_> = SchemaDef::new(
    "Named",
    &[FieldDef::new("n", FieldType::Varint), FieldDef::new("name", FieldType::PooledString)],
);

/// What [`tracer`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    spare: u8,
    #[proptest(strategy = "0..2048u16")]
    batch_len: u16,
    calls: Vec<Call>,
}

#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Call {
    #[proptest(weight = 4)]
    Plain(u32),
    #[proptest(weight = 4)]
    Named(u32, u8),
    Send(u8),
    EndBatch,
    ReportDrops,
}

/// However slowly its queue is drained, a tracer's stream is sound, and accounts for each event: it
/// is there in order, with its pooled text, or it is counted in the mark that stands in its place.
pub fn tracer(Case { spare, batch_len, calls }: Case) {
    let (mut queue, mut storage) =
        (vec![0; 128 + usize::from(spare)], FixedStorage::<2, 2, 0, 8, 0>::new());
    let limits = Limits::new().with_max_frame_len(64);
    let mut tracer =
        Tracer::new(&mut queue, &mut storage).with_batch_len(batch_len.into()).with_limits(limits);
    let (mut stream, mut written) = (Vec::new(), Vec::new());
    let mut send = |tracer: &mut Tracer<'_>, len| {
        stream.extend(std::iter::from_fn(|| tracer.queue_mut().pop()).take(len))
    };

    for call in calls {
        let number = Arg::Varint(written.len() as u64);
        match call {
            Call::Plain(now) => written.push((
                tracer.write_event(&PLAIN, now.into(), &[number]).unwrap(),
                now,
                None,
            )),
            Call::Named(now, name) => {
                let queued = tracer.write_with(now.into(), |encoder| {
                    let name = Arg::PooledString(encoder.intern_string(&name.to_string())?);
                    encoder.write_event(&NAMED, Some(now.into()), &[number, name])
                });
                written.push((queued.unwrap(), now, Some(name.to_string())));
            }
            Call::Send(len) => send(&mut tracer, len.into()),
            Call::EndBatch => tracer.end_batch(),
            Call::ReportDrops => _ = tracer.report_drops(0).unwrap(),
        }
    }
    send(&mut tracer, usize::MAX);
    assert!(tracer.report_drops(0).unwrap(), "an empty queue has no room for the mark");
    send(&mut tracer, usize::MAX);

    crate::keep(&stream);
    let (mut decoder, mut next, mut dropped) =
        (Decoder::new(&stream, Storage::heap()).with_limits(limits), 0, 0);
    while !stream.is_empty()
        && let Some(event) = decoder.next_event().unwrap()
    {
        let number = |name| event.get(name).and_then(|value| value.as_u64()).unwrap() as usize;
        if event.name() == Tracer::DROPPED_EVENT {
            assert!(written[next..][..number("count")].iter().all(|(queued, ..)| !queued));
            (next, dropped) = (next + number("count"), dropped + number("count"));
            assert_eq!(number("total"), dropped);
        } else {
            let (queued, now, name) = &written[next];
            assert_eq!(
                (*queued, number("n"), event.timestamp_ns()),
                (true, next, Some((*now).into()))
            );
            assert_eq!(event.get("name").and_then(|value| value.as_str()), name.as_deref());
            next += 1;
        }
    }
    assert_eq!((next, dropped as u64), (written.len(), tracer.dropped()));
}
