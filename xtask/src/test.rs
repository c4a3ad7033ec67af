//! Installs what the tests need and runs them.

use crate::tools::{self, Product};
use crate::{check_llc, setup};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Arguments for `cargo test` [default: every test, then check-llc on the tests' inputs]
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    cargo: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    setup::install(&setup::FOR_TESTS)?;
    let mut cargo = tools::cargo()?;
    tools::run_in_view(cargo.args(["test", "--workspace", "--no-fail-fast"]).args(&args.cargo))?;
    if args.cargo.is_empty() {
        let product = Product::under_test(tools::target_dir().join("debug/scratch"));
        check_llc::check(&product, check_llc::Args { quiet: true, ..check_llc::Args::default() })?;
    }
    Ok(())
}
