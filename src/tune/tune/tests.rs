//! The search, on measurements recorded on a GPU and with faults added to them.
//!
//! `recordings/` holds what `scratch tune --record` wrote, without the facts. A recording answers by kernel and
//! candidate, not by step, so it serves for any order in which a search may ask.

use super::bench::{Bench, Failure, Measurement, Outcome, Run};
use super::journal::{Journal, Step};
use super::search::{Conclusion, Limits, search};
use crate::profile::{Kernel, Profile};
use crate::{Error, Result};
use scratch_planner::measured::{Receipt, Request, Trial};

const LIMITS: Limits = Limits { rounds: 10, runs: 3 };

/// One kernel as one candidate, with each of its runs.
#[derive(Clone)]
struct Recorded {
    receipt: Receipt,
    runs: Vec<Kernel>,
}

/// Changes a build's receipts or a run's profile, given the build's number. It may fail the run.
type Fault = Box<dyn FnMut(usize, &mut Vec<Receipt>, &mut Profile) -> std::result::Result<(), &'static str>>;

struct Replay {
    /// For each kernel, stock first.
    kernels: Vec<Vec<Recorded>>,
    empty: Profile,
    fault: Fault,
    trials: Vec<Trial>,
    runs: usize,
    /// The trials after which it is interrupted, and those that the budget allows.
    life: usize,
    budget: usize,
}

impl Replay {
    /// The kernels of several programs as one program. Each symbol gets its program's name before it.
    fn of(programs: &[&str]) -> Self {
        let (mut kernels, mut empty): (Vec<Vec<Recorded>>, _) = (Vec::new(), Profile::default());
        for program in programs {
            let path = format!("{}/tune/recordings/{program}.jsonl", env!("CARGO_MANIFEST_DIR"));
            let steps = std::fs::read_to_string(path).unwrap();
            for Measurement { receipts, runs } in
                steps.lines().flat_map(|line| serde_json::from_str::<Step>(line).unwrap().outcome)
            {
                empty.gpus = runs[0].profile().unwrap().gpus.clone();
                for mut receipt in receipts {
                    let runs = runs.iter().filter_map(|run| run.profile()?.kernel(&receipt.entry.name).cloned());
                    let symbol = format!("{program}.{}", receipt.entry.name);
                    let runs: Vec<_> = runs.map(|kernel| Kernel { symbol: symbol.clone(), ..kernel }).collect();
                    receipt.entry.name = symbol;
                    let Some(known) =
                        kernels.iter_mut().find(|known| known[0].receipt.entry.name == receipt.entry.name)
                    else {
                        kernels.push(vec![Recorded { receipt, runs }]);
                        continue;
                    };
                    match known
                        .iter_mut()
                        .find(|known| known.receipt.entry == receipt.entry && receipt.request.is_none())
                    {
                        Some(same) => same.runs.extend(runs),
                        None => known.push(Recorded { receipt, runs }),
                    }
                }
            }
        }
        Self {
            kernels,
            empty,
            fault: Box::new(|_, _, _| Ok(())),
            trials: Vec::new(),
            runs: 0,
            life: usize::MAX,
            budget: usize::MAX,
        }
    }

    fn with(
        self,
        fault: impl FnMut(usize, &mut Vec<Receipt>, &mut Profile) -> std::result::Result<(), &'static str> + 'static,
    ) -> Self {
        Self { fault: Box::new(fault), ..self }
    }

    fn tune(&mut self) -> Conclusion {
        search(self, LIMITS).unwrap()
    }

    fn error(mut self) -> String {
        search(&mut self, LIMITS).err().unwrap().0
    }
}

/// What was never recorded comes out as stock.
fn built(recorded: &[Recorded], trial: &Trial) -> Recorded {
    let name = &recorded[0].receipt.entry.name;
    let (request, found): (Option<Request>, _) = match trial {
        Trial::Candidates(requests) => {
            let request = requests.get(name).copied();
            (request, recorded.iter().find(|known| known.receipt.request == request))
        }
        Trial::Plan(plan) => (None, recorded.iter().find(|known| plan.entries().contains(&known.receipt.entry))),
    };
    let found = found.unwrap_or(&recorded[0]).clone();
    Recorded { receipt: Receipt { request, ..found.receipt }, ..found }
}

impl Bench for Replay {
    fn measure(&mut self, trial: &Trial, enough: &dyn Fn(&[Run]) -> bool) -> Result<Outcome> {
        if self.trials.len() == self.life {
            return Err(Error("interrupted".into()));
        }
        self.trials.push(trial.clone());
        let built: Vec<_> = self.kernels.iter().map(|recorded| built(recorded, trial)).collect();
        let mut receipts = built.iter().map(|kernel| kernel.receipt.clone()).collect();
        let mut runs = Vec::new();
        while runs.is_empty() || !enough(&runs) {
            self.runs += 1;
            let kernels = built.iter().map(|kernel| kernel.runs[runs.len() % kernel.runs.len()].clone()).collect();
            let mut profile = Profile { kernels, ..self.empty.clone() };
            if let Err(cause) = (self.fault)(self.trials.len(), &mut receipts, &mut profile) {
                return Ok(Err(Failure { cause: cause.into(), has_run: true, receipts }));
            }
            runs.push(Run::Profiled(profile));
        }
        Ok(Ok(Measurement { receipts, runs }))
    }

    fn affords(&self, trials: u32) -> bool {
        self.trials.len() + trials as usize <= self.budget
    }
}

const ALL: [&str; 3] = ["mixed", "displaced_cache", "no_hot_prefix"];
const HISTOGRAM: &str = "mixed.histogram";

fn gain(conclusion: &Conclusion, symbol: &str) -> f64 {
    conclusion.plan.entries().iter().find(|entry| entry.name == symbol).unwrap().gain.unwrap()
}

fn moves(receipts: &[Receipt], symbol: &str) -> bool {
    receipts.iter().any(|receipt| receipt.entry.name == symbol && receipt.entry.moves_anything())
}

#[test]
fn each_kernel_gets_its_fastest_candidate_in_a_number_of_builds_that_does_not_depend_on_them() {
    let mut replay = Replay::of(&ALL);
    let conclusion = replay.tune();
    assert_eq!(conclusion.warnings, [""; 0]);
    assert!(gain(&conclusion, HISTOGRAM) > 1.5);
    for recorded in &replay.kernels {
        let time = |one: &Recorded| {
            super::statistics::median(&one.runs.iter().map(|run| run.nanoseconds as f64).collect::<Vec<_>>())
        };
        let best = time(&recorded[0]) / recorded.iter().map(time).fold(f64::INFINITY, f64::min);
        let symbol = &recorded[0].receipt.entry.name;
        if recorded[0].runs[0].stack_bytes == Some(0) {
            assert!(conclusion.plan.entries().iter().all(|entry| &entry.name != symbol));
        } else {
            let gain = gain(&conclusion, symbol);
            assert!(gain >= 1.0 && gain > 0.97 * best, "{symbol}: {gain} of {best}");
        }
    }
    replay.trials.dedup();
    assert!(replay.trials.len() <= 1 + LIMITS.rounds + 3);
    // The confirming runs are fresh, and have stock's between them.
    assert!(matches!(&replay.trials[..], [.., Trial::Plan(_), stock, Trial::Plan(_)] if *stock == Trial::default()));
}

/// Makes every candidate as fast as stock, but for `factor`.
fn flat(mut factor: impl FnMut(usize, &Receipt) -> f64 + 'static) -> Replay {
    Replay::of(&ALL).with(move |trial, receipts, profile| {
        for (kernel, receipt) in profile.kernels.iter_mut().zip(receipts) {
            kernel.nanoseconds = (1e6 * factor(trial, receipt)) as u64;
        }
        Ok(())
    })
}

#[test]
fn noise_and_drift_do_not_pass_for_a_gain() {
    let kept =
        |mut replay: Replay| replay.tune().plan.entries().iter().filter(|entry| entry.changes_anything()).count();
    // Every change costs 3%, under noise of 10%. The best of ten such candidates nearly always looks like a gain.
    let noisy = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        flat(move |_, receipt| (1.0 + 0.1 * random.f64()) * if receipt.entry.changes_anything() { 1.03 } else { 1.0 })
    };
    assert!((0..25).map(noisy).map(kept).sum::<usize>() <= 1);
    // A GPU that speeds up throughout, and one that was busy with something else at first.
    assert_eq!(kept(flat(|trial, _| 0.98f64.powi(trial as i32))), 0);
    assert_eq!(kept(flat(|trial, _| if trial <= 2 { 2.0 } else { 1.0 })), 0);
    assert!(kept(flat(|_, receipt| if receipt.entry.changes_anything() { 0.97 } else { 1.0 })) >= 3);
}

#[test]
fn a_candidate_that_fails_is_found_among_the_others_and_reported() {
    let faults: [(&str, Fault); 3] = [
        ("hangs", Box::new(|_, _, _| Err("hangs"))),
        (
            "CUDA error 700",
            Box::new(|_, _, profile| {
                profile.errors.insert(700);
                Ok(())
            }),
        ),
        (
            "never launches",
            Box::new(|_, _, profile| {
                profile.kernels.truncate(1);
                Ok(())
            }),
        ),
    ];
    let sound = Replay::of(&ALL).tune();
    for (cause, mut fault) in faults {
        let faulty = move |trial, receipts: &mut Vec<_>, profile: &mut _| {
            if moves(receipts, HISTOGRAM) { fault(trial, receipts, profile) } else { Ok(()) }
        };
        let conclusion = Replay::of(&ALL).with(faulty).tune();
        assert!(!conclusion.warnings.is_empty());
        for warning in &conclusion.warnings {
            assert!(
                warning.starts_with(HISTOGRAM) && warning.contains(cause) && warning.contains("out of bounds"),
                "{warning}"
            );
        }
        for (entry, sound) in conclusion.plan.entries().iter().zip(sound.plan.entries()) {
            assert!(
                if entry.name == HISTOGRAM { !entry.moves_anything() } else { entry.homes == sound.homes },
                "{entry:?}"
            );
        }
    }
}

#[test]
fn a_winner_that_fails_only_later_is_not_kept() {
    let late = |_, receipts: &mut Vec<Receipt>, _: &mut _| {
        let is_confirming = receipts.iter().all(|receipt| receipt.request.is_none());
        if is_confirming && moves(receipts, HISTOGRAM) { Err("fails the check") } else { Ok(()) }
    };
    assert_eq!(gain(&Replay::of(&ALL).with(late).tune(), HISTOGRAM), 1.0);
}

#[test]
fn a_build_that_misses_its_candidate_is_an_error() {
    let from = |first: usize, fault: fn(&mut Vec<Receipt>, &mut Profile)| {
        let late = move |trial, receipts: &mut _, profile: &mut _| {
            if trial >= first {
                fault(receipts, profile);
            }
            Ok(())
        };
        Replay::of(&ALL).with(late).error()
    };
    assert!(from(1, |receipts, _| receipts.clear()).contains("no kernel went through scratch"));
    assert!(from(3, |receipts, _| receipts.clear()).contains("did not pick up"));
    assert!(
        from(3, |receipts, _| receipts.iter_mut().for_each(|one| one.entry.code.clear())).contains("changed between")
    );
    let unchanged =
        from(1, |_, profile| profile.kernels.iter_mut().for_each(|kernel| kernel.code = Some("same".into())));
    assert!(unchanged.contains("is the program the one that the build makes?"));
}

#[test]
fn a_budget_leaves_room_to_confirm() {
    let mut replay = Replay { budget: 7, ..Replay::of(&ALL) };
    let conclusion = replay.tune();
    assert_eq!(replay.trials.len(), 7);
    assert!(gain(&conclusion, HISTOGRAM) > 1.5 && conclusion.warnings[0].contains("budget ran out"));
}

#[test]
fn an_interrupted_search_resumes_unless_its_subject_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let attempt = |mut replay: Replay, commands: &str| {
        let result = search(&mut Journal::open(&mut replay, &path, commands.into()).unwrap(), LIMITS);
        (result.ok().map(|conclusion| conclusion.plan), replay.trials.len())
    };
    let (plan, trials) = attempt(Replay::of(&ALL), "whole");
    let interrupt = || assert_eq!(attempt(Replay { life: 6, ..Replay::of(&ALL) }, "make"), (None, 6));
    interrupt();
    // The last line is torn, so that step is measured again, as the first always is.
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
    assert_eq!(attempt(Replay::of(&ALL), "make"), (plan.clone(), trials - 4));

    assert_eq!(attempt(Replay::of(&ALL), "another command"), (plan, trials));
    interrupt();
    let edited = Replay::of(&ALL).with(|_, _, profile| {
        profile.kernels.iter_mut().flat_map(|kernel| &mut kernel.code).for_each(|code| code.push('1'));
        Ok(())
    });
    assert_eq!(attempt(edited, "make").1, trials);
}
