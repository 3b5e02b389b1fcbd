//! A Tiled map is read, or refused.
#![no_main]

use jostle_fuzz::{Edits, edited};

const SAMPLE: &[u8] = br#"{"version":"1.10","orientation":"orthogonal","width":2,"height":1,"tilewidth":8,"tileheight":8,"layers":[{"type":"tilelayer","name":"a","width":2,"height":1,"data":[0,0]},{"type":"objectgroup","name":"walls","objects":[{"id":1,"x":1,"y":2,"width":3,"height":4,"ellipse":true},{"id":2,"x":5,"y":5,"polygon":[{"x":0,"y":0},{"x":2,"y":0},{"x":0,"y":2}]}]}]}"#;

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    let map = tempfile::Builder::new().suffix(".tmj").tempfile().unwrap();
    std::fs::write(&map, edited(SAMPLE, edits)).unwrap();
    let kinds = serde_json::json!({"hero": {"radius": 1, "speed": 1}});
    let world =
        serde_json::json!({"name": "map", "bounds": [0, 0, 16, 8], "kinds": kinds, "solids": [{"file": map.path()}]});
    jostle::check(std::io::Cursor::new(serde_json::json!({"world": world}).to_string()), &Default::default()).ok();
});
