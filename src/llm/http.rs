//! The HTTP side of a call: the client, the key's header, and bodies and streams of bounded size.

use std::{ops::ControlFlow, pin::pin, time::Duration};

use anyhow::{Context, anyhow};
use chrono::DateTime;
use futures_util::{StreamExt, stream};
use reqwest::{
    Client, Response,
    header::{CONTENT_TYPE, DATE, HeaderMap, HeaderValue},
};
use serde_json::Value;
use sse_stream::SseStream;
use url::Url;

use super::{
    failure::AttemptError,
    wire::{AnswerReader, WireAnswer},
};
use crate::{config::Network, domain::clock::Time, http::client_builder};

const MAX_BODY_BYTES: usize = 4 << 20;
/// A stream wraps every token in an event of some hundred bytes.
const MAX_STREAM_BYTES: usize = 16 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a finished stream may take to deliver its usage and end, which frees the connection for reuse.
const TRAILER_TIMEOUT: Duration = Duration::from_secs(1);
/// A server that sends only keep-alives is never silent, so a whole call has an end too.
const TIMEOUTS_PER_CALL: u32 = 10;
const EVENTS_AT_ONCE: usize = 64;

pub(super) fn client(network: &Network, url: &Url, silence: Duration, headers: HeaderMap) -> anyhow::Result<Client> {
    client_builder(network, url)?
        .default_headers(headers)
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(silence)
        .timeout(silence * TIMEOUTS_PER_CALL)
        .tcp_nodelay(true)
        .pool_max_idle_per_host(16)
        .build()
        .context("The HTTP client could not be set up")
}

/// What time the server at `url` says it is. The request carries no key.
pub async fn server_time(network: &Network, url: &Url) -> Option<Time> {
    let response = client(network, url, CONNECT_TIMEOUT, HeaderMap::new()).ok()?.head(url.clone()).send().await.ok()?;
    Some(DateTime::parse_from_rfc2822(response.headers().get(DATE)?.to_str().ok()?).ok()?.to_utc())
}

pub(super) fn secret_header(value: &str, setting: &str) -> anyhow::Result<HeaderValue> {
    let mut header = HeaderValue::from_str(value)
        .map_err(|_| anyhow!("{setting} holds a character that no key has. Copy the key again."))?;
    header.set_sensitive(true);
    Ok(header)
}

/// Passes on a successful response, and reads any other as a refusal.
pub(super) async fn accepted(sent: reqwest::Result<Response>) -> Result<Response, AttemptError> {
    let response = sent?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Err(AttemptError::rejection(status, &headers, &read_body(response).await.unwrap_or_default()))
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, AttemptError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(AttemptError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub(super) async fn read_json(response: Response) -> Result<Value, AttemptError> {
    let is_page = has_type(&response, "text/html");
    let body = serde_json::from_slice(&read_body(response).await?).map_err(|_| {
        if is_page { AttemptError::WebPage } else { AttemptError::Broken("its answer was not JSON".into()) }
    })?;
    AttemptError::in_body(&body)?;
    Ok(body)
}

fn has_type(response: &Response, wanted: &str) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(wanted.as_bytes()))
}

/// Reads whichever the server sent, a stream or a plain body. `show` sees a stream's text as it grows, and can end it.
pub(super) async fn read_answer<R: AnswerReader>(
    response: Response,
    show: impl Fn(&str) -> ControlFlow<()>,
) -> Result<WireAnswer, AttemptError> {
    let mut reader = R::default();
    if has_type(&response, "text/event-stream") {
        match read_events(response, &mut reader, show).await {
            // After the reason for stopping, only the usage can be lost.
            Err(failure) if !reader.is_complete() => return Err(failure),
            Ok(ControlFlow::Break(())) => return Ok(WireAnswer { stop: "length".into(), ..reader.finish() }),
            _ => {}
        }
    } else {
        reader.body(read_json(response).await?)?;
    }
    Ok(reader.finish())
}

async fn read_events(
    response: Response,
    reader: &mut impl AnswerReader,
    show: impl Fn(&str) -> ControlFlow<()>,
) -> Result<ControlFlow<()>, AttemptError> {
    let mut size = 0;
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk?;
        size += chunk.len();
        if size > MAX_STREAM_BYTES { Err(AttemptError::TooLarge) } else { Ok(chunk) }
    });
    // Not every server closes its last event with a blank line.
    let bytes = bytes.chain(stream::iter([Ok("\n\n".into())]));
    let mut batches = pin!(SseStream::from_bytes_stream(bytes).ready_chunks(EVENTS_AT_ONCE));
    let mut done = false;
    loop {
        let batch = if done || reader.is_complete() {
            tokio::time::timeout(TRAILER_TIMEOUT, batches.next()).await.unwrap_or_default()
        } else {
            batches.next().await
        };
        let Some(batch) = batch else { break };
        for event in batch {
            let data = match event {
                Ok(event) => event.data.unwrap_or_default(),
                Err(_) if done => return Ok(ControlFlow::Continue(())),
                Err(sse_stream::Error::Body(cause)) => return Err(cause.downcast().map_or_else(|_| cut(), |own| *own)),
                Err(_) => return Err(cut()),
            };
            done |= data.trim() == "[DONE]";
            if !done && !data.trim().is_empty() {
                let event = serde_json::from_str(&data).map_err(|_| cut())?;
                AttemptError::in_body(&event)?;
                reader.event(event)?;
            }
        }
        if show(reader.text()).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    if done { Ok(ControlFlow::Continue(())) } else { Err(cut()) }
}

fn cut() -> AttemptError {
    AttemptError::Broken("its reply broke off".into())
}
