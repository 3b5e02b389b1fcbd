//! A two-team lane battle: troops cross a river by its bridges and fight their way to the towers.

mod assertions;
mod attack;
mod body;
mod give_way;
mod ground;
mod hash;
mod index;
mod life;
mod motion;
mod neighbours;
mod route;
mod rules;
mod score;
mod steer;
mod target;

use std::sync::Arc;

pub use body::{Body, BodyId, State, Team};
pub use life::{MAX_BODIES, Refusal};
pub use rules::{Kind, KindId, Layer, Layout, Rules};
pub use score::Outcome;

use crate::contact::Solver;
use crate::fault::{Fault, Faults};
use crate::grid::{Entry, Grid};

/// One match. A clone is a snapshot: it goes on exactly as the original does.
#[derive(Debug)]
pub struct Arena {
    rules: Arc<Rules>,
    faults: Faults,
    tick: i32,
    next_id: u32,
    bodies: Vec<Body>,
    projectiles: Vec<attack::Projectile>,
    ground: Arc<ground::Ground>,
    /// A fixed body has come, gone or deployed since the troops last looked.
    ground_changed: bool,
    /// See [`index`].
    drift: i64,
    /// No body's alarm is sooner.
    alarm_tick: i32,
    score: score::Score,
    fault_state: FaultState,
    scratch: Scratch,
}

/// What planted faults remember.
#[derive(Clone, Copy, Debug, Default)]
struct FaultState {
    fixed_bodies_gone: u32,
    stale_route: Option<(BodyId, crate::Point)>,
    freed_slot: Option<(i32, crate::Point)>,
}

/// Buffers and answers that can be made again, so a snapshot leaves them out.
#[derive(Debug, Default)]
struct Scratch {
    entries: Vec<Entry>,
    grid: Grid,
    indexed_tick: i32,
    towers: [Vec<u32>; 2],
    hits: Vec<attack::Hit>,
    search: route::Search,
    pairs: Vec<[u32; 2]>,
    pairs_end_drift: i64,
    longest_step: i32,
    is_steering_tick: bool,
    /// For each body its centre, and how far from there it may touch or feel another in this tick.
    extents: Vec<(crate::Point, i32)>,
    near_pairs: Vec<[u32; 2]>,
    /// The troops that have a neighbour, and for each body its place among them.
    movers: Vec<neighbours::Mover>,
    mover_places: Vec<Option<u32>>,
    solver: Solver,
    /// Bodies whose brood is due.
    parents: Vec<Body>,
    dead: Vec<Body>,
    new_indices: Vec<Option<u32>>,
    has_dead: bool,
}

impl Arena {
    /// A match at tick 0, with the towers standing.
    pub fn new(rules: Arc<Rules>) -> Self {
        Self::with_faults(rules, Faults::default())
    }

    /// The same, with bugs planted.
    pub fn with_faults(rules: Arc<Rules>, faults: Faults) -> Self {
        let mut arena = Self {
            score: score::Score::new(&rules.clock),
            rules,
            faults,
            tick: 0,
            next_id: 0,
            bodies: Vec::new(),
            projectiles: Vec::new(),
            ground: Arc::default(),
            ground_changed: false,
            drift: 0,
            alarm_tick: 0,
            fault_state: FaultState::default(),
            scratch: Scratch::default(),
        };
        arena.build_towers();
        arena
    }

    /// Plays one tick, unless the match is over.
    ///
    /// No body moves until all have decided, and none is hurt until all have struck, so the order
    /// of the bodies never matters.
    #[inline(never)] // A debugger stops here.
    pub fn step(&mut self) {
        // With no call to inline, a debugger stops in this frame.
        let None = self.score.outcome else { return };
        self.tick += 1;
        self.deploy();
        self.fly_projectiles();
        self.decide();
        self.assert_decided();
        self.meet_neighbours();
        self.assert_neighbours_found();
        self.move_troops();
        self.assert_moved();
        self.apply_hits();
        self.bury();
        self.breed();
        self.keep_score();
        self.assert_tick_ended();
    }

    /// Gives each body its target, its state and its heading.
    #[inline]
    fn decide(&mut self) {
        self.scratch.is_steering_tick = self.tick % self.rules.tuning.steer_ticks == 0;
        for index in 0..self.bodies.len() {
            let body = &mut self.bodies[index];
            if body.state != State::Ghost && (self.scratch.is_steering_tick || !body.count_down_at_rest()) {
                if self.scratch.is_steering_tick || body.must_look {
                    self.target(index);
                }
                self.attack(index);
                self.route(index);
            }
        }
    }

    /// The number of ticks played.
    pub fn tick(&self) -> u32 {
        self.tick as u32
    }

    /// The rules that it plays by.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Every living body, by rising id unless [`reorder`](Self::reorder) was called.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// The body with this id, while it lives.
    pub fn body(&self, id: BodyId) -> Option<&Body> {
        self.index_of(id).map(|index| &self.bodies[index])
    }

    /// The body that `body` fights or marches on.
    pub fn target_of(&self, body: &Body) -> Option<&Body> {
        self.bodies.get(body.target?.index as usize)
    }

    fn index_of(&self, id: BodyId) -> Option<usize> {
        let sorted = self.bodies.binary_search_by_key(&id, |body| body.id).ok();
        sorted.or_else(|| self.bodies.iter().position(|body| body.id == id))
    }
}

impl Clone for Arena {
    fn clone(&self) -> Self {
        let mut bodies = self.bodies.clone();
        if self.faults.has(Fault::UnsavedState) {
            for body in bodies.iter_mut() {
                body.last_push = crate::Vector::ZERO;
            }
        }
        Self {
            rules: self.rules.clone(),
            bodies,
            projectiles: self.projectiles.clone(),
            ground: self.ground.clone(),
            scratch: Scratch::default(),
            ..*self
        }
    }
}
