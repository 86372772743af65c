//! Fetching and searching against servers on loopback.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::{
    Json, Router,
    body::Body,
    http::{HeaderMap, StatusCode, Uri},
    response::{Html, Redirect},
    routing::get,
};
use examen::{
    config::{SearchEngine, WebSettings},
    web::{Hit, Web},
};
use futures_util::stream;
use serde_json::json;

use crate::support::{
    pdf::{pdf, reader, showing},
    site::Site,
};

fn allowing(hosts: &[&str]) -> Web {
    let allowed_hosts = hosts.iter().map(ToString::to_string).collect();
    Web::new(&WebSettings { fetch: true, allowed_hosts, search: None }).with_reader(reader())
}

fn searching(engine: SearchEngine) -> Web {
    Web::new(&WebSettings { fetch: true, allowed_hosts: Vec::new(), search: Some(engine) })
}

async fn fetch_one(content_type: &'static str, body: Vec<u8>) -> anyhow::Result<String> {
    let site = Site::serve(Router::new().fallback(async move || ([("content-type", content_type)], body))).await;
    Ok(allowing(&[&site.host]).fetch(&site.url("/"), true).await?.text)
}

#[tokio::test]
async fn a_page_is_read_without_its_clutter() {
    let html = "<title>Tea &amp;\n cake</title><style>p{}</style><nav>Menu</nav><script>run()</script>\
        <h1>Hours</h1><p>Open <a href=daily>daily</a>.<p hidden>Unseen<footer>Legal</footer>";
    let routes = Router::new().route("/", get(Redirect::to("/shop/"))).route("/shop/", get(Html(html)));
    let site = Site::serve(routes).await;
    let page = allowing(&[&site.host]).fetch(&site.url("/"), true).await.unwrap();
    assert_eq!(page.url, site.url("/shop/"));
    assert_eq!(page.title.as_deref(), Some("Tea & cake"));
    assert_eq!(page.text, format!("# Hours\n\nOpen [daily][1].\n\n[1]: {}", site.url("/shop/daily")));
    assert_eq!(page.links, [site.url("/shop/daily")]);
}

#[tokio::test]
async fn charsets_json_and_pdfs_are_read() {
    let koi8 = |text: &str| encoding_rs::KOI8_R.encode(text).0.into_owned();
    for (content_type, body, text) in [
        ("text/plain; Charset=\"KOI8-R\"", koi8("Да"), "Да"),
        ("text/html", koi8("<meta charset=koi8-r>Да"), "Да"),
        ("text/html; charset=utf-8", "<meta charset=koi8-r>Да".into(), "Да"),
        ("application/json", r#"{"a":"<html>"}"#.into(), r#"{"a":"<html>"}"#),
        ("application/octet-stream", pdf(&[&showing("Timetable")]), "[page 1]\nTimetable"),
    ] {
        assert_eq!(fetch_one(content_type, body).await.unwrap().trim(), text);
    }
}

#[tokio::test]
async fn what_has_no_text_is_refused() {
    for (content_type, body, reason) in [
        ("video/mp4", &b"x"[..], "media"),
        ("application/x-7z-compressed", b"7z\xbc\xaf\0\0\0\0\x01\x02", "neither text"),
        ("text/html", b"<script>draw()</script>", "JavaScript"),
        ("application/pdf", b"%PDF-1.4 and no more", "damaged"),
    ] {
        let error = fetch_one(content_type, body.into()).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[tokio::test]
async fn a_private_host_gets_no_request_directly_or_by_redirect() {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let count = async move || counter.fetch_add(1, Ordering::SeqCst).to_string();
    let private = Site::serve(Router::new().fallback(count)).await;
    let target = private.url("/");
    let open = Site::serve(Router::new().route("/", get(Redirect::to(&target)))).await;
    let spellings =
        ["localhost", "127.1", "0x7f000001", "[::ffff:127.0.0.1]"].map(|to| target.replace("127.0.0.1", to));
    for url in spellings.iter().chain([&target, &open.url("/"), &private.host]) {
        let error = allowing(&[&open.host]).fetch(url, true).await.unwrap_err().to_string();
        assert!(error.contains("allowed_hosts"), "{url}: {error}");
    }
    assert!(allowing(&[&private.host]).fetch(&target, false).await.is_err());
    assert_eq!(requests.load(Ordering::SeqCst), 0);
    assert_eq!(allowing(&["127.0.0.1"]).fetch(&open.url("/"), true).await.unwrap().url, target);
}

#[tokio::test]
async fn a_small_page_that_swells_is_refused() {
    // Each paragraph reopens every unclosed tag, with all its attributes.
    let attributes = (0..200).map(|n| format!(" a{n}")).collect::<String>();
    let tags = (0..100).map(|n| format!("<b id={n}{attributes}>")).collect::<String>();
    let error = fetch_one("text/html", format!("<p>{tags}</p>{}", "<p>x".repeat(5000)).into()).await.unwrap_err();
    assert!(error.to_string().contains("too complex"), "{error}");
}

#[tokio::test]
async fn a_page_that_never_ends_is_refused() {
    let flood = async || Body::from_stream(stream::repeat(Ok::<_, Infallible>(vec![b'a'; 65_536])));
    let stall = async || Body::from_stream(stream::pending::<Result<String, Infallible>>());
    let routes = Router::new().route("/flood", get(flood)).route("/stall", get(stall));
    let site = Site::serve(routes.route("/circle", get(Redirect::to("/circle")))).await;
    let web = allowing(&[&site.host]);
    let impatient = web.clone().with_time_limit(Duration::from_millis(200));
    for (web, url, reason) in [
        (&web, site.url("/flood"), "over 5 MB"),
        (&web, site.url("/circle"), "redirects more than"),
        (&web, site.url("/gone"), "404"),
        (&web, site.url("/").replace("http", "ftp"), "only http"),
        (&impatient, site.url("/stall"), "didn't finish"),
    ] {
        let error = web.fetch(&url, true).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{url}: {error}");
    }
}

#[tokio::test]
async fn searxng_is_searched_and_its_default_refusal_explained() {
    let results = async |uri: Uri| {
        Json(
            json!({ "results": [{ "title": "no address" }, { "title": "Vec<T>", "url": "https://a.test/", "content": uri.query() }] }),
        )
    };
    let routes = Router::new().route("/x/search", get(results)).route("/search", get(StatusCode::FORBIDDEN));
    let site = Site::serve(routes).await;
    let at = |path| searching(SearchEngine::Searxng { url: site.url(path).parse().unwrap() });
    let hit = Hit { title: "Vec<T>".into(), url: "https://a.test/".into(), snippet: "format=json&q=a+%26+b".into() };
    for path in ["/x", "/x/", "/x/search"] {
        assert_eq!(at(path).search("a & b").await.unwrap(), std::slice::from_ref(&hit));
    }
    assert!(at("/").search("tea").await.unwrap_err().to_string().contains("search.formats"));
}

#[tokio::test]
async fn searxngs_answers_and_infoboxes_come_before_its_results() {
    let found = json!({
        "results": [{ "title": "Rates", "url": "https://a.test/", "content": "Today" }],
        "answers": ["1 m = 100 cm", { "answer": " " }, { "answer": "10 EUR = 110 SEK", "url": null }],
        "infoboxes": [{ "infobox": "Krona", "content": "Money.", "attributes": [{ "label": "Code", "value": "SEK" }] }],
    });
    let site = Site::serve(Router::new().fallback(async move || Json(found))).await;
    let hits = searching(SearchEngine::Searxng { url: site.url("/").parse().unwrap() }).search("sek").await.unwrap();
    let snippets: Vec<_> = hits.iter().map(|hit| &hit.snippet).collect();
    assert_eq!(snippets, ["1 m = 100 cm", "10 EUR = 110 SEK", "Money. Code: SEK.", "Today"]);
}

#[tokio::test]
async fn brave_gets_its_key_and_loses_its_markup() {
    let results = async |headers: HeaderMap| {
        let hit =
            json!({ "title": "Tea", "url": "https://a.test/", "description": "<strong>Tea</strong> isn&#x27;t cake" });
        let is_known = headers["x-subscription-token"] == "right-key";
        is_known.then(|| Json(json!({ "web": { "results": [hit] } }))).ok_or(StatusCode::UNPROCESSABLE_ENTITY)
    };
    let site = Site::serve(Router::new().route("/res/v1/web/search", get(results))).await;
    let with = |key: &str| searching(SearchEngine::Brave { url: site.url("/").parse().unwrap(), api_key: key.into() });
    assert_eq!(with("right-key").search("tea").await.unwrap()[0].snippet, "Tea isn't cake");
    let error = format!("{:#}", with("wrong-key").search("tea").await.unwrap_err());
    assert!(error.contains("API key") && !error.contains("wrong-key"), "{error}");
}
