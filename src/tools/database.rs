//! Read-only SQL, which sees across chats and so is for the owner's DM and the reflection alone.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Rights, Toolbox};
use crate::{
    domain::work::TurnOrigin,
    store::{Sight, Store},
};

#[derive(Deserialize, JsonSchema)]
struct Query {
    sql: String,
}

pub fn add(tools: &mut Toolbox, store: Store) {
    tools.add("database_query", Rights::ALWAYS.owner_alone(), move |caller: Arc<Caller>, given: Query| {
        let store = store.clone();
        let learning = matches!(caller.turn.origin, TurnOrigin::Reflection | TurnOrigin::WrapUp);
        async move { store.query(given.sql, if learning { Sight::NotPrivate } else { Sight::Everything }).await }
    });
}
