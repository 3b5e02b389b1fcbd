//! Pushes overlapping discs apart.
//!
//! Each pass works out every push from the positions before it and then applies them all, so the
//! order of the discs never matters. A contact keeps its normal and its weight for the whole tick, so a pass
//! is a few multiplications, and one damped step downhill on the weighted sum of the squared overlaps.

use crate::geometry::{Direction, ONE, Vector, fraction, shift_rounded};

/// Overlap that is left alone, so that resting discs stay still despite rounding.
const SLOP: i32 = 2;

/// The whole of a push, which two discs share.
const WHOLE: i32 = 256;

/// The weight of two discs that just touch.
const UNIT_WEIGHT: i32 = 16;

/// The weight of two on one point. It outvotes as large a pile as a player can make.
const MAX_WEIGHT: i32 = 64 * UNIT_WEIGHT;

/// Mass counts for less as an overlap deepens, and from this on for nothing. Otherwise a heavy crowd would crush a
/// light body against a wall.
const MASSLESS_DEPTH: i32 = ONE / 7;

/// A gap under this may close within the tick, so it counts toward the damping.
pub(crate) const NEAR_GAP: i32 = ONE / 16;

/// Two discs that touch, or may within this tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub discs: [u32; 2],
    /// From the second disc to the first.
    normal: Direction,
    /// At the start of the tick, beyond the slop. Negative while there is a gap.
    depth: i32,
    /// How far each disc goes along the normal for a unit of depth: its share times the weight.
    gains: [i32; 2],
    /// What it adds to the damping of both.
    weight: i32,
}

impl Contact {
    /// `touching` is the distance at which the two touch. Also gives the overlap as a fraction of that.
    ///
    /// The lighter moves more. The weight rises as the centres near, so the nearest are parted first.
    #[inline]
    pub fn new(discs: [u32; 2], masses: [i32; 2], normal: Direction, touching: i32, distance: i32) -> (Self, i32) {
        let overlap = fraction(touching - distance, touching);
        let massive = (MASSLESS_DEPTH - overlap).clamp(0, MASSLESS_DEPTH) * (WHOLE / 2) / MASSLESS_DEPTH;
        let skew = (masses[1] - masses[0]) * massive / (masses[0] + masses[1]);
        let weight = (touching * UNIT_WEIGHT / distance.max(1)).clamp(UNIT_WEIGHT, MAX_WEIGHT);
        let gains = [(skew + WHOLE / 2) * weight, (skew - WHOLE / 2) * weight];
        let weight = if overlap > -NEAR_GAP { weight } else { 0 };
        (Self { discs, normal, depth: touching - distance - SLOP, gains, weight }, overlap)
    }
}

/// A line that a disc's centre may not pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    pub disc: u32,
    /// Toward the open side.
    pub normal: Direction,
    /// How far behind the centre it is. One in front drives the disc on.
    pub room: i32,
}

#[derive(Clone, Copy, Debug)]
struct Disc {
    /// Its own step and its push so far.
    moved: Vector,
    pending: [i64; 2],
    /// Of all its contacts.
    weight: i32,
    step: Vector,
    push_limit: i32,
}

/// The buffers of one tick's contacts.
#[derive(Debug, Default)]
pub(crate) struct Solver {
    discs: Vec<Disc>,
    pub contacts: Vec<Contact>,
    /// A crowd presses on these, and not through them. A disc's walls act in this order.
    pub walls: Vec<Wall>,
}

impl Solver {
    pub fn clear(&mut self) {
        self.discs.clear();
        self.contacts.clear();
        self.walls.clear();
    }

    /// The next disc takes `step` by itself, and may be pushed `push_limit` further. Its push starts from `guess`.
    #[inline]
    pub fn add_disc(&mut self, step: Vector, guess: Vector, push_limit: i32) {
        self.discs.push(Disc { moved: step + guess, pending: [0; 2], weight: 0, step, push_limit });
    }

    /// A disc's own step, and how far contact pushed it.
    #[inline]
    pub fn step_and_push(&self, disc: usize) -> (Vector, Vector) {
        let Disc { moved, step, .. } = self.discs[disc];
        (step, moved - step)
    }

    pub fn solve(&mut self, passes: i32) {
        for contact in &self.contacts {
            for disc in contact.discs {
                self.discs[disc as usize].weight += contact.weight;
            }
        }
        for _ in 0..passes {
            let any_overlap = self.gather();
            self.apply();
            for wall in &self.walls {
                let disc = &mut self.discs[wall.disc as usize];
                let depth = -wall.normal.extent(disc.moved) - wall.room;
                if depth > 0 && disc.moved != disc.step {
                    disc.moved += wall.normal.times(depth);
                }
            }
            if !any_overlap {
                break;
            }
        }
    }

    /// Sums the pushes on each disc, and says whether there were any.
    fn gather(&mut self) -> bool {
        let mut deepest = 0;
        for contact in &self.contacts {
            let [a, b] = contact.discs.map(|disc| disc as usize);
            let gained = Vector::new(contact.normal.x, contact.normal.y).dot(self.discs[a].moved - self.discs[b].moved);
            let depth = (i64::from(contact.depth) - (gained >> ONE.ilog2())).max(0);
            deepest = deepest.max(depth);
            let push = [contact.normal.x, contact.normal.y].map(|axis| i64::from(axis) * depth);
            for (disc, gain) in [a, b].into_iter().zip(contact.gains) {
                let pending = &mut self.discs[disc].pending;
                *pending = [0, 1].map(|axis| pending[axis] + push[axis] * i64::from(gain));
            }
        }
        deepest > 0
    }

    /// A disc whose contacts weigh `n` takes 2 / (n + 1) of their sum: all of a single push, and less of many.
    fn apply(&mut self) {
        for disc in self.discs.iter_mut().filter(|disc| disc.pending != [0; 2]) {
            let damping = i64::from(2 * ONE * UNIT_WEIGHT / (disc.weight.max(UNIT_WEIGHT) + UNIT_WEIGHT));
            let [x, y] = disc
                .pending
                .map(|sum| shift_rounded(sum * damping, (ONE * ONE).ilog2() + (WHOLE * UNIT_WEIGHT).ilog2()));
            let push = (disc.moved - disc.step + Vector::new(x, y)).at_most(disc.push_limit);
            *disc = Disc { moved: disc.step + push, pending: [0; 2], ..*disc };
        }
    }
}
