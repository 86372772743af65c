//! What Markdown looks like when it arrives, and what holds for any input.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::text::{escape_markdown, is_blank};

fn html(markdown: &str) -> String {
    let mut parts = render(markdown);
    assert_eq!(parts.len(), 1, "{parts:?}");
    parts.remove(0).html
}

/// Checks a part against Telegram's rules, and returns the text that would be shown.
fn shown(part: &Part) -> String {
    let mut pieces = part.html.split('<');
    let mut text = pieces.next().unwrap().to_owned();
    let mut open = Vec::new();
    let mut entities = 0;
    for piece in pieces {
        let (tag, after) = piece.split_once('>').unwrap();
        if let Some(name) = tag.strip_prefix('/') {
            assert_eq!(open.pop(), Some(name));
        } else {
            let name = tag.split(' ').next().unwrap();
            assert!(!open.contains(&name) && !open.contains(&"code"), "{name} inside {open:?}");
            entities += usize::from(open.last() != Some(&"pre"));
            open.push(name);
        }
        text.push_str(after);
    }
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&");
    assert!(open.is_empty() && entities <= 100 && part.html.len() <= 32_768);
    for form in [&text, &part.plain] {
        assert!(form.encode_utf16().count() <= 4096 && !form.trim().is_empty());
    }
    text
}

fn all_shown(markdown: &str) -> Vec<String> {
    render(markdown).iter().map(shown).collect()
}

#[test]
fn markdown_becomes_telegram_html() {
    for (markdown, expected) in [
        ("a < b && <b>c</b>", "a &lt; b &amp;&amp; &lt;b&gt;c&lt;/b&gt;"),
        ("one\r\ntwo\n\n\nthree", "one\ntwo\n\nthree"),
        ("# Title\n**a *b* `c`** ~~d~~", "<b>Title</b>\n\n<b>a <i>b</i> </b><code>c</code> <s>d</s>"),
        ("> a\n>> b\n\nc", "<blockquote>a\n\nb</blockquote>\n\nc"),
        ("```rust\n  let a;\n```\nb", "<pre><code class=\"language-rust\">  let a;</code></pre>\n\nb"),
        ("```two words\nb\n```", "<pre>two words\nb</pre>"),
        (r"\*a\* 1\. \<b\> \[c\] C:\dir", r"*a* 1. &lt;b&gt; [c] C:\dir"),
        ("- a\n  - b\n- [x] c", "• a\n  • b\n• ☑ c"),
        ("[`a`](https://a.example/?b&c)", "<a href=\"https://a.example/?b&amp;c\">a</a>"),
        ("[a](javascript:b) [c](http://nas/d) <e@f.example>", "a (javascript:b) c (http://nas/d) e@f.example"),
        ("![](https://a.example)", "<a href=\"https://a.example\">https://a.example</a>"),
        ("a\n\n[note]: tomorrow", "a\n\n[note]: tomorrow"),
        ("#", "#"),
        ("π*r*r, a[i]*b[i]*c, 用Python**编写**脚本", "π*r*r, a[i]*b[i]*c, 用Python<b>编写</b>脚本"),
        ("2*3*4, 5*x + (3)*y and x**2 + y**2", "2*3*4, 5*x + (3)*y and x**2 + y**2"),
        ("__init__.py, __Note__ and 这**很**好", "__init__.py, <b>Note</b> and 这<b>很</b>好"),
    ] {
        assert_eq!(html(markdown), expected, "{markdown}");
    }
    assert!(render(" \n\u{200b}").is_empty());
}

#[test]
fn formulas_are_made_readable() {
    for (markdown, expected) in [
        (r"Water $\rightarrow$ steam when \(T \geq 100\).", "Water → steam when T ≥ 100."),
        (r"$$x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}$$", "x = (−b ± √(b² − 4ac))/(2a)"),
        ("So\n\\[\n\\boxed{E = mc^2}\n\\]\nholds", "So\nE = mc²\nholds"),
        (r"$a_1 + a_{n+1}$, $x$ and $\sum_{i=1}^{n} i^2$", "a₁ + aₙ₊₁, x and ∑ᵢ₌₁ⁿ i²"),
        (r"\(\frac{1}{2}mv^2\), \(2\frac{1}{3}\), \(\sin x \neq \cos(2\pi)\)", "(1/2)mv², 2 1/3, sin x ≠ cos(2π)"),
        (r"$90^\circ$, $5\,\text{km/h}$, $15\%$, $1{,}000.5$, $x \in \mathbb{R}$", "90°, 5 km/h, 15%, 1,000.5, x ∈ ℝ"),
        (r"$e^{i\pi}$, $v_{\text{avg}}$, $\bar{x}$, $\sqrt[3]{8}$", "e^(iπ), v_avg, x\u{304}, ³√8"),
        (r"\[ 2 + 2 \] in $\pi$s, but \[note\]", "2 + 2 in πs, but [note]"),
        (r"\[\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}\]", "(1, 2; 3, 4)"),
        ("\\begin{align}\na &= 1 \\\\\nb &= 2\n\\end{align}", "a = 1\nb = 2"),
        (r"\(\unknown{a_1} * b_2 *c\)", r"\(\unknown{a_1} * b_2 *c\)"),
    ] {
        assert_eq!(plain_text(markdown), expected);
    }
}

#[test]
fn prices_variables_and_paths_stay_as_written() {
    for text in [
        "From $20 to $35, or $5-$10, US$7 and 8$ or 9$, $5 (US$), $$ or $$$",
        "Set $HOME/$USER and $a=$b or $x=$(date) at https://a.example/$x$/",
        r"It is in C:\Users\kim\.config\_old\notes.txt on the laptop.",
        r"C:\_old\.git, D:\$Recycle.Bin, %APPDATA%\.minecraft and .\.venv\Scripts",
        r"\\nas\photos\_raw\__init__.py or \\nas\_share, then C:\*.txt and D:\*.doc",
        r"C:\Program Files (x86)\_tools\ and C:\My Old Files\_notes_",
        "C:\\Temp\\\nnext line",
    ] {
        assert_eq!(plain_text(text), text);
    }
    assert_eq!(plain_text("`$x^2$ C:\\a`\n```\n\\(a\\) C:\\a\n```"), "$x^2$ C:\\a\n\n\\(a\\) C:\\a");
    assert_eq!(html(r"**C:\a\_b\** or C:\\a\\\_b"), r"<b>C:\a\_b\</b> or C:\a\_b");
}

#[test]
fn a_table_does_not_multiply_its_header() {
    let markdown = format!("|{}|\n|-|\n{}", "h".repeat(250), "|a\n".repeat(5000));
    assert!(plain_text(&markdown).len() < markdown.len());
}

#[test]
fn a_formula_of_any_depth_fits_the_stack() {
    for (open, close) in [(r"\sqrt", ""), (r"\frac a", ""), ("x^{", "}"), (r"\left(", r"\right)"), ("{}", "")] {
        for times in [24, 150, 490] {
            let markdown = format!(r"\({} Ω{}\)", open.repeat(times), close.repeat(times));
            assert!(plain_text(&markdown).contains('Ω'));
        }
    }
}

#[test]
fn lists_keep_their_numbers() {
    let digest =
        "Today\n\n1. [promote → project] Be brief\n   Seen twice\n\n4. [keep] Use metres\n\nReply with a number";
    assert_eq!(html(digest), digest);
}

#[test]
fn tables_fit_a_phone() {
    assert_eq!(html("|Tea|Min|\n|-|-|\n|Green|2|extra|"), "<pre>Tea    Min\nGreen  2    extra</pre>");
    let wide = "|Tea|Note|\n|-|-|\n|Green|Bitter if the water is still boiling|\n|Black|*Any*|";
    assert_eq!(
        html(wide),
        "<b>Tea</b>: Green\n<b>Note</b>: Bitter if the water is still boiling\n\n<b>Tea</b>: Black\n<b>Note</b>: <i>Any</i>"
    );
}

#[test]
fn plain_text_spells_out_links_and_is_safe_for_a_terminal() {
    let markdown = "**See** [this](https://a.example), <https://b.example>\u{1b}&#27;";
    assert_eq!(plain_text(markdown), "See this (https://a.example), https://b.example");
}

#[test]
fn cuts_prefer_paragraphs_then_lines_then_words() {
    let long = "a".repeat(3000);
    let short = "b".repeat(700);
    for (first, second) in [("\n\n", "\n"), ("\n", " "), (" ", "")] {
        let rest = format!("{short}{second}{short}");
        assert_eq!(all_shown(&format!("{long}{first}{rest}")), [long.clone(), rest]);
    }
}

#[test]
fn emoji_are_never_cut_in_two() {
    for emoji in ["🦀", "👩🏽\u{200d}🚀", "🇳🇵", "e\u{301}"] {
        let parts = all_shown(&format!("x{}", emoji.repeat(3000)));
        assert_eq!(parts.iter().map(|part| part.matches(emoji).count()).sum::<usize>(), 3000);
    }
}

#[test]
fn formatting_is_reopened_in_each_part() {
    let parts = render(&format!("```py\n{}```", "  a = b < c\n".repeat(750)));
    assert_eq!(parts.len(), 3);
    assert!(parts.iter().all(|part| part.html.starts_with("<pre><code class=\"language-py\">  a = b")));
}

#[test]
fn many_entities_and_long_links_are_spread_over_parts() {
    assert_eq!(all_shown(&"*a* ".repeat(250)).len(), 3);
    for length in [800, 9000] {
        let link = format!("[word](https://a.example/{}) ", "&".repeat(length));
        assert_eq!(all_shown(&link.repeat(20)).concat().matches("word").count(), 20);
    }
}

#[test]
fn deep_nesting_is_safe() {
    for (open, close) in [(">", ""), ("- ", ""), ("**a ", " a**"), ("![", "](b)")] {
        let markdown = format!("{}deep{}", open.repeat(5000), close.repeat(5000));
        assert!(all_shown(&markdown).concat().contains("deep"));
    }
}

#[test]
fn nesting_that_would_stall_the_parser_is_shown_as_typed() {
    for mark in ["> ", "- ", "1.\t", ">* "] {
        let markdown = format!("{}a{}", mark.repeat(300), "\n*b*".repeat(9));
        assert_eq!(plain_text(&markdown), markdown);
    }
}

fn markup_soup() -> impl Strategy<Value = String> {
    let marks = "*|**|_|~~|`|\n```\n|\n|\n\n|\n> |\n- |\n7. |\n# |    |\t|<|>|&|\"|\\|[|]|![|<b>|</i>|🦀|語| |](https://a.example)";
    let mut pieces: Vec<_> = marks.split('|').collect();
    pieces.extend(["|", "\n\n|a|b|\n|-|-|\n"]);
    let piece = prop_oneof![2 => prop::sample::select(pieces), 1 => Just(" one Ω ")];
    let run = (piece, prop_oneof![30 => Just(1), 1 => 1..900usize]).prop_map(|(piece, times)| piece.repeat(times));
    prop::collection::vec(run, 0..60).prop_map(|runs| runs.concat())
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_word_arrives_in_valid_parts(markdown in markup_soup()) {
        let arrived = all_shown(&markdown).concat();
        prop_assert!(arrived.matches('Ω').count() >= markdown.matches('Ω').count());
        prop_assert_eq!(arrived.is_empty(), markdown.trim().is_empty());
    }

    #[test]
    fn escaped_text_is_never_taken_for_a_formula_or_a_path(
        text in r"a(\\|\\\\|\$|\$\$|\[|\]|\(|\)|C:|_|\.|\*|\^|=|x|1|\\alpha|\\nas| ){0,14}a",
    ) {
        prop_assert_eq!(plain_text(&escape_markdown(&text)), text);
    }

    #[test]
    fn a_path_arrives_whole(path in r"(C:|\\\\nas|%TEMP%\\a)(\\[._]?[a-z]{1,3}( [a-z]{1,3})?_?){1,5}") {
        prop_assert_eq!(plain_text(&format!("See {path} now")), format!("See {path} now"));
    }

    #[test]
    fn any_formula_keeps_the_words_around_it(
        formula in r"(\\(frac|sqrt|left|right|text|hat|not|sum|begin\{cases\}|end\{cases\}|\\)|[{}^_&%()|é1x -]){1,12}",
    ) {
        let shown = plain_text(&format!(r"Before \({formula}\) after"));
        prop_assert!(shown.starts_with("Before") && shown.ends_with("after"), "{shown}");
    }

    #[test]
    fn any_text_gives_valid_parts(markdown in ".{0,300}") {
        prop_assert_eq!(all_shown(&markdown).is_empty(), markdown.chars().all(is_blank));
    }

    #[test]
    fn splitting_loses_only_whitespace(markdown in markup_soup(), limit in 40..400usize) {
        let chars = layout::lay_out(&markdown);
        let parts = split::split(&chars, limit);
        prop_assert!(parts.iter().all(|part| part.plain.encode_utf16().count() <= limit));
        let arrived: String = parts.iter().map(shown).collect::<String>().split_whitespace().collect();
        let written: String = chars.iter().map(|styled| styled.ch).filter(|ch| !ch.is_whitespace()).collect();
        prop_assert_eq!(arrived, written);
    }
}
