//! `trapped` and `unreached`, which are shown by a search that runs out of new places.

use anyhow::Result;

use super::agenda::Agenda;
use super::archive::Archive;
use super::state::{Keep, PlayerSearch, is_safe};
use crate::checks::{Invariant, Violation};
use crate::engine::{Expectation, Rect, Runner};
use crate::frames::Track;
use crate::math::{Vec2, Vec3};
use crate::scenario::{Name, Scenario};
use crate::search::{Edge, Failure, SearchSpace, Tree};

/// On open ground, a body is free once it is this many cells from where it was.
const FREE_CELLS: f64 = 3.0;

/// A search for a way out.
pub(super) struct Escape {
    start: Vec3,
    /// It began in a component that is not known to be safe, so any that is will do.
    is_enclosed: bool,
    side: f64,
    has_left: bool,
}

impl Escape {
    /// A run rightly ends in a `fatal` or a `reached` region, and a fall is another finding.
    pub fn watch(&mut self, space: &SearchSpace, body: &Track) {
        let mut goals = space.world().regions_that(Expectation::Reached);
        self.has_left |= body.is_finished
            || body.has_fallen_out
            || goals.any(|(_, region)| body.has_met(&space.config.world_index, region));
    }

    /// Notes that it stands at `feet`, perhaps in a safe component. Says whether it is out.
    pub fn arrive(&mut self, safe_component: Option<usize>, feet: Vec3) -> bool {
        self.has_left |=
            safe_component.is_some() && (self.is_enclosed || feet.distance(self.start) > FREE_CELLS * self.side);
        self.has_left
    }
}

impl PlayerSearch<'_, '_> {
    pub fn check_suspects(&mut self) {
        while let Some(vertex) = self.suspects.pop() {
            let component = self.archive.vertices[vertex].node.map(|node| self.ground.component(node));
            if !self.space.config.applies(Invariant::Trapped) {
                continue;
            } else if component.is_some_and(|component| is_safe(self.space, self.player, &self.safe, component)) {
                self.tree.stats.results.record(Invariant::Trapped, None);
                continue;
            }
            self.start_from(Some(vertex));
            self.check_trap();
        }
    }

    /// Searches for a way out from the cursor, and reports that there is none.
    pub fn check_trap(&mut self) {
        self.cursor.keep = Keep::Nothing;
        self.come_to_rest();
        if self.cursor.is_stopped || !self.space.config.applies(Invariant::Trapped) {
            return;
        }
        let scenario = self.scenario();
        match self.find_trap() {
            Some(violation) => self.report(Invariant::Trapped, scenario, violation),
            None if self.is_spent() => self.tree.stats.results.tally(Invariant::Trapped).given_up += 1,
            None => self.tree.stats.results.record(Invariant::Trapped, None),
        }
    }

    fn come_to_rest(&mut self) {
        self.head(Vec2::ZERO, 0.0);
        self.play(1);
        for _ in 0..16 {
            if self.body().is_some_and(|body| !body.keeps_height()) {
                self.play(self.player.cell_ticks);
            }
        }
    }

    fn report(&mut self, invariant: Invariant, scenario: Scenario, violation: Violation) {
        let (stats, end) = (&mut self.tree.stats, (&self.cursor.run.checker.scene, &scenario.events[..]));
        let failures = self.space.edge_failures(std::slice::from_ref(&violation), end, &[]);
        stats.results.record_margins(invariant, 1, violation.margin);
        // The edge that led here may have been drawn already, so the verdict gets one of its own.
        stats.edges.push(Edge {
            parent: None,
            events: scenario.events.clone(),
            ticks: scenario.ticks,
            path: Vec::new(),
            failures,
        });
        self.failures.push(Failure { edge: Some(stats.edges.len() - 1), ..Failure::new(scenario, violation) });
    }

    fn rect_round(&self, [low, high]: [Vec3; 2]) -> Rect {
        Rect::new(self.space.axes.to_engine(low), self.space.axes.to_engine(high))
            .grown(self.walkable.profile.radius / 2.0)
    }

    /// Runs a search of its own from the cursor, with another archive.
    fn find_trap(&mut self) -> Option<Violation> {
        let (scene, feet, node) = (self.cursor.run.checker.scene.clone(), self.cursor.feet, self.cursor.node);
        let component = node
            .map(|node| self.ground.component(node))
            .filter(|&own| !is_safe(self.space, self.player, &self.safe, own));
        let ground_reached = self.player.reachable_nodes(self.space).max(self.archive.places);
        let ground_reached =
            if self.ground.node_count() == 0 { self.space.coverage.cell_count() } else { ground_reached };
        let outer_archive = std::mem::replace(&mut self.archive, Archive::new(self.ground));
        let outer_agenda = std::mem::replace(&mut self.agenda, Agenda::new(self.ground, self.player.cell_ticks));
        let outer_ticks = std::mem::take(&mut self.fruitless_ticks);
        self.escape =
            Some(Escape { start: feet, is_enclosed: component.is_some(), side: self.ground.side, has_left: false });
        self.cursor.origin = None;
        self.store(None);
        self.archive.visit(feet, node);
        if let Some(node) = node {
            self.enter(node);
        }
        // Even a body that cannot move at all has the nodes round it.
        let most = (self.space.config.limits.trapped_share * ground_reached as f64).max(self.archive.places as f64);
        let is_free = |search: &Self| {
            search.escape.as_ref().is_some_and(|escape| escape.has_left) || search.archive.places as f64 > most
        };
        let is_home = |search: &Self| {
            feet.distance(search.player.start) > search.ground.side
                && search.cursor.feet.distance(search.player.start) < search.ground.side
        };
        let mut is_out = false;
        while !is_out && !self.is_spent() && !self.is_exhausted() {
            self.excursion();
            is_out = is_free(self) || is_home(self);
        }
        let extent = self.rect_round(self.archive.extent);
        self.archive = outer_archive;
        self.agenda = outer_agenda;
        self.fruitless_ticks = outer_ticks;
        self.escape = None;
        self.cursor.is_stopped = true;
        self.safe.extend(component.filter(|_| is_out));
        let body = scene.named(&self.player.name).filter(|_| !is_out && !self.is_spent())?;
        Some(self.space.config.trapped(&scene, body, extent))
    }

    fn try_kept_routes(&mut self) {
        for route in &self.space.kept_routes {
            if !self.goals.is_empty() {
                self.replay(route, Keep::Nothing);
            }
        }
    }

    /// Reports the nearest approach to each region that is still not reached.
    pub fn judge_goals(&mut self) {
        self.try_kept_routes();
        for (name, region) in self.goals.clone() {
            let violation = self.approach(name, region).filter(|_| self.space.config.applies(Invariant::Unreached));
            if self.goals.iter().any(|goal| goal.0 == name) && !self.is_spent() {
                self.goals.retain(|goal| goal.0 != name);
                self.tree.stats.unreached.push(name.clone());
                match violation {
                    Some(violation) => self.report(Invariant::Unreached, self.scenario(), violation),
                    None => self.tree.stats.results.tally(Invariant::Unreached).given_up += 1,
                }
            }
        }
    }

    fn approach(&mut self, name: &Name, region: Rect) -> Option<Violation> {
        let (axes, half_height) = (self.space.axes, self.walkable.profile.height / 2.0);
        let distance = |feet: Vec3| {
            let centre = axes.to_engine(feet + Vec3::Z * half_height);
            region.nearest(centre).distance(centre)
        };
        if !self.archive.nearest_reached(distance).is_some_and(|node| self.travel(node)) {
            let world_index = &self.space.config.world_index;
            let feet = |vertex: &usize| {
                Some(self.archive.vertices[*vertex].checker.as_ref()?.scene.named(&self.player.name)?.feet(world_index))
            };
            let gap = |vertex: &usize| feet(vertex).map_or(f64::INFINITY, distance);
            self.start_from((0..self.archive.vertices.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))));
        }
        self.cursor.keep = Keep::Nothing;
        self.come_to_rest();
        let extent = self.rect_round([self.cursor.feet; 2]);
        self.space.config.unreached(&self.cursor.run.checker.scene, self.body()?, name, extent)
    }

    /// The search ended before it ran out of new places.
    pub fn give_up_goals(&mut self) {
        self.tree.stats.results.tally(Invariant::Unreached).given_up += self.goals.len() as u64;
    }
}

/// Does `work` in a search that is no part of a run. `None` if the world has no player.
fn with_search<T>(
    runner: &mut Runner,
    space: &SearchSpace,
    work: impl FnOnce(&mut PlayerSearch) -> Option<T>,
) -> Result<Option<T>> {
    let Some(player) = &space.player else { return Ok(None) };
    runner.with_own_cache(|runner| {
        let mut tree = Tree::new(space, 0, 0, 0);
        let mut search = PlayerSearch::new(&mut tree, runner, player, &|| false);
        search.note_start();
        let result = work(&mut search);
        search.error.map_or(Ok(result), Err)
    })
}

/// Plays the route of a `trapped` or `unreached` finding, and then searches as it was found. With `trusts_search`, a
/// search of the whole level has just been made, and is not made again.
pub(crate) fn search_again(
    runner: &mut Runner,
    space: &SearchSpace,
    (scenario, wanted): (&Scenario, &Violation),
    trusts_search: bool,
) -> Result<Option<Violation>> {
    with_search(runner, space, |search| {
        search.goals.retain(|goal| *goal.0 == wanted.cause);
        search.replay(scenario, Keep::Nothing);
        if wanted.is(Invariant::Trapped) {
            search.settle();
            let is_judged = !search.cursor.is_stopped && search.body().is_some_and(|body| !body.is_displaced);
            return is_judged
                .then(|| search.find_trap())?
                .map(|seen| Violation { tick: seen.tick.min(scenario.ticks), ..seen });
        }
        let extent = search.rect_round([search.cursor.feet; 2]);
        let violation = space.config.unreached(&search.cursor.run.checker.scene, search.body()?, &wanted.cause, extent);
        if !trusts_search {
            search.try_kept_routes();
            search.begin();
            for playthrough in &space.playthroughs {
                search.replay(playthrough, Keep::All);
            }
            while !search.goals.is_empty()
                && !search.is_spent()
                && !search.archive.vertices.is_empty()
                && !search.is_exhausted()
            {
                search.excursion();
                search.failures.clear();
            }
        }
        violation.filter(|_| !search.goals.is_empty())
    })
}

/// `prefix`, and then a short walk to the feet `target`.
pub(crate) fn reroute(
    runner: &mut Runner,
    space: &SearchSpace,
    prefix: &Scenario,
    target: Vec3,
) -> Result<Option<Scenario>> {
    with_search(runner, space, |search| {
        search.replay(prefix, Keep::Nothing);
        let goal = search.ground.locate(&search.walkable, target)?;
        let start = search.ground.locate(&search.walkable, search.cursor.feet)?;
        search.cursor.node = Some(start);
        let mut path = search.archive.path_to_nearest(start, u32::MAX, |node| node == goal)?;
        path.pop();
        (search.follow(&path) && search.go(target, 0.0, search.player.cell_ticks)).then(|| search.scenario())
    })
}
