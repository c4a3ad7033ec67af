//! The `scratch` command.

#![deny(unsafe_code)]

mod cli;

scratch::link_llvm!();

fn main() -> std::process::ExitCode {
    cli::main()
}
