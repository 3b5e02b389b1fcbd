//! The one interface to a running engine, whether in this process or in another.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::frame::Frame;
use super::heartbeat::Heartbeat;
use super::world::{Variant, World};
use crate::scenario::Event;

/// The number that a saved state is kept under.
pub(crate) type SnapshotId = u64;

/// The state that an advance starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    /// Frame 0.
    Reset,
    /// The last frame of the advance before. The world must declare `resumes`.
    Resume,
    /// A saved state. The world must declare `snapshots`.
    Load(SnapshotId),
}

/// Reset or load, release, play and save, in that order. They travel together so that they cost one round trip.
#[derive(Clone, Copy)]
pub(crate) struct Advance<'a> {
    pub start: Start,
    /// The tick of that state.
    pub start_tick: u32,
    pub release: &'a [SnapshotId],
    /// Those of `start_tick` and later, sorted by tick.
    pub events: &'a [Event],
    /// The first frame to show, and the last.
    pub from: u32,
    pub ticks: u32,
    pub variant: Option<Variant>,
    /// Keeps the state that it ends in.
    pub save: Option<SnapshotId>,
}

/// How an advance ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    /// It reached the last tick, or the watcher had seen enough.
    Finished,
    /// The game ended first.
    Over,
    Crash(Crash),
    /// There was no answer for this long.
    Hang(Duration),
    /// The process went away through no fault of the scenario, so another try may succeed.
    Lost(Crash),
}

/// How an engine failed, and what it said.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Crash {
    pub how: &'static str,
    pub text: String,
}

/// Gets each frame that is shown, and may ask for no more.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&Frame) -> ControlFlow<()>;

pub(crate) trait Engine {
    fn world(&self) -> &Arc<World>;

    /// An error is the rig's trouble; the engine's is an [`Ending`].
    fn advance(&mut self, advance: Advance, watch: Watcher) -> Result<Ending>;

    /// The tick of the state that the last advance left and saved, if it left one. An engine in another process plays
    /// on to the last tick, however early the watcher has seen enough.
    fn live_tick(&self) -> Option<u32>;

    /// Of an engine that runs on the caller's thread, where only another thread can tell that it hangs.
    fn heartbeat(&self) -> Option<Arc<Heartbeat>> {
        None
    }
}

/// Starts an engine, on the thread that calls it.
pub(super) type EngineFactory = Arc<dyn Fn() -> Result<Box<dyn Engine>> + Send + Sync>;

impl Ending {
    /// A watcher that stopped watching did not see the game end.
    pub(super) fn seen_by(self, is_watched: bool) -> Self {
        if self == Self::Over && !is_watched { Self::Finished } else { self }
    }
}

impl<'a> Advance<'a> {
    /// From frame 0, with every frame shown.
    pub fn new(events: &'a [Event], ticks: u32) -> Self {
        Self { start: Start::Reset, start_tick: 0, release: &[], events, from: 0, ticks, variant: None, save: None }
    }
}
