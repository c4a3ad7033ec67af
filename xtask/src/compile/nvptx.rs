//! Assembles and links PTX.

use super::target::Target;
use super::{Usage, Verdict, stage};
use crate::tools;
use anyhow::{Result, anyhow};
use scratch_ptx::ptxas;
use scratch_ptx::syntax::Module;
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

/// The block size that occupancy is given for when a kernel has no launch bound.
const USUAL_BLOCK: u32 = 128;

/// The kernels' figures, and the CPU time of `ptxas`.
pub fn assemble(ptx: &str, target: &Target) -> Result<Verdict<(BTreeMap<String, Usage>, f64)>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("module.ptx"), ptx)?;
    let mut ptxas = Command::new(tools::ptxas());
    ptxas.current_dir(&folder).args(["-v", "module.ptx", "-o", "module.cubin", "-arch"]).args(target.processor);
    ptxas.args(target.register_limit.map(|limit| format!("-maxrregcount={limit}")));
    let module = Module::parse(ptx);
    let relocatable = module.as_ref().is_ok_and(ptxas::needs_linking);
    let finished = match stage("ptxas", ptxas.args(relocatable.then_some("--compile-only")), &[])? {
        Ok(finished) => finished,
        Err(rejection) => return Ok(Err(rejection)),
    };
    let kernels = ptxas::read_log(&module?, &finished.stderr, relocatable, None).map_err(|cause| anyhow!(cause))?;
    let usage = |kernel: ptxas::Usage| {
        let block = kernel.launch_bound.map_or(USUAL_BLOCK, |bound| bound as u32);
        let waves = target.descriptor.resident_waves(kernel.registers, kernel.shared_bytes as u32, block);
        Usage {
            scratch: kernel.frame_bytes,
            dynamic_stack: kernel.dynamic_stack,
            shared: kernel.shared_bytes,
            registers: kernel.registers.into(),
            spills: kernel.spilled_bytes,
            scalar_spills: 0,
            occupancy: waves.map(u64::from),
            largest_block: Some(largest_block(kernel.registers.into()).min(kernel.launch_bound.unwrap_or(u64::MAX))),
        }
    };
    Ok(Ok((kernels.into_iter().map(|(name, kernel)| (name, usage(kernel))).collect(), finished.cpu_seconds)))
}

/// Compiles modules of IR apart and links them. Gives each kernel's registers.
pub fn link(modules: &[&str], target: &Target) -> Result<Verdict<BTreeMap<String, u64>>> {
    let folder = tempfile::tempdir()?;
    let tool = |name: &str| {
        let mut tool = Command::new(tools::cuda(name));
        tool.current_dir(&folder).arg("-arch").args(target.processor);
        tool
    };
    let mut nvlink = tool("nvlink");
    for (number, ir) in modules.iter().enumerate() {
        let (ptx, object) = (folder.path().join(format!("{number}.ptx")), format!("{number}.cubin"));
        let (mut llc, mut ptxas) = (Command::new(tools::llvm("llc")), tool("ptxas"));
        llc.arg("-O3").args(target.flags()).arg("-o").arg(&ptx);
        ptxas.arg("--compile-only").arg(&ptx).args(["-o", &object]);
        for (name, command) in [("llc", &mut llc), ("ptxas", &mut ptxas)] {
            if let Err(rejection) = stage(name, command, ir.as_bytes())? {
                return Ok(Err(rejection));
            }
        }
        nvlink.arg(object);
    }
    Ok(stage("nvlink", nvlink.args(["-v", "-o", "linked.cubin"]), &[])?.map(|finished| {
        let kernels = finished.stderr.split("Function properties for '").skip(1).filter_map(|report| {
            let (name, report) = report.split_once('\'')?;
            Some((name.to_owned(), report.split_once(" registers")?.0.rsplit(' ').next()?.parse().ok()?))
        });
        kernels.collect()
    }))
}

/// The most threads that a block can have, with so many registers each.
pub fn largest_block(registers: u64) -> u64 {
    const REGISTERS_A_SCHEDULER: u64 = 16 << 10;
    const SCHEDULERS: u64 = 4;
    let warps = REGISTERS_A_SCHEDULER / (registers.max(1).next_multiple_of(8) * 32) * SCHEDULERS;
    (warps * 32).min(1024)
}
