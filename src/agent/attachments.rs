//! What a turn is shown of files: the start of those that it brought, and the pictures of the turns just before.

use anyhow::Result;

use super::history::History;
use crate::{
    domain::ids::TurnId,
    files::FileView,
    home::HomeTx,
    llm::{Image, Message, is_small_window},
    store::{Turn, TurnState},
};

pub const MAX_PICTURES: usize = 10;
const MAX_TEXT_CHARS: usize = 60_000;
/// A picture stays in view for this many later turns.
const PICTURE_TURNS: usize = 3;
const MAX_EARLIER_PICTURES: usize = 4;

/// How many characters of a turn's files are shown at once.
pub fn file_chars(window: usize) -> usize {
    window.min(MAX_TEXT_CHARS)
}

pub fn files_in_view(tx: &HomeTx, turn: &Turn, window: usize) -> Result<Vec<FileView>> {
    FileView::of_turn(tx.db, turn, file_chars(window))
}

/// The latest first. A turn that failed may have failed for its picture, and isn't tried again with it.
pub(super) fn earlier_pictures(
    tx: &HomeTx,
    turn: &Turn,
    history: &History,
    window: usize,
) -> Result<Vec<(TurnId, Image)>> {
    let max = if is_small_window(window) { 1 } else { MAX_EARLIER_PICTURES };
    let (mut pictures, mut seen) = (Vec::new(), Vec::new());
    let recent = history.turns().rev().take(PICTURE_TURNS).filter(|it| it.media_read && it.state == TurnState::Done);
    for earlier in [turn].into_iter().filter(|it| it.media_read).chain(recent) {
        for file in tx.db.files_of_turn(earlier.id)?.into_iter().rev() {
            if earlier.id != turn.id && !seen.contains(&file.id) {
                pictures.extend(
                    tx.db.file_pictures(file.id)?.into_iter().take(max).rev().map(|(_, image)| (earlier.id, image)),
                );
            }
            seen.push(file.id);
        }
    }
    pictures.truncate(max);
    Ok(pictures)
}

/// A turn's user message, with its files.
pub fn request_with(turn: &Turn, files: Vec<FileView>) -> Message {
    let (mut text, mut images) = (turn.request.clone(), Vec::new());
    for mut file in files {
        file.pictures.truncate(MAX_PICTURES - images.len());
        text = format!("{text}\n{}", file.for_model()).trim_end().to_owned();
        images.extend(file.pictures.into_iter().map(|(_, image)| image));
    }
    Message::User { text, images }
}
