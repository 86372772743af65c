//! A file that has been read and is about to be kept.

use crate::{
    document,
    document::Document,
    prompts,
    text::{allowance, clip, one_line, secrets::Redactor},
};

/// The smallest limit among the providers, before base64.
const MAX_PICTURE_BYTES: usize = 3_750_000;
const MAX_NAME_CHARS: usize = 80;
/// Of its text, no more than this is kept and indexed.
const MAX_TEXT_CHARS: usize = 2_000_000;

#[derive(Debug, Clone)]
pub struct NewFile {
    pub name: String,
    pub bytes: Vec<u8>,
    pub as_photo: bool,
    /// It held a credential, so its bytes are its text without that.
    pub redacted: bool,
    /// What could be read of it.
    pub content: Document,
}

/// The type of a picture that a model can be shown.
pub fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        _ if bytes.len() > MAX_PICTURE_BYTES => None,
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// A name that is one part of a path, with its extension kept.
pub fn safe_name(name: &str) -> String {
    let last = one_line(&name.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, " "));
    let name = Some(last.trim_start_matches(['.', '-', ' '])).filter(|name| !name.is_empty()).unwrap_or("file");
    let (stem, extension) = split_extension(name);
    // Most file systems take 255 bytes.
    let mut fits = allowance(200);
    stem.chars().take(MAX_NAME_CHARS).take_while(|c| fits(c.len_utf8())).collect::<String>() + extension
}

/// The extension has its dot.
pub(super) fn split_extension(name: &str) -> (&str, &str) {
    name.rfind('.').filter(|at| name.len() - at <= 8).map_or((name, ""), |at| name.split_at(at))
}

impl NewFile {
    /// One of which nothing could be read, or a picture.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: safe_name(name), bytes, as_photo: false, redacted: false, content: String::new().into() }
    }

    /// The same with what it says. It blocks. No credential is stored, so a file that has one is kept as its redacted
    /// text, unless it is a recording.
    pub fn with_content(mut self, mut content: Document, redactor: &Redactor, is_recording: bool) -> Self {
        if redactor.finds_secret(&content.text) {
            content.text = redactor.redact(&content.text).into_owned();
            if !is_recording {
                self.name += if document::is_packed(&self.name.to_lowercase(), "", &self.bytes) { ".txt" } else { "" };
                self.bytes = content.text.clone().into_bytes();
                self.redacted = true;
            }
        }
        if content.text.chars().nth(MAX_TEXT_CHARS).is_some() {
            content.text = prompts::piece("system-parts", "cut", &[("text", &clip(&content.text, MAX_TEXT_CHARS))]);
        }
        Self { content, ..self }
    }

    pub(super) fn size(&self) -> u64 {
        (self.bytes.len() + self.content.text.len() + self.content.scans.iter().map(|it| it.bytes.len()).sum::<usize>())
            as u64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn a_name_is_one_short_part_of_a_path(name in "[./\\\\ \\n\\x00a語-]{0,12}.{0,120}") {
            let safe = safe_name(&format!("{name}x.pdf"));
            prop_assert!(safe.ends_with(".pdf") && safe.len() < 240 && !safe.starts_with(['.', '-']), "{}", safe);
            prop_assert!(!safe.contains(|c: char| c == '/' || c.is_control()), "{}", safe);
        }
    }
}
