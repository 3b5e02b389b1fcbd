//! Every event and check, on tanks.
#![no_main]

jostle::fuzz_target!(jostle_fuzz::world("tanks"));
