//! Finds each label a place where it is whole, covers no other, and points at what it names.

use itertools::iproduct;
use serde::Serialize;

use super::panel::svg_path;
use crate::math::{Aabb2, Vec2};
use crate::report::illustration::Tone;

/// The template's font is no wider than this, whichever the reader has.
const LETTER_PIXELS: f64 = 7.4;
const HEIGHT_PIXELS: f64 = 19.0;
const MAX_LETTERS: usize = 44;
const GAPS_PIXELS: [f64; 5] = [14.0, 34.0, 60.0, 95.0, 140.0];
const DIRECTIONS: u32 = 16;

pub(super) struct Wanted {
    /// It points at the rim of this circle.
    pub at: Vec2,
    pub reach: f64,
    pub tone: Tone,
    pub text: String,
}

#[derive(Serialize)]
pub(super) struct Label {
    #[serde(skip)]
    area: Aabb2,
    /// Left, top, width and height.
    frame: [f64; 4],
    text: String,
    tone: Tone,
    leader: String,
}

fn shortened(text: &str) -> (String, Vec2) {
    let mut short: String = text.chars().take(MAX_LETTERS).collect();
    short.extend((short.len() < text.len()).then_some('…'));
    let width = textwrap::core::display_width(&short) as f64 * LETTER_PIXELS + 8.0;
    (short, Vec2::new(width, HEIGHT_PIXELS))
}

impl Label {
    fn new(area: Aabb2, text: String, tone: Tone, leader: String) -> Self {
        let frame = [area.low.x, area.low.y, area.size().x, area.size().y].map(f64::round);
        Self { area, frame, text, tone, leader }
    }

    /// With its top left corner at `corner`.
    pub fn fixed(corner: Vec2, text: &str) -> Self {
        let (text, size) = shortened(text);
        Self::new(Aabb2::new(corner, corner + size), text, Tone::Plain, String::new())
    }
}

/// The nearest place within `frame` that covers least of what is `busy`. `None` if `others` leave none.
pub(super) fn place(wanted: &Wanted, frame: Aabb2, others: &[Label], busy: &[Aabb2]) -> Option<Label> {
    let (text, size) = shortened(&wanted.text);
    let half = size * 0.5;
    let middles = Aabb2::new(frame.low + half, frame.high - half).grown(-2.0);
    let areas = iproduct!(GAPS_PIXELS, 0..DIRECTIONS).map(|(gap, turn)| {
        let way = Vec2::heading(0.75 + f64::from(turn) / f64::from(DIRECTIONS));
        let middle =
            middles.nearest(wanted.at + way * (wanted.reach + gap) + Vec2::new(way.x * half.x, way.y * half.y));
        (Aabb2::new(middle - half, middle + half), gap)
    });
    let cost = |(area, gap): &(Aabb2, f64)| {
        let covered = busy.iter().filter(|other| other.overlaps(*area)).count().min(5)
            + 9 * usize::from(area.contains(wanted.at));
        gap + 150.0 * covered as f64
    };
    let free = areas.filter(|(area, _)| others.iter().all(|other| !other.area.grown(2.0).overlaps(*area)));
    let (area, _) = free.min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    let end = area.nearest(wanted.at);
    Some(Label::new(area, text, wanted.tone, svg_path([wanted.at + (end - wanted.at).unit() * wanted.reach, end])))
}
