//! Snakes on a grid, after CrawlCipher. A Strike straightens a loop of the body, and spends the
//! saved cells on a dash of the head.
//!
//! ```
//! use jostle_engine::snake::{Rules, Snakes};
//! use jostle_engine::{Point, Vector};
//!
//! let mut grid = Snakes::new(Rules::built_in());
//! let hairpin = [(3, 5), (3, 6), (3, 7), (2, 7), (2, 6), (2, 5), (1, 5)].map(|(x, y)| Point::new(x, y));
//! let id = grid.place(&hairpin, Vector::new(0, -1)).unwrap();
//! assert_eq!(grid.strike(id, 5)?.savings, 4);
//! assert_eq!(grid.snake(id).unwrap().cells[0], Point::new(3, 1));
//! # Ok::<(), jostle_engine::snake::Abort>(())
//! ```

mod board;
mod rules;
mod strike;

use std::collections::VecDeque;
use std::sync::Arc;

pub use rules::Rules;
pub use strike::{Abort, Obstacle, Strike};

use crate::fault::{Fault, Faults};
use crate::geometry::{Point, Vector};
use board::Board;

const NORTH: Vector = Vector::new(0, -1);

/// Names a snake or a snail. Ids rise and are never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u32);

/// A snake on the grid.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snake {
    /// Its id. As many ids as it has segments are its own, from this one up.
    pub id: Id,
    /// The head first.
    pub cells: VecDeque<Point>,
    /// One of the eight steps.
    pub heading: Vector,
    /// What it can spend on Strikes.
    pub energy: i32,
}

/// The snakes and snails on one grid. A clone is a snapshot.
#[derive(Clone, Debug)]
pub struct Snakes {
    rules: Arc<Rules>,
    faults: Faults,
    next_id: u32,
    snakes: Vec<Snake>,
    snails: Vec<(Id, Point)>,
    board: Board,
    /// The free cells that heads want in this tick, with the snakes' places. Empty between ticks.
    wishes: Vec<(Point, usize)>,
}

impl Snakes {
    /// A grid with its snails and no snake.
    pub fn new(rules: Arc<Rules>) -> Self {
        Self::with_faults(rules, Faults::default())
    }

    /// The same, with bugs planted.
    pub fn with_faults(rules: Arc<Rules>, faults: Faults) -> Self {
        let (board, (next_id, snakes, snails, wishes)) = (Board::new(rules.cells()), Default::default());
        let mut grid = Self { rules: rules.clone(), faults, next_id, snakes, snails, board, wishes };
        let snails = rules.settings.snails.iter().map(|&[x, y]| Point::new(x, y));
        for cell in snails.filter(|&cell| rules.cells().contains(cell)) {
            grid.add_snail(cell);
        }
        grid
    }

    /// Makes a straight snake that heads north. `None` where it does not fit.
    pub fn spawn(&mut self, head: Point, length: usize) -> Option<Id> {
        let head = self.rules.cell(head).filter(|_| length <= self.rules.settings.height as usize)?;
        self.place(&(0..length as i32).map(|place| head + Vector::new(0, place)).collect::<Vec<_>>(), NORTH)
    }

    /// Makes a snake of any shape, head first. `None` unless the cells are free, distinct and joined.
    pub fn place(&mut self, cells: &[Point], heading: Vector) -> Option<Id> {
        let cells: Vec<_> = cells.iter().map(|&cell| self.rules.cell(cell)).collect::<Option<_>>()?;
        let is_joined = cells.windows(2).all(|pair| self.rules.steps(pair[0] - pair[1], self.rules.wraps()) == 1);
        let id = (is_joined && !cells.is_empty()).then(|| self.claim(&cells))??;
        let (heading, energy) = (eight_way(heading).unwrap_or(NORTH), self.rules.settings.first_energy);
        self.snakes.push(Snake { id, cells: cells.into(), heading, energy });
        Some(id)
    }

    /// Makes a snail, which is an obstacle. `None` unless the cell is free.
    pub fn add_snail(&mut self, cell: Point) -> Option<Id> {
        let cell = self.rules.cell(cell)?;
        self.claim(&[cell]).inspect(|&id| self.snails.push((id, cell)))
    }

    /// Takes all of `cells`, and an id for each, or nothing.
    fn claim(&mut self, cells: &[Point]) -> Option<Id> {
        let next_id = self.next_id.checked_add(cells.len() as u32)?;
        for (taken, cell) in cells.iter().enumerate() {
            if self.board.is_held(*cell) {
                self.board.set(&cells[..taken], false);
                return None;
            }
            self.board.set([cell], true);
        }
        Some(Id(std::mem::replace(&mut self.next_id, next_id)))
    }

    /// Turns a snake to the nearest of the eight ways. Zero keeps its heading. False if it is gone.
    pub fn steer(&mut self, id: Id, toward: Vector) -> bool {
        let snake = self.snakes.iter_mut().find(|snake| snake.id == id);
        snake.map(|snake| snake.heading = eight_way(toward).unwrap_or(snake.heading)).is_some()
    }

    /// Takes a snake or a snail out. False if there is none with this id.
    pub fn remove(&mut self, id: Id) -> bool {
        let snake = self.snakes.extract_if(.., |snake| snake.id == id).flat_map(|snake| snake.cells);
        let cells: Vec<_> =
            snake.chain(self.snails.extract_if(.., |snail| snail.0 == id).map(|snail| snail.1)).collect();
        self.board.set(&cells, false);
        !cells.is_empty()
    }

    /// Stores the snakes in another order. This changes nothing on the grid, and exists to test that.
    pub fn reorder(&mut self) {
        self.snakes.reverse();
    }

    /// Plays one tick. A snake waits if the cell ahead is held, or if another head wants it too.
    #[inline(never)] // A debugger stops here.
    pub fn step(&mut self) {
        let ahead = self.snakes.iter().map(|snake| self.rules.cell(snake.cells[0] + snake.heading)).zip(0..);
        let is_last = |cell| self.snakes.iter().any(|snake| snake.cells.back() == Some(&cell));
        let is_free = |&cell: &Point| !self.board.is_held(cell) || self.faults.has(Fault::TailChase) && is_last(cell);
        self.wishes.extend(ahead.filter_map(|(cell, place)| Some((cell.filter(is_free)?, place))));
        self.wishes.sort_unstable();
        let is_alone = |rivals: &&[_]| rivals.len() == 1 || self.faults.has(Fault::ThirdHead) && rivals.len() != 2;
        for &(cell, place) in self.wishes.chunk_by(|a, b| a.0 == b.0).filter(is_alone).flatten() {
            let snake = &mut self.snakes[place];
            self.board.set(&snake.cells.pop_back(), false);
            self.board.set([&cell], true);
            snake.cells.push_front(cell);
            snake.energy = snake.energy.max((snake.energy + 1).min(self.rules.settings.most_energy));
        }
        self.wishes.clear();
        self.assert_board_agrees();
    }

    /// Steps and Strikes ask only the board whether a cell is free.
    #[inline]
    fn assert_board_agrees(&self) {
        if self.faults.allow_assertions() {
            let cells =
                self.snakes.iter().flat_map(|snake| &snake.cells).chain(self.snails.iter().map(|snail| &snail.1));
            assert!(cells.clone().all(|&cell| self.board.is_held(cell)), "a cell that is taken is free on the board");
            assert_eq!(cells.count(), self.board.held_count(), "a cell is taken twice, or held by nothing");
        }
    }

    /// The grid and parameters that it plays by.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Every snake, by rising id unless [`reorder`](Self::reorder) was called.
    pub fn snakes(&self) -> &[Snake] {
        &self.snakes
    }

    /// The snake with this id.
    pub fn snake(&self, id: Id) -> Option<&Snake> {
        self.snakes.iter().find(|snake| snake.id == id)
    }

    /// Every snail, with its cell.
    pub fn snails(&self) -> &[(Id, Point)] {
        &self.snails
    }
}

fn eight_way(toward: Vector) -> Option<Vector> {
    // 29/70 is the tangent of 22.5°.
    let part = |own: i32, other: i32| own.signum() * i32::from(i64::from(own).abs() * 70 > i64::from(other).abs() * 29);
    Some(Vector::new(part(toward.x, toward.y), part(toward.y, toward.x))).filter(|&step| step != Vector::ZERO)
}
