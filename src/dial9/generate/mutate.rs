//! Changes a trace by its structure, and keeps it sound.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use arbitrary::{Error, Result, Unstructured};

use super::draw::Draw;
use super::generator::Generator;
use super::pieces::{pieces, sound_start};
use super::plan::{Frame, Time};
use super::read;
use super::trace::Trace;
use super::vocabulary::Vocabulary;
use super::write::Writer;
use crate::noise::{Seeded, number};

impl Trace {
    /// Another sound trace, after one to four changes: batches or frames are dropped, repeated or
    /// reordered, an event is added, a value or a time changes, a pool id is defined again, or a new
    /// batch begins. No [odd form](Generator::with_odd_forms) is added.
    pub fn mutated(&self, seed: u64) -> Self {
        Self::new(mutated(self.bytes(), seed))
    }
}

/// [`Trace::mutated`] for libFuzzer's `fuzz_mutator!`. It replaces the first `size` bytes of `data`
/// with a sound trace of at most `max_size`, and gives its length. Damage in them is dropped.
///
/// ```
/// use tracewire::dial9::generate::{Generator, Trace, mutate};
///
/// let mut data = Generator::new().seeded(1, 5).bytes().to_vec();
/// let size = data.len();
/// data.resize(4096, 0);
/// // In a fuzz target: `fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {`
/// let size = mutate(&mut data, size, 4096, 7);
/// assert!(Trace::parse(&data[..size]).is_ok());
/// ```
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut new = mutated(data.get(..size).unwrap_or(data), seed.into());
    let room = max_size.min(data.len());
    if new.len() > room {
        new.truncate(room);
        new.truncate(sound_start(&new).0.len());
    }
    data.iter_mut().zip(&new).for_each(|(old, new)| *old = *new);
    new.len()
}

fn mutated(bytes: &[u8], seed: u64) -> Vec<u8> {
    let sound = pieces(bytes).map(|piece| piece.batch).filter(|batch| !batch.is_empty());
    let batches = Vec::from_iter(sound.map(Cow::from));
    if batches.is_empty() {
        return Generator::new().seeded(seed, 4).bytes().into();
    }
    Seeded::new(seed).draw(|noise| {
        let mut batches = batches.clone();
        for _ in 0..*noise.choose(&[1, 1, 1, 2, 2, 4])? {
            change_batches(&mut batches, noise)?;
        }
        Some(batches.concat()).filter(|new| new != bytes).ok_or(Error::IncorrectFormat)
    })
}

fn change_batches(batches: &mut Vec<Cow<'_, [u8]>>, noise: &mut Unstructured<'_>) -> Result<()> {
    let (index, other) = (noise.choose_index(batches.len())?, noise.choose_index(batches.len())?);
    let batch = batches.remove(index);
    match noise.int_in_range(0..=15)? {
        0 if !batches.is_empty() => {}
        1 if !batches.is_empty() => *batches = alloc::vec![batch],
        2 if index != other => batches.insert(other, batch),
        3 => {
            batches.insert(index, batch.clone());
            batches.insert(other, batch);
        }
        _ => {
            let mut frames = read::plan(&batch);
            change_frames(&mut frames, noise)?;
            // A new header makes two batches of it.
            let changed = Writer::new(&frames).into_bytes();
            batches.splice(index..index, pieces(&changed).map(|piece| piece.bytes().into()));
        }
    }
    Ok(())
}

/// Schemas stay where they are, so that each event keeps its type.
fn change_frames(frames: &mut Vec<Frame>, noise: &mut Unstructured<'_>) -> Result<()> {
    let is_schema = |frame: &Frame| matches!(frame, Frame::Schema(_));
    let run = draw_run(frames.len(), noise)?;
    let (at, mut positions) = (run.start, 0..);
    let mut is_in_run = || positions.next().is_some_and(|position| run.contains(&position));
    match noise.int_in_range(0..=11)? {
        0 => frames.retain(|frame| !is_in_run() || is_schema(frame)),
        1 => frames.retain(|frame| is_in_run() || !matches!(frame, Frame::Event(_))),
        2 | 3 => {
            let later = noise.int_in_range(run.end..=frames.len())?;
            let copies = frames.iter().filter(|frame| is_in_run() && !is_schema(frame)).cloned();
            frames.splice(later..later, Vec::from_iter(copies));
        }
        4 => {
            let later = noise.int_in_range(run.end..=frames.len())?;
            let moved = Vec::from_iter(frames.extract_if(run, |frame| !is_schema(frame)));
            let later = later - moved.len();
            frames.splice(later..later, moved);
        }
        5 => start_batch(frames, at, noise)?,
        6 => change_time(frames, noise)?,
        kind => {
            let vocabulary = Vocabulary::of(frames.iter().cloned());
            let at = if kind <= 9 { at } else { choose_event(frames, noise)? };
            let batch = Writer::new(frames.get(..at).unwrap_or_default()).batch;
            let draw = &mut Draw::new(noise, &batch, false);
            let new = match (kind, frames.get_mut(at)) {
                (7, _) => alloc::vec![redefine_pool_id(&vocabulary, draw)?],
                (10.., Some(event)) => change_value(event, &vocabulary, draw)?,
                _ if vocabulary.types.is_empty() => alloc::vec![draw.schema()?],
                _ => new_event(&vocabulary, frames, draw)?,
            };
            frames.splice(at..at, new);
        }
    }
    Ok(())
}

/// Short runs are as likely as long ones, whatever the length of the batch.
fn draw_run(len: usize, noise: &mut Unstructured<'_>) -> Result<Range<usize>> {
    let start = noise.int_in_range(0..=len)?;
    let longest = 1 << noise.int_in_range(0..=(len | 1).ilog2())?;
    Ok(start..len.min(start + noise.int_in_range(1..=longest)?))
}

fn choose_event(frames: &[Frame], noise: &mut Unstructured<'_>) -> Result<usize> {
    let events = frames.iter().enumerate().filter(|(_, frame)| matches!(frame, Frame::Event(_)));
    noise.choose(&Vec::from_iter(events.map(|(position, _)| position))).copied()
}

/// Puts in a header, and the definitions before it again. The pool ids may then stand for one
/// another's entries.
fn start_batch(frames: &mut Vec<Frame>, at: usize, noise: &mut Unstructured<'_>) -> Result<()> {
    let is_definition =
        |frame: &&Frame| !matches!(frame, Frame::Event(_) | Frame::TimestampReset(_));
    let mut definitions = Vec::from_iter(frames.iter().take(at).filter(is_definition).cloned());
    if noise.arbitrary()? {
        let (mut strings, mut stacks) = (Vec::new(), Vec::new());
        for frame in &mut definitions {
            match frame {
                Frame::StringPool(entries) => strings.extend(entries.iter_mut().map(|(id, _)| id)),
                Frame::StackPool(entries) => stacks.extend(entries.iter_mut().map(|(id, _)| id)),
                _ => {}
            }
        }
        for mut ids in [strings, stacks] {
            if let Some((first, others)) = ids.split_first_mut() {
                others.iter_mut().for_each(|other| core::mem::swap(*first, *other));
            }
        }
    }
    frames.splice(at..at, [Frame::Header].into_iter().chain(definitions));
    Ok(())
}

fn change_time(frames: &mut [Frame], noise: &mut Unstructured<'_>) -> Result<()> {
    if let Some(Frame::Event(event)) = frames.get_mut(choose_event(frames, noise)?) {
        event.time = match event.time {
            Time::At(time) if noise.arbitrary()? => Time::At(nudge(time, noise)?),
            _ => Time::At(number(noise)?),
        };
    }
    Ok(())
}

fn nudge(number: u64, noise: &mut Unstructured<'_>) -> Result<u64> {
    Ok(number.wrapping_add_signed(*noise.choose(&[-1, 1, -2, 2, -1000, 1000])?))
}

fn redefine_pool_id(vocabulary: &Vocabulary, draw: &mut Draw<'_, '_, '_>) -> Result<Frame> {
    let (batch, is_own) = (draw.batch, draw.noise.arbitrary()?);
    Ok(if draw.noise.arbitrary()? {
        let id = Some(*draw.noise.choose_iter(&batch.strings)?);
        let text =
            if is_own { draw.noise.choose(&vocabulary.strings)?.clone() } else { draw.text()? };
        Frame::StringPool(alloc::vec![(id, text)])
    } else {
        let id = Some(*draw.noise.choose_iter(&batch.stacks)?);
        let stack =
            if is_own { draw.noise.choose(&vocabulary.stacks)?.clone() } else { draw.stack()? };
        Frame::StackPool(alloc::vec![(id, stack)])
    })
}

/// Gives the pool entries that the event's new value needs.
fn change_value(
    event: &mut Frame,
    vocabulary: &Vocabulary,
    draw: &mut Draw<'_, '_, '_>,
) -> Result<Vec<Frame>> {
    let Frame::Event(event) = event else { return Err(Error::EmptyChoose) };
    let schema = draw.batch.nearest_type(event.type_id).ok_or(Error::EmptyChoose)?;
    let known = vocabulary.types.iter().find(|known| known.schema.is_like(schema));
    let fields = schema.fields.iter().zip(&known.ok_or(Error::EmptyChoose)?.seen);
    let (((_, of), seen), value) = draw.noise.choose_iter(fields.zip(&mut event.values))?;
    let mut entries = Vec::new();
    if value.number > 1 && draw.noise.ratio(1, 4)? {
        value.number = nudge(value.number, draw.noise)?;
    } else {
        // What the field has had is no news, so the edges come more often than in a new event.
        let seen = if draw.noise.arbitrary()? { seen.as_slice() } else { &[] };
        *value = vocabulary.value(*of, seen, draw, &mut entries)?;
    }
    Ok(entries)
}

/// An event of one of the batch's types. If its schema comes later, it moves up under the same id.
fn new_event(
    vocabulary: &Vocabulary,
    frames: &[Frame],
    draw: &mut Draw<'_, '_, '_>,
) -> Result<Vec<Frame>> {
    let is_schema = |frame: &&Frame| matches!(frame, Frame::Schema(_));
    let schemas = Vec::from_iter(frames.iter().filter(is_schema).cloned());
    let mut batch = draw.batch.clone();
    batch.types = Writer::new(&schemas).batch.types;
    let mut new = vocabulary.event(&mut Draw::new(draw.noise, &batch, false))?;
    if let Some(Frame::Event(event)) = new.last() {
        let schema = batch.types.get(&event.type_id).cloned();
        new.splice(..0, schema.map(Frame::Schema));
    }
    Ok(new)
}
