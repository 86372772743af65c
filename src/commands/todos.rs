//! The owner's todos, each with the lessons that it came from.

use anyhow::Result;

use super::response::{View, refusal};
use crate::{
    domain::buttons::ButtonAction,
    home::HomeTx,
    lessons::Severity,
    reminders::day_in_words,
    text::{clip, one_line},
    wording::say,
};

/// Lists the open todos, after closing `done`. Private ones show their titles only `in_private`.
pub fn todos(tx: &HomeTx, done: Option<i64>, in_private: bool) -> Result<View> {
    if let Some(id) = done
        && !tx.db.close_todo(id)?
    {
        return Err(refusal(&say!(tx, "todos.unknown", id = id)));
    }
    let (open, mut lines, mut rows) = (tx.db.open_todos()?, Vec::new(), Vec::new());
    for todo in &open {
        let mark = if todo.priority == Severity::High { "❗ " } else { "" };
        let due = match todo.due {
            Some(day) if day < tx.today() => format!(" · {}", say!(tx, "todos.overdue", day = day_in_words(tx, day))),
            Some(day) => format!(" · {}", say!(tx, "todos.due", day = day_in_words(tx, day))),
            None => String::new(),
        };
        lines.push(
            say!(tx, "todos.item", id = todo.id, title = format!("{mark}{}", todo.listed_title(in_private))) + &due,
        );
        for source in &todo.sources {
            lines.push(say!(
                tx,
                "todos.source",
                id = source,
                text = clip(&one_line(&tx.db.lesson(*source)?.line()), 100)
            ));
        }
        rows.push(serde_json::to_value(todo)?);
    }
    let buttons: Vec<_> =
        open.iter().take(30).map(|todo| ButtonAction::CloseTodo(todo.id).button(format!("✅ {}", todo.id))).collect();
    lines.extend(open.is_empty().then(|| say!(tx, "todos.none")));
    let markdown =
        done.map(|id| say!(tx, "todos.closed", id = id)).into_iter().chain(lines).collect::<Vec<_>>().join("\n");
    Ok(View { rows, ..View::of(markdown).with_buttons(&buttons) })
}
