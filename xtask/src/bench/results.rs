//! What a run measured: the contents of `results.json`.

use super::case::{Case, Group, Launch};
use super::cuda::Resources;
use super::manifest::{NVCC, STOCK};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Deserialize, Serialize)]
pub struct Results {
    pub gpu: String,
    pub tools: String,
    pub cases: Vec<Outcome>,
}

#[derive(Deserialize, Serialize)]
pub struct Outcome {
    pub name: String,
    pub group: Group,
    pub trap: Option<String>,
    pub block_size: u32,
    /// Wrong outputs, refused launches and faults.
    pub failures: Vec<String>,
    pub measurements: Vec<Measurement>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Measurement {
    pub variant: String,
    pub bounded: bool,
    /// The median of the samples.
    pub milliseconds: f64,
    /// Half the distance between the quartiles, as a share of the median.
    pub noise: f64,
    pub samples: usize,
    /// The median, in milliseconds, of each.
    #[serde(default)]
    pub other_launches: BTreeMap<Launch, f64>,
    #[serde(flatten)]
    pub resources: Resources,
    pub occupancy: f64,
    /// The variant whose timing this is, where both compile to the same code.
    pub same_code_as: Option<String>,
}

impl Results {
    pub fn of(&self, group: Group) -> Vec<&Outcome> {
        self.cases.iter().filter(|case| case.group == group).collect()
    }
}

impl Outcome {
    pub fn new(case: &Case) -> Self {
        let Case { name, group, trap, .. } = case.clone();
        Self { name, group, trap, block_size: case.block_size(), failures: Vec::new(), measurements: Vec::new() }
    }

    fn measurement(&self, variant: &str, bounded: bool) -> Option<&Measurement> {
        self.measurements.iter().find(|other| other.variant == variant && other.bounded == bounded)
    }

    pub fn milliseconds(&self, variant: &str, bounded: bool) -> Option<f64> {
        Some(self.measurement(variant, bounded)?.milliseconds)
    }

    /// The speed-up of one variant over another, in the kernel's own launch unless another is given.
    pub fn gain(&self, [variant, peer]: [&str; 2], bounded: bool, launch: Option<Launch>) -> Option<f64> {
        let time = |variant| match launch {
            None => self.milliseconds(variant, bounded),
            Some(launch) => self.measurement(variant, bounded)?.other_launches.get(&launch).copied(),
        };
        Some(time(peer)? / time(variant)?)
    }

    /// The time of the fastest of these variants.
    pub fn fastest(&self, variants: &[&str], bounded: bool) -> Option<f64> {
        variants.iter().filter_map(|variant| self.milliseconds(variant, bounded)).reduce(f64::min)
    }

    pub fn baseline(&self, bounded: bool) -> Option<f64> {
        self.fastest(&[NVCC, STOCK], bounded)
    }

    pub fn speed_up(&self, variant: &str, bounded: bool) -> Option<f64> {
        Some(self.baseline(bounded)? / self.milliseconds(variant, bounded)?)
    }
}
