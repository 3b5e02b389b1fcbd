//! A level in OBJ or glTF is read as its editor saved it, and a broken one is refused by name.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::*;

const QUAD: &str = "o floor\nv 0 2 0\nv 10 2 0\nv 10 2 10\nv 0 2 10\nf 1 2 3 4\n";

impl Desk {
    /// Checks a body that sinks from a height of 4 to 0, at `x`.
    fn sink(&self, level: &str, x: f64) -> Said {
        let hero = json!({"radius": 0.4, "speed": 0.2, "fall_speed": 1});
        let world = json!({
            "name": "level", "up": "y", "bounds": [-20, -9, -20, 20, 9, 20], "solids": [{"file": level}], "kinds": {"hero": hero}
        });
        let frame = |tick: u32| {
            let at = [x, 4.0 - 0.45 * f64::from(tick), 3.0];
            format!("{}\n", json!({"tick": tick, "bodies": [{"id": 1, "kind": "hero", "at": at}]}))
        };
        self.write("t.jsonl", format!("{}\n{}", json!({"world": world}), (0..10).map(frame).collect::<String>()));
        self.jostle("check t.jsonl")
    }

    #[track_caller]
    fn assert_is_the_quad(&self, level: &str) {
        self.sink(level, 7.0).is(1, "clip-through");
        self.sink(level, 12.0).is(0, "0 violations");
    }

    /// A unit square at the origin, which two nodes lift and scale.
    fn gltf(&self) -> Value {
        let corners = [[0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0]];
        self.write("level.bin", corners.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>());
        json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"translation": [0, 2, 0], "children": [1]}, {"scale": [10, 10, 10], "mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 0, 1]}
            ],
            "bufferViews": [{"buffer": 0, "byteLength": 48}],
            "buffers": [{"uri": "level.bin", "byteLength": 48}],
        })
    }
}

#[test]
fn an_obj_is_the_same_however_it_was_saved() {
    let saved = format!("\u{feff}# caf\u{e9}\r\nmtllib gone.mtl\r\n\r\n{}", QUAD.replace('\n', "\r\n"));
    for text in [QUAD, &saved, &QUAD.replace("1 2 3 4", "-1 -2 -3 -4")] {
        Desk::new().write("level.OBJ", text).assert_is_the_quad("level.OBJ");
    }
}

#[test]
fn a_broken_obj_is_refused_with_its_place() {
    for (old, new, cause) in [("10 2 0", "10 x 0", "line 3"), ("3 4", "3 9", "not there"), ("f 1 2 3 4", "", "no tri")]
    {
        Desk::new().write("level.obj", QUAD.replace(old, new)).sink("level.obj", 7.0).is(2, "level.obj").is(2, cause);
    }
    Desk::new().sink("gone.obj", 7.0).is(2, "gone.obj");
    Desk::new().sink("level.fbx", 7.0).is(2, ".obj, .gltf or .glb");
}

#[test]
fn the_nodes_of_a_gltf_place_its_meshes() {
    let desk = Desk::new();
    desk.write("level.gltf", desk.gltf().to_string()).assert_is_the_quad("level.gltf");
}

#[test]
fn a_broken_gltf_is_refused_with_its_cause() {
    let desk = Desk::new();
    for (place, value, cause) in [
        ("/nodes/0/children/0", json!(0), "twice"),
        ("/accessors/0/count", json!(40), "outside their buffer"),
        ("/accessors/0/count", json!(400_000_000), "over the limit"),
        ("/buffers/0/uri", json!("gone.bin"), "buffers"),
        ("/asset", json!(1), "not glTF"),
    ] {
        let mut level = desk.gltf();
        *level.pointer_mut(place).unwrap() = value;
        desk.write("level.gltf", level.to_string()).sink("level.gltf", 7.0).is(2, "level.gltf").is(2, cause);
    }
}

#[test]
fn no_number_in_a_gltf_makes_the_reader_panic() {
    let desk = Desk::new();
    let text = desk.gltf().to_string();
    let digits: Vec<_> = text.match_indices(|letter: char| letter.is_ascii_digit()).map(|(place, _)| place).collect();
    let numbers = prop::sample::select(vec!["0", "1", "7", "99", "4294967295", "1e300"]);
    let config = Config { cases: 120, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let check = |(place, number): (usize, &str)| {
        let changed = format!("{}{number}{}", &text[..place], &text[place + 1..]);
        let said = desk.write("level.gltf", changed).sink("level.gltf", 7.0);
        prop_assert!(said.status <= 2 && !said.err.contains("panicked"), "{}", said.err);
        Ok(())
    };
    TestRunner::new(config).run(&(prop::sample::select(digits), numbers), check).unwrap();
}
