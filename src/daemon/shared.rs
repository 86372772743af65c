//! What the engine and its workers both use.

use anyhow::Result;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{channel::Channel, services::Services};
use crate::{
    access,
    config::Choices,
    domain::{clock::Time, work::ProcessRole},
    home::HomeTx,
    reminders::scheduler,
};

/// What every worker shares.
pub(super) struct Shared {
    pub services: Services,
    pub channel: Channel,
    pub stopping: CancellationToken,
    /// Held while a guest's task runs, so that a crowd of them can't occupy the model.
    pub guests_task: tokio::sync::Mutex<()>,
    pub started: Time,
    pub last_poll: watch::Sender<Option<Time>>,
}

/// Brings what is stored in line with the settings. A terminal beside the daemon may have other ones, and leaves it be.
pub(super) fn adopt_settings(tx: &HomeTx, role: ProcessRole) -> Result<()> {
    if role == ProcessRole::Terminal && !tx.owner_conversation()?.is_terminal() {
        return Ok(());
    }
    if role == ProcessRole::Telegram {
        access::drop_outranked_policy(tx)?;
    }
    tx.choose(Choices::still_standing)?;
    scheduler::install_builtins(tx)
}
