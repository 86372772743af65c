//! Why a file has no text to give.

use serde::{Deserialize, Serialize};

use crate::child::ChildFailure;

/// The most that Telegram lets a bot download.
pub const MAX_BYTES: usize = 20 * 1024 * 1024;

/// Its `Display` is for the model. A person is told the message under [`Unreadable::key`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Unreadable {
    #[error("the file is neither text nor a document of a known kind")]
    Binary,
    #[error("the file is damaged")]
    Damaged,
    #[error("the file is locked with a password")]
    Locked,
    #[error("the file is in an old Office format, and can't be read")]
    OldFormat,
    #[error("the file holds no text")]
    NoText,
    #[error("the file or its text is over 20 MB")]
    TooLarge,
    #[error("the file takes too much time or memory to read")]
    TooComplex,
    #[error("the reader didn't start; the owner has to restart Examen")]
    NoReader,
}

impl Unreadable {
    /// The key in `locales/` of the cause and its remedy.
    pub fn key(self) -> &'static str {
        match self {
            Self::Binary => "document.binary",
            Self::Damaged => "document.damaged",
            Self::Locked => "document.locked",
            Self::OldFormat => "document.old_format",
            Self::NoText => "document.no_text",
            Self::TooLarge => "document.too_large",
            Self::TooComplex => "document.too_complex",
            Self::NoReader => "document.no_reader",
        }
    }
}

impl From<ChildFailure> for Unreadable {
    fn from(failure: ChildFailure) -> Self {
        match failure {
            ChildFailure::NotStarted => Self::NoReader,
            ChildFailure::OutOfTime | ChildFailure::OutOfMemory => Self::TooComplex,
            ChildFailure::Panicked => Self::Damaged,
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;
    use crate::wording::Words;

    #[test]
    fn every_cause_has_its_message() {
        for key in Unreadable::iter().map(Unreadable::key) {
            assert_ne!(Words::of(None).fill(key, &[]), key);
        }
    }
}
