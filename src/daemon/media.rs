//! Takes in a turn's attachments: files are kept and referred to, and voice notes become their sender's words.

use anyhow::Result;

use super::{
    attachment,
    attachment::{FileTrouble, ReadAttachment, label},
    shared::Shared,
};
use crate::{
    agent::{MAX_PICTURES, file_chars},
    domain::{
        event::{Attachment, AttachmentKind},
        work::{MessageOrigin, QueuedMessage},
    },
    files::{FileOrigin, FileView, KeptFile, NewFile, chats_sharing_files, keep, page_list},
    home::HomeTx,
    prompts,
    store::{StoredMessage, Turn},
    web::addresses_in,
    wording::say,
};

#[derive(Default)]
pub(super) struct Media {
    /// The files that there was no room to keep, which only this turn sees.
    pub unkept: Vec<FileView>,
    /// Nothing could be read, and there were no words besides.
    pub nothing_to_answer: bool,
}

/// An attachment of the turn's own messages, or of one that they reply to.
struct WantedAttachment {
    /// The message that it belongs to.
    row: i64,
    attachment: Attachment,
    /// From an earlier turn, or from before a restart.
    kept: Option<KeptFile>,
    is_quoted: bool,
}

/// What the attachments add to the turn, and what their sender is to be told.
#[derive(Default)]
struct MediaIntake {
    request: String,
    said: String,
    notices: Vec<String>,
    readable: usize,
    pictures: usize,
    unkept: Vec<FileView>,
}

pub(super) async fn read(shared: &Shared, turn: &Turn, messages: Vec<QueuedMessage>, window: usize) -> Result<Media> {
    let (home, id, resumed) = (&shared.services.home, turn.id, turn.media_read);
    let (user, reader) = (turn.user, &shared.services.reader);
    let (words, is_owner, wanted) =
        home.read(move |tx| Ok((tx.words(), tx.is_owner(user)?, wanted(tx, messages)?))).await?;
    let reader = if is_owner { reader.clone() } else { reader.for_guest() };
    let (mut intake, count) = (MediaIntake::default(), wanted.len());
    // One at a time, so that an album of large files is never all in memory.
    for wanted in
        wanted.into_iter().filter(|it| !resumed || it.kept.is_none() && it.attachment.kind != AttachmentKind::Voice)
    {
        let read = match wanted.kept {
            Some(_) => None,
            None => Some(attachment::read(shared, &reader, words, &wanted.attachment).await),
        };
        let add = move |tx: &HomeTx| {
            intake.add(tx, &tx.db.turn(id)?, wanted, read, file_chars(window) / count).map(|()| intake)
        };
        intake = home.write(add).await?;
    }
    let MediaIntake { request, said, notices, readable, unkept, .. } = intake;
    let nothing_to_answer = !resumed && turn.said.is_empty() && readable == 0;
    home.write(move |tx| match tx.db.add_media(id, &tx.redactor.redact(&request), &said)? && !notices.is_empty() {
        true => tx.tell(tx.db.turn(id)?.conversation, notices.join("\n")),
        false => Ok(()),
    })
    .await?;
    Ok(Media { unkept, nothing_to_answer })
}

fn wanted(tx: &HomeTx, messages: Vec<QueuedMessage>) -> Result<Vec<WantedAttachment>> {
    let mut wanted = Vec::new();
    for QueuedMessage { message: row, attachment, quoted_attachment, .. } in messages {
        let Some(message) = tx.db.message(row)? else { continue };
        let own_file = |attachment: &Attachment| tx.db.file_of_message(row, Some(&attachment.file_id));
        if let Some(attachment) = quoted_attachment.map(|it| *it) {
            let original = message
                .reply_to
                .map(|number| tx.db.message_numbered(message.conversation.chat, number))
                .transpose()?
                .flatten();
            let kept = match &original {
                Some(sent) if sent.user.is_none() => {
                    let has_its_size = |it: &KeptFile| {
                        tx.db.file_bytes(it.id).is_ok_and(|bytes| Some(bytes.len() as u64) == attachment.bytes)
                    };
                    let mut files = tx.db.files_in(chats_sharing_files(tx, message.conversation.chat)?)?;
                    files.retain(|it| {
                        Some(&it.name) == attachment.name.as_ref()
                            && (message.private || !it.private)
                            && has_its_size(it)
                    });
                    files.pop().or(tx.db.file_of_message(sent.row, None)?)
                }
                Some(original) => tx.db.file_of_message(original.row, None)?,
                None => own_file(&attachment)?,
            };
            wanted.push(WantedAttachment { row: original.map_or(row, |it| it.row), attachment, kept, is_quoted: true });
        }
        if let Some(attachment) = attachment {
            wanted.push(WantedAttachment { row, kept: own_file(&attachment)?, attachment, is_quoted: false });
        }
    }
    Ok(wanted)
}

impl MediaIntake {
    /// `read` is none for a file that is kept already. `chars` is how much of an unkept one is shown.
    fn add(
        &mut self,
        tx: &HomeTx,
        turn: &Turn,
        wanted: WantedAttachment,
        read: Option<Result<ReadAttachment>>,
        chars: usize,
    ) -> Result<()> {
        // It may have been forgotten while it was fetched.
        let Some(message) = tx.db.message(wanted.row)? else { return Ok(()) };
        let name = label(tx.words(), &wanted.attachment);
        match read {
            None => wanted.kept.map_or(Ok(()), |file| self.show(tx, turn, &file)),
            Some(Ok(ReadAttachment::Speech(text))) => self.hear(tx, turn, &message, wanted.is_quoted, &text),
            Some(Ok(ReadAttachment::File(file, trouble))) => {
                let origin = FileOrigin {
                    turn,
                    message: Some(message.row),
                    source: Some(&wanted.attachment.file_id),
                    made_from: &[],
                };
                self.take(tx, &origin, &file, trouble, chars)
            }
            Some(Err(error)) => {
                self.notices.push(say!(
                    tx,
                    "media.unread",
                    name = name,
                    why = tx.redactor.redact(&format!("{error:#}"))
                ));
                self.refer("unread", &name);
                Ok(())
            }
        }
    }

    fn refer(&mut self, piece: &str, name: &str) {
        self.request += &format!("\n{}", prompts::piece("system-parts", piece, &[("name", &prompts::as_text(name))]));
    }

    fn hear(&mut self, tx: &HomeTx, turn: &Turn, message: &StoredMessage, is_quoted: bool, text: &str) -> Result<()> {
        let text = tx.redactor.redact(text);
        self.readable += 1;
        if is_quoted || message.origin != MessageOrigin::Typed {
            self.request += &format!("\n{}", prompts::outside("voice", &text));
            tx.db.mark_outside(turn.id)?;
        } else {
            self.request += &format!("\n{}", prompts::as_text(&text));
            self.said += &format!("\n{text}");
            tx.db.note_addresses(tx.scope(turn.conversation.chat)?, &addresses_in(&text))?;
        }
        // Where the quoted note isn't stored, `message` is the one that quotes it, whose words these are not.
        if is_quoted && message.turn == Some(turn.id) { Ok(()) } else { tx.db.add_transcript(message.row, &text) }
    }

    fn take(
        &mut self,
        tx: &HomeTx,
        origin: &FileOrigin,
        file: &NewFile,
        trouble: Option<FileTrouble>,
        chars: usize,
    ) -> Result<()> {
        let (kept, view) = (keep(tx, origin, file)?, FileView::of_unkept(file, chars));
        let name = kept.as_ref().map_or(&file.name, |kept| &kept.name);
        self.notices.extend(trouble.as_ref().map(|trouble| match trouble {
            FileTrouble::Unread(why) if kept.is_some() => {
                say!(tx, "media.kept_unread", name = name, why = tx.redactor.redact(why))
            }
            FileTrouble::Unread(why) => say!(tx, "media.unread", name = name, why = tx.redactor.redact(why)),
            FileTrouble::KeptAsText => say!(tx, "media.kept_as_text", name = name),
        }));
        let (_, unread) = view.pages_without_text();
        self.notices.extend(
            (!unread.is_empty()).then(|| say!(tx, "media.unread_pages", name = name, pages = page_list(&unread))),
        );
        if let Some(kept) = kept {
            return self.show(tx, origin.turn, &kept);
        }
        self.notices.push(say!(tx, "media.no_room", name = file.name));
        self.readable += usize::from(!matches!(trouble, Some(FileTrouble::Unread(_))));
        self.refer("unkept-file", &file.name);
        self.unkept.push(view);
        tx.db.mark_outside(origin.turn.id)
    }

    fn show(&mut self, tx: &HomeTx, turn: &Turn, file: &KeptFile) -> Result<()> {
        let has_pictures = tx.db.has_pictures(file.id)?;
        let is_picture = has_pictures && file.unread_pages.is_empty();
        self.pictures += usize::from(is_picture);
        if is_picture && self.pictures == MAX_PICTURES + 1 {
            self.notices.push(say!(tx, "media.too_many", count = MAX_PICTURES));
        }
        self.readable += usize::from(file.chars > 0 || has_pictures);
        self.refer(if file.chars > 0 { "kept-file" } else { "kept-without-text" }, &file.name);
        tx.db.show_file_in(turn.id, file.id)?;
        tx.db.mark_outside(turn.id)
    }
}
