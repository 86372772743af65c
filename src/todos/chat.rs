//! Adding, listing and changing todos, as the model asks for it.

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::todo::Todo;
use crate::{
    domain::{buttons::ButtonAction, schedule::parse_day},
    home::HomeTx,
    lessons::{Severity, check_wording},
    prompts,
    store::{ReceiptLine, Turn},
    text::{fingerprint, one_line},
    trust::{CallTerms, Ruling},
    wording::say,
};

const MAX_OPEN: usize = 300;
const MAX_TITLE_CHARS: usize = 300;

#[derive(Deserialize, JsonSchema)]
pub struct CreateTodoArgs {
    title: String,
    /// YYYY-MM-DD
    due: Option<String>,
    priority: Option<Severity>,
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateTodoArgs {
    id: i64,
    done: Option<bool>,
    title: Option<String>,
    /// YYYY-MM-DD or none
    due: Option<String>,
}

pub struct ChatTodos<'a> {
    tx: &'a HomeTx<'a>,
    turn: &'a Turn,
    terms: CallTerms,
}

impl<'a> ChatTodos<'a> {
    pub fn new(tx: &'a HomeTx<'a>, turn: &'a Turn, terms: CallTerms) -> Self {
        Self { tx, turn, terms }
    }

    pub fn create(&self, given: CreateTodoArgs) -> Result<String> {
        let (title, due) = (self.title(&given.title)?, given.due.as_deref().map(parse_day).transpose()?);
        let open = self.tx.db.open_todos()?;
        if let Some(same) =
            open.iter().find(|it| fingerprint(it.listed_title(self.turn.private)) == fingerprint(&title))
        {
            bail!("that is todo {} already; change it with todo_update", same.id);
        }
        ensure!(open.len() < MAX_OPEN, "{MAX_OPEN} todos are open; close some first");
        let id = self.tx.db.add_todo(&title, given.priority.unwrap_or_default(), None, &[])?;
        self.tx.db.save_todo(&Todo { due, ..self.titled(self.find(id)?, title.clone()) })?;
        let shown = due.map_or(title.clone(), |day| format!("{title} ({day})"));
        self.receipt("todos.added", &shown, ButtonAction::CloseTodo(id))?;
        Ok(format!("Todo {id} is on the owner's list (/todos). It sends no reminder."))
    }

    pub fn list(&self) -> Result<String> {
        let line = |todo: Todo| {
            let title = todo.listed_title(self.turn.private);
            let title = if todo.exposed { prompts::outside("todo", title) } else { title.into() };
            format!("{}. {title}{}", todo.id, todo.due.map(|day| format!(" (due {day})")).unwrap_or_default())
        };
        let lines: Vec<_> = self.tx.db.open_todos()?.into_iter().map(line).collect();
        Ok(if lines.is_empty() { "No todo is open.".into() } else { lines.join("\n") })
    }

    pub fn update(&self, given: UpdateTodoArgs) -> Result<String> {
        let (db, id) = (self.tx.db, given.id);
        let old = self.find(id)?;
        let title = given.title.as_deref().map(|title| self.title(title)).transpose()?.unwrap_or(old.title.clone());
        let due = match given.due.as_deref().map(str::trim) {
            None => old.due,
            Some(word) if word.eq_ignore_ascii_case("none") => None,
            Some(day) => Some(parse_day(day)?),
        };
        let is_changed = (&title, due) != (&old.title, old.due);
        ensure!(is_changed || given.done.is_some(), "nothing is to change; give done, or another title or due");
        if is_changed {
            let new = Todo { due, ..if title == old.title { old.clone() } else { self.titled(old.clone(), title) } };
            db.save_todo(&new)?;
            if self.terms.ruling == Ruling::WithReceipt {
                let [from, to] = [&old, &new]
                    .map(|it| [Some(it.listed_title(self.turn.private).to_owned()), it.due.map(|day| day.to_string())]);
                let text =
                    [from, to].map(|parts| parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).join(" → ");
                let line = ReceiptLine { head: say!(self.tx, "todos.changed"), text, undo: None, decision: None };
                db.add_to_receipt(self.turn.id, &[line])?;
            }
        }
        match given.done {
            Some(true) if db.close_todo(id)? => {
                self.receipt("todos.done", old.listed_title(self.turn.private), ButtonAction::ReopenTodo(id))?
            }
            Some(false) if db.reopen_todo(id)? => {
                self.receipt("todos.added", old.listed_title(self.turn.private), ButtonAction::CloseTodo(id))?
            }
            _ => {}
        }
        Ok(format!("Todo {id} is {}.", if given.done == Some(true) { "closed" } else { "changed" }))
    }

    /// With a title that this turn wrote.
    fn titled(&self, todo: Todo, title: String) -> Todo {
        Todo {
            title,
            exposed: todo.exposed || self.terms.exposed,
            private: self.turn.private,
            set_in: Some(self.turn.id),
            ..todo
        }
    }

    fn find(&self, id: i64) -> Result<Todo> {
        self.tx.db.todo(id)?.with_context(|| format!("there is no todo {id}; todo_list shows the ids"))
    }

    fn title(&self, given: &str) -> Result<String> {
        let title = one_line(given);
        ensure!(
            (1..=MAX_TITLE_CHARS).contains(&title.chars().count()),
            "the title must have 1 to {MAX_TITLE_CHARS} characters"
        );
        check_wording(self.tx.redactor, &title).map(|()| title)
    }

    fn receipt(&self, key: &str, title: &str, undo: ButtonAction) -> Result<()> {
        match self.terms.ruling {
            Ruling::WithReceipt => self.tx.add_to_receipt(self.turn.id, say!(self.tx, key), title, undo),
            _ => Ok(()),
        }
    }
}
