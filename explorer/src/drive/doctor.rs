//! Tries an adapter on small scenarios, each of which tests one promise of the protocol.

use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};

use super::doctor_live::{self as live, Diagnosis};
use crate::checks::{CheckResults, Checker};
use crate::engine::{Body, Checks, Ending, Frame, Request, Runner, Source, State};
use crate::math::Vec2;
use crate::scenario::{Action, Event, Name, Verb};
use crate::search::{SearchSpace, Strategy};

/// Long enough for any engine's body to deploy and set off.
const TICKS: u32 = 120;
const TEST_BODY: Name = Name::new_static("probe");

/// Its length, the states at its two ends, and the body after it.
type Step<'a> = (f64, [State; 2], &'a Body);

struct Doctor {
    runner: Runner,
    space: SearchSpace,
    diagnoses: Vec<Diagnosis>,
}

/// An error is a fault so early that nothing more can be tried.
pub(crate) fn diagnose(source: &Source) -> Result<Vec<Diagnosis>> {
    let mut runner = source.isolated().start()?;
    let space = SearchSpace::new(&mut runner, &Checks::new(), Strategy::Random)?;
    let mut doctor = Doctor { runner, space, diagnoses: Vec::new() };
    doctor.check("it prints frames 0 to `ticks`, then an end line", |doctor| doctor.play(&[], 0).map(drop));
    let world = doctor.space.config.world().clone();
    let (mut test_body, mut kinds) = (
        None,
        world.kinds.iter().enumerate().filter(|(_, (_, kind))| kind.spawn && world.takes(Verb::Spawn)).peekable(),
    );
    if kinds.peek().is_none() {
        let mobile = |body: &&Body| world.kinds.get(&body.kind).is_some_and(|kind| !kind.is_fixed());
        test_body = doctor
            .space
            .first_frame
            .bodies
            .iter()
            .filter(mobile)
            .find_map(|body| Some((body.name.clone()?, Vec::new())));
    }
    for (place, (name, kind)) in kinds {
        doctor.check(&format!("`spawn` makes a named {name}"), |doctor| {
            let spawn = doctor.spawn(place)?;
            test_body = test_body.take().or((!kind.is_fixed()).then_some((TEST_BODY, vec![spawn])));
            Ok(())
        });
    }
    doctor.check("there is a mobile body with a name", |_| {
        test_body.as_ref().map(drop).context("none could be had, so no event can reach one")
    });
    if let Some((name, setup)) = test_body {
        doctor.check_with(&name, &setup);
    }
    Ok(doctor.diagnoses)
}

fn named<'a>(frame: &'a Frame, name: &Name) -> Option<&'a Body> {
    frame.bodies.iter().find(|body| body.name.as_ref() == Some(name))
}

fn bodies(frames: &[Frame]) -> impl Iterator<Item = &Vec<Body>> {
    frames.iter().map(|frame| &frame.bodies)
}

impl Doctor {
    fn check(&mut self, promise: &str, test: impl FnOnce(&mut Self) -> Result<()>) {
        let result = test(self);
        self.diagnoses.push(Diagnosis::new(promise, result));
    }

    fn play(&mut self, events: &[Event], from: u32) -> Result<Vec<Frame>> {
        let (mut frames, config) = (Vec::new(), &self.space.config);
        let request = Request { from, ..Request::new(events, TICKS) };
        let ending = self.runner.play(request, &mut |frame| {
            frames.push(frame.clone());
            ControlFlow::Continue(())
        })?;
        let due = from as usize + frames.len();
        match ending {
            Ending::Crash(crash) | Ending::Lost(crash) => bail!("the engine {}: {}", crash.how, crash.text),
            Ending::Hang(_) => bail!("nothing came where frame {due} or the end line was due; is the output flushed?"),
            Ending::Over if due < 2 => bail!("it ended before frame {due}, and {TICKS} ticks were asked for"),
            Ending::Over | Ending::Finished => {}
        }
        let mut checker = Checker::default();
        for frame in &frames {
            checker
                .check(config, frame, &mut CheckResults::default())
                .with_context(|| format!("frame {}", frame.tick))?;
        }
        Ok(frames)
    }

    /// An engine may refuse a spawn, so several places are tried.
    fn spawn(&mut self, kind: usize) -> Result<Event> {
        let (world, mut fault) = (self.space.config.world().clone(), "the world line leaves it no place".to_owned());
        let name = self.space.config.world_index.kinds[kind].name.clone();
        for [x, y] in [[0.4, 0.3], [0.3, 0.6], [0.62, 0.41], [0.5, 0.5], [0.15, 0.2], [0.8, 0.85]] {
            let team = world.spawn_areas.first().and_then(|area| area.team).unwrap_or(0);
            let Some(at) = self.space.spawn_point(kind, team, self.space.spread(x, y)) else { continue };
            let event =
                Event { tick: 0, action: Action::Spawn { kind: name.clone(), team, at, name: Some(TEST_BODY) } };
            let frames = self.play(std::slice::from_ref(&event), 0)?;
            let [before, after] = [&frames[0], &frames[1]].map(|frame| frame.bodies.len());
            ensure!(
                named(&frames[0], &TEST_BODY).is_none(),
                "it is already in frame 0, which must be the world before any event"
            );
            let reach = 8.0 * world.kinds[kind].radius + world.kinds[kind].speed;
            fault = match named(&frames[1], &TEST_BODY) {
                Some(body) if body.kind != name => format!("it shows as a `{}`", body.kind),
                Some(body) if body.at.distance(at) > reach && world.spawn_areas.is_empty() => {
                    format!("spawned at {at}, it shows at {}; are both in the units of the bounds?", body.at)
                }
                Some(_) => return Ok(event),
                None if frames.iter().any(|frame| named(frame, &TEST_BODY).is_some()) => {
                    "it is not in frame 1, only in later ones".into()
                }
                None if after > before => bail!("the new body does not carry the event's `name`"),
                None => format!("no body appeared in frame 1, at {at} or at five other places"),
            };
        }
        bail!(fault)
    }

    fn check_with(&mut self, body: &Name, setup: &[Event]) {
        let with = |tick, action| [setup, &[Event { tick, action }]].concat();
        let Ok(plain) = self.play(setup, 0) else { return };
        let (world, half) = (self.space.config.world().clone(), TICKS * 2 / 3);
        self.check("each scenario starts afresh, and gives the same frames again", |doctor| {
            ensure!(
                plain[0].bodies == doctor.space.first_frame.bodies,
                "frame 0 differs from that of the first scenario"
            );
            let again = doctor.play(setup, 0)?;
            let differs = bodies(&plain).zip(bodies(&again)).position(|(a, b)| a != b);
            differs.map_or(Ok(()), |tick| bail!("frame {tick} differs the second time; is an id or a seed left over?"))
        });
        self.check("`from` skips frames, and changes none", |doctor| {
            let late = doctor.play(setup, half)?;
            ensure!(
                bodies(&late).eq(bodies(&plain).skip(half as usize)),
                "with `from` {half}, the frames differ from the whole run's"
            );
            Ok(())
        });
        let Some(at) = plain.get(half as usize).and_then(|frame| named(frame, body)).map(|body| body.at) else {
            return;
        };
        let kind =
            named(&plain[half as usize], body).and_then(|body| world.kinds.get_index_of(&body.kind)).unwrap_or(0);
        let feet = self.space.config.world_index.feet_at(kind, at);
        let way = ((self.space.bounds.centre() - Vec2::of(feet)).unit() + Vec2::new(0.3, 0.2)).unit()
            * (4.0 * self.space.radius);
        let (to, way, body) =
            (self.space.goal_point(kind, feet + way.at_height(0.0)), self.space.level_vector(way), || body.clone());
        let actions = [
            Action::Remove { body: body() },
            Action::Push { body: body(), by: way },
            Action::Goto { body: body(), to },
            Action::Steer { body: body(), toward: way },
        ];
        let actions: Vec<_> = actions.into_iter().filter(|action| world.takes(action.verb())).collect();
        let orders = actions.iter().filter(|action| action.verb() != Verb::Remove);
        let orders = [1, TICKS / 2]
            .into_iter()
            .flat_map(|tick| orders.clone().map(move |action| Event { tick, action: action.clone() }));
        let busy: Vec<_> = setup.iter().cloned().chain(orders).collect();
        self.diagnoses.extend(live::diagnose(&mut self.runner, &busy, TICKS));
        for action in actions {
            let verb = action.verb().name();
            self.check(&format!("`{verb}` acts in the step after its tick"), |doctor| {
                let frames = doctor.play(&with(half, action.clone()), 0)?;
                let differs =
                    bodies(&frames).zip(bodies(&plain)).position(|(a, b)| a != b).context("it changed no frame")?;
                ensure!(
                    differs > half as usize,
                    "an event of tick {half} changed frame {differs}, and may first show in frame {}",
                    half + 1
                );
                doctor.check_effect(&action, &frames[half as usize..])
            });
            let mut astray = action.clone();
            if let Some(body) = astray.body_mut() {
                *body = "nobody".into();
            }
            self.check(&format!("`{verb}` does nothing to a body that is not there"), |doctor| {
                ensure!(bodies(&doctor.play(&with(half, astray), 0)?).eq(bodies(&plain)), "it changed the frames");
                Ok(())
            });
        }
        for (action, &[least, most]) in world.actions.iter().filter(|_| world.takes(Verb::Act)) {
            self.check(
                &format!("`act` plays `{action}` at both ends of its range, on its own tick and body"),
                |doctor| {
                    for value in [most, least] {
                        let frames =
                            doctor.play(&with(half, Action::Act { body: body(), action: action.clone(), value }), 0)?;
                        ensure!(
                            bodies(&frames).zip(bodies(&plain)).take(half as usize + 1).all(|(a, b)| a == b),
                            "it changed an earlier frame"
                        );
                    }
                    let astray = doctor.play(
                        &with(half, Action::Act { body: "nobody".into(), action: action.clone(), value: most }),
                        0,
                    )?;
                    ensure!(
                        bodies(&astray).eq(bodies(&plain)),
                        "it changed the frames, though it was for a body that is not there"
                    );
                    Ok(())
                },
            );
        }
        if let Some(player) = self.space.player.as_ref().filter(|_| self.space.axes.has_height()) {
            let (is_on_ground, jumps) = (player.starts_on_ground(&self.space), player.can_jump());
            let should_jump = world.kinds[player.kind].jump.is_some_and(|jump| jump > 0.0);
            self.check("the player comes to rest on the level", |_| {
                ensure!(is_on_ground, "no ground is under its feet; check `up`, `origin`, its `shape` and the solids");
                Ok(())
            });
            self.check("a player with a `jump` has an action that lifts it", |_| {
                ensure!(jumps || !should_jump, "no action did, at the top of its range");
                Ok(())
            });
        }
        self.check("a body that moves says so", |doctor| doctor.check_walk(&body(), &plain));
    }

    /// `frames` begin with the last before the event.
    fn check_effect(&self, action: &Action, frames: &[Frame]) -> Result<()> {
        let (name, next) = (action.body().context("it has no body")?, frames.get(1).context("the run ended")?);
        match (action, named(next, name)) {
            (Action::Remove { .. }, body) => ensure!(body.is_none(), "the body is still in frame {}", next.tick),
            (_, None) => bail!("the body is gone from frame {}", next.tick),
            (Action::Goto { .. }, Some(body)) => {
                ensure!(body.goal.is_some(), "the body has no `goal`, so `stuck` and `detour` must guess")
            }
            _ => {}
        }
        self.check_walk(name, frames)
    }

    fn check_walk(&self, name: &Name, frames: &[Frame]) -> Result<()> {
        let (world, slack) = (self.space.world(), self.space.config.limits.tolerance);
        let steps = frames.windows(2).filter_map(|pair| Some((named(&pair[0], name)?, named(&pair[1], name)?)));
        let steps = steps.map(|(was, now)| {
            (
                world.between(self.space.axes.plan(was.at), self.space.axes.plan(now.at)).length(),
                [was, now].map(Body::state_or_default),
                now,
            )
        });
        let moves: Vec<_> =
            steps.filter(|(step_length, states, _)| *step_length > slack && !states.contains(&State::Forced)).collect();
        let most = |is: &dyn Fn(&Step) -> bool| moves.iter().filter(|step| is(step)).count() > moves.len() / 2;
        ensure!(
            !most(&|step| step.1 == [State::Holding; 2]),
            "it moves while `holding`; give it a `goal`, or the state `moving` or `forced`"
        );
        let speed = |body: &Body| body.speed.or(world.kinds.get(&body.kind).map(|kind| kind.speed)).unwrap_or(0.0);
        let fastest = crate::scenario::number::Number(moves.iter().map(|step| step.0).fold(0.0, f64::max));
        ensure!(
            !most(&|step| step.0 > speed(step.2) + slack),
            "it moves up to {fastest} a tick, above its kind's `speed`, which is per tick"
        );
        Ok(())
    }
}
