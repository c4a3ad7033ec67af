//! What to compile, and how.

use super::back_end::BackEnd;
use crate::options::Options;

/// A module, as IR text or bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// How to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What is unset here comes from `SCRATCH_OPTIONS`, then from the descriptor.
    pub options: Options,
    pub level: Level,
    pub back_end: BackEnd,
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}

/// LLVM's optimisation level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    O0,
    O1,
    O2,
    #[default]
    O3,
}

/// What to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// LLVM IR text.
    Ir,
    Bitcode,
    /// AMDGPU assembly, PTX or SPIR-V text.
    Assembly,
    /// An ELF object or a SPIR-V binary. NVPTX has none.
    Object,
}
