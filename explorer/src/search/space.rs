//! What the search works out once about a world.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::ground_coverage::GroundMarks;
use super::player::Player;
use super::{Coverage, Strategy};
use crate::checks::{CheckConfig, CheckResults, Checker, Invariant};
use crate::engine::{Axes, Rect};
use crate::engine::{Checks, Frame, Runner, SpawnArea, World};
use crate::frames::{NodeId, Outline};
use crate::math::Vec3;
use crate::math::{Aabb2, Vec2};
use crate::scenario::{Action, Name, Verb};
use crate::scenario::{Point, Scenario};

/// Gaps up to this many of the widest diameter are worth aiming at.
const WIDEST_GAP_DIAMETERS: f64 = 4.0;

/// Keeps the search for gaps quick among thousands of solids.
const MAX_GAPS_A_CORNER: usize = 8;

pub(crate) struct SearchSpace {
    pub config: CheckConfig,
    pub strategy: Strategy,
    pub coverage: Coverage,
    pub(super) ground_marks: Option<GroundMarks>,
    /// The body that travels through the level, if the world has one.
    pub player: Option<Player>,
    /// Recorded scenarios that the search for the player branches from.
    pub playthroughs: Vec<Scenario>,
    /// Those that took the player to a `reached` region in earlier runs.
    pub kept_routes: Vec<Scenario>,
    pub axes: Axes,
    /// In the plan.
    pub bounds: Aabb2,
    pub grain: f64,
    pub first_frame: Frame,
    /// It has seen frame 0.
    pub root: Checker,
    /// The kinds that can be spawned.
    pub(super) mobile_kinds: Vec<usize>,
    pub(super) fixed_kinds: Vec<usize>,
    /// Corners, middles, gaps and the bodies of frame 0.
    pub(super) landmarks: Vec<Vec2>,
    /// The names of the bodies of frame 0.
    pub initial_names: Vec<Name>,
    /// In a flat world.
    pub solids: Vec<Outline>,
    pub(super) spawn_areas: Vec<SpawnArea>,
    /// Bodies cannot be spawned wherever they are wanted.
    pub(super) must_travel: bool,
    /// The radius and speed of a middling mobile kind.
    pub radius: f64,
    pub(super) speed: f64,
    /// The length of a long scenario: enough to cross the world, and to be stuck.
    pub horizon_ticks: u32,
    /// The length of a short one: the ticks that a middling body takes to go its radius.
    pub(super) radius_ticks: u32,
}

impl SearchSpace {
    /// `limits` override the world's own.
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
        let (axes, bounds) = (config.world_index.axes, config.world_index.bounds);
        let solids: Vec<_> = world.solids.iter().filter(|_| !axes.has_height()).flat_map(Outline::all_of).collect();
        let inside = |area: &SpawnArea| SpawnArea {
            rect: Rect::new(world.bounds.nearest(area.rect.low), world.bounds.nearest(area.rect.high)),
            ..*area
        };
        let spawn_areas = if world.spawn_areas.is_empty() {
            vec![world.bounds.into()]
        } else {
            world.spawn_areas.iter().map(inside).collect()
        };
        let must_travel = !world.spawn_areas.is_empty() || !world.takes(Verb::Spawn);
        let crossing_ticks = bounds.size().length() / speed * if must_travel { 4.0 } else { 1.0 };
        let mut landmarks = landmarks(&world, &solids, &spawn_areas);
        landmarks.extend(gaps(&config, &solids));
        landmarks.extend(first_frame.bodies.iter().map(|body| axes.plan(body.at)));
        let mut space = Self {
            ground_marks: None,
            player: None,
            must_travel,
            playthroughs: Vec::new(),
            kept_routes: Vec::new(),
            axes,
            bounds,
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
        };
        space.player = Player::find(&space, runner)?;
        space.ground_marks = GroundMarks::new(&space);
        Ok(space)
    }

    /// The feet at some place, for two numbers from 0 to 1. In a level it is on the ground.
    pub fn spread(&self, x: f64, y: f64) -> Vec3 {
        let (world_index, [bottom, top]) = (&self.config.world_index, self.config.world_index.heights);
        let ground =
            self.ground_marks.as_ref().filter(|_| self.axes.has_height()).map(|marks| world_index.ground(marks.kind));
        match ground.filter(|ground| ground.node_count() > 0) {
            Some(ground) => {
                let node = ((x + y / 64.0).fract() * ground.node_count() as f64) as NodeId;
                ground.feet(node) + (Vec2::heading(97.0 * y) * (ground.side * (31.0 * x).fract() / 2.0)).at_height(0.0)
            }
            None => self.bounds.across(x, y).at_height(bottom + (top - bottom) * (89.0 * (x + y)).fract()),
        }
    }

    /// A point that a body of this kind can be sent to, at `wanted` or on the nearest storey.
    pub fn goal_point(&self, kind: usize, wanted: Vec3) -> Point {
        let at = self.snapped_into(self.bounds, Vec2::of(wanted));
        self.world().bounds.nearest(self.config.world_index.place(kind, at, wanted.z).snapped(self.grain))
    }

    /// `vector` as an event gives it.
    pub fn level_vector(&self, vector: Vec2) -> Point {
        self.axes.level_vector(vector.snapped(self.grain))
    }

    /// The length of a long edge.
    pub(super) fn longest_span(&self) -> f64 {
        f64::from(self.horizon_ticks.min(1200)) / 2.0
    }

    pub fn world(&self) -> &World {
        self.config.world()
    }

    /// The nearest point that the engine can be sent and that is inside `area`.
    pub(super) fn snapped_into(&self, area: Aabb2, point: Vec2) -> Vec2 {
        let snapped = area.nearest(point).snapped(self.grain);
        if area.contains(snapped) {
            snapped
        } else {
            area.nearest(area.grown(-self.grain).nearest(point).snapped(self.grain))
        }
    }

    /// Whether the search could have made `action`.
    pub fn allows(&self, action: &Action) -> bool {
        match action {
            Action::Spawn { kind, team, at, .. } => self
                .world()
                .kinds
                .get_index_of(kind)
                .is_some_and(|kind| self.config.world_index.allows_spawn(kind, *team, *at)),
            Action::Goto { to, .. } => self.world().bounds.contains(*to),
            _ => true,
        }
    }

    /// A place for a spawn with its feet at or just beside `wanted`, or else in the team's nearest spawn area.
    pub fn spawn_point(&self, kind: usize, team: u32, wanted: Vec3) -> Option<Point> {
        self.spawn_points(kind, team, wanted).next()
    }

    pub(super) fn nearest_spawn_area(&self, team: u32, wanted: Vec3) -> Option<Rect> {
        let point = self.axes.to_engine(wanted);
        let distance = |area: &Rect| area.nearest(point).distance(point);
        let areas = self.spawn_areas.iter().filter(|area| area.team.is_none_or(|own| own == team));
        areas.map(|area| area.rect).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Places for a spawn at `wanted` and further off, the nearest first.
    pub(super) fn spawn_points(&self, kind: usize, team: u32, wanted: Vec3) -> impl Iterator<Item = Point> {
        let (world_index, point) = (&self.config.world_index, self.axes.to_engine(wanted));
        let area = self.nearest_spawn_area(team, wanted);
        let (info, clearance) = (&world_index.kinds[kind], self.world().spawn_clearance);
        let clear = (info.has_shape || clearance > 0.0)
            .then(|| clearance.max(info.radius * info.outer_ratio) + 2.0 * self.grain);
        let steps =
            [0.0, self.grain, info.radius].into_iter().chain(clear.into_iter().flat_map(|step| [step, 2.0 * step]));
        let offsets =
            steps.flat_map(|step| (0..8).map(move |turn| Vec2::heading(f64::from(turn * 3 % 8) / 8.0) * step));
        let place = move |area: Rect, offset: Vec2| {
            let near = self.axes.to_rig(area.nearest(point));
            let at = self.snapped_into(self.axes.plan_of(area), Vec2::of(near) + offset);
            match self.axes.has_height() {
                true => area.nearest(world_index.place(kind, at, near.z).snapped(self.grain)),
                false => at.to_point(),
            }
        };
        let points = offsets.filter_map(move |offset| area.map(|area| place(area, offset)));
        points.filter(move |&at| world_index.allows_spawn(kind, team, at))
    }
}

fn landmarks(world: &World, solids: &[Outline], spawn_areas: &[SpawnArea]) -> Vec<Vec2> {
    let boxes = spawn_areas
        .iter()
        .map(|area| area.rect)
        .chain(world.regions.values().map(|region| region.rect))
        .chain([world.bounds])
        .map(|rect| Outline::of_corners(world.axes().plan_of(rect).corners().into(), 0.0));
    let mut points = Vec::new();
    for outline in solids.iter().cloned().chain(boxes) {
        points.push(outline.extent.centre());
        points.extend(outline.sides().flat_map(|[a, b]| [a, a.midpoint(b)]).filter(|_| outline.radius == 0.0));
        let rim = (0..4).map(|turn| outline.extent.centre() + Vec2::heading(f64::from(turn) / 4.0) * outline.radius);
        points.extend(rim.filter(|_| outline.radius > 0.0));
    }
    let bounds = world.plan_bounds();
    points.into_iter().map(|point| bounds.nearest(point)).collect()
}

/// The middles of the narrow ways between a corner and another solid.
fn gaps(config: &CheckConfig, solids: &[Outline]) -> Vec<Vec2> {
    let world_index = &config.world_index;
    let widest = 2.0
        * WIDEST_GAP_DIAMETERS
        * world_index.kinds.iter().filter(|kind| kind.speed > 0.0).map(|kind| kind.radius).fold(0.0, f64::max);
    let terrains =
        world_index.kinds.iter().map(|kind| kind.layer).sorted().dedup().map(|layer| world_index.terrain(layer));
    let mut middles = Vec::new();
    for (terrain, solid) in terrains.cartesian_product(solids) {
        for &corner in &solid.corners {
            let mut feet = Vec::new();
            terrain.visit(corner, widest + solid.radius, |other| feet.push(other.project(corner)));
            // A surface that faces away from the corner is behind another, or is its own.
            feet.retain(|foot| foot.distance > solid.radius + 1e-6 * widest);
            for foot in feet.into_iter().sorted_by(|a, b| a.distance.total_cmp(&b.distance)).take(MAX_GAPS_A_CORNER) {
                let (middle, width) =
                    (corner - foot.normal * foot.distance.midpoint(solid.radius), foot.distance - solid.radius);
                let is_open = world_index.bounds.contains(middle) && terrain.distance(middle, width) > 0.49 * width;
                middles.extend(is_open.then_some(middle));
            }
        }
    }
    middles
}
