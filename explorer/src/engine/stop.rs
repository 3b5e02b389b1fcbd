//! How all the work in this process is told to stop.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

static INTERRUPTED: OnceLock<Instant> = OnceLock::new();

/// After an interrupt, engines have this long to confirm what is in hand.
const WINDING_UP: Duration = Duration::from_millis(800);

/// The error of a run that [`interrupt`] cut short.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

/// Asks all work in this process to wind up.
pub(crate) fn interrupt() {
    INTERRUPTED.get_or_init(Instant::now);
}

static ABANDONED: AtomicBool = AtomicBool::new(false);

/// Asks all work to stop at once, and to leave its run open for another process to go on with.
pub(crate) fn abandon() {
    ABANDONED.store(true, Relaxed);
    interrupt();
}

pub(crate) fn is_abandoned() -> bool {
    ABANDONED.load(Relaxed)
}

#[inline]
pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some()
}

pub(crate) fn is_cut_off() -> bool {
    is_abandoned() || INTERRUPTED.get().is_some_and(|since| since.elapsed() > WINDING_UP)
}
