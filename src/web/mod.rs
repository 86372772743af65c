//! Reading pages and searching. Each request makes its own client, so an idle daemon holds none.

mod address;
mod fetch;
mod guard;
mod html;
mod page;
mod search;

use std::{sync::Arc, time::Duration};

use anyhow::{Result, anyhow, ensure};
use reqwest::Response;

pub use self::{
    address::{addresses_in, parse_address},
    page::{Page, ReadPage},
};
use crate::{
    config::{Network, WebSettings},
    document::Reader,
    text::{clip, one_line},
};

/// For a whole download, redirects included.
const TIME_LIMIT: Duration = Duration::from_secs(20);
const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; Examen/", env!("CARGO_PKG_VERSION"), ")");
const MEGABYTE: usize = 1024 * 1024;

#[derive(Clone)]
pub struct Web {
    settings: Arc<WebSettings>,
    network: Network,
    reader: Reader,
    time_limit: Duration,
    leaves_site: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub title: String,
    /// Empty for an answer that the engine worked out itself.
    pub url: String,
    pub snippet: String,
}

impl Web {
    pub fn new(settings: &WebSettings) -> Self {
        Self {
            settings: Arc::new(settings.clone()),
            network: Network::default(),
            reader: Reader::default(),
            time_limit: TIME_LIMIT,
            leaves_site: true,
        }
    }

    pub fn with_network(self, network: &Network) -> Self {
        Self { network: network.clone(), ..self }
    }

    pub fn with_reader(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    pub fn for_guest(self) -> Self {
        Self { reader: self.reader.for_guest(), ..self }
    }

    /// It follows no redirect to another site.
    pub fn within_site(self) -> Self {
        Self { leaves_site: false, ..self }
    }

    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    async fn with_timeout<T>(&self, download: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(self.time_limit, download)
            .await
            .map_err(|_| anyhow!("the server didn't finish answering within {:?}; try again later", self.time_limit))?
    }
}

async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>> {
    let too_large = || format!("the answer is over {} MB, which is too large to read", limit / MEGABYTE);
    ensure!(response.content_length().is_none_or(|length| length <= limit as u64), too_large());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| anyhow!("the answer broke off: {}", cause(error)))? {
        ensure!(body.len() + chunk.len() <= limit, too_large());
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The innermost reason, without the address, which may hold a password.
fn cause(error: reqwest::Error) -> String {
    anyhow::Error::new(error.without_url()).root_cause().to_string()
}

fn short_line(text: &str, max_chars: usize) -> String {
    clip(&one_line(text), max_chars)
}
