//! The caps on the model's SQL.

use serde_json::json;

use crate::support::bot::Bot;

#[tokio::test]
async fn a_query_that_swells_is_ended_and_the_next_one_runs() {
    let bot = Bot::start().await;
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT zeroblob(900000) || i AS big FROM n ORDER BY big";
    let refusal = bot.tool("database_query", json!({"sql": sql})).await;
    assert!(refusal.contains("narrow it"), "{refusal}");
    assert!(bot.tool("database_query", json!({"sql": "SELECT 6 * 7"})).await.contains("[42]"));
}
