//! Tools for skills. Writing one only proposes it.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    arguments::NoArguments, context::ToolContext, instructions::required_quote, listing::listing, rights::Rights,
    toolbox::Toolbox,
};
use crate::{
    domain::{
        change::{Change, Edit},
        path::slug,
    },
    lessons::{Kind, Lesson, Plan, Proposal, Source},
    text::{clip, frontmatter, one_line},
    workspace::SKILL_FILE,
};

pub fn add(tools: &mut Toolbox) {
    tools.add_transactional("skill_list", Rights::ALWAYS, list);
    tools.add_transactional("skill_read", Rights::ALWAYS.essential(), read);
    tools.add_transactional("skill_write", Rights::TO_PROPOSE, write);
}

fn list(context: &ToolContext, _: NoArguments) -> Result<String> {
    let lines = context.skills()?.into_iter().map(|skill| {
        let about =
            skill.description.or(skill.problem.map(|problem| format!("(broken: {problem})"))).unwrap_or_default();
        format!("- {}: {}", skill.name, clip(&one_line(&about), 200))
    });
    Ok(listing(lines.collect(), "skill_read opens one by its name"))
}

#[derive(Deserialize, JsonSchema)]
struct ReadSkillArgs {
    name: String,
    file: Option<String>,
}

fn read(context: &ToolContext, given: ReadSkillArgs) -> Result<String> {
    let (name, file) = (given.name.trim(), given.file.as_deref().unwrap_or(SKILL_FILE));
    let path = context.skill_path(name, file)?;
    let text =
        context.read_noting(&path)?.with_context(|| format!("there is no {path}; skill_list shows what exists"))?;
    let others = if file == SKILL_FILE { context.skill_files(name)? } else { Vec::new() };
    Ok(if others.is_empty() { text } else { format!("{text}\n(Other files of this skill: {})", others.join(", ")) })
}

#[derive(Deserialize, JsonSchema)]
struct WriteSkillArgs {
    name: String,
    content: String,
    quote: Option<String>,
    file: Option<String>,
}

fn write(context: &ToolContext, given: WriteSkillArgs) -> Result<String> {
    let (name, file) = (given.name.trim(), given.file.as_deref().unwrap_or(SKILL_FILE));
    let path = context.skill_path(name, file)?;
    let exists = context.read(&context.skill_path(name, SKILL_FILE)?)?.is_some();
    ensure!(
        exists || slug(name).as_deref() == Some(name),
        "a skill's name is lowercase words and hyphens, like weekly-menu"
    );
    ensure!(exists || file == SKILL_FILE, "there is no skill {name}; write its SKILL.md first");
    ensure!(file.ends_with(".md"), "only Markdown files can be proposed; name it like reference.md");
    let description = frontmatter::parse(&given.content).description;
    ensure!(
        file != SKILL_FILE || description.is_some(),
        "SKILL.md must begin with frontmatter: a line ---, name: {name}, description: when to use it, and a line ---"
    );
    let summary = format!("{name}: {}", clip(&one_line(description.as_deref().unwrap_or(file)), 200));
    let edit = Edit::Replace { base: context.base_as_read(&path, "skill_read")?, content: given.content };
    let draft = Lesson::new(Kind::Procedure, name, &summary, Source::Talk, context.now());
    let quote = required_quote(context, given.quote.as_deref())?;
    context.propose(Proposal::new(Lesson { plan: Plan::Attached(Change { path, edit }), ..draft }, quote))
}
