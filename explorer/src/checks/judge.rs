//! Runs every check of one run on each frame in turn.

use super::{Hearing, Invariant, Rulebook, Verdict, Violation};
use super::{
    bounds, clip_through, detour, haunting, intrusion, jitter, phantom_push, spacing, stuck, teleport, zigzag,
};
use crate::engine::Frame;
use crate::frames::{BadFrame, Scene};
use crate::scenario::Point;
use crate::scenario::number::Number;

/// The checks' running state. A clone goes on from the same frame.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    pub scene: Scene,
    memories: Vec<Memory>,
    spacing: spacing::Memory,
    intrusion: intrusion::Memory,
    haunting: haunting::Memory,
    queues: stuck::Queues,
}

/// What the checks remember of one body.
#[derive(Clone, Default)]
struct Memory {
    last_step: Point,
    last_stride: f64,
    clip_through: clip_through::Memory,
    zigzag: zigzag::Memory,
    jitter: jitter::Memory,
    stuck: stuck::Memory,
    detour: detour::Memory,
}

/// Two steps in a row.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The two lengths multiplied, and that times the cosine and the sine of the angle.
    pub scale: f64,
    pub dot: f64,
    pub cross: f64,
    pub shorter_stride: f64,
}

impl Judge {
    /// After an error the judge is of no more use.
    pub fn see(&mut self, rules: &Rulebook, frame: &Frame, verdict: &mut Verdict) -> Result<(), BadFrame> {
        self.scene.advance(&rules.stage, frame)?;
        self.scene.carry(&mut self.memories);
        let (scene, limits) = (&self.scene, &rules.limits);
        let hearing = &mut Hearing { rules, limits, scene, verdict };
        self.spacing.check(hearing);
        self.intrusion.check(hearing);
        self.haunting.check(hearing);
        self.queues.find(hearing);
        for (index, (track, memory)) in scene.tracks.iter().zip(&mut self.memories).enumerate() {
            if track.is_fixed && track.stride == 0.0 && !track.is_new {
                continue;
            }
            bounds::check(hearing, track);
            memory.clip_through.check(hearing, track);
            if !track.is_new && !track.was_forced() && !teleport::check(hearing, track) {
                phantom_push::check(hearing, track);
            }
            let turn = Turn {
                scale: memory.last_stride * track.stride,
                dot: memory.last_step.dot(track.step),
                cross: memory.last_step.cross(track.step),
                shorter_stride: memory.last_stride.min(track.stride),
            };
            (memory.last_step, memory.last_stride) = (track.step, track.stride);
            memory.zigzag.check(hearing, track, turn);
            memory.jitter.check(hearing, track, turn);
            memory.stuck.check(hearing, index, &self.queues);
            memory.detour.check(hearing, track);
        }
        for (name, margin) in frame.margins.iter().filter(|(name, _)| limits.own_is_on(name)) {
            if verdict.read_own(name, *margin) && !verdict.has(name, "") {
                let (tick, shown) = (frame.tick, Number(*margin));
                let message = format!("At tick {tick}, the engine's own margin `{name}` is {shown}; the limit is 0.");
                verdict.record(Violation { margin: margin.max(f64::MIN), ..Violation::new(name, "", tick, message) });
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
