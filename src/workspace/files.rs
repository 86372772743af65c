//! The home as a capability: following links within their bounds, reading, and explaining what went wrong.

use std::{
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use anyhow::{Error, Result, anyhow, bail, ensure};
use cap_std::fs::{Dir, FileType};

use crate::domain::{
    encoding,
    path::{Area, HomePath},
};

const MIB: u64 = 1 << 20;
pub const MAX_FILE_BYTES: u64 = MIB;
/// Logs and the archive grow for years, and never go into a prompt whole.
pub const MAX_RECORD_BYTES: u64 = 64 * MIB;

/// Paths given to it are relative to the home, with `/` between their parts.
pub struct Files {
    pub dir: Dir,
    pub root: PathBuf,
}

impl Files {
    /// Where `path` really is, or would be if it were created.
    pub fn resolve(&self, path: &str) -> Result<String> {
        let mut real = PathBuf::new();
        for part in path.split('/') {
            real.push(part);
            if self.dir.symlink_metadata(&real).is_ok_and(|found| found.is_symlink()) {
                real = self.dir.canonicalize(&real).map_err(|_| {
                    anyhow!(
                        "{} is a link that is broken, absolute or leaves the home; put a copy there",
                        real.display()
                    )
                })?;
            }
        }
        match real.to_str() {
            Some(real) if real == path || may_link(path, real) => Ok(real.to_owned()),
            _ => bail!("{path} is linked to another part of the home; put a copy there"),
        }
    }

    pub fn bytes(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let real = self.resolve(path)?;
        let failed = |error| self.explain("read", path, error);
        // Asked before opening, because opening a pipe waits for ever.
        let Some(found) = unless_missing(self.dir.metadata(&real)).map_err(failed)? else { return Ok(None) };
        ensure!(found.is_file(), "{path} is not a regular file; name a file, or move this out of the way");
        ensure!(found.len() <= limit, "{path} is larger than {} MiB; shorten or split it", limit / MIB);
        let Some(file) = unless_missing(self.dir.open(&real)).map_err(failed)? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(found.len() as usize + 1);
        file.take(limit).read_to_end(&mut bytes).map_err(failed)?;
        Ok(Some(bytes))
    }

    pub fn text(&self, path: &str, limit: u64) -> Result<Option<String>> {
        let decode = |bytes: Vec<u8>| encoding::decode(&bytes).map_err(|error| anyhow!("{path}: {error:#}"));
        self.bytes(path, limit)?.map(decode).transpose()
    }

    /// The names in a folder, sorted, without hidden files and what editors leave behind.
    pub fn children(&self, folder: &str) -> Result<Vec<(String, FileType)>> {
        let failed = |error| self.explain("list", folder, error);
        let mut children = Vec::new();
        for entry in unless_missing(self.dir.read_dir(folder)).map_err(failed)?.into_iter().flatten() {
            let entry = entry.map_err(failed)?;
            let Ok(name) = entry.file_name().into_string() else { continue };

            // Some file systems don't give the type with the name.
            let listed = entry.file_type().ok().filter(|kind| *kind != FileType::unknown());
            let Some(kind) = listed.or_else(|| Some(entry.metadata().ok()?.file_type())) else { continue };
            // A note may be saved in a folder such as `C#`.
            let may_hold_notes = kind.is_dir() && folder.starts_with("memories");
            let is_leftover = name.ends_with(['~', '#', ' ']) && !may_hold_notes;
            if !name.starts_with('.') && !is_leftover {
                children.push((name, kind));
            }
        }
        children.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(children)
    }

    /// Everything below `top` but folders, sorted. `enter` is asked before each folder is read. A folder that
    /// can't be read, or is a link, is given like a file, so that reading it tells why.
    pub fn walk(&self, top: &str, mut enter: impl FnMut(&str) -> bool) -> Result<Vec<HomePath>> {
        let mut found = Vec::new();
        let mut folders = vec![top.to_owned()];
        while let Some(folder) = folders.pop() {
            if !enter(&folder) {
                continue;
            }
            let children = match self.children(&folder) {
                Ok(children) => children,
                Err(error) if folder == top => return Err(error),
                Err(_) => {
                    found.extend(HomePath::parse(&folder));
                    continue;
                }
            };
            for (name, kind) in children {
                let path = format!("{folder}/{name}");
                match HomePath::parse(&path) {
                    Ok(_) if kind.is_dir() => folders.push(path),
                    parsed => found.extend(parsed),
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// Whether the home is the project's own source checkout.
    pub fn is_checkout(&self) -> bool {
        self.dir.exists("Cargo.toml") && self.dir.exists(".git")
    }

    pub fn explain(&self, verb: &str, path: &str, error: io::Error) -> Error {
        explain(&self.root, verb, path, error)
    }
}

pub fn explain(home: &Path, verb: &str, what: &str, error: io::Error) -> Error {
    let is_there = home.exists();
    let home = home.display();
    let remedy = match error.kind() {
        // A refusal without an error number is the sandbox's, not the system's.
        ErrorKind::PermissionDenied if error.raw_os_error().is_none() => "put a copy in place of the link".into(),
        ErrorKind::PermissionDenied if !is_there => {
            format!("create it with `sudo install -d -o $(id -u) {home}`, or choose another home with --home")
        }
        ErrorKind::PermissionDenied => format!(
            "it is read-only or another user's, so run `sudo chown -R $(id -u) {home} && chmod -R u+rwX {home}`, \
             or choose another home with --home"
        ),
        ErrorKind::ReadOnlyFilesystem => format!("mount {home} writable, or choose another home with --home"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some disk space and try again".into(),
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            "move the file that stands where a folder belongs".into()
        }
        ErrorKind::ResourceBusy => "mount its folder, not the single file".into(),
        _ => format!("check {home} and the disk that it is on"),
    };
    anyhow!("can't {verb} {what}: {error}; {remedy}")
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// `text` as one part of a file's name.
pub fn plain_name(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'), "-")
}

/// Whoever may use the link must have the same rights to its target.
fn may_link(from: &str, to: &str) -> bool {
    let (Ok(from), Ok(to)) = (HomePath::parse(from), HomePath::parse(to)) else { return false };
    match from.area() {
        Area::Other => false,
        Area::Project => {
            to.as_str().starts_with("prompts/")
                && to.as_str().to_uppercase() != HomePath::system().as_str().to_uppercase()
        }
        area => area == to.area(),
    }
}
