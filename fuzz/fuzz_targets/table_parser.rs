//! A table of positions is judged or refused.
#![no_main]

use jostle_fuzz::{Edits, edited};

const WORLD: &str = r#"{"name":"hall","bounds":[0,0,9,9],"kinds":{"person":{"radius":0.2,"speed":0.1}}}"#;
const CSV: &[u8] = b"A title\nFrame;ID;X [cm];Y [cm];kind\n0;a;1,5;2;person\n2;a;1,6;2;person\n";
const JUELICH: &[u8] = b"# framerate: 25 fps\n# id frame x/m y/m z/m\n1 0 1.5 2 1.8\n1 1 1.6 2 1.8\n";

libfuzzer_sys::fuzz_target!(|input: (bool, Edits)| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("world.json"), WORLD).unwrap();
    std::fs::write(folder.path().join("table.csv"), edited(if input.0 { CSV } else { JUELICH }, input.1)).unwrap();
    jostle::check_file(folder.path().join("table.csv"), &Default::default()).ok();
});
