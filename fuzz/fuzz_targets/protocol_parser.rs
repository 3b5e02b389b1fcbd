//! Any request gets an answer that ends, and no request makes the engine panic.
#![no_main]

use jostle_fuzz::{Edits, edited};

const SAMPLE: &[u8] = br#"{"ticks":2,"save":1,"deltas":true}
{"ticks":4,"from":2,"resume":true,"deltas":true}
{"ticks":3,"from":2,"load":1,"drop":[1]}
{"ticks":30,"from":29,"variant":"order","events":[{"tick":0,"do":"spawn","kind":"golem","team":1,"at":[5100,0],"name":"a"},{"tick":1,"do":"push","body":"a","by":[0,900]},{"tick":2,"do":"remove","body":"a"}]}"#;

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    let mut answer = Vec::new();
    jostle_fuzz::world("arena").serve(&edited(SAMPLE, edits)[..], &mut answer).unwrap();
    assert!(answer.ends_with(b"}\n") && !String::from_utf8(answer).unwrap().contains(".rs:"));
});
