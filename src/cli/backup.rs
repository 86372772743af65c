//! `examen backup` and `examen restore`. They need no valid settings, so they work on a home that is in trouble.

use std::{path::Path, sync::Arc};

use anyhow::{Result, ensure};

use super::{
    opening::{open, settings},
    output::print,
};
use crate::{
    backup::{self, pack},
    config::{DEFAULT_BACKUPS, Sources},
    domain::{Refused, clock::SystemClock},
    store::Store,
    workspace::{DATABASE, ensure_whole, has_database},
};

pub async fn backup(sources: &Sources, file: &Path) -> Result<()> {
    let home = sources.home()?;
    ensure!(file != "-", Refused("a backup can't go to standard output; name a file".into()));
    let copies = settings(sources).map_or_else(|_| home.join(DEFAULT_BACKUPS), |it| it.backup_folder());
    ensure_whole(&home, &copies)?;
    // A mistyped home must not take the place of a good backup.
    let is_home = has_database(&home) || (home.join("prompts").is_dir() && !file.exists());
    ensure!(is_home, Refused(format!("{} has nothing to back up; name the home with --home", home.display())));

    let home = home.canonicalize()?;
    std::fs::create_dir_all(home.join("data"))?;
    pack(&home, &Store::open(&home.join(DATABASE), &copies, Arc::new(SystemClock))?, file).await?;
    print(&format!("Saved {} to {}. It leaves out .env, so keep a copy of that too.", home.display(), file.display()))
}

pub async fn restore(sources: &Sources, file: &Path) -> Result<()> {
    let restored = backup::restore(&sources.home()?, file)?;
    print(&restored.lines.join("\n"))?;
    if restored.has_messages_to_take_back
        && let Err(error) = open(sources).await
    {
        print(&format!("What was forgotten since the backup is erased once Examen can start: {error:#}"))?;
    }
    Ok(())
}
