//! Validates gzipped dial9 traces from strangers, in bounded memory and time.
//!
//! ```text
//! cargo run -p tracewire-upload-service 127.0.0.1:8080
//! curl --data-binary @tests/data/dial9/cpu.bin.gz 127.0.0.1:8080/traces
//! ```

use std::io;
use std::time::Duration;

use async_compression::tokio::bufread::GzipDecoder;
use axum::body::Body;
use axum::http::StatusCode;
use axum::{Json, Router, routing};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::io::StreamReader;
use tracewire::dial9::{AsyncReader, ReadError};
use tracewire::{ErrorClass, Limits};

const LIMITS: Limits = Limits::new().with_max_frame_len(1 << 20).with_max_storage(8 << 20);
/// Bytes as they are sent, and after decompression.
const MAX_BODY: u64 = 8 << 20;
const MAX_TRACE: u64 = 32 << 20;
const MAX_TIME: Duration = Duration::from_secs(60);
/// With the limits, this bounds the memory of the whole service.
static UPLOADS: Semaphore = Semaphore::const_new(16);

#[tokio::main]
async fn main() -> io::Result<()> {
    let listener =
        TcpListener::bind(std::env::args().nth(1).as_deref().unwrap_or("127.0.0.1:8080")).await?;
    println!("listening on {}", listener.local_addr()?);
    axum::serve(listener, Router::new().route("/traces", routing::post(upload))).await
}

async fn upload(body: Body) -> (StatusCode, Json<Value>) {
    // One byte more than is allowed tells an input that is too long from one that just fits.
    let mut body =
        StreamReader::new(body.into_data_stream().map_err(io::Error::other)).take(MAX_BODY + 1);
    let mut gzip = GzipDecoder::new(&mut body);
    gzip.multiple_members(true);
    let mut reader = AsyncReader::new(gzip.take(MAX_TRACE + 1)).with_limits(LIMITS);

    let mut events = 0;
    let outcome = tokio::time::timeout(MAX_TIME, count(&mut reader, &mut events)).await;
    let offset = reader.decoder().offset();
    let too_long = reader.into_inner().limit() == 0 || body.limit() == 0;

    const CUT: (StatusCode, &str) = (StatusCode::OK, "truncated");
    const MALFORMED: (StatusCode, &str) = (StatusCode::UNPROCESSABLE_ENTITY, "malformed");
    const LIMIT: (StatusCode, &str) = (StatusCode::PAYLOAD_TOO_LARGE, "limit");
    let ((code, status), cause) = match outcome {
        _ if too_long => (LIMIT, Some("the upload is too long".to_owned())),
        Err(_) => {
            ((StatusCode::REQUEST_TIMEOUT, "limit"), Some("the upload took too long".to_owned()))
        }
        Ok(Ok(())) => ((StatusCode::OK, "ok"), None),
        Ok(Err(ReadError::Decode(error))) => match error.kind().class() {
            ErrorClass::Truncated => (CUT, Some(error.to_string())),
            ErrorClass::Limit | ErrorClass::Full => (LIMIT, Some(error.to_string())),
            _ => (MALFORMED, Some(error.to_string())),
        },
        Ok(Err(ReadError::Io(error))) => (
            if error.kind() == io::ErrorKind::UnexpectedEof { CUT } else { MALFORMED },
            Some(format!("gzip: {error}")),
        ),
    };
    (code, Json(json!({"status": status, "cause": cause, "offset": offset, "events": events})))
}

async fn count(
    reader: &mut AsyncReader<'_, impl AsyncRead + Unpin>,
    events: &mut u64,
) -> Result<(), ReadError<io::Error>> {
    let _turn = UPLOADS.acquire().await;
    while reader.next_event().await?.is_some() {
        *events += 1;
    }
    Ok(())
}
