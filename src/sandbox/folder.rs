//! The private folder of one script: what goes in, what comes out, and its removal. All here blocks.

use std::{
    fs::{self, DirBuilder, Metadata, OpenOptions, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Component, Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};

/// Where the script starts, and leaves its results.
pub const WORK: &str = "work";
/// Its `HOME` and `TMPDIR`, so that caches aren't taken for results.
pub const SCRATCH: &str = "scratch";
pub const MAX_ENTRIES: usize = 10_000;
pub const MAX_RESULT_FILES: usize = 20;
pub const MAX_RESULT_MB: u64 = 50;

const PREFIX: &str = "examen-run-";
/// Far longer than any script runs.
const LEFTOVER_AGE: Duration = Duration::from_secs(600);

pub type NamedFile = (String, Vec<u8>);

pub fn create(files: &[NamedFile]) -> Result<PathBuf> {
    let private = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir();
    let folder = folder.context("no temporary folder can be made; set TMPDIR to a writable one")?;
    let mut folders = DirBuilder::new();
    folders.recursive(true).mode(0o700);
    folders.create(folder.path().join(SCRATCH))?;
    let work = folder.path().join(WORK);
    folders.create(&work)?;
    for (name, bytes) in files {
        let is_inside = Path::new(name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        ensure!(is_inside, "{name} would lie outside the command's folder; give it a plain name");
        let path = work.join(name);
        let copy = || {
            folders.create(path.parent().unwrap_or(&work))?;
            OpenOptions::new().write(true).create(true).truncate(true).mode(0o700).open(&path)?.write_all(bytes)
        };
        copy().with_context(|| format!("{name} can't be copied into the command's folder"))?;
    }
    Ok(folder.keep())
}

/// All that is inside, the shallowest first, without following links. What vanishes meanwhile is skipped.
pub fn entries(root: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut found = vec![(root.to_owned(), root.symlink_metadata()?)];
    let mut next = 0;
    while let Some((path, metadata)) = found.get(next) {
        next += 1;
        if !metadata.is_dir() {
            continue;
        }
        let mut inside = Vec::new();
        for entry in unless_gone(fs::read_dir(path))?.into_iter().flatten() {
            let Some(entry) = unless_gone(entry)? else { break };
            inside.extend(unless_gone(entry.metadata())?.map(|metadata| (entry.path(), metadata)));
            if found.len() + inside.len() > MAX_ENTRIES {
                return Err(io::Error::other("there are too many"));
            }
        }
        inside.sort_by(|a, b| a.0.cmp(&b.0));
        found.extend(inside);
    }
    Ok(found)
}

fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The regular files that are new or changed, and the names of those that didn't fit. The script has ended.
pub fn results(folder: &Path, given: &[NamedFile]) -> io::Result<(Vec<NamedFile>, Vec<String>)> {
    let work = folder.join(WORK);
    let mut files = Vec::new();
    let mut left_out = Vec::new();
    let mut room = MAX_RESULT_MB << 20;
    for (path, metadata) in entries(&work)?.into_iter().filter(|(_, metadata)| metadata.is_file()) {
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        let is_as_given = |(name, bytes): &NamedFile| {
            work.join(name) == path
                && bytes.len() as u64 == metadata.len()
                && fs::read(&path).is_ok_and(|now| now == *bytes)
        };
        if given.iter().any(is_as_given) {
            continue;
        }
        let name = path.strip_prefix(&work).unwrap_or(&path).to_string_lossy().into_owned();
        if files.len() < MAX_RESULT_FILES && metadata.len() <= room {
            room -= metadata.len();
            files.push((name, fs::read(&path)?));
        } else {
            left_out.push(name);
        }
    }
    Ok((files, left_out))
}

/// `remove_dir_all` gives up on a read-only folder and on a very deep tree, and a script can leave either.
pub fn remove(folder: &Path) {
    let _ = Command::new("/bin/sh")
        .args(["-c", r#"chmod -R u+rwx "$0"; rm -rf "$0""#])
        .arg(folder)
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

/// Removes the folders of scripts whose supervisor was killed along with Examen.
pub fn remove_leftovers() {
    let is_leftover = |metadata: Metadata| {
        metadata.is_dir()
            && metadata.uid() == rustix::process::geteuid().as_raw()
            && metadata.modified().is_ok_and(|made| made.elapsed().is_ok_and(|age| age > LEFTOVER_AGE))
    };
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.metadata().is_ok_and(is_leftover) {
            remove(&entry.path());
        }
    }
}
