//! Lets one thread see that an engine on another is still playing ticks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A count that is odd while the engine's own code runs. It has a cache line to itself, since every tick writes it.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Heartbeat(AtomicU64);

/// Reads a [`Heartbeat`] now and then.
pub(crate) struct HangDetector {
    heartbeat: Arc<Heartbeat>,
    timeout: Duration,
    last_count: u64,
    silence: Duration,
}

impl Heartbeat {
    #[inline]
    pub(super) fn beat(&self, is_in_engine: bool) {
        self.0.store((self.0.load(Relaxed) | 1) + 1 + u64::from(is_in_engine), Relaxed);
    }
}

impl HangDetector {
    pub fn new(heartbeat: Arc<Heartbeat>, timeout: Duration) -> Self {
        Self { heartbeat, timeout, last_count: 0, silence: Duration::ZERO }
    }

    /// How long one tick has taken, once that is over the timeout. It adds up the pauses between its calls and does not
    /// read the clock, so a process that was suspended has not hung.
    pub fn check(&mut self, pause: Duration) -> Option<Duration> {
        let count = self.heartbeat.0.load(Relaxed);
        let is_silent = std::mem::replace(&mut self.last_count, count) == count && count % 2 == 1;
        self.silence = if is_silent { self.silence + pause } else { Duration::ZERO };
        (self.silence > self.timeout).then_some(self.silence)
    }
}
