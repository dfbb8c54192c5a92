//! One trace, through all the names and forms that its writer gives it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::Watcher;
use super::shown::SharedShown;
use crate::input::{self, Copies, TraceFile, Version};
use crate::model::Error;

/// Its clones are equal, and are the same trace.
#[derive(Clone, Debug)]
pub(super) struct Trace(Rc<RefCell<State>>);

#[derive(Debug)]
struct State {
    /// Its latest file.
    path: PathBuf,
    version: Version,
    shown: SharedShown,
    is_growing: bool,
    is_lost: bool,
    has_failed: bool,
    /// Where the last reading was cut short, which is no fault while more may come.
    tail: Option<Error>,
    /// A file that is read again has the same faults again.
    messages: HashSet<String>,
}

impl Trace {
    pub(super) fn new(file: &TraceFile) -> Self {
        Self(Rc::new(RefCell::new(State {
            path: file.path().to_owned(),
            version: file.version.clone(),
            shown: SharedShown::default(),
            is_growing: false,
            is_lost: false,
            has_failed: false,
            tail: None,
            messages: HashSet::new(),
        })))
    }

    pub(super) fn path(&self) -> PathBuf {
        self.0.borrow().path.clone()
    }

    pub(super) fn shown(&self) -> SharedShown {
        self.0.borrow().shown.clone()
    }

    pub(super) fn is_growing(&self) -> bool {
        self.0.borrow().is_growing
    }

    pub(super) fn is_lost(&self) -> bool {
        self.0.borrow().is_lost
    }

    pub(super) fn has_failed(&self) -> bool {
        self.0.borrow().has_failed
    }

    /// Whether `file`, which is one of `copies` and begins with this event, may be a copy of it.
    pub(super) fn may_be_in(
        &self,
        file: &TraceFile,
        copies: &Copies,
        first_event: Option<u64>,
    ) -> bool {
        let state = self.0.borrow();
        state.shown.lock().first_event() == first_event
            && (state.version.id == *file.id() || copies.has_stem_of(&state.path))
    }

    /// Counts as shown what was shown of `original`, unless it turns out to go on differently.
    pub(super) fn inherit(&self, original: &Self) {
        let mut shown = original.shown().lock().clone();
        shown.interrupt();
        *self.shown().lock() = shown;
    }

    /// Takes note of the file that holds it now. A file that the user has named may always grow.
    pub(super) fn move_to(&self, file: &TraceFile, is_named: bool) {
        let state = &mut *self.0.borrow_mut();
        let has_stayed = state.path == file.path() && state.version.id == *file.id();
        state.is_growing = is_named
            || input::is_active(file.path())
            || has_stayed && (state.is_growing || state.version.len != file.version.len);
        (state.path, state.version) = (file.path().to_owned(), file.version.clone());
        state.is_lost = false;
    }

    /// Takes note that a reading begins, or of what ended one.
    pub(super) fn set_outcome(&self, error: Option<Error>, watcher: &mut dyn Watcher) {
        let state = &mut *self.0.borrow_mut();
        (state.tail, state.has_failed) = (None, false);
        match error {
            Some(error) if error.is_truncation() => state.tail = Some(error),
            Some(error) => {
                state.has_failed = true;
                state.report(&error, watcher);
            }
            None => {}
        }
    }

    pub(super) fn warn(&self, warning: String, watcher: &mut dyn Watcher) {
        let state = &mut *self.0.borrow_mut();
        if !state.messages.contains(&warning) {
            watcher.warn(&state.path, &warning);
            state.messages.insert(warning);
        }
    }

    /// Takes note that its file has not changed since the last look.
    pub(super) fn rest(&self, watcher: &mut dyn Watcher) {
        let state = &mut *self.0.borrow_mut();
        if !state.is_growing {
            state.report_tail(watcher);
        }
    }

    /// Takes note that no file holds it any more.
    pub(super) fn lose(&self, watcher: &mut dyn Watcher) {
        let state = &mut *self.0.borrow_mut();
        state.is_lost = true;
        state.shown.lock().interrupt();
        state.report_tail(watcher);
    }
}

impl State {
    fn report_tail(&mut self, watcher: &mut dyn Watcher) {
        if let Some(tail) = self.tail.take() {
            self.report(&tail, watcher);
        }
    }

    fn report(&mut self, error: &Error, watcher: &mut dyn Watcher) {
        if self.messages.insert(error.to_string()) {
            watcher.fail(&self.path, error);
        }
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
