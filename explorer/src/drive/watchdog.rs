//! Watches an engine that runs on one of the search's own threads, where it cannot be killed.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;

use crate::engine::{Ending, Engine, Request, Snapshot, Watcher, World};
use crate::store::Journal;

/// The error of a search that lost a thread. Its scenario stays in the journal.
#[derive(Debug, thiserror::Error)]
#[error("the engine hung on the scenario in {}", .0.display())]
pub(crate) struct Hung(pub PathBuf);

/// On a cache line of its own, since its job writes it on every frame.
#[derive(Default)]
#[repr(align(128))]
struct Heartbeat {
    heartbeats: AtomicU64,
    /// Zero while the engine is not playing.
    timeout_ms: AtomicU64,
}

/// The job's end: it writes each scenario down before the engine gets it.
pub(super) struct Watched {
    engine: Box<dyn Engine>,
    journal: Journal,
    timeout: Duration,
    pulse: Arc<Heartbeat>,
}

/// The coordinator's end.
pub(super) struct Watchdog {
    journal: PathBuf,
    pulse: Arc<Heartbeat>,
    last_heartbeats: u64,
    silence: Duration,
}

impl Watched {
    pub fn new(engine: Box<dyn Engine>, journal: Journal, timeout: Duration) -> (Self, Watchdog) {
        let pulse = Arc::<Heartbeat>::default();
        let watchdog = Watchdog {
            journal: journal.path.clone(),
            pulse: pulse.clone(),
            last_heartbeats: 0,
            silence: Duration::ZERO,
        };
        (Self { engine, journal, timeout, pulse }, watchdog)
    }
}

impl Engine for Watched {
    fn world(&self) -> &Arc<World> {
        self.engine.world()
    }

    fn play(&mut self, request: Request, watch: Watcher) -> Result<Ending> {
        self.journal.write(request)?;
        let (pulse, timeout_ms) = (&self.pulse, request.timeout(self.timeout).as_millis() as u64);
        let beat = || pulse.heartbeats.store(pulse.heartbeats.load(Relaxed) + 1, Relaxed);
        beat();
        pulse.timeout_ms.store(timeout_ms.max(1), Relaxed);
        let ending = self.engine.play(request, &mut |frame| {
            beat();
            watch(frame)
        });
        pulse.timeout_ms.store(0, Relaxed);
        ending
    }

    fn take_snapshot(&mut self) -> Option<Snapshot> {
        self.engine.take_snapshot()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.journal.finish();
    }
}

impl Watchdog {
    /// Adds up the pauses between its looks, not the clock, so a stopped process has not hung.
    pub fn look(&mut self, pause: Duration) -> Result<(), Hung> {
        let (heartbeats, timeout_ms) = (self.pulse.heartbeats.load(Relaxed), self.pulse.timeout_ms.load(Relaxed));
        let is_silent = std::mem::replace(&mut self.last_heartbeats, heartbeats) == heartbeats && timeout_ms > 0;
        self.silence = if is_silent { self.silence + pause } else { Duration::ZERO };
        if self.silence > Duration::from_millis(timeout_ms) { Err(Hung(self.journal.clone())) } else { Ok(()) }
    }
}
