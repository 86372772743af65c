//! A downloaded page as text. Parsing HTML can take any time and memory, so this runs in the child process.

use std::time::Duration;

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{address::addresses_in, html};
use crate::{child::ChildTask, domain::encoding, text::clip};

pub const MAX_PAGE_BYTES: usize = 5 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// Where the redirects ended.
    pub url: String,
    pub title: Option<String>,
    pub text: String,
    /// Every absolute address that the text shows, as `parse_address` spells it.
    pub links: Vec<String>,
}

impl Page {
    pub(super) fn new(url: String, title: Option<String>, text: &str) -> Self {
        // Nested quotes and lists repeat their marks on each line, so a text can be far longer than its page.
        let text = clip(text, MAX_PAGE_BYTES);
        Self { url, title, links: addresses_in(&text), text }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadPage {
    pub(super) url: String,
    /// In lower case.
    pub(super) content_type: String,
}

impl ChildTask for ReadPage {
    const NAME: &'static str = "page";
    const TIME_LIMIT: Duration = Duration::from_secs(10);
    const MEMORY_BYTES: u64 = 512 << 20;
    type Output = Result<Page, String>;

    fn run(self, body: Vec<u8>) -> Self::Output {
        self.parse(&body).map_err(|error| error.to_string())
    }
}

impl ReadPage {
    fn parse(self, body: &[u8]) -> Result<Page> {
        let is_html = self.is_html(body);
        let declared = charset(&self.content_type).or_else(|| is_html.then(|| meta_charset(body))?);
        let text = encoding::decode_declared(body, declared)
            .ok()
            .context("the address leads to neither text nor a document")?;
        let (title, text) = if is_html { html::title_and_text(&text, &Url::parse(&self.url)?)? } else { (None, text) };
        Ok(Page::new(self.url, title, &text))
    }

    fn is_html(&self, body: &[u8]) -> bool {
        let start = lowercase_start(body, 256);
        let looks_like_html = start.contains("<!doctype html") || start.contains("<html");
        let untyped = self.content_type.is_empty() || self.content_type.contains("octet-stream");
        self.content_type.contains("html") || untyped && looks_like_html
    }
}

fn lowercase_start(body: &[u8], length: usize) -> String {
    String::from_utf8_lossy(body.get(..length).unwrap_or(body)).to_lowercase()
}

fn charset(declaration: &str) -> Option<&'static Encoding> {
    let value = declaration.split_once("charset")?.1.trim_start_matches([' ', '=', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', ';', '"', '\'', '/']).next()?.as_bytes())
}

fn meta_charset(body: &[u8]) -> Option<&'static Encoding> {
    let start = lowercase_start(body, 4096);
    let declared = start.split("<meta").skip(1).find_map(|tag| charset(tag.split('>').next()?))?;
    // A tag that was legible as ASCII is wrong if it says UTF-16.
    Some(declared.output_encoding())
}
