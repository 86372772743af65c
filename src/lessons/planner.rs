//! Works out a change to files and lessons, checking every cap, without making it.

use anyhow::{Context, Result, bail, ensure};

use super::{
    assessment::Verdict,
    caps,
    lesson::{Kind, Layer, Lesson, Plan},
    outcome::{ApprovalTerms, DecisionEffect, FileEdit, LessonEdit, Overlay},
    place::{entry_at, home_of, is_protected, rival_of, section_of, without_rival},
    position::Place,
    status::{Status, Transition},
};
use crate::{
    domain::{
        change::{Change, ChangeError, Edit},
        conversation::Scope,
        lines::{self, ListEntry},
        path::{Area, HomePath},
    },
    home::HomeTx,
    text::{clip, frontmatter, one_line},
    workspace::is_shipped_skill,
};

pub struct ChangePlanner<'a> {
    tx: &'a HomeTx<'a>,
    capped: bool,
    pub files: Vec<FileEdit>,
    pub lessons: Vec<LessonEdit>,
}

impl<'a> ChangePlanner<'a> {
    pub fn new(tx: &'a HomeTx<'a>) -> Self {
        Self { tx, capped: true, files: Vec::new(), lessons: Vec::new() }
    }

    /// For a replay, which can try a lesson that a full layer has no room for yet.
    pub fn uncapped(tx: &'a HomeTx<'a>) -> Self {
        Self { capped: false, ..Self::new(tx) }
    }

    /// The file as it would be after what has been worked out so far.
    pub fn text(&self, path: &HomePath) -> Result<Option<String>> {
        match self.files.iter().find(|edit| edit.path == *path) {
            Some(edit) => Ok(edit.after.clone()),
            None => self.tx.files.read(path),
        }
    }

    pub fn write(&mut self, path: &HomePath, after: Option<String>) -> Result<()> {
        let before = self.text(path)?;
        if self.capped {
            caps::check(self.tx, path, before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default())?;
        }
        match self.files.iter_mut().find(|edit| edit.path == *path) {
            Some(edit) => edit.after = after,
            None if before != after => self.files.push(FileEdit { path: path.clone(), before, after }),
            None => {}
        }
        Ok(())
    }

    pub fn change(&mut self, change: &Change) -> Result<()> {
        let after = change.apply(self.text(&change.path)?.as_deref()).with_context(|| change.path.to_string())?;
        self.write(&change.path, Some(after))
    }

    /// What has been worked out, for a replay to try.
    pub fn into_overlay(self) -> Overlay {
        Overlay { files: self.files, lessons: self.lessons }
    }

    pub fn update(&mut self, lesson: &Lesson) -> Result<()> {
        self.lessons.retain(|edit| edit.id != lesson.id);
        let before = self.tx.db.find_lesson(lesson.id)?.map_or_else(|| lesson.state.clone(), |it| it.state);
        self.lessons.push(LessonEdit { id: lesson.id, before, after: lesson.state.clone() });
        Ok(())
    }

    pub fn approve(&mut self, mut lesson: Lesson, terms: &ApprovalTerms) -> Result<DecisionEffect> {
        let mut line = terms.wording.clone().unwrap_or_else(|| lesson.line());
        if let Some(condition) = &terms.condition {
            line = format!("{line} ({})", one_line(condition));
        }
        let refined =
            terms.wording.is_some() || lesson.proposed_as.is_some() || lesson.verdict() == Some(Verdict::Refine);
        let mut effect = if refined { DecisionEffect::Refined } else { DecisionEffect::Promoted };
        let changes_audience = terms.everywhere.is_some_and(|it| it != lesson.everywhere);
        lesson.everywhere = terms.everywhere.unwrap_or(lesson.everywhere);
        let target = match &terms.target {
            Some(target) => target.clone(),
            // A person's notes reach no other chat.
            None if lesson.everywhere && lesson.kind == Kind::Preference => HomePath::project(),
            None => home_of(self.tx, &lesson)?,
        };
        let as_proposed = terms.wording.is_none() && terms.target.is_none();
        // Filing a lesson away as a note or a skill is no choice between it and a standing line.
        let filed_away = terms.target.as_ref().is_some_and(|path| path.area() != Area::Project);
        let mut displaced = if terms.keep_both || filed_away { None } else { self.win_conflict(&lesson)? };
        // In the same file the old line goes first, to make room in a layer that is full.
        if let Some(old) = displaced.take_if(|old| old.path == target && lesson.plan == Plan::Add) {
            self.take_out_rival(&lesson, &old)?;
        }
        match lesson.plan.clone() {
            Plan::Replace { path, old } if !terms.keep_both && changes_audience && path == target => {
                self.replace(&lesson, &path, &old, None)?;
                self.add(&mut lesson, &target, &line)?;
            }
            Plan::Replace { path, old } if !terms.keep_both => {
                let in_place = target == path;
                if !in_place {
                    self.add(&mut lesson, &target, &line)?;
                }
                self.replace(&lesson, &path, &old, Some(line.as_str()).filter(|line| in_place && !line.is_empty()))?;
                let place = Place { path, line: lines::as_entry(&line) };
                if in_place && self.holds(&lesson, &place)? {
                    lesson.place = Some(place);
                }
                // The same words again displace no line, but only one lesson can stand for it.
                if let Some(mut original) = lesson.regression_of.map(|id| self.tx.db.lesson(id)).transpose()?
                    && original.status() == Status::Applied
                    && original.place == lesson.place
                {
                    original.advance(Transition::Retire, self.tx.now)?;
                    self.update(&original)?;
                }
            }
            Plan::Relocate { old, left, .. } => {
                ensure!(target.area() != Area::Project, "it is in project.md already; reject it to leave it there");
                self.add_block(&target, &lesson, &line)?;
                self.replace(&lesson, &HomePath::project(), &old, Some(left.as_str()).filter(|left| !left.is_empty()))?;
                effect = DecisionEffect::Relocated;
            }
            Plan::Attached(change) if as_proposed => self.change(&change)?,
            Plan::Move { lesson: other, to } if as_proposed => {
                let other = self.tx.db.lesson(other)?;
                ensure!(other.status() == Status::Applied, "lesson {} is no longer in force; reject this", other.id);
                ensure!(other.may_move(to), "lesson {} was moved or pinned since, so it stays; reject this", other.id);
                effect = self.move_to(other, to)?;
            }
            Plan::Enforce { lesson: other, check } if as_proposed => {
                let mut other = self.tx.db.lesson(other)?;
                ensure!(other.status() == Status::Applied, "lesson {} is no longer in force; reject this", other.id);
                other.check = Some(check);
                self.update(&other)?;
                effect = DecisionEffect::Enforced;
            }
            Plan::Remove(others) if as_proposed => {
                let project = self.tx.text(&HomePath::project())?;
                for other in others {
                    let other = self.tx.db.lesson(other)?;
                    // It may have been approved, pinned or broken since its removal was proposed.
                    let unchanged = other.since <= lesson.first_seen && !is_protected(self.tx, &other, &project)?;
                    if matches!(other.status(), Status::Applied | Status::Watch) && unchanged {
                        self.take_out_of_force(other, Transition::Retire)?;
                    }
                }
                effect = DecisionEffect::Removed;
            }
            Plan::Add | Plan::Replace { .. } | Plan::Attached(Change { edit: Edit::Append { .. }, .. }) => {
                self.retire_narrower(&lesson, &target, &line)?;
                self.add(&mut lesson, &target, &line)?;
            }
            _ => bail!("this change can only be taken as it stands; approve or reject it"),
        }
        if let Some(old) = displaced.filter(|old| Some(old) != lesson.place.as_ref()) {
            self.take_out_rival(&lesson, &old)?;
        }
        if terms.wording.is_some() || terms.condition.is_some() {
            lesson.text = line;
        }
        lesson.advance(Transition::Apply, self.tx.now)?;
        self.update(&lesson)?;
        self.retire_displaced()?;
        Ok(effect)
    }

    /// A rule for every chat takes the place of the same rule for the owner's chat, unless a check would go with that.
    fn retire_narrower(&mut self, lesson: &Lesson, path: &HomePath, line: &str) -> Result<()> {
        let place = Place { path: path.clone(), line: lines::as_entry(line) };
        let is_covered = |it: &Lesson| {
            it.place.as_ref() == Some(&place)
                && !it.everywhere
                && !it.pinned
                && (it.check.is_none() || lesson.check.is_some())
        };
        if lesson.everywhere
            && path.area() == Area::Project
            && let Some(narrower) = self.tx.db.placed_lessons()?.into_iter().find(is_covered)
        {
            self.take_out_of_force(narrower, Transition::Retire)?;
        }
        Ok(())
    }

    /// Retires a rival that is still only proposed. Otherwise returns the line that has to go.
    fn win_conflict(&mut self, lesson: &Lesson) -> Result<Option<Place>> {
        match rival_of(self.tx, lesson)? {
            Some(mut rival) if rival.is_decidable() => {
                rival.advance(Transition::Retire, self.tx.now)?;
                self.update(&rival).map(|()| None)
            }
            // It may have been approved in other words.
            Some(rival) if rival.status() == Status::Applied && rival.place.is_some() => Ok(rival.place.clone()),
            _ => Ok(lesson.conflict().cloned()),
        }
    }

    fn file_without(&self, lesson: &Lesson, rival: &Place) -> Result<Option<String>> {
        Ok(without_rival(&self.text(&rival.path)?.unwrap_or_default(), rival, lesson))
    }

    fn take_out_rival(&mut self, lesson: &Lesson, rival: &Place) -> Result<()> {
        self.file_without(lesson, rival)?.map_or(Ok(()), |rest| self.write(&rival.path, Some(rest)))
    }

    pub fn move_to(&mut self, mut lesson: Lesson, to: Layer) -> Result<DecisionEffect> {
        let from = lesson.layer().context("that lesson is in none of the three layers")?;
        ensure!(from != to, "that lesson is in layer {} already", to as u8);
        self.refuse_if_edited(&lesson)?;
        if to == Layer::Log {
            self.take_out_of_force(lesson, Transition::Watch)?;
            return Ok(DecisionEffect::Demoted);
        }
        ensure!(lesson.has_wording(), "that lesson is a change to a file, not a line; decide it in a review");
        if from == Layer::Log {
            self.refuse_if_rivalled(&lesson)?;
        }
        let target = match (to, lesson.kind) {
            (Layer::Rules, _) => HomePath::project(),
            (_, Kind::Rule | Kind::Advice) => HomePath::advice(),
            // A fact, a preference or a procedure has one place to go to.
            _ => home_of(self.tx, &lesson)?,
        };
        let (line, old) = (lesson.line(), lesson.place.clone());
        self.add(&mut lesson, &target, &line)?;
        old.map_or(Ok(()), |old| self.take_out(&lesson, &old))?;
        lesson.advance(Transition::Apply, self.tx.now)?;
        self.update(&lesson)?;
        Ok(if to < from { DecisionEffect::Promoted } else { DecisionEffect::Demoted })
    }

    /// Moving a line that the owner has edited would bring back the words that they took out.
    pub fn refuse_if_edited(&self, lesson: &Lesson) -> Result<()> {
        if let Some(place) = &lesson.place {
            ensure!(self.holds(lesson, place)?, "its line in {} was changed by hand; move it by hand too", place.path);
        }
        Ok(())
    }

    /// A move only adds, so the line that a lesson rewords or contradicts would stay beside it.
    fn refuse_if_rivalled(&self, lesson: &Lesson) -> Result<()> {
        let reworded = match &lesson.plan {
            Plan::Replace { path, old } => Some(Place { path: path.clone(), line: old.clone() }),
            _ => None,
        };
        let opposed = rival_of(self.tx, lesson)?.is_some_and(|it| it.awaits_owner() || it.status() == Status::Applied);
        for rival in reworded.iter().chain(lesson.conflict().filter(|_| lesson.awaits_owner())) {
            let stands = opposed || self.file_without(lesson, rival)?.is_some();
            ensure!(!stands, "that lesson would take the place of “{}”; decide it in a review", rival.line);
        }
        Ok(())
    }

    fn holds(&self, lesson: &Lesson, place: &Place) -> Result<bool> {
        Ok(entry_at(&self.text(&place.path)?.unwrap_or_default(), place, lesson).is_some())
    }

    /// Takes a lesson's line out of its file. A retired lesson remembers its place, to be restored to it.
    pub fn take_out_of_force(&mut self, mut lesson: Lesson, transition: Transition) -> Result<()> {
        if let Some(place) = &lesson.place {
            self.take_out(&lesson, place)?;
        }
        if transition != Transition::Retire {
            lesson.place = None;
        }
        lesson.advance(transition, self.tx.now)?;
        self.update(&lesson)
    }

    /// Removes a whole line, if it is there.
    pub fn take_out(&mut self, lesson: &Lesson, place: &Place) -> Result<()> {
        let file = self.text(&place.path)?.unwrap_or_default();
        entry_at(&file, place, lesson).map_or(Ok(()), |it| self.write(&place.path, Some(it.replaced_in(&file, None))))
    }

    /// Adds a lesson to a file as one line, or to a skill as its steps.
    pub fn add(&mut self, lesson: &mut Lesson, path: &HomePath, text: &str) -> Result<()> {
        // What another chat taught would be of no use as a rule for the owner's chat alone.
        let widens = path.area() == Area::Project && lesson.kind != Kind::Rule && lesson.scope != Scope::Owner;
        lesson.everywhere = (lesson.everywhere || widens) && !path.is_note();
        lesson.kind = match path.area() {
            Area::Skill => Kind::Procedure,
            Area::Project => Kind::Rule,
            Area::Advice => Kind::Advice,
            Area::UserNotes(_) if lesson.kind != Kind::Fact => Kind::Preference,
            _ => Kind::Fact,
        };
        if lesson.kind == Kind::Procedure {
            return self.add_block(path, lesson, text);
        }
        let (line, section) = (lines::as_entry(text), section_of(lesson, path));
        ensure!(!line.is_empty(), "it has no text to add; approve or reject it as it stands");
        let current = self.text(path)?.unwrap_or_default();
        // A line that reaches fewer chats than the lesson doesn't stand for it.
        let stands = |it: &ListEntry| {
            it.reads(&line)
                && match path.area() {
                    Area::Advice => it.is_under(section.as_deref().unwrap_or_default()),
                    Area::Project => !(lesson.everywhere && it.is_under(lines::WITH_THE_OWNER)),
                    _ => true,
                }
        };
        if lines::entries(&current).iter().any(stands) {
            // The line was there first, so it may be the owner's own, which no run and no end date may remove.
            lesson.pinned = true;
            lesson.until = None;
        } else {
            let edit = Edit::Append { text: format!("- {line}"), section, description: None };
            self.change(&Change { path: path.clone(), edit })?;
        }
        lesson.place = Some(Place { path: path.clone(), line });
        Ok(())
    }

    /// A skill that exists keeps its SKILL.md, and takes the text as a tip.
    fn add_block(&mut self, path: &HomePath, lesson: &Lesson, text: &str) -> Result<()> {
        if self.text(path)?.is_some_and(|file| file.contains(text.trim())) {
            return Ok(());
        }
        let append = Edit::Append { text: text.trim_end().to_owned(), section: None, description: None };
        let change = match path.as_str().strip_prefix("skills/").and_then(|rest| rest.strip_suffix("/SKILL.md")) {
            Some(name) if is_shipped_skill(name) || self.text(path)?.is_some() => {
                return self.add_block(&HomePath::skill_file(name, "reference.md")?, lesson, text);
            }
            Some(name) => {
                let description = clip(&one_line(lesson.trigger.as_deref().unwrap_or(text)), 200);
                let content = format!("{}{}\n", frontmatter::header(name, &description), text.trim_end());
                Change { path: path.clone(), edit: Edit::Replace { content, base: None } }
            }
            None => Change { path: path.clone(), edit: append },
        };
        self.change(&change)
    }

    /// Replaces a whole line if `old` is one, and else the one place where it occurs.
    fn replace(&mut self, lesson: &Lesson, path: &HomePath, old: &str, new: Option<&str>) -> Result<()> {
        let current = self.text(path)?.unwrap_or_default();
        let is_block = |text: &str| text.trim().contains('\n');
        let keeps_layout = is_block(old) && new.is_some_and(is_block);
        let alone = !keeps_layout && lines::entries(&current).iter().filter(|entry| entry.reads(old)).count() == 1;
        let place = Place { path: path.clone(), line: old.to_owned() };
        match entry_at(&current, &place, lesson).filter(|_| alone || path.area() == Area::Advice) {
            Some(entry) => self.write(path, Some(entry.replaced_in(&current, new.map(lines::as_entry).as_deref()))),
            // The same words elsewhere in that file may be another chat's.
            None if path.area() == Area::Advice => Err(ChangeError::Missing).context(path.to_string()),
            None => {
                let edit = Edit::Patch { old: old.to_owned(), new: new.unwrap_or_default().to_owned() };
                self.change(&Change { path: path.clone(), edit })
            }
        }
    }

    /// Retires the applied lessons whose lines this change takes away.
    pub fn retire_displaced(&mut self) -> Result<()> {
        for mut lesson in self.tx.db.placed_lessons()? {
            let Some(place) = &lesson.place else { continue };
            let stands =
                |text: &Option<String>| text.as_deref().is_some_and(|text| entry_at(text, place, &lesson).is_some());
            let gone =
                self.files.iter().any(|edit| edit.path == place.path && stands(&edit.before) && !stands(&edit.after));
            if gone && self.lessons.iter().all(|edit| edit.id != lesson.id) {
                lesson.advance(Transition::Retire, self.tx.now)?;
                self.update(&lesson)?;
            }
        }
        Ok(())
    }
}
