//! `scratch profile`: where the GPU's time goes, and how each kernel is launched.

mod collect;
mod cubin;
mod cuda;
#[cfg(test)]
mod tests;

pub(crate) use collect::Collection;

use crate::process::{self, Interrupt};
use crate::{Error, Result, show};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, and send the program's own output to standard error
    #[arg(long)]
    json: bool,
    /// CUPTI's library [default: the CUDA toolkit's, or that of Python's nvidia-cuda-cupti]
    #[arg(long, value_name = "FILE")]
    cupti: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

/// One run of a program, with all its child processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// Those that ran a kernel.
    pub gpus: BTreeSet<Gpu>,
    /// The longest first.
    pub kernels: Vec<Kernel>,
    /// CUDA's codes for launches that were refused or faulted.
    pub errors: BTreeSet<u32>,
    /// Launches that CUPTI dropped, or that had not ended at exit.
    pub lost_launches: u64,
    /// Processes that ended without running their exit handlers.
    pub unfinished_processes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Gpu {
    pub name: String,
    /// 90 for sm_90.
    pub capability: u32,
}

/// All the kernels of one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub symbol: String,
    pub name: String,
    pub launches: u64,
    pub nanoseconds: u64,
    /// Of all kernels' time, from 0 to 1.
    pub share: f64,
    pub registers: u32,
    pub static_shared_bytes: u32,
    /// Absent if the cubin was not seen.
    pub stack_bytes: Option<u32>,
    /// A hash of the machine code.
    pub code: Option<String>,
    /// The longest first.
    pub blocks: Vec<Launches>,
}

/// A kernel's launches with one shape of block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Launches {
    pub block: [u32; 3],
    pub launches: u64,
    pub nanoseconds: u64,
    /// The fewest and the most blocks in a grid.
    pub grid: [u64; 2],
    /// The least and the most.
    pub dynamic_shared_bytes: [u64; 2],
}

impl Profile {
    pub fn nanoseconds(&self) -> u64 {
        self.kernels.iter().map(|kernel| kernel.nanoseconds).sum()
    }

    pub fn kernel(&self, symbol: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.symbol == symbol)
    }

    pub fn gpu_names(&self) -> String {
        self.gpus.iter().map(|gpu| gpu.name.as_str()).collect::<Vec<_>>().join(" and ")
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> =
            self.errors.iter().map(|&code| format!("a launch failed with {}", error(code))).collect();
        if self.lost_launches > 0 {
            warnings.push(format!("{} launches were not timed", self.lost_launches));
        }
        if self.unfinished_processes > 0 {
            warnings.push("a process was killed or called `_exit`, so its last launches may be missing".into());
        }
        warnings
    }
}

/// Names one of CUDA's codes.
pub(crate) fn error(code: u32) -> String {
    let meaning = match code {
        1 | 9 => " (invalid launch)",
        700 | 717 => " (illegal address)",
        701 => " (too many resources)",
        710 => " (failed assertion)",
        716 => " (misaligned address)",
        720 => " (cooperative launch too large)",
        _ => "",
    };
    format!("CUDA error {code}{meaning}")
}

/// Returns the program's exit status.
pub fn run(arguments: &Arguments) -> Result<u8> {
    let collection = Collection::new(arguments.cupti.as_deref())?;
    let mut command = process::program(&arguments.program);
    if arguments.json {
        command.stdout(std::io::stderr());
    }
    let status = Interrupt::catch()?.run_attended(collection.attach(&mut command)?)?;
    let profile = collection.read()?;
    profile.warnings().iter().for_each(|warning| show::tell(&format!("warning: {warning}")));
    if !status.success() {
        show::tell(&format!("warning: the program ended with {status}"));
    }
    let json = || serde_json::to_string_pretty(&profile).map_err(|error| Error(error.to_string()));
    show::print(&if arguments.json { json()? + "\n" } else { table(&profile) })?;
    Ok(process::code(status))
}

fn table(profile: &Profile) -> String {
    if profile.kernels.is_empty() {
        return "The program used CUDA, but ran no kernel.\n".into();
    }
    let total = profile.nanoseconds().max(1) as f64;
    let range = |[least, most]: [u64; 2]| if least == most { most.to_string() } else { format!("{least}-{most}") };
    let row = |kernel: &Kernel, launches: &Launches| {
        let dimensions = launches.block.iter().rposition(|&size| size > 1).unwrap_or(0);
        vec![
            show::kernel(&kernel.symbol),
            format!("{:.1}%", 100.0 * launches.nanoseconds as f64 / total),
            show::duration(launches.nanoseconds as f64),
            launches.launches.to_string(),
            launches.block.map(|size| size.to_string())[..=dimensions].join("x"),
            range(launches.grid),
            kernel.static_shared_bytes.to_string(),
            range(launches.dynamic_shared_bytes),
            kernel.registers.to_string(),
            kernel.stack_bytes.map_or("?".into(), |bytes| bytes.to_string()),
        ]
    };
    let headings = [
        "Kernel",
        ">Share",
        ">Time",
        ">Launches",
        ">Block",
        ">Grid",
        ">Shared B",
        ">Dynamic B",
        ">Registers",
        ">Stack B",
    ];
    let rows = profile.kernels.iter().flat_map(|kernel| kernel.blocks.iter().map(|launches| row(kernel, launches)));
    let with_stack = profile.kernels.iter().filter(|kernel| kernel.stack_bytes != Some(0));
    let verdict = match with_stack.map(|kernel| kernel.share).reduce(|a, b| a + b) {
        None => "No kernel has a stack frame, so there is no scratch to remove.".into(),
        Some(share) => {
            format!("Kernels with a stack frame take {:.1}% of it: `scratch tune` works on those.", 100.0 * share)
        }
    };
    let (time, gpus) = (show::duration(total), profile.gpu_names());
    format!("{}\nGPU time: {time} on {gpus}. {verdict}\n", show::table(&headings, rows))
}
