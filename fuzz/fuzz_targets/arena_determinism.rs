//! The arena a second time, and from snapshots.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("arena"), jostle::Focus::Determinism);
