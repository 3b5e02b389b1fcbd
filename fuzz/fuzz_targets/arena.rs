//! Every event and check, in the arena.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("arena"));
