//! The marks that show one failure. The viewer and the picture both draw them.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::viewer_trace::{Row, ViewerTrace};
use crate::checks::{Annotation, Figure, Invariant, Violation};
use crate::math::Vec3;
use crate::scenario::number::Number;
use crate::scenario::{Action, Event};

#[derive(Serialize)]
pub(super) struct Illustration {
    #[serde(flatten)]
    pub violation: Violation,
    pub rule: String,
    /// The ids of the bodies at fault, as text.
    culprits: Vec<String>,
    pub marks: Vec<Mark>,
}

#[derive(Serialize)]
pub(super) struct Mark {
    pub form: MarkForm,
    pub tone: Tone,
    /// On the page.
    #[serde(serialize_with = "as_lists")]
    pub points: Vec<Vec3>,
    /// Of a circle.
    pub radius: f64,
    pub label: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum MarkForm {
    Arrow,
    Dots,
    Circle,
    /// Between two corners.
    Box,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    /// What went wrong.
    Bad,
    /// What should have happened.
    Good,
    Plain,
}

fn as_lists<S: Serializer>(points: &[Vec3], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(points.iter().map(|point| point.to_array().map(Number)))
}

impl Mark {
    fn new(form: MarkForm, tone: Tone, points: Vec<Vec3>, label: impl Into<String>) -> Self {
        Self { form, tone, points, radius: 0.0, label: label.into() }
    }

    fn of_annotation(
        trace: &ViewerTrace,
        tick: u32,
        Annotation { body, figure, label, .. }: &Annotation,
    ) -> Option<Self> {
        let axes = trace.world.axes();
        let on_page = |points: &[Vec3]| points.iter().map(|&point| axes.to_page(point)).dedup().collect();
        Some(match figure {
            Figure::Walk(since) => {
                let path: Vec<_> = trace.path(*body, *since, tick).into_iter().dedup().collect();
                let radius = trace.infos[trace.row(trace.leading_to(tick).next()?, *body)?.info].radius.0;
                let is_still = path.iter().all(|point| point.distance(path[0]) < radius);
                let (length, is_step) = (path.first()?.distance(*path.last()?), since + 1 == tick);
                let label = match is_step {
                    true if length == 0.0 => return None,
                    true => format!("moved {} {label}", Number(length)),
                    false => format!("{} {label}", if is_still { "here" } else { "its path" }),
                };
                Self::new(MarkForm::Arrow, Tone::Bad, path, label)
            }
            Figure::Turns(ticks) => {
                let corner = |turn: &u32| Some(trace.row(trace.leading_to(turn.checked_sub(1)?).next()?, *body)?.at);
                Self::new(MarkForm::Dots, Tone::Bad, ticks.iter().filter_map(corner).collect(), label)
            }
            Figure::Route(corners) => Self::new(MarkForm::Arrow, Tone::Good, on_page(corners), label),
            Figure::Fault(at) => Self::new(MarkForm::Dots, Tone::Bad, on_page(&[*at]), label),
            Figure::Goal(at) => Self::new(MarkForm::Dots, Tone::Good, on_page(&[*at]), label),
            Figure::Point(at) => Self::new(MarkForm::Dots, Tone::Plain, on_page(&[*at]), label),
            Figure::Circle(at, radius) => {
                Self { radius: *radius, ..Self::new(MarkForm::Circle, Tone::Plain, on_page(&[*at]), label) }
            }
            Figure::Area(rect) => Self::new(MarkForm::Box, Tone::Bad, axes.page_box(*rect).into(), label),
        })
    }
}

impl Illustration {
    /// `events` are those of the scenario, if there is one.
    pub fn new(violation: Violation, traces: &[ViewerTrace], events: &[Event]) -> Self {
        let mut marks = Vec::new();
        if let Some(trace) = traces.first() {
            let is_its_own = |(tick, own): &&(u32, Annotation)| {
                *tick == violation.tick && violation.is(own.invariant) && violation.bodies.first() == Some(&own.body)
            };
            let annotations = trace.annotations.iter().filter(is_its_own).map(|(_, own)| own);
            marks.extend(annotations.filter_map(|own| Mark::of_annotation(trace, violation.tick, own)));
            marks.extend(places(&violation, trace));
            let last_event = events.iter().rfind(|event| event.tick < violation.tick);
            // With no check to say more, the last thing that was done is the best lead.
            let is_unexplained = !violation.has_exact_tick() || Invariant::named(&violation.invariant).is_none();
            marks.extend(
                last_event
                    .filter(|event| is_unexplained && (event.tick + 1 == violation.tick || !violation.has_exact_tick()))
                    // A body that was spawned on that tick is in no frame yet.
                    .and_then(|event| event_mark(trace, event).or_else(|| spawn_mark(trace, events, event))),
            );
            marks.extend(traces.get(1).and_then(|second| difference(&violation, [trace, second])));
        }
        marks.retain(|mark| !mark.points.is_empty());
        let culprits = violation.bodies.iter().map(i64::to_string).collect();
        Self { rule: violation.rule(), culprits, marks, violation }
    }
}

/// Those that the violation itself names.
fn places(violation: &Violation, trace: &ViewerTrace) -> Option<Mark> {
    let (world, axes) = (&trace.world, trace.world.axes());
    if violation.is(Invariant::Unreached) {
        let corners = axes.page_box(world.regions.get(&violation.cause)?.rect);
        Some(Mark::new(MarkForm::Box, Tone::Bad, corners.into(), format!("no way to {}", violation.cause)))
    } else if violation.is(Invariant::Trapped) {
        let corners = axes.page_box(violation.site.as_ref()?.extent?);
        Some(Mark::new(MarkForm::Box, Tone::Bad, corners.into(), "it cannot get out of here"))
    } else if Invariant::named(&violation.invariant).is_none() {
        let at = axes.page_point(violation.at?);
        Some(Mark::new(MarkForm::Dots, Tone::Bad, vec![at], format!("{} broke here", violation.invariant)))
    } else {
        None
    }
}

fn spawn_mark(trace: &ViewerTrace, events: &[Event], last: &Event) -> Option<Mark> {
    let at = events.iter().find_map(|event| match &event.action {
        Action::Spawn { at, name, .. } if name.as_ref() == last.action.body() => Some(*at),
        _ => None,
    })?;
    let label = format!("last event: done to {}, just spawned here", last.action.body()?);
    Some(Mark::new(MarkForm::Dots, Tone::Plain, vec![trace.world.axes().page_point(at)], label))
}

fn event_mark(trace: &ViewerTrace, Event { tick, action }: &Event) -> Option<Mark> {
    let axes = trace.world.axes();
    let is_named = |row: &&Row| trace.infos[row.info].name.as_ref().is_some_and(|name| action.body() == Some(name));
    let row = trace.leading_to(*tick).next().and_then(|frame| frame.rows.iter().find(is_named));
    let arrow = |row: &Row, vector: Vec3| vec![row.at, row.at + vector];
    let (points, what) = match action {
        Action::Spawn { kind, at, .. } => (vec![axes.page_point(*at)], format!("spawn {kind}")),
        Action::Remove { body } => (vec![row?.at], format!("remove {body}")),
        Action::Push { body, by } => (arrow(row?, axes.page_point(*by)), format!("push {body}")),
        Action::Goto { body, to } => (vec![row?.at, axes.page_point(*to)], format!("send {body} here")),
        Action::Steer { body, toward } => (
            arrow(row?, axes.page_point(*toward).normalize_or_zero() * 3.0 * trace.infos[row?.info].radius.0),
            format!("steer {body}"),
        ),
        Action::Act { body, action, .. } => (vec![row?.at], format!("{body} does {action}")),
    };
    let form = if points.len() > 1 { MarkForm::Arrow } else { MarkForm::Dots };
    Some(Mark::new(form, Tone::Plain, points, format!("last event: {what}")))
}

/// From the body at fault to where the second run has it.
fn difference(violation: &Violation, [first, second]: [&ViewerTrace; 2]) -> Option<Mark> {
    let id = *violation.across_runs().and(violation.bodies.first())?;
    let [own, other] = [first, second].map(|trace| trace.leading_to(violation.tick).next());
    let (own, other) = (own?, other?);
    let Some(row) = first.row(own, id) else {
        return Some(Mark::new(MarkForm::Dots, Tone::Bad, vec![second.row(other, id)?.at], "only in the second run"));
    };
    // Ids need not match, so its twin is the nearest of its kind that is not some other body's.
    let is_taken = |twin: &Row| twin.at != row.at && own.rows.iter().any(|third| third.at == twin.at);
    let alike = other.rows.iter().filter(|twin| second.infos[twin.info].kind == first.infos[row.info].kind);
    let twins =
        alike.filter(|twin| !is_taken(twin)).min_set_by(|a, b| a.at.distance(row.at).total_cmp(&b.at.distance(row.at)));
    let twin =
        twins.iter().find(|twin| (twin.hp, twin.state, twin.goal) != (row.hp, row.state, row.goal)).or(twins.first());
    let run = if violation.is(Invariant::Mirror) { "in the mirrored run" } else { "in the second run" };
    Some(match twin {
        None => Mark::new(MarkForm::Dots, Tone::Bad, vec![row.at], format!("absent {run}")),
        Some(twin) if twin.at != row.at => {
            let label = format!("{} off {run}", Number(twin.at.distance(row.at)));
            Mark::new(MarkForm::Arrow, Tone::Bad, vec![row.at, twin.at], label)
        }
        Some(twin) => {
            let what = match twin.hp.zip(row.hp).filter(|(a, b)| a != b) {
                Some((second, first)) => format!("{} hp, but {}", Number(first), Number(second)),
                None if twin.goal != row.goal => "another goal".into(),
                None => "another state".into(),
            };
            Mark::new(MarkForm::Dots, Tone::Bad, vec![row.at], format!("{what} {run}"))
        }
    })
}
