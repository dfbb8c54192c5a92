//! The macros. Each use makes a schema, which the compiler turns into a definition.

/// Gives the program its ring and its clock. Use it once, outside any function.
///
/// - `bytes` is the size of the ring: a multiple of 4, and at least 512. An event takes 8 bytes of
///   it, and 4 more for each field of up to 32 bits.
/// - `clock` is an expression that reads a clock that counts up. It runs with interrupts masked.
/// - `clock_bits` is its width. Between two of its wraps there must be an event, or a call of the
///   drain. A clock of 64 bits needs neither.
/// - `section`, if it is given, is where the ring lies. A flight recorder needs one that is not
///   cleared at a reset, such as cortex-m-rt's `".uninit.tracewire"`.
///
/// ```compile_fail,E0080
/// tracewire_recorder::recorder!(bytes: 100, clock: 0u32, clock_bits: 32);
/// ```
#[macro_export]
macro_rules! recorder {
    (bytes: $bytes:expr, clock: $clock:expr, clock_bits: $bits:expr $(, section: $section:literal)? $(,)?) => {
        const _: () = {
            const __BYTES: usize = $bytes;
            const __BITS: u32 = $bits;
            assert!(
                __BYTES % 4 == 0 && __BYTES >= 4 * $crate::__private::MIN_WORDS,
                "`bytes` must be a multiple of 4, and at least 512"
            );
            assert!(matches!(__BITS, 1..=64), "`clock_bits` must be from 1 to 64");

            #[inline(always)]
            #[allow(dead_code, clippy::useless_conversion)]
            fn __clock() -> (u64, u64) {
                (u64::from($clock), u64::MAX >> (64 - __BITS))
            }

            $crate::__when_recording! {
                $(#[unsafe(link_section = $section)])?
                static __RING: $crate::__private::Memory<[u32; __BYTES / 4]> = $crate::__private::Memory::new();

                // A program with no definitions needs the section too.
                #[used]
                #[unsafe(link_section = "tracewire_definitions")]
                static __NO_DEFINITIONS: [$crate::__private::Entry; 0] = [];

                #[unsafe(no_mangle)]
                fn _tracewire_memory() -> &'static $crate::__private::Memory<[u32]> {
                    &__RING
                }

                #[unsafe(no_mangle)]
                fn _tracewire_clock() -> (u64, u64) {
                    __clock()
                }
            }
        };
    };
}

/// Records an event with typed fields.
///
/// A field is a `bool`, an integer of up to 64 bits, a float, a `&str`, a `&[u8]`, or a
/// [`Name`](crate::Name). Attributes become its annotations. An event may have 24 fields, of which
/// one of 64 bits counts twice. Its text and bytes are cut at 128 bytes in all, and marked.
///
/// ```
/// # use tracewire_recorder::{Name, event, name};
/// # tracewire_recorder::recorder!(bytes: 512, clock: 0u32, clock_bits: 32);
/// event!("Boot");
/// event!("Battery", #[unit = "mV"] level: u16 = 3300, state: Name = name!("charging"));
/// ```
///
/// ```compile_fail,E0277
/// # tracewire_recorder::recorder!(bytes: 512, clock: 0u32, clock_bits: 32);
/// tracewire_recorder::event!("Wide", id: u128 = 1);
/// ```
#[macro_export]
macro_rules! event {
    ($name:expr $(, $($fields:tt)*)?) => {
        $crate::__record!($crate::__private::Kind::Event, $name, $($($fields)*)?)
    };
}

/// Records numbers that the timeline plots, as in `counter!("Queue", depth: usize = queue.len())`.
#[macro_export]
macro_rules! counter {
    ($name:expr, $($(#[$key:ident = $text:literal])* $field:ident: $type:ty = $value:expr),+ $(,)?) => {
        $crate::event!($name, $(#[kind = "gauge"] $(#[$key = $text])* $field: $type = $value),+)
    };
}

/// Records a constant message, with fields as [`event!`] has, as in
/// `log!(Warn, "the battery is low", percent: u8 = 4)`.
///
/// The level is `Trace`, `Debug`, `Info`, `Warn` or `Error`. Neither it nor the message is sent with
/// the event.
#[macro_export]
macro_rules! log {
    ($level:ident, $message:expr $(, $($fields:tt)*)?) => {
        $crate::__record!($crate::__private::Kind::Log($crate::__private::Level::$level), $message, $($($fields)*)?)
    };
}

/// Begins a span with fields as [`event!`] has, and gives the [`Span`](crate::Span) that ends it, as
/// in `let _span = span!("erase", sector: u8 = 3);`.
#[macro_export]
macro_rules! span {
    ($name:expr $(, $($fields:tt)*)?) => {{
        let id = $crate::__private::next_span_id();
        $crate::__record!($crate::__private::Kind::Span, $name, span_id: u32 = id, $($($fields)*)?);
        $crate::Span(id)
    }};
}

/// Records that a handler was entered, and gives the [`Handler`](crate::Handler) that records its
/// return, as in `let _handler = interrupt!("UART0");`.
#[macro_export]
macro_rules! interrupt {
    ($name:expr $(, $($fields:tt)*)?) => {{
        $crate::__record!($crate::__private::Kind::Interrupt, $name, $($($fields)*)?);
        $crate::Handler(())
    }};
}

/// A constant string as a [`Name`](crate::Name), which costs an event one or two bytes.
#[macro_export]
macro_rules! name {
    ($text:expr) => {
        $crate::Name(
            $crate::__define!(
                $crate::__private::Kind::Name,
                $crate::__private::SchemaDef::new($text, &[])
            )
            .id(),
        )
    };
}

/// Records what Embassy's executors do. Use it once, outside any function, and turn on the feature
/// `trace` of `embassy-executor`.
#[macro_export]
macro_rules! embassy_hooks {
    () => {
        $crate::embassy_hooks! {
            _embassy_trace_poll_start(_executor) => ();
            _embassy_trace_executor_idle(executor) => $crate::__private::end_poll(executor);
            _embassy_trace_task_new(_executor, task) => $crate::task_create(task);
            _embassy_trace_task_ready_begin(_executor, task) => $crate::task_ready(task);
            _embassy_trace_task_exec_begin(executor, task) => $crate::__private::run_task(executor, task);
            _embassy_trace_task_exec_end(_executor, task) => $crate::task_block(task);
            _embassy_trace_task_end(_executor, task) => $crate::task_end(task);
        }
    };
    ($($hook:ident($($parameter:ident),*) => $body:expr;)+) => {$(
        #[unsafe(no_mangle)]
        fn $hook($($parameter: u32),*) {
            $body
        }
    )+};
}

/// With the recorder off, the values are checked but not worked out.
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    ($kind:expr, $name:expr, $($(#[$key:ident = $text:literal])* $field:ident: $type:ty = $value:expr),* $(,)?) => {
        if $crate::__private::IS_RECORDING {
            const __NUMBERS: usize = 0 $(+ <$type as $crate::__private::FieldValue>::TYPE.numbers())*;
            const __WORDS: usize = {
                assert!(__NUMBERS <= $crate::__private::MAX_NUMBERS, "this event has too many fields");
                let has_bytes = false $(| <$type as $crate::__private::FieldValue>::TYPE.has_bytes())*;
                __NUMBERS + if has_bytes { $crate::__private::MAX_BYTES / 4 } else { 0 }
            };
            let entry = $crate::__define!($kind, $crate::__private::SchemaDef::new($name, &[$(
                <$type as $crate::__private::FieldValue>::TYPE
                    .field(stringify!($field))
                    .annotated(&[$((stringify!($key), $text)),*])
            ),*]));
            let mut words = [0; __WORDS];
            #[allow(unused_mut)]
            let mut record = $crate::__private::Record::new($crate::__private::RecordHead::new(0, __NUMBERS), &mut words);
            $(<$type as $crate::__private::FieldValue>::put($value, &mut record);)*
            $crate::__private::record(entry.identify(record.head()), record.words());
        }
    };
}

/// Puts a schema's definition in the table, and gives its entry.
#[doc(hidden)]
#[macro_export]
macro_rules! __define {
    ($kind:expr, $schema:expr) => {{
        const __SCHEMA: $crate::__private::SchemaDef<'_> = $schema;
        const __DEFINITION: [u8; $crate::__private::described_len(&__SCHEMA)] =
            $crate::__private::describe($kind, &__SCHEMA).expect(
                "the names of an event must have no NUL, and take at most 255 bytes in all",
            );
        $crate::__entry_of!(__DEFINITION)
    }};
}

#[cfg(recording)]
mod on {
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __when_recording {
        ($($items:item)*) => { $($items)* };
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __entry_of {
        ($definition:ident) => {{
            #[unsafe(link_section = "tracewire_definitions")]
            static __ENTRY: $crate::__private::Entry = $crate::__private::Entry::new(&$definition);
            &__ENTRY
        }};
    }
}

#[cfg(not(recording))]
mod off {
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __when_recording {
        ($($items:item)*) => {};
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __entry_of {
        ($definition:ident) => {{
            let _ = $definition;
            $crate::__private::Entry
        }};
    }
}
