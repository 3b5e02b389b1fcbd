//! Snakes, and their own invariants.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, iproduct};
use jostle_engine::snake::{Abort, Id, Rules, Snake, Snakes, Strike};
use jostle_engine::{Faults, Point as Cell, Vector};
use pathfinding::directed::bfs::bfs;
use rustc_hash::FxHashSet;

use super::{Named, Names, give_margin, source, verdict};
use crate::engine::{Check, Frame, Kind, Options, Simulation, Source, State, World};
use crate::scenario::{Action, Name, Point, Verb};

const SNAIL: Name = Name::new_static("snail");
const SEGMENT: Name = Name::new_static("segment");

/// A snake goes where it is told, a cell at a time, and waits by its rules.
const MEANINGLESS_ON_A_GRID: [&str; 7] = ["snag", "zigzag", "jitter", "stuck", "detour", "haunting", "clip-through"];

pub(super) fn open(options: &Options, faults: Faults) -> Result<Source> {
    let rules = options.data.as_deref().map_or(Ok(Rules::built_in()), Rules::load)?;
    let kinds = rules.kinds().map(|(name, length)| (name.into(), length)).sorted_by_key(|kind| kind.1).collect();
    let start = Pit {
        grid: Snakes::with_faults(rules.clone(), faults),
        kinds,
        names: Names::default(),
        members: Vec::new(),
        dashers: Vec::new(),
        margins: Vec::new(),
        next_margins: Vec::new(),
    };
    Ok(source(start, options, rules.fingerprint()))
}

#[derive(Clone)]
struct Pit {
    grid: Snakes,
    /// Each with its length.
    kinds: Arc<[(Name, usize)]>,
    names: Names,
    members: Vec<Member>,
    /// Those that have struck since the last step.
    dashers: Vec<Id>,
    /// The invariants of the Strikes before the last step, and of those since, each with a snake that broke it and where.
    margins: Vec<(Named, Option<(Id, Cell)>)>,
    next_margins: Vec<(Named, Option<(Id, Cell)>)>,
}

/// What is known of a snake from outside.
#[derive(Clone)]
struct Member {
    id: Id,
    kind: usize,
    state: State,
    /// After the last step or Strike.
    energy: i32,
    has_kept_energy: bool,
}

impl Simulation for Pit {
    fn world(&self) -> World {
        let (rules, part) = (self.grid.rules(), Kind::new(0.5, 1.5));
        let (last, lap) = (rules.cells().high, i32::from(rules.wraps()));
        let heads = self.kinds.iter().map(|(name, _)| (name.clone(), part.clone()));
        let others = [(SEGMENT, Kind { spawn: false, ..part.clone() }), (SNAIL, Kind::new(0.5, 0.0))];
        let longest = self.kinds.iter().map(|kind| kind.1).max().unwrap_or(0).max(65);
        let verbs = [Verb::Spawn, Verb::Steer, Verb::Remove, Verb::Act];
        // A snake steps from cell to cell, and is nowhere in between.
        let overlap = ("overlap".into(), Check::Limits([("through".into(), 0.0)].into()));
        World {
            kinds: heads.chain(others).collect(),
            actions: [("strike".into(), [1.0, longest as f64 - 1.0])].into(),
            wrap: rules.wraps(),
            pathfinding: false,
            grain: Some(1.0),
            checks: MEANINGLESS_ON_A_GRID
                .into_iter()
                .map(|name| (name.into(), Check::On(false)))
                .chain([overlap])
                .collect(),
            ..World::new("snake", [0, 0, last.x + lap, last.y + lap], &verbs)
        }
    }

    fn apply(&mut self, action: &Action) -> bool {
        let id = action.body().and_then(|name| self.names.id(name)).map(Id);
        match action {
            Action::Spawn { kind, at, name, .. } => {
                let id = if *kind == SNAIL { self.grid.add_snail(at.to_engine()) } else { self.spawn(kind, *at) };
                id.inspect(|id| self.names.give(id.0, name.as_ref())).is_some()
            }
            Action::Steer { toward, .. } => id.is_some_and(|id| self.grid.steer(id, toward.to_engine_direction())),
            Action::Remove { .. } => {
                self.members.retain(|member| Some(member.id) != id);
                id.is_some_and(|id| self.grid.remove(id))
            }
            Action::Act { value, .. } => id.and_then(|id| self.strike(id, value.round() as usize)).is_some(),
            _ => false,
        }
    }

    fn step(&mut self) {
        let heads: Vec<_> = self.snakes().map(|(_, snake)| snake.cells[0]).collect();
        self.grid.step();
        for (member, head) in self.members.iter_mut().zip(heads) {
            let Some(snake) = self.grid.snake(member.id) else { continue };
            let own = if snake.cells[0] == head { State::Holding } else { State::Moving };
            member.state = if self.dashers.contains(&member.id) { State::Forced } else { own };
            member.has_kept_energy = snake.energy >= std::mem::replace(&mut member.energy, snake.energy);
        }
        self.dashers.clear();
        self.margins = std::mem::take(&mut self.next_margins);
    }

    fn show(&self, frame: &mut Frame) {
        for &(id, cell) in self.grid.snails() {
            frame.body(id.0.into(), SNAIL, Point::from_engine(cell)).name = self.names.of(id.0);
        }
        for (member, snake) in self.snakes() {
            for (&cell, id) in snake.cells.iter().zip(snake.id.0..) {
                let kind = if id == snake.id.0 { self.kinds[member.kind].0.clone() } else { SEGMENT };
                let body = frame.body(id.into(), kind, Point::from_engine(cell));
                body.name = self.names.of(id);
                body.state = Some(member.state);
            }
        }
        if !self.members.is_empty() {
            let is_joined = |snake: &Snake| snake.cells.iter().tuple_windows().all(|(&a, &b)| self.is_beside(a, b));
            let is_whole = |(member, snake): (&Member, &Snake)| snake.cells.len() == self.kinds[member.kind].1;
            let mut cells: Vec<_> = self.held_cells().map(|cell| cell.x << 16 | cell.y).collect();
            cells.sort_unstable();
            let mut each_snake = |named, holds: &dyn Fn((&Member, &Snake)) -> bool| {
                let odd = self.snakes().find(|&snake| !holds(snake));
                give_margin(frame, named, verdict(odd.is_none()), || {
                    odd.iter().map(|(member, _)| member.id.0.into()).collect()
                });
            };
            each_snake(("length-kept", "A snake has changed its length."), &is_whole);
            each_snake(("connected", "A snake's segments are not all next to each other."), &|(_, snake)| {
                is_joined(snake)
            });
            each_snake(("energy-kept", "A snake lost energy without a Strike."), &|(member, _)| member.has_kept_energy);
            let shared = cells
                .iter()
                .tuple_windows()
                .find(|(a, b)| a == b)
                .map(|(cell, _)| Cell::new(cell >> 16, cell & 0xffff));
            let holders = || self.snakes().filter(|(_, snake)| shared.is_some_and(|cell| snake.cells.contains(&cell)));
            let once = ("cell-held-once", "Two things are on one cell.");
            if let Some(detail) = give_margin(frame, once, verdict(shared.is_none()), || {
                holders().map(|(member, _)| member.id.0.into()).collect()
            }) {
                detail.at = shared.map(Point::from_engine);
            }
        }
        for &(named, breaker) in &self.margins {
            let snakes = || breaker.iter().map(|(id, _)| id.0.into()).collect();
            if let Some(detail) = give_margin(frame, named, verdict(breaker.is_none()), snakes) {
                detail.at = breaker.map(|(_, cell)| Point::from_engine(cell));
            }
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn reorder(&mut self) -> bool {
        self.grid.reorder();
        true
    }
}

impl Pit {
    fn snakes(&self) -> impl Iterator<Item = (&Member, &Snake)> {
        self.members.iter().filter_map(|member| Some((member, self.grid.snake(member.id)?)))
    }

    fn held_cells(&self) -> impl Iterator<Item = Cell> {
        let segments = self.grid.snakes().iter().flat_map(|snake| snake.cells.iter().copied());
        segments.chain(self.grid.snails().iter().map(|snail| snail.1))
    }

    fn moved(&self, cell: Cell, step: Vector) -> Option<Cell> {
        let (cells, to) = (self.grid.rules().cells(), cell + step);
        let wrapped = || Cell::new(to.x.rem_euclid(cells.high.x + 1), to.y.rem_euclid(cells.high.y + 1));
        if cells.contains(to) { Some(to) } else { self.grid.rules().wraps().then(wrapped) }
    }

    fn beside(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        iproduct!(-1..=1, -1..=1).filter_map(move |(x, y)| self.moved(cell, Vector::new(x, y)))
    }

    fn is_beside(&self, a: Cell, b: Cell) -> bool {
        (a.x - b.x).abs().max((a.y - b.y).abs()) == 1 || self.beside(a).contains(&b)
    }

    fn spawn(&mut self, kind: &Name, at: Point) -> Option<Id> {
        let kind = self.kinds.iter().position(|known| known.0 == *kind)?;
        let id = self.grid.spawn(at.to_engine(), self.kinds[kind].1)?;
        let energy = self.grid.snake(id)?.energy;
        self.members.push(Member { id, kind, state: State::Holding, energy, has_kept_energy: true });
        Some(id)
    }

    /// Holds the Strike to what a plain search of the grid as it stood says. `None` if it had no end.
    fn strike(&mut self, id: Id, end: usize) -> Option<()> {
        let before = self.grid.snake(id).filter(|snake| end < snake.cells.len())?.clone();
        let mut held: FxHashSet<_> = self.held_cells().collect();
        for cell in before.cells.range(..=end) {
            held.remove(cell);
        }
        let result = self.grid.strike(id, end);
        let after = self.grid.snake(id)?.clone();
        if let Ok(Strike { steps, .. }) | Err(Abort::NoSavings { steps } | Abort::Blocked { steps, .. }) = result {
            let free = |&cell: &Cell| self.beside(cell).filter(|next| !held.contains(next));
            let shortest = bfs(&before.cells[end], free, |&cell| cell == before.cells[0]);
            self.note(
                ("shortest-route", "A Strike did not take the shortest route."),
                (id, before.cells[end]),
                shortest.is_some_and(|route| route.len() == steps + 1),
            );
        }
        let Ok(Strike { savings, .. }) = result else {
            self.note(
                ("abort-changes-nothing", "A Strike that was aborted changed the snake."),
                (id, before.cells[0]),
                after == before,
            );
            return None;
        };
        let ahead = std::iter::successors(Some(before.cells[0]), |&cell| self.moved(cell, before.heading));
        let ahead: Vec<_> = ahead.skip(1).take(savings).collect();
        let (swept, crossed) =
            (ahead.iter().copied().filter(|cell| !held.contains(cell)), ahead.iter().find(|cell| held.contains(cell)));
        self.note(
            ("dash-clear", "A Strike dashed over a cell that was held."),
            (id, *crossed.unwrap_or(&after.cells[0])),
            swept.eq(after.cells.iter().take(savings).rev().copied()),
        );
        self.note(
            ("strike-cost", "A Strike did not cost the energy that it should."),
            (id, after.cells[0]),
            before.energy - after.energy == self.grid.rules().strike_cost() && after.energy >= 0,
        );
        self.members.iter_mut().find(|member| member.id == id)?.energy = after.energy;
        self.dashers.push(id);
        Some(())
    }

    fn note(&mut self, named: Named, (snake, at): (Id, Cell), holds: bool) {
        let breaker = (!holds).then_some((snake, at));
        match self.next_margins.iter_mut().find(|margin| margin.0 == named) {
            Some((_, earlier)) => *earlier = earlier.or(breaker),
            None => self.next_margins.push((named, breaker)),
        }
    }
}
