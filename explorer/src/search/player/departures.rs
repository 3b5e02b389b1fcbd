//! The ways off one component of the ground that the geometry suggests: to another component, or out of the world.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use super::controls::Player;
use crate::engine::{Expectation, Rect};
use crate::frames::{Collider, Ground, NodeId, Track, Walkable};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::search::SearchSpace;

/// A body steps off a ledge to cells within this many, and leaps no further than that many.
const DROP_CELLS: f64 = 2.3;
const MAX_LEAP_CELLS: f64 = 9.0;
/// Of the ways to one place, this many are kept. They are this many cells apart if they can be.
const MAX_OPTIONS: usize = 6;
const SPREAD_CELLS: f64 = 3.0;
/// Exits within this many cells are parts of one.
const EXIT_GAP_CELLS: i32 = 2;
/// The rim of an exit is described by about this many boxes at most.
const MAX_RIM_BOXES: f64 = 16.0;

#[derive(Clone, Copy)]
pub(super) struct Leap {
    pub from: NodeId,
    /// Where its feet should land, or be over nothing.
    pub to: Vec3,
    pub needs_jump: bool,
}

pub(super) struct Departures {
    /// By the component that they lead to, the easiest first.
    pub transfers: Vec<(usize, Vec<Leap>)>,
    pub exits: Vec<Exit>,
}

/// A hole, a gap or an open edge.
pub(super) struct Exit {
    pub options: Vec<Leap>,
    rim: Vec<NodeId>,
}

struct Surveyor<'a> {
    space: &'a SearchSpace,
    ground: &'a Ground,
    walkable: Walkable<'a>,
    jump_height: f64,
    /// The cells within a leap, the nearest first.
    offsets: Vec<[i32; 2]>,
}

impl Player {
    pub fn walkable<'a>(&self, space: &'a SearchSpace) -> Walkable<'a> {
        space.config.world_index.walkable(self.kind, space.config.world_index.kinds[self.kind].layer)
    }

    pub(super) fn departures(&self, space: &SearchSpace, component: usize) -> &Departures {
        let ground = space.config.world_index.ground(self.kind);
        let all = self.departures.get_or_init(|| (0..ground.component_count()).map(|_| OnceLock::new()).collect());
        all[component].get_or_init(|| {
            let leap = self.jump.as_ref().map_or(0.0, |jump| 1.1 * self.speed * f64::from(jump.ticks) / ground.side);
            let reach = (leap + DROP_CELLS).min(MAX_LEAP_CELLS);
            let offsets =
                iproduct!(-(reach as i32)..=reach as i32, -(reach as i32)..=reach as i32).map(<[i32; 2]>::from);
            let offsets = offsets
                .filter(|&offset| Vec2::from(offset).length() <= reach)
                .sorted_by_key(|[x, y]| x * x + y * y)
                .collect();
            let jump_height = self.jump.as_ref().map_or(0.0, |jump| jump.height);
            Surveyor { space, ground, walkable: self.walkable(space), jump_height, offsets }.departures(component)
        })
    }

    /// By component, whether the level seems to let it get there.
    pub fn reachable(&self, space: &SearchSpace) -> &[bool] {
        &self.reach(space).0
    }

    /// The nodes of those components.
    pub(super) fn reachable_nodes(&self, space: &SearchSpace) -> usize {
        self.reach(space).1
    }

    fn reach(&self, space: &SearchSpace) -> &(Vec<bool>, usize) {
        self.reachable.get_or_init(|| {
            let (world_index, ground) = (&space.config.world_index, space.config.world_index.ground(self.kind));
            let is_lift = |track: &&Track| {
                track.is_fixed && space.world().kinds[track.kind].fall_speed.is_some_and(|speed| speed > 0.0)
            };
            // The top of the shaft's wall is all border, and no landing.
            let landings = |lift: &Track| {
                nodes_round(ground, lift.collider(world_index, lift.now.at))
                    .map(|node| ground.component(node))
                    .unique()
                    .filter(|&component| ground.members(component).iter().any(|&node| !ground.is_border(node)))
                    .collect_vec()
            };
            let lifts: Vec<_> = space.root.scene.tracks.iter().filter(is_lift).map(landings).collect();
            let mut waiting =
                Vec::from_iter(ground.locate(&self.walkable(space), self.start).map(|node| ground.component(node)));
            let mut reachable = vec![false; ground.component_count()];
            while let Some(component) = waiting.pop() {
                if !std::mem::replace(&mut reachable[component], true) {
                    waiting.extend(self.departures(space, component).transfers.iter().map(|transfer| transfer.0));
                    waiting.extend(lifts.iter().filter(|landings| landings.contains(&component)).flatten());
                }
            }
            let nodes =
                reachable.iter().positions(|&is_reachable| is_reachable).map(|own| ground.members(own).len()).sum();
            (reachable, nodes)
        })
    }

    /// Boxes round the whole rim of the exit that is at `feet`, if there is one.
    pub fn rim(&self, space: &SearchSpace, feet: Vec3) -> Vec<Rect> {
        let (ground, height) = (space.config.world_index.ground(self.kind), self.walkable(space).profile.height);
        let near: Vec<_> = ground
            .nodes_within(Vec2::of(feet), 2.0 * ground.side)
            .filter(|&node| (ground.feet(node).z - feet.z).abs() < height)
            .collect();
        let exits = near
            .iter()
            .map(|&node| ground.component(node))
            .unique()
            .flat_map(|component| &self.departures(space, component).exits);
        let rim = exits.filter(|exit| near.iter().any(|node| exit.rim.contains(node))).flat_map(|exit| &exit.rim);
        let points: Vec<_> = rim.map(|&node| ground.feet(node)).collect();
        let side = ground.side * (points.len() as f64 / MAX_RIM_BOXES).max(8.0);
        let parts = points.into_iter().into_group_map_by(|&feet| (feet / side).floor().as_i64vec3().to_array());
        let hull = |(_, points): (_, Vec<Vec3>)| {
            let rects = points
                .into_iter()
                .map(|feet| space.axes.rect(Aabb2::new(Vec2::of(feet), Vec2::of(feet)), [feet.z, feet.z + height]));
            rects.reduce(Rect::union)
        };
        parts.into_iter().sorted_by_key(|part| part.0).filter_map(hull).map(|rect| rect.grown(ground.side)).collect()
    }
}

/// The nodes of every storey that are just outside the plan of a lift.
pub(super) fn nodes_round(ground: &Ground, lift: Collider) -> impl Iterator<Item = NodeId> {
    ground.nodes_within(Vec2::of(lift.centre), lift.outer_radius() + 2.0 * ground.side).filter(move |&node| {
        let beside = Collider { half: lift.half + ground.side / 2.0, ..lift };
        let [inner, outer] = [beside, Collider { half: beside.half + 1.2 * ground.side, ..lift }];
        let at = ground.feet(node).with_z(lift.centre.z);
        outer.contains(at) && !inner.contains(at)
    })
}

impl Surveyor<'_> {
    fn departures(&self, component: usize) -> Departures {
        let ground = self.ground;
        // From the side, a one-way ledge may be straight overhead. A small hole may share its cell with a node.
        let is_start = |&node: &NodeId| {
            let cell = ground.cell_of(node);
            self.walkable.level.is_some()
                && (ground.is_border(node) || ground.nodes_in(cell).len() > 1 || ground.is_void(cell, f64::MAX))
        };
        let found: Vec<_> = ground
            .members(component)
            .par_iter()
            .copied()
            .filter(is_start)
            .flat_map_iter(|node| self.leaps_from(node))
            .collect();
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (target, leap) in found {
            by_target.entry(target).or_default().push(leap);
        }
        let exits = self.join_exits(by_target.remove(&None).unwrap_or_default());
        Departures {
            transfers: by_target
                .into_iter()
                .filter_map(|(target, leaps)| Some((target?, self.options(leaps))))
                .collect(),
            exits,
        }
    }

    /// The nearest leap to each other component, and to the void, which is `None`.
    fn leaps_from(&self, node: NodeId) -> Vec<(Option<usize>, Leap)> {
        let (ground, from, mut leaps) = (self.ground, self.ground.feet(node), Vec::<(Option<usize>, Leap)>::new());
        let highest = from.z + self.jump_height + self.walkable.profile.step;
        for cell in self.offsets.iter().filter_map(|&offset| ground.cell_beside(ground.cell_of(node), offset)) {
            let landing = ground
                .nodes_in(cell)
                .filter(|&other| ground.feet(other).z <= highest)
                .max_by(|&a, &b| ground.feet(a).z.total_cmp(&ground.feet(b).z));
            for landing in landing.map(Some).into_iter().chain(self.is_void(cell, highest).then_some(None)) {
                let target = landing.map(|other| ground.component(other));
                let to = landing.map_or(ground.middle(cell).at_height(from.z), |other| ground.feet(other));
                if target != Some(ground.component(node))
                    && leaps.iter().all(|leap| leap.0 != target)
                    && let Some(needs_jump) = self.flight(from, to)
                {
                    let to = landing.map_or(to, |other| self.inland(other));
                    leaps.push((target, Leap { from: node, to, needs_jump }));
                }
            }
        }
        leaps
    }

    fn is_void(&self, cell: usize, height: f64) -> bool {
        let (space, at) = (self.space, self.ground.middle(cell));
        let is_fatal = |(_, rect)| space.axes.plan_of(rect).contains(at) && space.axes.heights_of(rect)[0] < height;
        (self.ground.is_void(cell, height) || !space.bounds.contains(at))
            && !space.world().regions_that(Expectation::Fatal).any(is_fatal)
    }

    /// Whether it must jump, if a way up, across and down is clear.
    fn flight(&self, from: Vec3, to: Vec3) -> Option<bool> {
        let (level, profile) = (self.walkable.level?, self.walkable.profile);
        let is_clear = |height: f64| {
            let [start, end] = [from, to].map(|feet| feet.with_z(height));
            let lift = Vec3::Z * (profile.step + profile.height / 20.0);
            self.walkable.is_in_sight([start, end], profile.step)
                && level.cast(from + lift, start + Vec3::Z * (0.98 * profile.height)).is_none()
                && level.cast(end + lift, to + lift / 4.0).is_none()
        };
        let is_near = Vec2::of(to - from).length() <= DROP_CELLS * self.ground.side && to.z <= from.z + profile.step;
        if is_near && is_clear(from.z) {
            return Some(false);
        }
        (self.jump_height > 0.0 && [from.z.max(to.z), from.z + self.jump_height].into_iter().any(is_clear))
            .then_some(true)
    }

    /// A little way in from the edge that `node` may be on.
    fn inland(&self, node: NodeId) -> Vec3 {
        let (count, sum) = self
            .ground
            .neighbours(node)
            .fold((1.0, self.ground.feet(node)), |(count, sum), other| (count + 1.0, sum + self.ground.feet(other)));
        sum / count
    }

    fn options(&self, mut leaps: Vec<Leap>) -> Vec<Leap> {
        let feet = |leap: &Leap| self.ground.feet(leap.from);
        let effort = |leap: &Leap| Vec2::of(leap.to - feet(leap)).length() + 2.0 * (leap.to.z - feet(leap).z).max(0.0);
        leaps.sort_by(|a, b| a.needs_jump.cmp(&b.needs_jump).then(effort(a).total_cmp(&effort(b))));
        let mut options: Vec<Leap> = Vec::new();
        for spread in [SPREAD_CELLS * self.ground.side, 0.0] {
            for leap in &leaps {
                let is_apart =
                    options.len() < MAX_OPTIONS && options.iter().all(|old| feet(old).distance(feet(leap)) > spread);
                options.extend(is_apart.then_some(*leap));
            }
        }
        options
    }

    fn join_exits(&self, leaps: Vec<Leap>) -> Vec<Exit> {
        let (ground, mut exits) = (self.ground, Vec::new());
        let mut left: BTreeMap<_, _> = leaps.into_iter().map(|leap| (leap.from, leap)).collect();
        while let Some((_, first)) = left.pop_first() {
            let (mut parts, mut next) = (vec![first], 0);
            while let Some(&Leap { from, .. }) = parts.get(next) {
                next += 1;
                let cells = iproduct!(-EXIT_GAP_CELLS..=EXIT_GAP_CELLS, -EXIT_GAP_CELLS..=EXIT_GAP_CELLS);
                let near = cells
                    .filter_map(|offset| ground.cell_beside(ground.cell_of(from), offset.into()))
                    .flat_map(|cell| ground.nodes_in(cell));
                let level = near
                    .filter(|&node| (ground.feet(node).z - ground.feet(from).z).abs() < self.walkable.profile.height);
                parts.extend(level.filter_map(|node| left.remove(&node)));
            }
            exits.push(Exit { rim: parts.iter().map(|leap| leap.from).collect(), options: self.options(parts) });
        }
        exits
    }
}
