//! What a skill needs and doesn't find here, from the fields in which OpenClaw, Hermes and nanobot declare it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tool_names::{is_ours, other_assistants_tools};
use crate::text::{clip, frontmatter};

/// A YAML parser takes long over deep nesting.
const MAX_FIELD_BYTES: usize = 4 << 10;
const MAX_LIST_CHARS: usize = 200;

/// A sentence for each kind of thing that is missing, with its remedy.
pub fn missing(main: &str) -> Vec<String> {
    let body = frontmatter::parse(main).body;
    let head = main.strip_suffix(body).unwrap_or_default();
    let keys =
        ["metadata", "requires", "prerequisites", "platforms", "required_environment_variables", "required_commands"];
    let top: Value =
        keys.into_iter().map(|key| (key.to_owned(), field(head, key))).collect::<serde_json::Map<_, _>>().into();
    // Each assistant reads the part of `metadata` that has its name.
    let mut groups = vec![&top, &top["metadata"]];
    groups.extend(top["metadata"].as_object().into_iter().flat_map(|by_assistant| by_assistant.values()));
    let declared = |pointers: &[&str]| -> BTreeSet<&str> {
        let lists = groups.iter().flat_map(|group| pointers.iter().filter_map(|pointer| group.pointer(pointer)));
        let items = lists.flat_map(|list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
        items.filter(|it| it["optional"] != true).filter_map(|it| it.as_str().or(it["name"].as_str())).collect()
    };
    let is_installed = |program: &&str| which::which(program).is_ok();

    let mut programs = declared(&["/requires/bins", "/prerequisites/commands", "/required_commands"]);
    programs.retain(|program| !is_installed(program));
    let alternatives = Some(declared(&["/requires/anyBins"])).filter(|any| !any.iter().any(is_installed));
    let variables = declared(&["/requires/env", "/prerequisites/env_vars", "/required_environment_variables"]);
    let mut tools = declared(&["/requires_tools", "/requires/tools"]);
    let toolsets = declared(&["/requires_toolsets"]);
    tools.extend(toolsets.into_iter().filter(|set| !["web", "search", "terminal", "memory", "skills"].contains(set)));
    tools.extend(other_assistants_tools(main));
    tools.retain(|tool| !is_ours(tool));
    let is_this_system = |name: &&str| name.to_lowercase().replace("darwin", "macos") == std::env::consts::OS;
    let systems = Some(declared(&["/platforms", "/os"])).filter(|systems| !systems.iter().any(is_this_system));

    let sentences = [
        (systems.unwrap_or_default(), "it is made for {}; remove it or use it on such a machine"),
        (programs, "it needs the program {}; install that"),
        (alternatives.unwrap_or_default(), "it needs one of the programs {}; install one"),
        (variables, "it needs the variable {}, and commands get no variables; use an MCP server for that service"),
        (tools, "it needs the tool {}, which Examen lacks; reword the skill, or add an MCP server that has it"),
    ];
    let lacking = sentences.into_iter().filter(|(names, _)| !names.is_empty());
    lacking
        .map(|(names, sentence)| sentence.replace("{}", &clip(&Vec::from_iter(names).join(", "), MAX_LIST_CHARS)))
        .collect()
}

/// Each field is read alone, so that a mistake in another doesn't hide it.
fn field(head: &str, key: &str) -> Value {
    let mut lines = head.lines().skip_while(|line| line.split(':').next() != Some(key));
    let first = lines.next().unwrap_or_default();
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic) && line.trim_end() != "---");
    let entry = [first].into_iter().chain(rest).collect::<Vec<_>>().join("\n");
    let parsed = (entry.len() <= MAX_FIELD_BYTES).then(|| serde_yaml::from_str::<Value>(&entry).ok()).flatten();
    let value = parsed.and_then(|entry| entry.get(key).cloned()).unwrap_or_default();
    // Some write the metadata as a string of JSON.
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    fn problem(fields: &str, body: &str) -> String {
        missing(&format!("---\ndescription: Use when: ever\n{fields}\nname: x\n---\n{body}\n")).join(". ")
    }

    #[test]
    fn each_way_to_declare_a_need_is_read() {
        let cases = [
            (r#"metadata: {"nanobot":{"requires":{"bins":["sh","no-such"]}}}"#, "the program no-such;"),
            (
                "metadata:\n  {\n    \"openclaw\": { \"requires\": { \"env\": [\"A_KEY\"] }, },\n  }",
                "the variable A_KEY,",
            ),
            (r#"metadata: '{"clawdbot":{"requires":{"anyBins":["no-a","no-b"]}}}'"#, "programs no-a, no-b;"),
            ("required_environment_variables:\n- name: B_KEY\n  help: Ask", "the variable B_KEY,"),
            ("prerequisites:\n  commands: [no-such]", "the program no-such;"),
            ("metadata:\n  hermes:\n    requires_tools: [web_search, ha_call]", "the tool ha_call,"),
            ("platforms: [plan9]", "made for plan9;"),
        ];
        for (fields, expected) in cases {
            assert!(problem(fields, "").contains(expected), "{fields}: {}", problem(fields, ""));
        }
        assert!(problem("", "Use `sessions_spawn`.").contains("the tool sessions_spawn,"));
        let met = "platforms: [linux, macos]\nmetadata: {openclaw: {requires: {bins: [sh], anyBins: [no-a, sh]}}}";
        assert_eq!(problem(met, "Use web_fetch."), "");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn frontmatter_that_declares_nothing_lacks_nothing(fields in "(metadata|requires): [a\\[\\]{}:,&*\"\n -]{0,30}") {
            prop_assert_eq!(problem(&fields, ""), "");
        }
    }
}
