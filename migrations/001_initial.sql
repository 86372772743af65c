-- Times are SQLite's UTC text. A topic_id of 0 is a chat without topics; chat 0 is the terminal.

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL, username TEXT, language TEXT);

-- /allow and /deny, for a person or a group. They outrank the settings.
CREATE TABLE access (id INTEGER PRIMARY KEY, allowed INTEGER NOT NULL);

CREATE TABLE conversations (
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    session INTEGER NOT NULL DEFAULT 1,
    private INTEGER NOT NULL DEFAULT 0,
    -- The offer that the latest message made, if it made one.
    focus INTEGER,
    -- Turns up to this one have left the window, and the summary stands for them.
    summarised_to INTEGER NOT NULL DEFAULT 0,
    summary TEXT,
    heard_to INTEGER NOT NULL DEFAULT 0,
    wrapped_to INTEGER NOT NULL DEFAULT 0,
    -- When the heartbeat wraps it up, unless the talk goes on.
    quiet_at TEXT,
    PRIMARY KEY (chat_id, topic_id)
) WITHOUT ROWID;
CREATE INDEX conversations_quiet ON conversations (quiet_at) WHERE quiet_at IS NOT NULL;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    -- Not unique: another bot token starts again from 1.
    message_id INTEGER NOT NULL,
    user_id INTEGER,
    direction TEXT NOT NULL CHECK (direction IN ('in', 'out')),
    origin TEXT NOT NULL,
    text TEXT NOT NULL,
    timestamp TEXT NOT NULL,
    reactions TEXT NOT NULL DEFAULT '[]',
    edits INTEGER NOT NULL DEFAULT 0,
    changed_at TEXT,
    reply_to INTEGER,
    overheard INTEGER NOT NULL DEFAULT 0,
    private INTEGER NOT NULL DEFAULT 0,
    turn_id INTEGER,
    post_id INTEGER,
    offer_id INTEGER
);
CREATE INDEX messages_by_number ON messages (chat_id, message_id);
CREATE INDEX messages_by_conversation ON messages (chat_id, topic_id);
CREATE INDEX messages_by_time ON messages (timestamp);
CREATE INDEX messages_by_turn ON messages (turn_id) WHERE turn_id IS NOT NULL;
CREATE INDEX messages_by_post ON messages (chat_id, topic_id, post_id) WHERE post_id IS NOT NULL;
CREATE INDEX messages_changed ON messages (changed_at) WHERE changed_at IS NOT NULL;

CREATE TABLE seen_updates (
    bot_id INTEGER NOT NULL,
    update_id INTEGER NOT NULL,
    seen_at TEXT NOT NULL,
    PRIMARY KEY (bot_id, update_id)
) WITHOUT ROWID;

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    private INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    work TEXT NOT NULL,
    turn_id INTEGER
);
CREATE INDEX inbox_by_conversation ON inbox (chat_id, topic_id);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    post TEXT NOT NULL,
    file BLOB,
    parts_sent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outbox_by_chat ON outbox (chat_id);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    job TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    UNIQUE (chat_id, job)
);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    origin TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'running',
    -- The person's own words, and the user message that the model got.
    said TEXT NOT NULL,
    request TEXT NOT NULL,
    -- The recording: each model message and tool result. NULL once it has expired.
    steps TEXT DEFAULT '[]',
    reply TEXT,
    media_read INTEGER NOT NULL DEFAULT 0,
    outside INTEGER NOT NULL DEFAULT 0,
    private INTEGER NOT NULL DEFAULT 0,
    -- What started it, for /retry.
    work TEXT NOT NULL DEFAULT '[]',
    started_at TEXT NOT NULL
);
CREATE INDEX turns_by_session ON turns (chat_id, topic_id, session);
CREATE INDEX turns_by_time ON turns (started_at);

CREATE TABLE tool_calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    tool_name TEXT NOT NULL,
    args_json TEXT NOT NULL,
    -- Both NULL while it runs.
    result TEXT,
    error TEXT,
    permitted INTEGER,
    created_at TEXT NOT NULL,
    UNIQUE (turn_id, position)
);
CREATE INDEX tool_calls_by_time ON tool_calls (created_at);

-- The version of each file that a conversation's model has read.
CREATE TABLE reads (
    chat_id INTEGER NOT NULL,
    path TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (chat_id, path)
) WITHOUT ROWID;

CREATE TABLE usage (
    day TEXT NOT NULL,
    purpose TEXT NOT NULL,
    user_id INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (day, purpose, user_id)
) WITHOUT ROWID;

CREATE TABLE reminders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    text TEXT NOT NULL,
    cron TEXT,
    zone TEXT NOT NULL,
    due_at TEXT NOT NULL,
    private INTEGER NOT NULL DEFAULT 0,
    -- The job that a built-in reminder starts.
    job TEXT UNIQUE
);
CREATE INDEX reminders_by_time ON reminders (due_at);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    status TEXT NOT NULL,
    -- Of its wording now, and as first recorded.
    fingerprint TEXT NOT NULL,
    first_fingerprint TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX lessons_by_status ON lessons (status);
CREATE INDEX lessons_by_fingerprint ON lessons (fingerprint);
CREATE INDEX lessons_by_first_fingerprint ON lessons (first_fingerprint);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    message INTEGER,
    case_turn INTEGER,
    seen_at TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (lesson_id, message)
);
CREATE INDEX sightings_by_message ON sightings (message);
CREATE INDEX sightings_by_case ON sightings (case_turn);
CREATE INDEX sightings_by_time ON sightings (seen_at);

-- The lessons that a turn recorded. `card` asks for one to be shown right after the reply.
CREATE TABLE turn_lessons (
    turn_id INTEGER NOT NULL,
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    opened INTEGER NOT NULL,
    card INTEGER NOT NULL,
    PRIMARY KEY (turn_id, lesson_id)
) WITHOUT ROWID;

CREATE TABLE occasions (
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    turn_id INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    arose_at TEXT NOT NULL,
    PRIMARY KEY (lesson_id, turn_id)
) WITHOUT ROWID;

CREATE TABLE offers (id INTEGER PRIMARY KEY AUTOINCREMENT, chat_id INTEGER NOT NULL, form TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX offers_by_form ON offers (form, chat_id);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- wanted, planned, written, then done, refused or undone.
    state TEXT NOT NULL DEFAULT 'wanted',
    wish TEXT NOT NULL,
    asker TEXT NOT NULL,
    lesson_id INTEGER,
    turn_id INTEGER,
    outcome TEXT,
    problem TEXT,
    git_commit TEXT,
    -- The post that carried its receipt.
    receipt_id INTEGER,
    decided_at TEXT NOT NULL
);
CREATE INDEX decisions_by_state ON decisions (state);
CREATE INDEX decisions_by_lesson ON decisions (lesson_id);
CREATE INDEX decisions_by_turn ON decisions (turn_id);

CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, outcome TEXT NOT NULL, record TEXT NOT NULL);

CREATE TABLE todos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    priority TEXT NOT NULL,
    topic TEXT,
    sources TEXT NOT NULL,
    created_at TEXT NOT NULL,
    closed_at TEXT
);
