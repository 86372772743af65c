//! Sorts the entries that no run has looked at yet. Tips and removals are only proposed.

use anyhow::Result;
use chrono::Duration;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{chores, chores::Hint, recurring::note_recurring};
use crate::{
    budget::{BudgetedModel, OverBudget},
    config::Chore,
    domain::{
        authority::Authority,
        change::{Change, Edit},
        ids::LessonId,
        path::HomePath,
    },
    home::HomeTx,
    lessons,
    lessons::{Assessment, Kind, Lesson, Plan, Severity, Source, Status, Verdict, change_lesson, create_lesson},
    prompts,
    telegram::plain_text,
    text::{clip, one_line},
    wording::{Markdown, say},
};

/// What speaks of "today" or "this week" has passed after this long.
const EXPIRES_AFTER: Duration = Duration::days(7);

#[derive(Deserialize, JsonSchema)]
struct Sorting {
    entries: Vec<Sorted>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
struct Sorted {
    lesson: i64,
    action: Chore,
    /// For a consolidation, the entry that says the same.
    same_as: Option<i64>,
}

/// Settled entries. An open one is sorted once it is decided, and a run's own output never is.
fn entries(tx: &HomeTx) -> Result<Vec<Lesson>> {
    let mut entries = tx.db.lessons(&[Status::Watch, Status::Applied])?;
    entries.retain(|it| it.source != Source::Upkeep && !matches!(it.plan, Plan::Attached(_)) && !it.text.is_empty());
    // The watched regression of a rule repeats that rule on purpose.
    entries.retain(|it| it.regression_of.is_none() || it.status() == Status::Applied);
    Ok(entries)
}

/// Two entries of one chat. A preference is one person's, so it repeats no one else's entry.
fn may_merge(a: &Lesson, b: &Lesson) -> bool {
    let personal = a.kind == Kind::Preference || b.kind == Kind::Preference;
    a.id != b.id && a.scope == b.scope && (!personal || a.person == b.person || (a.from_owner && b.from_owner))
}

/// Every chat can read a skill, so a tip is made only of know-how that the owner taught and the screen let pass.
fn may_become_tip(lesson: &Lesson) -> bool {
    let is_personal = matches!(lesson.kind, Kind::Fact | Kind::Preference);
    lesson.from_owner && !is_personal && lesson.verdict() != Some(Verdict::Discard)
}

/// Returns how many entries it sorted, and a line for each thing that it did.
pub(super) async fn sort_entries(model: &BudgetedModel) -> Result<(usize, Vec<String>)> {
    let (home, setup) = (model.home(), model.home().setup());
    let all = home.read(entries).await?;
    let new: Vec<Lesson> =
        all.iter().filter(|it| !it.sorted).take(setup.settings.housekeeping.max_entries).cloned().collect();
    let mut by_model = Vec::new();
    if setup.settings.housekeeping.use_model && !new.is_empty() {
        let list = |lessons: &mut dyn Iterator<Item = &Lesson>| {
            lessons
                .map(|it| format!("{}. [{}, {}] {}", it.id, it.tag, it.last_seen.date_naive(), clip(&it.line(), 200)))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let (fresh, older) =
            (list(&mut new.iter()), list(&mut all.iter().rev().filter(|it| it.sorted).take(new.len().max(30))));
        let prompt = prompts::task(
            "housekeeping",
            &[("today", &home.clock.now().date_naive().to_string()), ("new", &fresh), ("older", &older)],
        );
        by_model = match model.ask::<Sorting>("housekeeping", &prompt).await {
            Err(error) if error.is::<OverBudget>() => return Ok((0, Vec::new())),
            answer => answer?.map(|it| it.entries).unwrap_or_default(),
        };
    }
    home.write(move |tx| {
        let all = if new.is_empty() { Vec::new() } else { entries(tx)? };
        let mut sorter = EntrySorter { tx, all, removals: Vec::new(), done: Vec::new() };
        let mut sorted = 0;
        for id in new.iter().map(|lesson| lesson.id) {
            sorted += usize::from(sorter.sort(id, by_model.iter().find(|it| it.lesson == id.0).copied())?);
        }
        sorter.propose_removals()?;
        sorter.done.extend(note_recurring(tx)?);
        Ok((sorted, sorter.done))
    })
    .await
}

struct EntrySorter<'a> {
    tx: &'a HomeTx<'a>,
    all: Vec<Lesson>,
    /// Each with the reason, in Markdown.
    removals: Vec<(Lesson, String)>,
    done: Vec<String>,
}

impl EntrySorter<'_> {
    fn enabled(&self, chore: Chore) -> bool {
        !self.tx.settings.housekeeping.disabled.contains(&chore)
    }

    fn by_heuristics(&self, lesson: &Lesson) -> Sorted {
        let twin = self.all.iter().find(|it| may_merge(it, lesson) && chores::overlap(&it.text, &lesson.text));
        let has_skill = self.tx.settings.housekeeping.skills.contains_key(&lesson.tag);
        let hints = chores::hints(&lesson.text);
        let candidates = [
            (Chore::MemoryConsolidate, twin.is_some()),
            (Chore::MemoryExpire, hints.contains(&Hint::Passing) && matches!(lesson.kind, Kind::Fact | Kind::Advice)),
            (Chore::TodoCreate, hints.contains(&Hint::Task)),
            (Chore::SkillUpdate, hints.contains(&Hint::Advice) && has_skill && may_become_tip(lesson)),
            (Chore::MemoryKeep, lesson.status() == Status::Applied),
        ];
        let action = candidates
            .into_iter()
            .find(|(chore, fits)| *fits && self.enabled(*chore))
            .map_or(Chore::NoAction, |(chore, _)| chore);
        Sorted { lesson: lesson.id.0, action, same_as: twin.map(|it| it.id.0) }
    }

    /// False if the entry has to wait for a later run.
    fn sort(&mut self, id: LessonId, by_model: Option<Sorted>) -> Result<bool> {
        let Some(lesson) = self.all.iter().find(|it| it.id == id).cloned() else { return Ok(false) };
        let Sorted { action, same_as, .. } =
            by_model.filter(|it| self.enabled(it.action)).unwrap_or_else(|| self.by_heuristics(&lesson));
        let settled = match action {
            // What a guest said reaches the owner's todos and removals only once the owner has approved it.
            _ if !lesson.from_owner && lesson.status() != Status::Applied => {
                return self.mark_sorted(id).map(|()| true);
            }
            Chore::MemoryConsolidate => {
                match self.all.iter().find(|it| Some(it.id.0) == same_as && may_merge(it, &lesson)) {
                    Some(twin) => {
                        let (lesser, fuller) =
                            if twin.text.len() < lesson.text.len() { (twin, &lesson) } else { (&lesson, twin) };
                        // What is in force doesn't give way to what is only watched, or to what reaches fewer chats.
                        let reaches_as_far = (fuller.kind == Kind::Rule || fuller.kind == lesser.kind)
                            && fuller.everywhere >= lesser.everywhere;
                        let covered = lesser.status() == Status::Watch
                            || (lesser.check.is_none() && fuller.status() == Status::Applied && reaches_as_far);
                        let why = say!(self.tx, "move.repeats", id = lesser.id, other = fuller.id);
                        !covered || self.removes(fuller.id) || self.remove(lesser.clone(), why)?
                    }
                    None => true,
                }
            }
            // What has had an occasion since is still of use.
            Chore::MemoryExpire if self.tx.db.record(id)?.last.is_some() => true,
            Chore::MemoryExpire => {
                let why = say!(self.tx, "move.expired", id = id);
                self.tx.now - lesson.last_seen >= EXPIRES_AFTER && self.remove(lesson.clone(), why)?
            }
            Chore::TodoCreate => {
                self.tx.db.add_todo(&clip(&lesson.text, 300), lesson.severity, None, &[id]).map(|_| true)?
            }
            Chore::SkillUpdate => self.propose_tip(&lesson).map(|()| true)?,
            Chore::MemoryKeep | Chore::NoAction => true,
        };
        if settled {
            self.mark_sorted(id)?;
            if !matches!(action, Chore::MemoryKeep | Chore::NoAction) {
                self.done.push(format!("{action}: lesson {id}"));
            }
        }
        Ok(settled)
    }

    fn mark_sorted(&self, id: LessonId) -> Result<()> {
        change_lesson(self.tx, id, Authority::Learning, |lesson| {
            lesson.sorted = true;
            Ok(())
        })
        .map(drop)
    }

    fn removes(&self, id: LessonId) -> bool {
        self.removals.iter().any(|(lesson, _)| lesson.id == id)
    }

    /// False if there is no room in this run's removals. The owner's own lines and pinned lessons stay.
    fn remove(&mut self, lesson: Lesson, why: String) -> Result<bool> {
        let project = self.tx.text(&HomePath::project())?;
        if lessons::is_protected(self.tx, &lesson, &project)? || self.removes(lesson.id) {
            return Ok(true);
        }
        let one_waits = self.tx.db.awaiting_lessons()?.iter().any(|it| matches!(it.plan, Plan::Remove(_)));
        let has_room = !one_waits && self.removals.len() < self.tx.settings.housekeeping.max_removals;
        self.removals.extend(has_room.then_some((lesson, why)));
        Ok(has_room)
    }

    fn propose(&self, kind: Kind, topic: &str, text: &str, miss: String, plan: Plan) -> Result<()> {
        let assessment = Some(Assessment::new(text, Verdict::Promote));
        let draft = Lesson::new(kind, topic, text, Source::Upkeep, self.tx.now);
        create_lesson(self.tx, Lesson { plan, miss, assessment, severity: Severity::Low, ..draft }).map(drop)
    }

    fn propose_tip(&self, lesson: &Lesson) -> Result<()> {
        let Some(skill) = self.tx.settings.housekeeping.skills.get(&lesson.tag) else { return Ok(()) };
        if !may_become_tip(lesson) {
            return Ok(());
        }
        let (path, tip) = (HomePath::skill_file(skill, "reference.md")?, one_line(&lesson.line()));
        if self.tx.files.read(&HomePath::skill_file(skill, "SKILL.md")?)?.is_none() {
            tracing::warn!(
                "housekeeping.skills names the skill {skill}, which doesn't exist; create it or correct the name"
            );
            return Ok(());
        }
        if self.tx.text(&path)?.contains(&tip) {
            return Ok(());
        }
        let edit = Edit::Append { text: format!("- {tip}"), section: None, description: None };
        self.propose(Kind::Procedure, &lesson.topic, &tip, lesson.miss.clone(), Plan::Attached(Change { path, edit }))
    }

    fn propose_removals(&mut self) -> Result<()> {
        let (lessons, reasons): (Vec<_>, Vec<_>) = std::mem::take(&mut self.removals).into_iter().unzip();
        let Some(share) = 500usize.checked_div(lessons.len()) else { return Ok(()) };
        self.done
            .extend(lessons.iter().map(|it| format!("removal proposed, lesson {}: {}", it.id, one_line(&it.line()))));
        let listed: Vec<_> =
            lessons.iter().map(|it| format!("#{} {}", it.id, clip(&one_line(&it.line()), share))).collect();
        let why = plain_text(&say!(self.tx, "move.removals", reasons = Markdown(reasons.join(", "))));
        let plan = Plan::Remove(lessons.iter().map(|it| it.id).collect());
        self.propose(Kind::Advice, "housekeeping", &listed.join("; "), why, plan)
    }
}
