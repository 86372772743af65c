//! Reads the scheduled jobs of OpenClaw, Hermes, nanobot and hamroh, and the checklist in HEARTBEAT.md, into one form.

use anyhow::{Context, Result, bail, ensure};
use chrono_tz::Tz;
use serde_json::{Value, json};

use super::{
    former_settings::FormerSettings,
    new_lines::is_fence,
    rule_text::without_comments,
    values::{duration, first, number, strings, time},
};
use crate::{
    domain::{clock::Time, lines::title},
    prompts,
    text::{clip, frontmatter, markdown::heading_level, one_line, without_bullet},
};

#[derive(Debug, Clone, PartialEq)]
pub enum JobSchedule {
    Cron(String),
    /// `from` is any moment at which it ran or would run.
    Every {
        seconds: i64,
        from: Option<Time>,
    },
    Once(Time),
}

#[derive(Debug, Clone, PartialEq)]
pub struct FormerJob {
    pub text: String,
    /// It is a prompt for the agent, and not a text to deliver.
    pub is_task: bool,
    pub schedule: JobSchedule,
    pub zone: Tz,
    pub runs_left: Option<i64>,
    pub was_on: bool,
}

/// The list of jobs in a file of them.
pub fn listed_in(file: &Value) -> Result<Vec<Value>> {
    if let Some(reminders) = file["reminders"].as_array() {
        // hamroh's, whose schedules are in UTC and whose text may be a list of lines.
        let job = |it: &Value| {
            let (prompt, schedule) = (strings(&it["text"]).join("\n"), json!({"expr": it["cron"], "tz": "UTC"}));
            json!({"id": it["name"], "name": it["name"], "prompt": prompt, "schedule": schedule, "enabled": it["enabled"]})
        };
        return Ok(reminders.iter().map(job).collect());
    }
    match file.get("jobs").unwrap_or(file) {
        Value::Array(jobs) => Ok(jobs.clone()),
        Value::Object(by_id) if by_id.values().all(Value::is_object) => Ok(by_id.values().cloned().collect()),
        _ => bail!("it holds no list of jobs"),
    }
}

pub fn name_of(job: &Value) -> String {
    let name = first(job, &["/name", "/prompt", "/payload/message", "/payload/text", "/id"]);
    clip(&one_line(name.as_str().unwrap_or("without a name")), 40)
}

/// None for a job that the other assistant set for its own upkeep. `zone` is for a job that names none.
pub fn read(job: &Value, zone: Tz) -> Result<Option<FormerJob>> {
    let text = first(job, &["/prompt", "/payload/message", "/payload/text"]).as_str().unwrap_or_default().trim();
    let kind = job["payload"]["kind"].as_str().unwrap_or_default();
    if kind == "heartbeat" || text.starts_with("__openclaw") || (kind == "system_event" && text.is_empty()) {
        return Ok(None);
    }
    let mut skills = [strings(&job["skills"]), strings(&job["skill"])].concat();
    skills.sort();
    skills.dedup();
    let only_runs_a_script = job["no_agent"] == true || (text.is_empty() && skills.is_empty());
    ensure!(!only_runs_a_script, "it has no prompt, and Examen runs no scripts on a schedule");

    let mut lines = vec![text.to_owned()];
    lines.extend((!skills.is_empty()).then(|| prompts::piece("import", "skills", &[("names", &skills.join(", "))])));
    let script = first(job, &["/script"]).as_str();
    lines.extend(script.map(|name| prompts::piece("import", "script", &[("name", name)])));
    let zone = match first(job, &["/schedule/tz", "/schedule/timezone", "/timezone"]).as_str() {
        Some(name) => name.parse().ok().with_context(|| format!("its time zone {} is unknown", clip(name, 40)))?,
        None => zone,
    };
    let runs_left = number(&job["repeat"]["times"])
        .filter(|times| *times > 0)
        .map(|times| times.saturating_sub(number(&job["repeat"]["completed"]).unwrap_or(0)));
    Ok(Some(FormerJob {
        text: lines.join("\n").trim().to_owned(),
        is_task: !["systemEvent", "system_event"].contains(&kind),
        schedule: schedule_of(job, zone).context("its schedule is of a kind that Examen doesn't have")?,
        zone,
        runs_left: if job["state"] == "completed" { Some(0) } else { runs_left },
        was_on: job["enabled"] != false && job["state"] != "paused",
    }))
}

fn schedule_of(job: &Value, zone: Tz) -> Option<JobSchedule> {
    let schedule = &job["schedule"];
    let written = schedule.as_str();
    let milliseconds = number(first(schedule, &["/everyMs", "/every_ms"]));
    let seconds = milliseconds
        .map(|count| count / 1000)
        .or_else(|| number(&schedule["minutes"])?.checked_mul(60))
        .or_else(|| duration(written?.trim_start_matches("every ")));
    if let Some(seconds) = seconds {
        let from = first(job, &["/state/nextRunAtMs", "/next_run_at", "/schedule/anchorMs", "/createdAtMs"]);
        return (seconds > 0).then(|| JobSchedule::Every { seconds, from: time(from, zone) });
    }
    if let Some(at) = time(first(schedule, &["/at", "/atMs", "/at_ms", "/run_at", ""]), zone) {
        return Some(JobSchedule::Once(at));
    }
    let cron = first(schedule, &["/expr", "/cron", ""]).as_str()?.trim();
    let mut fields: Vec<_> = cron.split_whitespace().collect();
    // A sixth field counts seconds. Hermes, whose jobs have a prompt, puts it last, and OpenClaw first.
    if fields.len() == 6 {
        fields.remove(if job["prompt"].is_string() { 5 } else { 0 });
    }
    Some(JobSchedule::Cron(match cron {
        "@hourly" => "0 * * * *".into(),
        "@daily" | "@midnight" => "0 0 * * *".into(),
        "@weekly" => "0 0 * * 0".into(),
        "@monthly" => "0 0 1 * *".into(),
        "@yearly" | "@annually" => "0 0 1 1 *".into(),
        _ => fields.join(" "),
    }))
}

/// A job for each entry of OpenClaw's `tasks:` block, and one for the rest of the checklist if there is any.
pub fn in_heartbeat(file: &str, settings: &FormerSettings) -> Vec<Value> {
    let (seconds, enabled) = settings.heartbeat();
    let text = without_comments(frontmatter::parse(file).body);
    let mut lines: Vec<&str> = text.lines().filter(|line| !is_fence(line)).collect();
    let mut jobs = Vec::new();
    if let Some(start) = lines.iter().position(|line| line.trim_end() == "tasks:") {
        let belongs = |line: &&&str| line.is_empty() || line.starts_with(' ') || line.starts_with("- name:");
        let block = start..start + 1 + lines[start + 1..].iter().take_while(belongs).count();
        if let Ok(parsed) = serde_yaml::from_str::<Value>(&lines[block.clone()].join("\n")) {
            lines.drain(block);
            jobs.extend(parsed["tasks"].as_array().into_iter().flatten().map(|task| {
                let (name, every) = (&task["name"], &task["interval"]);
                json!({"id": name, "name": name, "prompt": task["prompt"], "schedule": every, "enabled": enabled})
            }));
        }
    }
    // nanobot's template explains itself above its active tasks, and keeps those that are done below them.
    let is_titled = |line: &str, name: &str| heading_level(line).is_some() && title(line) == name;
    let start = lines.iter().position(|line| is_titled(line, "active tasks")).map_or(0, |at| at + 1);
    let mut checklist = Vec::new();
    let mut heading = None;
    for &line in lines[start..].iter().take_while(|line| !is_titled(line, "completed")) {
        let words = without_bullet(line).to_lowercase();
        if line.trim_start().starts_with('#') {
            heading = Some(line).filter(|line| heading_level(line) > Some(1));
        } else if words.contains(char::is_alphanumeric) && !words.starts_with("[x]") && !words.contains("heartbeat_ok")
        {
            checklist.extend(heading.take().into_iter().chain([line]));
        }
    }
    if !checklist.is_empty() {
        let prompt = prompts::piece("import", "heartbeat", &[("checklist", &checklist.join("\n"))]);
        let schedule = json!({"everyMs": seconds.saturating_mul(1000)});
        jobs.push(
            json!({"id": "heartbeat", "name": "heartbeat", "prompt": prompt, "schedule": schedule, "enabled": enabled}),
        );
    }
    jobs
}
