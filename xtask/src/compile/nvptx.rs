//! Assembles PTX, and reads each kernel's figures from `ptxas -v`.

use super::target::{Family, Target};
use super::{Usage, Verdict, stage};
use crate::tools;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

/// The block size that occupancy is given for when a kernel has no launch bound.
const USUAL_BLOCK: u64 = 128;

/// The kernels' figures, and the CPU time of `ptxas`.
pub fn assemble(ptx: &str, target: &Target) -> Result<Verdict<(BTreeMap<String, Usage>, f64)>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("module.ptx"), ptx)?;
    let mut ptxas = Command::new(tools::ptxas());
    ptxas.current_dir(&folder).args(["-v", "module.ptx", "-o", "module.cubin", "-arch"]).args(target.processor);
    ptxas.args(target.register_limit.map(|limit| format!("-maxrregcount={limit}")));
    if ptx.contains("\n.extern .func") {
        ptxas.arg("--compile-only");
    }
    Ok(stage("ptxas", &mut ptxas, &[])?.map(|finished| {
        let mut kernels = read_usage(&finished.stderr);
        for (name, usage) in &mut kernels {
            let bound = launch_bound(ptx, name);
            usage.occupancy = occupancy(usage, bound.unwrap_or(USUAL_BLOCK), target.family);
            usage.largest_block = Some(largest_block(usage.registers).min(bound.unwrap_or(u64::MAX)));
        }
        (kernels, finished.cpu_seconds)
    }))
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
    (warps_by_registers(registers) * 32).min(1024)
}

fn warps_by_registers(registers: u64) -> u64 {
    const REGISTERS_A_SCHEDULER: u64 = 16 << 10;
    const SCHEDULERS: u64 = 4;
    REGISTERS_A_SCHEDULER / (registers.max(1).next_multiple_of(8) * 32) * SCHEDULERS
}

/// The log gives each kernel's lines, then those of the functions that it calls.
fn read_usage(log: &str) -> BTreeMap<String, Usage> {
    let kernels = log.split("Compiling entry function '").skip(1).filter_map(|report| {
        let (name, report) = report.split_once('\'')?;
        let figures = |unit: &'static str| {
            report.match_indices(unit).filter_map(|(end, _)| report[..end].rsplit(' ').next()?.parse::<u64>().ok())
        };
        let usage = Usage {
            scratch: figures(" bytes stack frame").chain(figures(" bytes cumulative stack size")).max()?,
            dynamic_stack: log.contains(&format!("entry function '{name}' cannot be statically determined")),
            shared: figures(" bytes smem").next().unwrap_or(0),
            registers: figures(" registers").next()?,
            spills: figures(" bytes spill stores").sum(),
            ..Usage::default()
        };
        Some((name.to_owned(), usage))
    });
    kernels.collect()
}

fn launch_bound(ptx: &str, kernel: &str) -> Option<u64> {
    let (_, rest) = ptx.split_once(&format!(".entry {kernel}("))?;
    let mut header = rest.lines().take_while(|line| !line.starts_with('{'));
    let sizes = header.find_map(|line| line.strip_prefix(".maxntid").or(line.strip_prefix(".reqntid")))?;
    sizes.split(',').map(|size| size.trim().parse::<u64>().ok()).product()
}

/// Resident warps an SM: whole blocks, limited by warp slots, registers and shared memory.
fn occupancy(usage: &Usage, block: u64, family: Family) -> Option<u64> {
    let Family::Nvptx { warps, shared, reserved } = family else { return None };
    let block_warps = block.div_ceil(32).max(1);
    let by_warps = warps.min(warps_by_registers(usage.registers)) / block_warps;
    let by_shared = shared / (usage.shared + reserved).max(1).next_multiple_of(128);
    let block_slots = warps / 2;
    Some(by_warps.min(by_shared).min(block_slots) * block_warps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn occupancy_takes_the_tightest_limit() -> Result<()> {
        let family = Target::named("sm_90")?.family;
        let warps =
            |registers, shared, block| occupancy(&Usage { registers, shared, ..Usage::default() }, block, family);
        assert_eq!(warps(32, 0, 128), Some(64));
        assert_eq!(warps(33, 0, 128), Some(48));
        assert_eq!(warps(255, 0, 128), Some(8));
        assert_eq!(warps(32, 48 << 10, 128), Some(16));
        assert_eq!(warps(32, 0, 32), Some(32));
        Ok(())
    }
}
