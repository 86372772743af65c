//! Undoing one change in a file that has moved on.
//!
//! A three-way merge would refuse the commonest case, a later line right below this one. So each line
//! of the change is followed into the present file by its content, wherever it now stands.

use std::{collections::HashMap, ops::Range};

use anyhow::Result;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{
    description::{LATEST, SUMMARY_CHARS, latest_entries, summary},
    error::ChangeError,
    outline,
};
use crate::text::{
    clip, fingerprint,
    frontmatter::{self, with_description},
    markdown, similarity,
};

/// A new line that shares this much with a vanished one is taken for its rewording.
const REWORDING: f64 = 0.4;

/// `current` without the change that turned `before` into `after`. None means no file.
pub fn revert(before: Option<&str>, after: Option<&str>, current: Option<&str>) -> Result<Option<String>, ChangeError> {
    if current == after || current == before {
        return Ok(before.map(str::to_owned));
    }
    // A file that was deleted and begun anew gets its lines back, but no second head.
    let after = after.unwrap_or_else(|| split(before.unwrap_or_default()).head);
    let (old, new, now) = (split(before.unwrap_or_default()), split(after), split(current.unwrap_or_default()));
    let body = revert_lines(old.body, new.body, now.body)?;
    let head = revert_head(&old, &new, &now, &body)?;
    let text = head + &body;
    Ok(current.and(Some(text)).filter(|text| before.is_some() || !text.trim().is_empty()))
}

struct FileParts<'a> {
    head: &'a str,
    description: Option<String>,
    body: &'a str,
}

fn split(text: &str) -> FileParts<'_> {
    let frontmatter::MarkdownFile { description, body, .. } = frontmatter::parse(text);
    FileParts { head: text.strip_suffix(body).unwrap_or_default(), description, body }
}

fn revert_head(old: &FileParts, new: &FileParts, now: &FileParts, body: &str) -> Result<String, ChangeError> {
    if now.head == new.head && body.trim() == old.body.trim() {
        return Ok(old.head.to_owned());
    }
    // A description taken from the entries must not go on telling of one that is gone.
    if now.description.as_ref().is_some_and(|it| it.starts_with(LATEST)) {
        return Ok(with_description(now.head, "", &latest_entries(body)));
    }
    if now.description == Some(summary(now.body)) && summary(body) != summary(now.body) {
        return Ok(with_description(now.head, "", &summary(body)));
    }
    if old.head.is_empty() || now.head.is_empty() {
        return Ok(if new.head.is_empty() && now.head.is_empty() { old.head } else { now.head }.to_owned());
    }
    match &now.description {
        Some(later) if now.description != new.description && old.body != new.body => {
            let [old, new] = [old, new].map(|parts| with_description(parts.head, "", later));
            revert_lines(&old, &new, now.head)
        }
        _ => revert_lines(old.head, new.head, now.head),
    }
}

/// Lines that a change took out of the old text, and those it put in their place in the new one.
struct Hunk {
    removed: Range<usize>,
    added: Range<usize>,
}

fn revert_lines(before: &str, after: &str, current: &str) -> Result<String, ChangeError> {
    if current == after || current == before {
        return Ok(before.to_owned());
    }
    let [old, new, now] = [before, after, current].map(|text| text.lines().map(str::trim_end).collect::<Vec<_>>());
    let hunks: Vec<Hunk> = capture_diff_slices(Algorithm::Myers, &old, &new)
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(|op| Hunk { removed: op.old_range(), added: op.new_range() })
        .collect();
    let mut undo = Undo::new(&old, &new, &now, &hunks);
    for hunk in &hunks {
        undo.take_out(hunk)?;
    }
    for hunk in &hunks {
        undo.put_back(hunk)?;
    }
    let mut lines: Vec<&str> = Vec::new();
    let (old_lines, now_lines): (Vec<&str>, Vec<&str>) = (before.lines().collect(), current.lines().collect());
    for (n, restored) in undo.restored.iter().enumerate() {
        lines.extend(restored.iter().map(|line| old_lines[*line]));
        lines.extend(now_lines.get(n).filter(|_| !undo.dropped[n]));
    }
    Ok(lines.iter().flat_map(|line| [line, "\n"]).collect())
}

struct Undo<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    now: &'a [&'a str],
    /// Where each line of `new` stands in `now`.
    places: Vec<Option<usize>>,
    /// For each line of `now`, whether it came after the change.
    later: Vec<bool>,
    /// How many more copies of a line there are than the change left untouched.
    surplus: HashMap<&'a str, isize>,
    dropped: Vec<bool>,
    /// The lines of `old` that go back in above each line of `now`, and at its end.
    restored: Vec<Vec<usize>>,
}

impl<'a> Undo<'a> {
    fn new(old: &'a [&'a str], new: &'a [&'a str], now: &'a [&'a str], hunks: &[Hunk]) -> Self {
        let (mut places, mut later) = (vec![None; new.len()], vec![true; now.len()]);
        for op in capture_diff_slices(Algorithm::Myers, new, now).iter().filter(|op| op.tag() == DiffTag::Equal) {
            for (from, to) in op.old_range().zip(op.new_range()) {
                (places[from], later[to]) = (Some(to), false);
            }
        }
        for (line, place) in new.iter().zip(&mut places).filter(|(line, place)| place.is_none() && !line.is_empty()) {
            *place = (0..now.len()).find(|n| later[*n] && now[*n].trim_start() == line.trim_start());
            if let Some(moved) = *place {
                later[moved] = false;
            }
        }
        let mut surplus = HashMap::new();
        let removed = hunks.iter().flat_map(|hunk| &old[hunk.removed.clone()]);
        for (line, step) in now.iter().chain(removed).map(|line| (line, 1)).chain(old.iter().map(|line| (line, -1))) {
            *surplus.entry(line.trim_start()).or_default() += step;
        }
        let (dropped, restored) = (vec![false; now.len()], vec![Vec::new(); now.len() + 1]);
        Self { old, new, now, places, later, surplus, dropped, restored }
    }

    fn take_out(&mut self, hunk: &Hunk) -> Result<(), ChangeError> {
        let levels = markdown::levels(self.now);
        let has_later_lines = |n: usize| {
            levels[n].is_some()
                && (n..outline::section_end(&levels, n)).any(|n| self.later[n] && !self.now[n].is_empty())
        };
        let renames_heading = self.old[hunk.removed.clone()].iter().any(|line| markdown::heading_level(line).is_some());
        let needed: Vec<usize> = hunk
            .added
            .clone()
            .filter_map(|n| self.places[n])
            .filter(|n| !renames_heading && has_later_lines(*n))
            .collect();
        for n in hunk.added.clone() {
            let line = self.new[n].trim_start();
            let Some(place) = self.places[n] else {
                if self.is_reworded(line) {
                    return Err(reworded(line));
                }
                continue;
            };
            let stays = needed.iter().any(|heading| heading.abs_diff(place) <= usize::from(line.is_empty()));
            let surplus = self.surplus.entry(line).or_default();
            if !stays && *surplus > 0 {
                *surplus -= 1;
                self.dropped[place] = true;
            }
        }
        Ok(())
    }

    fn is_reworded(&self, line: &str) -> bool {
        let is_like = |other: &str| fingerprint(other) == fingerprint(line) || similarity(other, line) >= REWORDING;
        let mut later = self.now.iter().zip(&self.later).filter(|(_, later)| **later).map(|(other, _)| other);
        !line.is_empty() && later.any(|other| !other.is_empty() && !self.old.contains(other) && is_like(other))
    }

    fn put_back(&mut self, hunk: &Hunk) -> Result<(), ChangeError> {
        let mut missing = Vec::new();
        for n in hunk.removed.clone() {
            match self.surplus.get_mut(self.old[n].trim_start()).filter(|surplus| **surplus > 0) {
                Some(back_by_hand) if !self.old[n].is_empty() => *back_by_hand -= 1,
                _ => missing.push(n),
            }
        }
        let has_text = |lines: &[usize]| lines.iter().any(|n| !self.old[*n].is_empty());
        if !has_text(&missing) && missing.len() < hunk.removed.len() {
            return Ok(());
        }
        let vanished = hunk.added.clone().find(|n| self.places[*n].is_none() && !self.new[*n].is_empty());
        if let Some(n) = vanished.filter(|_| has_text(&missing)) {
            return Err(reworded(self.new[n]));
        }
        let in_place = hunk.added.clone().find_map(|n| self.places[n]);
        let below_neighbour = || self.places[..hunk.added.start].iter().rev().find_map(|place| Some((*place)? + 1));
        self.restored[in_place.or_else(below_neighbour).unwrap_or(0)].extend(missing);
        Ok(())
    }
}

fn reworded(line: &str) -> ChangeError {
    ChangeError::Reworded(clip(line.trim(), SUMMARY_CHARS))
}
