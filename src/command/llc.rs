//! The flags with which `scratch compile` stands in for a front end's `llc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The flags that `llc` takes with one dash too.
const SHARED_FLAGS: [&str; 5] = ["mtriple", "mcpu", "mattr", "filetype", "relocation-model"];
/// How the back ends' own options begin.
const OF_BACK_ENDS: [&str; 3] = ["nvptx-", "amdgpu-", "spirv-"];

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "As llc, for LLVM IR; one dash will do")]
pub struct BackEnd {
    /// The triple, for a module that names none
    #[arg(long = "mtriple", value_name = "TRIPLE")]
    pub triple: Option<String>,
    /// The processor
    #[arg(long = "mcpu", value_name = "NAME")]
    pub processor: Option<String>,
    /// Features, such as +ptx85
    #[arg(long = "mattr", value_name = "LIST", allow_hyphen_values = true)]
    pub features: Vec<String>,
    /// CUDA's libdevice.10.bc, for a module that calls it [default: that of ptxas's toolkit]
    #[arg(long, value_name = "FILE")]
    pub libdevice: Option<PathBuf>,
    /// One of LLVM's own options. Those that begin with -nvptx-, -amdgpu- or -spirv- need no --llvm
    #[arg(long = "llvm", value_name = "OPTION", allow_hyphen_values = true)]
    pub options: Vec<String>,
    /// Code is always position-independent
    #[arg(long, value_parser = ["pic"], hide = true)]
    relocation_model: Option<String>,
}

impl BackEnd {
    pub(crate) fn is_given(&self) -> bool {
        self.triple.is_some() || self.processor.is_some() || !self.features.is_empty() || !self.options.is_empty()
    }
}

/// The libdevice of the toolkit that holds this `ptxas`, in NVIDIA's layout or Debian's.
pub fn libdevice_beside(ptxas: &Path) -> Option<PathBuf> {
    let ptxas = ptxas.canonicalize().ok()?;
    let toolkit = ptxas.ancestors().nth(2)?;
    let files =
        ["nvvm", "lib/nvidia-cuda-toolkit"].map(|folder| toolkit.join(folder).join("libdevice/libdevice.10.bc"));
    files.into_iter().find(|file| file.is_file())
}

/// Gives `llc`'s flags their two dashes, if these are the arguments of `scratch compile`.
pub(crate) fn respell(arguments: &mut [OsString]) {
    let [_, command, rest @ ..] = arguments else { return };
    let mut is_value = false;
    for argument in rest.iter_mut().take_while(|argument| command == "compile" && *argument != "--") {
        let text = argument.to_str().unwrap_or_default();
        let (bare, follows_llvm) = (text.trim_start_matches('-'), std::mem::replace(&mut is_value, text == "--llvm"));
        if follows_llvm || bare == text {
            continue;
        }
        if SHARED_FLAGS.contains(&bare.split('=').next().unwrap_or(bare)) {
            *argument = format!("--{bare}").into();
        } else if OF_BACK_ENDS.iter().any(|start| bare.starts_with(start)) {
            *argument = format!("--llvm=-{bare}").into();
        }
    }
}
