//! What is in force, and for whom. The prompt, the screen, replays, `/why`, `/status` and the report all ask here.
//!
//! The files decide: a line is in force because it stands in one, whether or not a lesson put it there.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    lesson::{Lesson, Plan},
    outcome::Overlay,
    place::entry_among,
    position::Place,
    status::Status,
};
use crate::{
    domain::{
        change::diff,
        conversation::Scope,
        ids::UserId,
        lines::{self, ListEntry},
        path::{Area, HomePath},
    },
    home::HomeTx,
    prompts,
    text::{clip, fingerprint, frontmatter, one_line},
};

const MAX_QUOTE_CHARS: usize = 200;

pub struct Rulebook<'a> {
    tx: &'a HomeTx<'a>,
    /// What stands in for project.md until a restart.
    held_project: Option<&'a str>,
    overlay: Option<&'a Overlay>,
}

/// One entry of project.md, of the advice, or of a person's preferences.
#[derive(Debug, Clone)]
pub struct Rule {
    pub place: Place,
    /// None for a line that the owner wrote.
    pub lesson: Option<Lesson>,
    /// The words that taught it, in the chat where they were said.
    pub quote: Option<String>,
    /// A bad and a good reply, in the chat that both are from.
    example: Option<(String, String)>,
    /// The last line of its entry, counted from 1.
    last_line: usize,
}

/// What one chat's prompt and checks are made of. Each learned line has its quote beside it.
#[derive(Default)]
pub struct ChatRules {
    pub project: String,
    /// The whole file, of which only some sections are for this chat.
    pub advice_file: String,
    pub preferences: String,
    pub rules: Vec<Rule>,
}

impl<'a> Rulebook<'a> {
    /// What replies follow now.
    pub fn in_force(tx: &'a HomeTx<'a>) -> Self {
        Self { tx, held_project: tx.held_project, overlay: None }
    }

    /// What the files say. It differs only under `prompt_reload: restart`, and is what a new lesson has to fit.
    pub fn as_written(tx: &'a HomeTx<'a>) -> Self {
        Self { tx, held_project: None, overlay: None }
    }

    /// What the files would say after a change.
    pub fn after(tx: &'a HomeTx<'a>, overlay: &'a Overlay) -> Self {
        Self { tx, held_project: None, overlay: Some(overlay) }
    }

    /// A whole file, for whatever audience.
    pub fn file(&self, path: &HomePath) -> Result<String> {
        let changed = self.overlay.and_then(|overlay| overlay.files.iter().find(|edit| edit.path == *path));
        match (changed, self.held_project) {
            (Some(edit), _) => Ok(edit.after.clone().unwrap_or_default()),
            (None, Some(held)) if path.area() == Area::Project => Ok(held.to_owned()),
            (None, _) => self.tx.text(path),
        }
    }

    pub fn for_chat(&self, scope: Scope) -> Result<ChatRules> {
        let mut rules = self.rules(Some(scope))?;
        for rule in &mut rules {
            if let Some(lesson) = &rule.lesson {
                rule.quote = self.quote_in(lesson, scope)?;
                rule.example = self.example_in(lesson, scope)?;
            }
        }
        let with_quotes = |path: &HomePath| -> Result<String> {
            let own = rules.iter().filter(|rule| rule.place.path == *path);
            Ok(lines::with_notes(
                &self.file(path)?,
                &own.filter_map(|rule| Some((rule.last_line, note_for(rule)?))).collect(),
            ))
        };
        let mut preferences = Vec::new();
        for path in self.preference_files(scope)? {
            preferences.push(frontmatter::parse(&with_quotes(&path)?).body.trim().to_owned());
        }
        Ok(ChatRules {
            project: lines::project_for(&with_quotes(&HomePath::project())?, scope),
            advice_file: with_quotes(&HomePath::advice())?,
            preferences: preferences.join("\n"),
            rules,
        })
    }

    /// None once the owner has put the lesson in words of their own.
    fn quote_in(&self, lesson: &Lesson, scope: Scope) -> Result<Option<String>> {
        let reworded =
            lesson.proposed_as.is_some() || lesson.assessment.as_ref().is_some_and(|it| it.wording != lesson.text);
        let Some(said) = self.tx.db.last_complaint(lesson)?.filter(|_| !reworded) else { return Ok(None) };
        let is_shown =
            self.tx.scope(said.conversation.chat)? == scope && fingerprint(&said.quote) != fingerprint(&lesson.line());
        Ok(is_shown.then(|| clip(&said.quote, MAX_QUOTE_CHARS)))
    }

    /// An example comes from the turn of one of the sightings, so all of those must be this chat's.
    fn example_in(&self, lesson: &Lesson, scope: Scope) -> Result<Option<(String, String)>> {
        let Some(example) = lesson.example.as_ref().filter(|_| lesson.scope == scope) else { return Ok(None) };
        for seen in self.tx.db.sightings(lesson.id)? {
            if self.tx.scope(seen.conversation.chat)? != scope {
                return Ok(None);
            }
        }
        Ok(Some(example.clone()))
    }

    /// The lesson whose line a proposal would replace.
    pub fn replaced_by(&self, proposal: &Lesson) -> Result<Option<Lesson>> {
        let Plan::Replace { path, old } = &proposal.plan else { return Ok(None) };
        let is_it = |rule: &Rule| rule.place.path == *path && fingerprint(&rule.place.line) == fingerprint(old);
        Ok(self.rules(None)?.into_iter().find(is_it).and_then(|rule| rule.lesson))
    }

    /// The rules for one chat, or for any, in the order of their files.
    pub fn rules(&self, audience: Option<Scope>) -> Result<Vec<Rule>> {
        let mut placed = self.placed()?;
        placed.retain(Lesson::shapes_replies);
        let mut paths = vec![HomePath::project(), HomePath::advice()];
        paths.extend(self.preference_files(audience.unwrap_or(Scope::Owner))?);
        for place in placed.iter().flat_map(|it| &it.place).filter(|_| audience.is_none()) {
            if !paths.contains(&place.path) {
                paths.push(place.path.clone());
            }
        }
        let mut rules = Vec::new();
        for path in paths {
            let file = self.file(&path)?;
            let entries = lines::entries(&file);
            let mut by_line = BTreeMap::new();
            for lesson in placed.extract_if(.., |it| it.place.as_ref().is_some_and(|place| place.path == path)) {
                if let Some(entry) = entry_of(&lesson, &entries) {
                    by_line.insert(entry.number, lesson);
                }
            }
            let reaches = |entry: &&ListEntry| {
                audience.is_none_or(|scope| match path.area() {
                    Area::Advice => entry.holds_in(scope),
                    Area::Project => entry.reaches(scope),
                    _ => true,
                })
            };
            rules.extend(entries.iter().filter(reaches).map(|entry| Rule {
                place: Place { path: path.clone(), line: one_line(entry.text) },
                // A shared line may stand for a lesson that isn't shared, whose check must then stay in its own chat.
                lesson: by_line.remove(&entry.number).filter(|it| audience.is_none_or(|scope| it.holds_in(scope))),
                quote: None,
                example: None,
                last_line: entry.number + entry.line.lines().count() - 1,
            }));
        }
        Ok(rules)
    }

    /// The lessons behind the rules for one chat, or for any; oldest first.
    pub fn lessons(&self, audience: Option<Scope>) -> Result<Vec<Lesson>> {
        let mut lessons: Vec<_> = self.rules(audience)?.into_iter().filter_map(|rule| rule.lesson).collect();
        lessons.sort_by_key(|lesson| lesson.id);
        Ok(lessons)
    }

    /// Whether a lesson is applied, and its line, if it has one, still stands.
    pub fn holds(&self, lesson: &Lesson) -> Result<bool> {
        Ok(lesson.status() == Status::Applied
            && (lesson.place.is_none() || self.split(vec![lesson.clone()])?.1.is_empty()))
    }

    /// A lesson's status as the owner is to see it. The record learns of a line that was deleted only at night.
    pub fn status_of(&self, lesson: &Lesson) -> Result<Status> {
        Ok(if lesson.status() == Status::Applied && !self.holds(lesson)? { Status::Retired } else { lesson.status() })
    }

    /// The applied lessons that are a line of some file: those whose line stands, and those whose line is gone.
    pub fn in_force_and_gone(&self) -> Result<(Vec<Lesson>, Vec<Lesson>)> {
        self.split(self.placed()?)
    }

    /// The lessons whose line stands in its file, and the others. Each file is read once.
    pub fn split(&self, lessons: Vec<Lesson>) -> Result<(Vec<Lesson>, Vec<Lesson>)> {
        let paths: BTreeSet<_> = lessons.iter().flat_map(|it| &it.place).map(|place| place.path.clone()).collect();
        let files = paths.iter().map(|path| self.file(path)).collect::<Result<Vec<_>>>()?;
        let entries: BTreeMap<_, _> = paths.iter().zip(files.iter().map(|file| lines::entries(file))).collect();
        let stands = |it: &Lesson| it.place.as_ref().is_some_and(|place| entry_of(it, &entries[&place.path]).is_some());
        Ok(lessons.into_iter().partition(stands))
    }

    /// How project.md differs from what is in force, while that waits for a restart.
    pub fn waiting_change(&self) -> Result<Option<String>> {
        let Some(held) = self.held_project else { return Ok(None) };
        let written = self.tx.text(&HomePath::project())?;
        Ok((held != written).then(|| diff(held, &written)))
    }

    fn placed(&self) -> Result<Vec<Lesson>> {
        let mut placed = self.tx.db.placed_lessons()?;
        for edit in self.overlay.iter().flat_map(|overlay| &overlay.lessons) {
            placed.retain(|it| it.id != edit.id);
            if edit.after.status() == Status::Applied && edit.after.place.is_some() {
                placed.push(Lesson { state: edit.after.clone(), ..self.tx.db.lesson(edit.id)? });
            }
        }
        Ok(placed)
    }

    fn preference_files(&self, scope: Scope) -> Result<Vec<HomePath>> {
        let people = match scope {
            Scope::Owner => [UserId::TERMINAL].into_iter().chain(self.tx.owner()?).collect(),
            Scope::Guest(user) => vec![user],
            Scope::Group(_) => Vec::new(),
        };
        Ok(people.into_iter().map(HomePath::user_notes).collect())
    }
}

fn entry_of<'a>(lesson: &Lesson, entries: &[ListEntry<'a>]) -> Option<ListEntry<'a>> {
    entry_among(entries, lesson.place.as_ref()?, lesson)
}

/// What stands beside a learned line in the prompt.
fn note_for(rule: &Rule) -> Option<String> {
    let quote = rule.quote.as_ref().map(|quote| prompts::piece("system-parts", "quote", &[("text", quote)]));
    let example = rule.example.as_ref();
    let example = example.map(|(bad, good)| prompts::piece("system-parts", "example", &[("bad", bad), ("good", good)]));
    let note = quote.into_iter().chain(example).collect::<Vec<_>>().join(" ");
    (!note.is_empty()).then(|| prompts::as_text(&note).into_owned())
}
