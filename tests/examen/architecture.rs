//! The shape of the source: its layers, its names, and the seams that nothing may bypass.

mod source;

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;
use source::FILES;

/// Each module's layer: the number of its paragraph in lib.rs.
fn layers() -> BTreeMap<&'static str, usize> {
    let modules = |group: &'static str| group.lines().filter_map(|it| it.strip_prefix("pub mod ")?.strip_suffix(';'));
    let groups = include_str!("../../src/lib.rs").split("\n\n").enumerate();
    groups.flat_map(|(layer, group)| modules(group).map(move |module| (module, layer))).collect()
}

/// The files whose code matches. In the code, one space stands between any two tokens.
fn files_with(pattern: &str) -> Vec<&'static str> {
    let pattern = Regex::new(pattern).unwrap();
    FILES.iter().filter(|(_, file)| pattern.is_match(&file.code)).map(|(name, _)| name.as_str()).collect()
}

/// `allowed` holds files and folders. Each must match, so that a renaming can't leave the pattern idle.
#[track_caller]
fn only_in(pattern: &str, allowed: &[&str]) {
    let found = files_with(pattern);
    let others: Vec<_> = found.iter().filter(|file| !allowed.iter().any(|it| file.starts_with(it))).collect();
    let idle: Vec<_> = allowed.iter().filter(|it| !found.iter().any(|file| file.starts_with(*it))).collect();
    assert!(others.is_empty() && idle.is_empty(), "`{pattern}` must not be in {others:?}, and is missing in {idle:?}");
}

#[track_caller]
fn nowhere_in(folder: &str, pattern: &str, except: &[&str]) {
    assert!(FILES.keys().any(|file| file.starts_with(folder)), "there is no {folder}");
    let mut found = files_with(pattern);
    found.retain(|file| file.strip_prefix(folder).is_some_and(|name| !except.contains(&name)));
    assert!(found.is_empty(), "`{pattern}` must not be in {found:?}");
}

#[test]
fn a_module_imports_only_from_the_layers_above_it() {
    let (layers, mut breaches) = (layers(), BTreeSet::new());
    for (name, file) in &*FILES {
        let own = file.module[0].as_str();
        for used in file.paths.iter().map(|path| path[0].as_str()) {
            if used != own && layers[used] >= layers[own] {
                breaches.insert(format!("{name} imports {used}"));
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

/// A feature adds its queries to `Db`, where any module could call them without an import.
#[test]
fn a_module_calls_only_the_queries_of_the_layers_above_it() {
    let (layers, mut breaches) = (layers(), BTreeSet::new());
    let queries = FILES.values().flat_map(|file| file.db_methods().into_iter().map(|it| (it, file.module[0].as_str())));
    let queries: BTreeMap<_, _> = queries.collect();
    assert_eq!(queries["add_decision"], "approval");
    for (name, file) in &*FILES {
        let (own, extends_db) = (file.module[0].as_str(), !file.db_methods().is_empty());
        for call in file.tokens.windows(3) {
            let is_on_db = match (call[0].as_str(), call[1].as_str()) {
                ("db", ".") | ("Db", "::") => true,
                ("self", ".") => extends_db,
                _ => false,
            };
            if let Some(&owner) = queries.get(call[2].as_str())
                && is_on_db
                && owner != own
                && layers[owner] >= layers[own]
            {
                breaches.insert(format!("{name} calls {} of {owner}", call[2]));
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let imports: BTreeMap<_, _> = FILES.iter().map(|(name, file)| (name.as_str(), file.imported_files())).collect();
    let shortest_cycle = |start: &'static str| {
        let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(way) = ways.pop_front() {
            // Each cycle is found once, from the first of its files.
            for &next in imports[way[way.len() - 1]].range(start..) {
                if next == start {
                    return Some(way.join(" → "));
                } else if seen.insert(next) {
                    ways.push_back([&way[..], &[next]].concat());
                }
            }
        }
        None
    };
    let cycles: Vec<_> = imports.keys().copied().filter_map(shortest_cycle).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for (name, file) in &*FILES {
        // A `type` between braces is an associated type, which its trait has named.
        let aliases = file.declared(&["type"]).into_iter().filter(|(_, depth)| *depth == 0);
        for (declared, _) in file.declared(&["struct", "enum", "trait"]).into_iter().chain(aliases) {
            homes.entry(declared).or_default().push(name);
        }
    }
    homes.retain(|declared, files| files.len() > 1 && declared.starts_with(char::is_uppercase));
    assert!(homes.is_empty(), "{homes:?}");
}

#[test]
fn only_the_rulebook_says_what_is_in_force() {
    only_in(r"\bheld_project\b", &["home.rs", "lessons/rulebook.rs"]);
    // The planner keeps the records of the lines that a change displaces.
    only_in(r"\. placed_lessons\b", &["lessons/rulebook.rs", "lessons/planner.rs"]);
    let rule_files = r"HomePath :: (project|advice|user_notes)\b|project\.md|lessons\.md";
    for folder in ["agent/", "speech/", "daemon/", "report/", "reflection/replay.rs", "commands/status.rs"] {
        nowhere_in(folder, rule_files, &[]);
    }
    nowhere_in("commands/why.rs", r"tx \. (text|files)\b", &[]);
}

#[test]
fn only_one_file_writes_a_lessons_status_or_record() {
    // The other follows a group to its new id, in every table at once.
    let writes = r#"(?i)(INTO|DELETE\s+FROM)\s+lessons\b|UPDATE\s+(OR \w+ )?lessons\s+SET[^"]*\b(status|record)\s*="#;
    only_in(writes, &["lessons/change.rs", "store/conversations.rs"]);
    only_in(r"\. status = ", &["lessons/lesson.rs"]);
}

#[test]
fn the_owners_authority_is_claimed_only_where_the_owner_acts_and_tools_cannot_reach_the_home() {
    let claims = ["approval/applier.rs", "commands/slash.rs", "daemon/taps.rs", "review/answer.rs"];
    let checks = ["approval/authorize.rs", "lessons/change.rs", "workspace/rule_writer.rs"];
    only_in(r"Authority :: (Owner\b|\*|\{)", &[&claims[..], &checks].concat());
    let wiring = ["assemble.rs", "call.rs", "context.rs", "permit.rs", "toolbox.rs"];
    nowhere_in("tools/", r"(^| )(Home|HomeTx|Db|Store) |\. (db|store|home|tx) ", &wiring);
}

#[test]
fn only_the_speaker_makes_a_reply() {
    // The benchmark stores a made-up past, and sends none of it.
    only_in(r"(origin :|[^=!] =|\{) MessageOrigin :: Reply\b", &["speech/speaker.rs", "benchmark/history.rs"]);
    only_in(r"MessageOrigin :: (\*|\{)", &[]);
}

#[test]
fn routing_touches_no_database_file_or_clock() {
    let outside =
        "tx|db|Home|HomeTx|Db|Store|rusqlite|Workspace|fs|File|Clock|SharedClock|Utc|Local|Instant|SystemTime";
    nowhere_in("review/routing/", &format!("(^| )({outside}|async|tokio) "), &[]);
}
