//! The Telegram daemon's own loop. An update is acknowledged only after it is safely on disk.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use super::{
    channel::Channel, engine::Engine, health::Pulse, intake::stop_reply, memory::release_startup_code,
    outages::OutageWatcher, services::Services,
};
use crate::{
    commands::{Slash, menu},
    domain::{Refused, event::Event},
    home::{Home, HomeTx},
    store::StateKey,
    telegram::{Failure, Me, Telegram, Update},
};

const POLL_WAIT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(10);
/// A good poll is noted for the health check at most this often.
const HEALTH_NOTE_INTERVAL: Duration = Duration::from_secs(20);

/// Runs until `stop` is cancelled.
pub async fn serve(services: Services, stop: CancellationToken) -> Result<()> {
    let home = services.home.clone();
    let setup = services.home.setup();
    setup.settings.require_model()?;
    let telegram = Telegram::new(
        setup.settings.telegram.as_ref().context("TELEGRAM_BOT_TOKEN is not set; get one from @BotFather")?,
    )?;
    let taken =
        || Refused("another Examen is running on this home; stop it, or give this one its own with --home".into());
    let _lock = home.read(|tx| tx.files.lock("daemon")).await?.ok_or_else(taken)?;
    let Some(me) = stop.run_until_cancelled(identify(&home, &telegram)).await.transpose()? else { return Ok(()) };

    let pairing = match home.read(|tx| tx.owner()).await? {
        Some(_) => None,
        None => Some(pairing_code(&me)?),
    };
    let watcher = OutageWatcher::new(&home, &telegram).await?;
    let engine = Engine::start(services, Channel::Telegram(telegram.clone())).await?;
    tracing::info!("@{} is listening; its home is {}", me.username, home.files.root().display());
    tokio::spawn(publish_menu(home.clone(), telegram.clone()));
    release_startup_code();
    let pulse = Pulse::of(home.files.root());
    let poller = Poller { engine: &engine, home: &home, pulse: &pulse, telegram, me, pairing };
    tokio::select! {
        _ = stop.run_until_cancelled(poller.run()) => {}
        never = watcher.run(&pulse) => match never {},
    }
    pulse.suspend().await;
    engine.stop().await
}

async fn identify(home: &Home, telegram: &Telegram) -> Result<Me> {
    let mut pause = FIRST_PAUSE;
    loop {
        match telegram.me().await {
            Ok(me) => return Ok(me),
            Err(failure @ Failure::Unauthorized) => bail!(Refused(failure.to_string())),
            Err(failure) => pause_after(home, &failure, &mut pause).await,
        }
    }
}

async fn pause_after(home: &Home, failure: &Failure, pause: &mut Duration) {
    // Said when the trouble starts, and then less and less often.
    if *pause < MAX_PAUSE || fastrand::u8(..30) == 0 {
        tracing::warn!("{failure}");
    }
    home.clock.sleep(if let Failure::RetryAfter(wait) = failure { *wait } else { *pause }).await;
    *pause = (*pause * 2).min(MAX_PAUSE);
}

fn pairing_code(me: &Me) -> Result<String> {
    let random = || getrandom::u64().map_err(|error| anyhow::anyhow!("the system gave no random numbers: {error}"));
    let code = format!("{:016x}{:08x}", random()?, random()? >> 32);
    tracing::warn!("no owner yet: open https://t.me/{}?start={code} or send the bot /start {code}", me.username);
    Ok(code)
}

/// A missing menu costs nothing but convenience, so it is tried once.
async fn publish_menu(home: Home, telegram: Telegram) {
    let Ok((owner, words)) = home.read(|tx| Ok((tx.owner()?, tx.words()))).await else { return };
    for chat in [None].into_iter().chain(owner.map(|owner| Some(owner.dm()))) {
        if let Err(failure) = telegram.set_menu(chat, &menu(words, chat.is_some())).await {
            tracing::debug!("the command menu was not set: {failure}");
        }
    }
}

struct Poller<'a> {
    engine: &'a Engine,
    home: &'a Home,
    pulse: &'a Pulse,
    telegram: Telegram,
    me: Me,
    pairing: Option<String>,
}

impl Poller<'_> {
    /// The offset lives only here. Whatever was unacknowledged at a kill comes again and is known by its id.
    async fn run(mut self) {
        let mut offset = None;
        let mut pause = FIRST_PAUSE;
        let mut health_note_due = self.home.clock.instant();
        // The first poll returns at once, so that health is known from the start.
        let mut wait = Duration::ZERO;
        loop {
            let updates = match self.telegram.poll(&self.me, offset, wait).await {
                Ok(updates) => updates,
                Err(failure) => {
                    if matches!(&failure, Failure::Conflict(why) if why.contains("webhook")) {
                        let _ = self.telegram.delete_webhook().await;
                    }
                    pause_after(self.home, &failure, &mut pause).await;
                    continue;
                }
            };
            // After an empty poll all is acknowledged, and ids may start again lower.
            let next = updates.iter().map(|update| update.id + 1).max();
            match self.take_in(updates).await {
                Ok(()) => {
                    offset = next;
                    pause = FIRST_PAUSE;
                    wait = POLL_WAIT;
                }
                Err(error) => {
                    tracing::error!("messages are waiting at Telegram: {error:#}");
                    self.home.clock.sleep(MAX_PAUSE).await;
                    continue;
                }
            }
            let now = self.home.clock.now();
            self.engine.shared.last_poll.send_replace(Some(now));
            if self.home.clock.instant() >= health_note_due {
                health_note_due = self.home.clock.instant() + HEALTH_NOTE_INTERVAL;
                self.pulse.note_poll(now).await;
                if !self.engine.reachable {
                    let _ = self.home.store.read(|db| db.wake_all()).await;
                }
            }
        }
    }

    async fn take_in(&mut self, updates: Vec<Update>) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let bot = self.me.id;
        for Update { id, event, stop } in updates {
            if let Some(press) = stop {
                let once = move |tx: &HomeTx| if tx.db.note_update(bot, id)? { stop_reply(tx, press) } else { Ok(()) };
                self.home.write(once).await?;
            }
            let Some(event) = event else { continue };
            let tap = if let Event::Tap(tap) = &event { Some(tap.query_id.clone()) } else { None };
            let pairs = self.is_pairing(&event);
            let admit = move |tx: &HomeTx| {
                if let (true, Event::Message(message), None) = (pairs, &event, tx.owner()?) {
                    tx.db.set_state(StateKey::Owner, message.from.id)?;
                    tx.db.wake_all()?;
                    tracing::info!("paired with {} (id {})", message.from.name, message.from.id);
                }
                Ok(tx.db.note_update(bot, id)?.then_some(event))
            };
            let toast = self.engine.take(admit).await?;
            if pairs {
                self.pairing = None;
                tokio::spawn(publish_menu(self.home.clone(), self.telegram.clone()));
            }
            if let Some(query) = tap {
                let telegram = self.telegram.clone();
                tokio::spawn(async move { telegram.answer_tap(&query, toast.as_deref()).await });
            }
        }
        self.home.store.sync().await
    }

    fn is_pairing(&self, event: &Event) -> bool {
        let (Some(code), Event::Message(message)) = (&self.pairing, event) else { return false };
        !message.conversation.chat.is_group()
            && !message.forwarded
            && Slash::parse(&message.text) == Some((Slash::Start, code))
    }
}
