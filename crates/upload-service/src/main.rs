//! Takes dial9 traces and pprof profiles from strangers, and stores them with their secrets taken out.
//!
//! `docs/services.md` walks through it, and adds up its memory.
//!
//! ```text
//! cargo run -p tracewire-upload-service 127.0.0.1:8080 uploads
//! curl --data-binary @tests/data/dial9/cpu.bin.gz 127.0.0.1:8080/traces
//! ```

mod profile;
mod store;
mod trace;
mod verdict;

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use store::Job;
use verdict::{Refusal, Stored};

/// A connection holds a few small buffers, however slow it is.
static CONNECTIONS: Semaphore = Semaphore::const_new(1000);
const CONNECTION_BUFFER: usize = 16 << 10;
/// A worker holds a decoder, and never waits for a client.
static WORKERS: Semaphore = Semaphore::const_new(4);

/// Bytes as they are sent.
const MAX_BODY: u64 = 8 << 20;
/// The longest wait for the headers, and for each piece of the body.
const MAX_SILENCE: Duration = Duration::from_secs(10);
const MAX_BODY_TIME: Duration = Duration::from_secs(60);

#[tokio::main]
async fn main() -> io::Result<()> {
    let mut args = std::env::args().skip(1);
    let address = args.next().unwrap_or_else(|| "127.0.0.1:8080".to_owned());
    let directory = Path::new(args.next().unwrap_or_else(|| "uploads".to_owned()).leak() as &str);
    std::fs::create_dir_all(directory)?;
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);

    loop {
        let turn = CONNECTIONS.acquire().await.map_err(io::Error::other)?;
        let Ok((socket, _)) = listener.accept().await.inspect_err(|error| eprintln!("{error}"))
        else {
            // Most likely there is no file descriptor to spare.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let answer =
            async |request| Ok::<_, Infallible>(verdict::respond(upload(request, directory).await));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(MAX_SILENCE)
            .max_buf_size(CONNECTION_BUFFER)
            .keep_alive(false)
            .serve_connection(
                TokioIo::new(socket),
                service_fn(move |request| async move { answer(request).await }),
            );
        tokio::spawn(async move {
            // A client that hangs up or falls silent is no error of ours.
            _ = connection.await;
            drop(turn);
        });
    }
}

async fn upload(request: Request<Incoming>, directory: &'static Path) -> Result<Stored, Refusal> {
    let job: Job = match (request.method(), request.uri().path()) {
        (&Method::POST, "/traces") => trace::JOB,
        (&Method::POST, "/profiles") => profile::JOB,
        _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "post to /traces or /profiles")),
    };
    let body = timeout(MAX_BODY_TIME, receive(request.into_body())).await??;
    let turn = WORKERS.acquire().await.map_err(io::Error::other)?;
    // The turn moves with the work, which goes on even if the client hangs up.
    let work = tokio::task::spawn_blocking(move || (store::store(job, body, directory), turn).0);
    work.await.map_err(io::Error::other)?
}

/// Takes the body into a file that has no name, and so is gone when it is closed.
async fn receive(mut body: Incoming) -> Result<File, Refusal> {
    let (mut file, mut len) = (tokio::fs::File::from_std(tempfile::tempfile()?), 0);
    while let Some(frame) = timeout(MAX_SILENCE, body.frame()).await? {
        let frame = frame.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))?;
        let Some(bytes) = frame.data_ref() else { continue };
        len += bytes.len() as u64;
        if len > MAX_BODY {
            return Err(Refusal::too_long("the body", MAX_BODY));
        }
        file.write_all(bytes).await?;
    }
    if len == 0 {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "the body is empty"));
    }
    file.flush().await?;
    let mut file = file.into_std().await;
    file.rewind()?;
    Ok(file)
}
