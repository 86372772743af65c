//! A turn that really happens: its tools run, and its steps are stored so that it can be resumed.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::watch;

use super::{
    attachments::{earlier_pictures, files_in_view, request_with},
    exchange::{Exchange, FinishedTurn, ToolRunner},
    history::{History, steps_of},
    system::{SystemPrompt, system_prompt},
    transcript::room,
};
use crate::{
    access::Caller,
    budget::BudgetedModel,
    checks::Check,
    domain::{
        ids::TurnId,
        path::HomePath,
        work::{TurnOrigin, Work},
    },
    files::FileView,
    home::{Home, HomeTx},
    lessons::{ChatRules, Rulebook},
    llm::{Image, Message, ToolCall},
    prompts,
    speech::Speaker,
    store::{Turn, TurnState},
    text::{frontmatter, secrets::Redactor},
    tools::{RunningTurn, Toolbox},
    workspace::shipped,
};

#[derive(Clone)]
pub struct Agent {
    pub home: Home,
    pub tools: Arc<Toolbox>,
}

pub type TakeArrivals = fn(&HomeTx, &Turn) -> Result<Option<String>>;

/// All that a turn needs from the home, read in one transaction.
pub struct PreparedTurn {
    pub caller: Caller,
    pub speaker: Arc<Speaker>,
    /// The tools that have begun so far.
    pub activity: watch::Sender<Vec<String>>,
    /// Takes into the turn what its person has said since it began, and returns that as a message's text.
    pub take_arrivals: Option<TakeArrivals>,
    /// What its messages brought or replied to. Later turns get only the reference that its request holds.
    pub files: Vec<FileView>,
    /// The pictures of the turns just before.
    earlier_pictures: Vec<(TurnId, Image)>,
    system: SystemPrompt,
    history: History,
}

impl PreparedTurn {
    /// A turn of a conversation, with its history unless it is a task's.
    pub fn in_conversation(tx: &HomeTx, turn: Turn, window: usize) -> Result<Self> {
        let history = if turn.origin == TurnOrigin::Task { History::default() } else { History::before(tx, &turn)? };
        let (files, earlier_pictures) =
            (files_in_view(tx, &turn, window)?, earlier_pictures(tx, &turn, &history, window)?);
        let caller = Caller::of(tx, turn)?;
        let rules = Rulebook::in_force(tx).for_chat(caller.scope)?;
        let speaker = Arc::new(Speaker::new(tx, &caller.turn, &rules));
        let system = system_prompt(tx, &rules, caller.scope, window)?;
        Ok(Self {
            caller,
            speaker,
            activity: watch::Sender::default(),
            take_arrivals: None,
            files,
            earlier_pictures,
            system,
            history,
        })
    }

    /// A turn that follows a skill, which takes the place of the assistant's persona.
    pub fn for_skill(tx: &HomeTx, turn: Turn) -> Result<Self> {
        let name = if turn.origin == TurnOrigin::Reflection { "self-reflection" } else { "wrap-up" };
        let path = HomePath::skill_file(name, "SKILL.md")?;
        let skill = tx.files.read(&path)?.or_else(|| shipped(path.as_str()).map(str::to_owned)).unwrap_or_default();
        let tips = tx.text(&HomePath::skill_file(name, "reference.md")?)?;
        let system = format!("{}\n\n{}", frontmatter::parse(&skill).body.trim(), frontmatter::parse(&tips).body.trim());
        let system = SystemPrompt { text: system.trim().to_owned(), opening: Vec::new() };
        let caller = Caller::of(tx, turn)?;
        // What the owner wants to confirm waits for them after /done too. Unasked, these turns only propose.
        let mut rules = ChatRules::default();
        if matches!(tx.db.work_of_turn(caller.turn.id)?.as_slice(), [Work::WrapUp { unprompted: false, .. }]) {
            rules.rules = Rulebook::in_force(tx).rules(Some(caller.scope))?;
            rules
                .rules
                .retain(|rule| rule.lesson.as_ref().is_some_and(|it| matches!(it.check, Some(Check::Confirm(_)))));
        }
        let speaker = Arc::new(Speaker::new(tx, &caller.turn, &rules));
        Ok(Self {
            caller,
            speaker,
            activity: watch::Sender::default(),
            take_arrivals: None,
            files: Vec::new(),
            earlier_pictures: Vec::new(),
            system,
            history: History::default(),
        })
    }

    /// Whether it shows pictures, and could be answered without them: they are scanned pages, or of earlier turns.
    pub fn can_do_without_pictures(&self) -> bool {
        let has_pictures = !self.earlier_pictures.is_empty() || self.files.iter().any(|file| !file.pictures.is_empty());
        has_pictures && !self.files.iter().any(FileView::is_picture)
    }

    pub fn drop_pictures(&mut self) {
        self.earlier_pictures.clear();
        self.files.iter_mut().for_each(|file| file.pictures.clear());
    }
}

struct LiveTools<'a> {
    agent: &'a Agent,
    turn: Arc<RunningTurn>,
    take_arrivals: Option<TakeArrivals>,
    owner_waits: AtomicBool,
}

/// A provider's signed copy of a message is dropped rather than altered, which would void its signature.
fn recording(redactor: &Redactor, steps: &[Message]) -> Result<String> {
    let json = serde_json::to_string(steps)?;
    if !redactor.finds_secret(&json) {
        return Ok(json);
    }
    let mut steps = steps.to_vec();
    for step in &mut steps {
        if let Message::Assistant(reply) = step {
            reply.raw = None;
        }
    }
    Ok(redactor.redact(&serde_json::to_string(&steps)?).into_owned())
}

#[async_trait]
impl ToolRunner for LiveTools<'_> {
    async fn before_calls(&self, steps: &[Message]) -> Result<()> {
        // Calls that were written together with a fetch owe nothing to what it brings.
        let has_read_outside =
            steps.iter().any(|step| matches!(step, Message::Tool { text, .. } if prompts::holds_outside(text)));
        self.turn.exposed.fetch_or(has_read_outside, Relaxed);
        let (turn, steps) = (self.turn.caller.turn.id, recording(&self.agent.home.setup().redactor, steps)?);
        self.agent.home.store.write(move |db| db.save_steps(turn, &steps)).await
    }

    async fn after_calls(&self, steps: &[Message]) -> Result<Option<Message>> {
        let (running, take, mut steps) = (self.turn.clone(), self.take_arrivals, steps.to_vec());
        let record = move |tx: &HomeTx| {
            let turn = &running.caller.turn;
            let arrived = take.map_or(Ok(None), |take| take(tx, turn))?.map(Message::user);
            steps.extend(arrived.clone());
            tx.db.save_steps(turn.id, &recording(tx.redactor, &steps)?)?;
            let (owner, is_queued) = (tx.shell_user()?, turn.origin != TurnOrigin::Task);
            let owner_waits = is_queued
                && !running.caller.is_owner
                && tx.db.waiting_people(turn.conversation)?.iter().any(|(user, _)| *user == owner);
            Ok((arrived, owner_waits))
        };
        let (arrived, owner_waits) = self.agent.home.write(record).await?;
        self.owner_waits.store(owner_waits, Relaxed);
        Ok(arrived)
    }

    fn holds_up_owner(&self) -> bool {
        self.owner_waits.load(Relaxed)
    }

    fn is_task(&self) -> bool {
        self.turn.caller.turn.origin == TurnOrigin::Task
    }

    async fn call(&self, position: usize, call: &ToolCall) -> Result<Result<String, String>> {
        self.agent.tools.dispatch(&self.turn, position, call).await
    }
}

impl Agent {
    pub async fn run(
        &self,
        prepared: PreparedTurn,
        model: &BudgetedModel,
        so_far: Option<&watch::Sender<String>>,
    ) -> Result<FinishedTurn> {
        let PreparedTurn { caller, speaker, activity, take_arrivals, files, earlier_pictures, system, mut history } =
            prepared;
        let follows_skill = matches!(caller.turn.origin, TurnOrigin::Reflection | TurnOrigin::WrapUp);
        if follows_skill && !model.client.takes_tools() {
            // It could record nothing.
            return Ok(FinishedTurn::default());
        }
        let tools = self.tools.specs(&caller, &model.client);
        let request = request_with(&caller.turn, files);
        let opening = system.opening;
        let room = room(&model.client, &system.text, &tools).saturating_sub(opening.iter().map(Message::tokens).sum());
        history.fit(room * 3 / 4, &caller.turn, model).await?;
        let steps = steps_of(&caller.turn).unwrap_or_default();
        let unfinished = history.unfinished_steps();
        history.show_pictures(earlier_pictures);
        let history = history.into_turns();
        let exchange = Exchange {
            model,
            speaker: &speaker,
            system: &system.text,
            tools: &tools,
            opening,
            history,
            request,
            steps,
            unfinished,
            so_far,
            unattended: follows_skill,
        };
        let turn = Arc::new(RunningTurn::new(caller, speaker.clone(), model.clone(), activity));
        exchange.run(&LiveTools { agent: self, turn, take_arrivals, owner_waits: false.into() }).await
    }
}

impl FinishedTurn {
    /// Stores the turn's end. False if it was stopped meanwhile.
    pub fn store(&self, tx: &HomeTx, turn: &Turn) -> Result<bool> {
        tx.db.save_steps(turn.id, &recording(tx.redactor, &self.steps)?)?;
        let ended = tx.db.end_turn(turn.id, TurnState::Done, Some(self.reply.text()))?;
        if ended {
            self.reply.record(tx, turn.id)?;
        }
        Ok(ended)
    }
}
