//! Installs what a task needs and the machine lacks, saying what.

mod apt;
mod cached;
mod system;

use crate::tools;
use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Need {
    /// LLVM 22, clang and a C++ compiler
    Build,
    /// NVIDIA's assembler
    Ptxas,
    /// PoCL and spirv-val
    Spirv,
    /// lit, FileCheck, lld, clang's offload tools, CMake and a rustc for GPUs
    Test,
    /// The formatters and linters
    Lint,
}

pub const FOR_TESTS: [Need; 4] = [Need::Build, Need::Ptxas, Need::Spirv, Need::Test];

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
            Need::Ptxas => cached::ptxas()?,
            Need::Spirv => cached::pocl()?,
            Need::Test => {
                if tools::system_lit().is_none() {
                    cached::python_tool(tools::LIT)?;
                }
                cached::gpu_rustc()?;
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
