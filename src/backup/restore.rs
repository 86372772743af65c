//! Puts a checked backup in the place of what the home holds, which is moved aside. A failure moves it all back.

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    contents::{self, HomeEntry},
    disk::{io_error, make_private_folder, open_lock, scratch_folder, sync_folder_of},
    unpack::{BackupKind, unpack},
};
use crate::{
    domain::Refused,
    store::{self, CarriedOver},
    workspace::{DATABASE, Lock, RESTORING},
};

/// The locks that a restore needs, each with what to say when another process holds it.
const REQUIRED_LOCKS: [(&str, &str); 3] = [
    ("daemon", "Examen is running on this home; stop it"),
    ("terminal", "a terminal chat is open on this home; leave it"),
    ("backup", "a backup or restore is under way on this home; let it finish"),
];

#[derive(Debug)]
pub struct Restored {
    /// What to tell the owner.
    pub lines: Vec<String>,
    /// The backup holds messages that were forgotten or made private since. Opening the home takes them back again.
    pub has_messages_to_take_back: bool,
}

/// Needs neither valid settings nor a sound database in the home.
pub fn restore(home: &Path, file: &Path) -> Result<Restored> {
    let source = File::open(file).map_err(io_error("read", file))?;
    fs::create_dir_all(home).map_err(io_error("create", home))?;
    let data = home.join("data");
    ensure!(!data.is_symlink(), Refused(format!("{} is a link; make it a folder or a mount", data.display())));
    make_private_folder(&data)?;
    let named = REQUIRED_LOCKS.iter().map(|(name, problem)| lock_exclusively(home, open_lock(home, name)?, problem));
    let _locks = named.collect::<Result<Vec<_>>>()?;
    let folder = File::open(&data).map_err(io_error("read", &data))?;
    let _folder_lock = lock_exclusively(home, folder, "another command is working on this home; let it finish")?;

    let scratch = scratch_folder(home)?;
    let kind = unpack(file, source, scratch.path())?;
    let dropped = store::prepare_restored(&scratch.path().join(DATABASE))
        .with_context(|| format!("{} can't be restored", file.display()))?;

    let marker = home.join(RESTORING);
    let was_interrupted = marker.exists();
    let mut swap = FileSwap { home, first_aside: mark_restoring(home, &marker)?, moves: Vec::new() };
    let unmark = || fs::remove_file(&marker).map(|()| sync_folder_of(&marker));
    let carried = match swap.run(scratch.path(), &kind) {
        Ok(carried) => carried,
        Err(error) => {
            return Err(match swap.undo().and_then(|()| if was_interrupted { Ok(()) } else { unmark() }) {
                Ok(()) if !was_interrupted => error.context("nothing was restored"),
                _ => error.context(format!(
                    "the restore stopped halfway, with files in {}; run it again",
                    swap.asides_in_words()
                )),
            });
        }
    };

    unmark().map_err(io_error("remove", &marker))?;

    let what = if kind == BackupKind::Database { "the database of " } else { "" };
    let mut lines = vec![format!("Restored {what}{} from {}.", home.display(), file.display())];
    if swap.asides().next().is_some() {
        lines.push(format!(
            "What it replaced is in {}; delete that when you no longer need it.",
            swap.asides_in_words()
        ));
    }
    if dropped > 0 {
        lines.push(format!("Messages that were waiting at the time ({dropped}) will not be answered or sent."));
    }
    lines.push(match carried.is_complete {
        true => "Whoever the replaced home had shut out stays out, and what it had forgotten stays forgotten.".into(),
        false => "Repeat any /deny, /policy, /private or /forget that came after the backup.".into(),
    });
    if !home.join(".env").exists() {
        lines.push("A backup leaves out .env: copy yours into the home, or run `examen init`.".into());
    }
    Ok(Restored { lines, has_messages_to_take_back: carried.has_messages_to_take_back })
}

fn lock_exclusively(home: &Path, lock: File, problem: &str) -> Result<Lock> {
    match lock.try_lock() {
        Ok(()) => Ok(lock.into()),
        // Some file systems lock no folder.
        Err(TryLockError::Error(_)) if lock.metadata()?.is_dir() => Ok(lock.into()),
        Err(TryLockError::WouldBlock) => bail!(Refused(format!("{problem}, then restore"))),
        Err(TryLockError::Error(error)) => Err(io_error("lock", home)(error)),
    }
}

fn aside(home: &Path, number: u32) -> PathBuf {
    home.join(format!("data/{}{number}", contents::REPLACED_PREFIX))
}

/// Writes the number of the first folder for what is replaced into the marker, unless a restore that was cut off has.
fn mark_restoring(home: &Path, marker: &Path) -> Result<u32> {
    if let Some(number) = fs::read_to_string(marker).ok().and_then(|text| text.parse().ok()) {
        return Ok(number);
    }
    let data = home.join("data");
    let names = fs::read_dir(&data).map_err(io_error("read", &data))?.flatten().map(|entry| entry.file_name());
    let taken = names.filter_map(|name| name.to_str()?.strip_prefix(contents::REPLACED_PREFIX)?.parse::<u16>().ok());
    let number = u32::from(taken.max().unwrap_or(0)) + 1;
    let write = || {
        let mut draft = tempfile::Builder::new().prefix(".examen-").tempfile_in(&data)?;
        draft.write_all(number.to_string().as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(marker).map_err(std::io::Error::from)
    };
    write().map_err(io_error("write", marker))?;
    sync_folder_of(marker);
    Ok(number)
}

/// Moves file by file, because any folder of the home may be a mount.
struct FileSwap<'a> {
    home: &'a Path,
    /// The number of the first folder that holds what this restore replaced, in this try or in one that was cut off.
    first_aside: u32,
    moves: Vec<(PathBuf, PathBuf)>,
}

impl FileSwap<'_> {
    fn asides(&self) -> impl Iterator<Item = PathBuf> {
        (self.first_aside..u32::MAX).map(|number| aside(self.home, number)).take_while(|folder| folder.exists())
    }

    fn asides_in_words(&self) -> String {
        self.asides().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" and ")
    }

    fn run(&mut self, staged: &Path, kind: &BackupKind) -> Result<CarriedOver> {
        for suffix in ["", "-wal", "-shm", "-journal"] {
            self.set_aside(Path::new(&format!("{DATABASE}{suffix}")))?;
        }
        let replaced: Vec<_> = self.asides().map(|folder| folder.join(DATABASE)).filter(|it| it.is_file()).collect();
        let carried = store::carry_over(&replaced, &staged.join(DATABASE))?;
        let old = if *kind == BackupKind::WholeHome { contents::own(self.home)? } else { Vec::new() };
        for HomeEntry { path, metadata } in old.iter().rev() {
            if !metadata.is_dir() {
                self.set_aside(path)?;
            } else if path.components().count() > 1 && !staged.join(path).is_dir() {
                // One that still holds something, such as snapshots, stays.
                fs::remove_dir(self.home.join(path)).ok();
            }
        }
        let mut new = contents::all(staged)?;
        let secrets = contents::secrets(self.home);
        new.retain(|item| !contents::is_source(self.home, &item.path) && secrets.as_ref() != Some(&item.path));
        // The database comes last, so that it never stands beside the wrong files.
        new.sort_by_key(|item| item.path == Path::new(DATABASE));
        for HomeEntry { path, metadata } in &new {
            let place = self.home.join(path);
            if metadata.is_dir() && fs::symlink_metadata(&place).is_ok_and(|found| found.is_dir()) {
                continue;
            }
            self.set_aside(path)?;
            if metadata.is_dir() {
                fs::create_dir(&place).map_err(io_error("create", &place))?;
            } else {
                self.move_and_record(staged.join(path), place)?;
            }
        }
        let mut changed: Vec<_> = self.moves.iter().map(|(_, to)| to).collect();
        changed.dedup_by_key(|path| path.parent());
        for path in changed {
            sync_folder_of(path);
        }
        Ok(carried)
    }

    fn set_aside(&mut self, path: &Path) -> Result<()> {
        let place = self.home.join(path);
        if fs::symlink_metadata(&place).is_err() {
            return Ok(());
        }
        // After an interrupted restore, old files join those set aside already. What that restore had put in place
        // goes to the next free folder.
        let is_free = |folder: &PathBuf| {
            fs::symlink_metadata(folder.join(path)).is_err_and(|it| it.kind() == ErrorKind::NotFound)
        };
        let mut folders = (self.first_aside..u32::MAX).map(|number| aside(self.home, number));
        let folder = folders
            .find(|folder| !folder.exists() || is_free(folder))
            .context("no folder is left for what is replaced")?;
        make_private_folder(&folder)?;
        self.move_and_record(place, folder.join(path))
    }

    fn move_and_record(&mut self, from: PathBuf, to: PathBuf) -> Result<()> {
        relocate(&from, &to).map_err(io_error("move", &from))?;
        self.moves.push((from, to));
        Ok(())
    }

    fn undo(&self) -> std::io::Result<()> {
        self.moves.iter().rev().try_for_each(|(from, to)| {
            // Empty folders of the backup may stand where a file was.
            for item in contents::all(from).unwrap_or_default().iter().rev() {
                fs::remove_dir(from.join(&item.path)).ok();
            }
            fs::remove_dir(from).ok();
            relocate(to, from)
        })
    }
}

fn relocate(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        renamed => return renamed,
    }
    let metadata = fs::symlink_metadata(from)?;
    let copy = || {
        if metadata.is_symlink() {
            return symlink(fs::read_link(from)?, to);
        }
        fs::copy(from, to)?;
        let copy = File::open(to)?;
        metadata.modified().and_then(|time| copy.set_modified(time)).ok();
        copy.sync_all()
    };
    let copied = copy().inspect(|()| sync_folder_of(to));
    copied.and_then(|()| fs::remove_file(from)).inspect_err(|_| drop(fs::remove_file(to)))
}
