//! Tools for project.md. They never write it: each opens a lesson with its change attached.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{arguments::NoArguments, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    domain::{
        change::ChangeError,
        conversation::Scope,
        lines,
        path::{Area, HomePath, slug},
    },
    lessons::{Kind, Lesson, Plan, Proposal, Source},
};

pub fn add(tools: &mut Toolbox) {
    tools.add_transactional("instruction_read", Rights::TO_PROPOSE, read);
    tools.add_transactional("instruction_append", Rights::TO_PROPOSE, append);
    tools.add_transactional("instruction_rewrite", Rights::TO_PROPOSE.with_learning_arguments(&["move_to"]), rewrite);
}

/// Only what the owner is asking for at this moment needs no quote.
pub(super) fn required_quote<'a>(context: &ToolContext, quote: Option<&'a str>) -> Result<Option<&'a str>> {
    let asked_directly = !context.caller.is_reflection() && !context.terms.exposed;
    ensure!(
        quote.is_some() || asked_directly,
        "a quote is needed; add the person's own words that call for this change"
    );
    Ok(quote)
}

fn read(context: &ToolContext, _: NoArguments) -> Result<String> {
    project(context)
}

#[derive(Deserialize, JsonSchema)]
struct AppendRuleArgs {
    rule: String,
    quote: String,
}

fn append(context: &ToolContext, given: AppendRuleArgs) -> Result<String> {
    let known = context.is_known_lesson(&given.rule)?;
    ensure!(known || !lines::says(&project(context)?, &given.rule), "project.md has that rule already; just follow it");
    context.propose(Proposal::new(
        Lesson::new(Kind::Rule, "", &given.rule, Source::Talk, context.now()),
        Some(&given.quote),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct RewriteRuleArgs {
    old_text: String,
    new_text: String,
    quote: Option<String>,
    /// A note's or skill's path
    move_to: Option<String>,
}

fn rewrite(context: &ToolContext, given: RewriteRuleArgs) -> Result<String> {
    let RewriteRuleArgs { old_text: old, new_text: new, quote, move_to } = given;
    ensure!(!old.trim().is_empty(), "old_text is empty; use instruction_append to add a rule");
    // In a group, not even an error may tell what the owner's own section holds.
    ensure!(context.caller.scope == Scope::Owner || project(context)?.contains(old.trim()), ChangeError::Missing);
    ensure!(old != new || move_to.is_some(), "old_text and new_text are the same; change nothing");
    let Some(to) = move_to else {
        let draft = Lesson::new(Kind::Rule, "rewording", new.trim(), Source::Talk, context.now());
        let plan = Plan::Replace {
            path: HomePath::project(),
            old: if new.trim().is_empty() { old } else { old.trim().into() },
        };
        return context.propose(Proposal::new(Lesson { plan, ..draft }, required_quote(context, quote.as_deref())?));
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
    ensure!(
        is_skill || to.is_memory_of(context.caller.scope),
        "that note is not this chat's; ask in the owner's own chat"
    );
    let draft =
        Lesson::new(if is_skill { Kind::Procedure } else { Kind::Fact }, "", old.trim(), Source::Upkeep, context.now());
    let left = if new == old { String::new() } else { new };
    context.propose(Proposal::new(Lesson { plan: Plan::Relocate { to, old, left }, ..draft }, None))
}

/// As far as this chat may see it.
fn project(context: &ToolContext) -> Result<String> {
    Ok(lines::project_for(&context.read(&HomePath::project())?.unwrap_or_default(), context.caller.scope))
}
