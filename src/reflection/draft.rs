//! Drafts that the owner sees before anything lands: a skill's steps, and a change that no longer fits.

use anyhow::{Context, Result, bail};

use super::{reflector::Reflector, stress::TextAnswer};
use crate::{
    budget::BudgetedModel,
    domain::{
        authority::Authority,
        change::{Change, Edit, hash},
        ids::{LessonId, RequestId},
        path::{HomePath, slug},
    },
    home::HomeTx,
    lessons::{
        self, Assessment, Kind, Lesson, Plan, Transition, Verdict, change_lesson, check_wording, take_hand_edits,
    },
    prompts::{self, tagged},
    review::redraw,
    text::{clip, frontmatter, most_alike, one_line},
    wording::say,
};

/// Of a whole file, which the planner holds to its own limit as well.
const MAX_FILE_CHARS: usize = 64_000;

async fn draft(model: &BudgetedModel, prompt: &str, max_chars: usize) -> Result<Option<String>> {
    let text = model.ask::<TextAnswer>("draft", prompt).await?.map(|it| it.text.trim().to_owned());
    let Some(text) = text.filter(|text| text.split_whitespace().nth(1).is_some() && text.chars().count() <= max_chars)
    else {
        return Ok(None);
    };
    model.home().read(move |tx| Ok(check_wording(tx.redactor, &text).ok().map(|()| text))).await
}

/// A new skill, or a tip for the skill of that name. If the model drafts nothing, the lesson's own words are the steps.
pub(super) async fn skill_plan(model: &BudgetedModel, lesson: &Lesson, name: Option<&str>) -> Result<Plan> {
    let name = name.and_then(slug).or_else(|| slug(&lesson.topic)).unwrap_or_else(|| format!("lesson-{}", lesson.id));
    let path = HomePath::skill_file(&name, "SKILL.md")?;
    if let Plan::Relocate { old, left, .. } = lesson.plan.clone() {
        return Ok(Plan::Relocate { to: path, old, left });
    }
    let main_file = path.clone();
    if model.home().read(move |tx| tx.files.read(&main_file)).await?.is_some() {
        let edit = Edit::Append { text: format!("- {}", one_line(&lesson.line())), section: None, description: None };
        return Ok(Plan::Attached(Change { path: HomePath::skill_file(&name, "reference.md")?, edit }));
    }
    let prompt =
        prompts::task("draft-skill", &[("lesson", &tagged("rule", &[], &lesson.line())), ("miss", &lesson.miss)]);
    let steps = draft(model, &prompt, MAX_FILE_CHARS).await?.unwrap_or_else(|| lesson.line());
    let description = clip(&one_line(lesson.trigger.as_deref().unwrap_or(&lesson.text)), 200);
    let content = format!("{}{}\n", frontmatter::header(&name, &description), frontmatter::parse(&steps).body.trim());
    Ok(Plan::Attached(Change { path, edit: Edit::Replace { content, base: None } }))
}

/// The same intent, fitted to the file as it is now.
async fn refit(model: &BudgetedModel, lesson: &mut Lesson) -> Result<()> {
    let path = match &lesson.plan {
        Plan::Replace { path, .. } | Plan::Attached(Change { path, .. }) => path.clone(),
        Plan::Relocate { .. } => HomePath::project(),
        _ => bail!("this lesson has no patch to redraft; skip or reject it"),
    };
    let same_path = path.clone();
    let current = model.home().read(move |tx| tx.files.read(&same_path)).await?;
    let file = current.clone().unwrap_or_default();
    let entries = lessons::entries_beside(&file, &path, lesson);
    let nearest_line = |old: &str| most_alike(old, &entries, |entry| entry.text).map(|entry| entry.text.to_owned());
    let merge = |wanted: &str, now: &str| {
        prompts::task("redraft", &[("wanted", &tagged("rule", &[], wanted)), ("now", &tagged("rule", &[], now))])
    };
    lesson.plan = match lesson.plan.clone() {
        Plan::Replace { path, old } => match nearest_line(&old) {
            Some(old) if lesson.text.is_empty() => Plan::Replace { path, old },
            Some(old) => {
                lesson.text = draft(model, &merge(&lesson.text, &old), lessons::MAX_PROCEDURE_CHARS)
                    .await?
                    .map_or(lesson.text.clone(), |text| one_line(&text));
                Plan::Replace { path, old }
            }
            None if lesson.text.is_empty() => bail!("that text is gone from the file already; reject the lesson"),
            None => Plan::Add,
        },
        Plan::Relocate { to, old, left } => match nearest_line(&old) {
            Some(old) => {
                lesson.text = old.clone();
                Plan::Relocate { to, old, left }
            }
            None => Plan::Attached(Change {
                path: to,
                edit: Edit::Append { text: lesson.text.clone(), section: None, description: None },
            }),
        },
        Plan::Attached(Change { path, edit: Edit::Replace { content, .. } }) => {
            // The old draft, bound to the new file, would wipe out what has been written there since.
            let merged = draft(model, &merge(&content, &file), MAX_FILE_CHARS).await?;
            let content = merged.context("the model gave no usable draft; try again, or reject the lesson")? + "\n";
            Plan::Attached(Change { path, edit: Edit::Replace { content, base: current.as_deref().map(hash) } })
        }
        Plan::Attached(Change { path, edit: Edit::Patch { old, .. } }) => {
            let old = nearest_line(&old).context("that text is gone from the file; reject the lesson")?;
            Plan::Attached(Change { path, edit: Edit::Patch { old, new: lesson.text.clone() } })
        }
        other => other,
    };
    Ok(())
}

impl Reflector {
    pub async fn draft_skill(&self, asked_on: RequestId, id: LessonId, name: Option<&str>) -> Result<()> {
        let mut lesson = self.agent.home.store.read(move |db| db.lesson(id)).await?;
        let content_hash = lesson.content_hash();
        let drafted = skill_plan(&self.model()?, &lesson, name).await.map(|plan| {
            // What was found of it as a line of the prompt says nothing about it as a skill.
            let assessment = Some(Assessment::new(&lesson.text, Verdict::Promote));
            lesson.kind = Kind::Procedure;
            Lesson { plan, assessment, ..lesson }
        });
        self.show(asked_on, id, content_hash, drafted).await
    }

    pub async fn redraft(&self, asked_on: RequestId, id: LessonId) -> Result<()> {
        let mut lesson = self.agent.home.store.read(move |db| db.lesson(id)).await?;
        let content_hash = lesson.content_hash();
        let drafted = refit(&self.model()?, &mut lesson).await.map(|()| lesson);
        self.show(asked_on, id, content_hash, drafted).await
    }

    /// `content_hash` is the lesson's before the draft. After a failure its card returns, so that a review goes on.
    async fn show(
        &self,
        asked_on: RequestId,
        id: LessonId,
        content_hash: String,
        drafted: Result<Lesson>,
    ) -> Result<()> {
        let save = move |tx: &HomeTx| {
            take_hand_edits(tx)?;
            let (lesson, approval_request) = (tx.db.lesson(id)?, tx.db.approval_request(asked_on)?);
            let undecided = lesson.is_decidable() && lesson.content_hash() == content_hash;
            let Some(approval_request) = approval_request.filter(|_| undecided) else { return Ok(()) };
            match drafted {
                Ok(drafted) => {
                    change_lesson(tx, id, Authority::Learning, |lesson| {
                        lesson.kind = drafted.kind;
                        lesson.text = drafted.state.text;
                        lesson.plan = drafted.plan;
                        lesson.assessment = drafted.assessment;
                        lesson.advance(Transition::Propose, tx.now)
                    })?;
                }
                Err(error) => {
                    let why = tx.redactor.redact(&format!("{error:#}")).into_owned();
                    tx.tell(approval_request.conversation, say!(tx, "job.failed", why = why))?;
                }
            }
            redraw(tx, &approval_request, &tx.db.lesson(id)?, true)
        };
        self.agent.home.write(save).await
    }
}
