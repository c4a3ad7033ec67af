//! Installs what a task needs and the machine lacks, saying what.

mod apt;
mod cached;
mod gpu_rustc;
mod need;
mod system;

use crate::tools::{self, Product};
use anyhow::{Result, ensure};
use std::env;

pub use cached::other_llvm;
pub use need::Need;

pub const FOR_TESTS: [Need; 4] = [Need::Build, Need::Cuda, Need::Spirv, Need::Test];

#[derive(clap::Args)]
pub struct Args {
    /// What to install [default: all]
    needs: Vec<Need>,
}

pub fn run(args: Args) -> Result<()> {
    install(if args.needs.is_empty() { clap::ValueEnum::value_variants() } else { &args.needs })?;
    println!("Nothing is missing.");
    Ok(())
}

pub fn install(needs: &[Need]) -> Result<()> {
    system::install(needs)?;
    for need in needs {
        match need {
            Need::Build => {}
            Need::Cuda => cached::cuda()?,
            Need::Spirv => cached::pocl()?,
            Need::Test => {
                if tools::system_lit().is_none() {
                    cached::python_tool(tools::LIT)?;
                }
                cached::python_tool(tools::CMAKE)?;
                cached::frameworks()?;
                gpu_rustc::install()?;
            }
            Need::Lint => {
                cached::python_tool(tools::RUFF)?;
                cached::python_tool(tools::MYPY)?;
                system::rust_linters()?;
            }
        }
    }
    Ok(())
}

/// Builds the product for release, unless `SCRATCH_BUILD_DIR` names a folder that already holds it.
pub fn product() -> Result<Product> {
    if let Some(folder) = env::var_os("SCRATCH_BUILD_DIR") {
        let product = Product::in_folder(&std::path::absolute(folder)?);
        ensure!(product.plugin.is_file(), "SCRATCH_BUILD_DIR is set, but there is no {}", product.plugin.display());
        return Ok(product);
    }
    install(&[Need::Build])?;
    tools::run_in_view(tools::cargo()?.args(["build", "--release"]))?;
    Ok(Product::in_folder(&tools::target_dir().join("release")))
}
