//! Draws the bodies, their trails and their names.

use itertools::Itertools;

use super::Moment;
use super::panel::{Panel, Projection};
use crate::frames::Form;
use crate::math::{Aabb2, Vec2, Vec3};
use crate::report::illustration::Tone;
use crate::report::viewer_trace::{BodyInfo, Row};

const TRAIL_TICKS: u32 = 80;
/// With more bodies than these in view, only those at fault have a trail, or a label.
const MAX_TRAILS: usize = 40;
const MAX_NAMED: usize = 2;
const MAX_RINGED: usize = 8;

/// Its half-extents in pixels.
fn half_of(panel: &Panel, info: &BodyInfo) -> Vec2 {
    let half = Vec3::from(info.half.map(|radii| radii.0)) * info.radius.0 * panel.scale;
    if let Projection::Section { .. } = panel.projection { Vec2::new(half.x, half.z) } else { Vec2::of(half) }
}

/// It is grown by `more` pixels.
fn outline(panel: &Panel, row: &Row, info: &BodyInfo, more: f64) -> String {
    let (at, half) = (panel.place(row.at), half_of(panel, info) + Vec2::new(more, more));
    let is_section = matches!(panel.projection, Projection::Section { .. });
    if info.form == Form::Capsule || info.form == Form::Cylinder && !is_section {
        return panel.capsule(at, half);
    }
    let along = if is_section { Vec2::new(1.0, 0.0) } else { Vec2::new(row.angle.cos(), row.angle.sin()) };
    panel.polygon(Aabb2::new(-half, half).corners().map(|corner| at + along * corner.x + along.left() * corner.y))
}

pub(super) fn draw(panel: &mut Panel, moment: &Moment) {
    let (trace, is_culprit) = (&moment.traces[0], |info: &BodyInfo| moment.culprits.contains(&info.id));
    let area = |panel: &Panel, row: &Row, info| {
        Aabb2::new(panel.place(row.at) - half_of(panel, info), panel.place(row.at) + half_of(panel, info))
    };
    let is_in_cut = |row: &Row, info: &BodyInfo| {
        let reach = 3.0 * info.radius.0 * info.half.iter().map(|radii| radii.0).fold(1.0, f64::max);
        match panel.projection {
            Projection::Flat => true,
            Projection::Plan { height } => (row.at.z - height).abs() < reach,
            Projection::Section { origin, way } => (Vec2::of(row.at) - origin).cross(way).abs() < reach,
        }
    };
    let rows = moment.rows(trace);
    let seen = rows.iter().map(|row| (row, &trace.infos[row.info]));
    let seen = seen.filter(|(row, info)| {
        area(panel, row, info).overlaps(panel.frame) && (is_culprit(info) || is_in_cut(row, info))
    });
    let seen: Vec<_> = seen.sorted_by_key(|(_, info)| is_culprit(info)).collect();
    for &(row, info) in &seen {
        let style = if info.speed.0 == 0.0 { "fixed" } else { ["team0", "team1"][info.team as usize % 2] };
        if seen.len() <= MAX_TRAILS || is_culprit(info) {
            let tick = moment.tick.min(trace.frames.back().map_or(0, |frame| frame.tick));
            let path = trace.path(info.id, tick.saturating_sub(TRAIL_TICKS), tick);
            if path.iter().any(|&at| at != row.at) {
                panel.add("trail", panel.line(path.into_iter().map(|at| panel.place(at))));
            }
        }
        panel.add(style, outline(panel, row, info, 0.0));
        panel.add("centre", panel.circle(panel.place(row.at), 1.5));
        panel.busy.push(area(panel, row, info));
    }
    for second in &moment.traces[1..] {
        for row in moment.rows(second) {
            if area(panel, &row, &second.infos[row.info]).overlaps(panel.frame) {
                panel.add("second", outline(panel, &row, &second.infos[row.info], 0.0));
            }
        }
    }
    let named = seen.iter().filter(|(_, info)| {
        is_culprit(info) || seen.len() <= MAX_NAMED || info.name.is_some() && seen.len() <= MAX_TRAILS
    });
    for &(row, info) in named.tail(MAX_RINGED) {
        if is_culprit(info) {
            panel.add("culprit", outline(panel, row, info, 4.0));
        }
        let half = half_of(panel, info);
        panel.label((panel.place(row.at), half.x.min(half.y)), Tone::Plain, &info.label());
    }
}
