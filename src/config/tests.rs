//! Settings loaded from real files in a temporary home.

use std::{fs, path::Path};

use secrecy::ExposeSecret;

use super::*;

const GUIDE: &str = include_str!("../../docs/settings.md");
const KEY: &str = "a-key-that-must-not-show";

fn sources(home: &Path, environment: &[(&str, &str)]) -> Sources {
    Sources {
        flags: [("EXAMEN_HOME".into(), home.display().to_string())].into(),
        environment: environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        current_dir: home.into(),
    }
}

fn load(env_file: &str, yaml: &str) -> anyhow::Result<Settings> {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join(".env"), env_file).unwrap();
    fs::write(home.path().join("examen.yaml"), yaml).unwrap();
    sources(home.path(), &[]).load()
}

fn key(model: &ModelSettings) -> Option<&str> {
    model.api_key.as_ref().map(ExposeSecret::expose_secret)
}

#[test]
fn the_home_is_named_or_the_checkout_or_the_users() {
    let folder = tempfile::tempdir().unwrap();
    let named = |home: &str| Sources { current_dir: folder.path().into(), ..sources(home.as_ref(), &[("HOME", "/u")]) };
    assert_eq!(named("").home().unwrap(), Path::new("/u/.examen"));
    assert_eq!(named("~/bot").home().unwrap(), Path::new("/u/bot"));
    assert_eq!(named("bot").load().unwrap().home, folder.path().join("bot"));
    assert!(!folder.path().join("bot").exists());
    fs::create_dir(folder.path().join("prompts")).unwrap();
    fs::write(folder.path().join("prompts/system.md"), "").unwrap();
    assert_eq!(named("").home().unwrap(), folder.path());
}

#[test]
fn nearer_sources_win_and_empty_values_are_unset() {
    let home = tempfile::tempdir().unwrap();
    let owner = |sources: Sources| sources.load().unwrap().owner.unwrap().0;
    let utf16: Vec<u8> = "\u{feff}owner_id: 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(home.path().join("examen.yaml"), utf16).unwrap();
    assert_eq!(owner(sources(home.path(), &[])), 1);
    fs::write(home.path().join(".env"), "\u{feff}EXAMEN_OWNER_ID=2\r\n").unwrap();
    assert_eq!(owner(sources(home.path(), &[("EXAMEN_OWNER_ID", "")])), 2);
    let mut sources = sources(home.path(), &[("EXAMEN_OWNER_ID", "3")]);
    assert_eq!(owner(sources.clone()), 3);
    sources.flags.insert("EXAMEN_OWNER_ID".into(), "4".into());
    assert_eq!(owner(sources), 4);
}

#[test]
fn a_models_server_and_window_are_inferred() {
    for (yaml, url, window) in [
        ("model: claude-x", "https://api.anthropic.com/v1/", 200_000),
        ("model: gpt-x", "https://api.openai.com/v1/", 128_000),
        ("model: x\nbase_url: https://openrouter.ai", "https://openrouter.ai/api/v1/", 128_000),
        ("model: x\nbase_url: http://llm.test:1", "http://llm.test:1/v1/", 8192),
        ("model: x\nbase_url: http://llm.test/v1/chat/completions", "http://llm.test/v1/", 8192),
        ("model: x\nbase_url: http://llm.test/v1beta/openai", "http://llm.test/v1beta/openai/", 8192),
    ] {
        let model = load("", yaml).unwrap().model.unwrap();
        assert_eq!((model.base_url.as_str(), model.context_tokens), (url, window));
    }
}

#[test]
fn a_key_stays_with_its_host() {
    let yaml = "{model: a, base_url: 'http://one.test', reflection_model: b, fallback_model: c, fallback_base_url: ";
    let settings = load("OPENAI_API_KEY=one", &format!("{yaml}'http://two.test'}}")).unwrap();
    assert_eq!(key(&settings.reflection_model.unwrap()), Some("one"));
    assert_eq!(key(&settings.fallback_model.unwrap()), None);
    let error = load("OPENAI_API_KEY=one", &format!("{yaml}'https://api.openai.com'}}")).unwrap_err();
    assert!(error.to_string().contains("EXAMEN_FALLBACK_API_KEY"));

    let yaml = "{model: claude-x, fallback_model: gpt-x, transcription_model: whisper-1}";
    let settings = load("EXAMEN_API_KEY=one\nOPENAI_API_KEY=two", yaml).unwrap();
    assert_eq!(key(&settings.fallback_model.unwrap()), Some("two"));
    assert_eq!(settings.transcription.unwrap().api_key.unwrap().expose_secret(), "two");
}

#[test]
fn what_is_missing_is_named() {
    let missing = |yaml| load("", yaml).unwrap().require_model().unwrap_err().to_string();
    assert!(missing("# nothing yet").contains("EXAMEN_MODEL"));
    assert!(missing("model: claude-x").contains("EXAMEN_API_KEY"));
}

#[test]
fn a_mistake_gets_one_line_with_place_and_remedy_but_no_value() {
    for (env_file, yaml, expected) in [
        ("", "timezon: UTC", "examen.yaml: timezon is not a setting; did you mean timezone?"),
        ("", "learning: {max_rule: 3}", "learning.max_rule is not a setting; did you mean max_rules?"),
        ("", "learning: {max_rules: KEY!}", "learning.max_rules must be a whole number"),
        ("", "learning: {quiet_from: 24}", "learning.quiet_from must be from 0 to 23"),
        ("", "learning: {discard_below: .nan}", "learning.discard_below must be from 0 to 1"),
        ("", "housekeeping: {disabled: [memory-expiry]}", "did you mean memory-expire?"),
        ("", "api_key: KEY!", "set EXAMEN_API_KEY in .env"),
        ("", "model: [KEY!", "is not valid YAML"),
        ("", "access: allow-list", "did you mean allowlist?"),
        ("", "mcpServers: {a: {comand: x}}", "mcpServers.a.comand is not a setting; did you mean command?"),
        ("", "mcpServers: {a: {url: '${GONE}'}}", "uses GONE, which is not set"),
        ("EXAMEN_OWNER_ID=@ada", "", "pairing link"),
        ("EXAMEN_TIMEZONE=berlim", "", "did you mean Europe/Berlin?"),
        ("EXAMEN_MODLE=x", "", "did you mean EXAMEN_MODEL?"),
        ("EXAMEN_BASE_URL=KEY!", "", ".env: EXAMEN_BASE_URL is not a web address"),
        ("EXAMEN_REFLECTION_CRON=0 0 30 2 *", "", "never fires"),
        ("TELEGRAM_BOT_TOKEN=KEY!", "", "@BotFather"),
        ("\nKEY!", "", "line 2"),
        ("A=\"KEY!", "", "quotes"),
    ] {
        let error = format!("{:#}", load(&env_file.replace("KEY!", KEY), &yaml.replace("KEY!", KEY)).unwrap_err());
        assert!(error.contains(expected) && !error.contains(KEY) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn the_documented_example_loads_and_shows_the_true_defaults() {
    let example = GUIDE.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let settings = load(&format!("TRACKER_TOKEN={KEY}"), example).unwrap();
    assert_eq!((&settings.limits, &settings.learning), (&Limits::default(), &Learning::default()));
    assert_eq!((&settings.housekeeping, &settings.backups), (&Housekeeping::default(), &Backups::default()));
    assert_eq!(settings.mcp_servers["tracker"].ask, Some(vec!["create_ticket".into()]));
    assert_eq!(settings.secrets(), [KEY]);
    assert!(!format!("{settings:?}").contains(KEY));
    assert!(load(include_str!("../../.env.example"), "").is_ok());
}

#[test]
fn every_variable_is_documented() {
    for name in names::variable_names() {
        assert!(GUIDE.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn pasted_yaml_reads_like_the_clean_file() {
    let clean = "timezone: Asia/Tokyo\nlearning:\n  max_rules: 12\n  cite_lessons: true\n";
    let read = |yaml: &str| load("", yaml).map(|settings| (settings.timezone, settings.learning)).unwrap();
    for pasted in [
        format!("```yaml\n{clean}```\n"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("  ", "\t"),
        clean.replace("12", "'12'").replace("true", "Yes"),
    ] {
        assert_eq!(read(&pasted), read(clean), "{pasted}");
    }
}
