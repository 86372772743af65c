//! What is imported, seen as one tree of files: a folder, a zip archive or a single file. No link is followed.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::{self, File},
    io::{BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use zip::ZipArchive;

use crate::domain::encoding;

const MAX_ARCHIVE_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SourceKind {
    File,
    Folder,
    /// Or a socket, a pipe or a device.
    Link,
}

#[derive(Debug, Clone)]
pub struct SourceEntry {
    /// From the top of the tree, with `/` between its parts.
    pub path: String,
    pub kind: SourceKind,
    pub size: u64,
}

impl SourceEntry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The name as layouts are compared by it.
    pub fn lowercase_name(&self) -> String {
        self.name().to_lowercase()
    }

    pub fn is_prose(&self) -> bool {
        let name = self.lowercase_name();
        [".md", ".markdown", ".txt"].iter().any(|ending| name.ends_with(ending))
    }
}

enum SourceStorage {
    Folder,
    OneFile(SourceEntry),
    Archive {
        archive: RefCell<ZipArchive<BufReader<File>>>,
        /// Each folder's entries, by their paths.
        folders: BTreeMap<String, BTreeMap<String, SourceEntry>>,
    },
}

pub struct SourceTree {
    /// The folder or the archive; for a single file, its folder.
    pub root: PathBuf,
    storage: SourceStorage,
}

impl SourceTree {
    /// `path` is canonical.
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        if path.is_dir() {
            return Ok(Self { root: path.to_owned(), storage: SourceStorage::Folder });
        }
        ensure!(path.is_file(), "{shown} is not a regular file; name an export or a folder");
        let file = File::open(path).with_context(|| format!("can't read {shown}; check its permissions"))?;
        let mut mark = Vec::new();
        (&file).take(2).read_to_end(&mut mark)?;
        if mark == b"PK" {
            let storage = list_archive(file).with_context(|| format!("{shown} is a damaged zip; download it again"))?;
            return Ok(Self { root: path.to_owned(), storage });
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let entry = SourceEntry { path: name, kind: SourceKind::File, size: file.metadata()?.len() };
        Ok(Self { root: path.parent().unwrap_or(path).to_owned(), storage: SourceStorage::OneFile(entry) })
    }

    pub fn only_file(&self) -> Option<&SourceEntry> {
        if let SourceStorage::OneFile(entry) = &self.storage { Some(entry) } else { None }
    }

    /// Sorted by name. The top is `""`.
    pub fn children(&self, folder: &str) -> Result<Vec<SourceEntry>> {
        match &self.storage {
            SourceStorage::OneFile(entry) => Ok(vec![entry.clone()]),
            SourceStorage::Archive { folders, .. } => {
                Ok(folders.get(folder).into_iter().flat_map(BTreeMap::values).cloned().collect())
            }
            SourceStorage::Folder => {
                list_folder(&self.root.join(folder), folder).context("it can't be listed; check its permissions")
            }
        }
    }

    /// None inside an archive.
    pub fn on_disk(&self, entry: &SourceEntry) -> Option<PathBuf> {
        (!matches!(self.storage, SourceStorage::Archive { .. })).then(|| self.root.join(&entry.path))
    }

    pub fn stream<T>(&self, entry: &SourceEntry, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        if let SourceStorage::Archive { archive, .. } = &self.storage {
            let mut archive = archive.borrow_mut();
            let mut file = archive.by_name(&entry.path).context("it can't be unpacked; unpack the zip yourself")?;
            return read(&mut file);
        }
        read(&mut File::open(self.root.join(&entry.path)).context("it can't be read; check its permissions")?)
    }

    /// The whole file as clean text, however it was saved.
    pub fn text(&self, entry: &SourceEntry, max_bytes: u64) -> Result<String> {
        let mut bytes = Vec::new();
        self.stream(entry, |file| file.take(max_bytes + 1).read_to_end(&mut bytes).context("it can't be read"))?;
        ensure!(bytes.len() as u64 <= max_bytes, "it is larger than {} MiB; split it", max_bytes >> 20);
        // Text pasted from a PDF has zero bytes, and so has a file that was being written during a crash.
        if entry.is_prose() && Encoding::for_bom(&bytes).is_none_or(|(found, _)| found == UTF_8) && bytes.contains(&0) {
            bytes.retain(|byte| *byte != 0);
            let controls = bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
            ensure!(controls * 20 <= bytes.len(), "this is not a text file; save it as UTF-8 text");
        }
        encoding::decode(&bytes)
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

fn list_folder(on_disk: &Path, folder: &str) -> Result<Vec<SourceEntry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(on_disk)? {
        let entry = entry?;
        // The other assistant may still be running, and removing its temporary files.
        let Ok(found) = entry.metadata() else { continue };
        let kind = match found.file_type() {
            kind if kind.is_dir() => SourceKind::Folder,
            kind if kind.is_file() => SourceKind::File,
            _ => SourceKind::Link,
        };
        entries.push(SourceEntry { path: join(folder, &entry.file_name().to_string_lossy()), kind, size: found.len() });
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

fn list_archive(file: File) -> Result<SourceStorage> {
    let mut archive = ZipArchive::new(BufReader::new(file))?;
    let mut folders = BTreeMap::<String, BTreeMap<String, SourceEntry>>::new();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index)?;
        let name = file.name()?.into_owned();
        if file.is_dir() || name.starts_with("__MACOSX/") {
            continue;
        }
        ensure!(name.split('/').count() <= MAX_ARCHIVE_DEPTH, "its folders are nested too deeply");
        let kind = if file.is_symlink() { SourceKind::Link } else { SourceKind::File };
        let mut entry = SourceEntry { path: name, kind, size: file.size() };
        // An archive need not list its folders.
        while !entry.path.is_empty() {
            let folder = entry.path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
            folders.entry(folder.clone()).or_default().insert(entry.path.clone(), entry);
            entry = SourceEntry { path: folder, kind: SourceKind::Folder, size: 0 };
        }
    }
    Ok(SourceStorage::Archive { archive: RefCell::new(archive), folders })
}
