//! `slice`, `convert` to profiles and timelines, and `cat --follow`, run as a user runs them.

mod follow;
mod output;
mod perfetto;
mod pprof;
mod slice;
mod support;
mod window;
