//! The sites and tools to which the owner has said "Always". Each holds in the chat where it was asked for.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    domain::{conversation::Scope, ids::ChatId},
    store::{
        Db,
        sql::{self, Json},
    },
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Permit {
    /// A host, with its port if that is not the usual one.
    Site(String),
    Tool(String),
}

impl Permit {
    pub fn for_site(url: &url::Url) -> Self {
        Self::Site(url[url::Position::BeforeHost..url::Position::AfterPort].into())
    }

    pub fn name(&self) -> &str {
        let (Self::Site(name) | Self::Tool(name)) = self;
        name
    }
}

impl Db {
    pub fn has_permit(&self, scope: Scope, permit: &Permit) -> Result<bool> {
        Ok(self
            .count("SELECT count(*) FROM permits WHERE chat_id = ? AND subject = ?", (scope.chat(), Json(permit)))?
            > 0)
    }

    /// Returns its row.
    pub fn add_permit(&self, scope: Scope, permit: &Permit) -> Result<i64> {
        self.insert("INSERT OR REPLACE INTO permits (chat_id, subject) VALUES (?, ?)", (scope.chat(), Json(permit)))
    }

    /// Each with its row, and its chat unless that is the owner's own.
    pub fn permits(&self) -> Result<Vec<(i64, Option<ChatId>, Permit)>> {
        self.all("SELECT id, nullif(chat_id, 0), subject FROM permits ORDER BY id", [], |row| {
            Ok((row.get(0)?, row.get(1)?, sql::json(row, "subject")?))
        })
    }

    pub fn revoke_permit(&self, row: i64) -> Result<Option<Permit>> {
        self.one("DELETE FROM permits WHERE id = ? RETURNING subject", [row], |row| sql::json(row, "subject"))
    }

    /// Notes what "Always" would permit for a call that is about to wait.
    pub fn offer_permit(&self, call: i64, permit: &Permit) -> Result<()> {
        self.run("UPDATE tool_calls SET subject = ? WHERE id = ?", (Json(permit), call)).map(drop)
    }

    /// With the chat of that call.
    pub fn offered_permit(&self, call: i64) -> Result<Option<(ChatId, Permit)>> {
        self.one(
            "SELECT chat_id, subject FROM tool_calls JOIN turns ON turns.id = turn_id
             WHERE tool_calls.id = ? AND subject NOTNULL",
            [call],
            |row| Ok((row.get(0)?, sql::json(row, "subject")?)),
        )
    }
}
