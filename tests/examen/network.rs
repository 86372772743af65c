//! Proxies and private certificate authorities, from `.env` to each kind of connection.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    sync::Arc,
    time::Duration,
};

use examen::{
    config::{Settings, Sources},
    http,
    telegram::Telegram,
    web::Web,
};
use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivateKeyDer};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{
    clock::TestClock,
    mcp::{FakeMcp, start_servers},
    site::Site,
};

fn sources(home: &Path, env_file: &str, yaml: &str) -> Sources {
    fs::write(home.join(".env"), env_file).unwrap();
    fs::write(home.join("examen.yaml"), yaml).unwrap();
    Sources { flags: [("EXAMEN_HOME".into(), home.display().to_string())].into(), ..Sources::default() }
}

fn load(env_file: &str, yaml: &str) -> anyhow::Result<Settings> {
    sources(tempfile::tempdir().unwrap().path(), env_file, yaml).load()
}

/// A SOCKS5 proxy that leads every request to `target`.
async fn socks_proxy(target: &str) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let target = target.to_owned();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
                client.read_buf(&mut Vec::with_capacity(300)).await.unwrap();
                client.write_all(answer).await.unwrap();
            }
            let mut server = tokio::net::TcpStream::connect(&target).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
        }
    });
    format!("socks5h://{address}")
}

/// An address that only a proxy can serve: it isn't exempt as loopback, and `decoy` answers there with 404.
fn only_by_proxy(decoy: &Site) -> String {
    decoy.url("").replace("127.0.0.1", "[::ffff:127.0.0.1]")
}

#[tokio::test]
async fn telegram_and_search_go_through_either_kind_of_proxy() {
    let answer = json!({ "result": { "id": 1, "username": "bot" }, "results": [{ "url": "https://a.test/" }] });
    let site = Site::serve(axum::Router::new().fallback(async move || axum::Json(answer))).await;
    let decoy = Site::serve(axum::Router::new()).await;
    let url = only_by_proxy(&decoy);
    for proxy in [format!("http_proxy={}", site.host), format!("ALL_PROXY={}", socks_proxy(&site.host).await)] {
        let env_file =
            format!("{proxy}\nTELEGRAM_BOT_TOKEN=1:a\nEXAMEN_TELEGRAM_API_URL={url}\nEXAMEN_SEARXNG_URL={url}");
        let settings = load(&env_file, "").unwrap();
        assert_eq!(Telegram::new(&settings.telegram.unwrap()).unwrap().me().await.unwrap().username, "bot");
        assert!(Web::new(&settings.web).with_network(&settings.network).search("tea").await.is_ok());
    }
}

#[tokio::test]
async fn mcp_over_http_goes_through_the_proxy() {
    let server = FakeMcp::start().await;
    let decoy = Site::serve(axum::Router::new()).await;
    let proxy = socks_proxy(server.url().trim_start_matches("http://").trim_end_matches("/mcp")).await;
    let yaml = format!("mcpServers: {{ far: {{ url: '{}/mcp' }} }}", only_by_proxy(&decoy));
    let mcp = start_servers(&load(&format!("ALL_PROXY={proxy}"), &yaml).unwrap(), TestClock::new());
    mcp.settled(Duration::from_secs(30)).await;
    assert_eq!(mcp.status(), [("far".to_owned(), Ok(4))]);
}

#[tokio::test]
async fn a_proxy_opens_no_private_address_to_fetching() {
    let proxy = Site::serve(axum::Router::new().fallback(async || "from the proxy")).await;
    let private = Site::serve(axum::Router::new().fallback(async || "direct")).await;
    let fetch = async |yaml: &str| {
        let settings = load(&format!("ALL_PROXY={}", proxy.url("")), yaml).unwrap();
        Web::new(&settings.web)
            .with_network(&settings.network)
            .with_reader(crate::support::pdf::reader())
            .fetch(&only_by_proxy(&private), true)
            .await
    };
    assert!(fetch("").await.unwrap_err().to_string().contains("allowed_hosts"));
    let allowed = fetch("web: { allowed_hosts: ['::ffff:127.0.0.1'] }").await;
    assert_eq!(allowed.unwrap().text, "direct");
}

#[test]
fn the_proxy_is_chosen_by_scheme_and_host() {
    let env_file = "ALL_PROXY=socks://all:1\nhttps_proxy=secure:2\nNO_PROXY=.lan, 192.0.2.0/24";
    let network = load(env_file, "").unwrap().network;
    for (server, proxy) in [
        ("https://a.test/x", Some("http://secure:2/")),
        ("http://user:password@a.test", Some("socks5h://all:1")),
        ("http://wiki.lan:8080", None),
        ("http://192.0.2.7", None),
        ("https://localhost", None),
    ] {
        assert_eq!(http::proxy_for(&network, &server.parse().unwrap()).map(|url| url.as_str()), proxy, "{server}");
    }
}

#[test]
fn a_proxys_password_is_a_secret() {
    let settings = load("HTTPS_PROXY=http://me:open%20sesame@proxy:1\nHTTP_PROXY=plain:2", "").unwrap();
    assert_eq!(settings.secrets(), ["open sesame", "open%20sesame"]);
    assert!(!format!("{settings:?}").contains("sesame"));
    let passed_on = settings.network.child_environment();
    assert_eq!(Vec::from_iter(passed_on.keys()), ["HTTP_PROXY", "NO_PROXY", "http_proxy", "no_proxy"]);
    for line in ["ALL_PROXY=ftp://me:sesame@a", "HTTP_PROXY=me:1/sesame@a", "SSL_CERT_FILE=no", "SSL_CERT_DIR=no"] {
        let error = load(line, "").unwrap_err().to_string();
        assert!(error.contains(line.split('=').next().unwrap()) && !error.contains("sesame"), "{error}");
    }
}

#[test]
fn a_trial_of_settings_keeps_the_homes_proxy() {
    let home = tempfile::tempdir().unwrap();
    let trial = sources(home.path(), "all_proxy=proxy:1", "").trial(Default::default()).unwrap();
    assert_eq!(trial.network.https_proxy.unwrap().as_str(), "http://proxy:1/");
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_it_is_named() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "ring is the only provider that is linked")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url: url::Url = format!("https://{}", listener.local_addr().unwrap()).parse().unwrap();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
            }
        }
    });
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("certs")).unwrap();
    fs::write(home.path().join("certs/own.pem"), issued.cert.pem()).unwrap();
    for (env_file, trusted) in [("", false), ("SSL_CERT_FILE=certs/own.pem", true), ("SSL_CERT_DIR=certs", true)] {
        let network = sources(home.path(), env_file, "").load().unwrap().network;
        let client = http::client_builder(&network, &url).unwrap().build().unwrap();
        assert_eq!(client.get(url.clone()).send().await.is_ok(), trusted, "{env_file}");
        let client = http::rmcp_client_builder(&network, &url).unwrap().build().unwrap();
        assert_eq!(client.get(url.clone()).send().await.is_ok(), trusted, "{env_file}");
    }
}
