//! A run, packed for the viewer, with the margins that the checks read on each frame.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use ordered_float::OrderedFloat;
use parry3d_f64::bounding_volume::Aabb;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::checks::{Annotation, CheckConfig, CheckResults, Checker, Violation};
use crate::engine::{Applied, Axes, Checks, Frame, State, World};
use crate::frames::{Backdrop, Form, Trace};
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
    pub form: Form,
    /// Its half-extents on the page, in radii.
    #[serde(serialize_with = "as_numbers")]
    pub half: [OrderedFloat<f64>; 3],
    /// How far below its centre its engine has it.
    #[serde(serialize_with = "as_number")]
    origin_depth: OrderedFloat<f64>,
}

fn as_text<S: serde::Serializer>(id: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

fn as_number<S: serde::Serializer>(value: &OrderedFloat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    Number(value.0).serialize(serializer)
}

fn as_numbers<S: serde::Serializer>(values: &[OrderedFloat<f64>; 3], serializer: S) -> Result<S::Ok, S::Error> {
    values.map(|value| Number(value.0)).serialize(serializer)
}

impl BodyInfo {
    pub fn label(&self) -> String {
        self.name.as_ref().map_or_else(|| format!("{} #{}", self.kind, self.id), |name| format!("{} {name}", self.kind))
    }
}

/// A body in one frame.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub info: usize,
    /// Its centre, on the page.
    pub at: Vec3,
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
    serializer.collect_seq(rows.iter().flat_map(|&Row { info, at, state, hp, goal, angle }| {
        let goal = goal.unwrap_or(Vec2::new(f64::NAN, f64::NAN));
        [info as f64, at.x, at.y, f64::from(state as u8), hp.unwrap_or(f64::NAN), goal.x, goal.y, angle, at.z]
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
    /// Each with the tick of its violation.
    #[serde(skip)]
    pub annotations: Vec<(u32, Annotation)>,
}

/// Makes a trace, a frame at a time.
pub(crate) struct TraceRecorder {
    trace: ViewerTrace,
    /// The first of each invariant and cause.
    pub violations: Vec<Violation>,
    config: CheckConfig,
    checker: Checker,
    /// The only violation that is of interest.
    subject: Option<Violation>,
    /// It is a mirrored run, and is turned back so that it lies over the first.
    pub is_mirrored: bool,
    rows: usize,
}

impl TraceRecorder {
    pub fn new(world: Arc<World>, limits: &Checks, subject: Option<&Violation>) -> Result<Self> {
        let config = CheckConfig::new(world.clone(), limits)?;
        let trace = ViewerTrace {
            backdrop: Backdrop::default(),
            axes: match world.axes() {
                Axes::Flat => &[(0, 1), (1, 1)],
                Axes::Side(sign) if sign < 0.0 => &[(0, 1), (1, 1)],
                Axes::Side(_) => &[(0, 1), (1, -1)],
                Axes::YUp => &[(0, 1), (2, 1), (1, 1)],
                Axes::ZUp => &[(0, 1), (1, -1), (2, 1)],
            },
            main_layer: world.kinds.values().next().map(|kind| kind.layer.clone()),
            world,
            infos: IndexSet::default(),
            frames: VecDeque::new(),
            invariants: IndexSet::new(),
            is_cut: false,
            annotations: Vec::new(),
        };
        Ok(Self {
            trace,
            violations: Vec::new(),
            config,
            checker: Checker::default(),
            subject: subject.cloned(),
            is_mirrored: false,
            rows: 0,
        })
    }

    pub fn with_frames_of(mut self, mut trace: Trace) -> Result<Self> {
        while let Some(frame) = trace.frame()? {
            self.add_frame(&frame);
        }
        Ok(self)
    }

    pub fn add_frame(&mut self, frame: &Frame) {
        let is_wanted = self.subject.as_ref().is_none_or(|subject| subject.tick == frame.tick);
        let mut results = if is_wanted { CheckResults::with_annotations() } else { CheckResults::default() };
        if let Err(bad) = self.checker.check(&self.config, frame, &mut results) {
            results.violations.push(Violation::of_bad_frame(&bad, frame.tick));
            self.checker = Checker::default();
        }
        let has_failed = !self.violations.is_empty();
        let known = self.violations.len();
        for violation in results.violations.drain(..) {
            if !self.violations.iter().any(|old| old.has_same_cause(&violation)) {
                self.violations.push(violation);
            }
        }
        if self.subject.is_some() || self.violations.len() > known {
            self.trace
                .annotations
                .extend(results.annotations.take().into_iter().flatten().map(|own| (frame.tick, own)));
        }
        if self.rows > MAX_ROWS && has_failed {
            self.trace.is_cut = true;
            return;
        }
        while self.rows > MAX_ROWS {
            self.rows -= self.trace.frames.pop_front().map_or(self.rows, |frame| frame.rows.len() + 1);
            self.trace.is_cut = true;
        }
        let wanted =
            results.lowest().filter(|(name, _)| self.subject.as_ref().is_none_or(|subject| subject.invariant == *name));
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

    /// Only the first of two runs needs a backdrop.
    pub(super) fn finish(self, has_backdrop: bool) -> ViewerTrace {
        let (trace, world_index) = (self.trace, &self.config.world_index);
        let rows = trace.frames.iter().flat_map(|frame| &frame.rows).filter(|row| trace.infos[row.info].speed.0 > 0.0);
        // In a 3D world, the way back from the page is the same turn again.
        let points = rows.map(|row| world_index.axes.to_page(row.at));
        let way = points.map(|point| (point, point)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        let heights = world_index.kinds.iter().filter(|kind| kind.speed > 0.0).map(|kind| kind.profile.height);
        let around = Vec3::splat(SEEN_HEIGHTS * heights.fold(0.0, f64::max));
        let seen = way.map(|(low, high)| Aabb::new(low - around, high + around));
        ViewerTrace { backdrop: if has_backdrop { Backdrop::new(world_index, seen) } else { trace.backdrop }, ..trace }
    }

    fn rows_of(&mut self, frame: &Frame) -> Vec<Row> {
        let (ViewerTrace { world, infos, .. }, kinds) = (&mut self.trace, &self.config.world_index.kinds);
        let (axes, mirror) = (world.axes(), world.mirror.filter(|_| self.is_mirrored));
        let rows = frame.bodies.iter().filter(|body| body.at.is_finite()).filter_map(|body| {
            let place =
                world.kinds.get_index_of(&body.kind).or_else(|| Some(self.checker.scene.track(body.id)?.kind))?;
            let kind = &kinds[place];
            let info = BodyInfo {
                id: body.id,
                name: body.name.clone(),
                kind: body.kind.clone(),
                team: body.team.unwrap_or(0),
                layer: body.layer.as_ref().unwrap_or(&world.kinds[place].layer).clone(),
                radius: body.radius.unwrap_or(kind.radius).into(),
                speed: body.speed.unwrap_or(kind.speed).into(),
                form: if kind.form == Form::Cylinder && axes.is_side_view() { Form::Cuboid } else { kind.form },
                half: (axes.to_page(kind.half).abs() / kind.radius).to_array().map(OrderedFloat),
                origin_depth: kind.origin_depth.into(),
            };
            let centre = |point| {
                let point = mirror.map_or(point, |mirror| mirror.point(world.bounds, point));
                axes.to_page(axes.to_rig(point) + Vec3::Z * kind.origin_depth)
            };
            let rotation = axes.rotation(body.angle.unwrap_or(0.0));
            let facing = Vec2::heading((rotation.y + rotation.z) / TAU);
            let facing = mirror.map_or(facing, |mirror| mirror.vector(facing));
            Some(Row {
                info: infos.insert_full(info).0,
                at: centre(body.at),
                state: body.state_or_default(),
                hp: body.hp,
                goal: body.goal.map(|goal| Vec2::of(centre(goal))),
                angle: facing.y.atan2(facing.x) * if axes == Axes::ZUp { -1.0 } else { 1.0 },
            })
        });
        rows.collect()
    }
}

impl ViewerTrace {
    /// The frames up to `tick`, the latest first.
    pub fn leading_to(&self, tick: u32) -> impl Iterator<Item = &ViewerFrame> + Clone {
        self.frames.range(..self.frames.partition_point(|frame| frame.tick <= tick)).rev()
    }

    pub fn row<'a>(&self, frame: &'a ViewerFrame, id: i64) -> Option<&'a Row> {
        frame.rows.iter().find(|row| self.infos[row.info].id == id)
    }

    /// Where a body was in the frames from `since` to `tick`, and since its last jump across a wrapping edge.
    pub fn path(&self, id: i64, since: u32, tick: u32) -> Vec<Vec3> {
        let frames = self.leading_to(tick).take_while(|frame| frame.tick >= since);
        let (half, mut path) = ((self.backdrop.bounds[1] - self.backdrop.bounds[0]) / 2.0, Vec::<Vec3>::new());
        for row in frames.map_while(|frame| self.row(frame, id)) {
            if self.backdrop.wraps && path.last().is_some_and(|last| (last - row.at).abs().cmpgt(half).any()) {
                break;
            }
            path.push(row.at);
        }
        path.reverse();
        path
    }
}
