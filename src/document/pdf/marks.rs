//! What a page draws: its glyphs, and enough about the rest to tell a scan from a blank page.

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, RenderContent, SoftMask,
    font::{Glyph, GlyphRun},
    hayro_cmap::{BfString, WritingMode},
    hayro_syntax::{
        object::{self, Dict},
        page::Page,
    },
    interpret_page,
    kurbo::{Affine, BezPath, Point, Rect, Vec2},
};

use super::{lines::PlacedGlyph, string};

const UNITS_PER_EM: f64 = 1000.0;
/// Fewer letters on a page-sized picture are a stamp, such as a page number or the scanner's name.
const MAX_STAMP_LETTERS: usize = 40;
/// Fewer are a frame or a background, and more may be letters drawn as shapes.
const MAX_BLANK_SEGMENTS: usize = 50;

#[derive(Default)]
pub struct PageMarks {
    pub glyphs: Vec<PlacedGlyph>,
    /// Of the sharpest picture, in pixels a point.
    pub resolution: f64,
    /// Glyphs whose font doesn't say which letter they are.
    unknown_glyphs: usize,
    picture_area: f64,
    segments: usize,
    /// Outlined and bold text is drawn twice.
    last_run: Option<(Point, usize, u32)>,
    /// For each open span, the text that stands for its glyphs. The first of them takes all of it.
    actual_texts: Vec<Option<String>>,
}

/// Draws the page without its annotations.
pub fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, transform: Affine, device: &mut impl Device<'a>) {
    let settings = InterpreterSettings { render_content: RenderContent::PAGE, ..InterpreterSettings::default() };
    let area = page.intersected_crop_box();
    let bounds = transform.transform_rect_bbox(Rect::new(area.x0, area.y0, area.x1, area.y1));
    interpret_page(page, &mut Context::new(transform, bounds, cache, page.xref(), settings), device);
}

impl PageMarks {
    pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Self {
        let mut marks = Self::default();
        draw(page, cache, Affine::IDENTITY, &mut marks);
        marks
    }

    pub fn is_unread(&self, page: &Page) -> bool {
        let letters = self.glyphs.iter().filter(|glyph| !glyph.text.trim().is_empty()).count();
        let (width, height) = page.render_dimensions();
        let is_undecodable = page.raw().contains_key(b"Contents") && page.page_stream().is_none();
        self.unknown_glyphs > letters
            || letters <= MAX_STAMP_LETTERS && self.picture_area > f64::from(width * height) / 2.0
            || letters == 0 && (self.resolution > 0.0 || self.segments > MAX_BLANK_SEGMENTS || is_undecodable)
    }

    fn text_of(&mut self, glyph: &Glyph) -> String {
        if let Some(actual) = self.actual_texts.iter_mut().flatten().next() {
            return std::mem::take(actual);
        }
        let text = match glyph.as_unicode() {
            Some(BfString::Char(letter)) => letter.to_string(),
            Some(BfString::String(letters)) => letters,
            None => String::new(),
        };
        let text = text.replace(|c: char| c == '\u{fffd}' || c.is_control() && !c.is_whitespace(), "");
        self.unknown_glyphs += usize::from(text.is_empty());
        text
    }
}

impl<'a> Device<'a> for PageMarks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let this_run = (props.transform * first.transform() * Point::ZERO, run.glyphs().len(), first.char_code());
        if self.last_run.replace(this_run) == Some(this_run) {
            return;
        }
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let origin = transform * Point::ZERO;
            let [right, up] = [(UNITS_PER_EM, 0.0), (0.0, UNITS_PER_EM)].map(|to| transform * Point::from(to) - origin);
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let (forward, advance): (Vec2, f64) = match run.writing_mode() {
                WritingMode::Vertical => (-up, up.length()),
                _ => (right, width.map_or(0.5, |width| f64::from(width) / UNITS_PER_EM) * right.length()),
            };
            let text = self.text_of(glyph);
            let size = up.length().max(advance);
            self.glyphs.push(PlacedGlyph { text, origin, direction: forward.normalize(), advance, size });
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixel_area = props.transform.determinant().abs();
        self.picture_area += pixel_area * f64::from(image.width()) * f64::from(image.height());
        // Scanners put a sharp mask of the letters on a blurred picture of their colour.
        let is_masked = matches!(&image, Image::Raster(raster)
            if ["Mask", "SMask"].iter().any(|key| raster.stream().dict().contains_key(key)));
        self.resolution = self.resolution.max(if is_masked { f64::MAX } else { pixel_area.sqrt().recip() });
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.segments += path.elements().len();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let actual = properties.and_then(|properties| properties.get::<object::String>(b"ActualText"));
        self.actual_texts.push(actual.map(|text| string::decode(text.as_bytes())));
    }

    fn end_marked_content(&mut self) {
        self.actual_texts.pop();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
