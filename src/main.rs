//! The `scratch` command: the command line of `scratch_command`, with LLVM.

#![deny(unsafe_code)]

use scratch::driver::{self, ErrorKind, Explanation, Input, Level, Settings};
use scratch::options::Options;
use scratch_command::{BackEnd, Emit, Failure, Installation, Llvm, Result, Source};
use std::path::Path;
use std::process::ExitCode;

scratch::link_llvm!();

fn main() -> ExitCode {
    driver::exit_cleanly_on_crash();
    let program = std::env::current_exe().unwrap_or_default();
    let installation = Installation { code: program.clone(), program, llvm: Some(&Driver) };
    scratch_command::run(std::env::args_os().collect(), &installation).into()
}

struct Driver;

impl Llvm for Driver {
    fn major_version(&self) -> u32 {
        scratch::LLVM_MAJOR
    }

    fn version(&self) -> String {
        driver::llvm_version()
    }

    fn header(&self) -> &'static str {
        include_str!("../cpp/include/scratch.h")
    }

    fn embedded_plugin(&self) -> &'static [u8] {
        include_bytes!(concat!(env!("OUT_DIR"), "/embedded-plugin"))
    }

    fn compile(
        &self,
        source: &Source,
        emit: Emit,
        options: &Options,
        level: u8,
        back_end: &BackEnd,
    ) -> Result<(Vec<u8>, Vec<String>)> {
        let emit = match emit {
            Emit::Ir => driver::Emit::Ir,
            Emit::Bitcode => driver::Emit::Bitcode,
            Emit::Assembly => driver::Emit::Assembly,
            Emit::Object => driver::Emit::Object,
        };
        back_end.options.iter().try_for_each(|option| driver::set_llvm_option(option)).map_err(failure)?;
        let mut settings = settings(options, level);
        settings.back_end.triple = back_end.triple.clone();
        settings.back_end.processor = back_end.processor.clone();
        settings.back_end.features = back_end.features.join(",");
        settings.back_end.libdevice = back_end.libdevice.clone();
        let compiled = driver::compile(input(source), emit, &settings).map_err(failure)?;
        Ok((compiled.bytes, compiled.warnings))
    }

    fn explain(&self, source: &Source, options: &Options, level: u8, ptxas: Option<&Path>) -> Result<Explanation> {
        let mut settings = settings(options, level);
        settings.back_end.libdevice = ptxas.and_then(scratch_command::libdevice_beside);
        driver::explain(input(source), &settings, ptxas).map_err(failure)
    }

    fn check_target(&self, name: &str) -> Result<Vec<String>> {
        driver::check_target(name).map_err(failure)
    }
}

fn input(source: &Source) -> Input<'_> {
    Input { name: &source.name, bytes: &source.bytes }
}

fn settings(options: &Options, level: u8) -> Settings {
    let mut settings = Settings::from(options.clone());
    settings.level = [Level::O0, Level::O1, Level::O2, Level::O3][usize::from(level)];
    settings
}

fn failure(error: driver::Error) -> Failure {
    if error.kind() == ErrorKind::Settings {
        Failure::usage(error.to_string())
    } else {
        Failure::new(error.to_string())
    }
}
