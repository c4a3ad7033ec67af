//! The options, as flags.

use crate::failure::{Failure, Result};
use scratch_planner::options::Options;

#[derive(clap::Args)]
pub struct Flags {
    /// A built-in descriptor or a .toml file [default: chosen by the module's triple and processor]
    #[arg(long, value_name = "NAME|FILE.toml")]
    target: Option<String>,
    /// Move objects where that is faster, wherever they fit, or nowhere [default: speed]
    #[arg(long, value_parser = ["speed", "eliminate", "off"], ignore_case = true)]
    policy: Option<String>,
    /// Be fastest at this many threads a block; every size that launched before still does
    #[arg(long, value_name = "N")]
    block_size: Option<String>,
    /// Promise that no block has more threads; kernels that rely on it refuse larger launches
    #[arg(long, value_name = "N")]
    max_block_size: Option<String>,
    /// The limit on registers that the assembler gets, as with -maxrregcount
    #[arg(long, value_name = "N")]
    max_registers: Option<String>,
    /// Static shared memory that may be added to a block, even beside dynamic shared memory
    #[arg(long, value_name = "BYTES")]
    shared_budget: Option<String>,
    /// Give every object this home, wherever that is legal and fits
    #[arg(long, value_parser = ["registers", "shared", "memory"], ignore_case = true)]
    home: Option<String>,
    /// A plan that `scratch tune` has measured
    #[arg(long, value_name = "FILE")]
    plan: Option<String>,
    /// Fail if scratch remains
    #[arg(long)]
    deny: bool,
}

impl Flags {
    /// Each flag that was given, as an option's name and value.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [
            ("target", self.target.as_deref()),
            ("policy", self.policy.as_deref()),
            ("block-size", self.block_size.as_deref()),
            ("max-block-size", self.max_block_size.as_deref()),
            ("max-registers", self.max_registers.as_deref()),
            ("shared-budget", self.shared_budget.as_deref()),
            ("home", self.home.as_deref()),
            ("plan", self.plan.as_deref()),
            ("deny", self.deny.then_some("true")),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }

    /// The flags, and `SCRATCH_OPTIONS` for what they leave unset.
    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        for (key, value) in self.given() {
            options.set(key, value).map_err(|error| Failure::usage(format!("--{error}")))?;
        }
        Ok(options.or(Options::from_environment()?))
    }
}

#[derive(clap::Args)]
pub struct Level {
    /// LLVM's optimisation level, for IR
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 3, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: u8,
}
