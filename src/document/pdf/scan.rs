//! A scanned page as one JPEG. Scanners store a page turned, in strips, in layers and in fax codings, so its
//! pictures are painted where the page puts them. Nothing else is drawn, which spares a whole rasteriser.

use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, InterpreterCache, LumaData,
    Paint, SoftMask, TransformExt,
    font::GlyphRun,
    hayro_syntax::page::Page,
    kurbo::{Affine, BezPath, Point, Rect},
};
use jpeg_encoder::{ColorType, Encoder};

use super::marks;

/// Within what every provider takes.
const MAX_SIDE: f64 = 1800.0;
const MAX_JPEG_BYTES: usize = 3_700_000;
const JPEG_QUALITY: u8 = 80;
/// A larger picture would not fit the child's memory, and would take the document's text with it.
const MAX_SOURCE_PIXELS: u64 = 60_000_000;
/// Along each side of a pixel. With one alone, thin strokes would vanish.
const MAX_SAMPLES: f64 = 3.0;

/// `resolution` is that of the page's sharpest picture, in pixels a point.
pub fn jpeg_of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, resolution: f64) -> Option<Vec<u8>> {
    let sides = <[f32; 2]>::from(page.render_dimensions()).map(f64::from);
    let scale = resolution.max(1.0).min(MAX_SIDE / sides[0].max(sides[1]));
    let [width, height] = sides.map(|side| ((side * scale) as u16).max(1));
    let pixels = vec![[u8::MAX; 3]; usize::from(width) * usize::from(height)];
    let mut canvas = ScanCanvas { width, height, pixels, is_painted: false };
    marks::draw(page, cache, Affine::scale(scale) * page.initial_transform(true).to_kurbo(), &mut canvas);
    let pixels = canvas.is_painted.then_some(canvas.pixels.as_flattened())?;
    let mut jpeg = Vec::new();
    Encoder::new(&mut jpeg, JPEG_QUALITY).encode(pixels, width, height, ColorType::Rgb).ok()?;
    (jpeg.len() <= MAX_JPEG_BYTES).then_some(jpeg)
}

struct ScanCanvas {
    width: u16,
    height: u16,
    pixels: Vec<[u8; 3]>,
    is_painted: bool,
}

/// Pixels of one or three bytes, stretched over the unit square.
#[derive(Clone, Copy)]
struct PixelGrid<'a> {
    bytes: &'a [u8],
    channels: usize,
    width: u32,
    height: u32,
}

impl<'a> PixelGrid<'a> {
    const OPAQUE: Self = Self { bytes: &[u8::MAX], channels: 1, width: 1, height: 1 };

    fn grey(LumaData { data, width, height, .. }: &'a LumaData) -> Self {
        Self { bytes: data, channels: 1, width: *width, height: *height }
    }

    fn at(&self, point: Point) -> Option<[u8; 3]> {
        let row = (point.y * f64::from(self.height)) as usize;
        let start = (row * self.width as usize + (point.x * f64::from(self.width)) as usize) * self.channels;
        match *self.bytes.get(start..start + self.channels)? {
            [grey] => Some([grey; 3]),
            [red, green, blue] => Some([red, green, blue]),
            _ => None,
        }
    }
}

impl ScanCanvas {
    /// `place` takes the unit square to the canvas.
    fn paint(&mut self, place: Affine, colours: PixelGrid, opacity: PixelGrid) {
        self.is_painted = true;
        let unit = Rect::new(0.0, 0.0, 1.0, 1.0);
        let whole = Rect::new(0.0, 0.0, self.width.into(), self.height.into());
        let area = place.transform_rect_bbox(unit).expand().intersect(whole);
        let source_pixels = [colours, opacity].map(|grid| f64::from(grid.width) * f64::from(grid.height));
        let shrinkage = (source_pixels[0].max(source_pixels[1]) / place.determinant().abs()).sqrt();
        let samples = shrinkage.round().clamp(1.0, MAX_SAMPLES) as u32;
        let steps = (0..samples).map(|n| (f64::from(n) + 0.5) / f64::from(samples));
        let offsets: Vec<_> = steps.clone().flat_map(|x| steps.clone().map(move |y| (x, y))).collect();
        let to_unit = place.inverse();
        for y in area.y0 as usize..area.y1 as usize {
            for x in area.x0 as usize..area.x1 as usize {
                let Some(pixel) = self.pixels.get_mut(y * usize::from(self.width) + x) else { continue };
                let mut change = [0; 3];
                for (right, down) in &offsets {
                    let point = to_unit * Point::new(x as f64 + right, y as f64 + down);
                    if unit.contains(point)
                        && let (Some(colour), Some([alpha, ..])) = (colours.at(point), opacity.at(point))
                    {
                        for (n, sum) in change.iter_mut().enumerate() {
                            *sum += (i32::from(colour[n]) - i32::from(pixel[n])) * i32::from(alpha);
                        }
                    }
                }
                for (channel, sum) in pixel.iter_mut().zip(change) {
                    *channel = (i32::from(*channel) + sum / (255 * offsets.len().max(1) as i32)) as u8;
                }
            }
        }
    }
}

impl<'a> Device<'a> for ScanCanvas {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        if u64::from(image.width()) * u64::from(image.height()) > MAX_SOURCE_PIXELS {
            return;
        }
        let place = props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        match image {
            Image::Stencil(stencil) => stencil.with_stencil(
                |mask, paint| {
                    let ink = if let Paint::Color(colour) = paint { colour.to_rgba().to_rgba8() } else { [0; 4] };
                    self.paint(
                        place,
                        PixelGrid { bytes: &ink, channels: 3, width: 1, height: 1 },
                        PixelGrid::grey(&mask),
                    );
                },
                None,
            ),
            Image::Raster(raster) => raster.with_rgba(
                |picture, alpha| {
                    let colours = match &picture {
                        ImageData::Luma(grey) => PixelGrid::grey(grey),
                        ImageData::Rgb(rgb) => {
                            PixelGrid { bytes: &rgb.data, channels: 3, width: rgb.width, height: rgb.height }
                        }
                    };
                    self.paint(place, colours, alpha.as_ref().map_or(PixelGrid::OPAQUE, PixelGrid::grey));
                },
                None,
            ),
        }
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
