//! The account of an import: ten lines at most for the owner, and a line for each thing in the log.

use crate::text::{clip, one_line};

const MAX_LINES: usize = 10;
const NAMES_SHOWN: usize = 4;
const REASONS_IN_LAST_LINE: usize = 4;
const MAX_NAME_CHARS: usize = 60;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct ImportCount {
    pub brought: usize,
    pub known: usize,
}

impl ImportCount {
    pub fn add(&mut self, is_new: bool) {
        *if is_new { &mut self.brought } else { &mut self.known } += 1;
    }

    /// None if there was nothing of the kind. Of the details, those with a count of zero are left out.
    fn line(self, title: &str, brought: &str, details: &[(usize, &str)]) -> Option<String> {
        let counts = [(self.brought, brought), (self.known, "known already")];
        let parts = counts.iter().chain(details).filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, what)| format!("{count} {what}")).collect();
        (!parts.is_empty()).then(|| format!("{title}: {}", parts.join("; ")))
    }
}

struct LeftBehind {
    reason: String,
    names: Vec<String>,
    /// The owner won't miss it, so it is told last.
    routine: bool,
}

#[derive(Default)]
pub struct ImportSummary {
    pub persona: Option<String>,
    pub notes: ImportCount,
    /// The agents and profiles besides the main one that had notes or a persona.
    pub other_agents: Vec<String>,
    pub rules: ImportCount,
    pub rules_not_offered: usize,
    pub skills: ImportCount,
    pub skills_off: usize,
    pub skills_with_problems: usize,
    pub jobs: ImportCount,
    /// The names of those that were switched off.
    pub jobs_off: Vec<String>,
    /// The owner has no Telegram chat yet.
    pub jobs_are_in_terminal: bool,
    pub messages: ImportCount,
    pub messages_without_text: usize,
    /// Files, jobs and messages from which credentials were taken out.
    pub redacted: usize,
    left: Vec<LeftBehind>,
    log: String,
}

impl ImportSummary {
    pub fn record(&mut self, name: &str, outcome: &str) {
        self.log += &format!("{}: {outcome}\n", one_line(name));
    }

    pub fn leave(&mut self, name: &str, reason: &str) {
        self.add_left(name, reason, false);
    }

    /// For what no owner expects to be imported, such as logs.
    pub fn pass_over(&mut self, name: &str, reason: &str) {
        self.add_left(name, reason, true);
    }

    fn add_left(&mut self, name: &str, reason: &str, routine: bool) {
        let reason = one_line(reason);
        self.record(name, &format!("left behind ({reason})"));
        let name = clip(&one_line(name), MAX_NAME_CHARS);
        match self.left.iter_mut().find(|group| group.reason == reason) {
            Some(group) => group.names.push(name),
            None => self.left.push(LeftBehind { reason, names: vec![name], routine }),
        }
    }

    pub fn log(&self) -> &str {
        &self.log
    }

    /// What was left behind for a reason that the owner can mend, if anything was.
    pub fn first_problem(&self) -> Option<String> {
        self.left.iter().find(|group| !group.routine).map(|group| describe(group, NAMES_SHOWN))
    }

    /// `log` is where the log was written.
    pub fn lines(&self, log: Option<&str>) -> Vec<String> {
        let jobs_off = format!("switched off there ({})", some_of(&self.jobs_off, NAMES_SHOWN));
        let chat = if self.jobs_are_in_terminal { " in `examen chat`" } else { "" };
        let other_agents = match some_of(&self.other_agents, NAMES_SHOWN) {
            names if names.is_empty() => names,
            names => format!(", with the persona and memory of your other agents ({names})"),
        };
        let kinds = [
            self.persona.as_ref().map(|outcome| format!("Persona: {outcome}")),
            self.notes.line("Notes", "brought into memories/", &[]).map(|line| line + &other_agents),
            self.rules.line(
                "Rules",
                "offered by /reflect, and in force only if you approve them; their files are kept as notes",
                &[(self.rules_not_offered, "more are only there")],
            ),
            self.skills.line(
                "Skills",
                "brought, for every chat",
                &[
                    (self.skills_off, "of them still switched off"),
                    (self.skills_with_problems, "with a problem that `examen skills list` names"),
                ],
            ),
            self.jobs.line(
                "Scheduled jobs",
                &format!("brought as reminders, paused until you start them with /reminders{chat}"),
                &[(self.jobs_off.len(), &jobs_off)],
            ),
            self.messages.line(
                "Messages",
                "brought, and searchable",
                &[(self.messages_without_text, "without words skipped, such as tool calls and bare photos")],
            ),
        ];
        let mut lines: Vec<_> = kinds.into_iter().flatten().collect();
        let closing = [
            (self.redacted > 0).then(|| format!("Credentials were taken out of {} of these.", self.redacted)),
            log.map(|path| format!("Each item is listed in {path}")),
        ];
        let closing = closing.into_iter().flatten().collect::<Vec<_>>().join(" ");
        lines.extend(self.left_lines(MAX_LINES - 1 - lines.len()));
        lines.extend((!closing.is_empty()).then_some(closing));
        lines
    }

    /// A line for each reason, except that the last holds all that remain.
    fn left_lines(&self, room: usize) -> Vec<String> {
        let mut groups: Vec<_> = self.left.iter().collect();
        groups.sort_by_key(|group| group.routine);
        let shared = groups.split_off(groups.len().min(room - 1));
        let names = if shared.len() > 1 { 1 } else { NAMES_SHOWN };
        let mut last: Vec<_> = shared.iter().take(REASONS_IN_LAST_LINE).map(|group| describe(group, names)).collect();
        let more: usize = shared.iter().skip(REASONS_IN_LAST_LINE).map(|group| group.names.len()).sum();
        last.extend((more > 0).then(|| format!("{more} more for other reasons")));
        let lines = groups
            .into_iter()
            .map(|group| describe(group, NAMES_SHOWN))
            .chain((!last.is_empty()).then(|| last.join("; ")));
        lines.map(|line| format!("Left behind: {line}")).collect()
    }
}

fn describe(group: &LeftBehind, max_names: usize) -> String {
    format!("{} ({})", some_of(&group.names, max_names), group.reason)
}

fn some_of(names: &[String], max_names: usize) -> String {
    let (shown, more) = names.split_at(names.len().min(max_names));
    if more.is_empty() { shown.join(", ") } else { format!("{} and {} more", shown.join(", "), more.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_lines_count_all_that_was_left_behind() {
        let one = ImportCount { brought: 1, known: 1 };
        let mut summary = ImportSummary { notes: one, rules: one, skills: one, jobs: one, ..ImportSummary::default() };
        summary.messages = one;
        summary.persona = Some("in force".into());
        summary.pass_over("logs/", "routine");
        for n in 0..20 {
            summary.leave(&format!("file\n{n}"), &format!("reason {n}"));
        }
        let lines = summary.lines(Some("import.log"));
        assert_eq!(lines.join("\n").lines().count(), MAX_LINES);
        assert_eq!(lines[6], "Left behind: file 0 (reason 0)");
        assert!(lines[8].ends_with("file 5 (reason 5); 15 more for other reasons"), "{lines:?}");
        assert_eq!(summary.log().lines().count(), 21);
    }
}
