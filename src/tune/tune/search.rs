//! The search: measure stock, try candidates round by round, then confirm the winners on fresh runs.
//!
//! A profile times each kernel on its own, so one round tries a candidate for every kernel at once. When a round fails,
//! its halves are tried apart until the culprit stands alone. The fastest of many noisy runs looks better than it is, so
//! no run that chose a winner counts towards keeping it: the plan is built and run again, before and after stock.

use super::bench::{Bench, Failure, Measurement, Outcome, Run, times, totals};
use super::contest::{Contest, Variant};
use super::statistics::{is_faster, median, speed_up};
use crate::{Error, Result, profile, show};
use scratch_planner::measured::{Entry, PlanFile, Request, Trial};
use std::collections::BTreeSet;

/// The trials that confirm a plan.
const CONFIRMING: u32 = 3;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Candidates for each kernel.
    pub rounds: usize,
    /// Of each build.
    pub runs: usize,
}

pub struct Conclusion {
    pub plan: PlanFile,
    /// Builds the program as the plan does.
    pub trial: Trial,
    pub kernels: Vec<Verdict>,
    /// The GPU time of the whole program, or its figure.
    pub before: f64,
    pub after: f64,
    /// Absent under `--time`.
    pub gpu: Option<String>,
    pub warnings: Vec<String>,
}

pub struct Verdict {
    pub symbol: String,
    pub before: f64,
    pub after: f64,
    pub change: String,
}

struct Search<'a> {
    bench: &'a mut dyn Bench,
    limits: Limits,
    /// Every run of stock but the first.
    stock: Vec<Run>,
    contests: Vec<Contest>,
    warnings: Vec<String>,
    /// For each candidate that moved an object, whether the program then ran other machine code.
    arrivals: BTreeSet<bool>,
}

pub fn search(bench: &mut dyn Bench, limits: Limits) -> Result<Conclusion> {
    bench.announce("stock", limits.rounds + CONFIRMING as usize);
    // The first run warms the GPU and the caches.
    measure_stock(bench, 1)?;
    let stock = measure_stock(bench, limits.runs)?;
    if stock.receipts.is_empty() {
        let advice =
            "the build must compile the kernels anew, through `scratch nvcc` or the plugin (as with `make -B`)";
        return Err(Error(format!("no kernel went through scratch: {advice}")));
    }
    let symbols: BTreeSet<_> = stock.receipts.iter().map(|receipt| &receipt.entry.name).collect();
    let mut contests: Vec<_> =
        symbols.iter().filter_map(|symbol| Contest::new(symbol, &stock, limits.rounds)).collect();
    let time = |contest: &Contest| median(&contest.stock.times) * contest.launches();
    contests.sort_by(|a, b| time(b).total_cmp(&time(a)));
    let mut warnings = Vec::new();
    if let Some(profile) = stock.runs[0].profile() {
        warnings = profile.warnings().into_iter().map(|warning| format!("in stock, {warning}")).collect();
        let foreign = profile.kernels.iter().filter(|kernel| !symbols.contains(&kernel.symbol));
        for kernel in foreign.filter(|kernel| kernel.stack_bytes > Some(0)) {
            warnings
                .push(format!("{} has a stack frame, but this build did not compile it", show::kernel(&kernel.symbol)));
        }
    }
    let mut search = Search { bench, limits, stock: stock.runs, contests, warnings, arrivals: BTreeSet::new() };
    search.explore()?;
    let confirmed = search.confirm()?;
    Ok(search.conclude(&confirmed))
}

fn measure_stock(bench: &mut dyn Bench, runs: usize) -> Result<Measurement> {
    let outcome = bench.measure(&Trial::default(), &|done| done.len() >= runs)?;
    outcome.map_err(|failure| Error(format!("with every kernel left alone, the program {}", failure.cause)))
}

impl Search<'_> {
    fn is_profiled(&self) -> bool {
        self.stock[0].profile().is_some()
    }

    fn explore(&mut self) -> Result<()> {
        for round in 1.. {
            let queues = self.contests.iter().map(Contest::remaining).enumerate();
            let mut queues: Vec<_> = queues.filter(|(_, queue)| !queue.is_empty()).collect();
            let lengths = queues.iter().map(|(_, queue)| queue.len());
            let left = if self.is_profiled() { lengths.max().unwrap_or(0) } else { lengths.sum() };
            if left == 0 {
                break;
            }
            if !self.bench.affords(1 + CONFIRMING) {
                self.warnings.push(format!("the budget ran out with {left} rounds untried"));
                break;
            }
            if !self.is_profiled() {
                // One figure cannot tell kernels apart. They take turns, so that a budget cuts off only late candidates.
                queues.sort_by_key(|(_, queue)| queue[0].candidate);
                queues.truncate(1);
            }
            let requests: Vec<_> = queues.into_iter().map(|(index, queue)| (index, queue[0])).collect();
            requests.iter().for_each(|&(index, request)| self.contests[index].note_tried(request));
            self.bench.announce(&format!("round {round}"), left - 1 + CONFIRMING as usize);
            self.try_together(&requests)?;
        }
        if self.arrivals == BTreeSet::from([false]) {
            return Err(Error(
                "no candidate changed the code that ran: is the program the one that the build makes?".into(),
            ));
        }
        Ok(())
    }

    fn try_together(&mut self, requests: &[(usize, Request)]) -> Result<()> {
        let named = requests.iter().map(|&(index, request)| (self.contests[index].symbol.clone(), request));
        let (contests, most) = (&self.contests, self.limits.runs);
        let enough =
            |runs: &[Run]| runs.len() >= most || !requests.iter().any(|&(index, _)| contests[index].is_in_doubt(runs));
        let outcome = self.bench.measure(&Trial::Candidates(named.collect()), &enough)?;
        match (self.vetted(outcome), requests) {
            (Ok(measurement), _) => {
                for &(index, request) in requests {
                    let contest = &mut self.contests[index];
                    let variant = Variant::of(&contest.symbol, request, &measurement);
                    check_receipts(contest, &variant, Some(request))?;
                    if variant.entries().any(Entry::moves_anything) {
                        self.arrivals.insert(!variant.ran_as(&contest.stock));
                    }
                    contest.judge(variant);
                }
            }
            (Err(failure), &[(index, request)]) => {
                let receipts =
                    failure.receipts.iter().filter(|receipt| receipt.entry.name == self.contests[index].symbol);
                let described = receipts.map(|receipt| receipt.entry.describe()).next();
                self.report(index, &described.unwrap_or_else(|| format!("{request:?}")), &failure);
            }
            (Err(_), _) => {
                let (first, second) = requests.split_at(requests.len() / 2);
                for half in [first, second] {
                    if self.bench.affords(1 + CONFIRMING) {
                        self.try_together(half)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Fails a measurement in which the GPU did not do what it does in stock.
    fn vetted(&self, outcome: Outcome) -> Outcome {
        let stock: Vec<_> = self.stock.iter().filter_map(Run::profile).collect();
        let measurement = outcome?;
        let fail = |cause| Err(Failure { cause, has_run: true, receipts: measurement.receipts.clone() });
        for run in measurement.runs.iter().filter_map(Run::profile) {
            if let Some(&code) = run.errors.iter().find(|code| stock.iter().all(|run| !run.errors.contains(code))) {
                return fail(format!("gives {}", profile::error(code)));
            }
            for kernel in &stock[0].kernels {
                let is_steady =
                    stock.iter().all(|run| run.kernel(&kernel.symbol).is_some() && run.unfinished_processes == 0);
                // A program that repeats a kernel for a fixed time launches a slower one less often, so only none is proof.
                if is_steady && run.kernel(&kernel.symbol).is_none() {
                    return fail(format!("never launches {}", show::kernel(&kernel.symbol)));
                }
            }
        }
        Ok(measurement)
    }

    fn report(&mut self, index: usize, candidate: &str, failure: &Failure) {
        let (kernel, cause) = (show::kernel(&self.contests[index].symbol), &failure.cause);
        let hint = "\n  The source may index a private array out of bounds, which shows once the array moves.";
        let hint = if failure.has_run { hint } else { "" };
        self.warnings.push(format!("{kernel}: dropped `{candidate}`, with which the program {cause}{hint}"));
    }

    /// Drops the winners that do not hold up. Returns the runs of the plan.
    fn confirm(&mut self) -> Result<Vec<Run>> {
        loop {
            let mut winners: Vec<_> = (0..self.contests.len()).filter(|&i| self.contests[i].best.is_some()).collect();
            if winners.is_empty() {
                return Ok(Vec::new());
            }
            let runs = match self.race()? {
                Ok(runs) => runs,
                Err(failure) => {
                    // Each passed before, so the fault is rare or needs several. Those that save least go first.
                    winners.sort_by(|&a, &b| self.contests[a].saving().total_cmp(&self.contests[b].saving()));
                    for &index in &winners[..winners.len().div_ceil(2)] {
                        let dropped = self.contests[index].best.take().map(|best| best.description());
                        self.report(index, &dropped.unwrap_or_default(), &failure);
                    }
                    continue;
                }
            };
            let harms_whole = is_faster(&totals(&runs), &totals(&self.stock));
            if harms_whole {
                self.warnings.push("the winners together made the whole program slower, so none is kept".into());
            }
            for contest in &mut self.contests {
                if harms_whole || !is_faster(&times(&self.stock, &contest.symbol), &times(&runs, &contest.symbol)) {
                    contest.best = None;
                }
            }
            return Ok(runs);
        }
    }

    /// Runs the plan, stock, and the plan again, so that a drift over time favours neither.
    fn race(&mut self) -> Result<std::result::Result<Vec<Run>, Failure>> {
        let (trial, count) = (self.trial(), self.limits.runs);
        let mut runs = Vec::new();
        for remaining in [2, 0] {
            self.bench.announce("confirming the plan", remaining);
            let outcome = self.bench.measure(&trial, &|done| done.len() >= count)?;
            let measurement = match self.vetted(outcome) {
                Ok(measurement) => measurement,
                Err(failure) => return Ok(Err(failure)),
            };
            for contest in &self.contests {
                let variant = Variant::of(&contest.symbol, Request::default(), &measurement);
                check_receipts(contest, &variant, None)?;
                if variant.description() != contest.leader().description() {
                    let cause = format!("is not built as planned for {}", show::kernel(&contest.symbol));
                    return Ok(Err(Failure { cause, has_run: false, receipts: Vec::new() }));
                }
            }
            runs.extend(measurement.runs);
            if remaining > 0 {
                self.bench.announce("stock again", 1);
                self.stock.extend(measure_stock(self.bench, count)?.runs);
            }
        }
        Ok(Ok(runs))
    }

    /// A kernel with no winner gets an entry too, since the default might make it slower.
    fn trial(&self) -> Trial {
        Trial::Plan(PlanFile::new(
            self.contests.iter().flat_map(|contest| contest.leader().entries().cloned()).collect(),
        ))
    }

    /// The same entries, with what was measured.
    fn plan(&self, confirmed: &[Run]) -> PlanFile {
        let gpu = self.stock[0].profile().map(profile::Profile::gpu_names);
        let entries = self.contests.iter().flat_map(|contest| {
            let (before, after) = self.before_and_after(contest, confirmed);
            let (gpu, gain) = (&gpu, (100.0 * before / after).round() / 100.0);
            let kept = contest.leader();
            kept.entries().map(move |entry| Entry { gpu: gpu.clone(), gain: Some(gain), ..entry.clone() })
        });
        PlanFile::new(entries.collect())
    }

    fn before_and_after(&self, contest: &Contest, confirmed: &[Run]) -> (f64, f64) {
        let (stock, planned) = (times(&self.stock, &contest.symbol), times(confirmed, &contest.symbol));
        let before = median(&stock) * contest.launches();
        (
            before,
            if contest.best.is_some() && !planned.is_empty() { before / speed_up(&stock, &planned) } else { before },
        )
    }

    fn conclude(self, confirmed: &[Run]) -> Conclusion {
        let verdict = |contest: &Contest| {
            let (before, after) = self.before_and_after(contest, confirmed);
            let change = contest.leader().description();
            Verdict { symbol: contest.symbol.clone(), before, after, change }
        };
        let before = median(&totals(&self.stock));
        let changes = self.contests.iter().any(|contest| contest.best.is_some());
        Conclusion {
            plan: self.plan(confirmed),
            trial: self.trial(),
            kernels: self.contests.iter().map(verdict).collect(),
            before,
            after: if changes { median(&totals(confirmed)) } else { before },
            gpu: self.stock[0].profile().map(profile::Profile::gpu_names),
            warnings: self.warnings,
        }
    }
}

/// Fails unless the build compiled the same kernel as at first, in the way that was asked: by `request`, or by the plan.
fn check_receipts(contest: &Contest, variant: &Variant, request: Option<Request>) -> Result<()> {
    let kernel = show::kernel(&contest.symbol);
    if variant.receipts.is_empty() || variant.receipts.iter().any(|receipt| receipt.request != request) {
        let advice = "it must compile the kernels anew each time (as with `make -B`), with no cache in between";
        return Err(Error(format!("the build did not pick up the candidate for {kernel}: {advice}")));
    }
    if !variant.entries().map(|entry| &entry.code).eq(contest.stock.entries().map(|entry| &entry.code)) {
        return Err(Error(format!("the code of {kernel} changed between two builds")));
    }
    Ok(())
}
