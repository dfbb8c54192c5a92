//! The events that the format itself defines, so that they take no flash and no host waits for them.

use super::describe::{describe, described_len};
use super::vocabulary::{Kind, ValueType};
use crate::dial9::SchemaDef;

macro_rules! builtins {
    ($($(#[$docs:meta])* $variant:ident = $id:literal, $name:literal { $($field:ident: $type:ident),* })*) => {
        /// An event that every reader knows. Most tell what an RTOS does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Builtin {
            $(
                $(#[$docs])*
                #[doc = concat!("\n\n`", $name, " {", $(" ", stringify!($field: $type), ",",)* " }`")]
                $variant = $id,
            )*
        }

        impl Builtin {
            /// The one that has this id.
            pub const fn from_id(id: u16) -> Option<Self> {
                match id {
                    $($id => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[allow(clippy::unwrap_used, reason = "it is worked out by the compiler")]
            pub(super) const fn definition(self) -> &'static [u8] {
                match self {
                    $(Self::$variant => {
                        const SCHEMA: SchemaDef<'_> =
                            SchemaDef::new($name, &[$(ValueType::$type.field(stringify!($field))),*]);
                        &const { describe::<{ described_len(&SCHEMA) }>(Kind::Event, &SCHEMA).unwrap() }
                    })*
                }
            }
        }
    };
}

builtins! {
    /// A task was created.
    TaskCreate = 0, "TaskCreate" { task: Id }
    /// A task has this constant name.
    TaskName = 1, "TaskName" { task: Id, name: Name }
    /// A task has this name.
    TaskNameText = 2, "TaskName" { task: Id, name: Text }
    /// A task was made ready to run.
    TaskReady = 3, "TaskReady" { task: Id }
    /// A task began to run.
    TaskRun = 4, "TaskRun" { task: Id }
    /// A task stopped running, until its next turn.
    TaskBlock = 5, "TaskBlock" { task: Id }
    /// A task ended for good.
    TaskEnd = 6, "TaskEnd" { task: Id }
    /// An executor has no task to run.
    IdleStart = 7, "IdleStart" { executor: Id }
    /// An executor is at work again.
    IdleEnd = 8, "IdleEnd" { executor: Id }
    /// The handler of an interrupt was entered.
    InterruptEnter = 9, "InterruptEnter" { number: U32 }
    /// The handler that was entered last has returned.
    InterruptExit = 10, "InterruptExit" {}
    /// An interrupt has this name.
    InterruptName = 11, "InterruptName" { number: U32, name: Text }
    /// The span with this id has ended.
    SpanExit = 12, "SpanExit" { span_id: U32 }
}

impl Builtin {
    /// Its id in a packet.
    pub const fn id(self) -> u16 {
        self as u16
    }
}
