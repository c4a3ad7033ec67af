//! What the search asks of the world: build a trial, and run it.

use crate::Result;
use crate::profile::Profile;
use scratch_planner::measured::{Receipt, Trial};
use serde::{Deserialize, Serialize};

pub trait Bench {
    /// Builds the trial, and runs it until there are `enough` runs or one fails. The first trial is stock.
    fn measure(&mut self, trial: &Trial, enough: &dyn Fn(&[Run]) -> bool) -> Result<Outcome>;

    /// Whether the budget has room for so many more trials.
    fn affords(&self, trials: u32) -> bool;

    /// Says what the next trial is for, and how many are expected after it.
    fn announce(&self, _purpose: &str, _remaining: usize) {}
}

pub type Outcome = std::result::Result<Measurement, Failure>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub receipts: Vec<Receipt>,
    /// At least one.
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// Words to follow "the program", such as "hangs".
    pub cause: String,
    /// False if it was the build that failed.
    pub has_run: bool,
    pub receipts: Vec<Receipt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Run {
    Profiled(Profile),
    /// What `--time` printed, turned so that less is better.
    Figure(f64),
}

impl Run {
    pub fn profile(&self) -> Option<&Profile> {
        if let Self::Profiled(profile) = self { Some(profile) } else { None }
    }

    /// For each launch, since some programs do not launch equally often in each run.
    pub fn time(&self, symbol: &str) -> Option<f64> {
        match self {
            Self::Profiled(profile) => {
                profile.kernel(symbol).map(|kernel| kernel.nanoseconds.max(1) as f64 / kernel.launches as f64)
            }
            Self::Figure(figure) => Some(*figure),
        }
    }

    pub fn total(&self) -> f64 {
        match self {
            Self::Profiled(profile) => profile.nanoseconds() as f64,
            Self::Figure(figure) => *figure,
        }
    }
}

/// Of the runs that launched the kernel.
pub fn times(runs: &[Run], symbol: &str) -> Vec<f64> {
    runs.iter().filter_map(|run| run.time(symbol)).collect()
}

pub fn totals(runs: &[Run]) -> Vec<f64> {
    runs.iter().map(Run::total).collect()
}
