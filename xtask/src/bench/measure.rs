//! Compares one kernel's variants with stock, then times them in turns.

use super::case::{Case, Group, Launch};
use super::cuda::{Gpu, Kernel, Resources, Shape};
use super::manifest::{Build, Entry, NVCC, STOCK};
use super::read;
use super::results::{Measurement, Outcome};
use super::workload::{Support, Workload};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

const ROUNDS: usize = 15;
/// A sample repeats a short kernel for this long, which drowns the events' own jitter.
const SAMPLE_MS: f64 = 1.0;
/// A slow variant drops out after this long, once it has the fewest samples allowed.
const VARIANT_MS: f64 = 50.0;
const FEWEST_SAMPLES: usize = 3;

/// Machine code, and the builds that produced it.
struct Candidate<'a> {
    builds: Vec<&'a Build>,
    kernel: Kernel,
    resources: Resources,
    samples: Vec<f64>,
    other_launches: BTreeMap<Launch, f64>,
}

pub fn run(gpu: &Gpu, support: &Support, entry: &Entry) -> Result<Outcome> {
    let case = &entry.case;
    let mut candidates: Vec<Candidate> = Vec::new();
    for build in &entry.builds {
        let same_code = |other: &Build| other.file == build.file && other.bounded == build.bounded;
        if let Some(twin) = candidates.iter_mut().find(|candidate| same_code(candidate.builds[0])) {
            twin.builds.push(build);
            continue;
        }
        let module = gpu.load(&read(&build.file)?).with_context(|| build.label())?;
        let kernel = module.kernel(case.kernel())?;
        let (resources, samples, other_launches) = (kernel.resources()?, Vec::new(), BTreeMap::new());
        candidates.push(Candidate { builds: vec![build], kernel, resources, samples, other_launches });
    }

    let mut workload = Workload::new(gpu, support, entry)?;
    let mut outcome = Outcome::new(case);
    for bounded in [true, false] {
        let peers: Vec<_> = candidates.iter().filter(|candidate| candidate.builds[0].bounded == bounded).collect();
        outcome.failures.extend(compare(gpu, &mut workload, case, &peers)?);
    }
    candidates.retain(|candidate| candidate.resources.max_threads_per_block >= case.block_size());
    if case.group == Group::Suite {
        for launch in [Launch::SmallGrid, Launch::LargestBlocks] {
            let takes_part = |it: &&mut Candidate| launch == Launch::SmallGrid || !it.builds[0].bounded;
            let mut peers: Vec<_> = candidates.iter_mut().filter(takes_part).collect();
            let limit = peers.iter().map(|peer| peer.resources.max_threads_per_block).min().unwrap_or(32);
            time(gpu, &workload, case.shape_of(launch, limit), &mut peers)?;
            for peer in peers {
                peer.other_launches.insert(launch, median_and_noise(&std::mem::take(&mut peer.samples)).0);
            }
        }
    }
    time(gpu, &workload, case.shape(), &mut Vec::from_iter(&mut candidates))?;

    for build in &entry.builds {
        let holds = |candidate: &&Candidate| candidate.builds.iter().any(|other| std::ptr::eq(*other, build));
        let Some(candidate) = candidates.iter().find(holds) else { continue };
        let first = &candidate.builds[0].variant.name;
        let (milliseconds, noise) = median_and_noise(&candidate.samples);
        outcome.measurements.push(Measurement {
            variant: build.variant.name.clone(),
            bounded: build.bounded,
            milliseconds,
            noise,
            samples: candidate.samples.len(),
            other_launches: candidate.other_launches.clone(),
            resources: candidate.resources,
            occupancy: gpu.occupancy(&candidate.kernel, case.block_size())?,
            same_code_as: (*first != build.variant.name).then(|| first.clone()),
        });
    }
    Ok(outcome)
}

/// Runs every candidate in each shape that stock can launch, and lists what went wrong.
fn compare(gpu: &Gpu, workload: &mut Workload, case: &Case, peers: &[&Candidate]) -> Result<Vec<String>> {
    let is_stock = |candidate: &&&Candidate| candidate.builds.iter().any(|build| build.variant.name == STOCK);
    let Some(stock) = peers.iter().find(is_stock) else { return Ok(Vec::new()) };
    let mut failures = Vec::new();
    let mut failed = vec![false; peers.len()];
    for shape in [case.shape()].into_iter().chain(case.other_shapes(stock.resources.max_threads_per_block)) {
        let place = |candidate: &Candidate| format!("{} in blocks of {:?}", candidate.label(), shape.block);
        workload.reset()?;
        workload.launch(&stock.kernel, shape).and_then(|()| gpu.wait()).with_context(|| place(stock))?;
        workload.keep_as_expected()?;
        workload.reset()?;
        ensure!(!workload.is_as_expected()?, "{} wrote nothing to compare", place(stock));

        let nvcc = peers.iter().find(|peer| peer.builds.iter().any(|build| build.variant.name == NVCC));
        let nvcc_launches = nvcc.is_none_or(|it| it.resources.max_threads_per_block >= shape.block.iter().product());
        // Stock is among the peers: if it differs from itself, the kernel or its inputs are at fault.
        for (candidate, failed) in peers.iter().zip(&mut failed).filter(|(_, failed)| !**failed) {
            workload.reset()?;
            let problem = if let Err(refusal) = workload.launch(&candidate.kernel, shape) {
                let is_bound =
                    |build: &&Build| build.variant.must_launch() && (nvcc_launches || !build.variant.is_nvcc());
                candidate.builds.iter().any(is_bound).then(|| format!("{refusal:#}"))
            } else {
                let same = gpu.wait().and_then(|()| workload.is_as_expected()).with_context(|| place(candidate))?;
                (!same).then(|| "the output differs from stock's".into())
            };
            *failed = problem.is_some();
            failures.extend(problem.map(|problem| format!("{}: {problem}", place(candidate))));
        }
    }
    Ok(failures)
}

/// Each round starts at a different candidate, so that drift in clocks and heat falls on all alike.
fn time(gpu: &Gpu, workload: &Workload, shape: Shape, candidates: &mut [&mut Candidate]) -> Result<()> {
    let estimate = |candidate: &&mut Candidate| gpu.time(|| workload.launch(&candidate.kernel, shape));
    let estimates = candidates.iter().map(estimate).collect::<Result<Vec<_>>>()?;
    for round in 0..ROUNDS {
        for turn in 0..candidates.len() {
            let index = (round + turn) % candidates.len();
            let (candidate, estimate) = (&mut candidates[index], estimates[index]);
            if round >= FEWEST_SAMPLES && candidate.samples.iter().sum::<f64>() > VARIANT_MS {
                continue;
            }
            let launch = || workload.launch(&candidate.kernel, shape);
            let repeats = (SAMPLE_MS / estimate).ceil().min(64.0) as u32;
            if repeats > 1 {
                // Keeps the GPU busy while the timed launches are queued.
                launch()?;
            }
            let elapsed = gpu.time(|| (0..repeats).try_for_each(|_| launch()))?;
            candidate.samples.push(elapsed / f64::from(repeats));
        }
    }
    Ok(())
}

impl Candidate<'_> {
    fn label(&self) -> String {
        self.builds.iter().map(|build| build.label()).collect::<Vec<_>>().join(", ")
    }
}

/// The noise is half the distance between the quartiles, as a share of the median.
fn median_and_noise(samples: &[f64]) -> (f64, f64) {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let count = sorted.len();
    let median = sorted[(count - 1) / 2].midpoint(sorted[count / 2]);
    (median, (sorted[count - 1 - count / 4] - sorted[count / 4]) / 2.0 / median)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_outlier_moves_neither_the_median_nor_the_noise() {
        assert_eq!(super::median_and_noise(&[5.0, 4.0, 90.0, 3.0, 3.0]), (4.0, 0.25));
    }
}
