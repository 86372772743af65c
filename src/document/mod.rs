//! The text of a file that came from outside. The content decides what a file is; its name and type only settle doubts.

mod content;
mod office;
mod open_document;
mod pdf;
mod sheets;
mod unreadable;
mod vcard;

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::{
    content::{Document, ScannedPage},
    unreadable::{MAX_BYTES, Unreadable},
};
use crate::{
    child::{ChildRunner, ChildTask},
    domain::encoding,
};

#[derive(Debug, Clone, Default)]
pub struct Reader {
    runner: ChildRunner,
}

impl Reader {
    /// `program` is Examen's binary. The default is the running one.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { runner: ChildRunner::new(program) }
    }

    pub fn for_guest(&self) -> Self {
        Self { runner: self.runner.for_guest() }
    }

    pub fn runner(&self) -> &ChildRunner {
        &self.runner
    }

    pub async fn read(&self, name: &str, mime: Option<&str>, bytes: Vec<u8>) -> Result<Document, Unreadable> {
        if bytes.len() > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let task = ReadDocument { name: name.to_lowercase(), mime: mime.unwrap_or_default().to_lowercase() };
        self.runner.run(task, bytes).await?
    }
}

/// What the sender called the file, in lower case.
#[derive(Serialize, Deserialize)]
pub struct ReadDocument {
    name: String,
    mime: String,
}

impl ChildTask for ReadDocument {
    const NAME: &'static str = "document";
    const TIME_LIMIT: Duration = Duration::from_secs(20);
    const MEMORY_BYTES: u64 = 512 << 20;
    type Output = Result<Document, Unreadable>;

    fn run(self, bytes: Vec<u8>) -> Self::Output {
        let document = self.parse(bytes)?;
        if document.text.len() > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        if document.text.trim().is_empty() && document.unread_pages.is_empty() {
            return Err(Unreadable::NoText);
        }
        Ok(document)
    }
}

impl ReadDocument {
    fn parse(&self, bytes: Vec<u8>) -> Result<Document, Unreadable> {
        if is_pdf(&self.name, &self.mime, &bytes) {
            return pdf::read(bytes);
        }
        if office::is_container(&bytes) {
            return Ok(office::read(&bytes)?.into());
        }
        let refusal = if claims_pdf(&self.name, &self.mime) { Unreadable::Damaged } else { Unreadable::Binary };
        let text = encoding::decode(&bytes).map_err(|_| refusal)?;
        Ok(vcard::read(&text).unwrap_or(text).into())
    }
}

/// Whether the bytes are of a format that is not plain text, and may be one that [`Reader`] knows.
pub fn is_packed(name: &str, mime: &str, bytes: &[u8]) -> bool {
    is_pdf(name, mime, bytes) || office::is_container(bytes)
}

/// A PDF may carry up to a kilobyte of anything before its header, but so may a note about PDFs.
fn is_pdf(name: &str, mime: &str, bytes: &[u8]) -> bool {
    const HEADER: &[u8] = b"%PDF-";
    bytes.trim_ascii_start().starts_with(HEADER)
        || claims_pdf(name, mime) && bytes.windows(HEADER.len()).take(1024).any(|window| window == HEADER)
}

fn claims_pdf(name: &str, mime: &str) -> bool {
    name.to_lowercase().ends_with(".pdf") || mime.starts_with("application/pdf")
}
