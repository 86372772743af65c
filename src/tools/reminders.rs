//! Tools for the reminders and tasks of the caller's chat, and for the zone that their times are in.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{arguments::NoArguments, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{domain::schedule::find_zone, trust::ToolKind};

pub fn add(tools: &mut Toolbox) {
    // A reminder's own turn can't set one, or it could schedule itself for ever.
    let changes = Rights::WHEN_ASKED.essential().of_kind(ToolKind::ChangesList);
    tools.add_transactional("reminder_set", changes, |context, given| context.reminders().set(given));
    tools.add_transactional("reminder_list", Rights::IN_CHAT.essential(), |context, _: NoArguments| {
        context.reminders().list()
    });
    tools.add_transactional("reminder_cancel", changes, |context, given| context.reminders().cancel(given));
    tools.add_transactional(TASK_FINISH, Rights::IN_TASK.essential(), finish_task);
    tools.add_transactional(
        "timezone_set",
        Rights::WHEN_ASKED.owner_alone().of_kind(ToolKind::ChangesSetting),
        set_zone,
    );
}

/// The tool whose call ends a task's turn.
pub const TASK_FINISH: &str = "task_finish";

#[derive(Deserialize, JsonSchema)]
struct FinishTaskArgs {
    /// For your next run
    note: String,
    /// The news for the person. Leave it out if there is none
    #[expect(dead_code, reason = "the turn reads it from its steps, which a restart keeps")]
    message: Option<String>,
}

fn finish_task(context: &ToolContext, given: FinishTaskArgs) -> Result<String> {
    context.leave_task_note(&given.note).map(|()| "Done.".into())
}

#[derive(Deserialize, JsonSchema)]
struct SetZoneArgs {
    zone: String,
}

fn set_zone(context: &ToolContext, given: SetZoneArgs) -> Result<String> {
    let zone = find_zone(&given.zone).context("there is no such zone; give its IANA name, such as Asia/Tokyo")?;
    context.change_zone(zone)?;
    let now = context.now().with_timezone(&zone).format("%a %H:%M");
    Ok(format!(
        "The zone is {zone}, where it is {now}. Repeating reminders keep their time of day; single ones keep \
         their moment."
    ))
}
