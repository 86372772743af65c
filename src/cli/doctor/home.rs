//! The checks that need no network: the home, its disk, `.env`, the database, prompts, skills and the snapshots.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use anyhow::{Result, ensure};
use rustix::fs::{Access, access};

use super::diagnosis::{Diagnosis, DiagnosisStatus};
use crate::{
    backup::latest_snapshot,
    config::Settings,
    domain::{clock::Time, path::HomePath},
    store,
    store::StoredSetup,
    workspace::{DATABASE, Workspace, ensure_whole, has_database},
};

const TOO_LITTLE_MIB: u64 = 20;
const LITTLE_MIB: u64 = 500;

/// Also returns what the database adds to the settings.
pub(super) fn examine(home: &Path) -> (Vec<Diagnosis>, StoredSetup) {
    if home.try_exists().is_ok_and(|exists| !exists) {
        let detail = format!("{} doesn't exist yet; `examen init` makes it, and --home names another", home.display());
        return (vec![Diagnosis::new("home", DiagnosisStatus::Warning, detail)], StoredSetup::default());
    }
    let (writable, files) = match Workspace::open(home) {
        Ok((files, _)) => (Ok(format!("{} is writable", home.display())), Some(files)),
        Err(error) => (Err(error), None),
    };
    let mut findings = vec![Diagnosis::of("home", writable)];
    findings.extend(disk(home));
    findings.extend(secrets(&home.join(".env")));
    let mut stored = StoredSetup::default();
    if files.is_some() || has_database(home) {
        findings.push(Diagnosis::of("database", database(&home.join(DATABASE), &mut stored)));
    }
    findings.extend(files.iter().map(|files| Diagnosis::of("prompts", prompts(files))));
    findings.extend(files.iter().flat_map(skills));
    (findings, stored)
}

/// `data/` may be on another disk than the rest.
fn disk(home: &Path) -> Option<Diagnosis> {
    let free_mib =
        |folder: &Path| rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >> 20);
    let folders = [home.to_owned(), home.join("data")];
    let (free, folder) = folders.iter().filter_map(|folder| Some((free_mib(folder)?, folder))).min()?;
    let low = format!("only {free} MiB are free for {}; free some space", folder.display());
    Some(match free {
        ..TOO_LITTLE_MIB => Diagnosis::new("disk", DiagnosisStatus::Failed, low),
        TOO_LITTLE_MIB..LITTLE_MIB => Diagnosis::new("disk", DiagnosisStatus::Warning, low),
        _ => Diagnosis::new("disk", DiagnosisStatus::Ok, format!("{:.1} GiB free", free as f64 / 1024.0)),
    })
}

/// Its group may read it: that is how the container's user reaches a file of root's.
fn secrets(path: &Path) -> Option<Diagnosis> {
    let mode = fs::metadata(path).ok()?.permissions().mode();
    let private = || {
        ensure!(mode & 0o006 == 0, "it is open to every user of this machine; run `chmod o-rw {}`", path.display());
        Ok("private".into())
    };
    Some(Diagnosis::of(".env", private()))
}

fn database(path: &Path, stored: &mut StoredSetup) -> Result<String> {
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Ok("none yet; the first start makes it".into());
    }
    let condition = store::examine(path)?;
    *stored = condition.stored;
    let upgrade = if condition.outdated { "; the next start upgrades it" } else { "" };
    Ok(format!("sound, format {}{upgrade}", condition.format))
}

/// No turn can begin without them.
fn prompts(files: &Workspace) -> Result<String> {
    [HomePath::system(), HomePath::project(), HomePath::advice()]
        .iter()
        .try_for_each(|path| files.read(path).map(drop))?;
    Ok("readable".into())
}

fn skills(files: &Workspace) -> Vec<Diagnosis> {
    let skills = match files.all_skills() {
        Ok(skills) => skills,
        Err(error) => return vec![Diagnosis::of("skills", Err(error))],
    };
    let (off, skills): (Vec<_>, Vec<_>) = skills.into_iter().partition(|skill| skill.off);
    let working = skills.iter().filter(|skill| skill.description.is_some()).count();
    let off = if off.is_empty() { String::new() } else { format!(", {} switched off", off.len()) };
    let problems = skills.into_iter().filter_map(|skill| {
        let status = if skill.description.is_some() { DiagnosisStatus::Warning } else { DiagnosisStatus::Failed };
        Some(Diagnosis::new(&format!("skill {}", skill.name), status, skill.problem?))
    });
    [Diagnosis::new("skills", DiagnosisStatus::Ok, format!("{working} in use{off}"))]
        .into_iter()
        .chain(problems)
        .collect()
}

pub(super) fn snapshots(settings: &Settings, now: Time) -> Diagnosis {
    let (folder, today) = (settings.backup_folder(), now.with_timezone(&settings.timezone).date_naive());
    if let Err(error) = ensure_whole(&settings.home, &folder) {
        return Diagnosis::of("snapshots", Err(error));
    }
    let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    let (writable, shown) = (nearest.is_dir() && access(nearest, Access::WRITE_OK).is_ok(), folder.display());
    let (status, detail) = match latest_snapshot(&folder, today) {
        _ if settings.backups.keep == 0 => (DiagnosisStatus::Ok, "switched off".into()),
        _ if !writable => {
            (DiagnosisStatus::Failed, format!("{shown} can't be written; name another in backups.folder"))
        }
        Ok(Some(day)) if (today - day).num_days() > 1 => (
            DiagnosisStatus::Warning,
            format!("the latest in {shown} is of {day}; one is taken each night while Examen runs"),
        ),
        Ok(Some(day)) => (DiagnosisStatus::Ok, format!("the latest in {shown} is of {day}")),
        _ => (DiagnosisStatus::Ok, format!("none yet in {shown}")),
    };
    Diagnosis::new("snapshots", status, detail)
}
