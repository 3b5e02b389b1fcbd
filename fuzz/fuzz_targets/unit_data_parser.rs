//! Data that the arena accepts plays without overflow.
#![no_main]

use jostle_engine::Point;
use jostle_engine::arena::{Arena, Rules, Team};
use jostle_fuzz::{Edits, edited};

const FILES: [(&str, &[u8]); 2] = [
    ("arena.json", include_bytes!("../samples/arena.json")),
    ("cards_stats_characters.json", include_bytes!("../samples/characters.json")),
];

libfuzzer_sys::fuzz_target!(|input: (bool, Edits)| {
    let ((name, sample), folder) = (FILES[usize::from(input.0)], tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join(name), edited(sample, input.1)).unwrap();
    if let Ok(rules) = Rules::load(folder.path()) {
        let mut arena = Arena::new(rules.clone());
        for (kind, _) in rules.kinds() {
            arena.spawn(kind, Team::BOTH[kind.index() % 2], Point::new(4000, 3000)).ok();
        }
        (0..80).for_each(|_| arena.step());
    }
});
