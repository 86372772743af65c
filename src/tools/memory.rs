//! Tools that read memories, each within the caller's scope.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{arguments::NoArguments, context::ToolContext, listing::listing, rights::Rights, toolbox::Toolbox};
use crate::{
    notes::path_in_scope,
    prompts,
    text::{clip, one_line},
    workspace::{Memory, day_of},
};

pub fn add(tools: &mut Toolbox) {
    tools.add_transactional("memory_list", Rights::ALWAYS, list);
    tools.add_transactional("memory_read", Rights::ALWAYS.essential(), read);
}

fn list(context: &ToolContext, _: NoArguments) -> Result<String> {
    let mut memories = context.memories()?;
    memories.sort_by_cached_key(|it| day_of(&it.path).map(Reverse));
    let line = |it: &Memory| {
        // Other people wrote the description too.
        let about = if context.is_by_others(&it.path)? { "" } else { &it.description };
        Ok(format!("- {}: {}", it.path, clip(&one_line(about), 160)).trim_end_matches([':', ' ']).to_owned())
    };
    let lines = memories.iter().map(line).collect::<Result<Vec<_>>>()?;
    Ok(if lines.is_empty() {
        "There are no memories here yet.".into()
    } else {
        listing(lines, "memory_search finds them")
    })
}

#[derive(Deserialize, JsonSchema)]
struct ReadMemoryArgs {
    path: String,
}

fn read(context: &ToolContext, given: ReadMemoryArgs) -> Result<String> {
    let path = path_in_scope(context.caller, &given.path)?;
    let text =
        context.read_noting(&path)?.with_context(|| format!("there is no {path}; memory_list shows what exists"))?;
    Ok(if context.is_by_others(&path)? { prompts::outside(path.as_str(), &text) } else { text })
}
