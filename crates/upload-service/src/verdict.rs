//! What the client is told. The library's messages quote nothing but its own upload.

use std::fmt::Display;
use std::io;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use serde_json::json;
use tokio::time::error::Elapsed;
use tracewire::ErrorClass;

pub(crate) struct Summary {
    /// Events of a trace, or samples of a profile.
    pub(crate) events: u64,
    /// Where the upload is cut short, if it is.
    pub(crate) cut: Option<String>,
}

pub(crate) struct Stored {
    pub(crate) name: String,
    pub(crate) summary: Summary,
}

pub(crate) struct Refusal {
    code: StatusCode,
    cause: String,
}

impl Refusal {
    pub(crate) fn new(code: StatusCode, cause: impl Display) -> Self {
        Self { code, cause: cause.to_string() }
    }

    pub(crate) fn too_long(what: &str, most: u64) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, format_args!("{what} has more than {most} bytes"))
    }

    pub(crate) fn bad_gzip(error: &io::Error) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, format_args!("gzip: {error}"))
    }
}

impl From<tracewire::Error> for Refusal {
    fn from(error: tracewire::Error) -> Self {
        match error.kind().class() {
            ErrorClass::Limit | ErrorClass::Full => Self::new(StatusCode::PAYLOAD_TOO_LARGE, error),
            ErrorClass::Io => io::Error::other(error).into(),
            _ => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
        }
    }
}

impl From<Elapsed> for Refusal {
    fn from(_: Elapsed) -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "the upload took too long")
    }
}

/// A failure of our own may name our paths, so it goes to the log and not to the client.
impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        eprintln!("{error}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the upload could not be stored")
    }
}

pub(crate) fn respond(outcome: Result<Stored, Refusal>) -> Response<String> {
    let (code, verdict) = match outcome {
        Ok(Stored { name, summary: Summary { events, cut } }) => {
            let status = if cut.is_some() { "truncated" } else { "ok" };
            (
                StatusCode::OK,
                json!({"status": status, "cause": cut, "events": events, "file": name}),
            )
        }
        Err(Refusal { code, cause }) => (code, json!({"status": "rejected", "cause": cause})),
    };
    let mut response = Response::new(format!("{verdict}\n"));
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
