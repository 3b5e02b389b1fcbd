//! Pushes overlapping discs apart.
//!
//! Each pass works out every push from the positions before it and then applies them all, so the
//! order of the discs never matters. A contact keeps its normal for the whole tick, which makes a
//! pass a few multiplications, and errs only toward a gap.

use crate::geometry::{Direction, ONE, Vector, fraction, scale, shift_rounded};

/// Overlap that is left alone, so that resting discs stay still despite rounding.
pub(crate) const SLOP: i32 = 4;

/// At an overlap of one part in this many, mass no longer counts. Otherwise a heavy crowd would
/// crush a light body against a wall.
const CRUSH_DIVISOR: i32 = 8;

/// It takes this many steady steps to forget one reversal.
const REVERSAL_UNREST: i32 = 6;

/// A disc with `n` contacts takes 2 / (n + 1) of their sum: all of a single push, and little
/// enough of many that they do not overshoot.
const DAMPING: [i64; 64] = {
    let mut table = [0; 64];
    let mut contacts = 1;
    while contacts < 64 {
        table[contacts] = 512 / (contacts as i64 + 1);
        contacts += 1;
    }
    table
};

/// Two discs that touch, or may within this tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    discs: [u32; 2],
    /// From the second disc to the first.
    normal: Direction,
    /// At the start of the tick. Negative while there is a gap.
    depth: i32,
    /// How much more than half of the push the first disc takes.
    skew: i32,
}

impl Contact {
    /// `touching` is the distance at which the two touch.
    #[inline]
    pub fn new(discs: [u32; 2], masses: [i32; 2], normal: Direction, touching: i32, depth: i32) -> Self {
        let uncrushed = (touching - depth.max(0) * CRUSH_DIVISOR).max(0);
        let skew = fraction(masses[1] - masses[0], masses[0] + masses[1]) * uncrushed / (2 * touching);
        Self { discs, normal, depth, skew }
    }
}

/// An obstacle as one disc meets it: a line that its centre may not pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    pub disc: u32,
    /// Away from the obstacle.
    pub normal: Direction,
    pub room: i32,
}

/// Calms a body that is thrown to and fro: after a few reversals it must all but stop to turn back.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sway {
    last_step: Vector,
    /// Rises with each reversal, and falls with each other step.
    unrest: i32,
}

impl Sway {
    /// Whether a body of this radius may not take `step`, but only a [calm](Self::calmed) one.
    #[inline]
    pub fn forbids(&self, step: Vector, radius: i32) -> bool {
        self.unrest > 2 * REVERSAL_UNREST && step.dot(self.last_step) < 0 && step != Self::calmed(step, radius)
    }

    pub fn calmed(step: Vector, radius: i32) -> Vector {
        step.at_most(radius / 28)
    }

    #[inline]
    pub fn note(&mut self, step: Vector) {
        let change = if step.dot(self.last_step) < 0 { REVERSAL_UNREST } else { -1 };
        *self = Self { last_step: step, unrest: (self.unrest + change).clamp(0, 4 * REVERSAL_UNREST) };
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Disc {
    /// Its own step and its push so far.
    moved: Vector,
    pending: [i64; 2],
    pending_count: u32,
    step: Vector,
    push_limit: i32,
}

/// The buffers of one tick's contacts.
#[derive(Debug, Default)]
pub(crate) struct Solver {
    discs: Vec<Disc>,
    contacts: Vec<Contact>,
    walls: Vec<Wall>,
}

impl Solver {
    pub fn clear(&mut self) {
        self.discs.clear();
        self.contacts.clear();
        self.walls.clear();
    }

    pub fn set_disc_count(&mut self, count: usize) {
        self.discs.resize(count, Disc::default());
    }

    /// `disc` takes `step` by itself, and may be pushed `push_limit` further.
    #[inline]
    pub fn set_disc(&mut self, disc: u32, step: Vector, push_limit: i32) {
        self.discs[disc as usize] = Disc { moved: step, step, push_limit, ..Disc::default() };
    }

    #[inline]
    pub fn add_contact(&mut self, contact: Contact) {
        self.contacts.push(contact);
    }

    /// Drops the contacts of `disc`, which then neither pushes nor is pushed.
    pub fn release(&mut self, disc: u32) {
        self.contacts.retain(|contact| !contact.discs.contains(&disc));
    }

    /// A crowd then presses on the obstacle, and not through it. A disc's walls act in this order.
    #[inline]
    pub fn add_wall(&mut self, wall: Wall) {
        self.walls.push(wall);
    }

    /// A disc's own step, and how far contact pushed it.
    #[inline]
    pub fn step_and_push(&self, disc: usize) -> (Vector, Vector) {
        let Disc { moved, step, .. } = self.discs[disc];
        (step, moved - step)
    }

    pub fn solve(&mut self, passes: i32) {
        for _ in 0..passes {
            if !self.gather() {
                break;
            }
            self.apply();
            for wall in &self.walls {
                let disc = &mut self.discs[wall.disc as usize];
                let depth = -wall.normal.extent(disc.moved) - wall.room;
                if depth > 0 && disc.moved != disc.step {
                    disc.moved += wall.normal.times(depth);
                }
            }
        }
    }

    /// Sums the pushes on each disc, and says whether there were any.
    fn gather(&mut self) -> bool {
        let mut any = false;
        for contact in &self.contacts {
            let [a, b] = contact.discs.map(|disc| disc as usize);
            let depth = contact.depth - contact.normal.extent(self.discs[a].moved - self.discs[b].moved);
            let overlaps = depth > SLOP;
            let depth = if overlaps { depth } else { 0 };
            any |= overlaps;
            let (half, more) = (depth * 8, scale(depth * 16, contact.skew));
            for (disc, sixteenths) in [(a, half + more), (b, more - half)] {
                let disc = &mut self.discs[disc];
                disc.pending[0] += i64::from(contact.normal.x) * i64::from(sixteenths);
                disc.pending[1] += i64::from(contact.normal.y) * i64::from(sixteenths);
                disc.pending_count += u32::from(overlaps);
            }
        }
        any
    }

    fn apply(&mut self) {
        const BITS: u32 = (ONE * 16 * 256).ilog2();
        for disc in self.discs.iter_mut().filter(|disc| disc.pending_count > 0) {
            let damping = DAMPING[(disc.pending_count as usize).min(DAMPING.len() - 1)];
            let [x, y] = disc.pending.map(|sum| shift_rounded(sum * damping, BITS));
            let push = (disc.moved - disc.step + Vector::new(x, y)).at_most(disc.push_limit);
            *disc = Disc { moved: disc.step + push, pending: [0; 2], pending_count: 0, ..*disc };
        }
    }
}
