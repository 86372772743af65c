//! What was read from a file.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// Pages, slides and sheets are marked, as in `[page 3]`. Empty only if there are unread pages.
    pub text: String,
    /// The pictures of the first unread pages that have one.
    pub scans: Vec<ScannedPage>,
    /// Every page that is not blank and gave no text, or only a stamp on its picture.
    pub unread_pages: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScannedPage {
    pub page: u32,
    pub mime: &'static str,
    pub bytes: Vec<u8>,
}

impl From<String> for Document {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl ScannedPage {
    pub(super) fn jpeg(page: u32, bytes: Vec<u8>) -> Self {
        Self { page, mime: "image/jpeg", bytes }
    }
}

impl Serialize for ScannedPage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.page, BASE64_STANDARD.encode(&self.bytes)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ScannedPage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (page, encoded) = <(u32, String)>::deserialize(deserializer)?;
        Ok(Self::jpeg(page, BASE64_STANDARD.decode(encoded).map_err(D::Error::custom)?))
    }
}
