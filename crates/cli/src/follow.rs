//! `cat --follow`: when to look at the files, and where what is found goes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tracewire_convert::model::Error;
use tracewire_convert::{Follower, Watcher};

use crate::files;
use crate::job::Job;
use crate::outcome::{Exit, Outcome};

/// How long to wait before looking at the files again.
const PAUSE: Duration = Duration::from_millis(100);
/// A listing waits this many times as long as the last took, so idle files cost little however many.
const REST_PER_LISTING: u32 = 40;

/// Goes on until the output is closed, or until all `paths` are files that have ended.
pub(crate) fn follow(job: &Job<'_>, paths: &[PathBuf], is_text: bool) -> Exit {
    let outcome = &job.outcome;
    let output = files::id(Path::new("-"), "/dev/stdout");
    let checked = paths.iter().try_for_each(|path| {
        outcome.begin(path);
        if files::is_pipe(path) {
            return Err(Error::Usage("a pipe cannot be followed beside files".to_owned()));
        }
        if output.is_some() && files::id(path, "/dev/stdin") == output {
            return Err(Error::Usage("this input is also the output".to_owned()));
        }
        path.metadata().map(drop).map_err(Error::Read)
    });
    let followed = checked.and_then(|()| job.options_for_files()).and_then(|options| {
        watch(Follower::new(paths, options).with_text(is_text), &mut Terminal(outcome))
            .map_err(Error::Write)
    });
    followed.err().iter().for_each(|error| outcome.fail(error));
    outcome.exit()
}

fn watch(mut follower: Follower, watcher: &mut dyn Watcher) -> io::Result<()> {
    let mut next_listing = Instant::now();
    loop {
        if Instant::now() >= next_listing {
            let listing_time = follower.look(watcher)?;
            next_listing = Instant::now() + listing_time * REST_PER_LISTING;
        } else {
            follower.look_at_growing_files(watcher)?;
        }
        if follower.has_ended() || is_output_closed() {
            return Ok(());
        }
        thread::sleep(PAUSE);
    }
}

/// While the files are idle, no write fails to say so.
#[cfg(unix)]
fn is_output_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let stdout = io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(not(unix))]
fn is_output_closed() -> bool {
    false
}

struct Terminal<'a>(&'a Outcome);

impl Watcher for Terminal<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        io::stdout().write_all(bytes)
    }

    fn warn(&mut self, path: &Path, warning: &str) {
        self.0.begin(path);
        self.0.say("warning", &warning);
    }

    fn fail(&mut self, path: &Path, error: &Error) {
        self.0.begin(path);
        self.0.fail(error);
    }
}
