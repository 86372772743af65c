//! Slow work that belongs to no conversation's order: reflections, drafts, reports and upkeep.

use anyhow::{Result, bail, ensure};

use super::{
    progress::with_progress,
    shared::{Shared, adopt_settings},
    tasks,
};
use crate::{
    backup, commands,
    config::Settings,
    domain::{
        conversation::Conversation,
        ids::UserId,
        outgoing::{Post, PostAction},
        work::{Job, ProcessRole, RunTrigger},
    },
    forget::finish_forgetting,
    home::{Home, HomeTx},
    reflection::{Busy, Progress},
    review::show_again,
    store::{self, QueuedJob, StateKey},
    tools::DecisionQueue,
    wording::say,
};

/// A job that the process has died under this often is taken to be the cause.
const MAX_ATTEMPTS: u32 = 5;
pub(super) async fn work(shared: &Shared, id: i64) -> Result<()> {
    let home = &shared.services.home;
    let begin =
        move |db: &store::Db| db.begin_job(id).and_then(|()| Ok(db.jobs()?.into_iter().find(|job| job.id == id)));
    let Some(job) = home.store.write(begin).await? else { return Ok(()) };
    let (to, result) = (Conversation::of(job.chat), run(shared, &job).await);
    home.write(move |tx| {
        match result {
            Err(error) if store::is_outage(&error) => return Err(error),
            Err(error) if error.is::<Busy>() && job.job == Job::Reflect(RunTrigger::Scheduled) => {}
            Err(error) => {
                let why = tx.redactor.redact(&format!("{error:#}")).into_owned();
                tracing::warn!("{why}");
                let key = match job.job {
                    Job::Reload => "reload.failed",
                    Job::Maintain => "job.upkeep_failed",
                    _ => "job.failed",
                };
                tx.tell(to, say!(tx, key, why = why))?;
            }
            Ok(()) => {}
        }
        tx.db.finish_job(id)
    })
    .await
}

async fn run(shared: &Shared, queued: &QueuedJob) -> Result<()> {
    let (services, to, progress) = (&shared.services, Conversation::of(queued.chat), Progress::default());
    let (home, reflector) = (&services.home, &services.reflector);
    if queued.attempts > MAX_ATTEMPTS && queued.job != Job::Forget {
        bail!("it was interrupted {MAX_ATTEMPTS} times; see the log for why Examen keeps stopping, then ask again");
    }
    match &queued.job {
        Job::Reflect(RunTrigger::Scheduled) => reflector.run(to, RunTrigger::Scheduled, &progress).await.map(drop),
        Job::Reflect(RunTrigger::Asked) => {
            with_progress(home, to, &progress, reflector.run(to, RunTrigger::Asked, &progress)).await.map(drop)
        }
        Job::DryRun => {
            let text = with_progress(home, to, &progress, reflector.dry_run(&progress)).await?;
            home.write(move |tx| tx.tell(to, text)).await
        }
        Job::ShowCards(turn) => reflector.show_cards(to, *turn).await,
        &Job::Test(id) => {
            with_progress(home, to, &progress, reflector.test_again(id, &progress)).await?;
            home.write(move |tx| show_again(tx, to, id)).await
        }
        &Job::Task(id) => tasks::run(shared, id, queued.chat).await,
        Job::ListModels => commands::list_models(home, to).await,
        Job::ChooseModel(name) => commands::choose_model(home, to, name).await,
        Job::Eval => {
            let text = with_progress(home, to, &progress, commands::eval(&services.agent, &progress)).await?;
            home.write(move |tx| tx.tell(to, text)).await
        }
        Job::Propose(lessons) => reflector.propose(to, lessons).await,
        Job::DraftSkill { lesson, name, approval_request } => {
            reflector.draft_skill(*approval_request, *lesson, name.as_deref()).await
        }
        Job::Redraft { lesson, approval_request } => reflector.redraft(*approval_request, *lesson).await,
        Job::Forget => finish_forgetting(home, queued.chat).await,
        Job::Report => {
            let (file, caption) = commands::chart(home).await?;
            home.store
                .write(move |db| db.post(&Post::notice(to, caption).with_action(PostAction::SendFile(file))).map(drop))
                .await
        }
        Job::Status => {
            let (started, last_poll, servers) = (shared.started, *shared.last_poll.borrow(), services.mcp.status());
            home.write(move |tx| commands::status(tx, started, last_poll, &servers)?.send(tx, to)).await
        }
        Job::Reload => {
            let sources = services.sources.clone();
            reload(home, to, tokio::task::spawn_blocking(move || sources.load()).await??).await
        }
        Job::Maintain => {
            services.applier.apply_pending().await?;
            maintain(home).await?;
            crate::search::catch_up(home).await
        }
    }
}

/// The bot, the web tools and the MCP servers are set up once, so a change to them waits for a restart.
async fn reload(home: &Home, to: Conversation, settings: Settings) -> Result<()> {
    settings.require_model()?;
    let had_owner = home.setup().settings.owner.is_some();
    let has_owner =
        settings.owner.is_some() || home.store.read(|db| db.state::<UserId>(StateKey::Owner)).await?.is_some();
    ensure!(has_owner || !had_owner, "EXAMEN_OWNER_ID is no longer set, which would shut you out; set it again");
    let Settings { telegram, web, mcp_servers, .. } = home.setup().settings.clone();
    let kept = Settings { telegram, web, mcp_servers, ..settings.clone() };
    let fixed = |it: &Settings| (format!("{:?}", (&it.telegram, &it.web, &it.mcp_servers)), it.secrets());
    let needs_restart = fixed(&settings) != fixed(&kept);
    home.reload(kept)?;
    home.write(move |tx| {
        adopt_settings(tx, if to.is_terminal() { ProcessRole::Terminal } else { ProcessRole::Telegram })?;
        tx.tell(to, if needs_restart { say!(tx, "reload.partly") } else { say!(tx, "reload.done") })
    })
    .await
}

async fn maintain(home: &Home) -> Result<()> {
    let prune = |tx: &HomeTx| {
        tx.files.clear_scratch()?;
        tx.db.prune_updates()?;
        tx.db.prune_reminders()?;
        tx.db.prune_addresses()?;
        tx.db.prune_note_cards()?;
        tx.db.prune_recordings(tx.now - chrono::Duration::days(tx.settings.learning.recording_days.into()))
    };
    home.write(prune).await?;
    backup::snapshot(home).await
}
