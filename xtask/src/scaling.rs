//! Measures how the passes' time and memory grow when their input is ten times as large.

mod shape;

use crate::compile::middle_end::{self, Optimised};
use crate::compile::target::Target;
use crate::table;
use crate::tools::Product;
use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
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
    #[arg(long, default_values = ["policy=speed", "policy=eliminate;max-block-size=128"])]
    options: Vec<String>,
    /// How many the smaller input has
    #[arg(long, default_value = "300")]
    count: NonZeroUsize,
    /// Runs of each input; the median counts
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

/// What the passes take on one input.
pub struct Cost {
    pub seconds: f64,
    /// `opt`'s peak resident memory.
    pub bytes: f64,
    /// The objects that left scratch.
    pub placed: usize,
}

pub fn run(args: Args) -> Result<()> {
    let plugin = Product::build()?.plugin;
    let header = ["shape", "target", "options", "placed", "ms", "time", "MiB", "memory", ""];
    let mut rows = vec![header.map(str::to_owned).to_vec()];
    let mut failures = 0;
    for &shape in if args.shapes.is_empty() { Shape::value_variants() } else { &args.shapes } {
        for target in &args.targets {
            for options in &args.options {
                let labels = [format!("{shape:?}").to_lowercase(), target.name.to_owned(), options.clone()];
                eprintln!("Measuring {}", labels.join(", "));
                let cost = |count| {
                    measure(&shape.module(count, target), target, &plugin, options, args.runs)
                        .with_context(|| format!("{count} {}", labels.join(", ")))
                };
                let growth = Growth::new(&cost(1)?, cost(args.count.get())?, cost(STEP * args.count.get())?);
                failures += usize::from(growth.fault().is_some());
                rows.push(labels.into_iter().chain(growth.cells()).collect());
            }
        }
    }
    println!("{}", table::render(&rows));
    println!("Each pair is for {} and {} of the shape, less the cost of one.", args.count, STEP * args.count.get());
    println!("Time is the passes' CPU time. Memory is opt's peak, IR included.");
    ensure!(failures == 0, "{failures} of {} rows fail", rows.len() - 1);
    Ok(())
}

pub fn measure(module: &str, target: &Target, plugin: &Path, options: &str, runs: NonZeroUsize) -> Result<Cost> {
    let once = || middle_end::plugin_alone(module.as_bytes(), target, plugin, options)?.map_err(|no| anyhow!("{no}"));
    // Linux starts a child's peak at its parent's, so this process must stay small.
    let without_ir = |result| Optimised { ir: String::new(), ..result };
    let results = (0..runs.get()).map(|_| once().map(without_ir)).collect::<Result<Vec<_>>>()?;
    let median = |figure: fn(&Optimised) -> f64| {
        let mut figures: Vec<_> = results.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    };
    Ok(Cost {
        seconds: median(|result| result.pass_seconds),
        bytes: median(|result| result.peak_bytes as f64),
        placed: results[0].objects.iter().filter(|object| object.home != "memory").count(),
    })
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
            bytes: (cost.bytes - least.bytes).max(1.0),
            ..cost
        };
        Self { small: above(small), large: above(large) }
    }

    fn ratios(&self) -> [f64; 2] {
        [self.large.seconds / self.small.seconds, self.large.bytes / self.small.bytes]
    }

    fn fault(&self) -> Option<String> {
        if self.small.placed == 0 {
            Some("FAILS: nothing was placed".to_owned())
        } else {
            self.ratios().iter().any(|&ratio| ratio > MOST_GROWTH).then(|| format!("FAILS: over {MOST_GROWTH}x"))
        }
    }

    fn cells(&self) -> [String; 6] {
        const MIB: f64 = (1 << 20) as f64;
        let (Self { small, large }, [time, memory]) = (self, self.ratios());
        [
            format!("{}, {}", small.placed, large.placed),
            format!("{:.1}, {:.1}", small.seconds * 1e3, large.seconds * 1e3),
            format!("{time:.1}x"),
            format!("{:.1}, {:.1}", small.bytes / MIB, large.bytes / MIB),
            format!("{memory:.1}x"),
            self.fault().unwrap_or_default(),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fails(seconds: f64, bytes: f64, placed: usize) -> bool {
        let cost = |seconds, bytes| Cost { seconds, bytes, placed };
        Growth::new(&cost(0.0, 1000.0), cost(1.0, 1010.0), cost(seconds, bytes)).fault().is_some()
    }

    #[test]
    fn only_linear_growth_with_work_done_passes() {
        assert!(!fails(11.0, 1110.0, 1));
        assert!(fails(13.0, 1110.0, 1));
        assert!(fails(11.0, 1130.0, 1));
        assert!(fails(11.0, 1110.0, 0));
    }
}
