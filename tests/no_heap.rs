//! A real trace is decoded and encoded again with no allocation, in little memory. This needs no
//! feature.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tracewire::dial9::{
    Arg, Encoder, FieldDef, FieldType, FixedStorage, SchemaDef, StreamDecoder, Value,
};
use tracewire::sink::SliceSink;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

static PLAIN: &[u8] = include_bytes!("data/dial9/plain.bin");
static SPAWN: SchemaDef =
    SchemaDef::new("Spawn", &[FieldDef::new("place", FieldType::PooledString)]);

#[test]
fn the_allocator_counts() {
    let before = ALLOCATIONS.get();
    drop(std::hint::black_box(Box::new(0)));
    assert_eq!(ALLOCATIONS.get(), before + 1);
}

#[test]
fn a_real_trace_needs_no_heap_and_at_most_4_kib() {
    let before = ALLOCATIONS.get();
    let (mut buffer, mut storage) = ([0; 290], FixedStorage::<48, 9, 0, 488, 0>::new());
    let memory = size_of_val(&buffer) + size_of_val(&storage) + size_of::<StreamDecoder<'_>>();
    let mut decoder = StreamDecoder::new(&mut buffer, &mut storage);
    let (mut output, mut encoder_storage) = ([0; 4096], FixedStorage::<1, 16, 0, 512, 0>::new());
    let mut encoder = Encoder::new(SliceSink::new(&mut output), &mut encoder_storage);

    let (mut events, mut resolved, mut spawns) = (0, 0, 0);
    for mut chunk in PLAIN.chunks(61) {
        while let Some(event) = decoder.next_event(&mut chunk).unwrap() {
            events += 1;
            resolved += event
                .values()
                .filter(|value| matches!(value, Value::PooledString(_, Some(_))))
                .count();
            if event.name() == "TaskSpawnEvent" {
                let place = encoder
                    .intern_string(event.get("spawn_loc").unwrap().as_str().unwrap())
                    .unwrap();
                encoder
                    .write_event(&SPAWN, event.timestamp_ns(), &[Arg::PooledString(place)])
                    .unwrap();
                spawns += 1;
            }
        }
    }
    decoder.finish().unwrap();

    assert_eq!(ALLOCATIONS.get(), before);
    // Each poll start, spawn and runtime metrics event has one pooled string.
    assert_eq!((events, spawns, resolved), (22_407, 138, 5_934 + 138 + 151));
    println!("{memory} bytes in all");
    assert!(memory <= 4096, "{memory} bytes");
}
