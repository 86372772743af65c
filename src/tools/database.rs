//! Read-only SQL, which sees across chats and so is for the owner's DM and the reflection alone.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Rights, Toolbox};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Query {
    sql: String,
}

pub fn add(tools: &mut Toolbox, store: Store) {
    tools.add("database_query", Rights::ALWAYS.owner_alone(), move |caller: Arc<Caller>, given: Query| {
        let store = store.clone();
        async move {
            // Those two hold forwards, imports and what other people said.
            if ["messages", "tool_calls"].iter().any(|view| given.sql.to_lowercase().contains(view)) {
                let turn = caller.turn.id;
                store.write(move |db| db.mark_outside(turn)).await?;
            }
            store.query(given.sql, caller.sight()).await
        }
    });
}
