//! Long walks among buildings in the arena.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("arena"), jostle::Focus::Pathing);
