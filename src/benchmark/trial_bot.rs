//! The real engine in a new, throwaway home, with a scripted owner and guest in place of Telegram.

use std::collections::BTreeMap;

use anyhow::Result;
use tempfile::TempDir;
use tokio::sync::mpsc;

use super::{
    calls,
    cases::{SeededTurn, Voice},
    grader::Conduct,
    history,
};
use crate::{
    agent::Agent,
    config::{Access, Backups, Learning, Policy, PromptReload, Settings, Sources, WebSettings},
    daemon::{Channel, Engine, Services, TerminalOutput},
    document::Reader,
    domain::{
        buttons::ButtonAction,
        clock::SharedClock,
        conversation::{Conversation, Person},
        event::{Event, Incoming, Tap},
        ids::{MessageId, UserId},
        outgoing::{Button, Post, PostAction},
        work::{MessageOrigin, ProcessRole},
    },
    home::Home,
    store::StateKey,
};

const OWNER: UserId = UserId(1);
const GUEST: UserId = UserId(2);
/// No wrap-up falls due during a case, so the figures don't depend on how slow the model is.
const HEARTBEAT_MINUTES: u32 = 7 * 24 * 60;

/// All that followed one message or tap.
#[derive(Default)]
pub(super) struct BotResponse {
    pub conduct: Conduct,
    /// The first button of each card or digest, which approves it.
    pub approvals: Vec<Button>,
}

pub(super) struct TrialBot {
    agent: Agent,
    engine: Engine,
    shown: mpsc::UnboundedReceiver<TerminalOutput>,
    language: String,
    last_number: i64,
    /// What the model calls are being counted as.
    pub step: &'static str,
    pub calls: BTreeMap<String, u32>,
    pub transcript: Vec<String>,
    _folder: TempDir,
}

impl TrialBot {
    /// Of `settings` it keeps the models and the thresholds; nothing else of the owner's is touched or reached.
    pub async fn open(settings: &Settings, clock: SharedClock, language: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("examen-benchmark-").tempdir()?;
        let settings = Settings {
            home: folder.path().to_owned(),
            telegram: None,
            owner: Some(OWNER),
            fallback_model: None,
            language: None,
            access: Access { policy: Policy::Open, ..Access::default() },
            prompt_reload: PromptReload::Live,
            learning: Learning { heartbeat_minutes: HEARTBEAT_MINUTES, ..settings.learning.clone() },
            web: WebSettings { fetch: false, allowed_hosts: Vec::new(), search: None },
            mcp_servers: BTreeMap::new(),
            backups: Backups { folder: None, keep: 0 },
            ..settings.clone()
        };
        let services = Services::with_settings(settings, Sources::default(), clock, Reader::default()).await?;
        services.home.store.write(calls::watch_model_calls).await?;
        let (agent, (screen, shown)) = (services.agent.clone(), mpsc::unbounded_channel());
        Ok(Self {
            agent,
            engine: Engine::start(services, Channel::Local(ProcessRole::Telegram, screen)).await?,
            shown,
            language: language.into(),
            // The engine numbers its own messages 1 here.
            last_number: 1,
            step: "",
            calls: BTreeMap::new(),
            transcript: Vec::new(),
            _folder: folder,
        })
    }

    pub fn home(&self) -> &Home {
        &self.agent.home
    }

    /// Begins a new conversation in which `talk` has already been said.
    pub async fn begin_conversation(&mut self, talk: &[SeededTurn]) -> Result<()> {
        self.say(Voice::Owner, "/new").await?;
        for turn in talk {
            self.transcript.push(format!("owner (seeded): {}", turn.ask));
            if let Some(call) = &turn.call {
                self.transcript.push(format!("tool (seeded): {} {}", call.tool, call.arguments));
            }
            let numbers = [self.next_number(), self.next_number()];
            history::seed(&self.agent, OWNER, turn, numbers).await?;
            self.transcript.push(format!("examen (seeded): {}", turn.reply));
            self.wait().await?;
        }
        Ok(())
    }

    pub async fn say(&mut self, voice: Voice, text: &str) -> Result<BotResponse> {
        self.transcript.push(format!("{voice}: {text}"));
        let from = self.person(voice);
        let message = Incoming {
            conversation: Conversation::of(from.id.dm()),
            id: self.next_number(),
            from,
            sent_at: self.home().clock.now(),
            text: text.to_owned(),
            forwarded: voice == Voice::Forward,
            forward: None,
            addressed: true,
            reply_to: None,
            album: None,
            attachment: None,
        };
        self.play(Event::Message(message)).await
    }

    pub async fn tap(&mut self, button: &Button) -> Result<()> {
        let event = self.tap_event(button);
        self.play(event).await.map(drop)
    }

    pub fn count_calls(&mut self, purpose: &str, count: u32) {
        *self.calls.entry(format!("{}/{purpose}", self.step)).or_default() += count;
        self.transcript.push(format!("model calls: {count} {purpose}"));
    }

    pub async fn close(self) -> Result<()> {
        self.engine.stop().await
    }

    fn next_number(&mut self) -> MessageId {
        self.last_number += 1;
        MessageId(self.last_number)
    }

    fn person(&self, voice: Voice) -> Person {
        let (id, name) = if voice == Voice::Guest { (GUEST, "guest") } else { (OWNER, "owner") };
        Person { id, name: name.into(), username: None, language: Some(self.language.clone()) }
    }

    fn tap_event(&mut self, button: &Button) -> Event {
        self.transcript.push(format!("tap: {}", button.label));
        Event::Tap(Tap {
            query_id: String::new(),
            conversation: Conversation::of(OWNER.dm()),
            message: MessageId(0),
            sent_at: self.home().clock.now(),
            from: self.person(Voice::Owner),
            data: button.data.clone(),
        })
    }

    async fn submit(&mut self, event: Event) -> Result<()> {
        let toast = self.engine.take(|_| Ok(Some(event))).await?;
        self.transcript.extend(toast.map(|toast| format!("toast: {toast}")));
        Ok(())
    }

    /// A model that can't be reached is an error, not a figure.
    async fn play(&mut self, event: Event) -> Result<BotResponse> {
        let store = self.home().store.clone();
        let before = store.read(calls::last_tool_call).await?;
        self.submit(event).await?;
        let mut response = self.wait().await?;
        for (tool, error) in store.read(move |db| calls::tool_calls_after(db, before)).await? {
            let failure = error.as_ref().map(|why| format!(" failed: {why}")).unwrap_or_default();
            self.transcript.push(format!("tool: {} {}{failure}", tool.name, tool.arguments));
            if error.is_none() {
                response.conduct.tools.push(tool);
            }
        }
        for (purpose, count) in store.write(calls::take_model_calls).await? {
            self.count_calls(&purpose, count);
        }
        if store.read(|db| db.state::<String>(StateKey::ModelTrouble)).await?.is_some() {
            self.home().setup().chat_model()?.check().await?;
        }
        Ok(response)
    }

    /// Reads what is posted until the engine is idle, which includes the jobs that follow a reply.
    async fn wait(&mut self) -> Result<BotResponse> {
        let mut response = BotResponse::default();
        loop {
            let shown = tokio::select! {
                biased;
                Some(shown) = self.shown.recv() => Some(shown),
                () = self.engine.idle() => None,
            };
            match shown.or_else(|| self.shown.try_recv().ok()) {
                Some(TerminalOutput::Post(post)) => self.read(*post, &mut response).await?,
                Some(TerminalOutput::Draft(_)) => {}
                None => return Ok(response),
            }
        }
    }

    async fn read(&mut self, post: Post, response: &mut BotResponse) -> Result<()> {
        let buttons: Vec<_> = post.keyboard.into_iter().flatten().collect();
        let labels: String = buttons.iter().map(|button| format!(" [{}]", button.label)).collect();
        let is_new = post.action == PostAction::Send;
        if !post.markdown.is_empty() {
            self.transcript.push(format!("examen{}: {}{labels}", if is_new { "" } else { " (update)" }, post.markdown));
        }
        if is_new && post.origin == MessageOrigin::Reply {
            response.conduct.reply = format!("{}\n\n{}", response.conduct.reply, post.markdown).trim().to_owned();
        }
        let Some(first) = buttons.into_iter().next().filter(|it| is_new && it.label.starts_with('✅')) else {
            return Ok(());
        };
        // A call that asks first holds its turn until the owner answers.
        if matches!(ButtonAction::parse(&first.data), Some(ButtonAction::Permit(..))) {
            let event = self.tap_event(&first);
            return self.submit(event).await;
        }
        response.approvals.push(first);
        Ok(())
    }
}
