//! Any sequence of commands leaves the statuses that a small model predicts, and all five outputs show one verdict.

use jostle::Status::{self, Fixed, Known, New};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const BUGS: [&str; 2] = ["west=1", "east=8"];

/// Each `[bool; 2]` says which bugs the engine has.
#[derive(Clone, Copy, Debug)]
enum Step {
    Explore([bool; 2], u64),
    Replay([bool; 2]),
    Mark(usize, Status),
    Report,
    /// Copies the folder, as a shard does when it starts.
    Copy,
    MergeCopy,
}

#[derive(Default)]
struct Model {
    statuses: [Option<Status>; 2],
    has_copy: bool,
}

impl Model {
    /// A search finds every bug that there is, and a replay only those that have findings.
    fn run(&mut self, bugs: [bool; 2], searches: bool) {
        for (status, has_bug) in self.statuses.iter_mut().zip(bugs) {
            *status = match (*status, has_bug) {
                (None, _) => (has_bug && searches).then_some(New),
                (Some(Known), true) => Some(Known),
                (Some(_), true) => Some(New),
                (Some(_), false) => Some(Fixed),
            };
        }
    }
}

fn engine(bugs: [bool; 2]) -> String {
    BUGS.iter().zip(bugs).filter(|(_, is_on)| *is_on).map(|(bug, _)| format!("{bug} ")).collect()
}

/// The file of each bug's finding. The bugs are told apart by where their scenarios start.
fn files(desk: &Desk) -> [Option<PathBuf>; 2] {
    let mut files = [None, None];
    for path in files_in(desk.path("reports/findings")) {
        let x = serde_json::to_value(Finding::read(&path).unwrap()).unwrap()["site"]["at"][0].as_f64().unwrap();
        assert!(files[usize::from(x > 10.0)].replace(path).is_none(), "one bug has two findings");
    }
    files
}

/// `None` if the step does not apply, or gives no verdict.
fn play(desk: &Desk, model: &mut Model, step: Step) -> Option<Said> {
    Some(match step {
        Step::Explore(bugs, seed) => {
            model.run(bugs, true);
            desk.explore(&engine(bugs), &format!("--seed {seed}"))
        }
        Step::Replay(_) if model.statuses == [None, None] => return None,
        Step::Replay(bugs) => {
            model.run(bugs, false);
            desk.replay(&engine(bugs))
        }
        Step::Mark(bug, status) => {
            *model.statuses[bug].as_mut()? = status;
            desk.jostle(&format!("mark {} {}", status.name(), quoted(files(desk)[bug].as_ref()?.to_str()?)))
        }
        Step::Report => desk.jostle("report"),
        Step::Copy => {
            model.has_copy = desk.jostle("merge reports --reports copy").status < 2;
            return None;
        }
        Step::MergeCopy if model.has_copy => desk.jostle("merge copy"),
        Step::MergeCopy => return None,
    })
}

#[test]
fn statuses_follow_the_model() {
    let step = prop_oneof![
        3 => (any::<[bool; 2]>(), 1..100_u64).prop_map(|(bugs, seed)| Step::Explore(bugs, seed)),
        3 => any::<[bool; 2]>().prop_map(Step::Replay),
        3 => (0..2_usize, prop::sample::select(&[Known, Known, New][..])).prop_map(|(bug, status)| Step::Mark(bug, status)),
        1 => Just(Step::Report),
        1 => Just(Step::Copy),
        2 => Just(Step::MergeCopy),
    ];
    let config = Config {
        cases: 8,
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let follows_the_model = |(first, steps): ([bool; 2], Vec<Step>)| {
        let (desk, mut model) = (Desk::new(), Model::default());
        for step in [Step::Explore(first, 1)].into_iter().chain(steps) {
            let Some(said) = play(&desk, &mut model, step) else { continue };
            let statuses = files(&desk).map(|path| Some(Finding::read(path?).unwrap().status));
            prop_assert_eq!(statuses, model.statuses, "after {:?}: {}{}", step, said.out, said.err);
            prop_assert_eq!(said.status, i32::from(statuses.contains(&Some(New))), "{}{}", said.out, said.err);
            desk.assert_outputs_agree(&said);
        }
        Ok(())
    };
    TestRunner::new(config).run(&(any::<[bool; 2]>(), prop::collection::vec(step, 10..16)), follows_the_model).unwrap();
}
