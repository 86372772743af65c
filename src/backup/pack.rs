//! Writes the archive. Other work waits only while the small files are read.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use flate2::{Compression, GzBuilder, write::GzEncoder};
use tar::{Builder, Header};
use tempfile::NamedTempFile;

use super::{
    contents::{self, HomeEntry},
    disk::{io_error, open_lock, run_blocking, scratch_folder, sync_folder_of},
    manifest::{FORMAT, MANIFEST, Manifest},
};
use crate::{
    domain::{Refused, change::hash},
    store::Store,
    workspace::{ARCHIVE_MARK, DATABASE, Lock, is_archive},
};

/// A larger file is opened with the rest and read later. Examen replaces files whole, so the handle keeps its text.
const LARGE_FILE_BYTES: u64 = 4 << 20;

/// Writes the whole home but `.env` to `file`, with files and database as they were at one moment.
pub async fn pack(home: &Path, store: &Store, file: &Path) -> Result<()> {
    let root = home.to_owned();
    let target = std::path::absolute(file).map_err(io_error("write", file))?;
    let mut packer = run_blocking(move || Packer::begin(root, target)).await?;
    let reader = store.clone();
    let add_own_files = move |_: &_| {
        let moment = reader.moment()?;
        contents::own(&packer.home)?.iter().try_for_each(|item| packer.add(item, LARGE_FILE_BYTES))?;
        Ok((packer, moment))
    };
    let (packer, moment) = store.write(add_own_files).await?;
    run_blocking(move || packer.finish(|file| moment.copy_to(file))).await
}

struct Packer {
    home: PathBuf,
    target: PathBuf,
    archive: Builder<GzEncoder<NamedTempFile>>,
    postponed: Vec<(PathBuf, File)>,
    _lock: Lock,
}

impl Packer {
    fn begin(home: PathBuf, target: PathBuf) -> Result<Self> {
        let lock = open_lock(&home, "backup")?;
        lock.lock().map_err(io_error("lock", &home))?;
        let in_real_folder = || Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?));
        let target = target.canonicalize().ok().or_else(in_real_folder).unwrap_or(target);
        ensure!(
            !target.strip_prefix(&home).is_ok_and(contents::is_reserved),
            Refused(format!("{} is a name that Examen uses itself; name another file", target.display()))
        );
        let is_free = fs::metadata(&target).map_or(true, |found| found.is_file() && found.len() == 0);
        ensure!(
            is_free || is_archive(&target),
            Refused(format!("{} exists and is not a backup; name a new file", target.display()))
        );
        // The same name each time, so that a draft left by a kill is cleared away.
        let name = format!(".examen-draft-{}", hash(&home.to_string_lossy()));
        fs::remove_file(target.with_file_name(&name)).ok();
        let file = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(target.parent().unwrap_or(&target));
        let file = file.map_err(io_error("write", &target))?;
        let archive = Builder::new(GzBuilder::new().comment(ARCHIVE_MARK).write(file, Compression::fast()));
        let mut packer = Self { home, target, archive, postponed: Vec::new(), _lock: lock.into() };

        let manifest = serde_json::to_vec(&Manifest { format: FORMAT })?;
        let mut header = Header::new_gnu();
        header.set_size(manifest.len() as u64);
        header.set_mode(0o600);
        packer.archive.append_data(&mut header, MANIFEST, &*manifest).map_err(io_error("write", &packer.target))?;
        Ok(packer)
    }

    fn add(&mut self, HomeEntry { path, metadata }: &HomeEntry, postpone_from: u64) -> Result<()> {
        let place = self.home.join(path);
        let mut header = Header::new_gnu();
        header.set_metadata(metadata);
        if metadata.is_dir() {
            return self.archive.append_data(&mut header, path, io::empty()).map_err(io_error("write", &self.target));
        }
        // The settings are the one file that Examen reads through a link to anywhere.
        if metadata.is_symlink() && path != Path::new("examen.yaml") {
            let target = fs::read_link(&place).map_err(io_error("read", &place))?;
            if !contents::stays_inside(path, &target) {
                tracing::warn!("{} links to a place outside the home, and is left out of the backup", path.display());
                return Ok(());
            }
            return self.archive.append_link(&mut header, path, target).map_err(io_error("write", &self.target));
        }
        let file = match File::open(&place) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            opened => opened.map_err(io_error("read", &place))?,
        };
        if metadata.len() < postpone_from {
            return self.add_file(path, file);
        }
        self.postponed.push((path.clone(), file));
        Ok(())
    }

    fn add_file(&mut self, path: &Path, file: File) -> Result<()> {
        let metadata = file.metadata().map_err(io_error("read", path))?;
        let mut header = Header::new_gnu();
        header.set_metadata(&metadata);
        let mut bytes = file.take(metadata.len());
        self.archive.append_data(&mut header, path, &mut bytes).map_err(io_error("write", &self.target))?;
        ensure!(bytes.limit() == 0, "{} changed while it was read; try again", path.display());
        Ok(())
    }

    fn finish(mut self, copy_database_to: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let scratch = scratch_folder(&self.home)?;
        let database = &scratch.path().join("examen.db");
        copy_database_to(database)?;
        std::mem::take(&mut self.postponed).into_iter().try_for_each(|(path, file)| self.add_file(&path, file))?;
        contents::others(&self.home)?.iter().try_for_each(|item| self.add(item, u64::MAX))?;
        self.add_file(Path::new(DATABASE), File::open(database).map_err(io_error("read", database))?)?;
        let persist = || {
            let draft = self.archive.into_inner()?.finish()?;
            draft.as_file().sync_all()?;
            draft.persist(&self.target).map_err(io::Error::from)
        };
        persist().map_err(io_error("write", &self.target))?;
        sync_folder_of(&self.target);
        Ok(())
    }
}
