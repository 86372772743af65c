//! Serves any routes on loopback until it is dropped.

use std::sync::{Arc, Mutex};

use axum::Router;
use tokio::{net::TcpListener, task::JoinHandle};

/// One page at every address, and the addresses that were asked for.
pub struct OnePage {
    pub site: Site,
    hits: Arc<Mutex<Vec<String>>>,
}

impl OnePage {
    pub async fn serve(html: &str) -> Self {
        let (hits, html) = (Arc::<Mutex<Vec<String>>>::default(), html.to_owned());
        let seen = hits.clone();
        let answer = move |uri: axum::http::Uri| {
            seen.lock().unwrap().push(uri.to_string());
            std::future::ready(axum::response::Html(html.clone()))
        };
        Self { site: Site::serve(Router::new().fallback(answer)).await, hits }
    }

    /// The settings that let the owner's chat reach it.
    pub fn yaml(&self) -> String {
        format!("web: {{allowed_hosts: ['{}']}}\n", self.site.host)
    }

    pub fn url(&self, path: &str) -> String {
        self.site.url(path)
    }

    pub fn hits(&self) -> Vec<String> {
        self.hits.lock().unwrap().clone()
    }
}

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
