//! The file by which another process can tell that the daemon hears from Telegram and can use its database.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::sync::Mutex;

use crate::domain::clock::Time;

const PULSE_FILE: &str = "data/last_poll";
const HEALTHY_FOR: Duration = Duration::from_secs(120);

/// Whether a daemon on this home has had a good poll lately, and no outage since.
pub fn is_healthy(home: &Path) -> bool {
    let pulse = fs::metadata(home.join(PULSE_FILE)).and_then(|file| file.modified());
    pulse.is_ok_and(|at| at.elapsed().map_or(true, |age| age < HEALTHY_FOR))
}

/// Bad health is the absence of the file, because a full disk still lets a file be removed.
pub(super) struct Pulse {
    path: PathBuf,
    is_suspended: Mutex<bool>,
}

impl Pulse {
    pub fn of(home: &Path) -> Self {
        Self { path: home.join(PULSE_FILE), is_suspended: Mutex::new(false) }
    }

    pub async fn note_poll(&self, now: Time) {
        let is_suspended = self.is_suspended.lock().await;
        if !*is_suspended {
            let path = self.path.clone();
            let write = move || fs::write(&path, now.to_rfc3339()).or_else(|_| fs::remove_file(&path));
            let _ = tokio::task::spawn_blocking(write).await;
        }
    }

    /// No poll counts until [`Self::resume`].
    pub async fn suspend(&self) {
        *self.is_suspended.lock().await = true;
        let path = self.path.clone();
        let _ = tokio::task::spawn_blocking(move || fs::remove_file(path)).await;
    }

    pub async fn resume(&self) {
        *self.is_suspended.lock().await = false;
    }
}
