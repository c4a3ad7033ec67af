//! The flags that `compile` and `explain` share.

use super::{Failure, Result};
use scratch::driver::{Level, Settings};

#[derive(clap::Args)]
pub struct Flags {
    /// Optimisation level
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 3, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// A built-in descriptor or a .toml file [default: chosen by the module's triple and processor]
    #[arg(long, value_name = "NAME|FILE.toml")]
    target: Option<String>,
    /// Move objects where that is faster, wherever they fit, or nowhere [default: speed]
    #[arg(long, value_parser = ["speed", "eliminate", "off"])]
    policy: Option<String>,
    /// Promise that no block has more threads; kernels that rely on it get it as their launch bound
    #[arg(long, value_name = "N")]
    max_block_size: Option<String>,
    /// Static shared memory that may be added to a block, even beside dynamic shared memory
    #[arg(long, value_name = "BYTES")]
    shared_budget: Option<String>,
    /// Give every object this home, wherever that is legal and fits
    #[arg(long, value_parser = ["registers", "shared", "memory"])]
    home: Option<String>,
    /// Fail if scratch remains
    #[arg(long)]
    deny: bool,
}

impl Flags {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.level = [Level::O0, Level::O1, Level::O2, Level::O3][usize::from(self.level)];
        settings.options.deny = self.deny.then_some(true);
        for (key, value) in [
            ("target", &self.target),
            ("policy", &self.policy),
            ("max-block-size", &self.max_block_size),
            ("shared-budget", &self.shared_budget),
            ("home", &self.home),
        ] {
            if let Some(value) = value {
                settings.options.set(key, value).map_err(|error| Failure::usage(format!("--{error}")))?;
            }
        }
        Ok(settings)
    }
}
