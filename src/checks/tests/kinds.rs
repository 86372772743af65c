use strum::VariantNames;

use super::{assert_rows, check};
use crate::{
    checks::check::{Check, breaches, mend_all},
    wording::Words,
};

/// One check of each kind, with its stored form.
pub const EVERY_KIND: [(&str, &str); 20] = [
    ("avoid mile \"as an AI\"", r#"{"kind":"avoid","value":["mile","as an AI"]}"#),
    ("avoid-opening Sure", r#"{"kind":"avoid-opening","value":["Sure"]}"#),
    ("includes Captain", r#"{"kind":"includes","value":"Captain"}"#),
    ("no-emoji", r#"{"kind":"no-emoji"}"#),
    ("no-exclamation", r#"{"kind":"no-exclamation"}"#),
    ("lowercase", r#"{"kind":"lowercase"}"#),
    (
        "no-format lists tables headings emphasis",
        r#"{"kind":"no-format","value":["lists","tables","headings","emphasis"]}"#,
    ),
    ("use-format lists", r#"{"kind":"use-format","value":"lists"}"#),
    ("starts-with Ahoy there,", r#"{"kind":"starts-with","value":"Ahoy there,"}"#),
    ("ends-with Cheers", r#"{"kind":"ends-with","value":"Cheers"}"#),
    ("max-characters 40", r#"{"kind":"max-characters","value":40}"#),
    ("max-words 5", r#"{"kind":"max-words","value":5}"#),
    ("max-sentences 2", r#"{"kind":"max-sentences","value":2}"#),
    ("max-paragraphs 1", r#"{"kind":"max-paragraphs","value":1}"#),
    ("max-items 3", r#"{"kind":"max-items","value":3}"#),
    ("min-words 4", r#"{"kind":"min-words","value":4}"#),
    ("no-closing-question", r#"{"kind":"no-closing-question"}"#),
    ("language de", r#"{"kind":"language","value":"de"}"#),
    ("confirm reminder_cancel", r#"{"kind":"confirm","value":"reminder_cancel"}"#),
    ("second-look", r#"{"kind":"second-look"}"#),
];

#[test]
fn every_kind_is_typed_stored_and_described() {
    assert_eq!(EVERY_KIND.map(|(line, _)| check(line).name()), Check::VARIANTS);
    for (line, json) in EVERY_KIND {
        let check = check(line);
        assert_eq!(check.to_string(), line);
        assert_eq!(serde_json::to_string(&check).unwrap(), json);
        assert_eq!(serde_json::from_str::<Check>(json).unwrap(), check);
        for text in [check.describe(Words::of(None)), check.describe(Words::of(Some("ru"))), check.describe_for_model()]
        {
            assert!(!text.contains(['{', '\n']) && !text.contains("check."), "{text}");
        }
    }
    assert_eq!(check("avoid mile *").describe(Words::of(None)), "Each reply is checked for: mile, \\*");
    assert_eq!(check("max-words 21").describe(Words::of(Some("ru"))), "В каждом ответе не больше 21 слова.");
    assert_eq!(check("language German"), check("LANGUAGE de-AT"));
}

#[test]
fn a_malformed_check_is_refused_with_the_remedy() {
    let long = format!("ends-with {}", "x".repeat(101));
    for (line, remedy) in [
        ("", "one of avoid"),
        ("shout", "one of avoid"),
        ("avoid", "as in `avoid hello`"),
        ("avoid mi\u{200b}le", "invisible"),
        ("avoid \"as an", "closing"),
        ("max-words 0", "from 1 to"),
        ("max-words 2 3", "one number"),
        ("no-emoji please", "by itself"),
        ("no-format colours", "lists, tables"),
        ("use-format lists tables", "one format"),
        ("includes", "words to look for"),
        ("language Klingon", "second-look"),
        ("confirm two tools", "one tool"),
        (&long, "shorten"),
    ] {
        let error = line.parse::<Check>().unwrap_err();
        assert!(error.to_string().contains(remedy), "{line}: {error}");
        let russian = error.in_words(Words::of(Some("ru")));
        assert!(russian.contains(|c| matches!(c, 'а'..='я')) && !russian.contains('{'), "{line}: {russian}");
    }
}

#[test]
fn breaches_are_found_in_the_prose_alone() {
    let request = "Is “forty miles of road” right?";
    let rows = [
        ("avoid mile", "It is 195 Miles.", true),
        ("avoid mile", "A 5-**mile** walk", true),
        ("avoid mile", "It is 5miles", true),
        ("avoid mile", "Miles Davis played there.", false),
        ("avoid mile", "Miles Davis walked 30 Miles North.", true),
        ("avoid mile", "A smile at each milestone, and `miles = 3`", false),
        ("avoid mile", "See [miles](http://a.example), https://a.example/miles\n\n```\nmiles\n```", false),
        ("avoid mile", "You wrote \"forty miles of road\".\n\n> Forty miles", false),
        ("avoid mile", "They say \"ten miles\".", true),
        ("avoid \"as an AI\"", "As an *AI*, I can't.", true),
        ("avoid \"follow up\"", "A follow-up.", true),
        ("avoid \"don't worry\"", "Don’t worry.", true),
        ("avoid —", "Yes—no", true),
        ("avoid миля", "Около сорока миль.", true),
        ("avoid миля", "Около миллиона.", false),
        ("avoid Meile", "Bis zur Küste sind es noch ungefähr vierzig Meilen.", true),
        ("avoid 英里", "大约四十英里。", true),
        ("avoid マイル", "約40マイルです。", true),
        ("avoid マイル", "スマイルです。", false),
        ("avoid-opening sure", "**Sure!** Here.", true),
        ("avoid-opening sure", "Make sure of it.", false),
        ("includes капитан", "Есть, капитан!", false),
        ("includes Captain", "Aye.", true),
        ("no-emoji", "© 2020, #1 → 5 * 3 ™ ✓", false),
        ("no-emoji", "Love ❤", true),
        ("no-exclamation", "So 5! = 120 and a != b.", false),
        ("no-format lists", "• one\n• two", true),
        ("no-format lists tables", "```\n- a\n```", false),
        ("use-format lists", "Yes.", false),
        ("use-format lists", "Boil it. Stir it. Serve it.", true),
        ("ends-with Cheers", "Done. *cheers!* 🎉", false),
        ("starts-with Ahoy", "Well, ahoy", true),
        ("max-words 4", "It's a well-known fact — `a b c`", false),
        ("max-words 4", "Раз два три четыре пять", true),
        ("max-words 4", "今天天气很好。", false),
        ("max-words 4", "今天天气很好，我们去公园散步吧。", true),
        ("max-sentences 1", "Dr. Lee paid 3.50, e.g. in cash.", false),
        ("max-sentences 1", "好的。明天见。", true),
        ("max-paragraphs 1", "One.\n\nTwo.", true),
        ("max-items 2", "1. a\n2. b\n3. c", true),
        ("min-words 3", "A plum", true),
        ("no-closing-question", "Why? Because.", false),
        ("no-closing-question", "The song is \"Who are you?\"", false),
        ("no-closing-question", "Is it this?\n\n```\nx\n```", false),
        ("no-closing-question", "好的。还有什么？😊", true),
        ("language de", "The capital of France is Paris, on the Seine.", true),
        ("language de", "Die Hauptstadt von Frankreich ist Paris.", false),
        ("language de", "OK, 42 km", false),
        ("language ru", "Here you are", true),
        ("language ru", "Откройте Visual Studio и нажмите кнопку запуска.", false),
        ("language ja", "今日はとても良い天気ですね。", false),
        ("confirm reminder_cancel", "Anything", false),
    ];
    assert_rows(rows.into_iter().map(|(line, reply, breaks)| {
        (check(line).breach(reply, request).is_some() != breaks).then(|| format!("{line}: {reply}"))
    }));
    let found = breaches(&[&check("no-emoji"), &check("avoid mile")], "195 Miles", "");
    assert_eq!(found[0], None);
    assert_eq!(found[1].as_ref().unwrap().found, "It says \"Miles\". Leave out: mile.");
}

#[test]
fn mending_changes_only_the_breach() {
    let rows = [
        ("no-emoji", "Print it so 🎉\n\n```\nprint('🎈')\n```", Some("Print it so\n\n```\nprint('🎈')\n```")),
        ("no-emoji", "🎉 🎈 Hi 👩‍💻, you🇩🇪two  \n_ok_ 👍🏽 then", Some("Hi, you two  \n_ok_ then")),
        ("no-emoji", "- ✅ **🎉 Done 🎉** now\n- **🎈** b", Some("- **Done** now\n- b")),
        ("no-emoji", "好的😊明天见", Some("好的明天见")),
        ("no-emoji", "👍", None),
        ("no-emoji", "Nothing to mend", None),
        ("no-exclamation", "Hi!! Really?! `a!` ¡Sí! 好！", Some("Hi. Really? `a!` Sí. 好。")),
        ("lowercase", "Run `Make` in Москва, www.A.example", Some("run `Make` in москва, www.A.example")),
        ("no-format emphasis", "A ***big*** _cat_ `*x*`", Some("A big cat `*x*`")),
        ("no-format headings", "## C#\n\nText\n\nMore\n---\nEnd", Some("C#\n\nText\n\nMore\nEnd")),
        ("no-format lists", "Take:\n\n- milk\n- eggs\n\nGo.", Some("Take:\n\nmilk, eggs\n\nGo.")),
        ("no-format lists", "* Boil it.\n* Stir it.", Some("Boil it. Stir it.")),
        ("no-format lists", "1. Boil it.\n2. Stir it.", Some("Boil it. Stir it.")),
        ("no-format lists", "1. Boil it.\n2. Repeat step 1.", None),
        ("avoid °F", "It is 32°C (90°F), or so.", Some("It is 32°C, or so.")),
        ("avoid mile", "It is 120 km (roughly 74 miles).", Some("It is 120 km.")),
        ("avoid mile", "Go to Braga (30 miles).", None),
        ("avoid °F", "It is 90°F (32°C).", None),
        ("no-format lists", "- a\n  - b", None),
        ("no-format tables", "a|b\n-|-\n1|2", None),
        ("starts-with Captain,", "All is well.", Some("Captain, All is well.")),
        ("starts-with Ahoy!", "# Title", Some("Ahoy!\n\n# Title")),
        ("ends-with Cheers", "```\nx\n```\n", Some("```\nx\n```\n\nCheers")),
        ("ends-with Cheers", "```\nnever closed", None),
        ("no-closing-question", "It is **Paris**. Nice, no? *Want more?* 😊", Some("It is **Paris**.")),
        ("no-closing-question", "Париж.\n\nЧто-нибудь ещё?", Some("Париж.")),
        ("no-closing-question", "I can set that for you. What time?", None),
        ("no-closing-question", "Would you like tea?", None),
        ("max-words 1", "Never cut this", None),
        ("avoid mile", "A mile", None),
    ];
    assert_rows(rows.into_iter().map(|(line, reply, wanted)| {
        let mended = check(line).mend(reply, "");
        (mended.as_deref() != wanted).then(|| format!("{line}: {reply:?} gave {mended:?}"))
    }));
    let checks = ["ends-with Cheers", "no-closing-question", "no-emoji"].map(check);
    assert_eq!(mend_all(&checks.each_ref(), "It is Paris 🎉. Anything else?", ""), "It is Paris.\n\nCheers");
}

#[test]
fn a_model_adds_only_a_few_sound_words() {
    let words = ["Miles", "the", "", "yard", "f\u{200b}oot", "40", "."].map(str::to_owned);
    assert_eq!(check("avoid mile").with_more_words(&words), check("avoid mile yard"));
    assert_eq!(Check::NoEmoji.with_more_words(&words), Check::NoEmoji);
    let many: Vec<String> = ('a'..='z').map(|c| format!("{c}xq")).collect();
    assert_eq!(check("avoid mile").with_more_words(&many).arguments().len(), 10);
}

#[test]
fn a_request_puts_a_check_at_issue_only_by_speaking_of_it() {
    for (check, request, at_issue) in [
        ("avoid mile", "And in miles?", true),
        ("avoid mile", "How far is Boston?", false),
        ("no-format lists", "What are the steps to make tea?", false),
        ("no-format lists", "Give me a numbered plan", true),
        ("no-format lists", "给我一个清单", true),
        ("max-words 20", "How do engines work?", false),
        ("max-words 20", "Расскажи подробно", true),
        ("max-words 20", "Write 300 words on tea", true),
        ("language de", "What is the capital of Peru?", false),
        ("language de", "Say it in French", true),
        ("ends-with Bye", "This time, I need it bare", true),
    ] {
        assert_eq!(check.parse::<Check>().unwrap().is_at_issue_in(request), at_issue, "{check}: {request}");
    }
}
