//! The log of the latest import, which names each thing that its summary only counts.

use std::path::PathBuf;

use anyhow::Result;

use super::{files::MAX_RECORD_BYTES, handle::Workspace};

const LOG: &str = "data/import.log";

impl Workspace {
    /// Returns where it is.
    pub fn write_import_log(&self, text: &str) -> Result<PathBuf> {
        self.files.writer()?.write(LOG, text, MAX_RECORD_BYTES)?;
        Ok(self.root().join(LOG))
    }
}
