//! The owner's todos as they are stored.

use anyhow::Result;
use chrono::NaiveDate;
use rusqlite::Row;
use serde::Serialize;

use crate::{
    domain::{
        clock::Time,
        ids::{LessonId, TurnId},
    },
    lessons::Severity,
    store::{
        Db, sql,
        sql::{At, Json},
    },
};

#[derive(Debug, Clone, Serialize)]
pub struct Todo {
    pub id: i64,
    pub title: String,
    pub priority: Severity,
    /// The recurring topic that it stands for.
    pub topic: Option<String>,
    pub sources: Vec<LessonId>,
    pub due: Option<NaiveDate>,
    /// Outside content had a part in its title.
    #[serde(skip)]
    pub exposed: bool,
    #[serde(skip)]
    pub private: bool,
    /// The turn that wrote its title.
    #[serde(skip)]
    pub set_in: Option<TurnId>,
    pub created_at: Time,
}

impl Todo {
    /// Learning reads what isn't private, so there a private todo has no words.
    pub fn listed_title(&self, in_private: bool) -> &str {
        if self.private && !in_private { "🔒" } else { &self.title }
    }
}

fn todo(row: &Row) -> rusqlite::Result<Todo> {
    Ok(Todo {
        id: row.get("id")?,
        title: row.get("title")?,
        priority: row.get("priority")?,
        topic: row.get("topic")?,
        sources: sql::json(row, "sources")?,
        due: row.get::<_, Option<String>>("due")?.and_then(|day| day.parse().ok()),
        exposed: row.get("exposed")?,
        private: row.get("private")?,
        set_in: row.get("set_in")?,
        created_at: sql::time(row, "created_at")?,
    })
}

impl Db {
    pub fn add_todo(&self, title: &str, priority: Severity, topic: Option<&str>, sources: &[LessonId]) -> Result<i64> {
        self.insert(
            "INSERT INTO todos (title, priority, topic, sources, created_at) VALUES (?, ?, ?, ?, ?)",
            (title, priority, topic, Json(sources), self.stamp()),
        )
    }

    /// Those with a date first, by that date, and then the most urgent.
    pub fn open_todos(&self) -> Result<Vec<Todo>> {
        let mut todos = self.all("SELECT * FROM todos WHERE closed_at IS NULL ORDER BY id", [], todo)?;
        todos.sort_by_key(|todo| (todo.due.unwrap_or(NaiveDate::MAX), todo.priority));
        Ok(todos)
    }

    /// Open or closed.
    pub fn todo(&self, id: i64) -> Result<Option<Todo>> {
        self.one("SELECT * FROM todos WHERE id = ?", [id], todo)
    }

    /// Stores its title and its date.
    pub(super) fn save_todo(&self, todo: &Todo) -> Result<()> {
        let due = todo.due.map(|day| day.to_string());
        self.run(
            "UPDATE todos SET title = ?, due = ?, exposed = ?, private = ?, set_in = ? WHERE id = ?",
            (&todo.title, due, todo.exposed, todo.private, todo.set_in, todo.id),
        )
        .map(drop)
    }

    /// False if there is no such closed todo.
    pub fn reopen_todo(&self, id: i64) -> Result<bool> {
        Ok(self.run("UPDATE todos SET closed_at = NULL WHERE id = ? AND closed_at NOTNULL", [id])? > 0)
    }

    /// Until when sightings of a topic are covered by a todo: for ever while one is open.
    pub fn topic_covered_until(&self, topic: &str) -> Result<Option<Time>> {
        self.one("SELECT closed_at FROM todos WHERE topic = ? ORDER BY id DESC LIMIT 1", [topic], |row| {
            Ok(row.get::<_, Option<At>>(0)?.map_or(Time::MAX_UTC, |closed| closed.0))
        })
    }

    /// False if there is no such open todo.
    pub fn close_todo(&self, id: i64) -> Result<bool> {
        Ok(self.run("UPDATE todos SET closed_at = ? WHERE id = ? AND closed_at IS NULL", (self.stamp(), id))? > 0)
    }
}
