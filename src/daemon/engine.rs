//! Starts a worker for each queue that is woken, keeps the schedule, and stops cleanly.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use tokio::{
    net::UnixDatagram,
    sync::{mpsc, oneshot, watch},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use super::{
    channel::Channel,
    delivery, jobs,
    lanes::Lanes,
    memory::release_heap,
    services::Services,
    shared::{Shared, adopt_settings},
    turns,
};
use crate::{
    approval::end_due_lessons,
    domain::{clock::Time, conversation::Conversation, ids::ChatId, work::ProcessRole},
    home::HomeTx,
    reminders::scheduler,
    store::Wake,
    tools::DecisionQueue,
};

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);
/// How long a message that is on its way gets to be recorded as sent.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);

/// After more workers than this ran at once, their memory is given back.
const RELEASE_MEMORY_AFTER_WORKERS: usize = 16;

pub struct Engine {
    pub(super) shared: Arc<Shared>,
    /// Another process can wake it.
    pub(super) reachable: bool,
    idle_watchers: mpsc::UnboundedSender<oneshot::Sender<()>>,
    dispatcher: JoinHandle<()>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Turns(Conversation),
    Delivery(ChatId),
    Job(i64),
}

fn socket_path(home: &Path) -> PathBuf {
    home.join("data/wake.sock")
}

/// Tells a running daemon, if there is one, that its queues may have grown.
pub fn nudge(home: &Path) {
    if let Ok(socket) = std::os::unix::net::UnixDatagram::unbound() {
        let _ = socket.set_nonblocking(true).and_then(|()| socket.send_to(b"wake", socket_path(home)));
    }
}

impl Engine {
    /// The caller holds the lock of the channel's side.
    pub async fn start(services: Services, channel: Channel) -> Result<Self> {
        let home = services.home.clone();
        let (listener, wakes) = mpsc::unbounded_channel();
        home.store.listen(listener);
        let path = socket_path(home.files.root());
        let socket = (channel.role() == ProcessRole::Telegram).then(|| {
            let _ = std::fs::remove_file(&path);
            UnixDatagram::bind(&path).ok()
        });
        if let Err(error) = services.applier.apply_pending().await {
            tracing::error!("a decision is still waiting: {error:#}");
        }
        let role = channel.role();
        home.write(move |tx| adopt_settings(tx, role).and_then(|()| tx.db.wake_all())).await?;

        let started = home.clock.now();
        let last_poll = watch::Sender::new(None);
        let shared = Arc::new(Shared {
            services,
            channel,
            stopping: CancellationToken::new(),
            started,
            last_poll,
            guests_task: Default::default(),
        });
        let (idle_watchers, watchers) = mpsc::unbounded_channel();
        let socket = socket.flatten();
        let reachable = socket.is_some();
        let dispatcher = Dispatcher {
            shared: shared.clone(),
            lanes: Lanes::new(),
            ticked_at: started,
            next_due: None,
            retry_at: None,
        };
        Ok(Self { shared, reachable, idle_watchers, dispatcher: tokio::spawn(dispatcher.run(wakes, watchers, socket)) })
    }

    /// Returns once no turn, job or delivery is under way.
    pub async fn idle(&self) {
        let (watcher, idle) = oneshot::channel();
        let _ = self.idle_watchers.send(watcher);
        let _ = idle.await;
    }

    /// Turns and jobs that are cut off stay in their queues, and resume at the next start.
    pub async fn stop(self) -> Result<()> {
        self.shared.stopping.cancel();
        self.dispatcher.await?;
        self.shared.services.home.store.sync().await
    }
}

struct Dispatcher {
    shared: Arc<Shared>,
    lanes: Lanes<Lane>,
    ticked_at: Time,
    next_due: Option<Time>,
    /// After an error, the schedule is looked at then, whatever is due.
    retry_at: Option<Instant>,
}

impl Dispatcher {
    async fn run(
        mut self,
        mut wakes: mpsc::UnboundedReceiver<Wake>,
        mut watchers: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
        socket: Option<UnixDatagram>,
    ) {
        let shared = self.shared.clone();
        let mut waiting = Vec::new();
        let mut buffer = [0; 8];
        let home = &shared.services.home;
        loop {
            let due = match self.retry_at {
                Some(retry_at) => home.clock.sleep(retry_at.saturating_duration_since(home.clock.instant())),
                None => home.clock.sleep_until(self.next_due.unwrap_or(Time::MAX_UTC)),
            };
            let nudged = async { socket.as_ref()?.recv(&mut buffer).await.ok() };
            let result = tokio::select! {
                            biased;
                            () = shared.stopping.cancelled() => break,
                            Some(wake) = wakes.recv() => self.handle(wake).await,
                            again = self.lanes.ended() => {
                                if let Some(lane) = again {
                                    self.start(lane);
                                }
                                Ok(())
                            }
                            Some(watcher) = watchers.recv() => {
                                waiting.push(watcher);
                                Ok(())
                            }
                            Some(_) = nudged => home.store.read(|db| db.wake_all()).await,
                            () = due => self.tick().await,
            () = scheduler::clock_set_back(&home.clock, self.ticked_at) => self.tick().await,
                        };
            if let Err(error) = result {
                tracing::error!("{error:#}");
                self.retry_at = Some(home.clock.instant() + PAUSE_AFTER_ERROR);
            }
            if self.lanes.is_idle() && wakes.is_empty() {
                // Dropping a watcher's sender is the signal.
                waiting.clear();
                if std::mem::take(&mut self.lanes.peak) > RELEASE_MEMORY_AFTER_WORKERS {
                    release_heap();
                }
            }
        }
        self.lanes.abort(|lane| !matches!(lane, Lane::Delivery(_)));
        let drained = async {
            while !self.lanes.is_idle() {
                self.lanes.ended().await;
            }
        };
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, drained).await;
    }

    async fn tick(&mut self) -> Result<()> {
        self.ticked_at = self.shared.services.home.clock.now();
        let role = self.shared.channel.role();
        let tick = move |tx: &HomeTx| {
            let next_end = if role.serves(tx.owner_conversation()?.chat) { end_due_lessons(tx)? } else { None };
            Ok((scheduler::tick(tx, role)?.into_iter().chain(next_end).min(), !tx.db.pending_decisions()?.is_empty()))
        };
        let (next_due, decided) = self.shared.services.home.write(tick).await?;
        self.next_due = next_due;
        self.retry_at = None;
        if decided {
            self.shared.services.applier.apply_pending().await?;
        }
        Ok(())
    }

    async fn handle(&mut self, wake: Wake) -> Result<()> {
        let shared = self.shared.clone();
        let role = self.shared.channel.role();
        let home = &shared.services.home;
        let _ = home.wakes.send(wake);
        match wake {
            Wake::Inbox(conversation) if role.serves(conversation.chat) => self.start(Lane::Turns(conversation)),
            Wake::Outbox(chat) if role.serves(chat) => self.start(Lane::Delivery(chat)),
            Wake::Inbox(_) | Wake::Outbox(_) if role == ProcessRole::Terminal => nudge(home.files.root()),
            Wake::Inbox(_) | Wake::Outbox(_) | Wake::Permit | Wake::Resume(_) => {}
            Wake::Stop(conversation) => self.lanes.restart(Lane::Turns(conversation)),
            Wake::Choices => {
                if home.adopt_choices().await? {
                    home.write(move |tx| adopt_settings(tx, role)).await?;
                    if role == ProcessRole::Terminal {
                        nudge(home.files.root());
                    }
                }
            }
            Wake::Schedule => self.tick().await?,
            Wake::Jobs => {
                let jobs = home.store.read(|db| db.jobs()).await?;
                jobs.iter().filter(|job| role.serves(job.chat)).for_each(|job| self.start(Lane::Job(job.id)));
            }
        }
        Ok(())
    }

    /// A worker's error is one of the database or the disk, so its work stays queued and is tried again.
    fn start(&mut self, lane: Lane) {
        let shared = self.shared.clone();
        self.lanes.wake(lane, || async move {
            loop {
                let result = match lane {
                    Lane::Turns(conversation) => Box::pin(turns::work(&shared, conversation)).await,
                    Lane::Delivery(chat) => Box::pin(delivery::work(&shared, chat)).await,
                    Lane::Job(id) => Box::pin(jobs::work(&shared, id)).await,
                };
                let Err(error) = result else { return };
                tracing::error!("{error:#}");
                shared.services.home.clock.sleep(PAUSE_AFTER_ERROR).await;
            }
        });
    }
}
