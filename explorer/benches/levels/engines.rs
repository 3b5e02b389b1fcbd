//! The two engines behind one interface, and Jostle's adapter for it, which counts every tick.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use jostle::{
    Action, BodyShape, Check, Expectation, Frame, Kind, Point, Region, Shape, Simulation, State, Up, Verb, World,
};
use jostle_engine::walker::{Rules, Walker};
use rapier3d::prelude::{ColliderBuilder, Vector};

use crate::character::Character;
use crate::level::{Extent, Level};

/// Lengths are metres.
pub trait Engine: Clone + Send + Sync + 'static {
    const NAME: &str;

    fn new(level: &Level) -> Result<Self>;
    fn kind() -> Kind;
    /// Along x and z.
    fn steer(&mut self, way: [f64; 2]);
    fn jump(&mut self);
    fn step(&mut self);
    fn feet(&self) -> [f64; 3];
}

pub fn metres(extent: Extent) -> [f64; 6] {
    extent.map(|length| f64::from(length) / 1000.0)
}

impl Engine for Walker {
    const NAME: &str = "walker";

    fn new(level: &Level) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("walker.json"), level.to_json().to_string())?;
        Ok(Walker::new(Rules::load(folder.path())?))
    }

    /// The two characters have the same figures, and differ only in shape.
    fn kind() -> Kind {
        let mut kind = Character::kind();
        kind.shape = Some(BodyShape::Cuboid([0.8, 1.8, 0.8]));
        kind
    }

    fn steer(&mut self, way: [f64; 2]) {
        let [x, z] = way.map(|share| (share * 10_000.0) as i32);
        Walker::steer(self, 0, jostle_engine::Vector::new(x, z));
    }

    fn jump(&mut self) {
        Walker::jump(self, 0);
    }

    fn step(&mut self) {
        Walker::step(self);
    }

    fn feet(&self) -> [f64; 3] {
        self.players()[0].feet.map(|length| f64::from(length) / 1000.0)
    }
}

impl Engine for Character {
    const NAME: &str = "rapier3d";

    fn new(level: &Level) -> Result<Self> {
        let collider = |&extent: &Extent| {
            let numbers = metres(extent).map(|length| length as f32);
            let [low, high] = [&numbers[..3], &numbers[3..]].map(Vector::from_slice);
            let half = (high - low) / 2.0;
            ColliderBuilder::cuboid(half.x, half.y, half.z).translation(low + half)
        };
        Ok(Character::new(level.solids.iter().map(collider), level.start.map(|length| length as f32 / 1000.0).into()))
    }

    fn kind() -> Kind {
        Character::kind()
    }

    fn steer(&mut self, [x, z]: [f64; 2]) {
        self.input = Vector::new(x as f32, 0.0, z as f32).normalize_or_zero();
    }

    fn jump(&mut self) {
        self.wants_jump = true;
    }

    fn step(&mut self) {
        Character::step(self);
    }

    fn feet(&self) -> [f64; 3] {
        self.feet.to_array().map(f64::from)
    }
}

#[derive(Clone)]
pub struct Counted<E> {
    pub engine: E,
    pub level: Arc<Level>,
    pub ticks: Arc<AtomicU64>,
    pub is_steered: bool,
}

impl<E: Engine> Simulation for Counted<E> {
    fn world(&self) -> World {
        let level = &self.level;
        let mut world = World::new(E::NAME, metres(level.bounds()), &[Verb::Steer, Verb::Act]);
        world.up = Some(Up::Y);
        world.solids =
            level.solids.iter().chain(&level.ghost).map(|&extent| Shape::Box(metres(extent).into()).into()).collect();
        world.regions.insert("vault".into(), Region::new(metres(level.vault), Expectation::Never));
        world.regions.insert("exit".into(), Region::new(metres(level.exit), Expectation::Reached));
        world.kinds.insert("player".into(), E::kind());
        world.actions.insert("jump".into(), [1.0, 1.0]);
        // The rivals have only the checks of the level, and a flaw of the engine's own would end the search early.
        let off = ["snag", "stuck", "zigzag", "jitter", "phantom-push", "teleport", "launch"];
        world.checks = off.map(|name| (name.into(), Check::On(false))).into();
        // For the same reason, only a centre in a solid counts, as it does for them.
        world.checks.insert("clip-through".into(), Check::Limits([("sink".into(), 1e3)].into()));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        if let Action::Steer { toward, .. } = action {
            let way = Point::new(toward.x, toward.z).unit();
            self.is_steered = way != Point::ZERO;
            self.engine.steer(way.into());
        } else {
            self.engine.jump();
        }
        true
    }

    fn step(&mut self) {
        self.ticks.fetch_add(1, Relaxed);
        self.engine.step();
    }

    fn show(&self, frame: &mut Frame) {
        let body = frame.body(0, "player", self.engine.feet());
        body.name = Some("player".into());
        body.state = Some(if self.is_steered { State::Moving } else { State::Holding });
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}
