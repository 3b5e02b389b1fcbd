//! Crowds in the arena.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("arena"), jostle::Focus::Contact);
