//! Follows what the level suggests: holes, ledges, regions and lifts.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::agenda::Lead;
use super::departures::{Leap, nodes_round};
use super::state::{PlayerSearch, is_safe};
use crate::engine::Expectation;
use crate::frames::NodeId;
use crate::math::{Vec2, Vec3};

const MAX_TRIES: u32 = 8;
const MAX_RIDES: u32 = 3;
/// A lift is waited for, and ridden, for as long as it takes to cross this many cells.
const LIFT_CELLS: u32 = 100;
/// Edges of floors are felt for in steps of this share of a radius.
const PROBE_RADII: f64 = 0.125;

impl<'a> PlayerSearch<'_, 'a> {
    /// Puts all that the component of `node` suggests on the agenda.
    pub fn enter(&mut self, node: NodeId) {
        let (space, ground, component) = (self.space, self.ground, self.ground.component(node));
        self.agenda.is_entered[component] = true;
        // On open ground, any step would do to get away.
        if self.escape.is_some() && is_safe(space, self.player, &self.safe, component) {
            return;
        }
        let tick = self.tick();
        self.agenda.enter(&mut self.archive, node, tick, self.player.cell_ticks);
        let departures = self.player.departures(space, component);
        for exit in &departures.exits {
            self.agenda.add(Lead::Exit(&exit.options), 0);
        }
        for (target, options) in &departures.transfers {
            let is_aside = self.escape.is_some() && !is_safe(space, self.player, &self.safe, *target);
            self.agenda.add(Lead::Transfer(*target, options), is_aside.into());
        }
        let (half_height, jump) =
            (self.walkable.profile.height / 2.0, self.player.jump.as_ref().map_or(0.0, |jump| jump.height));
        for region in space.world().regions.values().filter(|region| region.expect != Expectation::Fatal) {
            let inner = region.rect.grown(-region.rect.depth(region.rect.centre()).min(ground.side));
            let way = |node: NodeId| {
                let centre = ground.feet(node) + Vec3::Z * half_height;
                space.axes.to_rig(inner.nearest(space.axes.to_engine(centre))) - centre
            };
            let (plan, effort) = (space.axes.plan_of(region.rect), |node| (way(node).length() / ground.side) as u32);
            let near = ground.nodes_within(plan.centre(), plan.size().x.max(plan.size().y) / 2.0 + 2.0 * ground.side);
            let near = near.filter(|&node| {
                ground.component(node) == component && way(node).z.abs() <= jump + half_height + ground.side
            });
            if let Some(node) = near.min_by_key(|&node| (effort(node), self.agenda.arrivals[node])) {
                self.agenda.add(Lead::Region(node, ground.feet(node) + way(node)), 0);
            }
        }
        for lift in space
            .root
            .scene
            .tracks
            .iter()
            .filter(|track| space.world().kinds[track.kind].driven && space.axes.has_height())
        {
            let nodes = nodes_round(ground, lift.collider(&space.config.world_index, lift.now.at));
            let nodes: Vec<_> = nodes.filter(|&node| ground.component(node) == component).collect();
            if !nodes.is_empty() {
                self.agenda.add(Lead::Ride(lift.id, nodes), 0);
            }
        }
    }

    /// It goes back on the agenda unless it has worked, or has failed too often.
    pub fn follow_lead(&mut self, lead: Lead<'a>, failures: u32) {
        let option = |options: &[Leap]| options[failures as usize / 2 % options.len()];
        let (has_worked, max_tries) = match &lead {
            Lead::Transfer(target, _) if self.agenda.is_entered[*target] => return,
            Lead::Transfer(target, options) => {
                self.leap(option(options), failures);
                (self.agenda.is_entered[*target], MAX_TRIES)
            }
            Lead::Exit(options) => {
                let leap = option(options);
                let is_tried = self.leap(Leap { to: self.middle_of_hole(leap), ..leap }, failures);
                (is_tried && self.cursor.is_stopped, MAX_TRIES)
            }
            &Lead::Region(node, to) => {
                let is_there = self.travel(node);
                self.cross(to, failures % 2 == 1 && is_there, is_there);
                (self.cursor.is_stopped || self.cursor.feet.distance(to) < self.ground.side, MAX_TRIES / 2)
            }
            Lead::Ride(lift, nodes) => {
                (nodes.choose(&mut self.tree.rng).is_some_and(|&node| self.ride(*lift, node)), MAX_RIDES)
            }
        };
        if !has_worked && failures + 1 < max_tries {
            self.agenda.add(lead, failures + 1);
        }
    }

    /// How far from `feet` along `way` it first is, or first is not, over ground at about that height.
    fn distance_to_edge(&self, feet: Vec3, way: Vec2, is_over_ground: bool, farthest: f64) -> Option<f64> {
        let (level, profile) = (self.walkable.level?, self.walkable.profile);
        let distances = (1..)
            .map(|part| f64::from(part) * PROBE_RADII * profile.radius)
            .take_while(|&distance| distance < farthest);
        distances.into_iter().find(|&distance| {
            let climb = profile.climb(distance.min(profile.radius));
            level.face_below(feet + (way * distance).at_height(climb), 2.0 * climb).is_some() != is_over_ground
        })
    }

    /// A hole may be hardly wider than the body, and a gap in a wall too.
    fn middle_of_hole(&self, leap: Leap) -> Vec3 {
        let mut middle = leap.to;
        for axis in [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)] {
            let farthest = 2.0 * self.ground.side;
            let ends = [axis, -axis].map(|way| self.distance_to_edge(middle, way, false, farthest).unwrap_or(farthest));
            middle += (axis * ((ends[0] - ends[1]) / 2.0)).at_height(0.0);
        }
        middle
    }

    /// The first try is by the book, and later ones vary the run-up. Says whether it got as far as the leap.
    fn leap(&mut self, leap: Leap, failures: u32) -> bool {
        if !self.travel(leap.from) {
            return false;
        }
        let (side, line) = (self.ground.side, Vec2::of(leap.to - self.cursor.feet));
        let mut to = leap.to;
        if failures > 0 {
            let [back, aside] = [1.5 * side, side / 2.0].map(|most| most * self.tree.rng.random::<f64>());
            let room = self
                .distance_to_edge(self.cursor.feet, -line.unit(), true, 2.0 * side)
                .map_or(back, |edge| back.min(0.8 * edge));
            self.go(self.cursor.feet - (line.unit() * room).at_height(0.0), 0.0, 0);
            to += (Vec2::heading(self.tree.rng.random()) * aside).at_height(0.0)
                * if self.space.axes.is_side_view() { Vec3::X } else { Vec3::ONE };
        }
        let (jumps, line) = (leap.needs_jump || failures % 2 == 1, Vec2::of(to - self.cursor.feet));
        if jumps && let Some(edge) = self.distance_to_edge(self.cursor.feet, line.unit(), true, line.length()) {
            let is_walled = !self.walkable.is_in_sight(
                [self.cursor.feet, self.cursor.feet + (line.unit() * edge).at_height(0.0)],
                self.walkable.profile.step,
            );
            let share = if failures == 0 { 1.0 } else { self.tree.rng.random_range(0.5..1.2) };
            let run_up = share * edge - self.player.speed / 2.0;
            if run_up >= self.player.speed && !is_walled {
                self.head(line.unit(), line.length());
                self.hold(self.ticks_for(run_up));
            }
        }
        self.cross(to, jumps, true);
        true
    }

    /// Makes for `to`, stops there, and lands.
    fn cross(&mut self, to: Vec3, jumps: bool, goes: bool) {
        let (tolerance, patience) =
            (self.walkable.profile.radius / 8.0, self.player.jump.as_ref().map_or(0, |jump| jump.ticks));
        let fly = |search: &mut Self| {
            search.go(to, tolerance, if jumps { patience } else { 0 });
            search.head(Vec2::ZERO, 0.0);
        };
        match (goes, jumps) {
            (false, _) => return,
            (true, true) => self.jump(fly),
            (true, false) => fly(self),
        }
        self.play(2);
        self.settle();
    }

    /// Waits at `node` for a driven body, gets on, and gets off where it has not been. Says whether it did.
    fn ride(&mut self, lift: i64, node: NodeId) -> bool {
        let (world_index, profile, side) = (&self.space.config.world_index, self.walkable.profile, self.ground.side);
        let collider = |search: &Self| {
            search.cursor.run.checker.scene.track(lift).map(|track| track.collider(world_index, track.now.at))
        };
        let wait_for = |search: &mut Self, find: &dyn Fn(&Self) -> Option<Vec3>| {
            for _ in 0..LIFT_CELLS {
                if search.cursor.is_stopped {
                    break;
                } else if let Some(target) = find(search) {
                    return Some(target);
                }
                search.head(Vec2::ZERO, 0.0);
                search.play(search.player.cell_ticks);
            }
            None
        };
        let deck = |search: &Self| {
            let lift = collider(search)?;
            let top = lift.centre + Vec3::Z * lift.half.z;
            let way = top - search.cursor.feet;
            (way.z.abs() <= profile.ground_slack() && Vec2::of(way).length() < lift.outer_radius() + 3.0 * side)
                .then_some(top)
        };
        let landing = |search: &Self| {
            let is_new = |&node: &NodeId| !search.agenda.is_entered[search.ground.component(node)];
            let mut places =
                nodes_round(search.ground, collider(search)?).filter(is_new).map(|node| search.ground.feet(node));
            places.find(|feet| (feet.z - search.cursor.feet.z).abs() <= profile.ground_slack())
        };
        let is_aboard = self.travel(node)
            && wait_for(self, &deck).is_some_and(|deck| self.go(deck, profile.radius, self.player.cell_ticks));
        is_aboard
            && wait_for(self, &landing)
                .is_some_and(|landing| self.go(landing, profile.radius, 2 * self.player.cell_ticks))
    }
}
