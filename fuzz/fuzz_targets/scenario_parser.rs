//! A scenario that is read can be written and read again.
#![no_main]

use jostle_fuzz::{Edits, edited};

const SAMPLE: &[u8] = include_bytes!("../samples/scenario.json");

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    if let Ok(scenario) = jostle::Scenario::parse(&edited(SAMPLE, edits)) {
        let written = serde_json::to_vec(&scenario).unwrap();
        assert_eq!(serde_json::to_vec(&jostle::Scenario::parse(&written).unwrap()).unwrap(), written);
    }
});
