//! SQL written by a model: its own read-only connection, a few views and size limits. It runs in the child process,
//! because SQLite can't be interrupted inside a function call.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path, time::Duration};

use anyhow::{Result, anyhow, ensure};
use rusqlite::{
    Connection, ErrorCode,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
    types::ValueRef,
};
use serde::{Deserialize, Serialize};

use super::{migrate::read_only, worker::Store};
use crate::{
    child::{ChildFailure, ChildRunner, ChildTask},
    text::clip,
};

const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 1000;
const OUT_OF_MEMORY: &str = "the query needs too much memory; narrow it";
const HINT: &str = "Send one SELECT over messages, tool_calls, users, reminders or lessons";

/// Whether a query may see what was said under `/private`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrivacyFilter {
    Everything,
    NotPrivate,
}

/// `{visible}` is the condition on privacy.
const VIEWS: [(&str, &str); 5] = [
    (
        "messages",
        "SELECT chat_id, topic_id, message_id, user_id, direction, origin, text, reactions, edits, reply_to, turn_id, timestamp
         FROM main.messages WHERE file_id IS NULL AND {visible}",
    ),
    (
        "tool_calls",
        "SELECT turn_id, chat_id, tool_name, args_json, error, created_at
         FROM main.tool_calls JOIN main.turns ON turns.id = turn_id WHERE {visible}",
    ),
    ("users", "SELECT id, id AS user_id, name, username, language FROM main.users"),
    ("reminders", "SELECT id, chat_id, user_id, text, cron, zone, due_at FROM main.reminders
         WHERE state IN ('active', 'paused') AND {visible}"),
    (
        "lessons",
        "SELECT id, status, record ->> 'kind' AS kind, record ->> 'topic' AS topic, record ->> 'tag' AS tag,
                record ->> 'text' AS text, record ->> 'miss' AS miss, record ->> 'severity' AS severity,
                record ->> 'occurrences' AS occurrences, record ->> '$.assessment.verdict' AS verdict,
                record ->> '$.assessment.fit' AS fit, record ->> 'reason' AS reason,
                record ->> 'regression_of' AS regression_of,
                datetime(record ->> 'first_seen') AS first_seen, datetime(record ->> 'last_seen') AS last_seen
         FROM main.lessons",
    ),
];

impl Store {
    /// The rows as text: the column names, then one JSON array a line.
    pub async fn query(&self, runner: &ChildRunner, sql: String, privacy: PrivacyFilter) -> Result<String> {
        let answer = runner.run(RunQuery { sql, privacy }, self.path.as_os_str().as_bytes().to_vec()).await;
        let answer = answer.map_err(|failure| match failure {
            ChildFailure::OutOfTime => {
                anyhow!("the query ran for more than {} s; narrow it", RunQuery::TIME_LIMIT.as_secs())
            }
            ChildFailure::OutOfMemory => anyhow!(OUT_OF_MEMORY),
            ChildFailure::NotStarted | ChildFailure::Panicked => {
                anyhow!("the query couldn't be run; the owner has to restart Examen")
            }
        })?;
        answer.map_err(anyhow::Error::msg)
    }
}

/// Its bytes are the database's path.
#[derive(Serialize, Deserialize)]
pub struct RunQuery {
    sql: String,
    privacy: PrivacyFilter,
}

impl ChildTask for RunQuery {
    const NAME: &'static str = "query";
    const TIME_LIMIT: Duration = Duration::from_secs(5);
    const MEMORY_BYTES: u64 = 256 << 20;
    type Output = Result<String, String>;

    fn run(self, path: Vec<u8>) -> Self::Output {
        let connection =
            guarded(Path::new(OsStr::from_bytes(&path)), self.privacy).map_err(|error| error.to_string())?;
        rows(&connection, &self.sql).map_err(explain)
    }
}

fn guarded(path: &Path, privacy: PrivacyFilter) -> Result<Connection> {
    let mut connection = read_only(path)?;
    // A large sort then meets the cap on memory, instead of filling the disk.
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    // A WITH clause can pose as a view of any name it knows, so tables are read only under a name that it can't guess.
    let inner = format!("v{:016x}_", fastrand::u64(..));
    let visible = if privacy == PrivacyFilter::Everything { "1" } else { "NOT private" };
    for (name, select) in VIEWS {
        let select = select.replace("{visible}", visible);
        connection.execute_batch(&format!(
            "CREATE TEMP VIEW {inner}{name} AS {select}; CREATE TEMP VIEW {name} AS SELECT * FROM {inner}{name}"
        ))?;
    }
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, 1 << 20)?;
    connection.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, 10_000)?;
    connection.set_limit(Limit::SQLITE_LIMIT_COLUMN, 64)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 200)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.authorizer(Some(move |context: AuthContext| {
        let allowed = match context.action {
            AuthAction::Select | AuthAction::Recursive => true,
            AuthAction::Function { function_name } => function_name != "load_extension",
            AuthAction::Read { table_name, column_name } => {
                // A bare count(*) is reported without a column, and outside its view.
                column_name.is_empty()
                    || matches!(table_name, "json_each" | "json_tree")
                    || context.accessor.is_some_and(|view| view.starts_with(&inner))
                    || (context.database_name == Some("temp") && !table_name.starts_with("sqlite_"))
            }
            _ => false,
        };
        if allowed { Authorization::Allow } else { Authorization::Deny }
    }))?;
    Ok(connection)
}

fn rows(connection: &Connection, sql: &str) -> Result<String> {
    let mut statement = connection.prepare(sql)?;
    ensure!(statement.column_count() > 0 && statement.is_explain() == 0, "that is not a SELECT");
    let columns = statement.column_count();
    let mut lines = vec![serde_json::to_string(&statement.column_names().collect::<Vec<_>>())?];
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if lines.len() > MAX_ROWS {
            lines.push(format!("(more than {MAX_ROWS} rows; narrow the query)"));
            break;
        }
        let cells = (0..columns).map(|column| row.get_ref(column).map(cell)).collect::<rusqlite::Result<Vec<_>>>()?;
        lines.push(serde_json::to_string(&cells)?);
    }
    if lines.len() == 1 {
        lines.push("(no rows)".into());
    }
    Ok(lines.join("\n"))
}

fn cell(value: ValueRef) -> serde_json::Value {
    match value {
        ValueRef::Null => serde_json::Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => clip(&String::from_utf8_lossy(bytes), MAX_CELL_CHARS).into(),
    }
}

fn explain(error: anyhow::Error) -> String {
    match error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::OutOfMemory) => OUT_OF_MEMORY.into(),
        _ => format!("{error}. {HINT}"),
    }
}
