//! `cargo xtask COMMAND`.

use clap::Parser;
use std::process::ExitCode;
use xtask::{bench, check_llc, corpus, demo, dist, fuzz, lint, scaling, setup, test};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install what is missing, build, and show a kernel before and after
    Demo(demo::Args),
    /// Install what the tests need and run them
    Test(test::Args),
    /// Only install what is missing
    Setup(setup::Args),
    /// Run the formatters and linters
    Lint(lint::Args),
    /// Check that whatever stock LLVM compiles still compiles with the plugin
    CheckLlc(check_llc::Args),
    /// Build the third-party corpus and compare each kernel with stock LLVM
    Corpus(corpus::Args),
    /// Time kernels on an NVIDIA GPU against nvcc and stock clang
    Bench(bench::Args),
    /// Compare random programs before and after the passes
    Fuzz(fuzz::Args),
    /// Compare random programs' PTX before and after the PTX front end
    FuzzPtx(xtask::ptx::Args),
    /// Measure how the passes' time and memory grow with their input
    Scaling(scaling::Args),
    /// Pack the driver, the plugin and the header into an archive
    Dist(dist::Args),
}

fn main() -> ExitCode {
    // Rust ignores SIGPIPE, and `println!` then panics when a reader such as `head` leaves.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = match Task::parse() {
        Task::Demo(args) => demo::run(args),
        Task::Test(args) => test::run(args),
        Task::Setup(args) => setup::run(args),
        Task::Lint(args) => lint::run(args),
        Task::CheckLlc(args) => check_llc::run(args),
        Task::Corpus(args) => corpus::run(args),
        Task::Bench(args) => bench::run(args),
        Task::Fuzz(args) => fuzz::run(args),
        Task::FuzzPtx(args) => xtask::ptx::run(args),
        Task::Scaling(args) => scaling::run(args),
        Task::Dist(args) => dist::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
