//! The lesson: the one record that every stage of learning reads and writes.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    assessment::{Assessment, Verdict},
    position::Place,
    status::{Status, Transition},
};
use crate::{
    checks::Check,
    domain::{
        change::{Change, Edit, hash},
        clock::Time,
        conversation::Scope,
        ids::{LessonId, UserId},
        path::{Area, HomePath},
        tag::Tag,
    },
    text::{clip, one_line, words},
};

/// An enum that is written as one lowercase word in SQL, JSON and messages.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($body)* }
    )*};
}

words! {
    Kind { Rule, Advice, Preference, Fact, Procedure }

    #[derive(Default)]
    Severity { High, #[default] Medium, Low }

    #[derive(Default)]
    Signal { #[default] High, Medium, Low }
}

impl Signal {
    pub fn sightings_to_open(self) -> u32 {
        match self {
            Self::High => 1,
            Self::Medium => 2,
            Self::Low => 3,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Drawn from a conversation by the model.
    Talk,
    /// Typed by the owner in the journal or on the command line.
    Owner,
    /// A run's own output: a relocation, a move between layers, a tip or a removal.
    Upkeep,
    /// Found in another assistant's files by `examen import`. Its topic is the file's name.
    Import,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Rules = 1,
    Advice = 2,
    Log = 3,
}

/// What approving a lesson does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    /// Its text becomes a line in the file for its kind.
    Add,
    /// Its text takes the place of `old`.
    Replace { path: HomePath, old: String },
    /// Its text is added to `to`, and in project.md `left` takes the place of `old`.
    Relocate { to: HomePath, old: String, left: String },
    /// A change to a skill or a note, made as it stands.
    Attached(Change),
    /// Another lesson moves to another layer.
    Move { lesson: LessonId, to: Layer },
    /// Another lesson gets this check.
    Enforce { lesson: LessonId, check: Check },
    /// Other lessons are retired.
    Remove(Vec<LessonId>),
}

/// The part of a lesson that decisions change, and that undoing one puts back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LessonState {
    status: Status,
    pub kind: Kind,
    /// The fix.
    pub text: String,
    pub place: Option<Place>,
    /// It holds in every chat. Otherwise a rule holds in the owner's own, and advice where it was learned.
    pub everywhere: bool,
    /// What every reply is tested for while it is in force.
    #[serde(default)]
    pub check: Option<Check>,
    /// The day on which it ends by itself.
    #[serde(default)]
    pub until: Option<NaiveDate>,
    /// A reply that broke it and one that kept it, for the prompt of the chat where they were said.
    #[serde(default)]
    pub example: Option<(String, String)>,
    pub pinned: bool,
    pub deferred: u32,
    /// Why it was rejected or retired.
    pub reason: Option<String>,
    /// When it last changed status or layer.
    pub since: Time,
}

impl LessonState {
    pub fn status(&self) -> Status {
        self.status
    }

    /// The one place that sets a status. Only `change_lesson` stores it.
    pub fn advance(&mut self, transition: Transition, now: Time) -> Result<()> {
        let next = self.status.after(transition);
        self.status = next.with_context(|| format!("a lesson that is {} can't be {transition}", self.status))?;
        self.since = now;
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub id: LessonId,
    #[serde(flatten)]
    pub state: LessonState,
    pub topic: String,
    pub tag: Tag,
    pub miss: String,
    pub trigger: Option<String>,
    pub severity: Severity,
    pub signal: Signal,
    pub source: Source,
    /// Where it was learned.
    pub scope: Scope,
    /// Who taught it.
    pub person: UserId,
    pub from_owner: bool,
    pub plan: Plan,
    /// How it read before the owner reworded it, on a card or in the journal.
    #[serde(default)]
    pub proposed_as: Option<String>,
    pub assessment: Option<Assessment>,
    pub regression_of: Option<LessonId>,
    pub occurrences: u32,
    pub first_seen: Time,
    pub last_seen: Time,
    /// Housekeeping has looked at it.
    pub sorted: bool,
    /// A check was sought for it, whether or not one was found.
    #[serde(default)]
    pub check_sought: bool,
}

impl std::ops::Deref for Lesson {
    type Target = LessonState;

    fn deref(&self) -> &LessonState {
        &self.state
    }
}

impl std::ops::DerefMut for Lesson {
    fn deref_mut(&mut self) -> &mut LessonState {
        &mut self.state
    }
}

impl Lesson {
    /// An open lesson of the owner's, not stored yet.
    pub fn new(kind: Kind, topic: &str, text: &str, source: Source, now: Time) -> Self {
        let state = LessonState {
            status: Status::Open,
            kind,
            text: text.to_owned(),
            place: None,
            everywhere: false,
            check: None,
            until: None,
            example: None,
            pinned: false,
            deferred: 0,
            reason: None,
            since: now,
        };
        Self {
            id: LessonId(0),
            state,
            topic: clip(&one_line(topic), 60),
            tag: Tag::default(),
            miss: String::new(),
            trigger: None,
            severity: Severity::default(),
            signal: Signal::default(),
            source,
            scope: Scope::Owner,
            person: UserId::TERMINAL,
            from_owner: true,
            plan: Plan::Add,
            proposed_as: None,
            assessment: None,
            regression_of: None,
            occurrences: 0,
            first_seen: now,
            last_seen: now,
            sorted: source == Source::Upkeep,
            check_sought: false,
        }
    }

    /// Puts the owner's words in place of the proposal's.
    pub fn reword(&mut self, text: &str) {
        self.proposed_as = self.proposed_as.take().or(Some(self.line()));
        self.set_text(one_line(text));
    }

    /// A new wording says itself when it applies, so the trigger goes.
    pub fn set_text(&mut self, text: String) {
        self.text = text;
        self.trigger = None;
    }

    /// Makes this the regression of `original`: a proposal to reword it where it stands.
    pub fn follow(&mut self, original: &Self) {
        self.regression_of = Some(original.id);
        self.kind = original.kind;
        self.everywhere = original.everywhere;
        self.check = original.check.clone();
        self.until = self.until.or(original.until);
        if let (Plan::Add, Some(place)) = (&self.plan, &original.place) {
            self.plan = Plan::Replace { path: place.path.clone(), old: place.line.clone() };
        }
    }

    /// The exact words that stand, or would stand, in a file.
    pub fn line(&self) -> String {
        if let Some(place) = &self.place {
            return place.line.clone();
        }

        match &self.trigger {
            Some(trigger) if self.kind == Kind::Advice && !opens_with_when(&self.text) => {
                let trigger = trigger.trim_end_matches(['.', ',', ':']);
                let when = if opens_with_when(trigger) { "" } else { "When " };
                format!("{when}{trigger}: {}", self.text)
            }
            _ => self.text.clone(),
        }
    }

    /// Identifies what the owner was shown, so that an answer can't approve anything else.
    pub fn content_hash(&self) -> String {
        let mut shown = vec![json!(self.line()), json!(self.kind), json!(self.plan), json!(self.conflict())];
        // A part at its usual value is left out, so that a stored hash stays valid when a release adds a part.
        let parts = [
            ("status", json!((!self.is_decidable()).then_some(self.status))),
            ("everywhere", json!((self.everywhere != (self.kind == Kind::Rule)).then_some(self.everywhere))),
            ("check", json!(self.check)),
            ("until", json!(self.until)),
            ("example", json!(self.example)),
        ];
        shown.extend(parts.into_iter().filter(|(_, value)| !value.is_null()).map(|part| json!(part)));
        hash(&Value::from(shown).to_string())
    }

    /// The assessment, if it is of the present wording.
    pub fn tested(&self) -> Option<&Assessment> {
        self.assessment.as_ref().filter(|assessment| assessment.wording == self.text && !assessment.screened_only)
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.tested().map(|assessment| assessment.verdict)
    }

    /// Whether `approve all` passes over it: its tests speak against it, or it takes a rule away.
    pub fn needs_its_number(&self) -> bool {
        self.verdict().is_some_and(|it| !it.is_recommended()) || self.conflict().is_some() || self.takes_away()
    }

    /// Whether it holds on some occasions only, whereas a check runs on every reply.
    pub fn is_conditional(&self) -> bool {
        self.kind == Kind::Advice || opens_with_when(&self.line())
    }

    /// Whether approving it removes or demotes a rule.
    pub fn takes_away(&self) -> bool {
        match &self.plan {
            Plan::Remove(_) | Plan::Move { to: Layer::Advice | Layer::Log, .. } => true,
            Plan::Replace { .. } => self.text.is_empty(),
            _ => false,
        }
    }

    /// Whether the owner taught it, and not a guest or a run's upkeep. Such lessons come first wherever room is short.
    pub fn is_owners_own(&self) -> bool {
        self.from_owner && self.source != Source::Upkeep
    }

    /// Whether it is a proposal about other lessons.
    pub fn is_about_others(&self) -> bool {
        matches!(self.plan, Plan::Move { .. } | Plan::Enforce { .. } | Plan::Remove(_))
    }

    /// Whether the owner is asked if it is for them alone, or for every chat.
    pub fn has_choice_of_audience(&self) -> bool {
        self.plan == Plan::Add && self.shapes_replies() && self.scope == Scope::Owner && !self.everywhere
    }

    /// The line, standing or proposed, that it contradicts.
    pub fn conflict(&self) -> Option<&Place> {
        self.assessment.as_ref()?.conflict.as_ref()
    }

    /// Whether its text is what would land, so that rewording it changes the proposal.
    pub fn is_editable(&self) -> bool {
        matches!(self.plan, Plan::Add | Plan::Replace { .. })
    }

    /// Whether it would put words of its own in a file: it is no removal, move or attached change.
    pub fn has_wording(&self) -> bool {
        self.is_editable() && !self.text.is_empty()
    }

    /// Whether it depends on a file's present text, and so can be redrafted when that changes.
    pub fn is_patch(&self) -> bool {
        matches!(
            self.plan,
            Plan::Replace { .. }
                | Plan::Relocate { .. }
                | Plan::Attached(Change { edit: Edit::Replace { .. } | Edit::Patch { .. }, .. })
        )
    }

    pub fn awaits_owner(&self) -> bool {
        matches!(self.status, Status::Open | Status::Error)
    }

    /// One that a digest lists once and then watches can still be decided from that digest.
    pub fn is_decidable(&self) -> bool {
        self.awaits_owner() || self.status == Status::Watch
    }

    /// Whether it is a line of a prompt, so that its effect on a reply can be tried and followed.
    pub fn shapes_replies(&self) -> bool {
        matches!(self.kind, Kind::Rule | Kind::Advice | Kind::Preference) && self.has_wording()
    }

    pub fn holds_in(&self, scope: Scope) -> bool {
        match self.kind {
            Kind::Procedure => true,
            Kind::Rule => self.everywhere || scope == Scope::Owner,
            Kind::Preference if self.from_owner => scope == Scope::Owner,
            Kind::Preference => scope == Scope::Guest(self.person),
            Kind::Advice | Kind::Fact => self.everywhere || self.scope == scope,
        }
    }

    pub fn layer(&self) -> Option<Layer> {
        match (self.status, self.place.as_ref().map(|place| place.path.area())) {
            (Status::Applied, Some(Area::Project)) => Some(Layer::Rules),
            (Status::Applied, Some(Area::Advice)) => Some(Layer::Advice),
            (Status::Watch | Status::Open, _) if self.source != Source::Upkeep => Some(Layer::Log),
            _ => None,
        }
    }

    /// Whether a run's proposal to move it still makes sense: it is in force one layer away, and no pin holds it up.
    pub fn may_move(&self, to: Layer) -> bool {
        let is_next = self.layer().is_some_and(|from| (from as u8).abs_diff(to as u8) == 1);
        self.status == Status::Applied && is_next && (!self.pinned || to == Layer::Rules)
    }
}

fn opens_with_when(text: &str) -> bool {
    const WHEN: [&str; 9] = ["when", "whenever", "if", "когда", "если", "wenn", "cuando", "quand", "lorsque"];
    words(text).first().is_some_and(|word| WHEN.contains(&word.as_str()))
        || text.starts_with(['当', '若'])
        || text.starts_with("如果")
}
