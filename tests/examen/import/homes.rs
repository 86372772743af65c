//! A whole home of each assistant, laid out as that assistant does it. The clock stands at 2 March 2026, 10:00 UTC.

use examen::reminders::{ReminderState, Repeat};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{lessons, run, skill};
use crate::support::{
    bare_home::BareHome,
    learning::{has, lacks},
};

fn lines(events: Value) -> String {
    events.as_array().unwrap().iter().map(|event| format!("{event}\n")).collect()
}

fn database(at: &BareHome, name: &str, sql: &str) -> Connection {
    at.write(name, "");
    let database = Connection::open(at.path(name)).unwrap();
    database.execute_batch(sql).unwrap();
    database
}

/// Each on a line, the soonest first. All must be paused.
async fn reminders(at: &BareHome) -> Vec<String> {
    let all = at
        .home
        .read(|tx| tx.db.reminders_in(tx.owner_conversation()?.chat, examen::domain::conversation::Scope::Owner))
        .await
        .unwrap();
    let line = |it: &examen::reminders::Reminder| {
        assert_eq!(it.state, ReminderState::Paused);
        let repeat = match &it.repeat {
            Some(Repeat::Cron(cron)) => format!("{cron} in {}", it.zone),
            Some(Repeat::Every(interval)) => interval.to_string(),
            None => "once".into(),
        };
        let until = it.until.map(|day| format!(" until {day}")).unwrap_or_default();
        let kind = if it.task.is_some() { "task" } else { "plain" };
        format!("{} {repeat}{until}, {kind}: {}", it.due.format("%m-%d %R"), it.text.lines().last().unwrap())
    };
    all.iter().map(line).collect()
}

fn skills(at: &BareHome) -> String {
    at.home.files.skill_index(1000).unwrap()
}

#[tokio::test]
async fn openclaw() {
    let at = BareHome::open().await;
    let settings = "{ // JSON5\n agents: {defaults: {heartbeat: {every: '2h'}}, list: [{id: 'far', workspace: '~/clawd'}]},\n\
                    skills: {entries: {roast: {enabled: false}}}, tools: {search: {apiKey: 'BSA7plainshape'}}, }";
    at.write("old/openclaw.json", settings);
    at.write("old/credentials/telegram.json", "{}");
    at.write("old/workspace/SOUL.md", "You are Pipit.");
    at.write("old/workspace/IDENTITY.md", "- **Name:** Pipit\n- **Vibe:** _(fill in)_\n");
    at.write(
        "old/workspace/AGENTS.md",
        "# AGENTS.md - Your Workspace\n## Group Chats\n- Lurk\n## Make It Yours\n- No puns",
    );
    at.write(
        "old/workspace/HEARTBEAT.md",
        "# HEARTBEAT.md\ntasks:\n- name: post\n  interval: 3h\n  prompt: Sort post\n\n- Look at tides",
    );
    at.write("old/workspace/skills/tides/SKILL.md", skill("Own tides"));
    at.write("old/workspace-work/SOUL.md", "You are Auk.");
    at.write("old/workspace-work/memory/2026-02-01.md", "Met the auditor");
    at.write("old/skills/tides/SKILL.md", skill("Shared tides"));
    at.write("old/skills/roast/SKILL.md", skill("Mock"));
    let turn = |text: &str| json!({"kind": "agentTurn", "message": text});
    let brief = json!({"id": "a", "name": "Brief", "enabled": false, "payload": turn("Brief me"),
                       "schedule": {"kind": "cron", "expr": "0 30 7 * * *", "tz": "Asia/Tokyo"}});
    let jobs = json!([
        brief,
        {"name": "Bins", "schedule": {"kind": "at", "at": "2026-04-01T06:00:00Z"}, "payload": {"kind": "systemEvent", "text": "Bins out"}},
        {"name": "Gone", "schedule": {"kind": "at", "atMs": 1_700_000_000_000_i64}, "payload": turn("Too late")},
        {"name": "Hook", "schedule": {"kind": "on-exit"}, "payload": turn("Tell me")},
    ]);
    at.write("old/cron/jobs.json", json!({"version": 1, "jobs": jobs}).to_string());
    let price = json!({"id": "b", "schedule": {"kind": "every", "everyMs": 86_400_000, "anchorMs": 1_772_348_400_000_i64}, "payload": turn("Check price")});
    let state = format!("CREATE TABLE cron_jobs (job_json); INSERT INTO cron_jobs VALUES ('{brief}'), ('{price}')");
    database(&at, "old/state/openclaw.sqlite", &state);
    let said = |role: &str, text: &str| json!({"type": "message", "timestamp": "2026-02-01T09:00:00.000Z", "message": {"role": role, "content": [{"type": "text", "text": text}]}});
    let asked = said("user", "Sender (untrusted metadata):\n```json\n{}\n```\n\nMoor the boat with BSA7plainshape");
    let events = json!([{"type": "session"}, asked, said("toolResult", "boat.txt"), said("assistant", "HEARTBEAT_OK")]);
    at.write("old/agents/main/sessions/s1.jsonl.reset.2026-02-02", lines(events) + "{\"torn");
    let agent = database(
        &at,
        "old/agents/main/agent/openclaw-agent.sqlite",
        "CREATE TABLE transcript_events (session_id, event_json, event_zstd)",
    );
    let packed = said("assistant", "Packed oars").to_string();
    let packed = ruzstd::encoding::compress_to_vec(packed.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    agent
        .execute("INSERT INTO transcript_events VALUES ('s1', ?, NULL), ('s1', NULL, ?)", (asked.to_string(), packed))
        .unwrap();

    let told = run(&at, "old").await.unwrap();
    for words in [
        "other agents (work)",
        "~/clawd",
        "1 switched off there (Brief)",
        "“Gone” (its last time has passed)",
        "“Hook” (its schedule",
    ] {
        has(&told, words);
    }
    has(&at.read("home/data/import.log"), "credentials/: left behind (credentials are never imported)");
    assert!(at.read("home/prompts/project.md").ends_with("You are Pipit.\n"));
    assert_eq!(at.read("home/memories/notes/imported/work/soul.md"), "You are Auk.\n");
    assert_eq!(at.read("home/memories/notes/daily/2026-02-01-work.md"), "Met the auditor\n");
    assert_eq!(lessons(&at).await, ["This is who you are. Name: Pipit", "No puns"]);
    assert_eq!(skills(&at), "- tides: Own tides");
    assert_eq!(at.found("boat").await, ["Moor the boat with [redacted]"]);
    assert_eq!(at.found("oars").await, ["Packed oars"]);
    let expected = [
        "03-02 12:00 2 hour, task: - Look at tides",
        "03-02 13:00 3 hour, task: Sort post",
        "03-02 22:30 30 7 * * * in Asia/Tokyo, task: Brief me",
        "03-03 07:00 1 day, task: Check price",
        "04-01 06:00 once, plain: Bins out",
    ];
    assert_eq!(reminders(&at).await, expected);
    lacks(&run(&at, "old").await.unwrap(), "brought");
    assert_eq!(reminders(&at).await, expected);
}

#[tokio::test]
async fn hermes() {
    let at = BareHome::open().await;
    at.write("old/config.yaml", "timezone: Europe/Oslo\nskills:\n  disabled: [roast]\n");
    at.write("old/.env", "export WEATHER_API_KEY=\"plainshape42\" # mine\n");
    at.write("old/SOUL.md", "# Persona\n<!-- Write one here -->\n");
    at.write("old/memories/MEMORY.md", "Has a loft\n§\nWeather needs plainshape42\nin the header");
    at.write("old/memories/USER.md", "Is called Ines");
    at.write("old/hermes-agent/AGENTS.md", "- Never break the build");
    at.write("old/skills/fun/roast/SKILL.md", skill("Mock"));
    at.write("old/skills/home/notes/SKILL.md", skill("Home notes"));
    at.write(
        "old/skills/work/notes/SKILL.md",
        "---\ndescription: Work notes\nprerequisites: {commands: [no-such]}\n---\nGo",
    );
    at.write("old/profiles/coder/memories/USER.md", "Writes Zig");
    let jobs = json!([
        {"id": "1", "prompt": "Water ferns", "skills": ["notes"], "schedule": {"kind": "cron", "expr": "0 9 * * 6"}, "repeat": {"times": 5, "completed": 3}},
        {"id": "2", "name": "Long", "prompt": "Think hard. ".repeat(400), "schedule": {"kind": "interval", "minutes": 90}},
        {"id": "3", "name": "Disk", "script": "df.sh", "no_agent": true, "schedule": {"kind": "interval", "minutes": 5}},
    ]);
    at.write("old/cron/jobs.json", json!({"jobs": jobs}).to_string());
    let once = json!({"id": "1", "prompt": "Renew", "schedule": {"kind": "once", "run_at": "2026-05-01T09:00:00"}});
    at.write("old/profiles/coder/cron/jobs.json", json!({"jobs": [once]}).to_string());
    let state = r#"PRAGMA journal_mode = WAL; CREATE TABLE messages (session_id, role, content, timestamp);
        INSERT INTO messages VALUES ('s', 'user', 'Find a plumber', 1770000000.5), ('s', 'tool', 'plumber.html', 1770000001),
            ('s', 'user', char(0) || 'json:[{"type": "text", "text": "This tap"}]', 1770000002)"#;
    let _running = database(&at, "old/state.db", state);
    let copy = json!([{"role": "session_meta"}, {"role": "user", "content": "Find a plumber", "timestamp": "2026-02-02T03:40:01"}]);
    at.write("old/sessions/s.jsonl", lines(copy));

    let told = run(&at, "old").await.unwrap();
    has(&told, "Skills: 3 brought, for every chat; 1 of them still switched off; 1 with a problem");
    has(&told, "“Disk” (it has no prompt");
    lacks(&at.read("home/prompts/project.md"), "With the owner");
    assert_eq!(
        at.read("home/memories/notes/imported/memory.md"),
        "- Has a loft\n- Weather needs [redacted]\n  in the header\n"
    );
    assert_eq!(at.read("home/memories/notes/users/11.md"), "Is called Ines\n");
    assert_eq!(at.read("home/memories/notes/imported/coder/user.md"), "Writes Zig\n");
    assert_eq!(skills(&at), "- notes: Home notes\n- work-notes: Work notes");
    assert!(lessons(&at).await.is_empty());
    assert_eq!([at.found("plumber").await, at.found("tap").await], [["Find a plumber"], ["This tap"]]);
    let set = reminders(&at).await;
    has(&set[0], "03-02 11:30 90 minute, task: Long: Read the note memories/notes/imported/jobs/long.md");
    assert_eq!(set[1], "03-07 08:00 0 9 * * 6 in Europe/Oslo until 2026-03-14, task: First read these skills: notes.");
    assert_eq!(set[2..], ["05-01 07:00 once, task: Renew"]);
    lacks(&run(&at, "old").await.unwrap(), "brought");
}

#[tokio::test]
async fn nanobot() {
    let at = BareHome::open().await;
    let defaults = json!({"workspace": "~/.nanobot/workspace", "disabledSkills": ["roast"]});
    at.write(
        "old/config.json",
        json!({"agents": {"defaults": defaults}, "gateway": {"heartbeat": {"intervalS": 3600}}}).to_string(),
    );
    at.write(
        "old/workspace/HEARTBEAT.md",
        "# Tasks\nHow it works.\n## Active Tasks\n- [ ] See to mail\n- [x] Done\n## Completed\n- Old",
    );
    at.write("old/workspace/memory/MEMORY.md", "- Rows on Sundays");
    at.write(
        "old/workspace/memory/history.jsonl",
        lines(json!([{"cursor": 1, "timestamp": "2026-01-03 00:02", "content": "Chose a kayak"}])),
    );
    at.write("old/workspace/skills/roast/SKILL.md", skill("Mock"));
    let talk = json!([{"_type": "metadata"}, {"role": "user", "content": "Paddle length?", "timestamp": "2026-01-03T00:01:00.123456"}]);
    at.write("old/workspace/sessions/telegram_11.jsonl", lines(talk));
    let jobs = json!([
        {"id": "dream", "name": "dream", "schedule": {"kind": "every", "everyMs": 7_200_000}, "payload": {"kind": "system_event", "message": ""}},
        {"id": "x", "name": "Row", "schedule": {"kind": "cron", "atMs": null, "everyMs": null, "expr": "0 8 * * 0", "tz": null},
         "payload": {"kind": "agent_turn", "message": "Plan a row"}},
    ]);
    at.write("old/workspace/cron/jobs.json", json!({"jobs": jobs}).to_string());

    lacks(&run(&at, "old").await.unwrap(), "outside");
    assert_eq!(at.read("home/memories/notes/imported/memory.md"), "- Rows on Sundays\n");
    assert_eq!([at.found("kayak").await, at.found("paddle").await], [["Chose a kayak"], ["Paddle length?"]]);
    assert_eq!(skills(&at), "");
    let expected = ["03-02 11:00 1 hour, task: - [ ] See to mail", "03-08 08:00 0 8 * * 0 in UTC, task: Plan a row"];
    assert_eq!(reminders(&at).await, expected);
}

#[tokio::test]
async fn hamroh() {
    let at = BareHome::open().await;
    at.write("old/plugins.json", r#"{"skills_disabled": ["trends"]}"#);
    at.write("old/README.md", "The program");
    at.write("old/skills/trends/SKILL.md", skill("Trends"));
    at.write("old/data/memories/notes/users/22.md", "---\nname: Bo\ndescription: About Bo\n---\nLikes plov");
    let journal =
        "## 2026-01-05 — Tone [pending]\n**Proposed rule:** Skip greetings.\n\n## 2026-01-01 — Old [promoted]\nDone\n";
    at.write("old/data/memories/self/learnings.md", journal);
    let committed = json!({"reminders": [{"name": "week", "cron": "0 18 * * 5", "text": "Sum up"}]});
    at.write("old/default-reminders.json", committed.to_string());
    let sql = "CREATE TABLE reminders (text, trigger_at, cron_expr, status, auto_seed_key);
        INSERT INTO reminders VALUES ('Sum up', '', '0 18 * * 5', 'pending', 'committed:week'),
            ('Reflect', '', '0 0 * * *', 'pending', 'self-reflection-default'), ('Call Bo', '2026-03-03 08:00:00', NULL, 'pending', NULL),
            ('Was sent', '2026-01-01 08:00:00', NULL, 'sent', NULL);
        CREATE TABLE messages (chat_id, message_id, user_id, first_name, direction, timestamp, text, deleted);
        INSERT INTO messages VALUES (22, 1, 22, 'Bo', 'in', '2026-01-01 08:00:00', 'Melon season', 0),
            (22, 2, 22, 'Bo', 'in', '2026-01-01 08:01:00', 'Melon typo', 1)";
    database(&at, "old/data/hamroh.db", sql);

    run(&at, "old").await.unwrap();
    has(&at.read("home/memories/notes/users/22.md"), "description: About Bo\n---\n\nLikes plov\n");
    assert_eq!(lessons(&at).await, ["Skip greetings."]);
    assert_eq!(skills(&at), "");
    assert_eq!(at.found("melon").await, ["Melon season"]);
    assert_eq!(
        reminders(&at).await,
        ["03-03 08:00 once, plain: Call Bo", "03-06 18:00 0 18 * * 5 in UTC, task: Sum up"]
    );
}

#[tokio::test]
async fn claude_code() {
    let at = BareHome::open().await;
    let project = ".claude/projects/-home-ines-shop";
    at.write(".claude/CLAUDE.md", "- Always use tabs");
    at.write(&format!("{project}/memory/MEMORY.md"), "- [Endings](endings.md)");
    at.write(
        &format!("{project}/memory/endings.md"),
        "---\nmetadata:\n  type: feedback\n---\nEnd with no recap.\n\n**Why:** noise",
    );
    let said = json!([{"type": "user", "message": {"role": "user", "content": "Fix the till"}, "timestamp": "2026-01-01T08:00:00Z"}]);
    at.write(&format!("{project}/0a-1b-2c-3d-4e.jsonl"), lines(said));

    run(&at, &format!("{project}/memory")).await.unwrap();
    has(&at.read("home/memories/notes/imported/home-ines-shop/endings.md"), "noise");
    has(&run(&at, ".claude").await.unwrap(), "Notes: 1 brought into memories/; 2 known already");
    assert_eq!(lessons(&at).await, ["End with no recap.", "Always use tabs"]);
    assert_eq!(at.found("till").await, ["Fix the till"]);
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_named_and_stops_nothing_else() {
    let at = BareHome::open().await;
    at.write("old/openclaw.json", "[".repeat(100_000));
    at.write("old/cron/jobs.json", "{\"jobs\": [");
    at.write("old/state.db", "No database".repeat(100));
    at.write("old/MEMORY.md", "- Boiler");
    at.write("old/skills/tides/SKILL.md", skill("Tides"));
    let told = run(&at, "old").await.unwrap();
    for words in
        ["Notes: 1 brought", "openclaw.json (it is nested", "jobs.json (it is not valid", "state.db (file is not"]
    {
        has(&told, words);
    }
    assert_eq!(skills(&at), "", "nothing tells which skills were on");
}
