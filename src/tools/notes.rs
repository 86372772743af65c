//! Tools that write notes. Each only describes its change.

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{rights::Rights, toolbox::Toolbox};
use crate::{
    notes::{NoteChange, Notes},
    trust::ToolKind,
};

pub fn add(tools: &mut Toolbox) {
    add_writer(tools, "memory_remember", Rights::ALWAYS.essential(), |notes, given| notes.remember(given));
    add_writer(tools, "memory_replace", Rights::ALWAYS, |notes, given| notes.replace(given));
    add_writer(tools, "memory_remove", Rights::ALWAYS.essential(), |notes, given| notes.remove(given));
    add_writer(tools, "memory_append", Rights::ALWAYS.with_learning_arguments(&["description"]), |notes, given| {
        notes.append(given)
    });
    add_writer(tools, "memory_write", Rights::ALWAYS, |notes, given| notes.write(given));
}

fn add_writer<A: DeserializeOwned + JsonSchema + Send + 'static>(
    tools: &mut Toolbox,
    name: &'static str,
    rights: Rights,
    describe: fn(&Notes, A) -> Result<NoteChange>,
) {
    tools.add(name, rights.atomic().of_kind(ToolKind::ChangesNote), move |call, given| {
        call.change_note(move |notes| describe(notes, given))
    });
}
