//! A shake is too small to see on the map, and lies on top of itself. This draws it against time.

use itertools::Itertools;

use super::Moment;
use super::labels::Label;
use super::panel::Panel;
use crate::math::{Aabb2, Vec2};
use crate::report::illustration::MarkForm;
use crate::scenario::number::Number;

const SIZE: Vec2 = Vec2::new(250.0, 120.0);
/// Turns that are further apart than this, on average, can be told apart on the map.
const MIN_TURN_PIXELS: f64 = 14.0;

pub(super) fn draw(panel: &mut Panel, moment: &Moment) -> Option<()> {
    let turns = &moment.marks.iter().find(|mark| mark.form == MarkForm::Dots && mark.points.len() > 2)?.points;
    let extent = Aabb2::around(turns.iter().map(|&turn| panel.place(turn)))?;
    (extent.size().length() < MIN_TURN_PIXELS * turns.len() as f64).then_some(())?;
    let walk = &moment.marks.iter().find(|mark| mark.form == MarkForm::Arrow)?.points;
    // A turn lies off the line between its neighbours in the direction of the shake.
    let bends = turns.iter().tuple_windows().map(|(&a, &b, &c)| b - a.midpoint(c));
    let way = bends.max_by(|a, b| a.length().total_cmp(&b.length()))?.try_normalize()?;
    let (low, high) =
        walk.iter().map(|point| point.dot(way)).minmax().into_option().filter(|(low, high)| low < high)?;
    let corner = panel.frame.high - Vec2::new(8.0, 8.0);
    let frame = Aabb2::new(corner - SIZE, corner);
    let chart = Aabb2::new(frame.low + Vec2::new(0.0, 20.0), frame.high).grown(-12.0);
    let points = walk.iter().enumerate();
    let points = points.map(|(step, at)| {
        (at, chart.across(step as f64 / (walk.len() - 1) as f64, (at.dot(way) - low) / (high - low)))
    });
    panel.add("inset", panel.polygon(frame.corners()));
    panel.add("bad", panel.line(points.clone().map(|(_, pixel)| pixel)));
    panel.add(
        "bad-fill",
        points.filter(|(at, _)| turns.contains(at)).map(|(_, pixel)| panel.circle(pixel, 3.5)).join(""),
    );
    panel
        .labels
        .push(Label::fixed(frame.low + Vec2::new(3.0, 3.0), &format!("step by step, within {}", Number(high - low))));
    panel.busy.extend([frame; 5]);
    Some(())
}
