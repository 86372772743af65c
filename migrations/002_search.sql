-- An imported message has topic_id -1, which keeps it out of every live conversation, and carries its sender's name.
ALTER TABLE messages ADD COLUMN speaker TEXT;

-- What was copied from another assistant's folder, by the hash of its name and text, and where it went.
CREATE TABLE imported_files (hash TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;

-- A row has the id of its message and the terms of that message alone, which code has already split and folded.
CREATE VIRTUAL TABLE search USING fts5(words, facets, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

-- Messages that changed after they were indexed. A new message costs nothing: it is found by its id.
CREATE TABLE search_stale (id INTEGER PRIMARY KEY);

CREATE TRIGGER search_on_delete AFTER DELETE ON messages BEGIN
    DELETE FROM search WHERE rowid = old.id;
END;

CREATE TRIGGER search_on_edit AFTER UPDATE OF text ON messages BEGIN
    DELETE FROM search WHERE rowid = old.id;
    INSERT INTO search_stale VALUES (old.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER search_on_change AFTER UPDATE OF chat_id, origin, private ON messages BEGIN
    INSERT INTO search_stale VALUES (old.id) ON CONFLICT DO NOTHING;
END;
