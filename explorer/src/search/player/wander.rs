//! Random moves, from the vertices that have had the fewest. They find what the geometry does not suggest.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::state::{Keep, PlayerSearch};
use crate::math::Vec2;
use crate::scenario::Verb;
use crate::search::generator::Generator;
use crate::search::refusals::Refusals;
use crate::search::swarm::SwarmConfig;

const TOURNAMENT: usize = 4;
const MAX_MOVES: u32 = 5;
/// A move lasts for up to this many cells, and a corner to aim at is within as many.
const MOVE_CELLS: f64 = 5.0;

impl PlayerSearch<'_, '_> {
    pub fn wander(&mut self) {
        let vertices = &mut self.archive.vertices;
        let entrants = std::iter::repeat_with(|| self.tree.rng.random_range(0..vertices.len()));
        let entrants = entrants.take(64).filter(|&vertex| vertices[vertex].checker.is_some()).take(TOURNAMENT);
        let vertex = entrants.min_by_key(|&vertex| vertices[vertex].times_chosen).unwrap_or(vertices.len() - 1);
        vertices[vertex].times_chosen += 1;
        self.start_from(Some(vertex));
        self.cursor.keep = Keep::Timely;
        if self.escape.is_none() && self.has_other_moves() && self.tree.rng.random_bool(0.25) {
            return self.generate();
        }
        for _ in 0..self.tree.rng.random_range(1..=MAX_MOVES) {
            let (way, distance) = self.random_way();
            let ticks = self.ticks_for(distance);
            self.head(way, distance);
            if self.player.jump.is_some() && self.tree.rng.random_bool(0.45) {
                if let before @ 1.. = self.tree.rng.random_range(0..ticks) {
                    self.hold(before);
                }
                self.jump(|search| search.hold(ticks));
            } else {
                self.hold(ticks);
            }
        }
        self.settle();
    }

    /// Half the time it is toward a corner or an edge of a face, since that is where two faces meet.
    fn random_way(&mut self) -> (Vec2, f64) {
        let (feet, reach, rng) = (self.cursor.feet, MOVE_CELLS * self.ground.side, &mut self.tree.rng);
        let distance = reach * rng.random::<f64>().powf(1.5);
        if rng.random_bool(0.08) {
            return (Vec2::ZERO, distance);
        } else if self.space.axes.is_side_view() {
            return (Vec2::new(if rng.random() { 1.0 } else { -1.0 }, 0.0), distance);
        }
        let heights = [feet.z - self.walkable.profile.height, feet.z + self.walkable.profile.height];
        let faces = if rng.random() { self.walkable.faces_near(Vec2::of(feet), reach, heights) } else { Vec::new() };
        let Some(face) = faces.choose(rng) else {
            let parts = *[8, 64, 64].choose(rng).unwrap_or(&8);
            return (Vec2::heading(f64::from(rng.random_range(0..parts)) / f64::from(parts)), distance);
        };
        let first = rng.random_range(0..3);
        let [a, b] = [first, (first + 1) % 3].map(|corner| Vec2::of(face.triangle.vertices()[corner] - feet));
        let line = if a.length() < reach && rng.random() {
            a
        } else {
            Vec2::ZERO.onto(a, b) + (b - a).unit() * (distance - reach / 3.0)
        };
        (line.unit(), line.length().min(2.0 * reach))
    }

    /// Whether the world takes more than walking and jumping, or has others to move.
    fn has_other_moves(&self) -> bool {
        let world = self.space.world();
        world.events.iter().any(|verb| ![self.player.verb, Verb::Act].contains(verb))
            || world.actions.len() > usize::from(self.player.jump.is_some())
            || self.cursor.run.checker.scene.mobile_count > 1
    }

    /// A few events of the ordinary search.
    fn generate(&mut self) {
        let (swarm, scene) = (
            SwarmConfig { travels: false, max_moves: 5, ..SwarmConfig::new(self.space, &mut self.tree.rng, 0.0) },
            &self.cursor.run.checker.scene,
        );
        let (first, focus) = (self.tree.events.len(), self.body().map(|body| body.id));
        let mut refusals = Refusals::default();
        let mut generator =
            Generator::new(self.space, &swarm, (&mut self.tree.rng, &mut refusals), &mut self.tree.events, scene);
        generator.focus = focus;
        generator.generate();
        let ticks =
            generator.tick + generator.span.min(64.0 * f64::from(self.player.cell_ticks)) as u32 + 1 - self.tick();
        // An action of its own, such as a switch, may open the way on. What was done to others may only shut it.
        let is_its_own = |event: &crate::scenario::Event| {
            event.action.body() == Some(&self.player.name)
                && [self.player.verb, Verb::Act].contains(&event.action.verb())
        };
        if !self.tree.events[first..].iter().all(is_its_own) {
            self.cursor.keep = Keep::Nothing;
        }
        self.play(ticks);
        self.settle();
    }
}
