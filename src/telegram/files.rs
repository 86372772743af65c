//! Files to and from Telegram.

use anyhow::Result;
use reqwest::multipart::{self, Form};
use serde::Deserialize;
use teloxide::{payloads::GetFile, types::FileId};

use super::{
    client::Telegram,
    failure::Failure,
    outbound::{OptionalDetails, SendOptions, SentMessage},
    render::{Part, caption, render},
};
use crate::domain::{conversation::Conversation, ids::MessageId, outgoing::OutgoingFile};

/// The most that Telegram lets a bot download.
pub const MAX_DOWNLOAD_BYTES: u64 = 20 << 20;
/// The most that Telegram lets a bot upload.
pub const MAX_UPLOAD_BYTES: u64 = 50 << 20;
const MAX_PHOTO_BYTES: usize = 10 << 20;
const BAD_PHOTO: &[&str] = &["photo", "image"];

#[derive(Deserialize)]
struct RemoteFile {
    file_size: Option<u64>,
    file_path: Option<String>,
}

impl Telegram {
    /// A picture that Telegram won't show goes as a document, and a caption that is too long follows the file.
    pub async fn send_file(
        &self,
        to: Conversation,
        file: &OutgoingFile,
        caption_markdown: &str,
    ) -> Result<MessageId, Failure> {
        if file.bytes.len() as u64 > MAX_UPLOAD_BYTES {
            return Err(too_big(MAX_UPLOAD_BYTES));
        }
        if let Some(caption) = caption(caption_markdown) {
            return self.upload(to, file, &caption).await;
        }
        let id = self.upload(to, file, &Part::default()).await?;
        for part in render(caption_markdown) {
            // The file is there by now, so the caller must not take this for a call it can repeat freely.
            let partly = |failure| Failure::Uncertain(format!("the file arrived without its caption: {failure}"));
            self.send(to, &part, &SendOptions::default()).await.map_err(partly)?;
        }
        Ok(id)
    }

    async fn upload(&self, to: Conversation, file: &OutgoingFile, caption: &Part) -> Result<MessageId, Failure> {
        let mut details = OptionalDetails::of(to);
        let mut original = file.original.clone();
        let mut as_photo = file.picture && file.bytes.len() <= MAX_PHOTO_BYTES;
        loop {
            let (method, field) = if as_photo { ("sendPhoto", "photo") } else { ("sendDocument", "document") };
            let mut form = Form::new().text("chat_id", to.chat.to_string());
            if let Some(topic) = details.topic {
                form = form.text("message_thread_id", topic.0.0.to_string());
            }
            if details.markup {
                form = form.text("parse_mode", "HTML");
            }
            let content = multipart::Part::bytes(file.bytes.clone()).file_name(file_name(&file.name));
            let content = original.clone().map_or(content, multipart::Part::text);
            let form = form.text("caption", details.text(caption).to_owned()).part(field, content);
            match self.transport.upload(method, form).await {
                Ok(SentMessage { message_id }) => return Ok(message_id),
                Err(failure) if original.is_some() && failure.refuses(&["file"]) => original = None,
                Err(failure) if as_photo && failure.refuses(BAD_PHOTO) => as_photo = false,
                Err(failure) => details.drop_refused(failure)?,
            }
        }
    }

    /// A download changes nothing, so after a server error it can be tried again freely.
    pub async fn download(&self, file_id: &str) -> Result<Vec<u8>, Failure> {
        self.fetch_file(file_id).await.map_err(|failure| match failure {
            Failure::ServerError(reason) => Failure::Unreachable(reason),
            other => other,
        })
    }

    async fn fetch_file(&self, file_id: &str) -> Result<Vec<u8>, Failure> {
        let stored: RemoteFile = self.transport.call(&GetFile::new(FileId(file_id.to_owned()))).await?;
        if stored.file_size.is_some_and(|size| size > MAX_DOWNLOAD_BYTES) {
            return Err(too_big(MAX_DOWNLOAD_BYTES));
        }
        let path = stored.file_path.ok_or_else(|| Failure::Refused("the file is not offered for download".into()))?;
        self.transport.fetch(&path, MAX_DOWNLOAD_BYTES).await?.ok_or_else(|| too_big(MAX_DOWNLOAD_BYTES))
    }
}

fn too_big(limit: u64) -> Failure {
    Failure::Refused(format!("the file is too big: the limit is {} MB", limit >> 20))
}

/// A name that is safe in a header. Without one, the upload would be read as a text field.
fn file_name(name: &str) -> String {
    match name.trim() {
        "" => "file".into(),
        name => name.replace(|c: char| c.is_control() || matches!(c, '"' | '/' | '\\'), "_"),
    }
}
