//! Every event and check, on snakes.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("snake"));
