//! Tools for project.md. They never write it: each opens a lesson with its change attached.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Rights, Toolbox, arguments::NoArguments, propose};
use crate::{
    domain::{
        lesson::{Kind, Lesson, Plan, Source},
        lines,
        path::{Area, HomePath, slug},
    },
    home::Desk,
};

pub fn add(tools: &mut Toolbox) {
    tools.add_at_desk("instruction_read", Rights::TO_PROPOSE, read);
    tools.add_at_desk("instruction_append", Rights::TO_PROPOSE, append);
    tools.add_at_desk("instruction_rewrite", Rights::TO_PROPOSE, rewrite);
}

/// Only what the owner is asking for at this moment needs no quote.
pub(super) fn required_quote<'a>(desk: &Desk, caller: &Caller, quote: Option<&'a str>) -> Result<Option<&'a str>> {
    let asked_directly = !caller.is_reflection() && !desk.db.turn(caller.turn.id)?.outside;
    ensure!(
        quote.is_some() || asked_directly,
        "a quote is needed; add the person's own words that call for this change"
    );
    Ok(quote)
}

fn read(desk: &Desk, _: &Caller, _: NoArguments) -> Result<String> {
    desk.text(&HomePath::project())
}

#[derive(Deserialize, JsonSchema)]
struct Append {
    rule: String,
    quote: String,
}

fn append(desk: &Desk, caller: &Caller, given: Append) -> Result<String> {
    let known = !desk.db.lessons_worded(&given.rule)?.is_empty();
    ensure!(
        known || !lines::says(&desk.text(&HomePath::project())?, &given.rule),
        "project.md has that rule already; just follow it"
    );
    propose(
        desk,
        caller,
        Lesson::new(Kind::Rule, "", &given.rule, Source::Talk, desk.now),
        Some(&given.quote),
        None,
        true,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Rewrite {
    old_text: String,
    new_text: String,
    quote: Option<String>,
    /// A memories/notes/ or skills/ path
    move_to: Option<String>,
}

fn rewrite(desk: &Desk, caller: &Caller, given: Rewrite) -> Result<String> {
    let Rewrite { old_text: old, new_text: new, quote, move_to } = given;
    ensure!(!old.trim().is_empty(), "old_text is empty; use instruction_append to add a rule");
    ensure!(old != new || move_to.is_some(), "old_text and new_text are the same; change nothing");
    let Some(to) = move_to else {
        let draft = Lesson::new(Kind::Rule, "rewording", new.trim(), Source::Talk, desk.now);
        let plan = Plan::Replace {
            path: HomePath::project(),
            old: if new.trim().is_empty() { old } else { old.trim().into() },
        };
        return propose(
            desk,
            caller,
            Lesson { plan, ..draft },
            required_quote(desk, caller, quote.as_deref())?,
            None,
            true,
        );
    };
    let to = match to.trim().strip_prefix("skills/").filter(|rest| !rest.ends_with(".md")).and_then(slug) {
        Some(name) => HomePath::skill_file(&name, "SKILL.md")?,
        None => HomePath::parse(&to)?,
    };
    let is_skill = to.area() == Area::Skill;
    ensure!(
        (is_skill || to.is_note()) && to.as_str().ends_with(".md"),
        "move_to must be like memories/notes/health.md or skills/weekly-menu/SKILL.md"
    );
    ensure!(is_skill || to.is_memory_of(caller.scope), "that note is not this chat's; ask in the owner's own chat");
    let draft =
        Lesson::new(if is_skill { Kind::Procedure } else { Kind::Fact }, "", old.trim(), Source::Upkeep, desk.now);
    let left = if new == old { String::new() } else { new };
    propose(desk, caller, Lesson { plan: Plan::Relocate { to, old, left }, ..draft }, None, None, true)
}
