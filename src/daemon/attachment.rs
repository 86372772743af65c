//! Fetches one attachment from Telegram and reads it.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{channel::Channel, shared::Shared};
use crate::{
    document::{Document, Reader},
    domain::event::{Attachment, AttachmentKind},
    files::{NewFile, picture_type, safe_name},
    llm,
    telegram::{Failure, MAX_DOWNLOAD_BYTES, Telegram, plain_text},
    wording::{Words, say},
};

const DOWNLOAD_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

const MAX_NAMED_PAUSE: Duration = Duration::from_secs(60);

async fn download(shared: &Shared, telegram: &Telegram, attachment: &Attachment) -> Result<Vec<u8>, Failure> {
    for pause in DOWNLOAD_PAUSES {
        let pause = match telegram.download(&attachment.file_id).await {
            Err(Failure::RetryAfter(named)) if named <= MAX_NAMED_PAUSE => named,
            Err(Failure::Unreachable(_) | Failure::Uncertain(_)) => pause,
            result => return result,
        };
        shared.services.home.clock.sleep(pause).await;
    }
    telegram.download(&attachment.file_id).await
}

pub(super) enum ReadAttachment {
    /// A voice note's words.
    Speech(String),
    /// With what its sender should be told: why it has no text, say.
    File(NewFile, Option<FileTrouble>),
}

pub(super) enum FileTrouble {
    Unread(String),
    /// It holds a credential, so only its text is kept.
    KeptAsText,
}

/// How it is named to its sender.
pub(super) fn label(words: Words, attachment: &Attachment) -> String {
    match (&attachment.kind, &attachment.name) {
        (AttachmentKind::Voice, _) => say!(words, "media.voice"),
        (_, Some(name)) => safe_name(name),
        (AttachmentKind::Other(kind), None) => kind.clone(),
        (AttachmentKind::Photo, None) => "photo.jpg".into(),
        (AttachmentKind::Audio, None) => "audio".into(),
        (AttachmentKind::Document, None) => "file".into(),
    }
}

/// An error says in the owner's language why it can't be had at all.
pub(super) async fn read(
    shared: &Shared,
    reader: &Reader,
    words: Words,
    attachment: &Attachment,
) -> Result<ReadAttachment> {
    let why = |key: &str| plain_text(&say!(words, key));
    let (Channel::Telegram(telegram), false) = (&shared.channel, matches!(attachment.kind, AttachmentKind::Other(_)))
    else {
        bail!(why("media.kind"));
    };
    ensure!(attachment.bytes.is_none_or(|bytes| bytes <= MAX_DOWNLOAD_BYTES), why("media.too_large"));
    let setup = shared.services.home.setup();
    let transcribe = async |audio| {
        let transcription = setup.settings.transcription.as_ref().with_context(|| why("media.no_transcription"))?;
        llm::transcribe(transcription, attachment.name.as_deref().unwrap_or("voice.ogg"), audio).await
    };
    if attachment.kind == AttachmentKind::Voice {
        ensure!(setup.settings.transcription.is_some(), why("media.no_transcription"));
        return transcribe(download(shared, telegram, attachment).await?).await.map(ReadAttachment::Speech);
    }

    let bytes = download(shared, telegram, attachment).await?;
    let file = NewFile {
        as_photo: attachment.kind == AttachmentKind::Photo,
        ..NewFile::new(&label(words, attachment), bytes)
    };
    let (mime, is_recording) = (attachment.mime.as_deref(), attachment.kind == AttachmentKind::Audio);
    let content = match picture_type(&file.bytes) {
        Some(_) => return Ok(ReadAttachment::File(file, None)),
        None if is_recording => {
            transcribe(file.bytes.clone()).await.map(Document::from).map_err(|error| format!("{error:#}"))
        }
        None if file.as_photo || mime.is_some_and(|it| it.starts_with("image/") && !it.contains("svg")) => {
            Err(why("media.picture"))
        }
        None => reader.read(&file.name, mime, file.bytes.clone()).await.map_err(|unreadable| why(unreadable.key())),
    };
    let (content, redactor) = match content {
        Ok(content) => (content, setup.redactor.clone()),
        Err(why) => return Ok(ReadAttachment::File(file, Some(FileTrouble::Unread(why)))),
    };
    let file = tokio::task::spawn_blocking(move || file.with_content(content, &redactor, is_recording)).await?;
    let trouble = file.redacted.then_some(FileTrouble::KeptAsText);
    Ok(ReadAttachment::File(file, trouble))
}
