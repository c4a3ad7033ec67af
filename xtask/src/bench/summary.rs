//! The figures that sum up a group of kernels.

use super::manifest::{HOMES, PLUGIN};
use super::results::Outcome;

/// How much slower than the best forced home the cost model's choice may be and still count as right.
const TOLERANCE: f64 = 1.1;

/// Each is `None` unless every kernel has the timings that it needs: a mean of the survivors would flatter.
pub struct Summary<'a> {
    pub mean: Option<f64>,
    pub worst: Option<(f64, &'a str)>,
    /// The mean, had the best forced home been chosen for each kernel.
    pub best_forced_mean: Option<f64>,
    pub right_choices: Option<usize>,
}

impl<'a> Summary<'a> {
    pub fn new(cases: &[&'a Outcome], bounded: bool) -> Self {
        let all = |figure: &dyn Fn(&Outcome) -> Option<f64>| -> Option<Vec<f64>> {
            cases.iter().map(|case| figure(case)).collect()
        };
        let best_forced = |case: &Outcome| {
            let speed_ups: Option<Vec<_>> = HOMES.iter().map(|home| case.speed_up(home, bounded)).collect();
            speed_ups?.into_iter().reduce(f64::max)
        };
        let (chosen, forced) = (all(&|case| case.speed_up(PLUGIN, bounded)), all(&best_forced));
        let named = chosen.iter().flatten().copied().zip(cases.iter().map(|case| case.name.as_str()));
        let right = |(chosen, forced): (&Vec<f64>, &Vec<f64>)| {
            chosen.iter().zip(forced).filter(|&(chosen, forced)| chosen * TOLERANCE >= *forced).count()
        };
        Self {
            mean: chosen.as_deref().and_then(geometric_mean),
            worst: named.min_by(|a, b| a.0.total_cmp(&b.0)),
            best_forced_mean: forced.as_deref().and_then(geometric_mean),
            right_choices: chosen.as_ref().zip(forced.as_ref()).map(right),
        }
    }
}

pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::case::Group;
    use crate::bench::results::Measurement;

    fn outcome(name: &str, times: &[f64]) -> Outcome {
        let measurement = |(variant, &milliseconds): (&str, _)| Measurement {
            variant: variant.into(),
            bounded: true,
            milliseconds,
            ..Default::default()
        };
        let variants = ["nvcc", "stock", "plugin", "registers", "shared", "memory"];
        let measurements = variants.into_iter().zip(times).map(measurement).collect();
        Outcome { name: name.into(), group: Group::Suite, trap: None, block_size: 128, failures: vec![], measurements }
    }

    #[test]
    fn speed_ups_are_over_the_faster_peer() {
        let gain = outcome("gain", &[8.0, 9.0, 1.0, 4.0, 0.95, 9.0]);
        let loss = outcome("loss", &[3.0, 1.0, 2.0, 5.0, 2.0, 1.0]);
        let summary = Summary::new(&[&gain, &loss], true);
        assert!((summary.mean.unwrap() - 2.0).abs() < 1e-9);
        assert!((summary.best_forced_mean.unwrap() - (8.0f64 / 0.95).sqrt()).abs() < 1e-9);
        assert_eq!(summary.worst, Some((0.5, "loss")));
        assert_eq!(summary.right_choices, Some(1));
    }

    #[test]
    fn a_kernel_without_timings_voids_the_figures() {
        let (gain, faulted) = (outcome("gain", &[8.0, 9.0, 1.0, 4.0, 1.0, 9.0]), outcome("faulted", &[]));
        let summary = Summary::new(&[&gain, &faulted], true);
        assert_eq!((summary.mean, summary.worst, summary.right_choices), (None, None, None));
    }
}
