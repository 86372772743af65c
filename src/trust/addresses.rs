//! The web addresses that a chat's model did not make up: those that a person typed, a search found or a page links to.
//! Such an address can't hold a secret. Only its hash is kept.

use std::collections::BTreeSet;

use anyhow::Result;
use sha2::{Digest, Sha256};
use url::{Position, Url};

use crate::{
    domain::conversation::Scope,
    store::{Db, sql::At},
    web::parse_address,
};

const KEPT_FOR: chrono::Duration = chrono::Duration::days(90);
/// Of one page or message.
const MAX_NOTED: usize = 2000;
const MAX_PER_CHAT: u32 = 50_000;

/// The scheme, `www.`, a last slash and the fragment make no difference, since people and models leave them out.
fn hash_of(url: &Url) -> i64 {
    let sent = &url[Position::BeforeUsername..Position::AfterQuery];
    let sent = sent.strip_prefix("www.").unwrap_or(sent);
    let digest = Sha256::digest(sent.strip_suffix('/').unwrap_or(sent));
    i64::from_le_bytes(std::array::from_fn(|n| digest[n]))
}

pub fn is_same_address(written: &str, url: &Url) -> bool {
    parse_address(written).is_ok_and(|it| hash_of(&it) == hash_of(url))
}

impl Db {
    pub fn note_addresses(&self, scope: Scope, addresses: &[String]) -> Result<()> {
        for url in addresses.iter().take(MAX_NOTED).filter_map(|address| parse_address(address).ok()) {
            // Models leave out a query that only tracks.
            let mut bare = url.clone();
            bare.set_query(None);
            for hash in BTreeSet::from([hash_of(&url), hash_of(&bare)]) {
                self.run(
                    "INSERT OR REPLACE INTO known_addresses VALUES (?, ?, ?)",
                    (scope.chat(), hash, self.stamp()),
                )?;
            }
        }
        if addresses.len() > 1 {
            self.run(
                "DELETE FROM known_addresses WHERE chat_id = ?1 AND seen_at <
                 (SELECT seen_at FROM known_addresses WHERE chat_id = ?1 ORDER BY seen_at DESC LIMIT 1 OFFSET ?2)",
                (scope.chat(), MAX_PER_CHAT),
            )?;
        }
        Ok(())
    }

    pub fn is_known_address(&self, scope: Scope, address: &str) -> Result<bool> {
        let Ok(url) = parse_address(address) else { return Ok(false) };
        Ok(self.count(
            "SELECT count(*) FROM known_addresses WHERE chat_id = ? AND hash = ?",
            (scope.chat(), hash_of(&url)),
        )? > 0)
    }

    pub fn prune_addresses(&self) -> Result<()> {
        self.run("DELETE FROM known_addresses WHERE seen_at < ?", [At(self.now() - KEPT_FOR)]).map(drop)
    }
}
