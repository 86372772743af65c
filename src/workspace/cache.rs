//! Remembers folder listings and what files say of themselves, so that an index costs a few `stat` calls.
//!
//! Nothing is trusted without a fresh look at its [`Mark`], so an edit by hand shows at once.

use std::{
    collections::HashMap,
    os::unix::fs::MetadataExt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::Result;

use super::files::{Files, MAX_FILE_BYTES};
use crate::{
    domain::path::HomePath,
    text::{clip, frontmatter, one_line},
};

const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_millis(2100);
const FIRST_LINE_CHARS: usize = 200;
/// Past this, what is remembered of deleted files is dropped along with the rest.
const MAX_SUMMARIES: usize = 20_000;

/// Changes whenever a file or a folder's list of names does. All zero for what is missing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct FileStamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl FileStamp {
    /// Whether the next edit must change the stamp. Within one tick of the file system's clock it need not.
    fn is_settled(self) -> bool {
        let (seconds, nanos) = self.changed;
        let tick = if nanos == 0 { COARSE_TICK } else { FINE_TICK };
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanos.try_into().unwrap_or(0));
        SystemTime::now().duration_since(UNIX_EPOCH).is_ok_and(|now| now > changed + tick)
    }
}

pub struct FileSummary {
    pub description: Option<String>,
    pub first_line: Option<String>,
    pub body_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ListingKind {
    TopicNotes,
    Skills,
}

struct Listing {
    folders: Vec<(String, FileStamp)>,
    paths: Arc<[HomePath]>,
}

pub struct Cache {
    files: Arc<Files>,
    listings: Mutex<HashMap<ListingKind, Listing>>,
    summaries: Mutex<HashMap<HomePath, (FileStamp, Arc<FileSummary>)>>,
}

impl Cache {
    pub fn new(files: Arc<Files>) -> Self {
        Self { files, listings: Mutex::default(), summaries: Mutex::default() }
    }

    /// What `list` finds. It names each folder before reading it, and isn't run again until one of them changes.
    pub fn listing(
        &self,
        shelf: ListingKind,
        list: impl FnOnce(&mut dyn FnMut(&str)) -> Result<Vec<HomePath>>,
    ) -> Result<Arc<[HomePath]>> {
        if let Some(known) = locked(&self.listings).get(&shelf)
            && known.folders.iter().all(|(folder, stamp)| self.stamp(folder) == *stamp)
        {
            return Ok(Arc::clone(&known.paths));
        }
        let mut folders = Vec::new();
        let mut settled = true;
        let paths: Arc<[HomePath]> = list(&mut |folder| {
            let stamp = self.stamp(folder);
            settled &= stamp.is_settled();
            folders.push((folder.to_owned(), stamp));
        })?
        .into();
        if settled {
            locked(&self.listings).insert(shelf, Listing { folders, paths: Arc::clone(&paths) });
        }
        Ok(paths)
    }

    /// None if the file is missing.
    pub fn summary(&self, path: &HomePath) -> Result<Option<Arc<FileSummary>>> {
        let stamp = self.stamp(path.as_str());
        if let Some((_, summary)) = locked(&self.summaries).get(path).filter(|(known, _)| *known == stamp) {
            return Ok(Some(Arc::clone(summary)));
        }
        let settled = stamp != FileStamp::default() && stamp.is_settled();
        let Some(text) = self.files.text(path.as_str(), MAX_FILE_BYTES)? else { return Ok(None) };
        let summary = Arc::new(summarise(&text));
        if settled {
            let mut summaries = locked(&self.summaries);
            if summaries.len() >= MAX_SUMMARIES {
                summaries.clear();
            }
            summaries.insert(path.clone(), (stamp, Arc::clone(&summary)));
        }
        Ok(Some(summary))
    }

    /// One system call, where going through the capability takes three. It only decides whether to read again.
    fn stamp(&self, path: &str) -> FileStamp {
        self.files.root.join(path).metadata().map_or_else(
            |_| FileStamp::default(),
            |found| FileStamp {
                inode: found.ino(),
                size: found.size(),
                modified: (found.mtime(), found.mtime_nsec()),
                changed: (found.ctime(), found.ctime_nsec()),
            },
        )
    }
}

fn summarise(text: &str) -> FileSummary {
    let document = frontmatter::parse(text);
    let mut lines = document.body.lines().map(|line| line.trim_start_matches(['#', '-', ' ']).trim());
    FileSummary {
        body_bytes: document.body.len(),
        description: document.description.as_deref().map(one_line).filter(|text| !text.is_empty()),
        first_line: lines.find(|line| !line.is_empty()).map(|line| clip(&one_line(line), FIRST_LINE_CHARS)),
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
