//! Each check breaks at its documented limit, and holds just inside it.

use serde_json::{Value, json};

const FAR: [f64; 2] = [5000.0, 0.0];

/// A walker has radius 100 and speed 20, so the tolerance is 1. A wall 10 thick stands at x = -1000.
fn world() -> Value {
    json!({
        "name": "yard",
        "bounds": [-9000, -9000, 9000, 9000],
        "solids": [{"rect": [-1010, -2000, -1000, 2000], "blocks": ["ground"]}],
        "kinds": {
            "walker": {"radius": 100, "speed": 20},
            "bird": {"radius": 100, "speed": 20, "layer": "air"},
            "post": {"radius": 100, "speed": 0},
        },
    })
}

fn body(id: i32, kind: &str, at: [f64; 2], state: &str) -> Value {
    json!({"id": id, "kind": kind, "at": at, "state": state})
}

fn walker(at: [f64; 2]) -> Value {
    body(1, "walker", at, "moving")
}

fn bound_for(goal: [f64; 2], at: [f64; 2]) -> Value {
    json!({"id": 1, "kind": "walker", "at": at, "goal": goal})
}

fn judge(world: Value, frames: Vec<Vec<Value>>) -> jostle::Judgement {
    let frames =
        frames.iter().enumerate().map(|(tick, bodies)| format!("{}\n", json!({"tick": tick, "bodies": bodies})));
    let trace = format!("{}\n{}", json!({"world": world}), frames.collect::<String>());
    jostle::check(std::io::Cursor::new(trace), &Default::default()).unwrap()
}

fn broken(frames: Vec<Vec<Value>>) -> Vec<String> {
    judge(world(), frames).violations.iter().map(|violation| violation.invariant.to_string()).collect()
}

/// `trace` breaks only `invariant` with the figure `past`, and nothing with the figure `inside`.
#[track_caller]
fn assert_limit<T>(invariant: &str, [inside, past]: [T; 2], trace: impl Fn(T) -> Vec<Vec<Value>>) {
    let held = judge(world(), trace(inside));
    assert!(held.violations.is_empty(), "{:?}", held.violations);
    assert!(held.invariants[invariant].exercised > 0);
    assert_eq!(broken(trace(past)), [invariant]);
}

fn pair(apart: f64, ticks: usize) -> Vec<Vec<Value>> {
    vec![vec![body(1, "walker", [0.0, 0.0], "holding"), body(2, "walker", [apart, 0.0], "holding")]; ticks + 1]
}

fn path(places: impl IntoIterator<Item = [f64; 2]>, make: impl Fn([f64; 2]) -> Value) -> Vec<Vec<Value>> {
    places.into_iter().map(|at| vec![make(at)]).collect()
}

#[test]
fn stacking() {
    assert_limit("stacking", [9, 10], |ticks| pair(19.0, ticks));
    assert_limit("stacking", [21.0, 19.0], |apart| pair(apart, 10));
}

#[test]
fn overlap() {
    assert_limit("overlap", [59, 60], |ticks| pair(159.0, ticks));
    assert_limit("overlap", [161.0, 159.0], |apart| pair(apart, 60));
}

#[test]
fn ghosts_and_other_layers_may_stack() {
    for other in [body(2, "walker", [0.0, 0.0], "ghost"), body(2, "bird", [0.0, 0.0], "holding")] {
        assert!(broken(vec![vec![body(1, "walker", [0.0, 0.0], "holding"), other]; 70]).is_empty());
    }
}

#[test]
fn clip_through_into_a_solid() {
    assert_limit("clip-through", [-1000.9, -1001.1], |x| path([[-990.0, 0.0], [x, 0.0]], walker));
}

#[test]
fn clip_through_across_a_solid() {
    assert_limit("clip-through", [1950.0, 1935.0], |y| path([[-996.0, y], [-1014.0, y]], walker));
}

#[test]
fn clip_through_a_fixed_body() {
    let beside_post = |x| vec![body(1, "walker", [x, 0.0], "forced"), body(2, "post", [0.0, 0.0], "holding")];
    assert_limit("clip-through", [151.0, 149.0], |x| vec![beside_post(210.0), beside_post(x)]);
}

#[test]
fn bounds() {
    assert_limit("bounds", [9000.9, 9001.1], |x| path([[8990.0, 0.0], [x, 0.0]], walker));
}

#[test]
fn teleport() {
    let beside_another = |x| vec![walker([x, 0.0]), body(2, "walker", [0.0, 200.0], "holding")];
    assert_limit("teleport", [120.0, 122.0], |x| vec![beside_another(0.0), beside_another(x)]);
}

#[test]
fn phantom_push() {
    assert_limit("phantom-push", [20.9, 21.1], |x| path([[0.0, 0.0], [x, 0.0]], walker));
    assert_limit("phantom-push", [0.9, 1.1], |x| path([[0.0, 0.0], [x, 0.0]], |at| body(1, "walker", at, "holding")));
    assert_limit("phantom-push", [0.9, 1.1], |x| path([[0.0, 0.0], [x, 0.0]], |at| body(1, "post", at, "holding")));
}

fn saw(turns: i32, degrees: f64) -> Vec<Vec<Value>> {
    let (aside, ahead) = (degrees / 2.0).to_radians().sin_cos();
    path((0..turns + 2).map(|step| [20.0 * ahead * f64::from(step), 20.0 * aside * f64::from(step % 2)]), walker)
}

#[test]
fn zigzag() {
    assert_limit("zigzag", [3, 4], |turns| saw(turns, 31.0));
    assert_limit("zigzag", [29.0, 31.0], |degrees| saw(4, degrees));
}

#[test]
fn a_steered_body_may_slide_off_one_solid_and_then_another() {
    let zigzags = |solids: Value| {
        let mut lines = vec![
            json!({"world": {"name": "lane", "bounds": [-900, -900, 900, 900], "kinds": world()["kinds"], "solids": solids}}),
        ];
        for (tick, mut bodies) in saw(4, 40.0).into_iter().enumerate() {
            bodies[0]["name"] = "a".into();
            let events = (tick == 0).then(|| json!([{"tick": 0, "do": "steer", "body": "a", "toward": [1, 0]}]));
            lines.push(json!({"tick": tick, "bodies": bodies, "events": events}));
        }
        let trace: String = lines.iter().map(|line| format!("{line}\n")).collect();
        jostle::check(std::io::Cursor::new(trace), &Default::default()).unwrap().violations.len()
    };
    assert_eq!(zigzags(json!([{"rect": [-200, 100, 200, 110]}])), 1);
    assert_eq!(zigzags(json!([{"rect": [-200, 100, 40, 110]}, {"rect": [45, -110, 200, -95]}])), 0);
}

#[test]
fn jitter() {
    let shake = |reversals: i32, by: f64| {
        path((0..reversals + 2).map(|step| [by * f64::from(step % 2), 0.0]), |at| body(1, "walker", at, "forced"))
    };
    assert_limit("jitter", [9, 10], |reversals| shake(reversals, 6.0));
    assert!(broken(shake(30, 4.9)).is_empty());
}

#[test]
fn stuck() {
    assert_limit("stuck", [199, 200], |ticks| vec![vec![bound_for(FAR, [0.0, 0.0])]; ticks + 1]);
}

#[test]
fn a_queue_or_a_goal_out_of_reach_is_not_stuck() {
    let beside = |at| broken(vec![vec![bound_for(FAR, [0.0, 0.0]), body(2, "walker", at, "holding")]; 250]);
    assert!(beside([230.0, 0.0]).is_empty());
    assert_eq!([[-230.0, 0.0], [0.0, 230.0]].map(beside), [["stuck"]; 2]);
    let behind_the_wall = vec![vec![bound_for([-3000.0, 0.0], [-900.0, 0.0])]; 250];
    assert_eq!(broken(behind_the_wall.clone()), ["stuck"]);
    let mut no_pathfinder = world();
    no_pathfinder["pathfinding"] = false.into();
    assert!(judge(no_pathfinder, behind_the_wall).violations.is_empty());
}

#[test]
fn a_queue_at_a_gap_that_only_a_centre_fits_is_not_stuck() {
    let at_the_edge = |blocker| {
        let post = body(3, "post", [0.0, 8750.0], "holding");
        vec![vec![bound_for([1000.0, 8990.0], [-200.0, 8990.0]), body(2, "walker", blocker, "holding"), post]; 201]
    };
    assert!(broken(at_the_edge([-20.0, 9000.0])).is_empty());
    assert_eq!(broken(at_the_edge([-420.0, 9000.0])), ["stuck"]);
}

#[test]
fn the_way_that_a_body_has_come_counts_across_a_change_of_goal() {
    let walk = |length: f64| {
        let goal = |tick: i32| [5000.0, if tick < 190 { 0.0 } else { 500.0 }];
        let at = |tick: i32| [f64::from((tick - 170).clamp(0, 20)) * 4.0 + if tick > 195 { length } else { 0.0 }, 0.0];
        (0..220).map(|tick| vec![bound_for(goal(tick), at(tick))]).collect()
    };
    assert_limit("stuck", [20.5, 19.0], walk);
}

#[test]
fn a_body_is_right_to_make_room_for_ghosts_that_turn_solid_in_it() {
    let jostled = |apart: f64| {
        let frame = |tick: i32| {
            let state = |ghost| if ghost > tick { "ghost" } else { "holding" };
            let ghosts = (tick.max(1)..=14).map(|ghost| body(100 + ghost, "walker", [apart, 0.0], state(ghost)));
            [walker([f64::from(tick % 2) * 10.0, 0.0])].into_iter().chain(ghosts).collect()
        };
        (0..14).map(frame).collect()
    };
    assert!(broken(jostled(180.0)).is_empty());
    assert_eq!(broken(jostled(250.0)), ["jitter"]);
}

/// Walking away wastes twice the distance, of which a tenth is forgiven: the limit is at 264.
#[test]
fn detour() {
    assert_limit("detour", [13, 15], |steps| {
        path((0..=steps).map(|step| [-20.0 * f64::from(step), 0.0]), |at| bound_for(FAR, at))
    });
}

/// The goal is in a gap too narrow for the walker, which may make for either end of it but not away from both.
#[test]
fn detour_toward_a_goal_between_fixed_bodies() {
    let walk = |from: [f64; 2], step: [f64; 2], count| {
        let at = |steps| [0, 1].map(|axis| from[axis] + step[axis] * f64::from(steps));
        let posts = [body(2, "post", [0.0, 150.0], "holding"), body(3, "post", [0.0, -150.0], "holding")];
        (0..count).map(|steps| [bound_for([0.0, 0.0], at(steps))].into_iter().chain(posts.clone()).collect()).collect()
    };
    for side in [1.0, -1.0] {
        assert!(broken(walk([side * 700.0, 0.0], [side * -20.0, 0.0], 25)).is_empty());
        assert_eq!(broken(walk([side * 300.0, 0.0], [side * 20.0, 0.0], 50))[0], "detour");
    }
}

#[test]
fn a_forced_step_is_bounded_by_its_push() {
    let thrown = |length: f64| {
        let frame = |tick, x, events: Value| json!({"tick": tick, "events": events, "bodies": [{"id": 1, "name": "a", "kind": "walker", "at": [x, 0], "state": "forced"}]});
        let push = json!([{"tick": 0, "do": "push", "body": "a", "by": [100, 0]}]);
        let trace = [json!({"world": world()}), frame(0, 0.0, Value::Null), frame(1, length, push)]
            .map(|line| format!("{line}\n"));
        jostle::check(std::io::Cursor::new(trace.concat()), &Default::default()).unwrap().violations.len()
    };
    assert_eq!([520.0, 522.0].map(thrown), [0, 1]);
}

#[test]
fn after_a_knock_a_body_with_inertia_may_stay_fast_while_it_moves_but_not_while_it_holds() {
    let mut icy = world();
    icy["kinds"]["walker"]["acceleration"] = 2.into();
    let violations = |state| {
        let states = ["forced", "forced", state, state, state, state];
        let frames =
            (0..).zip(states).map(|(tick, state)| vec![body(1, "walker", [30.0 * f64::from(tick), 0.0], state)]);
        judge(icy.clone(), frames.collect()).violations.len()
    };
    assert_eq!(["moving", "holding"].map(violations), [0, 1]);
}

#[test]
fn the_crowd_limit_is_for_one_crowd_and_not_for_the_map() {
    let mut limited = world();
    limited["crowd_limit"] = 2.into();
    let with_a_third = |x| {
        let frames =
            pair(0.0, 10).into_iter().map(|bodies| [bodies, vec![body(3, "walker", [x, 0.0], "holding")]].concat());
        judge(limited.clone(), frames.collect()).invariants["stacking"]
    };
    assert!(with_a_third(5000.0).failures > 0);
    assert!(with_a_third(250.0).failures == 0 && with_a_third(250.0).excused > 0);
}

#[test]
fn an_id_that_is_used_again_under_another_name_is_a_new_body() {
    let named = |name, x| vec![json!({"id": 1, "name": name, "kind": "walker", "at": [x, 0]})];
    assert!(broken(vec![named("a", 0), named("b", 3000)]).is_empty());
    assert_eq!(broken(vec![named("a", 0), named("a", 3000)]), ["teleport"]);
}

#[test]
fn every_path_among_thousands_of_pillars_is_judged() {
    let mut hall = world();
    let pillar = |number: i32| json!({"circle": [number % 100 * 600, number / 100 * 600, 120]});
    hall["solids"] = (0..10_000).map(pillar).collect();
    hall["bounds"] = json!([-900, -900, 60_000, 60_000]);
    let away =
        path((0..600).map(|step| [30_300.0 - 20.0 * f64::from(step), 300.0]), |at| bound_for([59_000.0, 33_300.0], at));
    let tally = judge(hall, away).invariants["detour"];
    assert!(tally.failures > 0 && tally.given_up + tally.excused == 0, "{tally:?}");
}

#[test]
fn an_engines_own_margin_can_explain_itself_and_breaks_when_it_is_not_a_number() {
    let check = |margin: &str| {
        let details = r#"{"fuel": {"bodies": [1], "message": "It ran dry."}}"#;
        let frame = format!(
            r#"{{"tick": 0, "bodies": [{}], "margins": {{"fuel": {margin}}}, "details": {details}}}"#,
            walker([7.0, 8.0])
        );
        let trace = format!("{}\n{frame}\n", json!({"world": world()}));
        jostle::check(std::io::Cursor::new(trace), &Default::default()).unwrap().violations
    };
    let seen = check("-2").remove(0);
    assert!(seen.message.ends_with("It ran dry.") && seen.bodies == [1] && seen.at == Some([7, 8].into()), "{seen:?}");
    assert_eq!(["NaN", "-Infinity", "Infinity", "null"].map(|margin| check(margin).len()), [1, 1, 0, 0]);
}

#[test]
fn haunting() {
    assert_limit("haunting", [7, 10], |steps| {
        let mut frames = vec![vec![body(2, "post", [0.0, 0.0], "holding")]];
        frames.extend(vec![vec![]; 45]);
        let on_the_rim = |step| (0.1 * f64::from(step)).sin_cos();
        frames.extend(path((0..steps).map(on_the_rim).map(|(y, x)| [-200.0 * x, 200.0 * y]), |at| bound_for(FAR, at)));
        frames
    });
}

#[test]
fn crash() {
    assert_limit("crash", [json!(0), json!(null)], |x| vec![vec![json!({"id": 1, "kind": "walker", "at": [x, 0]})]]);
}

#[test]
fn a_check_whose_precondition_never_arose_is_not_exercised() {
    assert_eq!(judge(world(), path([[0.0, 0.0]], walker)).invariants["stacking"].exercised, 0);
}

#[test]
fn a_world_can_change_a_limit_or_switch_a_check_off() {
    for (checks, ticks, count) in
        [(json!({"ticks": 200}), 199, 0), (json!({"ticks": 200}), 200, 1), (json!(false), 300, 0)]
    {
        let mut lenient = world();
        lenient["checks"] = json!({"overlap": checks});
        assert_eq!(judge(lenient, pair(100.0, ticks)).violations.len(), count);
    }
}

#[test]
fn a_step_over_a_wrapping_edge_is_short() {
    let (mut torus, over_the_edge) = (world(), path([[8995.0, 0.0], [-8990.0, 0.0]], walker));
    torus["wrap"] = true.into();
    assert!(broken(over_the_edge.clone()).contains(&"teleport".into()));
    assert!(judge(torus, over_the_edge).violations.is_empty());
}

#[test]
fn backing_out_of_the_wedge_between_a_wall_and_a_fixed_body_is_no_detour() {
    let violations = |rock_y: f64| {
        let mut world = world();
        world["solids"] = json!([{"rect": [-9600, -1200, -6300, 1200]}]);
        world["kinds"] = json!({"walker": {"radius": 750, "speed": 18}, "rock": {"radius": 600, "speed": 0}});
        let angles = (0..130).map(|step| 1.744 + f64::from(step) * 17.7 / 1350.5);
        let walk = angles.map(|angle| [1350.5 * angle.cos() - 6890.0, 1350.5 * angle.sin() + rock_y]);
        let frames =
            walk.map(|at| vec![bound_for([-5100.0, 8000.0], at), body(2, "rock", [-6890.0, rock_y], "holding")]);
        judge(world, frames.collect()).violations.len()
    };
    assert_eq!([-2533.0, -3600.0].map(violations), [0, 1]);
}

#[test]
fn going_round_a_fixed_body_in_the_middle_of_a_jump_is_no_detour() {
    let violations = |kind: &str| {
        let mut world = world();
        world["kinds"]["rock"] = json!({"radius": 1500, "speed": 0});
        let angles = (1..200).map(|step| f64::from(step) * 19.0 / 1610.0);
        let walk = angles.map(|angle| [2000.0 + 1610.0 * angle.sin(), -1610.0 * angle.cos()]);
        let in_the_air = walk.map(|at| json!({"id": 1, "kind": kind, "layer": "air", "at": at, "goal": [2000, 1700]}));
        let frames = in_the_air.map(|jumper| vec![jumper, body(2, "rock", [2000.0, 0.0], "holding")]);
        judge(world, frames.collect()).violations.len()
    };
    assert_eq!(["walker", "bird"].map(violations), [0, 1]);
}

#[test]
fn going_round_before_a_leap_toward_a_goal_beside_a_fixed_body_is_no_detour() {
    let goal = [-3000.0, -500.0];
    let violations = |blocks: Value| {
        let mut world = world();
        world["solids"] = json!([{"rect": [-1010, -9000, -1000, 6000], "blocks": blocks}]);
        world["kinds"]["rock"] = json!({"radius": 1500, "speed": 0});
        let fixed = [body(2, "rock", [2000.0, 0.0], "holding"), body(3, "post", [-3000.0, -650.0], "holding")];
        let angles = (1..125).map(|step| f64::from(step) * 19.0 / 1610.0);
        let walk = angles.map(|angle| bound_for(goal, [2000.0 + 1610.0 * angle.cos(), -1610.0 * angle.sin()]));
        judge(world, walk.map(|walker| [&[walker][..], &fixed].concat()).collect()).violations.len()
    };
    assert_eq!([json!(["ground"]), Value::Null].map(violations), [0, 1]);
}

#[test]
fn going_round_toward_a_goal_above_a_fixed_body_is_no_detour() {
    let check = |goal_y: i32| {
        let kinds = serde_json::json!({"imp": {"radius": 400, "speed": 60}, "hut": {"radius": 1000, "speed": 0}});
        let world =
            serde_json::json!({"world": {"name": "yard", "bounds": [-9000, -9000, 9000, 9000], "kinds": kinds}});
        let frames = (0..45).map(|tick| {
            let (y, x) = (4.35 - 0.04 * f64::from(tick)).sin_cos();
            serde_json::json!({"tick": tick, "bodies": [
                {"id": 0, "kind": "hut", "at": [0, 0]},
                {"id": 1, "kind": "hut", "at": [-2600, 0]},
                {"id": 2, "kind": "imp", "at": [1405.0 * x - 2600.0, 1405.0 * y], "goal": [0, goal_y]},
            ]})
        });
        let trace: String = [world].into_iter().chain(frames).map(|line| format!("{line}\n")).collect();
        crate::Desk::new().write("walk.jsonl", trace).jostle("check walk.jsonl")
    };
    check(0).is(1, "detour");
    check(500).is(0, "");
}
