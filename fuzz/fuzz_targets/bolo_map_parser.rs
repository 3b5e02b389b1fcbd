//! A Bolo map is read, or refused with an offset.
#![no_main]

use jostle_fuzz::{Edits, edited};

/// One start and one run of tiles.
const SAMPLE: &[u8] = b"BMAPBOLO\x01\0\0\x01\x0e\x14\x04\x07\x14\x0a\x0f\x10\xc9\x70\x04\xff\xff\xff";

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    if let Err(error) = jostle_engine::tanks::Map::from_bolo("map", &edited(SAMPLE, edits)) {
        assert!(error.to_string().contains("offset"));
    }
});
