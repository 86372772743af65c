//! The whole daemon, in process and in a home of its own, so that a test reads as a conversation.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    process::Stdio,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use examen::{
    config::{Provider, Sources},
    daemon::{self, Services},
    document::Reader,
    domain::clock::Clock,
};
use rusqlite::{Connection, OpenFlags, types::FromSql};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use super::{
    clock::TestClock,
    model::{FakeModel, MODEL_KEY, MODEL_NAME, NOTED, Step},
    telegram::{BOT_NAME, FakeTelegram, Sent, TOKEN},
};

/// A person's id is also the id of their DM.
pub const OWNER: i64 = 1001;
/// On the allowlist, as `GROUP` is.
pub const FRIEND: i64 = 2002;
pub const STRANGER: i64 = 3003;
pub const GROUP: i64 = -100_500;
pub const WIRES: [Provider; 2] = [Provider::OpenAi, Provider::Anthropic];
const BINARY: &str = env!("CARGO_BIN_EXE_examen");
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Bot {
    pub telegram: FakeTelegram,
    pub model: FakeModel,
    pub clock: Arc<TestClock>,
    home: TempDir,
    variables: BTreeMap<String, String>,
    running: Option<(CancellationToken, JoinHandle<anyhow::Result<()>>)>,
    /// Kept open while the daemon runs, because opening costs more than most queries.
    database: Mutex<Option<Connection>>,
    errands: AtomicUsize,
}

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON array: {self:#?}"))
    }
}

/// A message's fields. In a group, the bot is addressed by name, unless the text is a command.
fn addressed(chat: i64, text: &str) -> Value {
    let mention = format!("@{BOT_NAME}");
    let entity = json!({"type": "mention", "offset": 0, "length": mention.len()});
    match chat < 0 && !text.starts_with('/') {
        true => json!({"text": format!("{mention} {text}"), "entities": [entity]}),
        false => json!({"text": text}),
    }
}

/// Setting up, starting and stopping.
impl Bot {
    pub async fn start() -> Self {
        Self::new().await.run().await
    }

    /// Not yet running, so that it can be set up: `Bot::new().await.yaml("…").run().await`.
    pub async fn new() -> Self {
        let (telegram, model) = (FakeTelegram::start().await, FakeModel::start().await);
        let variables = [
            ("TELEGRAM_BOT_TOKEN", TOKEN.into()),
            ("EXAMEN_TELEGRAM_API_URL", telegram.url.to_string()),
            ("EXAMEN_OWNER_ID", OWNER.to_string()),
            ("EXAMEN_PROVIDER", "openai".into()),
            ("EXAMEN_MODEL", MODEL_NAME.into()),
            ("EXAMEN_BASE_URL", model.url().to_string()),
            ("EXAMEN_API_KEY", MODEL_KEY.into()),
            ("EXAMEN_CONTEXT_TOKENS", "128000".into()),
            ("EXAMEN_TIMEZONE", "UTC".into()),
            ("EXAMEN_ACCESS", "allowlist".into()),
            ("EXAMEN_ALLOWED_USERS", FRIEND.to_string()),
            ("EXAMEN_ALLOWED_CHATS", GROUP.to_string()),
        ];
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let (clock, home) = (TestClock::new(), TempDir::new().unwrap());
        Self {
            telegram,
            model,
            clock,
            home,
            variables,
            running: None,
            database: Mutex::default(),
            errands: AtomicUsize::new(0),
        }
    }

    /// Counts from the next start. An empty value unsets the variable.
    pub fn set(mut self, variable: &str, value: impl ToString) -> Self {
        self.variables.insert(variable.into(), value.to_string());
        self
    }

    pub fn wire(self, provider: Provider) -> Self {
        self.set("EXAMEN_PROVIDER", provider)
    }

    pub fn yaml(self, text: &str) -> Self {
        self.write("examen.yaml", text);
        self
    }

    /// Begins at this time, as in `2026-03-02T10:00:00Z`.
    pub fn at(mut self, time: &str) -> Self {
        self.clock = TestClock::at(time);
        self
    }

    pub async fn run(mut self) -> Self {
        self.restart().await;
        self
    }

    pub async fn stop(&mut self) {
        self.database = Mutex::default();
        if let Some((stop, daemon)) = self.running.take() {
            stop.cancel();
            daemon.await.unwrap().unwrap();
        }
    }

    /// Stops the daemon if it runs, and returns once a new one is polling.
    pub async fn restart(&mut self) {
        self.stop().await;
        let services = self.services().await;
        let (stop, polls) = (CancellationToken::new(), self.telegram.calls("getUpdates").len());
        let mut daemon = tokio::spawn(daemon::serve(services, stop.clone()));
        tokio::select! {
            ended = &mut daemon => panic!("the daemon ended: {ended:?}"),
            _ = self.telegram.wait_for_calls("getUpdates", polls + 1) => self.running = Some((stop, daemon)),
        }
    }

    /// The parts that work on this home, with no daemon around them.
    pub async fn services(&self) -> Services {
        let sources = Sources { environment: self.environment(), current_dir: self.path(""), ..Sources::default() };
        Services::open(sources, self.clock.clone(), Reader::new(BINARY)).await.unwrap()
    }

    fn environment(&self) -> BTreeMap<String, String> {
        let mut variables = self.variables.clone();
        variables.insert("EXAMEN_HOME".into(), self.home.path().display().to_string());
        variables.retain(|_, value| !value.is_empty());
        variables
    }
}

/// Talking. Each of these returns once the bot has done all that follows from it.
impl Bot {
    /// The owner says this in the DM. Returns the text of the new messages there.
    pub async fn say(&self, text: &str) -> String {
        self.say_in(OWNER, OWNER, text).await
    }

    pub async fn say_in(&self, user: i64, chat: i64, text: &str) -> String {
        self.send(user, chat, addressed(chat, text)).await
    }

    /// Sends a message with exactly these fields.
    pub async fn send(&self, user: i64, chat: i64, fields: Value) -> String {
        self.after(chat, || drop(self.telegram.say_with(user, chat, fields))).await
    }

    /// The owner says this, and the model answers with these steps.
    pub async fn turn<S: Into<Step>>(&self, text: &str, steps: impl IntoIterator<Item = S>) -> String {
        self.model.on(text, steps);
        self.say(text).await
    }

    /// Small talk of the owner's: the model answers "Noted.", and that alone arrives.
    pub async fn chat(&self, text: &str) {
        self.chat_in(OWNER, OWNER, text).await;
    }

    pub async fn chat_in(&self, user: i64, chat: i64, text: &str) {
        self.model.on(text, [NOTED]);
        assert_eq!(self.say_in(user, chat, text).await, NOTED, "the answer to {text:?}");
    }

    /// The result of one call of a tool in the owner's DM.
    pub async fn tool(&self, name: &str, arguments: Value) -> String {
        self.tool_in(OWNER, OWNER, name, arguments).await
    }

    pub async fn tool_in(&self, user: i64, chat: i64, name: &str, arguments: Value) -> String {
        let text = format!("Errand {}.", self.errands.fetch_add(1, Ordering::Relaxed));
        self.model.on(&text, [Step::call(name, arguments), "Done.".into()]);
        let before = self.telegram.last_id();
        self.telegram.say_with(user, chat, addressed(chat, &text));
        self.settle().await;
        // Whatever else the tool sends is left for the test to read.
        let replies = self.telegram.read(|it| it.chat == chat && it.id > before && it.text.starts_with("Done."));
        assert_eq!(replies.len(), 1, "the replies after {name}");
        let mut requests = self.model.requests().into_iter().rev().filter(|request| request.asked().contains(&text));
        requests.find_map(|request| request.tool_results().pop()).expect("the tool gave no result").1
    }

    /// The owner taps the first button whose label begins with `label`.
    pub async fn tap(&self, message: &Sent, label: &str) -> String {
        self.after(message.chat, || self.telegram.tap(OWNER, message, label)).await
    }

    /// Moves the clock on, and returns what then arrives in the owner's DM.
    pub async fn pass(&self, span: chrono::Duration) -> String {
        self.after(OWNER, || self.clock.advance(span)).await
    }

    /// The text of the messages that `act` brings to `chat`.
    pub async fn after(&self, chat: i64, act: impl FnOnce()) -> String {
        let before = self.telegram.last_id();
        act();
        self.settle().await;
        let new = self.telegram.sent_after(chat, before).into_iter();
        new.map(|message| message.text).collect::<Vec<_>>().join("\n")
    }

    /// Settles while the clock keeps leaping, for a wait that may not have begun yet.
    pub async fn hurry(&self, leap: chrono::Duration) {
        let leaping = async {
            loop {
                self.clock.advance(leap);
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::select! {
            () = self.settle() => {}
            () = leaping => {}
        }
    }

    /// Waits until each update is taken in, nothing is due, and the queues are empty.
    pub async fn settle(&self) {
        let due = |column| format!("julianday({column}) <= julianday('{}')", self.clock.now().format("%F %T%.3f"));
        let open_work = || {
            let sql = format!(
                "SELECT 'inbox ' || work FROM inbox WHERE chat_id <> 0
                 UNION ALL SELECT 'outbox ' || post FROM outbox WHERE chat_id <> 0
                 UNION ALL SELECT 'job ' || job FROM jobs WHERE chat_id <> 0
                 UNION ALL SELECT 'decision ' || wish FROM decisions WHERE state IN ('wanted', 'planned', 'written')
                 UNION ALL SELECT 'reminder ' || text FROM reminders WHERE state = 'active' AND (chat_id <> 0 OR job NOTNULL) AND {}
                 UNION ALL SELECT 'heartbeat' FROM conversations WHERE chat_id <> 0 AND {}",
                due("due_at"),
                due("quiet_at")
            );
            self.column::<String>(&sql)
        };
        let began = Instant::now();
        while self.telegram.pending() > 0 || !open_work().is_empty() {
            assert!(began.elapsed() < PATIENCE, "{} updates and {:#?} wait", self.telegram.pending(), open_work());
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

/// Looking.
impl Bot {
    /// Waits for a message with these words in the owner's DM, and returns the newest.
    pub async fn see(&self, words: &str) -> Sent {
        self.telegram.see(OWNER, words).await
    }

    /// How many messages in `chat` hold these words.
    pub fn count(&self, chat: i64, words: &str) -> usize {
        self.telegram.read(|message| message.chat == chat && message.text.contains(words)).len()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    /// A file of the home; empty if it is missing.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// The first column of a query on the home's database.
    pub fn column<T: FromSql>(&self, sql: &str) -> Vec<T> {
        let open = || Connection::open_with_flags(self.path("data/examen.db"), OpenFlags::SQLITE_OPEN_READ_ONLY);
        let db = self.database.lock().unwrap().take().map_or_else(open, Ok).unwrap();
        let column = db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
        *self.database.lock().unwrap() = self.running.is_some().then_some(db);
        column
    }

    /// Runs the built program on this home. It goes by the system's clock.
    pub async fn cli(&self, arguments: &[&str]) -> Ran {
        self.cli_with(arguments, "").await
    }

    /// Starts the built program with its three streams piped. It ends with its handle.
    pub fn spawn(&self, arguments: &[&str]) -> tokio::process::Child {
        let mut command = tokio::process::Command::new(BINARY);
        command.args(arguments).env_clear().envs(self.environment()).current_dir(self.home.path()).kill_on_drop(true);
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub async fn cli_with(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.spawn(arguments);
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.expect("it never ended").unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }
}
