//! Keeps a text as notes: in its own place if that is free and large enough, and otherwise in as many parts as it
//! takes, among the notes that only the owner's chats can read. Only lines that are new are written.

use std::collections::HashSet;

use anyhow::Result;
use chrono::NaiveDate;

use super::{
    item::ImportItem,
    new_lines::{self, KeyedLine, key_of},
    target::ImportTarget,
};
use crate::{
    domain::{
        authority::Authority,
        change::hash,
        lines,
        path::{Area, HomePath},
    },
    text::{clip, frontmatter},
    workspace::template,
};

const MIN_PART_BYTES: usize = 256;
const MAX_PART_BYTES: usize = 8 << 10;
/// Three such names make a path that is short enough.
const MAX_NAME_BYTES: usize = 56;
const MAX_DESCRIPTION_CHARS: usize = 300;

pub struct NotePlace {
    /// The first part's path without `.md`.
    pub stem: String,
    own: Option<HomePath>,
}

impl NotePlace {
    /// `names` are its folders and its own name, of which empty ones are left out.
    pub fn imported(names: &[&str]) -> Self {
        let names: Vec<_> = names.iter().filter(|name| !name.is_empty()).map(|name| short_name(name)).collect();
        Self { stem: format!("memories/notes/imported/{}", names.join("/")), own: None }
    }

    pub fn of(target: &ImportTarget, item: &ImportItem) -> Result<Self> {
        let path = item.inner_path();
        let within = ["memory/", "memories/"].iter().find_map(|top| path.strip_prefix(top)).unwrap_or(path);
        let (folder, file) = within.rsplit_once('/').unwrap_or(("", within));
        let name = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let agent = item.agent.name.as_str();
        if name.get(..10).is_some_and(|start| start.parse::<NaiveDate>().is_ok()) {
            let says_more = |part: &&str| *part != "daily" && part.contains(char::is_alphabetic);
            let name: Vec<_> = [name].into_iter().chain([agent, folder].into_iter().filter(says_more)).collect();
            return Ok(Self { stem: format!("memories/notes/daily/{}", short_name(&name.join("-"))), own: None });
        }
        let own = match within.to_lowercase().as_str() {
            _ if !item.is_main => None,
            "user.md" => Some(HomePath::user_notes(target.read(|tx| tx.shell_user())?)),
            "memory.md" => None,
            _ => HomePath::parse(path)
                .ok()
                .filter(|own| path.starts_with("memories/") && path.ends_with(".md") && own.area() != Area::Record),
        };
        Ok(Self { own, ..Self::imported(&[agent, folder, name]) })
    }

    pub fn part(&self, number: usize) -> Result<HomePath> {
        // No imported name has a dot, so a part's can't be another note's.
        HomePath::parse(&if number == 1 { format!("{}.md", self.stem) } else { format!("{}.{number}.md", self.stem) })
    }
}

/// Fit for a file's name. One that is cut gets a hash of the whole, so that long names stay apart.
pub fn short_name(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect();
    let name = words.join("-");
    if !name.is_empty() && name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let (start, _) = name.split_at(name.floor_char_boundary(MAX_NAME_BYTES - 7));
    format!("{start}-{:06x}", key_of(text) >> 40).trim_start_matches('-').to_owned()
}

/// Keeps a file of the source, and counts it.
pub fn keep_item(target: &ImportTarget, item: &ImportItem, text: &str) -> Result<()> {
    // A home may hold what was imported when whole files were recorded, and not their lines.
    let file_key = hash(&format!("{}\n{text}", item.inner_path()));
    let place = NotePlace::of(target, item)?;
    if target.read(move |tx| tx.db.imported_file(&file_key))?.is_some() && target.known_keys(&place.stem)?.is_empty() {
        let body = prepared(frontmatter::parse(text).body, part_bytes(target));
        target.remember_keys(&place.stem, new_lines::keys(&new_lines::keyed(&body)).collect())?;
    }
    if !item.is_main && !item.agent.name.is_empty() && !target.summary().other_agents.contains(&item.agent.name) {
        target.summary().other_agents.push(item.agent.name.clone());
    }
    keep(target, &item.entry.path, &place, text)
}

/// `name` is how the summary calls it.
pub fn keep(target: &ImportTarget, name: &str, place: &NotePlace, text: &str) -> Result<()> {
    let document = frontmatter::parse(text);
    let body = prepared(document.body, part_bytes(target));
    let lines = new_lines::keyed(&body);
    if new_lines::keys(&lines).next().is_none() {
        target.summary().pass_over(name, "empty");
        return Ok(());
    }
    let read = |path: &HomePath| target.home.files.read(path);
    let mut present = place.own.iter().filter_map(|own| read(own).ok()?).collect::<String>();
    let mut last_part = 1;
    for number in 1.. {
        let Some(part) = read(&place.part(number)?)? else { break };
        present.extend(["\n", &part]);
        last_part = number;
    }
    let remembered = target.known_keys(&place.stem)?;
    let is_first_time = remembered.is_empty();
    let new = new_lines::unknown(&lines, &with_present(target, &place.stem, remembered, &lines, &present)?, &present);

    // Only the author's own description is kept: one made from the text would outlive a fact that is removed.
    let described = document.description.filter(|_| is_first_time);
    let header =
        described.map(|it| frontmatter::header(&short_name(name_of(place)), &clip(&it, MAX_DESCRIPTION_CHARS)));
    let header = header.unwrap_or_default();
    let outcome = match &place.own {
        _ if new.is_empty() => "known already".to_owned(),
        Some(own) if has_room(target, own, &(header.clone() + &new_lines::joined(&new)))? => {
            append(target, own, &header, &new, &[&place.stem, own.as_str()])?;
            format!("brought into {own}")
        }
        _ => write_parts(target, place, last_part, &header, &new)?,
    };
    target.summary().notes.add(!new.is_empty());
    target.summary().record(name, &outcome);
    Ok(())
}

fn name_of(place: &NotePlace) -> &str {
    place.stem.rsplit('/').next().unwrap_or_default()
}

/// Adds the keys of the lines that stand in `present` without being remembered, as they do after a kill.
pub fn with_present(
    target: &ImportTarget,
    list: &str,
    mut known: HashSet<u64>,
    lines: &[KeyedLine],
    present: &str,
) -> Result<HashSet<u64>> {
    let present: HashSet<u64> = new_lines::keys(&new_lines::keyed(present)).collect();
    let unrecorded: Vec<u64> =
        new_lines::keys(lines).filter(|key| present.contains(key) && known.insert(*key)).collect();
    target.remember_keys(list, unrecorded)?;
    Ok(known)
}

/// Half the cap, which leaves each part room to be changed.
fn part_bytes(target: &ImportTarget) -> usize {
    (target.setup.settings.learning.fact_bytes / 2).clamp(MIN_PART_BYTES, MAX_PART_BYTES)
}

/// Whether the file is free or was made by an import, and would be within its cap.
fn has_room(target: &ImportTarget, path: &HomePath, added: &str) -> Result<bool> {
    let Ok(current) = target.home.files.read(path) else { return Ok(false) };
    let is_free = current.as_deref().is_none_or(|text| Some(text) == template(path.as_str()));
    let file = current.unwrap_or_default() + added;
    let limits = &target.setup.settings.learning;
    let fits = match path.area() {
        Area::Advice => lines::entries(&file).len() <= limits.max_advice,
        Area::UserNotes(_) => file.len() <= limits.preference_bytes,
        _ => file.len() <= limits.fact_bytes,
    };
    Ok(fits && (is_free || !target.known_keys(path.as_str())?.is_empty()))
}

fn write_parts(
    target: &ImportTarget,
    place: &NotePlace,
    first: usize,
    header: &str,
    mut rest: &[KeyedLine],
) -> Result<String> {
    let mut written = Vec::new();
    for number in first.. {
        let path = place.part(number)?;
        let mut size = target.home.files.read(&path)?.map_or(0, |text| text.len());
        let fitting = rest.iter().take_while(|line| {
            size += line.text.len() + 1;
            size <= part_bytes(target)
        });
        let (part, later) = rest.split_at(fitting.count());
        if !part.is_empty() {
            append(target, &path, header, part, &[&place.stem])?;
            target.advance(part.iter().map(|line| line.text.len() as u64).sum())?;
            written.push(path);
        }
        rest = later;
        if rest.is_empty() {
            break;
        }
    }
    Ok(match &written[..] {
        [first, .., last] => format!("brought into {} notes, from {first} to {last}", written.len()),
        one => format!("brought into {}", one.iter().map(HomePath::as_str).collect::<String>()),
    })
}

/// `header` opens a file that is new. The keys are remembered in each of `lists`.
fn append(target: &ImportTarget, path: &HomePath, header: &str, lines: &[KeyedLine], lists: &[&str]) -> Result<()> {
    let (path, header, writer) = (path.clone(), header.to_owned(), target.writer.clone());
    let (added, keys) = (new_lines::joined(lines), new_lines::keys(lines).collect::<Vec<_>>());
    let lists: Vec<String> = lists.iter().map(|list| (*list).to_owned()).collect();
    target.write(move |tx| {
        let above = tx.files.read(&path)?.unwrap_or(header);
        let line_end = if above.is_empty() || above.ends_with('\n') { "" } else { "\n" };
        writer.write(Authority::Import, &path, Some(&format!("{above}{line_end}{added}")))?;
        lists.iter().try_for_each(|list| tx.db.add_imported_keys(list, &keys))
    })
}

/// With Hermes's entries, which a line of `§` sets apart, as a list, and with no line longer than a part.
fn prepared(body: &str, part_bytes: usize) -> String {
    let mut body = body.trim().to_owned();
    if body.contains("\n§\n") {
        let entries = body.split("\n§\n").map(|entry| entry.trim().trim_start_matches("- ").replace('\n', "\n  "));
        body = entries.map(|entry| format!("- {entry}\n")).collect();
    }
    let mut text = String::new();
    for mut line in body.lines() {
        loop {
            let (piece, rest) = cut(line, part_bytes - 1);
            text.extend([piece, "\n"]);
            line = rest;
            if line.is_empty() {
                break;
            }
        }
    }
    text
}

/// Splits within `bytes`: after a sentence if it can, else after a word.
fn cut(text: &str, bytes: usize) -> (&str, &str) {
    if text.len() <= bytes {
        return (text, "");
    }
    let (room, _) = text.split_at(text.floor_char_boundary(bytes));
    let after = |gap: &str| room.rfind(gap).map(|at| at + gap.len()).filter(|end| *end > room.len() / 2);
    text.split_at([". ", "。", " "].into_iter().find_map(after).unwrap_or(room.len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_cut_fits_makes_headway_and_loses_nothing(text in "[aя猫 .]{1,200}", bytes in 4..100usize) {
            let (part, rest) = cut(&text, bytes);
            prop_assert!(!part.is_empty() && part.len() <= bytes);
            prop_assert_eq!(format!("{part}{rest}"), text.clone());
        }

        #[test]
        fn any_three_names_make_a_path(names in proptest::array::uniform3("[aİ猫𠀀 .:/\\\\_]{1,120}")) {
            let place = NotePlace::imported(&names.each_ref().map(String::as_str));
            prop_assert!(place.part(9999).unwrap().is_note());
        }
    }
}
