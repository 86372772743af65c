//! Glyphs as words and lines, in the order in which the page draws them.

use hayro_interpret::kurbo::{Point, Rect, Vec2};
use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// Distances, as shares of the font's size.
const MIN_WORD_GAP: f64 = 0.15;
const MIN_LINE_GAP: f64 = 0.6;
const MIN_PARAGRAPH_GAP: f64 = 1.8;

pub struct PlacedGlyph {
    pub text: String,
    pub origin: Point,
    /// Along its line, of length one.
    pub direction: Vec2,
    pub advance: f64,
    pub size: f64,
}

impl PlacedGlyph {
    fn lines_apart(&self, next: &Self) -> f64 {
        (next.origin - self.origin).cross(self.direction).abs() / self.size.max(next.size)
    }

    fn ends_word(&self, next: &Self) -> bool {
        let along = (next.origin - self.origin).dot(self.direction);
        along - self.advance > MIN_WORD_GAP * self.size || along < -2.0 * self.size
    }
}

/// Puts `words` into the line that runs through `area`, so that an answer follows its question. False if none does.
pub fn insert_beside(glyphs: &mut [PlacedGlyph], area: Rect, words: &str) -> bool {
    let is_level = |glyph: &&mut PlacedGlyph| (area.y0 - glyph.size / 4.0..area.y1).contains(&glyph.origin.y);
    let distance = |glyph: &PlacedGlyph| {
        let beside = glyph.origin.x - area.x0;
        // What stands to the left comes first, and of a tall field the top line.
        (beside > 0.0, (area.y1 - glyph.origin.y) as i64 / 4, beside.abs() as i64)
    };
    let Some(nearest) = glyphs.iter_mut().filter(is_level).min_by_key(|glyph| distance(glyph)) else { return false };
    nearest.text = match nearest.origin.x > area.x0 {
        true => format!(" {words} {}", nearest.text),
        false => format!("{} {words} ", nearest.text),
    };
    true
}

pub fn text_of(glyphs: &mut [PlacedGlyph]) -> String {
    let mut text = String::new();
    let mut rest = glyphs;
    while !rest.is_empty() {
        let length = rest.windows(2).take_while(|pair| pair[0].lines_apart(&pair[1]) < MIN_LINE_GAP).count() + 1;
        let (line, later) = rest.split_at_mut(length);
        let ends_paragraph = later.first().is_some_and(|next| line[length - 1].lines_apart(next) > MIN_PARAGRAPH_GAP);
        let words = line_text(line);
        if !words.is_empty() {
            text.extend([words.as_str(), if ends_paragraph { "\n\n" } else { "\n" }]);
        }
        rest = later;
    }
    text.trim_end().to_owned()
}

fn line_text(line: &mut [PlacedGlyph]) -> String {
    let is_right_to_left = |c: char| !c.is_ascii() && matches!(bidi_class(c), BidiClass::R | BidiClass::AL);
    let has_right_to_left = line.iter().any(|glyph| glyph.text.contains(is_right_to_left));
    if has_right_to_left {
        let direction = line[0].direction;
        line.sort_by(|a, b| a.origin.to_vec2().dot(direction).total_cmp(&b.origin.to_vec2().dot(direction)));
    }
    let mut text = String::new();
    for (n, glyph) in line.iter().enumerate() {
        if n > 0 && line[n - 1].ends_word(glyph) {
            text.push(' ');
        }
        // The letters of one ligature are in reading order already, and would be turned round below.
        match has_right_to_left && glyph.text.chars().all(is_right_to_left) {
            true => text.extend(glyph.text.chars().rev()),
            false => text.push_str(&glyph.text),
        }
    }
    if has_right_to_left {
        text = ParagraphBidiInfo::new(&text, None).reorder_line(0..text.len()).into_owned();
    }
    text.split_whitespace().map(with_usual_letters).collect::<Vec<_>>().join(" ")
}

/// Fonts name ligatures, Arabic shapes and radicals where the text had letters, and no search would find those.
fn with_usual_letters(word: &str) -> String {
    let mut usual = String::new();
    for c in word.chars() {
        match c {
            '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => usual.extend(c.nfkc()),
            _ => usual.push(c),
        }
    }
    usual
}
