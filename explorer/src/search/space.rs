//! What the search works out once about a world.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Coverage, Strategy};
use crate::checks::{CheckConfig, CheckResults, Checker, Invariant};
use crate::engine::{Checks, Frame, Rect, Runner, World};
use crate::frames::Obstacle;
use crate::scenario::{Action, Name, Point, Verb};

/// Gaps up to this many of the widest diameter are worth aiming at.
const WIDEST_GAP_DIAMETERS: f64 = 4.0;

/// Keeps the search for gaps quick among thousands of solids.
const MAX_GAPS_A_CORNER: usize = 8;

pub(crate) struct SearchSpace {
    pub config: CheckConfig,
    pub strategy: Strategy,
    pub coverage: Coverage,
    pub grain: f64,
    pub first_frame: Frame,
    /// It has seen frame 0.
    pub(super) root: Checker,
    /// The kinds that can be spawned.
    pub(super) mobile_kinds: Vec<usize>,
    pub(super) fixed_kinds: Vec<usize>,
    /// Corners, middles, gaps and the bodies of frame 0.
    pub(super) landmarks: Vec<Point>,
    /// The names of the bodies of frame 0.
    pub initial_names: Vec<Name>,
    pub solids: Vec<Obstacle>,
    pub(super) spawn_areas: Vec<Rect>,
    /// The radius and speed of a middling mobile kind.
    pub radius: f64,
    pub(super) speed: f64,
    /// The length of a long scenario: enough to cross the world, and to be stuck.
    pub horizon_ticks: u32,
    /// The length of a short one: the ticks that a middling body takes to go its radius.
    pub(super) radius_ticks: u32,
}

impl SearchSpace {
    /// `limits` go over the world's own.
    pub fn new(runner: &mut Runner, limits: &Checks, strategy: Strategy) -> Result<Self> {
        let (world, first_frame) = (runner.world().clone(), runner.first_frame()?);
        let (config, mut root) = (CheckConfig::new(world.clone(), limits)?, Checker::default());
        root.check(&config, &first_frame, &mut CheckResults::default()).context("frame 0")?;
        let can_spawn = |kind: &usize| world.takes(Verb::Spawn) && world.kinds[*kind].spawn;
        let (fixed_kinds, mobile_kinds) =
            (0..world.kinds.len()).filter(can_spawn).partition(|&kind| world.kinds[kind].is_fixed());
        let mobile = world.kinds.values().filter(|kind| !kind.is_fixed());
        let median =
            |parameters: Vec<f64>| parameters.iter().copied().sorted_by(f64::total_cmp).nth(parameters.len() / 2);
        let radius = median(mobile.clone().map(|kind| kind.radius).collect()).unwrap_or(world.least_radius());
        let speed = median(mobile.map(|kind| kind.speed).collect()).unwrap_or(radius);
        let solids: Vec<_> = world.solids.iter().map(|solid| Obstacle::new(&solid.shape)).collect();
        let inside = |area: &Rect| Rect::new(world.bounds.nearest(area.low), world.bounds.nearest(area.high));
        let spawn_areas = if world.spawn_areas.is_empty() {
            vec![world.bounds]
        } else {
            world.spawn_areas.iter().map(inside).collect()
        };
        let must_travel = !world.spawn_areas.is_empty() || !world.takes(Verb::Spawn);
        let crossing_ticks = world.bounds.size().length() / speed * if must_travel { 4.0 } else { 1.0 };
        let mut landmarks = landmarks(&world, &solids, &spawn_areas);
        landmarks.extend(gaps(&config, &solids));
        landmarks.extend(first_frame.bodies.iter().map(|body| body.at));
        Ok(Self {
            root,
            coverage: Coverage::new(&config.world_index, radius),
            grain: world.finest_step(),
            horizon_ticks: crossing_ticks
                .min(20_000.0)
                .max(if config.applies(Invariant::Stuck) { 3.0 * config.limits.stuck_ticks.min(20_000.0) } else { 0.0 })
                .max(100.0) as u32,
            radius_ticks: (radius / speed).clamp(2.0, 50.0) as u32,
            config,
            strategy,
            mobile_kinds,
            fixed_kinds,
            landmarks,
            initial_names: first_frame.names(),
            first_frame,
            solids,
            spawn_areas,
            radius,
            speed,
        })
    }

    /// The length of a long edge.
    pub(super) fn longest_span(&self) -> f64 {
        f64::from(self.horizon_ticks.min(1200)) / 2.0
    }

    pub fn world(&self) -> &World {
        self.config.world()
    }

    /// The nearest point that the engine can be sent and that is inside `area`.
    pub(super) fn snapped_into(&self, area: Rect, point: Point) -> Point {
        let snapped = area.nearest(point).snapped(self.grain);
        if area.contains(snapped) {
            snapped
        } else {
            area.nearest(area.grown(-self.grain).nearest(point).snapped(self.grain))
        }
    }

    /// Whether the world line lets a body of `kind` be spawned at `at`.
    fn allows_spawn(&self, kind: usize, at: Point) -> bool {
        let world_index = &self.config.world_index;
        let is_dry = || world_index.terrain(world_index.kinds[kind].layer).room(at, self.grain) > self.grain * 1e-3;
        self.spawn_areas.iter().any(|area| area.contains(at)) && (world_index.world.relocates || is_dry())
    }

    /// Whether the search could have made `action`.
    pub fn allows(&self, action: &Action) -> bool {
        match action {
            Action::Spawn { kind, at, .. } => {
                self.world().kinds.get_index_of(kind).is_some_and(|kind| self.allows_spawn(kind, *at))
            }
            Action::Goto { to, .. } => self.world().bounds.contains(*to),
            _ => true,
        }
    }

    /// A place for a spawn at or just beside `wanted`, or else in the nearest spawn area.
    pub fn spawn_point(&self, kind: usize, wanted: Point) -> Option<Point> {
        let distance = |area: &&Rect| area.nearest(wanted).distance(wanted);
        let &area = self.spawn_areas.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let steps = [0.0, self.grain, self.config.world_index.kinds[kind].radius].into_iter();
        let offsets =
            steps.flat_map(|step| (0..8).map(move |turn| Point::heading(f64::from(turn * 3 % 8) / 8.0) * step));
        offsets
            .map(|offset| self.snapped_into(area, area.nearest(wanted) + offset))
            .find(|&at| self.allows_spawn(kind, at))
    }
}

fn landmarks(world: &World, solids: &[Obstacle], spawn_areas: &[Rect]) -> Vec<Point> {
    let boxes = spawn_areas.iter().chain([&world.bounds]).map(|&rect| Obstacle::new(&crate::engine::Shape::Rect(rect)));
    let mut points = Vec::new();
    for outline in solids.iter().cloned().chain(boxes) {
        points.push(outline.extent.centre());
        points.extend(outline.sides().flat_map(|[a, b]| [a, a.midpoint(b)]).filter(|_| outline.radius == 0.0));
        let rim = (0..4).map(|turn| outline.extent.centre() + Point::heading(f64::from(turn) / 4.0) * outline.radius);
        points.extend(rim.filter(|_| outline.radius > 0.0));
    }
    points.into_iter().map(|point| world.bounds.nearest(point)).collect()
}

/// The middles of the narrow ways between a corner and another solid.
fn gaps(config: &CheckConfig, solids: &[Obstacle]) -> Vec<Point> {
    let world_index = &config.world_index;
    let widest = 2.0
        * WIDEST_GAP_DIAMETERS
        * world_index.kinds.iter().filter(|kind| kind.speed > 0.0).map(|kind| kind.radius).fold(0.0, f64::max);
    let terrains =
        world_index.kinds.iter().map(|kind| kind.layer).sorted().dedup().map(|layer| world_index.terrain(layer));
    let mut middles = Vec::new();
    for (terrain, solid) in terrains.cartesian_product(solids) {
        for &corner in &solid.corners {
            let others = terrain.near(Rect::new(corner, corner).grown(widest + solid.radius)).take(MAX_GAPS_A_CORNER);
            for (_, other) in others.filter(|(_, other)| other.extent != solid.extent) {
                let feet = other.sides().map(|[a, b]| corner.onto(a, b));
                let foot = feet.min_by(|a, b| a.distance(corner).total_cmp(&b.distance(corner))).unwrap_or(corner);
                let middle = corner.midpoint(foot) + (foot - corner).unit() * ((solid.radius - other.radius) / 2.0);
                middles.extend(
                    (world_index.world.bounds.contains(middle) && terrain.room(middle, widest) >= 0.0)
                        .then_some(middle),
                );
            }
        }
    }
    middles
}
