//! What a message holds: its words and its file.

use serde_json::Value;

use super::{
    contact,
    fields::{items, join, string},
};
use crate::domain::event::{Attachment, AttachmentKind};

/// In order of precedence: an animation also comes as a document.
const MEDIA: [&str; 13] = [
    "animation",
    "photo",
    "document",
    "voice",
    "audio",
    "video",
    "video_note",
    "live_photo",
    "paid_media",
    "story",
    "game",
    "giveaway",
    "invoice",
];

const AUDIO_EXTENSIONS: [&str; 9] = ["mp3", "mpga", "m4a", "aac", "ogg", "oga", "opus", "wav", "flac"];

/// Empty for a service message, and for a file without a caption.
pub fn text(message: &Value) -> String {
    match message["text"].as_str().or(message["caption"].as_str()) {
        Some(text) => with_hidden_links(text, message),
        None => description(message).unwrap_or_else(|| rich_text(&message["rich_message"]).trim().to_owned()),
    }
}

pub fn entities(message: &Value) -> impl Iterator<Item = &Value> {
    items(&message["entities"]).chain(items(&message["caption_entities"]))
}

pub fn attachment(message: &Value) -> Option<Attachment> {
    let (name, media) = MEDIA.into_iter().find_map(|name| Some((name, message.get(name)?)))?;
    let (kind, file) = match name {
        "photo" => (AttachmentKind::Photo, items(media).max_by_key(|size| size["width"].as_u64())?),
        "document" if is_audio(media) => (AttachmentKind::Audio, media),
        "document" => (AttachmentKind::Document, media),
        "voice" | "video_note" => (AttachmentKind::Voice, media),
        "audio" => (AttachmentKind::Audio, media),
        _ => (AttachmentKind::Other(name.to_owned()), media),
    };
    Some(Attachment {
        file_id: string(&file["file_id"]).unwrap_or_default(),
        name: string(&file["file_name"]).or_else(|| (name == "video_note").then(|| "video_note.mp4".into())),
        mime: string(&file["mime_type"]).or_else(|| (kind == AttachmentKind::Photo).then(|| "image/jpeg".into())),
        bytes: file["file_size"].as_u64(),
        kind,
    })
}

/// A playlist has an audio type too, but is text.
fn is_audio(file: &Value) -> bool {
    let [name, mime] = ["file_name", "mime_type"].map(|key| file[key].as_str().unwrap_or_default().to_lowercase());
    mime.starts_with("audio/") && !mime.ends_with("mpegurl") && !mime.ends_with("scpls")
        || name.rsplit_once('.').is_some_and(|(_, extension)| AUDIO_EXTENSIONS.contains(&extension))
}

/// Writes each link's address after its words. Entities count in UTF-16 units.
fn with_hidden_links(text: &str, message: &Value) -> String {
    let end = |link: &Value| link["offset"].as_u64()?.checked_add(link["length"].as_u64()?);
    let mut links: Vec<_> = entities(message)
        .filter(|entity| entity["type"] == "text_link")
        .filter_map(|link| Some((end(link)?, link["url"].as_str()?)))
        .collect();
    links.sort_unstable();
    let mut links = links.into_iter().peekable();
    let mut written = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    let mut units = 0;
    while let Some(c) = chars.next() {
        written.push(c);
        units += c.len_utf16() as u64;
        while let Some((_, url)) = links.next_if(|&(end, _)| end <= units || chars.peek().is_none()) {
            if !written.ends_with(url) {
                written.extend([" (", url, ")"]);
            }
        }
    }
    written
}

/// A few words for what has none of its own.
fn description(message: &Value) -> Option<String> {
    let place = |at: &Value| format!("{}, {}", at["latitude"], at["longitude"]);
    let list = |entries| items(entries).filter_map(|entry| entry["text"].as_str()).collect::<Vec<_>>().join(" / ");
    let words = if let Some(venue) = message.get("venue") {
        format!("location: {} ({})", join(venue, &["title", "address"], ", "), place(&venue["location"]))
    } else if let Some(location) = message.get("location") {
        format!("location: {}", place(location))
    } else if let Some(shared) = message.get("contact") {
        contact::describe(shared)
    } else if let Some(sticker) = message.get("sticker") {
        sticker["emoji"].as_str().map_or_else(|| "sticker".into(), |emoji| format!("sticker: {emoji}"))
    } else if let Some(poll) = message.get("poll") {
        format!("poll: {} ({})", poll["question"].as_str()?, list(&poll["options"]))
    } else if let Some(checklist) = message.get("checklist") {
        format!("checklist: {} ({})", checklist["title"].as_str()?, list(&checklist["tasks"]))
    } else {
        let dice = message.get("dice")?;
        format!("dice: {} {}", dice["emoji"].as_str()?, dice["value"])
    };
    Some(format!("[{words}]"))
}

/// The words of a rich message, a line for each block. The JSON parser bounds the depth.
fn rich_text(node: &Value) -> String {
    const INLINE: [&str; 3] = ["text", "alternative_text", "expression"];
    const BLOCKS: [&str; 6] = ["summary", "blocks", "items", "cells", "caption", "credit"];

    match node {
        Value::String(text) => text.clone(),
        Value::Array(pieces) => pieces.iter().map(rich_text).collect(),
        Value::Object(_) => {
            let words = INLINE.into_iter().map(|key| rich_text(&node[key]));
            let link = node["url"].as_str().map(|url| format!(" ({url})"));
            let lines = BLOCKS.into_iter().flat_map(|key| match &node[key] {
                Value::Array(rows) if key == "cells" => rows.iter().flat_map(items).collect(),
                Value::Array(blocks) => blocks.iter().collect(),
                single => vec![single],
            });
            let lines = lines.map(rich_text).filter(|line| !line.is_empty());
            words.chain(link).chain(lines.map(|line| format!("\n{}", line.trim()))).collect()
        }
        _ => String::new(),
    }
}
