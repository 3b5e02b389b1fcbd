//! A troop, building or tower.

use super::attack::Phase;
use super::give_way::Delay;
use super::route::Plan;
use super::rules::{Kind, KindId, Layer, Rules};
use super::target::Target;
use crate::geometry::{Direction, Point, Vector};

/// Names a body. Ids rise and are never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BodyId(pub u32);

/// A side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Team 0, which starts at negative y.
    South,
    /// Team 1, which starts at positive y.
    North,
}

impl Team {
    /// Team 0, then team 1.
    pub const BOTH: [Self; 2] = [Self::South, Self::North];

    /// 0 or 1.
    #[inline]
    pub fn index(self) -> usize {
        self as usize
    }

    /// The other side.
    #[inline]
    pub fn enemy(self) -> Self {
        Self::BOTH[1 - self.index()]
    }

    /// The sign of y toward the enemy. Every sideways choice is multiplied by it, for the mirror.
    #[inline]
    pub(crate) fn sign(self) -> i32 {
        1 - 2 * self as i32
    }

    /// Into or out of the view in which this team starts at negative y.
    #[inline]
    pub(crate) fn view(self, point: Point) -> Point {
        Point::new(point.x, point.y * self.sign())
    }
}

/// What a body did in the last tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It is deploying: still, and not to be hit.
    Ghost,
    /// It stood, to attack or because it is fixed.
    Holding,
    /// It walked.
    Moving,
    /// A knockback carried it.
    Forced,
}

/// A troop, building or tower.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub(super) id: BodyId,
    pub(super) kind: KindId,
    pub(super) team: Team,
    pub(super) layer: Layer,
    pub(super) state: State,
    pub(super) at: Point,
    pub(super) radius: i32,
    pub(super) speed: i32,
    pub(super) hp: i32,
    pub(super) damage_taken: i32,
    pub(super) born_tick: i32,
    /// The next tick on which it deploys, breeds, recovers or expires.
    pub(super) alarm_tick: i32,
    pub(super) slowed_speed: i32,
    pub(super) slow_end_tick: i32,
    pub(super) jumps: bool,
    pub(super) asleep: bool,
    /// Its row in the rules' towers.
    pub(super) tower: Option<u16>,
    pub(super) target: Option<Target>,
    /// It looks for a target in the next tick, and does not wait for a steering tick.
    pub(super) must_look: bool,
    /// Until then it takes only enemies that are already in range.
    pub(super) blind_end_tick: i32,
    /// No enemy can come in sight until the arena's drift reaches this.
    pub(super) unseen_end_drift: i64,
    /// When it next looks for a nearer building.
    pub(super) review_tick: i32,
    pub(super) goal: Point,
    /// The way that its route goes on.
    pub(super) heading: Direction,
    /// The same, bent by its neighbours.
    pub(super) course: Direction,
    /// The way that it last walked. One that has not walked can set off any way.
    pub(super) facing: Direction,
    pub(super) phase: Phase,
    pub(super) plan: Plan,
    /// Where it is leaving a building or a corner for.
    pub(super) exit: Option<Point>,
    /// It is at least this far from touching a fixed body. Negative under one.
    pub(super) clearance: i32,
    /// What is left of a knockback.
    pub(super) knock: Vector,
    pub(super) knock_ticks: i32,
    /// How far contact pushed it in the last tick.
    pub(super) last_push: Vector,
    pub(super) delay: Delay,
}

impl Body {
    pub(super) fn new(id: BodyId, kind: (KindId, &Kind), team: Team, at: Point, tick: i32) -> Self {
        let (kind, parameters) = kind;
        Self {
            id,
            kind,
            team,
            layer: parameters.layer,
            state: if parameters.deploy_ticks > 0 { State::Ghost } else { State::Holding },
            at,
            radius: parameters.radius,
            speed: parameters.speed,
            hp: parameters.hp,
            damage_taken: 0,
            born_tick: tick,
            alarm_tick: tick,
            slowed_speed: 0,
            slow_end_tick: 0,
            jumps: parameters.jumps,
            asleep: false,
            tower: None,
            target: None,
            must_look: true,
            blind_end_tick: 0,
            unseen_end_drift: 0,
            review_tick: i32::MAX,
            goal: at,
            course: Direction::NONE,
            facing: Direction::NONE,
            heading: Direction::NONE,
            phase: Phase::Idle,
            plan: Plan::VOID,
            exit: None,
            clearance: 0,
            knock: Vector::ZERO,
            knock_ticks: 0,
            last_push: Vector::ZERO,
            delay: Delay::default(),
        }
    }

    /// Its id.
    #[inline]
    pub fn id(&self) -> BodyId {
        self.id
    }

    /// Its kind.
    #[inline]
    pub fn kind(&self) -> KindId {
        self.kind
    }

    /// Its side.
    #[inline]
    pub fn team(&self) -> Team {
        self.team
    }

    /// Its centre.
    #[inline]
    pub fn at(&self) -> Point {
        self.at
    }

    /// The hit points that it has left.
    #[inline]
    pub fn hp(&self) -> i32 {
        self.hp
    }

    /// The sum of the hits that were collected against it.
    #[inline]
    pub fn damage_taken(&self) -> i32 {
        self.damage_taken
    }

    /// Its top speed now, in units per tick.
    #[inline]
    pub fn speed(&self) -> i32 {
        self.speed
    }

    /// Its layer now.
    #[inline]
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// What it did in the last tick.
    #[inline]
    pub fn state(&self) -> State {
        self.state
    }

    /// Where it is finally heading, while it walks.
    #[inline]
    pub fn goal(&self) -> Option<Point> {
        (self.state == State::Moving).then_some(self.goal)
    }

    /// The bridge that it has chosen, counted from the left.
    #[inline]
    pub fn bridge(&self) -> Option<u8> {
        self.plan.bridge
    }

    /// Whether it is a building or a tower.
    #[inline]
    pub fn is_fixed(&self) -> bool {
        self.speed == 0
    }

    /// A tower's name, such as `left1`.
    pub fn tower_name(&self, rules: &Rules) -> Option<String> {
        Some(format!("{}{}", rules.towers[usize::from(self.tower?)].0.name, self.team.index()))
    }

    #[inline]
    pub(super) fn walks(&self) -> bool {
        self.state == State::Moving && self.exit.is_none()
    }

    #[inline]
    pub(super) fn is_under_building(&self) -> bool {
        self.clearance < 0 && self.layer == Layer::Ground
    }

    #[inline]
    pub(super) fn is_king(&self, rules: &Rules) -> bool {
        self.tower.is_some_and(|tower| rules.towers[usize::from(tower)].0.king)
    }
}
