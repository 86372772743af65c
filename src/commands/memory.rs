//! `/memory`: what the assistant knows about its owner, an entry at a time, with buttons to remove them.

use anyhow::Result;

use super::response::View;
use crate::{
    approval::DecisionRequest,
    domain::{
        buttons::{ButtonAction, short_hash},
        change::{Change, Edit, hash},
        ids::UserId,
        lines,
        path::{Area, HomePath},
    },
    home::HomeTx,
    reminders::day_in_words,
    telegram::plain_text,
    text::{clip, frontmatter, one_line, stems},
    wording::say,
};

const PAGE_ENTRIES: usize = 15;
const MAX_ENTRY_CHARS: usize = 200;

/// Their preferences, then their topics, then the notes of single days.
fn own_notes(tx: &HomeTx) -> Result<Vec<HomePath>> {
    let people = [UserId::TERMINAL].into_iter().chain(tx.owner()?);
    Ok(people.map(HomePath::user_notes).chain(tx.files.topic_notes()?.iter().cloned()).collect())
}

/// With `words`, only the entries that have them, or whose note's name has them.
pub fn memory(tx: &HomeTx, words: &str, page: u16) -> Result<View> {
    let (wanted, shared) = (stems::fold(words), tx.db.shared_notes(None)?);
    let (mut to_skip, mut lines, mut buttons) = (usize::from(page) * PAGE_ENTRIES, Vec::new(), Vec::new());
    for path in own_notes(tx)? {
        let (file, is_named) = (tx.text(&path).unwrap_or_default(), stems::fold(path.stem()).contains(&wanted));
        let mut title = Some(match path.area() {
            Area::UserNotes(_) => say!(tx, "memory.preferences"),
            _ if shared.contains(&path) => say!(tx, "memory.shared_topic", name = path.stem()),
            _ => say!(tx, "memory.topic", name = path.stem()),
        });
        for entry in lines::entries(&file).iter().filter(|it| is_named || stems::fold(it.text).contains(&wanted)) {
            if to_skip > 0 {
                to_skip -= 1;
                continue;
            }
            if buttons.len() == PAGE_ENTRIES {
                lines.push(format!("\n{}", say!(tx, "memory.more")));
                let mut view = View::of(lines.join("\n")).with_buttons(&buttons);
                let next = ButtonAction::MemoryPage(page.saturating_add(1)).button(say!(tx, "button.more"));
                view.keyboard.extend(words.is_empty().then(|| vec![next]));
                return Ok(view);
            }
            let number = usize::from(page) * PAGE_ENTRIES + buttons.len() + 1;
            lines.extend(title.take().map(|title| format!("\n{title}")));
            let noted =
                lines::undated(entry.line).1.map(|day| format!(" · {}", day_in_words(tx, day))).unwrap_or_default();
            let text = clip(&one_line(&plain_text(entry.text)), MAX_ENTRY_CHARS) + &noted;
            lines.push(say!(tx, "memory.entry", number = number, text = text));
            let remove = ButtonAction::RemoveEntry(short_hash(path.as_str()), short_hash(entry.line.trim_end()));
            buttons.push(remove.button(format!("🗑 {number}")));
        }
    }
    Ok(match lines.is_empty() {
        true => View::of(if words.is_empty() { say!(tx, "memory.none") } else { say!(tx, "memory.no_match") }),
        false => View::of(lines.join("\n")).with_buttons(&buttons),
    })
}

/// The request to remove the entry that a button stands for; none if it is gone.
pub fn entry_removal(tx: &HomeTx, note: u32, entry: u32) -> Result<Option<DecisionRequest>> {
    let Some(path) = own_notes(tx)?.into_iter().find(|path| short_hash(path.as_str()) == note) else { return Ok(None) };
    let file = tx.text(&path)?;
    let Some(entry) = lines::entries(&file).into_iter().find(|it| short_hash(it.line.trim_end()) == entry) else {
        return Ok(None);
    };
    // A patch must name its place alone, and this line may be the end of another.
    let edit = match frontmatter::parse(&file).body.matches(entry.line).count() {
        1 => Edit::Patch { old: entry.line.into(), new: String::new() },
        _ => Edit::Replace { content: entry.replaced_in(&file, None), base: Some(hash(&file)) },
    };
    Ok(Some(DecisionRequest::Save { change: Change { path, edit }, text: String::new() }))
}
