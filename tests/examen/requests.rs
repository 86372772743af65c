//! What each request costs: its size, and the part of it that a provider can cache.

use chrono::Duration;
use serde_json::json;

use crate::support::{bot::*, learning::*};

#[tokio::test]
async fn the_first_request_is_small_and_its_start_stays_the_same() {
    for (window, max_bytes) in [(128_000, 10 << 10), (8192, 5 << 10)] {
        let bot = Bot::new()
            .await
            .set("EXAMEN_CONTEXT_TOKENS", window)
            .set("EXAMEN_SEARXNG_URL", "http://127.0.0.1:9")
            .run()
            .await;
        bot.chat("Hello").await;
        let first = bot.model.last_request();
        let bytes = first.body.to_string().len();

        assert!(bytes < max_bytes, "{bytes} bytes: {}", first.body);

        bot.tool("reminder_set", json!({"text": "Tea", "in_seconds": 9000})).await;
        bot.tool("database_query", json!({"sql": "SELECT 1"})).await;
        bot.pass(Duration::hours(1)).await;
        bot.chat("Bye").await;
        let later = bot.model.last_request();
        assert_eq!((first.system(), &first.body["tools"]), (later.system(), &later.body["tools"]));
        has(&first.system(), "/help");
    }
}
