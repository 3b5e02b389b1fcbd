//! The angle between two steps in a row, which `zigzag` and `jitter` share.

use crate::frames::Track;
use crate::math::Vec2;

#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The two lengths multiplied, and that times the cosine and the sine of the angle.
    pub scale: f64,
    pub dot: f64,
    pub cross: f64,
    pub shorter_step: f64,
}

/// A body's last step: in the plan, the length of that, and its rise.
#[derive(Clone, Default)]
pub(super) struct History(Vec2, f64, f64);

impl History {
    #[inline]
    pub fn last_step_length(&self) -> f64 {
        self.1
    }

    /// The length of its last step, with the rise.
    pub fn last_speed(&self) -> f64 {
        self.1.hypot(self.2)
    }

    /// In the plan, and with height.
    #[inline]
    pub fn next_turns(&mut self, track: &Track) -> [Turn; 2] {
        let Self(step, length, rise) = std::mem::replace(self, Self(track.step, track.step_length, track.rise));
        let (dot, cross) = (step.dot(track.step), step.cross(track.step));
        let turn = |[a, b]: [f64; 2], dot| Turn { scale: a * b, dot, cross, shorter_step: a.min(b) };
        let plan = turn([length, track.step_length], dot);
        if rise == 0.0 && track.rise == 0.0 {
            return [plan; 2];
        }
        [plan, turn([length.hypot(rise), track.step_length.hypot(track.rise)], dot + rise * track.rise)]
    }
}
