//! Single values that outlive a restart.

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

use super::{sql::Json, transaction::Db};

#[derive(Debug, Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StateKey {
    /// The owner found by pairing.
    Owner,
    /// The access policy chosen with /policy.
    Policy,
    /// The model and the time zone that were chosen in chat.
    Choices,
    /// The names that /model showed last.
    ListedModels,
    /// For each chat, the day on which the owner was told that Telegram refuses its messages.
    RefusingChats,
    /// Pairs of a supergroup's id and the id that it had as a group.
    FormerIds,
    Paused,
    /// The last failure of the model that the owner was told of.
    ModelTrouble,
    /// Recordings up to this turn have expired.
    PrunedTo,
    /// Messages up to this row are in the search index.
    IndexedTo,
    /// When this database came out of a backup, in Unix time.
    RestoredAt,
    /// When the schedule was last looked at, by which a clock that was set back is noticed.
    ScheduledAt,
    /// The first turn of the reflection that is under way, or that a kill cut off.
    ReflectionFrom,
    /// The number of the last entry in the daily logs.
    SightingsLogged,
    /// A command of the shell that failed after it had stored its decision, and that decision.
    UnreportedDecision,
    /// When the database was last tried after an outage.
    ProbedAt,
    /// When a turn was last taken up again.
    ResumedAt,
    /// The turn whose 👎 the owner was last asked about.
    AskedWhatWasWrong,
}

impl Db {
    pub fn state<T: DeserializeOwned>(&self, key: StateKey) -> Result<Option<T>> {
        let value = self.value::<Json<T>>("SELECT value FROM state WHERE key = ?", [<&str>::from(key)])?;
        Ok(value.map(|json| json.0))
    }

    pub fn set_state(&self, key: StateKey, value: impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", (<&str>::from(key), Json(value))).map(drop)
    }

    pub fn clear_state(&self, key: StateKey) -> Result<()> {
        self.run("DELETE FROM state WHERE key = ?", [<&str>::from(key)]).map(drop)
    }
}
