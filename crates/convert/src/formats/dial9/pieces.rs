//! Decodes the batches of one file on several threads.
//!
//! Batches share nothing, so the input is cut into **pieces** where it seems to have a header, and
//! other threads read those ahead into [parts](Consumer::fork). Their work is only a guess. It is taken
//! if the piece did begin and end between frames, and had nothing but ordinary events: no warning, no
//! error, and no sign. Any other piece is read again in its turn, so the result is that of one thread.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;

use memchr::memmem;
use tracewire::dial9::{HEADER, Usage};

use super::events::Events;
use super::frames::Strict;
use crate::formats::run::Gleaned;
use crate::formats::{Options, Run};
use crate::input::Input;
use crate::model::{Error, Part, Window};

/// A piece ends at the first header past this length. dial9's batches have up to about 1 MiB.
const MIN_LEN: usize = if cfg!(fuzzing) { 16 } else { 128 << 10 };
const MAX_LEN: usize = 2 << 20;
/// How many times its length a piece may take: in its part, and in the decoder's storage.
const PART_ROOM: usize = 16;
const STORAGE_ROOM: usize = 8;

struct Task {
    bytes: Vec<u8>,
    part: Box<dyn Part>,
    options: Options,
    window: Window,
    reply: SyncSender<Reply>,
}

/// The bytes, and what was made of them unless that is of no use.
type Reply = (Vec<u8>, Option<(Box<dyn Part>, Gleaned, Usage)>);

enum Piece {
    Here(Vec<u8>),
    Ahead(Receiver<Reply>),
}

/// Reads up to the last piece of `input`, and leaves that and any failure to read to the caller.
pub(super) fn read(
    input: &mut Input<'_>,
    decoder: &mut Strict,
    run: &mut Run<'_>,
    events: &mut Events<'_>,
) -> Result<(), Error> {
    let (budget, (tasks, waiting)) = (run.options.budget(), mpsc::channel());
    let waiting = Mutex::new(waiting);
    let waiting = &waiting;
    let next_task = move || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    thread::scope(move |scope| {
        let (mut queue, mut spare, mut threads) = (VecDeque::new(), Vec::<Vec<u8>>::new(), 0);
        let (mut next, mut room_taken) = (cut(input), 0);
        let mut is_at_header = input.peek(0).starts_with(&HEADER);
        loop {
            while let Some((len, is_before_header)) = next {
                let room = len * (1 + PART_ROOM + STORAGE_ROOM);
                let fits = room_taken + room <= budget.left() / 2;
                if queue.len() > 2 * budget.jobs() || !fits && !queue.is_empty() {
                    break;
                }
                let mut bytes = spare.pop().unwrap_or_default();
                input.peek(0)[..len].clone_into(&mut bytes);
                input.consume(len);
                let is_hopeful =
                    is_at_header && is_before_header && fits && run.can_take_gleanings();
                let part = is_hopeful.then(|| events.consumer.fork(len * PART_ROOM)).flatten();
                if part.is_some() && threads < budget.jobs() {
                    let work = move || std::iter::from_fn(next_task).for_each(decode);
                    threads +=
                        usize::from(thread::Builder::new().spawn_scoped(scope, work).is_ok());
                }
                let piece = match part.filter(|_| threads > 0) {
                    None => Piece::Here(bytes),
                    Some(part) => {
                        let (reply, replies) = mpsc::sync_channel(1);
                        let options = run.options.within(len * STORAGE_ROOM);
                        _ = tasks.send(Task {
                            bytes,
                            part,
                            options,
                            window: run.position.window,
                            reply,
                        });
                        Piece::Ahead(replies)
                    }
                };
                queue.push_back((piece, room));
                (next, is_at_header, room_taken) =
                    (cut(input), is_before_header, room_taken + room);
            }
            let Some((piece, room)) = queue.pop_front() else { return Ok(()) };
            let (bytes, made) = match piece {
                Piece::Here(bytes) => (bytes, None),
                Piece::Ahead(replies) => {
                    replies.recv().expect("a thread that decodes has panicked")
                }
            };
            let is_taken = match made.filter(|_| decoder.is_between_frames()) {
                Some((part, gleaned, usage)) => {
                    run.take(gleaned, part, events.consumer)?
                        && decoder.skip(bytes.len(), usage, run).map(|()| true)?
                }
                None => false,
            };
            if !is_taken {
                decoder.feed(&bytes, run, events)?;
            }
            room_taken -= room;
            spare.push(bytes);
        }
    })
}

/// The length of the next piece, and whether a header follows it. The last piece has none.
fn cut(input: &mut Input<'_>) -> Option<(usize, bool)> {
    let (finder, mut from) = (memmem::Finder::new(&HEADER), MIN_LEN);
    while from < MAX_LEN {
        let bytes = input.peek(from + HEADER.len());
        let rest = bytes
            .get(from..bytes.len().min(MAX_LEN + HEADER.len()))
            .filter(|rest| rest.len() >= HEADER.len())?;
        match finder.find(rest) {
            Some(at) => return Some((from + at, true)),
            None => from += rest.len() + 1 - HEADER.len(),
        }
    }
    Some((MAX_LEN, false))
}

fn decode(Task { bytes, mut part, options, window, reply }: Task) {
    let mut decoder = Strict::new(&options);
    let gleaned = Run::glean(&super::FORMAT, &options, window, |run| {
        decoder.feed(&bytes, run, &mut Events::new(&mut *part))
    });
    let made = gleaned
        .filter(|_| decoder.is_between_frames())
        .map(|gleaned| (part, gleaned, decoder.usage()));
    // The reader may have failed meanwhile.
    _ = reply.send((bytes, made));
}
