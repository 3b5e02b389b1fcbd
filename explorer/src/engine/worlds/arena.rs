//! The arena, and its own invariants.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use jostle_engine::Faults;
use jostle_engine::arena::{self, Arena, BodyId, Layer, Rules, Team};

use super::{Names, give_margin, source, verdict};
use crate::engine::{Frame, Kind, Mirror, Options, Rect, Shape, Simulation, Solid, Source, State, World};
use crate::scenario::{Action, Name, Point, Verb};

const CROWD_LIMIT: usize = 64;

// A group spawned on one point: for five barbarians, under 3000 wide and 2520 apart on average.
const LARGEST_GROUP: usize = 5;
const GROUP_WIDTH_RADII: f64 = 6.0;
const GROUP_SPACING_RADII: f64 = 5.04;

pub(super) fn open(options: &Options, faults: Faults) -> Result<Source> {
    let rules = options.data.as_deref().map_or(Ok(Rules::built_in()), Rules::load)?;
    let arena = Arena::with_faults(rules.clone(), faults);
    let mut names = Names::default();
    for body in arena.bodies() {
        names.give(body.id().0, body.tower_name(&rules).map(Name::from).as_ref());
    }
    let kinds = rules.kinds().map(|(_, kind)| kind.name.as_str().into()).collect();
    let start = Match { arena, names, kinds, last_spawned: None, ids_rise: true, group: Vec::new() };
    let mut source = source(start, options, rules.fingerprint());
    source.notes = rules.notes().into();
    Ok(source)
}

#[derive(Clone)]
struct Match {
    arena: Arena,
    names: Names,
    kinds: Arc<[Name]>,
    last_spawned: Option<BodyId>,
    ids_rise: bool,
    /// The only troops so far, while they are of one kind and came on one point.
    group: Vec<arena::Body>,
}

fn layer_name(layer: Layer) -> Name {
    Name::new_static(match layer {
        Layer::Ground => "ground",
        Layer::Air => "air",
        Layer::Jump => "jump",
    })
}

impl Simulation for Match {
    fn world(&self) -> World {
        let rules = self.arena.rules();
        let verbs = [Verb::Spawn, Verb::Remove, Verb::Push];
        let water =
            |&rect| Solid { blocks: Some(vec!["ground".into()]), ..Shape::Rect(Rect::from_engine(rect)).into() };
        let kind = |kind: &arena::Kind| Kind {
            layer: layer_name(kind.layer),
            spawn: !kind.is_tower,
            ..Kind::new(kind.radius.into(), kind.speed.into())
        };
        World {
            solids: rules.layout().waters().iter().map(water).collect(),
            kinds: rules.kinds().map(|(id, parameters)| (self.kinds[id.index()].clone(), kind(parameters))).collect(),
            teams: 2,
            relocates: true,
            crowd_limit: Some(CROWD_LIMIT),
            mirror: Some(Mirror::FlipY),
            ..World::new("arena", Rect::from_engine(rules.layout().bounds()), &verbs)
        }
    }

    fn apply(&mut self, action: &Action) -> bool {
        let id = action.body().and_then(|name| self.names.id(name)).map(BodyId);
        match action {
            Action::Spawn { kind, team, at, name } => self.spawn(kind, *team, *at, name.as_ref()).is_some(),
            Action::Remove { .. } => id.is_some_and(|id| self.arena.remove(id).is_ok()),
            Action::Push { by, .. } => id.is_some_and(|id| self.arena.push(id, by.to_engine_vector()).is_ok()),
            _ => false,
        }
    }

    fn step(&mut self) {
        self.arena.step();
        if !self.group.is_empty() && !self.group_is_left_alone() {
            self.group.clear();
        }
    }

    fn show(&self, frame: &mut Frame) {
        self.show_again(frame);
    }

    fn show_again(&self, frame: &mut Frame) {
        let (mut least_hp, mut unexplained_hp) = (i32::MAX, 0);
        for (place, body) in self.arena.bodies().iter().enumerate() {
            if frame.bodies.get(place).is_none_or(|shown| shown.id != i64::from(body.id().0)) {
                frame.bodies.truncate(place);
                self.introduce(body, frame);
            }
            let (shown, kind) = (&mut frame.bodies[place], self.arena.rules().kind(body.kind()));
            shown.at = Point::from_engine(body.at());
            shown.hp = Some(body.hp().into());
            shown.goal = body.goal().map(Point::from_engine);
            shown.speed = (body.speed() != kind.speed).then(|| body.speed().into());
            shown.layer = (body.layer() != kind.layer).then(|| layer_name(body.layer()));
            shown.state = Some(match body.state() {
                arena::State::Ghost => State::Ghost,
                arena::State::Holding => State::Holding,
                arena::State::Moving => State::Moving,
                arena::State::Forced => State::Forced,
            });
            least_hp = least_hp.min(body.hp());
            unexplained_hp |= kind.hp - body.damage_taken() - body.hp();
        }
        frame.bodies.truncate(self.arena.bodies().len());
        let ids = |is: &dyn Fn(&arena::Body) -> bool| {
            self.arena.bodies().iter().filter(|body| is(body)).map(|body| body.id().0.into()).collect()
        };
        let has_odd_hp =
            |body: &arena::Body| self.arena.rules().kind(body.kind()).hp - body.damage_taken() != body.hp();
        let hits = ("hits-only", "A body's hit points changed by more than the hits that it took.");
        give_margin(frame, hits, verdict(unexplained_hp == 0), || ids(&has_odd_hp));
        let dead = ("dead-leave", "A body with no hit points is still there.");
        give_margin(frame, dead, verdict(least_hp > 0), || ids(&|body| body.hp() <= 0));
        let rising = ("ids-rise", "A new body got an id that was not above all earlier ones.");
        give_margin(frame, rising, verdict(self.ids_rise), || ids(&|body| Some(body.id()) == self.last_spawned));
        if self.group.len() > 1 {
            let group = ("group-together", "Troops that were put on one point have spread out on their march.");
            give_margin(frame, group, self.group_margin(), || {
                self.group.iter().map(|body| body.id().0.into()).collect()
            });
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn reorder(&mut self) -> bool {
        self.arena.reorder();
        true
    }

    fn is_over(&self) -> bool {
        self.arena.outcome().is_some()
    }
}

impl Match {
    /// Adds what never changes about a body.
    #[cold]
    fn introduce(&self, body: &arena::Body, frame: &mut Frame) {
        let shown = frame.body(body.id().0.into(), self.kinds[body.kind().index()].clone(), Point::ZERO);
        shown.name = self.names.of(body.id().0);
        shown.team = Some(body.team().index() as u32);
    }

    fn spawn(&mut self, kind: &str, team: u32, at: Point, name: Option<&Name>) -> Option<()> {
        let (kind, team) = (self.arena.rules().kind_named(kind)?, *Team::BOTH.get(team as usize)?);
        let id = self.arena.spawn(kind, team, at.to_engine()).ok()?;
        let body = *self.arena.bodies().last()?;
        let joins = |first: &arena::Body| (first.kind(), first.team(), first.at()) == (kind, team, body.at());
        let is_with_group = self.group.first().map_or(self.last_spawned.is_none(), joins);
        if is_with_group && self.arena.tick() == 0 && self.group.len() < LARGEST_GROUP && !body.is_fixed() {
            self.group.push(body);
        } else {
            self.group.clear();
        }
        self.ids_rise &= self.last_spawned.replace(id) < Some(id) && body.id() == id;
        self.names.give(id.0, name);
        Some(())
    }

    /// Two towers, two bridges or a tower in the way rightly split a group, so it counts as left
    /// alone only while all march on one goal by one bridge, over open ground.
    fn group_is_left_alone(&self) -> bool {
        let (arena, layout) = (&self.arena, self.arena.rules().layout());
        let room = GROUP_WIDTH_RADII * f64::from(arena.rules().kind(self.group[0].kind()).radius);
        let Some(first) = arena.body(self.group[0].id()) else { return false };
        self.group.iter().all(|member| {
            arena.body(member.id()).is_some_and(|body| {
                let at = body.at();
                let is_far = |point| Point::from_engine(point).distance(Point::from_engine(at)) > room;
                matches!(body.state(), arena::State::Ghost | arena::State::Moving)
                    && (body.goal(), body.bridge()) == (first.goal(), first.bridge())
                    && layout.waters().iter().all(|water| is_far(water.nearest(at)))
                    && arena.bodies().iter().all(|other| !other.is_fixed() || is_far(other.at()))
            })
        })
    }

    fn group_margin(&self) -> f64 {
        let radius = f64::from(self.arena.rules().kind(self.group[0].kind()).radius);
        let places = self.group.iter().filter_map(|member| self.arena.body(member.id()));
        let lines = places.map(|body| Point::from_engine(body.at())).array_combinations().map(|[a, b]| a - b);
        let (width, sum, count) = lines.fold((0.0, 0.0, 0.0), |(width, sum, count), line| {
            (line.x.abs().max(width), sum + line.length(), count + 1.0)
        });
        1.0 - f64::max(width / GROUP_WIDTH_RADII, sum / count / GROUP_SPACING_RADII) / radius
    }
}
