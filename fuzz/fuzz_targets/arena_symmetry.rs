//! Fights in the arena, mirrored and reordered.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("arena"), jostle::Focus::Symmetry);
