//! Runs every check of one run on each frame in turn.

use super::{CheckConfig, CheckContext, CheckResults, Invariant, Violation};
use super::{
    bounds, clip_through, detour, haunting, intrusion, jitter, phantom_push, spacing, stuck, teleport, zigzag,
};
use crate::engine::Frame;
use crate::frames::{BadFrame, Scene};
use crate::scenario::Point;
use crate::scenario::number::Number;

/// The checks' running state. A clone goes on from the same frame.
#[derive(Clone, Default)]
pub(crate) struct Checker {
    pub scene: Scene,
    histories: Vec<History>,
    spacing: spacing::History,
    intrusion: intrusion::History,
    haunting: haunting::History,
    queues: stuck::Queues,
}

/// What the checks remember of one body.
#[derive(Clone, Default)]
struct History {
    last_step: Point,
    last_step_length: f64,
    clip_through: clip_through::History,
    zigzag: zigzag::History,
    jitter: jitter::History,
    stuck: stuck::History,
    detour: detour::History,
}

/// Two steps in a row.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The two lengths multiplied, and that times the cosine and the sine of the angle.
    pub scale: f64,
    pub dot: f64,
    pub cross: f64,
    pub shorter_step: f64,
}

impl Checker {
    /// After an error the judge is of no more use.
    pub fn see(&mut self, config: &CheckConfig, frame: &Frame, results: &mut CheckResults) -> Result<(), BadFrame> {
        self.scene.advance(&config.world_index, frame)?;
        self.scene.carry(&mut self.histories);
        let (scene, limits) = (&self.scene, &config.limits);
        let context = &mut CheckContext { config, limits, scene, results };
        self.spacing.check(context);
        self.intrusion.check(context);
        self.haunting.check(context);
        self.queues.find(context);
        for (index, (track, history)) in scene.tracks.iter().zip(&mut self.histories).enumerate() {
            if track.is_fixed && track.step_length == 0.0 && !track.is_new {
                continue;
            }
            bounds::check(context, track);
            history.clip_through.check(context, track);
            if !track.is_new && !track.was_forced() && !teleport::check(context, track) {
                phantom_push::check(context, track);
            }
            let turn = Turn {
                scale: history.last_step_length * track.step_length,
                dot: history.last_step.dot(track.step),
                cross: history.last_step.cross(track.step),
                shorter_step: history.last_step_length.min(track.step_length),
            };
            (history.last_step, history.last_step_length) = (track.step, track.step_length);
            history.zigzag.check(context, track, turn);
            history.jitter.check(context, track, turn);
            history.stuck.check(context, index, &self.queues);
            history.detour.check(context, track);
        }
        for (name, margin) in frame.margins.iter().filter(|(name, _)| limits.own_is_on(name)) {
            if results.read_own(name, *margin) && !results.has(name, "") {
                let (tick, shown) = (frame.tick, Number(*margin));
                let message = format!("At tick {tick}, the engine's own margin `{name}` is {shown}; the limit is 0.");
                results.record(Violation { margin: margin.max(f64::MIN), ..Violation::new(name, "", tick, message) });
            }
        }
        Ok(())
    }
}

impl BadFrame {
    /// The cause of such a crash, in a frame that is past a limit on input.
    pub const TOO_LARGE: &str = "too large";

    /// The crash that it is, when an engine gave it.
    pub fn violation(&self, tick: u32) -> Violation {
        let (cause, bodies) = match self {
            Self::NotANumber(body) => ("not a number", vec![body.id]),
            Self::Malformed(_) => ("bad frame", Vec::new()),
            Self::TooLarge(_) => (Self::TOO_LARGE, Vec::new()),
        };
        let message = format!("At tick {tick}, the engine gave a frame that cannot be judged: {self}.");
        Violation { bodies, ..Violation::new(Invariant::Crash.name(), cause, tick, message) }
    }
}
