//! Crowns, elixir and the end of the match.

use super::rules::{Clock, KindId};
use super::{Arena, Body, BodyId, Refusal, Team};
use crate::geometry::Point;

/// How a match ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// This team won.
    Won(Team),
    /// Neither did.
    Draw,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    crowns: [i32; 2],
    has_king: [bool; 2],
    /// Counted in ticks of income at the single rate.
    pub savings: [i32; 2],
    pub outcome: Option<Outcome>,
}

impl Score {
    pub fn new(clock: &Clock) -> Self {
        let savings = [clock.first_elixir * clock.elixir_ticks; 2];
        Self { crowns: [0; 2], has_king: [true; 2], savings, outcome: None }
    }
}

impl Outcome {
    fn by<T: Ord>([south, north]: [T; 2]) -> Self {
        match south.cmp(&north) {
            std::cmp::Ordering::Greater => Self::Won(Team::South),
            std::cmp::Ordering::Less => Self::Won(Team::North),
            std::cmp::Ordering::Equal => Self::Draw,
        }
    }
}

impl Arena {
    /// How the match ended, once it has.
    pub fn outcome(&self) -> Option<Outcome> {
        self.score.outcome
    }

    /// The princess towers that `team` has taken.
    pub fn crowns(&self, team: Team) -> i32 {
        self.score.crowns[team.index()]
    }

    /// The whole elixir that `team` can spend.
    pub fn elixir(&self, team: Team) -> i32 {
        self.score.savings[team.index()] / self.rules.clock.elixir_ticks
    }

    /// Pays for a card and [spawns](Self::spawn) it. A refused card costs nothing.
    pub fn play(&mut self, kind: KindId, team: Team, at: Point) -> Result<BodyId, Refusal> {
        let cost = self.rules.kind(kind).elixir.ok_or(Refusal::WrongKind)?;
        if cost > self.elixir(team) {
            return Err(Refusal::TooLittleElixir);
        }
        let id = self.spawn(kind, team, at)?;
        self.score.savings[team.index()] -= cost * self.rules.clock.elixir_ticks;
        Ok(id)
    }

    pub(super) fn count_crown(&mut self, fallen: &Body) {
        if fallen.is_king(&self.rules) {
            self.score.has_king[fallen.team.index()] = false;
        } else if fallen.tower.is_some() {
            self.score.crowns[fallen.team.enemy().index()] += 1;
            for body in self.bodies.iter_mut().filter(|body| body.team == fallen.team) {
                body.asleep = false;
            }
        }
    }

    pub(super) fn keep_score(&mut self) {
        let (clock, score) = (&self.rules.clock, &mut self.score);
        let income =
            1 + i32::from(self.tick > clock.double_elixir_tick) + i32::from(self.tick > clock.triple_elixir_tick);
        score.savings = score.savings.map(|savings| (savings + income).min(clock.most_elixir * clock.elixir_ticks));
        if score.has_king != [true; 2] {
            score.outcome = Some(Outcome::by(score.has_king));
        } else if self.tick >= clock.overtime_tick && score.crowns[0] != score.crowns[1] {
            score.outcome = Some(Outcome::by(score.crowns));
        } else if self.tick >= clock.last_tick {
            let king = |team| self.bodies.iter().find(|body| body.team == team && body.is_king(&self.rules));
            score.outcome = Some(Outcome::by(Team::BOTH.map(|team| king(team).map(Body::hp))));
        }
    }
}
