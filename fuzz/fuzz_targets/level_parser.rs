//! A level in OBJ or glTF is read, or refused.
#![no_main]

use jostle_fuzz::{Edits, edited};

const OBJ: &[u8] = b"mtllib a.mtl\no floor\nv 0 0 0\nv 4 0 0\nv 4 0 4\nv 0 0 4\nvt 0 0\nf 1/1 2/1 3/1 -1/1\n";
const GLTF: &[u8] = br#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"children":[1],"scale":[2,1,2]},{"mesh":0}],"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"mode":4}]}],"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,0,1]},{"bufferView":1,"componentType":5121,"count":3,"type":"SCALAR"}],"bufferViews":[{"buffer":0,"byteLength":36},{"buffer":0,"byteOffset":36,"byteLength":3}],"buffers":[{"byteLength":39,"uri":"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAAAAAAIA/AAEC"}]}"#;

libfuzzer_sys::fuzz_target!(|input: (bool, Edits)| {
    let (suffix, sample) = if input.0 { (".obj", OBJ) } else { (".gltf", GLTF) };
    let level = tempfile::Builder::new().suffix(suffix).tempfile().unwrap();
    std::fs::write(&level, edited(sample, input.1)).unwrap();
    let kinds = serde_json::json!({"hero": {"radius": 1, "speed": 1}});
    let solids = serde_json::json!([{"file": level.path()}]);
    let world =
        serde_json::json!({"name": "level", "bounds": [0, 0, 0, 8, 8, 8], "up": "y", "kinds": kinds, "solids": solids});
    jostle::check(std::io::Cursor::new(serde_json::json!({"world": world}).to_string()), &Default::default()).ok();
});
