//! Drawing panels as SVG, with plotters.

use super::{Mark, Panel, Series};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Plotters draws on whole pixels, so everything is drawn this many times larger and scaled back.
const ZOOM: f64 = 10.0;
const WIDTH: f64 = 380.0;
const TOP: f64 = 30.0;
const BOTTOM: f64 = 250.0;
const LEGEND_TOP: f64 = 304.0;
const LINE_HEIGHT: f64 = 18.0;
const FONT: f64 = 13.0;

// The report's style sheet recolours these three in dark mode.
const PAPER: RGBColor = RGBColor(0xFF, 0xFF, 0xFF);
const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GRID: RGBColor = RGBColor(0xE4, 0xE4, 0xE4);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

type Point = (f64, f64);

/// The panels in rows of `columns`.
pub(super) fn document(panels: &[Panel], columns: usize) -> String {
    let legend_rows = panels.iter().flat_map(legend).map(|(_, (_, row))| row + 1.0).fold(0.0, f64::max);
    let height = LEGEND_TOP - 6.0 + LINE_HEIGHT * legend_rows;
    let size = (WIDTH * columns as f64, height * panels.len().div_ceil(columns.max(1)) as f64);
    let (mut shapes, mut images) = (String::new(), String::new());
    let area = SVGBackend::with_string(&mut shapes, ((size.0 * ZOOM) as u32, (size.1 * ZOOM) as u32))
        .into_drawing_area();
    area.fill(&PAPER).expect("drawing to a string cannot fail");
    for (index, panel) in panels.iter().enumerate() {
        let origin = (WIDTH * (index % columns) as f64, height * (index / columns) as f64);
        images += &Canvas { area: &area, origin }.panel(panel);
    }
    drop(area);
    let body =
        shapes.split_once('\n').and_then(|(_, rest)| rest.rsplit_once("</svg>")).map_or("", |(body, _)| body);
    let (scale, (width, height)) = ([1.25, 1.0, 0.78][columns.clamp(1, 3) - 1], size);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" viewBox=\"0 0 {} {}\" stroke-linejoin=\"round\">\n{body}{images}</svg>",
        scale * width,
        scale * height,
        ZOOM * width,
        ZOOM * height
    )
}

/// Each named series with the x and the row of its entry. The legend lies below the axes, so it covers no data.
fn legend(panel: &Panel) -> Vec<(&Series, Point)> {
    let (mut x, mut row) = (24.0, 0.0);
    let mut place = |series: &Series| {
        let width = 40.0 + 6.6 * shorten(&series.name, 48).chars().count() as f64;
        if x + width > WIDTH + 8.0 && x > 24.0 {
            (x, row) = (24.0, row + 1.0);
        }
        x += width;
        (x - width, row)
    };
    panel
        .series
        .iter()
        .filter(|series| !series.name.is_empty())
        .map(|series| (series, place(series)))
        .collect()
}

/// At most `length` characters, none of which XML forbids.
fn shorten(text: &str, length: usize) -> String {
    let kept = text
        .chars()
        .take(length)
        .map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c });
    kept.chain(text.chars().nth(length).map(|_| '…')).collect()
}

struct Canvas<'a, 'b> {
    area: &'a DrawingArea<SVGBackend<'b>, Shift>,
    origin: Point,
}

impl Canvas<'_, '_> {
    /// Draws the panel, and returns the elements of its images, which plotters cannot embed.
    fn panel(&self, panel: &Panel) -> String {
        let values = || {
            panel.series.iter().flat_map(|series| {
                series
                    .points
                    .iter()
                    .copied()
                    .chain(series.band.iter().flat_map(|&(x, a, b)| [(x, a), (x, b)]))
            })
        };
        let (xs, ys) = (panel.x.range(values().map(|p| p.0)), panel.y.range(values().map(|p| p.1)));
        let y_ticks = panel.y.ticks(ys);
        let longest = y_ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
        let left = 30.0 + 6.6 * longest.max(4) as f64;
        let right = if panel.image.is_some() { left + (BOTTOM - TOP) } else { WIDTH - 16.0 };
        let across = |x: f64| left + (right - left) * (x - xs.0) / (xs.1 - xs.0);
        let up = |y: f64, (low, high): (f64, f64)| BOTTOM - (BOTTOM - TOP) * (y - low) / (high - low);

        for (x, label) in panel.x.ticks(xs) {
            self.line(&[(across(x), TOP), (across(x), BOTTOM + 3.0)], GRID, 1.0);
            self.text(&label, (across(x), BOTTOM + 13.0), HPos::Center, FontStyle::Normal, false);
        }
        for (y, label) in y_ticks {
            self.line(&[(left - 3.0, up(y, ys)), (right, up(y, ys))], GRID, 1.0);
            self.text(&label, (left - 6.0, up(y, ys)), HPos::Right, FontStyle::Normal, false);
        }
        self.line(&[(left, TOP), (left, BOTTOM), (right, BOTTOM)], INK, 1.0);
        self.text(
            &shorten(&panel.title, 46),
            (WIDTH / 2.0 + 12.0, 14.0),
            HPos::Center,
            FontStyle::Bold,
            false,
        );
        self.text(
            &shorten(&panel.x.label, 46),
            (left.midpoint(right), BOTTOM + 32.0),
            HPos::Center,
            FontStyle::Normal,
            false,
        );
        self.text(
            &shorten(&panel.y.label, 38),
            (11.0, TOP.midpoint(BOTTOM)),
            HPos::Center,
            FontStyle::Normal,
            true,
        );

        let place = |(x, y): Point| (across(panel.x.warp(x)), up(panel.y.warp(y), ys));
        // A point outside the axes is left out, and ends its line: moving it to the border would draw a false slope.
        let inside =
            |(x, y): &Point| (left - 0.5..=right + 0.5).contains(x) && (TOP - 0.5..=BOTTOM + 0.5).contains(y);
        for series in panel.series.iter().filter(|series| series.band.len() > 1) {
            let edges =
                series.band.iter().map(|b| (b.0, b.2)).chain(series.band.iter().rev().map(|b| (b.0, b.1)));
            let outline = edges
                .map(place)
                .filter(|p| p.0.is_finite())
                .map(|(x, y)| (x, if y.is_nan() { BOTTOM } else { y.clamp(TOP, BOTTOM) }));
            self.draw(&Polygon::new(self.pixels(&outline.collect::<Vec<_>>()), colour(series).mix(0.18)));
        }
        for series in &panel.series {
            let points: Vec<Point> = series.points.iter().copied().map(place).collect();
            points.split(|point| !inside(point)).for_each(|run| self.mark(series, run));
        }
        for (series, (x, row)) in legend(panel) {
            let y = LEGEND_TOP + LINE_HEIGHT * row;
            self.mark(
                series,
                &if series.mark == Mark::Dots { vec![(x + 10.0, y)] } else { vec![(x, y), (x + 20.0, y)] },
            );
            self.text(&shorten(&series.name, 48), (x + 25.0, y), HPos::Left, FontStyle::Normal, false);
        }

        let Some(image) = &panel.image else { return String::new() };
        let range = image.colours.range(std::iter::empty());
        for (value, label) in image.colours.ticks(range) {
            self.text(&label, (right + 26.0, up(value, range)), HPos::Left, FontStyle::Normal, false);
        }
        let element = |(address, (x, width)): (String, Point)| {
            let ((x, y), width, height) = (self.pixel((x, TOP)), width * ZOOM, (BOTTOM - TOP) * ZOOM);
            format!(
                "<image x=\"{x}\" y=\"{y}\" width=\"{width:.0}\" height=\"{height}\" preserveAspectRatio=\"none\" style=\"image-rendering:{}\" href=\"{address}\"/>\n",
                image.rendering()
            )
        };
        image.addresses().into_iter().zip([(left, right - left), (right + 10.0, 11.0)]).map(element).collect()
    }

    fn mark(&self, series: &Series, points: &[Point]) {
        let colour = colour(series);
        match series.mark {
            Mark::Line if points.len() > 1 => {
                self.line(points, colour, if points.len() > 150 { 1.1 } else { 1.7 })
            }
            Mark::Dashed if points.len() > 1 => {
                let style = colour.stroke_width((1.3 * ZOOM) as u32);
                self.draw(&plotters::element::DashedPathElement::new(
                    self.pixels(points),
                    5 * ZOOM as i32,
                    3 * ZOOM as i32,
                    style,
                ));
            }
            _ => {
                let radius = if series.points.len() > 40 { 1.9 } else { 3.3 };
                for &(x, y) in points {
                    let corners = [0, 4, 3, 4, 3, 5][series.colour.unwrap_or(0) % PALETTE.len()];
                    let turn =
                        [0.0, 0.125, 0.75, 0.0, 0.25, 0.75][series.colour.unwrap_or(0) % PALETTE.len()];
                    let corner = |i: i32| {
                        (std::f64::consts::TAU * (turn + f64::from(i) / f64::from(corners))).sin_cos()
                    };
                    let outline: Vec<Point> = (0..corners)
                        .map(corner)
                        .map(|(sin, cos)| (x + 1.3 * radius * cos, y + 1.3 * radius * sin))
                        .collect();
                    match corners {
                        0 => self.draw(&Circle::new(
                            self.pixel((x, y)),
                            (radius * ZOOM) as i32,
                            colour.filled(),
                        )),
                        _ => self.draw(&Polygon::new(self.pixels(&outline), colour)),
                    }
                }
            }
        }
    }

    fn line(&self, points: &[Point], colour: RGBColor, width: f64) {
        self.draw(&PathElement::new(self.pixels(points), colour.stroke_width((width * ZOOM) as u32)));
    }

    fn text(&self, text: &str, at: Point, anchor: HPos, style: FontStyle, upright: bool) {
        // Plotters' SVG sizes are 1.24 times smaller than asked for.
        let font = FontDesc::new(FontFamily::SansSerif, FONT * ZOOM * 1.24, style);
        let font = if upright { font.transform(FontTransform::Rotate270) } else { font };
        self.draw(&Text::new(
            text.to_owned(),
            self.pixel(at),
            font.color(&INK).pos(Pos::new(anchor, VPos::Center)),
        ));
    }

    fn draw<E>(&self, element: &E)
    where
        for<'e> &'e E: plotters::element::PointCollection<'e, (i32, i32)>,
        E: for<'s> plotters::element::Drawable<SVGBackend<'s>>,
    {
        self.area.draw(element).expect("drawing to a string cannot fail");
    }

    fn pixel(&self, (x, y): Point) -> (i32, i32) {
        (((self.origin.0 + x) * ZOOM).round() as i32, ((self.origin.1 + y) * ZOOM).round() as i32)
    }

    fn pixels(&self, points: &[Point]) -> Vec<(i32, i32)> {
        points.iter().map(|&point| self.pixel(point)).collect()
    }
}

fn colour(series: &Series) -> RGBColor {
    series.colour.map_or(INK, |index| PALETTE[index % PALETTE.len()])
}
