//! Rapier's kinematic character controller, seen from above, among thin walls, sharp corners and narrow gaps.
//!
//! `cargo run --release --features rapier --example rapier -- explore`

use jostle::{Action, Catalog, Frame, Kind, Name, Point, Simulation, Source, State, Verb, World};
use rapier2d::control::KinematicCharacterController;
use rapier2d::prelude::{Ball, ColliderBuilder, PhysicsWorld, Pose, Vector};

const RADIUS: f32 = 0.5;
const KINDS: [(&str, f32); 2] = [("walker", 0.1), ("sprinter", 0.8)];
const SOLIDS: [&[[f32; 2]]; 10] = [
    &[[0.0, 0.0], [30.0, 0.0], [30.0, 1.0], [0.0, 1.0]],
    &[[0.0, 19.0], [30.0, 19.0], [30.0, 20.0], [0.0, 20.0]],
    &[[0.0, 0.0], [1.0, 0.0], [1.0, 20.0], [0.0, 20.0]],
    &[[29.0, 0.0], [30.0, 0.0], [30.0, 20.0], [29.0, 20.0]],
    // A thin wall, with a gap that just fits.
    &[[10.0, 1.0], [10.02, 1.0], [10.02, 9.0], [10.0, 9.0]],
    &[[10.0, 10.1], [10.02, 10.1], [10.02, 16.0], [10.0, 16.0]],
    // A funnel that narrows to less than a body, a spike, and a wedge against the wall.
    &[[14.0, 8.0], [22.0, 9.6], [22.0, 8.0]],
    &[[14.0, 12.0], [22.0, 12.0], [22.0, 10.4]],
    &[[16.0, 4.0], [26.0, 4.3], [26.0, 3.7]],
    &[[14.0, 16.0], [27.0, 19.0], [15.0, 15.5]],
];

struct Yard {
    physics: PhysicsWorld,
    characters: Vec<Character>,
}

struct Character {
    name: Option<Name>,
    kind: (&'static str, f32),
    at: Vector,
    input: Vector,
}

fn vector(point: Point) -> Vector {
    Vector::new(point.x as f32, point.y as f32)
}

impl Yard {
    fn new() -> Self {
        let mut physics = PhysicsWorld::new();
        for corners in SOLIDS {
            let corners: Vec<_> = corners.iter().map(|&corner| corner.into()).collect();
            physics.insert_collider(ColliderBuilder::convex_hull(&corners).expect("each has an area"), None);
        }
        physics.detect_collisions(&(), &());
        Self { physics, characters: Vec::new() }
    }
}

impl Simulation for Yard {
    fn world(&self) -> World {
        let mut world = World::new("rapier", [0, 0, 30, 20], &[Verb::Spawn, Verb::Steer]);
        let polygon =
            |corners: &[[f32; 2]]| jostle::Shape::Polygon(corners.iter().map(|&corner| corner.into()).collect());
        world.solids = SOLIDS.map(|corners| polygon(corners).into()).into();
        world.kinds = KINDS.map(|(name, speed)| (name.into(), Kind::new(RADIUS.into(), speed.into()))).into();
        world.spawn_areas = vec![[2, 2, 9, 18].into()];
        world.pathfinding = false;
        // Characters do not collide with each other here.
        world.checks = ["stacking", "overlap"].map(|name| (name.into(), jostle::Check::On(false))).into();
        world.crowd_limit = Some(1);
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action {
            Action::Spawn { kind, at, name, .. } => {
                let new = |kind| Character { name: name.clone(), kind, at: vector(*at), input: Vector::ZERO };
                KINDS.into_iter().find(|known| known.0 == kind).map(|kind| self.characters.push(new(kind))).is_some()
            }
            Action::Steer { body, toward } => {
                let character = self.characters.iter_mut().find(|character| character.name.as_ref() == Some(body));
                character.map(|character| character.input = vector(toward.unit())).is_some()
            }
            _ => false,
        }
    }

    fn step(&mut self) {
        // From above there is no slope to climb or slide down, and no ground to snap to.
        let controller = KinematicCharacterController {
            max_slope_climb_angle: std::f32::consts::PI,
            // In 2D the angle of a wall has a sign, so 0 would make half of them non-slip.
            min_slope_slide_angle: -std::f32::consts::TAU,
            snap_to_ground: None,
            ..Default::default()
        };
        let (queries, ball) = (self.physics.query_pipeline(), Ball::new(RADIUS));
        for Character { at, input, kind, .. } in &mut self.characters {
            *at += controller
                .move_shape(1.0 / 60.0, &queries, &ball, &Pose::from_translation(*at), *input * kind.1, |_| {})
                .translation;
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, character) in (0..).zip(&self.characters) {
            let body = frame.body(id, character.kind.0, character.at.to_array());
            body.name = character.name.clone();
            body.state = Some(if character.input == Vector::ZERO { State::Holding } else { State::Moving });
        }
    }
}

fn main() -> std::process::ExitCode {
    jostle::cli::main(&Catalog::default().with("rapier", Source::simulation(Yard::new)))
}
