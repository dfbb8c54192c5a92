//! The records beside the samples: context switches are events, and the rest is their context.

use tracewire::perf::{self, BuildIds, CpuMode, Sideband, SidebandKind};

use super::sample::add_meta;
use crate::formats::eventheader::{EntryConsumer, Envelope, Members, Name};
use crate::model::meaning::{Role, Switch};
use crate::model::stacks::{Change, Context, Mapping, OnThread, Owner, Thread};
use crate::model::{Error, Text, Value};

/// In a mapping, the name of a symbol follows it.
const KERNEL: &[u8] = b"[kernel.kallsyms]";

pub(super) fn tell_changes(
    record: &Sideband<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    let mut tell = |change| consumer.context(&Context::Change(record.time.unwrap_or(0), change));
    match record.kind {
        SidebandKind::Map(mapping) if mapping.mode != CpuMode::Guest => {
            let perf::Mapping { start, len, offset, .. } = mapping;
            let (owner, path) = match mapping.mode {
                CpuMode::Kernel if mapping.path.starts_with(KERNEL) => (Owner::Kernel, KERNEL),
                CpuMode::Kernel => (Owner::Module, mapping.path),
                _ => (Owner::Process(mapping.pid), mapping.path),
            };
            let build_id = hex::encode(mapping.build_id.unwrap_or_default());
            let code = Mapping {
                start,
                len,
                offset,
                path: text(path),
                build_id: build_id.as_str().into(),
            };
            tell(if mapping.is_code {
                Change::Map(owner, code)
            } else {
                Change::Unmap(owner, start, len)
            })
        }
        SidebandKind::Name { thread: named, name, is_exec } => {
            if is_exec {
                tell(Change::Exec(named.pid))?;
            }
            tell(Change::Name(thread(named), text(name)))
        }
        // For what it found running, perf lists the names and the mappings themselves.
        SidebandKind::Fork { parent, child, is_earlier: false } => {
            tell(Change::Fork { parent: thread(parent), child: thread(child) })
        }
        _ => Ok(()),
    }
}

pub(super) fn tell_build_ids(
    ids: BuildIds<'_>,
    consumer: &mut dyn EntryConsumer,
) -> Result<(), Error> {
    ids.filter(|file| file.mode != CpuMode::Guest).try_for_each(|file| {
        consumer.context(&Context::BuildId {
            path: text(file.path),
            id: hex::encode(file.id).as_str().into(),
        })
    })
}

fn text(bytes: &[u8]) -> Text<'_> {
    tracewire::Text::new(bytes).into()
}

fn thread(perf::Thread { pid, tid }: perf::Thread) -> Thread {
    Thread { pid, tid }
}

/// A context switch, or the end of a thread, after which the kernel records no switch of it.
pub(super) struct SwitchEnvelope<'a> {
    pub(super) record: Sideband<'a>,
    pub(super) wall_ns: Option<u64>,
}

impl SwitchEnvelope<'_> {
    fn thread(&self) -> Option<Thread> {
        match self.record.kind {
            SidebandKind::Exit(ended) => Some(thread(ended)),
            _ => self.record.thread.map(thread),
        }
    }
}

impl<'a> Envelope<'a> for SwitchEnvelope<'a> {
    fn name(&self) -> Name<'a> {
        Name::Whole(match self.record.kind {
            SidebandKind::Switch { is_out: false, .. } => "context-switch-in".into(),
            SidebandKind::Switch { is_out: true, .. } => "context-switch-out".into(),
            _ => "thread-exit".into(),
        })
    }

    fn timestamp_ns(&self) -> Option<u64> {
        self.record.time
    }

    fn role(&self) -> Role {
        Role::Running(match self.record.kind {
            SidebandKind::Switch { is_out: false, .. } => Switch::In,
            SidebandKind::Switch { is_out: true, .. } => Switch::Out { preempted: 0 },
            _ => Switch::Exit,
        })
    }

    fn on_thread(&self) -> OnThread<'_> {
        OnThread { thread: self.thread(), cpu: self.record.cpu, ..OnThread::default() }
    }

    fn add_parts<'b>(&'b self, fields: &mut Members<'b>) {
        let SidebandKind::Switch { is_out, is_preempted, other } = self.record.kind else { return };
        fields.extend(is_out.then_some(("preempted", Value::Bool(is_preempted))));
        if let Some(other) = other {
            let keys = if is_out { ["next_pid", "next_tid"] } else { ["prev_pid", "prev_tid"] };
            fields.extend(
                keys.into_iter().zip([other.pid, other.tid].map(|id| Value::UInt(id.into()))),
            );
        }
    }

    fn add_meta<'b>(&'b self, meta: &mut Members<'b>) {
        let (pid, tid) = self.thread().map(|thread| (thread.pid, thread.tid)).unzip();
        add_meta(meta, self.wall_ns, [self.record.cpu, pid, tid]);
    }
}
