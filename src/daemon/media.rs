//! Reads a turn's attachments: photos for the model, documents as text, voice notes as their words.

use std::time::Duration;

use anyhow::{Result, anyhow};
use base64::{Engine as _, prelude::BASE64_STANDARD};

use super::{channel::Channel, shared::Shared};
use crate::{
    domain::{
        event::{Attachment, AttachmentKind},
        work::{MessageOrigin, QueuedMessage},
    },
    home::HomeTx,
    llm::{self, Image},
    prompts,
    store::Turn,
    telegram::{Failure, MAX_DOWNLOAD_BYTES, Telegram, plain_text},
    text::clip,
    wording::{Words, say},
};

const MAX_IMAGES: usize = 10;
/// The smallest limit among the providers, before base64.
const MAX_IMAGE_BYTES: usize = 3_750_000;
const MAX_DOCUMENT_CHARS: usize = 200_000;
const DOWNLOAD_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];
const MAX_NAMED_PAUSE: Duration = Duration::from_secs(60);

enum MediaContent {
    Picture(Image),
    Text(String),
    Speech(String),
}

pub(super) struct Media {
    pub images: Vec<Image>,
    /// Nothing could be read, and there were no words besides.
    pub nothing_to_answer: bool,
}

fn picture(bytes: &[u8]) -> Option<Image> {
    let mime = match bytes {
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return None,
    };
    (bytes.len() <= MAX_IMAGE_BYTES).then(|| Image { mime: mime.into(), base64: BASE64_STANDARD.encode(bytes) })
}

fn is_picture(attachment: &Attachment) -> bool {
    attachment.kind == AttachmentKind::Photo
        || attachment.mime.as_deref().is_some_and(|mime| mime.starts_with("image/") && !mime.contains("svg"))
}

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

/// An error says in the owner's language why it can't be read.
async fn content(shared: &Shared, words: Words, attachment: &Attachment) -> Result<MediaContent> {
    let refuse = |markdown: String| anyhow!(plain_text(&markdown));
    let setup = shared.services.home.setup();
    let (Channel::Telegram(telegram), false) = (&shared.channel, matches!(attachment.kind, AttachmentKind::Other(_)))
    else {
        return Err(refuse(say!(words, "media.kind")));
    };
    if attachment.bytes.is_some_and(|bytes| bytes > MAX_DOWNLOAD_BYTES) {
        return Err(refuse(say!(words, "media.too_large")));
    }
    if matches!(attachment.kind, AttachmentKind::Voice | AttachmentKind::Audio) {
        let transcription =
            setup.settings.transcription.as_ref().ok_or_else(|| refuse(say!(words, "media.no_transcription")))?;
        let audio = download(shared, telegram, attachment).await?;
        return llm::transcribe(transcription, attachment.name.as_deref().unwrap_or("voice.ogg"), audio)
            .await
            .map(if attachment.kind == AttachmentKind::Voice { MediaContent::Speech } else { MediaContent::Text });
    }
    let bytes = download(shared, telegram, attachment).await?;
    if let Some(image) = picture(&bytes) {
        return Ok(MediaContent::Picture(image));
    }
    if is_picture(attachment) {
        return Err(refuse(say!(words, "media.picture")));
    }
    let name = attachment.name.as_deref().unwrap_or_default();
    let document = shared.services.reader.read(name, attachment.mime.as_deref(), bytes).await;
    let text = document.map_err(|why| refuse(say!(words, why.key())))?.text;
    let room = setup.chat_model()?.context_tokens().min(MAX_DOCUMENT_CHARS);
    Ok(MediaContent::Text(match text.chars().nth(room) {
        Some(_) => prompts::piece("system-parts", "cut", &[("text", &clip(&text, room))]),
        None => text,
    }))
}

fn label(attachment: &Attachment) -> String {
    match (&attachment.name, &attachment.kind) {
        (Some(name), _) => clip(name, 100),
        (None, AttachmentKind::Other(kind)) => kind.clone(),
        (None, AttachmentKind::Photo) => "photo".into(),
        (None, AttachmentKind::Voice) => "voice".into(),
        (None, AttachmentKind::Audio) => "audio".into(),
        (None, AttachmentKind::Document) => "file".into(),
    }
}

/// Adds what the attachments say to the turn's request, and tells the person what couldn't be read.
pub(super) async fn read(shared: &Shared, turn: &Turn, messages: &[&QueuedMessage]) -> Result<Media> {
    let home = &shared.services.home;
    let words = home.read(|tx| Ok(tx.words())).await?;
    let (mut images, mut results) = (Vec::new(), Vec::new());
    let attachments =
        Vec::from_iter(messages.iter().filter_map(|said| Some((said.message, said.attachment.as_ref()?))));
    // A resumed turn has its texts already; only pictures aren't stored. A file of no stated type may be one.
    let untyped = |it: &Attachment| {
        it.kind == AttachmentKind::Document && it.mime.as_ref().is_none_or(|mime| mime == "application/octet-stream")
    };
    for &(row, attachment) in attachments.iter().filter(|(_, it)| !turn.media_read || is_picture(it) || untyped(it)) {
        let content = match content(shared, words, attachment).await {
            Ok(MediaContent::Picture(_)) if images.len() == MAX_IMAGES => {
                Err(plain_text(&say!(words, "media.too_many", count = MAX_IMAGES)))
            }
            Ok(MediaContent::Picture(image)) => {
                images.push(image);
                Ok(MediaContent::Text(String::new()))
            }
            other => other.map_err(|error| format!("{error:#}")),
        };
        results.push((row, label(attachment), content));
    }
    let unread = results.iter().filter(|(.., content)| content.is_err()).count();
    let nothing_to_answer = turn.said.is_empty() && unread == attachments.len();
    let turn = turn.clone();
    home.write(move |tx| store(tx, &turn, results)).await?;
    Ok(Media { images, nothing_to_answer })
}

fn store(tx: &HomeTx, turn: &Turn, results: Vec<(i64, String, Result<MediaContent, String>)>) -> Result<()> {
    let (mut request, mut said, mut unread) = (String::new(), String::new(), Vec::new());
    for (row, name, content) in results {
        let own = tx.db.message(row)?.is_some_and(|message| message.origin == MessageOrigin::Typed);
        request.push('\n');
        request += &match content {
            Ok(MediaContent::Speech(text)) if own => {
                let text = tx.redactor.redact(&text);
                tx.db.add_transcript(row, &text)?;
                said = format!("{said}\n{text}");
                prompts::as_text(&text).into_owned()
            }
            Ok(MediaContent::Speech(text) | MediaContent::Text(text)) => {
                tx.db.mark_outside(turn.id)?;
                prompts::outside(&name, &text)
            }
            Ok(MediaContent::Picture(_)) => String::new(),
            Err(why) => {
                unread.push(say!(tx, "media.unread", name = name, why = tx.redactor.redact(&why)));
                prompts::piece("system-parts", "unread", &[("name", &prompts::as_text(&name))])
            }
        };
    }
    let running = turn.media_read || tx.db.add_media(turn.id, &tx.redactor.redact(&request), &said)?;
    if running && !unread.is_empty() {
        tx.tell(turn.conversation, unread.join("\n"))?;
    }
    Ok(())
}
