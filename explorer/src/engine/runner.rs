//! Plays scenarios on an engine, from its live state, from a snapshot or from frame 0: whichever is nearest.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::cache::{Origin, StateCache};
use super::cancel::{CancelToken, Interrupted};
use super::frame::Frame;
use super::heartbeat::Heartbeat;
use super::live::{Advance, Ending, Engine, SnapshotId, Start, Watcher};
use super::world::{Variant, World};
use crate::scenario::{Event, Scenario};

/// The states that a request may start from, other than frame 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reuse {
    None,
    Snapshots,
    Any,
}

/// Some frames of one scenario.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The whole scenario's, sorted by tick.
    pub events: &'a [Event],
    /// The first frame to show, and the last.
    pub from: u32,
    pub ticks: u32,
    pub variant: Option<Variant>,
    pub reuse: Reuse,
    /// Later requests are likely to go on from its last frame.
    pub keep: bool,
}

type Hook = Box<dyn FnMut(&Request) -> Result<()>>;

pub(crate) struct Runner {
    engine: Box<dyn Engine>,
    cancel: CancelToken,
    cache: StateCache,
    /// To be released with the next advance.
    released: Vec<SnapshotId>,
    next_id: SnapshotId,
    /// Counts the crashes and hangs, each of which may have cost the engine its states.
    failures: u64,
    /// Sees each request before the engine does.
    pub before_play: Option<Hook>,
    /// The ticks at which the last run, and those that led to its start, were resumed or loaded.
    pub restores: Vec<u32>,
    /// All that the engine has played, whether shown or not.
    pub played_ticks: u64,
    pub lost_processes: u64,
}

impl<'a> Request<'a> {
    /// From frame 0, with every frame shown.
    pub fn new(events: &'a [Event], ticks: u32) -> Self {
        Self { events, from: 0, ticks, variant: None, reuse: Reuse::None, keep: false }
    }
}

impl Runner {
    pub fn new(engine: Box<dyn Engine>, cancel: CancelToken) -> Self {
        Self {
            engine,
            cancel,
            cache: StateCache::default(),
            released: Vec::new(),
            next_id: 0,
            failures: 0,
            before_play: None,
            restores: Vec::new(),
            played_ticks: 0,
            lost_processes: 0,
        }
    }

    pub fn world(&self) -> &Arc<World> {
        self.engine.world()
    }

    /// For the doctor, which tests the engine itself. The cache is emptied, since it will not see what is done.
    #[cfg(feature = "cli")]
    pub fn engine(&mut self) -> &mut dyn Engine {
        self.clear();
        &mut *self.engine
    }

    pub fn heartbeat(&self) -> Option<Arc<Heartbeat>> {
        self.engine.heartbeat()
    }

    /// Shows each frame to `watch`. If the engine's process is lost, a new one gets back to the same frame by replay.
    pub fn play(&mut self, mut request: Request, watch: Watcher) -> Result<Ending> {
        if let Some(hook) = &mut self.before_play {
            hook(&request)?;
        }
        let (mut has_seen_enough, mut is_retry) = (false, false);
        loop {
            let mut next_tick = request.from;
            let ending = self.advance(request, &mut |frame| {
                next_tick = frame.tick + 1;
                let flow = watch(frame);
                has_seen_enough = flow.is_break();
                flow
            })?;
            self.lost_processes += u64::from(matches!(ending, Ending::Lost(_)));
            match ending {
                // An engine in this process would have stopped there, and never met what came after.
                _ if has_seen_enough && ending != Ending::Over => return Ok(Ending::Finished),
                Ending::Lost(crash) if is_retry => return Ok(Ending::Crash(crash)),
                Ending::Lost(_) if next_tick > request.ticks => return Ok(Ending::Finished),
                Ending::Lost(_) => (request.from, is_retry) = (next_tick, true),
                ending => return Ok(ending),
            }
        }
    }

    fn advance(&mut self, request: Request, watch: Watcher) -> Result<Ending> {
        let Request { events, from, ticks, variant, reuse, keep } = request;
        let (resumes, snapshots) = (self.world().resumes, self.world().snapshots);
        let Origin { start, tick: start_tick, restores } = match reuse {
            Reuse::None => Origin::RESET,
            _ => self.cache.nearest(events, from, reuse == Reuse::Any),
        };
        self.restores = restores;
        self.restores.extend((start != Start::Reset).then_some(start_tick));
        self.next_id += 1;
        let save = (keep && snapshots).then_some(self.next_id);
        let release = std::mem::take(&mut self.released);
        let later_events = &events[events.partition_point(|event| event.tick < start_tick)..];
        let advance =
            Advance { start, start_tick, release: &release, events: later_events, from, ticks, variant, save };
        let (cancel, mut last_shown, mut bodies) = (&self.cancel, from, 0);
        let ending = self.engine.advance(advance, &mut |frame| {
            (last_shown, bodies) = (frame.tick, frame.bodies.len());
            if cancel.is_aborted() { ControlFlow::Break(()) } else { watch(frame) }
        })?;
        ensure!(!self.cancel.is_aborted(), Interrupted);

        let live_tick = self.engine.live_tick();
        self.played_ticks += u64::from(live_tick.unwrap_or(last_shown).saturating_sub(start_tick));
        self.cache.forget_live();
        if !matches!(ending, Ending::Finished | Ending::Over) {
            self.failures += 1;
            self.clear();
        } else if let Some(tick) = live_tick.filter(|_| variant.is_none()) {
            if resumes {
                self.cache.set_live(events, tick, &self.restores);
            }
            if let Some(id) = save {
                self.cache.insert((events, tick), id, (&self.restores, bodies), &mut self.released);
            }
        }
        Ok(ending)
    }

    /// Plays a scenario only for what it leaves behind in the engine.
    pub fn play_unseen(&mut self, scenario: &Scenario) -> Result<Ending> {
        let request = Request { from: scenario.ticks, ..Request::new(&scenario.events, scenario.ticks) };
        self.play(request, &mut |_| ControlFlow::Continue(()))
    }

    /// Releases the snapshot of frame `tick` of `events`, if there is one.
    pub fn release(&mut self, events: &[Event], tick: u32) {
        self.released.extend(self.cache.remove(events, tick));
    }

    /// Releases every state.
    pub fn clear(&mut self) {
        self.released.extend(self.cache.clear());
    }

    /// Does `work` with an empty cache, and then goes on with this one. So neither depends on what the other has played.
    pub fn with_own_cache<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, failures) = (std::mem::take(&mut self.cache), self.failures);
        let result = work(self);
        self.clear();
        self.cache = outer;
        self.cache.forget_live();
        if self.failures != failures {
            self.clear();
        }
        result
    }

    /// Frame 0, which no event can change.
    pub fn first_frame(&mut self) -> Result<Frame> {
        let mut first = None;
        let ending = self.play(Request::new(&[], 0), &mut |frame| {
            first = Some(frame.clone());
            ControlFlow::Continue(())
        })?;
        match (first, ending) {
            (_, Ending::Crash(crash)) => bail!("on an empty scenario, the engine {}: {}", crash.how, crash.text),
            (_, Ending::Hang(_)) => {
                bail!("the engine did not end an empty scenario; it must print {{\"end\": true}} and flush")
            }
            (None, _) => bail!("the engine ended an empty scenario without printing frame 0"),
            (Some(frame), _) => Ok(frame),
        }
    }
}
