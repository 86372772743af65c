//! An open home: its database, its files and the settings in force.

use std::sync::{Arc, PoisonError, RwLock, atomic::AtomicU64};

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate};
use chrono_tz::Tz;
use tokio::sync::broadcast;

use crate::{
    config::{Choices, ModelSettings, PromptReload, Settings},
    domain::{
        buttons::ButtonAction,
        clock::{SharedClock, Time},
        conversation::{Conversation, Scope},
        ids::{ChatId, TurnId, UserId},
        outgoing::Post,
        path::HomePath,
    },
    llm::Model,
    prompts,
    store::{Db, ReceiptLine, StateKey, Store, Wake},
    text::secrets::Redactor,
    wording::{Words, say},
    workspace::{RuleWriter, Workspace, ensure_whole},
};

const WAKES_KEPT: usize = 64;

#[derive(Clone)]
pub struct Home {
    pub store: Store,
    pub files: Workspace,
    pub clock: SharedClock,
    /// Repeats each wake of a queue, for a worker that is waiting on something else.
    pub wakes: broadcast::Sender<Wake>,
    /// The tokens of the guests' calls that are under way.
    pub reserved_for_guests: Arc<AtomicU64>,
    setup: Arc<RwLock<Arc<Setup>>>,
    /// project.md as it was at start-up.
    first_project: Arc<str>,
}

/// The settings and what is built from them, replaced as one by a reload.
pub struct Setup {
    /// With the choices made in chat.
    pub settings: Settings,
    /// Without them.
    configured: Settings,
    choices: Choices,
    pub redactor: Redactor,
    chat_model: Option<Model>,
    reflection_model: Option<Model>,
}

impl Setup {
    fn new(configured: Settings, choices: Choices, clock: &SharedClock) -> Result<Arc<Self>> {
        let settings = choices.applied_to(&configured);
        let connect = |prefix, model: &Option<ModelSettings>| {
            let fallback = settings.fallback_model.as_ref();
            model.as_ref().map(|model| Model::with_prefix(prefix, model, fallback, clock.clone())).transpose()
        };
        Ok(Arc::new(Self {
            chat_model: connect("EXAMEN", &settings.model)?,
            reflection_model: connect("EXAMEN_REFLECTION", &settings.reflection_model)?,
            redactor: Redactor::new(settings.secrets()),
            settings,
            configured,
            choices,
        }))
    }

    pub fn chat_model(&self) -> Result<Model> {
        self.settings.require_model()?;
        self.chat_model.clone().context("no model is set")
    }

    pub fn reflection_model(&self) -> Result<Model> {
        self.reflection_model.clone().map_or_else(|| self.chat_model(), Ok)
    }
}

impl Home {
    /// A `RuleWriter` is the only way to write rules, advice and skills; it belongs to the applier.
    pub async fn open(settings: Settings, clock: SharedClock) -> Result<(Self, RuleWriter)> {
        let open = move || -> Result<_> {
            let (files, writer) = Workspace::open(&settings.home)?;
            ensure_whole(files.root(), &settings.backup_folder())?;
            let store = Store::open(&files.database(), &settings.backup_folder(), clock.clone())?;
            let first_project = files.read(&HomePath::project()).ok().flatten().unwrap_or_default().into();
            let setup = Arc::new(RwLock::new(Setup::new(settings, Choices::default(), &clock)?));
            let (wakes, reserved_for_guests) = (broadcast::Sender::new(WAKES_KEPT), Arc::default());
            Ok((Self { store, files, clock, wakes, reserved_for_guests, setup, first_project }, writer))
        };
        let (home, writer) = tokio::task::spawn_blocking(open).await??;
        home.adopt_choices().await?;
        Ok((home, writer))
    }

    pub fn setup(&self) -> Arc<Setup> {
        self.setup.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The settings in force whenever it is called. It keeps nothing else of the home open.
    pub fn follow_setup(&self) -> impl Fn() -> Arc<Setup> + Send + Sync + use<> {
        let setup = self.setup.clone();
        move || setup.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn reload(&self, settings: Settings) -> Result<()> {
        self.replace_setup(settings, self.setup().choices.clone())
    }

    /// Puts the stored choices in force. False if they were already.
    pub async fn adopt_choices(&self) -> Result<bool> {
        let stored = self.store.read(|db| db.state::<Choices>(StateKey::Choices)).await?.unwrap_or_default();
        let setup = self.setup();
        if stored == setup.choices {
            return Ok(false);
        }
        self.replace_setup(setup.configured.clone(), stored).map(|()| true)
    }

    fn replace_setup(&self, configured: Settings, choices: Choices) -> Result<()> {
        let setup = Setup::new(configured, choices, &self.clock)?;
        *self.setup.write().unwrap_or_else(PoisonError::into_inner) = setup;
        Ok(())
    }

    pub async fn read<T: Send + 'static>(&self, work: impl FnOnce(&HomeTx) -> Result<T> + Send + 'static) -> Result<T> {
        self.store.read(self.in_transaction(work)).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&HomeTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.write(self.in_transaction(work)).await
    }

    fn in_transaction<T, F: FnOnce(&HomeTx) -> Result<T>>(&self, work: F) -> impl FnOnce(&Db) -> Result<T> + use<T, F> {
        let (files, setup, first_project) = (self.files.clone(), self.setup(), self.first_project.clone());
        move |db| {
            let held_project = (setup.settings.prompt_reload == PromptReload::Restart).then_some(&*first_project);
            work(&HomeTx {
                db,
                files: &files,
                settings: &setup.settings,
                configured: &setup.configured,
                redactor: &setup.redactor,
                held_project,
                now: db.now(),
            })
        }
    }
}

/// The home during one transaction, off the runtime, where files and SQL may be used freely.
pub struct HomeTx<'a> {
    pub db: &'a Db,
    pub files: &'a Workspace,
    pub settings: &'a Settings,
    /// The settings without the choices made in chat.
    configured: &'a Settings,
    pub redactor: &'a Redactor,
    /// What stands in for project.md under `prompt_reload: restart`.
    pub held_project: Option<&'a str>,
    pub now: Time,
}

impl HomeTx<'_> {
    /// The owner's Telegram account, from the settings or from pairing.
    pub fn owner(&self) -> Result<Option<UserId>> {
        self.settings.owner.map_or_else(|| self.db.state(StateKey::Owner), |owner| Ok(Some(owner)))
    }

    /// Who the person at the shell is.
    pub fn shell_user(&self) -> Result<UserId> {
        Ok(self.owner()?.unwrap_or(UserId::TERMINAL))
    }

    pub fn is_owner(&self, user: UserId) -> Result<bool> {
        Ok(user == UserId::TERMINAL || self.owner()? == Some(user))
    }

    /// Where proposals and warnings go: the DM, or the terminal if there is none.
    pub fn owner_conversation(&self) -> Result<Conversation> {
        let dm = self.owner()?.filter(|_| self.settings.telegram.is_some()).map(UserId::dm);
        Ok(Conversation::of(dm.unwrap_or(ChatId::TERMINAL)))
    }

    pub fn scope(&self, chat: ChatId) -> Result<Scope> {
        Ok(Scope::of(chat, self.owner()?))
    }

    pub fn words(&self) -> Words {
        let of_owner = || self.db.person(self.owner().ok()??).ok()??.language;
        Words::of(self.settings.language.clone().or_else(of_owner).as_deref())
    }

    pub fn local(&self, time: Time) -> DateTime<Tz> {
        time.with_timezone(&self.settings.timezone)
    }

    pub fn day(&self, time: Time) -> NaiveDate {
        self.local(time).date_naive()
    }

    pub fn today(&self) -> NaiveDate {
        self.day(self.now)
    }

    /// The date and the minute, in the owner's zone.
    pub fn minute(&self, time: Time) -> String {
        self.local(time).format("%Y-%m-%d %H:%M").to_string()
    }

    /// A time for the model, in the owner's zone.
    pub fn tagged_time(&self, tag: &str, time: Time) -> String {
        prompts::tagged(tag, &[], &self.local(time).format("%a %Y-%m-%d %H:%M %Z").to_string())
    }

    /// A file's text; empty if it is missing.
    pub fn text(&self, path: &HomePath) -> Result<String> {
        Ok(self.files.read(path)?.unwrap_or_default())
    }

    pub fn tell(&self, to: Conversation, markdown: impl Into<String>) -> Result<()> {
        self.db.post(&Post::notice(to, markdown)).map(drop)
    }

    /// Changes what was chosen in chat. It takes effect after this transaction.
    pub fn choose(&self, change: impl FnOnce(Choices, &Settings) -> Choices) -> Result<()> {
        let before: Choices = self.db.state(StateKey::Choices)?.unwrap_or_default();
        let after = change(before.clone(), self.configured);
        if after == before {
            return Ok(());
        }
        self.db.wake(Wake::Choices);
        self.db.set_state(StateKey::Choices, after)
    }

    /// Tells of a change in the turn's receipt, with a button that undoes it. `head` is Markdown.
    pub fn add_to_receipt(&self, turn: TurnId, head: String, text: &str, undo: ButtonAction) -> Result<()> {
        let undo = Some(undo.button(say!(self, "button.undo")));
        self.db.add_to_receipt(turn, &[ReceiptLine { head, text: text.into(), undo, decision: None }])
    }

    /// How a person is named to the owner and to the model. A name can claim anything, so the role is added.
    pub fn name_of(&self, user: UserId) -> Result<String> {
        if self.is_owner(user)? {
            return Ok(OWNER.into());
        }
        Ok(match self.db.person(user)? {
            Some(person) => match person.username {
                Some(handle) => format!("{} (guest, @{handle})", person.name),
                None => format!("{} (guest, id {user})", person.name),
            },
            None => format!("guest {user}"),
        })
    }
}

/// The owner's name in stored evidence and in prompts.
pub const OWNER: &str = "owner";
/// The assistant's.
pub const ASSISTANT: &str = "assistant";

/// Returns once a wanted wake has come, or may have been missed.
pub async fn wait_for_wake(wakes: &mut broadcast::Receiver<Wake>, mut wanted: impl FnMut(Wake) -> bool) {
    while wakes.recv().await.is_ok_and(|wake| !wanted(wake)) {}
}
