-- A reminder repeats by `cron`, or by `every` counted from `starts_at`, up to and including the day `until`.
ALTER TABLE reminders ADD COLUMN every TEXT;
ALTER TABLE reminders ADD COLUMN starts_at TEXT;
ALTER TABLE reminders ADD COLUMN until TEXT;
-- active or paused; one that is ended or cancelled is kept for a while, so that it can come back.
ALTER TABLE reminders ADD COLUMN state TEXT NOT NULL DEFAULT 'active';
ALTER TABLE reminders ADD COLUMN stopped_at TEXT;
-- Whether outside content had a part in its text or note.
ALTER TABLE reminders ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
-- A task's note from its last run (NULL for a plain reminder), its failures in a row, and the turn that is running it.
ALTER TABLE reminders ADD COLUMN note TEXT;
ALTER TABLE reminders ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reminders ADD COLUMN turn_id INTEGER;
-- The turn that set it.
ALTER TABLE reminders ADD COLUMN set_in INTEGER;

ALTER TABLE todos ADD COLUMN due TEXT;
ALTER TABLE todos ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE todos ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
-- The turn that wrote its title.
ALTER TABLE todos ADD COLUMN set_in INTEGER;

CREATE INDEX turns_with_outside ON turns (chat_id, topic_id, session) WHERE outside;
-- The post that shows what a running turn is doing.
ALTER TABLE turns ADD COLUMN progress_id INTEGER;

-- What a running turn has changed. Its end sends them as one message.
CREATE TABLE receipt_lines (id INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL, line TEXT NOT NULL);

-- Hashes of the web addresses that a chat's model did not make up. Chat 0 stands for all of the owner's own.
CREATE TABLE known_addresses (
    chat_id INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    seen_at TEXT NOT NULL,
    PRIMARY KEY (chat_id, hash)
) WITHOUT ROWID;

-- The tools and sites for which the owner tapped "Always". Chat 0 stands for all of the owner's own.
CREATE TABLE permits (id INTEGER PRIMARY KEY AUTOINCREMENT, chat_id INTEGER NOT NULL, subject TEXT NOT NULL, UNIQUE (chat_id, subject));
-- What "Always" would permit, while a call waits for a tap.
ALTER TABLE tool_calls ADD COLUMN subject TEXT;

-- Hashes of the lines, rules, skills and jobs that were imported, eight bytes each, so that none is imported twice.
CREATE TABLE imported_keys (list TEXT NOT NULL, keys BLOB NOT NULL);
CREATE INDEX imported_keys_by_list ON imported_keys (list);

CREATE TABLE shared_notes (chat_id INTEGER NOT NULL, path TEXT NOT NULL, PRIMARY KEY (chat_id, path)) WITHOUT ROWID;

-- A file belongs to the message that brought it, or that it was made for, and goes when that goes.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    message INTEGER,
    user_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    -- The name that it came with. If that was taken, `name` has a number added.
    given_name TEXT NOT NULL,
    -- Telegram's id of it; NULL for one that a command made.
    source TEXT,
    -- For one that a command made: its turn, and the rows of the messages whose files went into it.
    made_in INTEGER,
    made_from TEXT NOT NULL,
    -- It held a credential, so its text stands in for it.
    redacted INTEGER NOT NULL,
    as_photo INTEGER NOT NULL,
    private INTEGER NOT NULL,
    size INTEGER NOT NULL,
    chars INTEGER NOT NULL,
    unread_pages TEXT NOT NULL,
    kept_at TEXT NOT NULL
);
CREATE INDEX files_by_chat ON files (chat_id, name);
CREATE INDEX files_by_message ON files (message);

-- Page 0 is the file itself, and any other the picture of a scanned page. `mime` is set for a picture.
CREATE TABLE file_contents (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER NOT NULL,
    mime TEXT,
    bytes BLOB NOT NULL,
    UNIQUE (file_id, page)
);

-- The files that a turn's messages brought or replied to.
CREATE TABLE turn_files (
    turn_id INTEGER NOT NULL,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (turn_id, file_id)
) WITHOUT ROWID;
CREATE INDEX turn_files_by_file ON turn_files (file_id);

-- A file's text is kept in passages. Each is a row of messages with origin 'file' and topic_id -1, so the one search
-- finds it, within the same scope.
ALTER TABLE messages ADD COLUMN file_id INTEGER;
ALTER TABLE messages ADD COLUMN file_offset INTEGER;
CREATE INDEX messages_by_file ON messages (file_id, file_offset) WHERE file_id IS NOT NULL;

CREATE TRIGGER files_on_delete AFTER DELETE ON messages BEGIN
    DELETE FROM files WHERE message = old.id;
END;

CREATE TRIGGER passages_on_delete AFTER DELETE ON files BEGIN
    DELETE FROM messages WHERE file_id = old.id;
END;

CREATE TRIGGER files_on_private AFTER UPDATE OF private ON messages WHEN new.private BEGIN
    UPDATE files SET private = 1 WHERE message = new.id;
END;

CREATE TRIGGER passages_on_private AFTER UPDATE OF private ON files WHEN new.private BEGIN
    UPDATE messages SET private = 1 WHERE file_id = new.id;
END;

-- The shares, permits and files that were taken away. A restore takes them away again.
CREATE TABLE withdrawn (what TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER share_withdrawn AFTER DELETE ON shared_notes BEGIN
    INSERT OR IGNORE INTO withdrawn VALUES (json_array('share', old.chat_id, old.path));
END;

CREATE TRIGGER share_given AFTER INSERT ON shared_notes BEGIN
    DELETE FROM withdrawn WHERE what = json_array('share', new.chat_id, new.path);
END;

CREATE TRIGGER permit_withdrawn AFTER DELETE ON permits BEGIN
    INSERT OR IGNORE INTO withdrawn VALUES (json_array('permit', old.chat_id, old.subject));
END;

CREATE TRIGGER permit_given AFTER INSERT ON permits BEGIN
    DELETE FROM withdrawn WHERE what = json_array('permit', new.chat_id, new.subject);
END;

CREATE TRIGGER file_withdrawn AFTER DELETE ON files BEGIN
    INSERT OR IGNORE INTO withdrawn VALUES (json_array('file', old.id, old.kept_at));
END;

-- The messages that were forgotten or made private. A restore carries these rows over, and does it again.
CREATE TABLE taken_back (
    message INTEGER NOT NULL,
    sent_at TEXT NOT NULL,
    author INTEGER NOT NULL,
    forgotten INTEGER NOT NULL,
    -- The turns up to this one were searched for repeats of a private message.
    checked_to INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (message, sent_at, author)
) WITHOUT ROWID;

-- Each /forget until it is confirmed. `message` is NULL once it is erased, and `unscrubbed` lists the files that failed.
CREATE TABLE forget_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    topic_id INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    message INTEGER,
    unscrubbed TEXT NOT NULL DEFAULT '[]'
);

CREATE INDEX decisions_by_time ON decisions (decided_at);
CREATE INDEX turn_lessons_by_lesson ON turn_lessons (lesson_id);

-- Tokens are counted for each model. `cached` and `output` are parts of `tokens`. `cost` is what the server reported, in
-- millionths of a dollar.
CREATE TABLE usage_by_model (
    day TEXT NOT NULL,
    purpose TEXT NOT NULL,
    user_id INTEGER NOT NULL,
    model TEXT NOT NULL DEFAULT '',
    tokens INTEGER NOT NULL,
    cached INTEGER NOT NULL DEFAULT 0,
    output INTEGER NOT NULL DEFAULT 0,
    cost INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (day, purpose, user_id, model)
) WITHOUT ROWID;
INSERT INTO usage_by_model (day, purpose, user_id, tokens) SELECT * FROM usage;
DROP TABLE usage;
ALTER TABLE usage_by_model RENAME TO usage;
