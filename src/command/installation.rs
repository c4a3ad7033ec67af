//! What differs between the full program and the Python wheel.

use crate::failure::{Failure, Result};
use crate::files::Source;
use crate::llc::BackEnd;
use scratch_explain::Explanation;
use scratch_planner::options::Options;
use std::path::{Path, PathBuf};

pub struct Installation<'a> {
    /// What starts this command again.
    pub program: PathBuf,
    /// The file that holds this code, whose change outdates what compiler caches hold.
    pub code: PathBuf,
    /// Absent in the wheel.
    pub llvm: Option<&'a dyn Llvm>,
}

/// All that the command asks of LLVM. `level` is as in `-O`.
pub trait Llvm: Sync {
    fn major_version(&self) -> u32;
    fn version(&self) -> String;
    /// The text of `scratch.h`.
    fn header(&self) -> &'static str;
    /// The plugin that a release build holds; empty in others.
    fn embedded_plugin(&self) -> &'static [u8];
    /// The output and the warnings.
    fn compile(
        &self,
        source: &Source,
        emit: Emit,
        options: &Options,
        level: u8,
        back_end: &BackEnd,
    ) -> Result<(Vec<u8>, Vec<String>)>;
    fn explain(&self, source: &Source, options: &Options, level: u8, ptxas: Option<&Path>) -> Result<Explanation>;
    /// A line for each thing that holds of the descriptor.
    fn check_target(&self, name: &str) -> Result<Vec<String>>;
}

/// What LLVM can write.
#[derive(Clone, Copy)]
pub enum Emit {
    Ir,
    Bitcode,
    Assembly,
    Object,
}

impl Installation<'_> {
    /// LLVM, or what to install so that `purpose` works.
    pub(crate) fn llvm_for(&self, purpose: &str) -> Result<&dyn Llvm> {
        self.llvm.ok_or_else(|| {
            Failure::new(format!(
                "{purpose} needs LLVM, which the Python package does not hold; install LLVM's development files \
                 (llvm-22-dev and clang-22), then run `cargo install --path .` in the source of gpu-scratch"
            ))
        })
    }
}
