//! Tools for the owner's todos.

use super::{arguments::NoArguments, rights::Rights, toolbox::Toolbox};
use crate::trust::ToolKind;

pub fn add(tools: &mut Toolbox) {
    let reads = Rights::IN_CHAT.owner_alone();
    let changes = reads.of_kind(ToolKind::ChangesList);
    tools.add_transactional("todo_create", changes, |context, given| context.todos().create(given));
    tools.add_transactional("todo_list", reads, |context, _: NoArguments| context.todos().list());
    tools.add_transactional("todo_update", changes, |context, given| context.todos().update(given));
}
