//! The text of a file that came from outside: plain text in any usual encoding, or a PDF.

mod pdf;
mod unreadable;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use pdf::{READ_PDF, read_pdf_from_stdin};

pub use self::unreadable::{MAX_BYTES, Unreadable};
use crate::domain::encoding;

#[derive(Debug, Clone)]
pub struct Reader {
    program: Arc<Path>,
}

impl Default for Reader {
    /// Reads PDFs with the running program.
    fn default() -> Self {
        Self::new(std::env::current_exe().unwrap_or_else(|_| env!("CARGO_PKG_NAME").into()))
    }
}

impl Reader {
    /// `program` is a binary that answers to the subcommand [`READ_PDF`].
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into().into() }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The content decides what a file is. Its name and type only settle doubts.
    pub async fn text_of(&self, name: &str, mime: Option<&str>, bytes: Vec<u8>) -> Result<String, Unreadable> {
        if bytes.len() > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let text = if is_pdf(name, mime, &bytes) {
            pdf::read_in_child(&self.program, bytes).await?
        } else {
            let refusal = if claims_pdf(name, mime) { Unreadable::BrokenPdf } else { Unreadable::Binary };
            tokio::task::spawn_blocking(move || encoding::decode(&bytes).ok()).await.ok().flatten().ok_or(refusal)?
        };
        if text.trim().is_empty() { Err(Unreadable::NoText) } else { Ok(text) }
    }
}

/// A PDF may carry up to a kilobyte of anything before its header, but so may a note about PDFs.
pub fn is_pdf(name: &str, mime: Option<&str>, bytes: &[u8]) -> bool {
    const HEADER: &[u8] = b"%PDF-";
    bytes.trim_ascii_start().starts_with(HEADER)
        || claims_pdf(name, mime) && bytes.windows(HEADER.len()).take(1024).any(|window| window == HEADER)
}

fn claims_pdf(name: &str, mime: Option<&str>) -> bool {
    name.to_lowercase().ends_with(".pdf") || mime.is_some_and(|mime| mime.to_lowercase().starts_with("application/pdf"))
}
