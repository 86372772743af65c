//! Tells the owner when the database fails. The notice can't wait in the outbox, so it goes straight to Telegram.

use std::{
    convert::Infallible,
    time::{Duration, Instant},
};

use anyhow::Result;
use tokio::sync::watch;

use super::health::Pulse;
use crate::{
    domain::{conversation::Conversation, ids::UserId},
    home::Home,
    store::{Outage, StateKey},
    telegram::{Failure, SendOptions, Telegram, render},
    wording::{Words, say},
};

/// Longer than any worker's pause after an error, so work that still fails has failed again by then.
const RECOVERY_WAIT: Duration = Duration::from_secs(12);
/// A disk that is nearly full fails on and off, and that counts as one outage.
const SAME_OUTAGE_WITHIN: Duration = Duration::from_secs(3600);

pub(super) struct OutageWatcher {
    home: Home,
    telegram: Telegram,
    outages: watch::Receiver<Option<Outage>>,
    /// The owner and their language as last read, for when they can't be.
    recipient: (Option<UserId>, Words),
    /// What the owner was told of, and when that was last seen.
    told: Option<(Outage, Instant)>,
}

impl OutageWatcher {
    pub async fn new(home: &Home, telegram: &Telegram) -> Result<Self> {
        let outages = home.store.outages();
        Ok(Self {
            home: home.clone(),
            telegram: telegram.clone(),
            outages,
            recipient: recipient(home).await?,
            told: None,
        })
    }

    pub async fn run(mut self, pulse: &Pulse) -> Infallible {
        while self.outages.changed().await.is_ok() {
            pulse.suspend().await;
            while !self.is_over().await {}
            pulse.resume().await;
            pulse.note_poll(self.home.clock.now()).await;
        }
        std::future::pending().await
    }

    /// Damage doesn't pass, even while no work happens to touch it.
    async fn is_over(&mut self) -> bool {
        let Some(outage) = *self.outages.borrow_and_update() else { return true };
        self.tell_once(outage).await;
        self.home.clock.sleep(RECOVERY_WAIT).await;
        outage != Outage::Damaged
            && self.outages.has_changed().is_ok_and(|failed_again| !failed_again)
            && self.home.store.write(|db| db.set_state(StateKey::ProbedAt, db.now())).await.is_ok()
    }

    async fn tell_once(&mut self, outage: Outage) {
        let now = self.home.clock.instant();
        let is_known = self.told.is_some_and(|(told, seen)| {
            now - seen < SAME_OUTAGE_WITHIN && (outage != Outage::Damaged || told == Outage::Damaged)
        });
        if is_known {
            self.told = self.told.map(|(told, _)| (told, now));
        } else if let Err(failure) = self.tell(outage).await {
            tracing::warn!("the owner was not told of the outage: {failure}");
        } else {
            self.told = Some((outage, now));
        }
    }

    async fn tell(&mut self, outage: Outage) -> Result<(), Failure> {
        self.recipient = recipient(&self.home).await.unwrap_or(self.recipient);
        let (Some(owner), words) = self.recipient else { return Ok(()) };
        for part in render(&say!(words, format!("outage.{outage}"))) {
            self.telegram.send(Conversation::of(owner.dm()), &part, &SendOptions::default()).await?;
        }
        Ok(())
    }
}

async fn recipient(home: &Home) -> Result<(Option<UserId>, Words)> {
    home.read(|tx| Ok((tx.owner()?, tx.words()))).await
}
