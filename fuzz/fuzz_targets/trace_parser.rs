//! Any trace, which is also what an engine prints, is judged or refused.
#![no_main]

use jostle_fuzz::{Edits, edited};

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    let trace = edited(include_bytes!("../samples/trace.jsonl"), edits);
    jostle::check(std::io::Cursor::new(trace), &Default::default()).ok();
});
