//! A file as the model is shown it: a piece of its text, its pictures, and what is missing.

use anyhow::Result;

use super::{
    incoming::{NewFile, picture_type},
    record::{KeptFile, image},
};
use crate::{
    document::Document,
    llm::Image,
    prompts,
    store::{Db, Turn},
    text::clip,
};

#[derive(Debug, Clone)]
pub struct FileView {
    pub name: String,
    text: String,
    /// What the model is told if the text goes on.
    rest: Option<String>,
    unread_pages: Vec<u32>,
    /// The file itself as page 0, or its scanned pages.
    pub pictures: Vec<(u32, Image)>,
}

/// Such as "2, 5–9".
pub fn page_list(pages: &[u32]) -> String {
    let span = |run: &[u32]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    clip(&pages.chunk_by(|a, b| a + 1 == *b).map(span).collect::<Vec<_>>().join(", "), 200)
}

impl FileView {
    /// At most `chars` characters from `offset`, without pictures.
    pub fn of_text(db: &Db, file: &KeptFile, offset: usize, chars: usize) -> Result<Self> {
        let (end, total) = (offset.saturating_add(chars), file.chars.to_string());
        let goes_on =
            || prompts::piece("system-parts", "file-goes-on", &[("offset", &end.to_string()), ("total", &total)]);
        Ok(Self {
            name: file.name.clone(),
            text: db.file_text(file.id, offset, chars)?,
            rest: (end < file.chars as usize).then(goes_on),
            unread_pages: file.unread_pages.clone(),
            pictures: Vec::new(),
        })
    }

    /// The files that a turn's messages brought or replied to. Their texts share `chars` characters.
    pub fn of_turn(db: &Db, turn: &Turn, chars: usize) -> Result<Vec<Self>> {
        let files = if turn.media_read { db.files_of_turn(turn.id)? } else { Vec::new() };
        let share = chars / files.iter().filter(|file| file.chars > 0).count().max(1);
        files
            .iter()
            .map(|file| Ok(Self { pictures: db.file_pictures(file.id)?, ..Self::of_text(db, file, 0, share)? }))
            .collect()
    }

    /// One that there was no room to keep, for its own turn alone.
    pub fn of_unkept(file: &NewFile, chars: usize) -> Self {
        let Document { text, scans, unread_pages } = &file.content;
        let itself = picture_type(&file.bytes).map(|mime| (0, image(mime, &file.bytes)));
        Self {
            name: file.name.clone(),
            text: clip(text, chars),
            rest: text.chars().nth(chars).map(|_| prompts::piece("system-parts", "cut", &[("text", "")])),
            unread_pages: unread_pages.clone(),
            pictures: itself.into_iter().chain(scans.iter().map(|it| (it.page, image(it.mime, &it.bytes)))).collect(),
        }
    }

    pub fn is_picture(&self) -> bool {
        self.pictures.iter().any(|(page, _)| *page == 0)
    }

    /// The pages without text that are shown as pictures, and those that aren't.
    pub fn pages_without_text(&self) -> (Vec<u32>, Vec<u32>) {
        self.unread_pages.iter().partition(|page| self.pictures.iter().any(|(shown, _)| shown == *page))
    }

    pub fn for_model(&self) -> String {
        let (scanned, unread) = self.pages_without_text();
        let about = |heading, pages: Vec<u32>| {
            (!pages.is_empty()).then(|| prompts::piece("system-parts", heading, &[("pages", &page_list(&pages))]))
        };
        let text = (!self.text.is_empty()).then(|| prompts::outside(&self.name, &self.text));
        [text, self.rest.clone(), about("scanned-pages", scanned), about("unread-pages", unread)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n")
    }
}
