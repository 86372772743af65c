//! Serves any routes on loopback until it is dropped.

use axum::Router;
use tokio::{net::TcpListener, task::JoinHandle};

pub struct Site {
    /// `127.0.0.1:port`
    pub host: String,
    task: JoinHandle<()>,
}

impl Site {
    pub async fn serve(routes: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        Self { host, task: tokio::spawn(async { axum::serve(listener, routes).await.unwrap() }) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.task.abort();
    }
}
