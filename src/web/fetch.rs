//! Downloads one address, checking each hop, and turns what arrives into text.

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::{
    Response,
    header::{self, ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION},
};
use url::Url;

use super::{
    USER_AGENT, Web,
    address::parse_address,
    cause, guard,
    page::{MAX_PAGE_BYTES, Page, ReadPage},
    read_body,
};
use crate::{
    child::ChildFailure,
    document::{self, Document},
    text::clip,
};

const MAX_REDIRECTS: usize = 8;

struct Download {
    url: Url,
    content_type: String,
    body: Vec<u8>,
}

impl Web {
    /// The hosts under `web.allowed_hosts` are reached only with `private_hosts`.
    pub async fn fetch(&self, url: &str, private_hosts: bool) -> Result<Page> {
        ensure!(self.settings.fetch, "fetching pages is turned off; the owner can set web.fetch in examen.yaml");
        let allowed_hosts = if private_hosts { self.settings.allowed_hosts.as_slice() } else { &[] };
        let download = self.with_timeout(self.download(parse_address(url)?, allowed_hosts)).await?;
        let page = if document::is_packed(download.url.path(), &download.content_type, &download.body) {
            self.read_document(download).await?
        } else {
            self.read_page(download).await?
        };
        ensure!(!page.text.trim().is_empty(), "the page has no text; it may need JavaScript, so try another source");
        Ok(page)
    }

    async fn read_document(&self, Download { url, content_type, body }: Download) -> Result<Page> {
        let Document { mut text, unread_pages, .. } = self.reader.read(url.path(), Some(&content_type), body).await?;
        ensure!(!text.is_empty(), "the document is a scan, with no text to read; try another source");
        if !unread_pages.is_empty() {
            let pages = unread_pages.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            text.insert_str(0, &format!("[scanned or broken, and not read: page {}]\n\n", clip(&pages, 300)));
        }
        Ok(tokio::task::spawn_blocking(move || Page::new(url.into(), None, &text)).await?)
    }

    async fn read_page(&self, Download { url, content_type, body }: Download) -> Result<Page> {
        match self.reader.runner().run(ReadPage { url: url.into(), content_type }, body).await {
            Ok(page) => page.map_err(anyhow::Error::msg),
            Err(ChildFailure::NotStarted) => Err(document::Unreadable::NoReader.into()),
            Err(_) => bail!("the page is too complex or too deeply nested to read; try another source"),
        }
    }

    async fn download(&self, mut url: Url, allowed_hosts: &[String]) -> Result<Download> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.get(&url, allowed_hosts).await?;
            let status = response.status();
            if status.is_redirection()
                && let Some(location) = header(&response, LOCATION)
            {
                let next = url.join(&location).context("the page redirects to an invalid address")?;
                let site =
                    |url: &Url| (url.host_str().map(|host| host.trim_start_matches("www.").to_owned()), url.port());
                ensure!(
                    self.leaves_site || site(&next) == site(&url),
                    "it redirects to another site, {}; fetch that if you need it",
                    clip(next.as_str(), 500)
                );
                url = next;
                continue;
            }
            ensure!(status.is_success(), "{} answered {status}", url.host_str().unwrap_or_default());
            let content_type = header(&response, CONTENT_TYPE).unwrap_or_default().to_lowercase();
            let body = read_body(response, size_limit(&content_type)?).await?;
            let _ = url.set_password(None);
            return Ok(Download { url, content_type, body });
        }
        bail!("the page redirects more than {MAX_REDIRECTS} times")
    }

    async fn get(&self, url: &Url, allowed_hosts: &[String]) -> Result<Response> {
        let addresses = guard::checked_addresses(url, allowed_hosts).await?;
        let host = url.host_str().unwrap_or_default();
        let request = guard::pinned_request(&self.network, url, &addresses)?
            .header(header::USER_AGENT, USER_AGENT)
            .header(ACCEPT, "text/html, */*;q=0.8")
            .header(ACCEPT_ENCODING, "identity");
        request.send().await.map_err(|error| anyhow!("can't reach {host}: {}", cause(error)))
    }
}

fn size_limit(content_type: &str) -> Result<usize> {
    let is_media = ["image/", "audio/", "video/", "font/"].iter().any(|kind| content_type.starts_with(kind));
    let is_stream = content_type.starts_with("text/event-stream") || content_type.starts_with("multipart/x-mixed");
    ensure!(!is_media && !is_stream, "the address leads to media or a live stream, not to a page or a document");
    let kinds = ["pdf", "octet-stream", "officedocument", "opendocument", "msword", "vnd.ms-"];
    Ok(if kinds.iter().any(|kind| content_type.contains(kind)) { document::MAX_BYTES } else { MAX_PAGE_BYTES })
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}
