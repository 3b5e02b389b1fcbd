//! A run, packed for the viewer, with the margins that the checks read on each frame.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use ordered_float::OrderedFloat;
use parry3d_f64::bounding_volume::Aabb;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::checks::{CheckConfig, CheckResults, Checker, Violation};
use crate::engine::{Applied, Axes, BodyShape, Checks, Frame, State, World};
use crate::frames::{Backdrop, Trace};
use crate::math::{Vec2, Vec3};
use crate::scenario::Name;
use crate::scenario::number::Number;

/// Bodies in all frames together, which a browser still opens in seconds. Of a longer run, the trace
/// keeps the frames that lead to the first violation.
const MAX_ROWS: usize = 2_000_000;
/// A 3D level is drawn this many body heights round where the bodies went.
const SEEN_HEIGHTS: f64 = 50.0;

/// What seldom changes about a body.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct BodyInfo {
    /// Text, since JavaScript's numbers cannot hold every id.
    #[serde(serialize_with = "as_text")]
    pub id: i64,
    pub name: Option<Name>,
    pub kind: Name,
    pub team: u32,
    pub layer: Name,
    #[serde(serialize_with = "as_number")]
    pub radius: OrderedFloat<f64>,
    #[serde(serialize_with = "as_number")]
    pub speed: OrderedFloat<f64>,
    /// The half-extents of a box, in radii.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_pair")]
    pub half_extents: Option<[OrderedFloat<f64>; 2]>,
}

fn as_text<S: serde::Serializer>(id: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

fn as_number<S: serde::Serializer>(value: &OrderedFloat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    Number(value.0).serialize(serializer)
}

fn as_pair<S: serde::Serializer>(pair: &Option<[OrderedFloat<f64>; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    pair.map(|pair| pair.map(|value| value.0)).serialize(serializer)
}

/// A body in one frame.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub info: usize,
    /// On the page.
    pub at: Vec2,
    pub height: f64,
    pub state: State,
    pub hp: Option<f64>,
    pub goal: Option<Vec2>,
    pub angle: f64,
}

#[derive(Serialize)]
pub(super) struct ViewerFrame {
    pub tick: u32,
    #[serde(serialize_with = "as_flat_list")]
    pub rows: Vec<Row>,
    /// By their places in the trace's list of invariants.
    margins: Vec<(usize, f32)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    events: Vec<Applied>,
    /// By id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    debug: Vec<(String, Box<serde_json::Value>)>,
}

/// Nine numbers a body, with `null` for what it does not have.
fn as_flat_list<S: serde::Serializer>(rows: &[Row], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rows.iter().flat_map(|&Row { info, at, height, state, hp, goal, angle }| {
        let goal = goal.unwrap_or(Vec2::new(f64::NAN, f64::NAN));
        [info as f64, at.x, at.y, f64::from(state as u8), hp.unwrap_or(f64::NAN), goal.x, goal.y, angle, height]
            .map(Number)
    }))
}

#[derive(Serialize)]
pub(super) struct ViewerTrace {
    #[serde(skip)]
    pub world: Arc<World>,
    pub backdrop: Backdrop,
    /// The order and signs in which the page's x and y, and the height, give the engine's coordinates.
    axes: &'static [(usize, i8)],
    main_layer: Option<Name>,
    pub infos: IndexSet<BodyInfo, FxBuildHasher>,
    pub frames: VecDeque<ViewerFrame>,
    invariants: IndexSet<Name>,
    /// Frames were left out at the start or the end.
    is_cut: bool,
}

/// Makes a trace, a frame at a time.
pub(crate) struct TraceRecorder {
    trace: ViewerTrace,
    /// The first of each invariant and cause.
    pub violations: Vec<Violation>,
    config: CheckConfig,
    checker: Checker,
    /// The only invariant whose margins are wanted.
    subject: Option<Name>,
    rows: usize,
}

impl TraceRecorder {
    pub fn new(world: Arc<World>, limits: &Checks, subject: Option<&Name>) -> Result<Self> {
        let config = CheckConfig::new(world.clone(), limits)?;
        let trace = ViewerTrace {
            backdrop: Backdrop::default(),
            axes: match world.axes() {
                Axes::Flat => &[(0, 1), (1, 1)],
                Axes::Side(sign) if sign < 0.0 => &[(0, 1), (1, 1)],
                Axes::Side(_) => &[(0, 1), (1, -1)],
                Axes::YUp => &[(0, 1), (2, 1), (1, 1)],
                Axes::ZUp => &[(0, 1), (1, 1), (2, 1)],
            },
            main_layer: world.kinds.values().next().map(|kind| kind.layer.clone()),
            world,
            infos: IndexSet::default(),
            frames: VecDeque::new(),
            invariants: IndexSet::new(),
            is_cut: false,
        };
        Ok(Self {
            trace,
            violations: Vec::new(),
            config,
            checker: Checker::default(),
            subject: subject.cloned(),
            rows: 0,
        })
    }

    pub fn of_trace(mut trace: Trace, limits: &Checks, subject: Option<&Name>) -> Result<Self> {
        let mut recorder = Self::new(trace.world.clone(), limits, subject)?;
        while let Some(frame) = trace.frame()? {
            recorder.add_frame(&frame);
        }
        Ok(recorder)
    }

    pub fn add_frame(&mut self, frame: &Frame) {
        let mut results = CheckResults::default();
        if let Err(bad) = self.checker.check(&self.config, frame, &mut results) {
            results.violations.push(Violation::of_bad_frame(&bad, frame.tick));
            self.checker = Checker::default();
        }
        let has_failed = !self.violations.is_empty();
        for violation in results.violations.drain(..) {
            if !self.violations.iter().any(|old| old.has_same_cause(&violation)) {
                self.violations.push(violation);
            }
        }
        if self.rows > MAX_ROWS && has_failed {
            self.trace.is_cut = true;
            return;
        }
        while self.rows > MAX_ROWS {
            self.rows -= self.trace.frames.pop_front().map_or(self.rows, |frame| frame.rows.len() + 1);
            self.trace.is_cut = true;
        }
        let wanted = results.lowest().filter(|(name, _)| self.subject.as_ref().is_none_or(|subject| subject == name));
        let margins =
            wanted.map(|(name, margin)| (self.trace.invariants.insert_full(name).0, margin.clamp(-9.0, 9.0) as f32));
        let frame = ViewerFrame {
            tick: frame.tick,
            margins: margins.collect(),
            rows: self.rows_of(frame),
            events: frame.events.clone(),
            debug: frame.bodies.iter().filter_map(|body| Some((body.id.to_string(), body.debug.clone()?))).collect(),
        };
        self.rows += frame.rows.len() + 1;
        self.trace.frames.push_back(frame);
    }

    /// Adds the backdrop, which is cut away above the highest that a mobile body has been.
    pub(super) fn finish(self) -> ViewerTrace {
        let (trace, world_index) = (self.trace, &self.config.world_index);
        let rows = trace.frames.iter().flat_map(|frame| &frame.rows).filter(|row| trace.infos[row.info].speed.0 > 0.0);
        let points = rows.map(|row| row.at.at_height(row.height));
        let way = points.map(|point| (point, point)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        let heights = world_index.kinds.iter().filter(|kind| kind.speed > 0.0).map(|kind| kind.profile.height);
        let height = heights.fold(0.0, f64::max);
        let around = Vec3::new(SEEN_HEIGHTS, SEEN_HEIGHTS, 0.25) * height;
        let seen = way.map(|(low, high)| Aabb::new((low - around).with_z(-f64::MAX), high + around));
        ViewerTrace { backdrop: Backdrop::new(world_index, seen), ..trace }
    }

    fn rows_of(&mut self, frame: &Frame) -> Vec<Row> {
        let ViewerTrace { world, infos, .. } = &mut self.trace;
        let axes = world.axes();
        let rows = frame.bodies.iter().filter(|body| body.at.is_finite()).filter_map(|body| {
            let kind =
                world.kinds.get(&body.kind).or_else(|| Some(&world.kinds[self.checker.scene.track(body.id)?.kind]))?;
            let info = BodyInfo {
                id: body.id,
                name: body.name.clone(),
                kind: body.kind.clone(),
                team: body.team.unwrap_or(0),
                layer: body.layer.as_ref().unwrap_or(&kind.layer).clone(),
                radius: body.radius.unwrap_or(kind.radius).into(),
                speed: body.speed.unwrap_or(kind.speed).into(),
                half_extents: kind
                    .shape
                    .filter(|shape| matches!(shape, BodyShape::Box(_) | BodyShape::Cuboid(_)))
                    .map(|shape| axes.view(shape.half_extents(axes)))
                    .map(|half| [half.x, half.y.abs()].map(|length| (length / kind.radius).into())),
            };
            let (at, rotation) = (axes.to_rig(body.at), axes.rotation(body.angle.unwrap_or(0.0)));
            Some(Row {
                info: infos.insert_full(info).0,
                at: axes.view(at),
                height: at.z,
                state: body.state_or_default(),
                hp: body.hp,
                goal: body.goal.map(|goal| axes.view(axes.to_rig(goal))),
                angle: rotation.y + rotation.z,
            })
        });
        rows.collect()
    }
}

impl ViewerTrace {
    /// Turns a mirrored run back, so that it lies over the first.
    pub fn mirror(&mut self) {
        let (Some(mirror), bounds) = (self.world.mirror, self.world.plan_bounds()) else { return };
        for row in self.frames.iter_mut().flat_map(|frame| &mut frame.rows) {
            row.at = mirror.place(bounds, row.at);
            row.goal = row.goal.map(|goal| mirror.place(bounds, goal));
            let facing = mirror.vector(Vec2::new(row.angle.cos(), row.angle.sin()));
            row.angle = facing.y.atan2(facing.x);
        }
    }
}
