//! Hides the wait for memory when the pool of bodies has outgrown the cache.
//!
//! Neighbours lie far apart in storage, so a loop that goes by one order reads the other at random. Each
//! read is then a wait, and only in a loop that does nothing else can the waits overlap.

use std::hint::black_box;

/// How many items to fetch at a time.
pub(super) const BATCH: usize = 64;

/// About a megabyte.
const MAX_CACHED_BODIES: usize = 4096;

/// Reads `items` and drops them. Stable Rust has no safe prefetch.
#[inline]
pub(super) fn fetch_ahead<T>(body_count: usize, items: impl Iterator<Item = T>) {
    if body_count > MAX_CACHED_BODIES {
        for item in items {
            black_box(item);
        }
    }
}
