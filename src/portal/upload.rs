//! Takes in a package, straight to the disk and within the limits.

use std::future::poll_fn;
use std::net::IpAddr;
use std::path::Path;
use std::pin::Pin;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use tokio::io::AsyncWriteExt;
use tokio::{fs, task, time};

use super::Portal;
use super::gate::Visitor;
use super::refusal::Refusal;

/// An upload holds a place in the queue, so it must keep coming.
const PATIENCE: Duration = Duration::from_secs(30);
const MIN_BYTES_PER_SECOND: u64 = 20_000;
/// How long a refused upload is still read.
const LINGER: Duration = Duration::from_secs(5);

/// Gives the new job's id.
pub(super) async fn receive(
    portal: &Portal,
    address: IpAddr,
    visitor: &Visitor,
    name: &str,
    body: &mut Body,
) -> Result<String, Refusal> {
    let max_bytes = portal.settings.max_bytes;
    if body.size_hint().lower() > max_bytes {
        return Err(too_large(max_bytes));
    }
    portal.rate.take(address, Instant::now()).map_err(|wait| {
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many uploads")
            .retry_after(wait.as_secs() + 1)
    })?;
    let place = task::block_in_place(|| portal.queue.reserve())?;
    let size = save(body, &place.file(name), max_bytes).await?;
    let id = place.id.clone();
    task::block_in_place(|| place.accept(name, size, &visitor.client)).map(|()| id)
}

/// A client that is cut off while it sends sees a broken connection, and never the answer.
pub(super) async fn discard(mut body: Body) {
    let drain = async { while let Ok(Some(_)) = next_chunk(&mut body).await {} };
    // After that it has had its chance.
    let _ = time::timeout(LINGER, drain).await;
}

async fn save(body: &mut Body, file: &Path, max_bytes: u64) -> Result<u64, Refusal> {
    fs::create_dir_all(file.parent().unwrap_or(file)).await.map_err(Refusal::storage)?;
    let mut file = fs::File::create_new(file).await.map_err(Refusal::storage)?;
    let (started, mut size) = (time::Instant::now(), 0);
    loop {
        let earned = started + Duration::from_secs(size / MIN_BYTES_PER_SECOND);
        let deadline = earned.min(time::Instant::now()) + PATIENCE;
        let chunk = time::timeout_at(deadline, next_chunk(body)).await;
        let too_slow = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload is too slow");
        let Some(chunk) = chunk.map_err(too_slow)?? else { break };
        size += chunk.len() as u64;
        if size > max_bytes {
            return Err(too_large(max_bytes));
        }
        file.write_all(&chunk).await.map_err(Refusal::storage)?;
    }
    file.flush().await.map_err(Refusal::storage)?;
    if size == 0 {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "the upload is empty")
            .help("send an XPI, ZIP or CRX file as the body"));
    }
    Ok(size)
}

async fn next_chunk(body: &mut Body) -> Result<Option<axum::body::Bytes>, Refusal> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await.transpose();
    let frame = frame.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the upload broke off"))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

fn too_large(max_bytes: u64) -> Refusal {
    let message = format!("the package is larger than {} MB", max_bytes >> 20);
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message).help("run `incognify fix` on it yourself")
}
