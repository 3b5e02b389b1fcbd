//! Scenes that a person would judge at a glance get that verdict, however they are turned, mirrored, moved or scaled.

use std::f64::consts::{FRAC_PI_2, TAU};

use jostle::Point;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

/// Applied in the order of its fields.
#[derive(Clone, Copy, Debug)]
struct Transform {
    is_mirrored: bool,
    angle: f64,
    scale: f64,
    shift: [f64; 2],
}

/// A body in one frame.
#[derive(Clone, Copy)]
struct Pose {
    kind: &'static str,
    at: [f64; 2],
    angle: f64,
    goal: Option<[f64; 2]>,
}

#[derive(Clone, Copy)]
struct Scene {
    name: &'static str,
    /// Each as `[x0, y0, x1, y1]`.
    walls: &'static [[f64; 4]],
    /// The first body's input.
    input: Option<[f64; 2]>,
    ticks: u32,
    poses: fn(f64) -> Vec<Pose>,
    verdict: Option<&'static str>,
}

fn at(kind: &'static str, x: f64, y: f64) -> Pose {
    Pose { kind, at: [x, y], angle: 0.0, goal: None }
}

/// Its goal is far to the east.
fn going(kind: &'static str, x: f64, y: f64) -> Pose {
    Pose { goal: Some([60.0, 0.0]), ..at(kind, x, y) }
}

impl Transform {
    const NONE: Self = Self { is_mirrored: false, angle: 0.0, scale: 1.0, shift: [0.0; 2] };

    fn vector(self, [x, y]: [f64; 2]) -> Point {
        let ((sine, cosine), y) = (self.angle.sin_cos(), if self.is_mirrored { -y } else { y });
        Point::new(x * cosine - y * sine, x * sine + y * cosine) * self.scale
    }

    fn point(self, point: [f64; 2]) -> Point {
        self.vector(point) + Point::from(self.shift) * self.scale
    }
}

impl Scene {
    /// Every kind is 2 wide, and all but the gate go 0.2 a tick.
    fn world(&self, transform: Transform) -> Value {
        let (unit, middle) = (transform.scale, transform.point([0.0; 2]));
        let corners =
            |&[x0, y0, x1, y1]: &[f64; 4]| [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map(|at| transform.point(at));
        json!({
            "name": "scene",
            "bounds": [middle.x - 150.0 * unit, middle.y - 150.0 * unit, middle.x + 150.0 * unit, middle.y + 150.0 * unit],
            "solids": self.walls.iter().map(|wall| json!({"polygon": corners(wall)})).collect::<Value>(),
            "kinds": {
                "disc": {"radius": unit, "speed": 0.2 * unit},
                "ball": {"shape": {"circle": unit}, "speed": 0.2 * unit, "acceleration": 0.05 * unit},
                "van": {"shape": {"box": [6.0 * unit, 2.0 * unit]}, "speed": 0.2 * unit, "turn_radius": 8.0 * unit},
                "gate": {"shape": {"box": [unit, 4.0 * unit]}, "speed": 0.1 * unit, "driven": true},
            },
        })
    }

    fn verdict(&self, transform: Transform) -> Option<String> {
        let mut trace = format!("{}\n", json!({"world": self.world(transform)}));
        for tick in 0..self.ticks {
            let body = |(id, pose): (usize, Pose)| {
                let facing = transform.vector([pose.angle.cos(), pose.angle.sin()]);
                let state = self.input.filter(|_| id == 0).map(|_| "moving");
                let (at, goal) = (transform.point(pose.at), pose.goal.map(|goal| transform.point(goal)));
                json!({"id": id, "name": id.to_string(), "kind": pose.kind, "at": at, "goal": goal, "state": state, "angle": facing.y.atan2(facing.x)})
            };
            let steer = |input| json!([{"tick": 0, "do": "steer", "body": "0", "toward": transform.vector(input)}]);
            let bodies: Value = (self.poses)(tick.into()).into_iter().enumerate().map(body).collect();
            trace += &format!(
                "{}\n",
                json!({"tick": tick, "bodies": bodies, "events": self.input.filter(|_| tick == 1).map(steer)})
            );
        }
        let violations = jostle::check(std::io::Cursor::new(trace), &Default::default()).unwrap().violations;
        violations.first().map(|violation| violation.invariant.to_string())
    }
}

const DOORWAY: &[[f64; 4]] = &[[5.0, -40.0, 6.0, -2.0], [5.0, 2.0, 6.0, 40.0]];
const SLIT: &[[f64; 4]] = &[[5.0, -40.0, 6.0, -0.3], [5.0, 0.3, 6.0, 40.0]];
const TILED_WALL: &[[f64; 4]] = &[[-10.0, 1.0, 4.0, 3.0], [4.0, 1.0, 70.0, 3.0]];
const POCKET: &[[f64; 4]] = &[[3.0, -9.0, 4.0, 9.0], [-50.0, 8.0, 4.0, 9.0], [-50.0, -9.0, 4.0, -8.0]];

const fn scene(name: &'static str, verdict: Option<&'static str>, ticks: u32, poses: fn(f64) -> Vec<Pose>) -> Scene {
    Scene { name, walls: &[], input: None, ticks, poses, verdict }
}

/// Goes up and down between 0 and `length`, by 0.2 a tick.
fn to_and_fro(tick: f64, length: f64) -> f64 {
    length - ((0.2 * tick) % (2.0 * length) - length).abs()
}

const SCENES: &[Scene] = &[
    scene("through another", Some("overlap"), 60, |t| vec![going("disc", 0.2 * t, 0.0), at("disc", 6.0, 0.3)]),
    scene("past another", None, 60, |t| vec![going("disc", 0.2 * t, 0.0), at("disc", 6.0, 2.1)]),
    scene("a deadlock", Some("stuck"), 210, |_| {
        vec![going("disc", 0.0, 0.0), Pose { goal: Some([-60.0, 0.0]), ..at("disc", 2.05, 0.0) }]
    }),
    scene("a queue", None, 450, |_| vec![going("disc", 0.0, 0.0), going("disc", 2.1, 0.0), at("disc", 4.2, 0.0)]),
    scene("two pace side by side", Some("stuck"), 450, |t| {
        vec![going("disc", to_and_fro(t, 8.0), 0.0), going("disc", to_and_fro(t, 8.0), 2.5)]
    }),
    scene("a chase", None, 450, |t| vec![Pose { goal: Some([0.2 * t + 9.0, 0.0]), ..at("disc", 0.2 * t, 0.0) }]),
    scene("a walk away", Some("detour"), 40, |t| vec![going("disc", -0.2 * t, 0.0)]),
    Scene { walls: POCKET, ..scene("out of a pocket", None, 240, |t| vec![going("disc", -0.2 * t, 0.025 * t)]) },
    Scene { walls: POCKET, ..scene("idle in a pocket", Some("stuck"), 210, |_| vec![going("disc", 1.5, 0.0)]) },
    Scene { walls: DOORWAY, ..scene("through a doorway", None, 60, |t| vec![going("van", 0.2 * t, 0.0)]) },
    Scene { walls: SLIT, ..scene("a centre through a slit", None, 60, |t| vec![going("disc", 0.2 * t, 0.0)]) },
    Scene {
        walls: SLIT,
        ..scene("a shape through a slit", Some("clip-through"), 60, |t| vec![going("ball", 0.2 * t, 0.0)])
    },
    Scene {
        walls: DOORWAY,
        ..scene("through a wall", Some("clip-through"), 60, |t| vec![going("disc", 0.2 * t, 9.0)])
    },
    Scene { walls: DOORWAY, ..scene("a nose in a wall", Some("clip-through"), 9, |_| vec![at("van", 2.8, 9.0)]) },
    Scene {
        walls: DOORWAY,
        ..scene("parked by a wall", None, 9, |_| vec![Pose { angle: FRAC_PI_2, ..at("van", 3.9, 9.0) }])
    },
    Scene {
        walls: DOORWAY,
        ..scene("at a shut gate", None, 450, |_| vec![going("ball", 3.95, 0.0), at("gate", 5.5, 0.0)])
    },
    Scene {
        walls: DOORWAY,
        ..scene("through a shut gate", Some("clip-through"), 60, |t| {
            vec![going("ball", 0.2 * t, 0.0), at("gate", 5.5, 0.0)]
        })
    },
    scene("vans side by side", None, 70, |_| vec![at("van", 0.0, 0.0), at("van", 1.0, 2.1)]),
    scene("vans nose in tail", Some("overlap"), 70, |_| vec![at("van", 0.0, 0.0), at("van", 4.0, 0.0)]),
    scene("a van turns about", None, 200, |t| {
        let turned = (0.025 * t).min(TAU / 2.0);
        vec![Pose {
            goal: Some([60.0, 16.0]),
            ..at("van", (0.2 * t - 8.0 * turned) - 8.0 * turned.sin(), 8.0 - 8.0 * turned.cos())
        }]
    }),
    scene("a ball glides", Some("phantom-push"), 9, |t| vec![at("ball", 0.1 * t, 0.0)]),
    Scene {
        walls: TILED_WALL,
        input: Some([3.0, 1.0]),
        ..scene("a slide", None, 150, |t| vec![at("disc", 0.18 * t, 0.0)])
    },
    Scene {
        walls: TILED_WALL,
        input: Some([3.0, 1.0]),
        ..scene("a seam", Some("snag"), 150, |t| vec![at("disc", (0.18 * t).min(3.0), 0.0)])
    },
    Scene {
        walls: TILED_WALL,
        input: Some([0.5, 1.0]),
        ..scene("pressed to a wall", None, 250, |_| vec![at("disc", 0.0, 0.0)])
    },
    Scene { input: Some([1.0, 0.0]), ..scene("mud", None, 250, |t| vec![at("disc", 0.03 * t, 0.0)]) },
    Scene { input: Some([1.0, 0.9]), ..scene("input of four ways", None, 150, |t| vec![at("disc", 0.2 * t, 0.0)]) },
    Scene { input: Some([0.0, 1.0]), ..scene("another way", Some("snag"), 150, |t| vec![at("disc", 0.2 * t, 0.0)]) },
];

#[test]
fn each_scene_gets_its_verdict() {
    for scene in SCENES {
        assert_eq!(scene.verdict(Transform::NONE).as_deref(), scene.verdict, "{}", scene.name);
    }
}

#[test]
fn a_verdict_does_not_depend_on_where_the_scene_is_or_on_its_units() {
    let transform = (any::<bool>(), 0.0..TAU, -4.0..5.0, [-5000.0..5000.0, -5000.0..5000.0]).prop_map(
        |(is_mirrored, angle, power, shift)| Transform { is_mirrored, angle, scale: 10_f64.powf(power), shift },
    );
    let config = Config {
        cases: 24,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let keeps_its_verdict = |transform| {
        for scene in SCENES {
            prop_assert_eq!(scene.verdict(transform), scene.verdict.map(String::from), "{}", scene.name);
        }
        Ok(())
    };
    TestRunner::new(config).run(&transform, keeps_its_verdict).unwrap();
}
