//! Runs scenarios. Built-in, in-process and subprocess engines all stand behind [`Engine`].

mod admit;
mod catalog;
mod child;
mod frame;
mod in_process;
pub(crate) mod line;
mod serve;
mod shape;
mod source;
mod stop;
mod subprocess;
mod threaded;
mod world;
#[cfg(feature = "worlds")]
mod worlds;

use std::any::Any;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
pub use catalog::{Catalog, Options};
pub(crate) use child::{Child, ExitReport, Log};
pub(crate) use frame::Applied;
pub use frame::{Body, Frame, State};
pub use in_process::Simulation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use shape::{Rect, Shape};
pub use source::{Data, Source, Subject};
pub(crate) use stop::{Interrupted, abandon, interrupt, is_abandoned, is_cut_off, is_interrupted};
pub use world::{Check, Checks, Kind, Mirror, Solid, World};

use crate::scenario::Event;

/// A way to run a scenario that should change no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Variant {
    /// Go on from a snapshot before every step.
    Restore,
    /// Store the bodies in another order before every step.
    Order,
}

/// An engine's whole state after some frame.
pub(crate) type Snapshot = Box<dyn Any>;

/// One run. It serialises as a line of the protocol.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Request<'a> {
    pub engine: &'a str,
    pub ticks: u32,
    /// Sorted by tick.
    pub events: &'a [Event],
    /// The first frame to show.
    pub from: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// The state at frame `from`, which spares the steps before it.
    #[serde(skip)]
    pub resume: Option<&'a Snapshot>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    /// It reached the last tick, or the watcher had seen enough.
    Finished,
    /// The game ended first.
    Over,
    Crash(Crash),
    /// There was no answer for this many seconds.
    Hang(f64),
}

/// How an engine failed, and its last words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Crash {
    pub how: &'static str,
    pub text: String,
}

pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&Frame) -> ControlFlow<()>;

pub(crate) trait Engine {
    fn world(&self) -> &Arc<World>;

    /// Shows each frame to `watch`. An error is the rig's trouble; the engine's is an [`Ending`].
    fn play(&mut self, request: Request, watch: Watcher) -> Result<Ending>;

    /// The state after the last frame that was shown, where the engine can be copied.
    fn take_snapshot(&mut self) -> Option<Snapshot> {
        None
    }

    /// Frame 0, which no event can change.
    fn first_frame(&mut self) -> Result<Frame> {
        let (world, mut first) = (self.world().clone(), None);
        let ending = self.play(Request::new(&world.name, &[], 0), &mut |frame| {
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

impl<'a> Request<'a> {
    pub fn new(engine: &'a str, events: &'a [Event], ticks: u32) -> Self {
        Self { engine, ticks, events, from: 0, variant: None, resume: None }
    }

    /// How long an engine may be silent. It may play every tick before it shows any.
    pub fn timeout(&self, least: Duration) -> Duration {
        least.saturating_add(Duration::from_millis(self.ticks.into()))
    }
}
