//! The angle between two steps in a row, which `zigzag` and `jitter` share.

use crate::frames::Track;
use crate::scenario::Point;

#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The two lengths multiplied, and that times the cosine and the sine of the angle.
    pub scale: f64,
    pub dot: f64,
    pub cross: f64,
    pub shorter_step: f64,
}

/// A body's last step, and its length.
#[derive(Clone, Default)]
pub(super) struct History(Point, f64);

impl History {
    #[inline]
    pub fn last_step_length(&self) -> f64 {
        self.1
    }

    #[inline]
    pub fn next_turn(&mut self, track: &Track) -> Turn {
        let Self(step, length) = std::mem::replace(self, Self(track.step, track.step_length));
        Turn {
            scale: length * track.step_length,
            dot: step.dot(track.step),
            cross: step.cross(track.step),
            shorter_step: length.min(track.step_length),
        }
    }
}
