//! A clock that runs from a chosen date and that a test can push forward.

use std::{sync::Arc, time::Instant};

use async_trait::async_trait;
use chrono::Duration;
use examen::domain::clock::{Clock, Time};
use tokio::sync::watch;

pub struct TestClock {
    began: Instant,
    origin: watch::Sender<Time>,
}

impl TestClock {
    /// Monday 2 March 2026, 10:00 UTC.
    pub fn new() -> Arc<Self> {
        Self::at("2026-03-02T10:00:00Z")
    }

    pub fn at(time: &str) -> Arc<Self> {
        Arc::new(Self { began: Instant::now(), origin: watch::Sender::new(time.parse().unwrap()) })
    }

    pub fn advance(&self, span: Duration) {
        self.origin.send_modify(|origin| *origin += span);
    }
}

#[async_trait]
impl Clock for TestClock {
    fn now(&self) -> Time {
        *self.origin.borrow() + self.began.elapsed()
    }

    async fn sleep_until(&self, when: Time) {
        let mut moved = self.origin.subscribe();
        while let Ok(left) = (when - self.now()).to_std() {
            let _ = tokio::time::timeout(left.min(std::time::Duration::from_secs(3600)), moved.changed()).await;
        }
    }
}
