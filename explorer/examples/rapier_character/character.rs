//! A character on rapier3d's kinematic controller, with gravity and a jump. Lengths are metres, and y is up.

use std::sync::Arc;

use jostle::{BodyShape, Kind, Origin};
use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::prelude::{Capsule, ColliderBuilder, PhysicsWorld, Pose, Vector};

const RADIUS: f32 = 0.4;
const HEIGHT: f32 = 1.8;
const STEP: f32 = 0.3;
/// These are per tick, at 20 ticks a second.
const SPEED: f32 = 0.1;
const GRAVITY: f32 = 0.02;
const JUMP_SPEED: f32 = 0.23;
const FALL_SPEED: f32 = 0.36;

#[derive(Clone)]
pub struct Character {
    physics: Arc<PhysicsWorld>,
    pub feet: Vector,
    pub input: Vector,
    pub wants_jump: bool,
    rise: f32,
    is_grounded: bool,
}

impl Character {
    pub fn new(colliders: impl IntoIterator<Item = ColliderBuilder>, feet: Vector) -> Self {
        let mut physics = PhysicsWorld::new();
        for collider in colliders {
            physics.insert_collider(collider, None);
        }
        physics.detect_collisions(&(), &());
        Self { physics: Arc::new(physics), feet, input: Vector::ZERO, wants_jump: false, rise: 0.0, is_grounded: false }
    }

    pub fn kind() -> Kind {
        let mut kind = Kind::with_shape(BodyShape::Capsule([RADIUS.into(), HEIGHT.into()]), SPEED.into());
        kind.origin = Origin::Feet;
        kind.fall_speed = Some(FALL_SPEED.into());
        kind.jump = Some((JUMP_SPEED * (JUMP_SPEED - GRAVITY) / GRAVITY / 2.0).into());
        kind.step = Some(STEP.into());
        kind
    }

    pub fn step(&mut self) {
        let (max_height, min_width) = (CharacterLength::Absolute(STEP), CharacterLength::Absolute(RADIUS / 2.0));
        let autostep = Some(CharacterAutostep { max_height, min_width, include_dynamic_bodies: false });
        let controller = KinematicCharacterController { autostep, ..Default::default() };
        if std::mem::take(&mut self.wants_jump) && self.is_grounded {
            self.rise = JUMP_SPEED;
        }
        self.rise = (self.rise - GRAVITY).max(-FALL_SPEED);
        let (shape, pose) = (
            Capsule::new_y(HEIGHT / 2.0 - RADIUS, RADIUS),
            Pose::from_translation(self.feet + Vector::Y * HEIGHT / 2.0),
        );
        let wanted = self.input * SPEED + Vector::Y * self.rise;
        let moved = controller.move_shape(0.05, &self.physics.query_pipeline(), &shape, &pose, wanted, |_| {});
        self.feet += moved.translation;
        self.is_grounded = moved.grounded && self.rise <= 0.0;
        if self.is_grounded {
            self.rise = 0.0;
        }
    }
}
