//! An explanation in words.

use itertools::Itertools;

use super::explanation::{ALL_LAYERS, Explanation};
use super::place::Place;
use crate::engine::Rect;
use crate::scenario::number::Number;

/// More are summed up by their number.
const MAX_LISTED: usize = 4;

/// `a, b or c`
fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items: Vec<_> = items.into_iter().unique().collect();
    if items.len() > MAX_LISTED + 1 {
        let more = items.split_off(MAX_LISTED).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

impl Explanation {
    pub(super) fn describe(&self) -> String {
        if self.flaky {
            return "It does not come back on every replay, so the engine is not deterministic.".into();
        }
        let mut text = self.place.describe();
        if self.layers.contains(&ALL_LAYERS) {
            text += ", with any kind";
        } else if !self.layers.is_empty() {
            text += &format!(", with any {} kind", list(self.layers.iter().map(ToString::to_string), "or"));
        } else if !self.kinds.is_empty() {
            text += &format!(", with the kind {}", list(self.kinds.iter().map(|kind| format!("`{kind}`")), "or"));
        }
        text += &match (self.from_tick, self.until_tick) {
            (0, None) => ".".into(),
            (0, Some(until)) => format!(", by tick {until}."),
            (from, None) => format!(", from tick {from} on."),
            (from, Some(until)) if from == until => format!(", at tick {from}."),
            (from, Some(until)) => format!(", from tick {from} to {until}."),
        };
        let needs = self.needs.iter().map(ToString::to_string).chain(self.exact.then(|| "exact positions".into()));
        if let needs = list(needs, "and")
            && !needs.is_empty()
        {
            text += &format!(" It needs {needs}.");
        }
        if self.invariants().count() > 1 {
            text += &format!(" It breaks {}.", list(self.invariants().map(|name| format!("`{name}`")), "and"));
        }
        text + if self.is_current() { "" } else { " The time ran out before it was fully explained." }
    }
}

impl Place {
    fn describe(&self) -> String {
        let solids = self.near_solids.map(|within| format!("within {} of a solid", self.rounded(within)));
        let edges = self.near_edges.map(|within| format!("within {} of an edge", self.rounded(within)));
        if let Some(all) = self.areas.iter().copied().reduce(Rect::union).filter(|_| self.pinned) {
            let [low, high] = [all.low, all.high].map(|corner| corner.map(|value| self.rounded(value).0));
            return format!("At one place in the level, within {low} to {high}");
        }
        let areas = self.areas.iter().copied().chain(self.seen).map(|area| self.describe_area(area));
        match list(solids.into_iter().chain(edges).chain(areas), "or") {
            places if self.anywhere || places.is_empty() => "Anywhere".into(),
            places if self.is_confined() => format!("Only {places}"),
            places => format!("Seen {places}"),
        }
    }

    fn describe_area(&self, area: Rect) -> String {
        let axis = |name: &str, [from, to]: [f64; 2], [low, high]: [f64; 2], edges: [String; 2]| match (
            from <= low,
            to >= high,
        ) {
            (true, true) => None,
            (true, false) => Some(format!("within {} of {}", self.rounded(to - low), edges[0])),
            (false, true) => Some(format!("within {} of {}", self.rounded(high - from), edges[1])),
            (false, false) => Some(format!("at {name} from {} to {}", self.rounded(from), self.rounded(to))),
        };
        let x = axis(
            "x",
            [area.low.x, area.high.x],
            [self.bounds.low.x, self.bounds.high.x],
            ["the left edge", "the right edge"].map(String::from),
        );
        // Engines differ in which way the other axes go.
        let others =
            [("y", 1), ("z", 2)].into_iter().take(1 + usize::from(self.bounds.is_3d())).filter_map(|(name, place)| {
                let [own, ends] =
                    [area, self.bounds].map(|rect| [rect.low, rect.high].map(|corner| <[f64; 3]>::from(corner)[place]));
                axis(name, own, ends, ends.map(|end| format!("the edge {name} = {}", Number(end))))
            });
        x.into_iter().chain(others).reduce(|all, one| format!("{all} and {one}")).unwrap_or("all over the world".into())
    }

    /// The roundest number that is as near as the place is known.
    fn rounded(&self, length: f64) -> Number {
        let (tolerance, finest) = (self.slack / 4.0, (self.slack / 4.0).log10().floor() as i32);
        let candidates =
            (finest..finest + 4).rev().map(|power| 10_f64.powi(power)).map(|step| (length / step).round() * step);
        Number(candidates.into_iter().find(|round| (round - length).abs() <= tolerance).unwrap_or(length))
    }
}
