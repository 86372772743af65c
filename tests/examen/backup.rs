//! Backups, snapshots and restoring.

use std::{
    fs,
    io::Read,
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::UnixListener,
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use examen::{
    backup::{pack, restore, snapshot},
    config::Sources,
    domain::{Refused, conversation::Conversation, ids::ChatId, path::HomePath, work::Job},
    home::Home,
    store::StateKey,
};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::json;
use tar::EntryType;
use tempfile::TempDir;

use crate::{
    privacy::holders,
    support::{
        bot::{Bot, FRIEND, GROUP, OWNER},
        clock::TestClock,
        learning::has,
    },
};

const PROJECT: &str = "prompts/project.md";

struct Place {
    folder: TempDir,
    clock: Arc<TestClock>,
}

impl Place {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), clock: TestClock::new() }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn save(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), bytes).unwrap();
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    async fn open(&self) -> Home {
        let flags = [("EXAMEN_HOME", "."), ("EXAMEN_TIMEZONE", "UTC")].map(|(name, value)| (name.into(), value.into()));
        let sources = Sources { flags: flags.into(), current_dir: self.folder.path().into(), ..Sources::default() };
        Home::open(sources.load().unwrap(), self.clock.clone()).await.unwrap().0
    }

    async fn backed_up(&self) -> PathBuf {
        backup(&self.open().await, &self.at("data/saved")).await.unwrap();
        self.at("data/saved")
    }

    fn restore(&self, file: &Path) -> Result<String, String> {
        restore(self.folder.path(), file)
            .map(|restored| restored.lines.join("\n"))
            .map_err(|error| format!("{error:#}"))
    }
}

async fn backup(home: &Home, file: &Path) -> anyhow::Result<()> {
    pack(home.files.root(), &home.store, file).await
}

fn names_in(archive: &Path) -> Vec<String> {
    let mut archive = tar::Archive::new(GzDecoder::new(fs::File::open(archive).unwrap()));
    archive.entries().unwrap().map(|entry| entry.unwrap().path().unwrap().display().to_string()).collect()
}

/// Names are written as they are, which the tar crate's own setters would refuse.
fn crafted(manifest: &str, entries: &[(&str, EntryType, &str)], database: &[u8]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut add = |name: &str, kind, link: &str, bytes: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, bytes).unwrap();
    };
    add("examen-backup.json", EntryType::Regular, "", manifest.as_bytes());
    entries.iter().for_each(|(name, kind, link)| add(name, *kind, link, b""));
    add("data/examen.db", EntryType::Regular, "", database);
    archive.into_inner().unwrap().finish().unwrap()
}

#[tokio::test]
async fn a_home_moves_whole_but_for_its_secrets_and_queues() {
    let (old, new) = (Place::new(), Place::new());
    let long = format!("skills/tea/{}.md", "чай".repeat(30));
    for path in [PROJECT, "notes-to-self.txt", &long] {
        old.save(path, "mine");
    }
    old.save("skills/tea/large.bin", vec![7; 5 << 20]);
    old.save(".env", "EXAMEN_API_KEY=secret\n");
    for copy in [".env.old", ".env~", "#.env#", ".env-old", "..env.swp", "old.env"] {
        old.save(copy, "EXAMEN_API_KEY=secret\n");
    }
    symlink("tea", old.at("skills/chai")).unwrap();
    symlink(new.at("elsewhere"), old.at("skills/outside")).unwrap();
    let home = old.open().await;
    let _running = (home.files.lock("daemon").unwrap(), UnixListener::bind(old.at("data/socket")).unwrap());
    home.write(|tx| {
        tx.db.set_state(StateKey::Owner, 41)?;
        tx.db.add_job(ChatId(41), &Job::Report)?;
        tx.tell(Conversation::of(ChatId(41)), "waiting")
    })
    .await
    .unwrap();
    backup(&home, &old.at("first")).await.unwrap();
    backup(&home, &old.at("second")).await.unwrap();

    assert_eq!(fs::metadata(old.at("second")).unwrap().permissions().mode() & 0o777, 0o600);
    let names = names_in(&old.at("second")).join(" ");
    for left_out in [".env", "first", ".lock", "socket", "-wal", ".examen-", "outside"] {
        assert!(!names.contains(left_out), "{left_out} in {names}");
    }
    assert!(new.restore(&old.at("second")).unwrap().contains("examen init"));
    assert_eq!([PROJECT, "notes-to-self.txt", &long].map(|path| new.text(path)), ["mine"; 3]);
    assert_eq!(fs::read(new.at("skills/chai/large.bin")).unwrap().len(), 5 << 20);
    let restored = new.open().await;
    let found = restored.store.read(|db| Ok((db.state(StateKey::Owner)?, db.jobs()?.len(), db.waiting_chats()?.len())));
    assert_eq!(found.await.unwrap(), (Some(41), 0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn files_and_database_agree_while_both_are_written() {
    let (place, note) = (Place::new(), "memories/notes/count.md");
    let home = place.open().await;
    let count = move |home: Home, number: u32| async move {
        home.write(move |tx| {
            tx.files.write_note(&HomePath::parse(note)?, Some(&number.to_string()))?;
            tx.db.set_state(StateKey::PrunedTo, number)
        })
        .await
        .unwrap();
    };
    count(home.clone(), 0).await;
    let busy = home.clone();
    let writer = tokio::spawn(async move {
        for number in 1.. {
            count(busy.clone(), number).await;
        }
    });
    for _ in 0..5 {
        backup(&home, &place.at("saved")).await.unwrap();
        let copy = Place::new();
        copy.restore(&place.at("saved")).unwrap();
        let stored: Option<u32> = copy.open().await.store.read(|db| db.state(StateKey::PrunedTo)).await.unwrap();
        assert_eq!(stored, copy.text(note).trim().parse().ok());
    }
    writer.abort();
}

#[tokio::test]
async fn a_checkout_keeps_its_source_out_of_the_backup_and_through_a_restore() {
    let place = Place::new();
    let source = ["Cargo.toml", ".git/HEAD", "src/main.rs", "prompts/tasks/judge.md", "memories/notes/.gitkeep"];
    source.iter().for_each(|path| place.save(path, "source"));
    let file = place.backed_up().await;
    assert!(!names_in(&file).iter().any(|name| source.contains(&name.as_str())));
    place.restore(&file).unwrap();
    assert_eq!(source.map(|path| place.text(path)), ["source"; 5]);
}

#[tokio::test]
async fn a_broken_home_is_restored_and_what_it_held_is_kept() {
    let (old, place) = (Place::new(), Place::new());
    old.save(PROJECT, "before");
    let file = old.backed_up().await;
    let held = [PROJECT, "skills/new/SKILL.md", "examen.yaml", "data/examen.db", "data/examen.db-wal"];
    held.iter().chain(&[".env", "unrelated.txt"]).for_each(|path| place.save(path, "after"));

    assert!(place.restore(&file).unwrap().contains("data/before-restore-1"));
    assert_eq!([PROJECT, ".env", "unrelated.txt"].map(|path| place.text(path)), ["before", "after", "after"]);
    assert!(!place.at("skills/new").exists());
    assert!(place.restore(&file).unwrap().contains("data/before-restore-2"));
    assert_eq!(held.map(|path| place.text(&format!("data/before-restore-1/{path}"))), ["after"; 5]);
    fs::remove_file(place.at(".env")).unwrap();
    assert!(!names_in(&place.backed_up().await).join(" ").contains("before-restore"));
}

#[tokio::test]
async fn a_home_in_use_is_not_restored_and_another_file_is_not_overwritten() {
    let place = Place::new();
    let (file, home) = (place.backed_up().await, place.open().await);
    for (name, cause) in [("daemon", "Examen is running"), ("terminal", "a terminal chat is open")] {
        let _held = home.files.lock(name).unwrap().unwrap();
        let error = restore(place.folder.path(), &file).unwrap_err();
        assert!(error.is::<Refused>() && error.to_string().contains(cause), "{error}");
    }
    assert!(place.restore(&file).unwrap_err().contains("another command"));
    for path in [PROJECT, "skills", "data/examen.db-journal", "skills/../.env"] {
        assert!(backup(&home, &place.at(path)).await.unwrap_err().is::<Refused>());
    }
    backup(&home, &file).await.unwrap();
}

#[tokio::test]
async fn a_bad_archive_changes_nothing() {
    use EntryType::{Fifo, Link, Regular, Symlink};
    let (source, place) = (Place::new(), Place::new());
    let good = fs::read(source.backed_up().await).unwrap();
    let mut archive = tar::Archive::new(GzDecoder::new(&*good));
    let mut entries = archive.entries().unwrap().map(Result::unwrap);
    let mut database = Vec::new();
    entries.find(|entry| entry.path().unwrap().ends_with("examen.db")).unwrap().read_to_end(&mut database).unwrap();
    let mut newer = database.clone();
    newer[60..64].copy_from_slice(&999_u32.to_be_bytes());
    let mut flipped = good.clone();
    flipped[good.len() - 6] ^= 1;
    let holding = |entries: &[_]| crafted(r#"{"format":1}"#, entries, &database);
    let absolute = source.at("escaped").display().to_string();
    place.save(PROJECT, "untouched");
    for (bytes, cause) in [
        (Vec::new(), "not a backup"),
        (b"a letter".to_vec(), "not a backup"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (good[..good.len() - 1].to_vec(), "damaged"),
        (flipped, "damaged"),
        (crafted(r#"{"format":2}"#, &[], &database), "newer release"),
        (crafted(r#"{"format":1}"#, &[], &newer), "format 999"),
        (crafted(r#"{"format":1}"#, &[], &[9; 4096]), "database is damaged"),
        (holding(&[("../escaped", Regular, "")]), "no place"),
        (holding(&[(&absolute, Regular, "")]), "no place"),
        (holding(&[(".env", Regular, "")]), "no place"),
        (holding(&[("data/daemon.lock", Regular, "")]), "no place"),
        (holding(&[("skills/a", Symlink, "../..")]), "no place"),
        (holding(&[("a", Symlink, "."), ("a/b", Symlink, "..")]), "no place"),
        (holding(&[("skills/a", Link, "data/examen.db")]), "no place"),
        (holding(&[("skills/a", Fifo, "")]), "no place"),
    ] {
        source.save("bad", bytes);
        let error = place.restore(&source.at("bad")).unwrap_err();
        assert!(error.contains(cause), "{error} lacks {cause}");
        assert_eq!(place.text(PROJECT), "untouched");
        assert!(!place.at("data/examen.db").exists() && !place.at("data/.examen-scratch").exists());
    }
}

#[tokio::test]
async fn the_copy_from_before_a_migration_restores_the_database_alone() {
    let (old, place) = (Place::new(), Place::new());
    let home = old.open().await;
    home.store.write(|db| db.set_state(StateKey::Owner, 41)).await.unwrap();
    home.store.moment().unwrap().copy_to(&old.at("examen.format-1.db")).unwrap();
    place.save(PROJECT, "untouched");
    place.restore(&old.at("examen.format-1.db")).unwrap();
    assert_eq!(place.text(PROJECT), "untouched");
    assert_eq!(place.open().await.store.read(|db| db.state(StateKey::Owner)).await.unwrap(), Some(41));
}

#[tokio::test]
async fn snapshots_rotate_and_leave_other_files_alone() {
    let place = Place::new();
    place.save("examen.yaml", "backups: {folder: safe, keep: 2}");
    place.save("safe/examen-2020-01-01.tar.gz", "someone else's");
    let home = place.open().await;
    backup(&home, &place.at("safe/by-hand.tar.gz")).await.unwrap();
    for _ in 0..4 {
        snapshot(&home).await.unwrap();
        snapshot(&home).await.unwrap();
        place.clock.advance(chrono::Duration::days(1));
    }
    let mut names: Vec<_> = fs::read_dir(place.at("safe")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    let kept = ["by-hand.tar.gz", "examen-2020-01-01.tar.gz", "examen-2026-03-04.tar.gz", "examen-2026-03-05.tar.gz"];
    assert_eq!(names, kept);
    assert!(!names_in(&place.at("safe/examen-2026-03-05.tar.gz")).join(" ").contains("2026-03-04"));
}

#[tokio::test]
async fn the_file_that_env_links_to_is_neither_saved_nor_moved() {
    let place = Place::new();
    place.save("data/keys", "EXAMEN_API_KEY=secret\n");
    symlink("data/keys", place.at(".env")).unwrap();
    let file = place.backed_up().await;
    assert!(!names_in(&file).contains(&"data/keys".into()));
    place.restore(&file).unwrap();
    assert_eq!(place.text(".env"), "EXAMEN_API_KEY=secret\n");
}

#[tokio::test]
async fn a_restore_undoes_no_ban_no_forgetting_and_no_privacy() {
    let (mut bot, elsewhere) = (Bot::start().await, Place::new());
    let file = elsewhere.at("saved").display().to_string();
    bot.model.notes(&["quagga", "okapi"]);
    let mut messages = Vec::new();
    for text in ["I own a quagga", "I saw an okapi"] {
        messages.push(bot.telegram.say(OWNER, text));
        bot.settle().await;
    }
    bot.telegram.also_sent(OWNER, &["Noted."; 2]);
    assert_eq!(bot.cli(&["backup", &file]).await.status, 0);
    for (message, command) in messages.iter().zip(["/forget", "/private"]) {
        bot.send(OWNER, OWNER, json!({"text": command, "reply_to_message": message})).await;
    }
    bot.say_in(OWNER, GROUP, "/private").await;
    bot.say(&format!("/deny {FRIEND}")).await;
    bot.say("/policy owner_only").await;
    bot.stop().await;

    // The second restore has only what the first one carried over.
    for _ in 0..2 {
        has(&bot.cli(&["restore", &file]).await.out, "stays forgotten");
        assert_eq!(holders(&bot.path(""), "quagga"), [""; 0]);
        assert_eq!(bot.column::<bool>("SELECT private FROM messages WHERE text LIKE '%okapi'"), [true]);
        assert_eq!(bot.column::<i64>("SELECT chat_id FROM conversations WHERE private"), [GROUP]);
    }
    bot.restart().await;
    has(&bot.say("/policy").await, "owner_only");
    bot.say("/policy open").await;
    assert_eq!(bot.say_in(FRIEND, FRIEND, "Let me in").await, "");
}

#[tokio::test]
async fn a_restore_that_was_cut_off_keeps_the_old_files_together_and_names_each_folder() {
    let place = Place::new();
    place.save(PROJECT, "from the backup");
    let file = place.backed_up().await;
    place.save("data/before-restore-1/older.md", "from another restore");
    place.save("data/.restoring", "2");
    place.save("data/before-restore-2/prompts/project.md", "old");
    place.save("memories/notes/later.md", "old");

    let said = place.restore(&file).unwrap();
    assert_eq!(["-1", "-2", "-3"].map(|number| said.contains(&format!("before-restore{number}"))), [false, true, true]);
    for path in [PROJECT, "memories/notes/later.md"] {
        assert_eq!(place.text(&format!("data/before-restore-2/{path}")), "old");
    }
}
