//! Measures how the passes' time and memory grow when their input is ten times as large.

mod shape;

use crate::compile::middle_end;
use crate::compile::target::Target;
use crate::table;
use anyhow::{Context, Result, anyhow, ensure};
use std::num::NonZeroUsize;
use std::path::Path;

pub use shape::Shape;

const STEP: usize = 10;
const MOST_GROWTH: f64 = 12.0;

#[derive(clap::Args)]
pub struct Args {
    /// What to multiply [default: each in turn]
    shapes: Vec<Shape>,
    /// A built-in descriptor; repeat for several
    #[arg(long = "target", value_name = "NAME", value_parser = Target::named, default_values = ["gfx942", "sm_90"])]
    targets: Vec<Target>,
    /// The plugin's options; repeat for several
    // `speed` would leave these small arrays to AMD's back end.
    #[arg(long, default_value = "policy=eliminate")]
    options: Vec<String>,
    /// How many the smaller input has [default: 1,000, or 300 copies, calls or functions]
    #[arg(long)]
    count: Option<NonZeroUsize>,
    /// Runs of each input; the fastest counts
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

/// What the passes take on one input.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// What LLVM's verifier takes on their output.
    pub verifier_seconds: f64,
    /// The most that `opt` has allocated at one time.
    pub bytes: f64,
    /// The objects that left scratch.
    pub placed: usize,
}

pub fn run(args: Args) -> Result<()> {
    let plugin = crate::setup::product()?.plugin;
    let header = ["shape", "count", "target", "options", "placed", "ms", "time", "verifier", "MiB", "memory", ""];
    let mut rows = vec![header.map(str::to_owned).to_vec()];
    let mut failures = 0;
    for &shape in if args.shapes.is_empty() { Shape::all() } else { &args.shapes } {
        for target in &args.targets {
            for options in &args.options {
                let count = args.count.map_or(shape.usual_count(), NonZeroUsize::get);
                let labels =
                    [format!("{shape:?}").to_lowercase(), count.to_string(), target.name.into(), options.clone()];
                eprintln!("Measuring {}", labels.join(", "));
                let modules = [0, count, STEP * count].map(|count| shape.module(count, target));
                let [least, small, large] =
                    measure(&modules, target, &plugin, options, args.runs).with_context(|| labels.join(", "))?;
                let growth = Growth::new(&least, small, large);
                failures += usize::from(growth.fault().is_some());
                rows.push(labels.into_iter().chain(growth.cells()).collect());
            }
        }
    }
    println!("{}", table::render(&rows));
    println!("Each pair is for the count and {STEP} times it, less the cost of none.");
    println!(
        "Time is the passes' CPU time, beside the growth of LLVM's verifier on their output. Memory is the peak of opt's heap, IR included."
    );
    ensure!(failures == 0, "{failures} of {} rows fail", rows.len() - 1);
    Ok(())
}

/// The costs of each module. The modules take turns, so that other load on the machine falls on all alike.
pub fn measure<const N: usize>(
    modules: &[String; N],
    target: &Target,
    plugin: &Path,
    options: &str,
    runs: NonZeroUsize,
) -> Result<[Cost; N]> {
    let modules = modules.iter().map(|module| middle_end::stripped(module.as_bytes())).collect::<Result<Vec<_>>>()?;
    let mut costs = [Cost { seconds: f64::INFINITY, verifier_seconds: f64::INFINITY, bytes: 0.0, placed: 0 }; N];
    for _ in 0..runs.get() {
        for (module, cost) in modules.iter().zip(&mut costs) {
            let result = middle_end::plugin_alone(module, target, plugin, options)?;
            let result = result.map_err(|no| anyhow!("{no}"))?;
            cost.seconds = cost.seconds.min(result.pass_seconds);
            cost.verifier_seconds = cost.verifier_seconds.min(result.verifier_seconds);
            cost.placed = result.objects.iter().filter(|object| object.home != "memory").count();
        }
    }
    for (module, cost) in modules.iter().zip(&mut costs) {
        cost.bytes = middle_end::heap_peak(module, target, plugin, options)? as f64;
    }
    Ok(costs)
}

struct Growth {
    small: Cost,
    large: Cost,
}

impl Growth {
    /// `least` shows the fixed costs, which would hide growth.
    fn new(least: &Cost, small: Cost, large: Cost) -> Self {
        let above = |cost: Cost| Cost {
            seconds: (cost.seconds - least.seconds).max(1e-6),
            verifier_seconds: (cost.verifier_seconds - least.verifier_seconds).max(1e-6),
            bytes: (cost.bytes - least.bytes).max(1.0),
            ..cost
        };
        Self { small: above(small), large: above(large) }
    }

    fn ratios(&self) -> [f64; 2] {
        [self.large.seconds / self.small.seconds, self.large.bytes / self.small.bytes]
    }

    fn verifier_ratio(&self) -> f64 {
        self.large.verifier_seconds / self.small.verifier_seconds
    }

    /// Where the larger input outgrows the caches, the verifier shows what linear growth is on this machine.
    fn fault(&self) -> Option<&'static str> {
        let [time, memory] = self.ratios();
        if self.small.placed == 0 || self.large.placed < self.small.placed {
            Some("FAILS: too little was placed")
        } else if memory > MOST_GROWTH {
            Some("FAILS: memory")
        } else {
            (time > MOST_GROWTH * (self.verifier_ratio() / STEP as f64).max(1.0)).then_some("FAILS: time")
        }
    }

    fn cells(&self) -> [String; 7] {
        const MIB: f64 = (1 << 20) as f64;
        let (Self { small, large }, [time, memory]) = (self, self.ratios());
        [
            format!("{}, {}", small.placed, large.placed),
            format!("{:.1}, {:.1}", small.seconds * 1e3, large.seconds * 1e3),
            format!("{time:.1}x"),
            format!("{:.1}x", self.verifier_ratio()),
            format!("{:.1}, {:.1}", small.bytes / MIB, large.bytes / MIB),
            format!("{memory:.1}x"),
            self.fault()
                .unwrap_or(if time > MOST_GROWTH { "over the goal, in step with the verifier" } else { "" })
                .to_owned(),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fails(seconds: f64, verifier_seconds: f64, bytes: f64, placed: usize) -> bool {
        let cost = |seconds, verifier_seconds, bytes| Cost { seconds, verifier_seconds, bytes, placed };
        let (least, small) = (cost(0.0, 0.0, 1000.0), cost(1.0, 1.0, 1010.0));
        Growth::new(&least, small, cost(seconds, verifier_seconds, bytes)).fault().is_some()
    }

    #[test]
    fn only_linear_growth_with_work_done_passes() {
        assert!(!fails(11.0, 8.0, 1110.0, 1));
        assert!(fails(13.0, 10.0, 1110.0, 1));
        assert!(!fails(17.0, 15.0, 1110.0, 1));
        assert!(fails(19.0, 15.0, 1110.0, 1));
        assert!(fails(11.0, 15.0, 1130.0, 1));
        assert!(fails(11.0, 10.0, 1110.0, 0));
    }
}
