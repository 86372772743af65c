//! Failures of the database itself, and their remedies.

use rusqlite::ErrorCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Outage {
    DiskFull,
    /// The system refused a read or a write, which it also does on some full disks.
    DiskError,
    ReadOnly,
    Locked,
    Damaged,
}

impl Outage {
    pub(super) fn of(error: &anyhow::Error) -> Option<Self> {
        match error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()? {
            ErrorCode::DiskFull => Some(Self::DiskFull),
            ErrorCode::SystemIoFailure => Some(Self::DiskError),
            ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied => Some(Self::ReadOnly),
            ErrorCode::DatabaseBusy => Some(Self::Locked),
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Some(Self::Damaged),
            _ => None,
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::DiskFull => "the disk is full; free some space",
            Self::DiskError => "the database can't be written; check the disk and its free space",
            Self::ReadOnly => "the database can't be written; make the home's data folder writable for this user",
            Self::Locked => "another program holds the database; close it",
            Self::Damaged => "the database is damaged; bring back a snapshot with `examen restore`",
        }
    }
}

/// Whether the database itself failed, so that the same work may succeed later.
pub fn is_outage(error: &anyhow::Error) -> bool {
    Outage::of(error).is_some()
}

pub(super) fn explain(error: anyhow::Error) -> anyhow::Error {
    match Outage::of(&error) {
        Some(outage) => error.context(outage.remedy()),
        None => error,
    }
}

/// Logs any failure but an outage, which is passed on so that the work is tried again.
pub fn log_unless_outage<T>(result: anyhow::Result<T>, what: &str) -> anyhow::Result<Option<T>> {
    match result {
        Err(error) if is_outage(&error) => Err(error),
        result => Ok(result.inspect_err(|error| tracing::warn!("{what}: {error:#}")).ok()),
    }
}
