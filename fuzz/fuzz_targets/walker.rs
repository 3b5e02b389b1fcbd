//! Every event and check, on the walker.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("walker"));
