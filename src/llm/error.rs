//! How a model call fails, in words for the owner.

use super::message::Usage;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error(
        "The conversation is too long for the model. Start again with /new, or lower EXAMEN_CONTEXT_TOKENS to \
         the model's real window."
    )]
    ContextTooLong,
    /// The model refuses the pictures in the request.
    #[error("{0}")]
    NoImages(String),
    #[error("The picture is too large for the model. Send it as a photo, or in smaller parts.")]
    PictureTooLarge,
    /// The provider's classifier or filter stopped the request or the reply, and would stop the same text again.
    #[error("The model's provider declined this ({why}).")]
    Declined { why: String, usage: Usage },
    /// A wrong key, model or URL, or no credit: trying again would not help.
    #[error("{0}")]
    Setup(String),
    /// The retries are used up.
    #[error("{0}")]
    Unavailable(String),
    /// The server works, but the model said nothing. Ollama answers so when it can't parse a tool call.
    #[error("{line}")]
    Empty { line: String, usage: Usage },
    #[error("The model's answer was not in the form asked for ({why}). If this keeps happening, use a stronger model.")]
    Invalid { why: String, usage: Usage },
}

impl ModelError {
    /// What the failed call cost.
    pub fn usage(&self) -> Usage {
        match self {
            Self::Empty { usage, .. } | Self::Invalid { usage, .. } | Self::Declined { usage, .. } => *usage,
            _ => Usage::default(),
        }
    }
}

/// Where the owner changes a model's settings.
#[derive(Clone)]
pub(super) struct SettingNames {
    pub model: String,
    pub url: String,
    pub key: String,
}

impl SettingNames {
    /// The names that begin with `prefix`, such as `EXAMEN_FALLBACK`.
    pub fn under(prefix: &str) -> Self {
        Self { model: format!("{prefix}_MODEL"), url: format!("{prefix}_BASE_URL"), key: format!("{prefix}_API_KEY") }
    }
}
