//! A run with height gets one verdict, whichever axis is up, and from the side too.

use std::collections::HashSet;

use parry3d_f64::math::Pose;
use parry3d_f64::query::contact;
use parry3d_f64::shape::SharedShape;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::*;

/// The ways to say which way is up.
#[derive(Clone, Copy, Debug)]
enum View {
    YUp,
    ZUp,
    Side,
    Screen,
}

/// Each body's way, as its distance along and the height of its feet on each tick.
type Ways<'a> = &'a [fn(f64) -> [f64; 2]];

impl View {
    fn point(self, [along, height]: [f64; 2], across: f64) -> Vec<f64> {
        match self {
            Self::YUp => vec![along, height, across],
            Self::ZUp => vec![along, across, height],
            Self::Side => vec![along, height],
            Self::Screen => vec![along, -height],
        }
    }

    fn solid(self, [left, bottom, right, top]: [f64; 4]) -> Value {
        let [a, b] = [self.point([left, bottom], -5.0), self.point([right, top], 5.0)];
        let ends = [f64::min, f64::max].into_iter().flat_map(|end| a.iter().zip(&b).map(move |(&a, &b)| end(a, b)));
        json!({if a.len() == 3 { "box" } else { "rect" }: ends.collect::<Vec<_>>()})
    }

    /// The ground has a hole from 10 to 14, there is a storey above its left end, and a one-way ledge above its right.
    fn trace(self, ways: Ways) -> String {
        let up = match self {
            Self::YUp | Self::Side => "y",
            Self::ZUp => "z",
            Self::Screen => "-y",
        };
        let solids = [[0.0, -0.2, 10.0, 0.0], [14.0, -0.2, 30.0, 0.0], [0.0, 3.8, 8.0, 4.0]];
        let mut ledge = self.solid([23.0, 2.9, 28.0, 3.0]);
        ledge["one_way"] = true.into();
        let hero = json!({
            "shape": {"capsule": [0.4, 1.8]}, "origin": "feet", "speed": 0.2, "fall_speed": 1, "jump": 1, "step": 0.3
        });
        let world = json!({
            "name": "storeys",
            "up": up,
            "bounds": self.solid([0.0, -8.0, 30.0, 12.0]).as_object().unwrap().values().next(),
            "solids": solids.map(|solid| self.solid(solid)).into_iter().chain([ledge]).collect::<Vec<_>>(),
            "kinds": {"hero": hero},
        });
        let frame = |tick: u32| {
            let body = |(id, way): (_, &fn(f64) -> _)| json!({"id": id, "kind": "hero", "at": self.point(way(tick.into()), 0.0), "state": "moving"});
            format!("{}\n", json!({"tick": tick, "bodies": ways.iter().enumerate().map(body).collect::<Vec<_>>()}))
        };
        format!("{}\n{}", json!({"world": world}), (0..80).map(frame).collect::<String>())
    }
}

#[track_caller]
fn assert_verdict(ways: Ways, invariant: Option<&str>) {
    let desk = Desk::new();
    for view in [View::YUp, View::ZUp, View::Side, View::Screen] {
        let name = format!("{view:?}.jsonl");
        let said = desk.write(&name, view.trace(ways)).jostle(&format!("check {name}"));
        said.is(invariant.is_some().into(), invariant.unwrap_or("0 violations"));
        desk.jostle(&format!("view {name} -o picture.svg"));
        assert!(desk.read("picture.svg").contains(">solid"), "{view:?}");
    }
}

/// How far a body has fallen this long after it began to.
fn fallen(ticks: f64) -> f64 {
    0.01 * ticks.clamp(0.0, 40.0).powi(2)
}

#[test]
fn bodies_meet_only_on_one_storey() {
    assert_verdict(&[|_| [4.0, 0.0], |_| [4.0, 4.0]], None);
    assert_verdict(&[|_| [4.0, 4.0], |_| [4.0, 4.0]], Some("stacking"));
}

#[test]
fn a_fall_through_a_hole_is_fell_and_one_through_a_floor_is_a_clip() {
    assert_verdict(&[|tick| [(8.0 + 0.2 * tick).min(12.0), -fallen(tick - 14.0)]], Some("fell"));
    assert_verdict(&[|tick| [20.0, -fallen(tick - 14.0)]], Some("clip-through"));
}

#[test]
fn a_drop_to_the_storey_below_passes() {
    assert_verdict(&[|tick| [(6.0 + 0.2 * tick).min(9.0), (4.0 - fallen(tick - 12.0)).max(0.0)]], None);
}

#[test]
fn a_one_way_ledge_stops_a_body_from_above_and_not_from_the_side() {
    fn height(tick: f64) -> f64 {
        (3.0 - fallen(tick - 5.0)).max(0.0)
    }
    assert_verdict(&[|tick| [25.0, height(tick)]], Some("clip-through"));
    // It steps off the end, and turns back while its centre is still above the ledge.
    assert_verdict(&[|tick| [(28.5 - 0.2 * (tick - 7.0).abs()).max(27.5), height(tick)]], None);
}

#[test]
fn a_rise_far_above_the_jump_is_a_launch() {
    assert_verdict(&[|tick| [20.0, (1.0 - fallen((tick - 20.0).abs())).max(0.0)]], None);
    assert_verdict(&[|tick| [20.0, (4.0 - fallen((tick - 30.0).abs())).max(0.0)]], Some("launch"));
}

#[test]
fn an_edge_may_turn_a_fall_aside_by_no_more_than_the_fall() {
    fn way(tick: f64, gain: f64) -> [f64; 2] {
        let along = 6.0 + 0.2 * tick + gain * (tick - 10.0).clamp(0.0, 1.0);
        [along.min(9.5), (4.0 - fallen(tick - 9.0)).max(0.0)]
    }
    assert_verdict(&[|tick| way(tick, 0.02)], None);
    assert_verdict(&[|tick| way(tick, 0.3)], Some("phantom-push"));
}

/// The rig has its own formulas for two upright bodies of one form. Parry is the reference.
#[test]
fn round_bodies_overlap_and_are_neighbours_where_parry_says() {
    let (desk, mut rng, mut verdicts) = (Desk::new(), ChaCha8Rng::seed_from_u64(1), HashSet::new());
    for form in ["capsule", "cylinder"].into_iter().cycle().take(120) {
        let sizes = [(); 2].map(|()| [rng.random_range(0.3..0.6), rng.random_range(1.3..2.5)]);
        let (apart, above) = (rng.random_range(0.2..1.8), rng.random_range(-2.8..2.8));
        let [own, other] = sizes.map(|[radius, height]: [f64; 2]| match form {
            "capsule" => SharedShape::capsule_y(height / 2.0 - radius, radius),
            _ => SharedShape::cylinder(height / 2.0, radius),
        });
        let gap = |scale: f64| {
            let pose = Pose::translation(apart * scale, above * scale, 0.0);
            contact(&Pose::IDENTITY, &*own, &pose, &*other, 10.0).unwrap().unwrap().dist
        };
        let expected = [gap(1.0 / 0.8) < 0.0, gap(1.0) > (sizes[0][0] + sizes[1][0]) / 2.0 + 0.02];

        let [a, b] = sizes.map(|size| json!({"shape": {form: size}, "origin": "centre", "speed": 0.01}));
        let world = json!({"name": "pair", "up": "y", "bounds": [-9, -9, -9, 9, 9, 9], "kinds": {"a": a, "b": b}});
        // The second circles the first too quickly, which only a neighbour can excuse.
        let frame = |tick: u32| {
            let (sin, cos) = (0.03 / apart * f64::from(tick)).sin_cos();
            let [a, b] = [[0.0; 3], [apart * cos, above, apart * sin]];
            json!({"tick": tick, "bodies": [{"id": 0, "kind": "a", "at": a}, {"id": 1, "kind": "b", "at": b}]})
        };
        let lines = [json!({"world": world})].into_iter().chain((0..70).map(frame)).map(|line| format!("{line}\n"));
        let said = desk.write("pair.jsonl", lines.collect::<String>()).jostle("check pair.jsonl");
        let seen = ["of the contact distance", "with no neighbour"].map(|words| said.out.contains(words));
        assert_eq!(seen, expected, "{world} {apart} {above}\n{}", said.out);
        verdicts.insert((form, seen));
    }
    assert_eq!(verdicts.len(), 6, "{verdicts:?}");
}
