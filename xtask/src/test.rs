//! Installs what the tests need and runs them.

use crate::tools::{self, Product};
use crate::{check_llc, setup};
use anyhow::Result;

const OF_THE_PASSES: [&str; 3] = ["--test=lit", "--test=execution", "--test=fuzz"];

#[derive(clap::Args)]
pub struct Args {
    /// Test the optimised build that users get, which also holds a copy of the plugin
    #[arg(long)]
    release: bool,
    /// The LLVM to build against. An older one runs only the tests of the passes
    #[arg(long, value_name = "MAJOR", default_value_t = 22, value_parser = clap::value_parser!(u32).range(20..=22))]
    llvm: u32,
    /// Arguments for `cargo test` [default: every test, then check-llc on the tests' inputs]
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    cargo: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    setup::install(&setup::FOR_TESTS)?;
    let mut cargo = tools::cargo()?;
    cargo.args(["test", "--no-fail-fast"]).args(args.release.then_some("--release"));
    if args.llvm != 22 {
        cargo.env("LLVM_CONFIG", setup::other_llvm(args.llvm)?).args(&args.cargo);
        return tools::run_in_view(cargo.args(if args.cargo.is_empty() { &OF_THE_PASSES[..] } else { &[] }));
    }
    cargo.arg("--workspace");
    tools::run_in_view(cargo.args(&args.cargo))?;
    if args.cargo.is_empty() {
        let folder = tools::target_dir().join(if args.release { "release" } else { "debug" });
        let product = Product::under_test(folder.join("scratch"));
        check_llc::check(&product, check_llc::Args { quiet: true, ..check_llc::Args::default() })?;
    }
    Ok(())
}
