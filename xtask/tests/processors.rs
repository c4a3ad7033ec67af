//! Holds the built-in descriptors against what the vendors' own tools know of each processor.

use anyhow::{Context, Result};
use scratch_planner::target::{self, Descriptor, Multiprocessor};
use std::fs;
use std::process::Command;
use xtask::{process, tools};

fn llc(triple: &str, processor: &str, ir: &str) -> Result<String> {
    let mut llc = Command::new(tools::llvm("llc"));
    let finished = process::measure(llc.args(["-mtriple", triple, "-mcpu", processor]), ir.as_bytes())?;
    Ok(String::from_utf8(finished.stdout)? + &finished.stderr)
}

/// Each processor that LLVM knows, its descriptor, and whether that is its own.
fn processors(triple: &str) -> Result<Vec<(String, Descriptor, bool)>> {
    let help = llc(triple, "help", "")?;
    let listed = help.lines().take_while(|line| !line.contains("features")).filter(|line| line.contains("Select the"));
    let names: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.len() > 20, "{help}");
    let described = names.into_iter().map(|name| {
        let descriptor = target::load(name)?;
        assert_eq!((descriptor.processor.as_str(), descriptor.triple.as_str()), (name, triple));
        let is_own = descriptor.name == name;
        Ok((name.to_owned(), descriptor, is_own))
    });
    described.collect()
}

/// A processor's own descriptor is exact, and a relative's promises no more than there is.
#[track_caller]
fn agrees(what: &str, is_own: bool, stated: u32, real: u32) {
    assert!(stated == real || !is_own && stated < real, "{what}: the descriptor has {stated}, the vendor {real}");
}

fn unit(descriptor: &Descriptor) -> &Multiprocessor {
    descriptor.multiprocessor.as_ref().expect("each GPU has one")
}

#[test]
fn amd_occupancy_and_lds_are_those_of_the_back_end() -> Result<()> {
    const TRIPLE: &str = "amdgcn-amd-amdhsa";
    const REGISTERS: [u32; 7] = [20, 41, 65, 97, 128, 200, 250];
    let kernel = |registers: u32| {
        let clobber = format!("call void asm sideeffect \"\", \"~{{v{}}}\"()", registers - 1);
        format!("define amdgpu_kernel void @k{registers}() #0 {{\n{clobber}\nret void\n}}\n")
    };
    let kernels = REGISTERS.map(kernel).concat() + "attributes #0 = { \"amdgpu-flat-work-group-size\"=\"256,256\" }";
    let too_much = "@s = addrspace(3) global [999999 x i8] undef
        define amdgpu_kernel void @k() {\nstore volatile i8 0, ptr addrspace(3) @s\nret void\n}";
    for (name, descriptor, is_own) in processors(TRIPLE)? {
        // Before gfx9, scalar registers limit occupancy too.
        if !name.starts_with("gfx9") && !name.starts_with("gfx1") {
            continue;
        }
        let code = llc(TRIPLE, &name, &kernels)?;
        let real: Vec<u32> = code.lines().filter_map(|line| line.strip_prefix("; Occupancy: ")?.parse().ok()).collect();
        assert_eq!(real.len(), REGISTERS.len(), "{code}");
        for (registers, real) in REGISTERS.into_iter().zip(real) {
            let unit = unit(&descriptor);
            let by_registers = unit.registers_per_lane / registers.next_multiple_of(unit.register_granule);
            agrees(&format!("{name}, {registers} VGPRs"), is_own, by_registers.min(unit.waves_per_scheduler), real);
        }
        let refusal = llc(TRIPLE, &name, too_much)?;
        let limit = refusal.split_once("exceeds limit (").and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
        let stated = descriptor.shared.as_ref().map_or(0, |shared| shared.per_block);
        agrees(&format!("{name}, LDS"), is_own, stated, limit.context(refusal)?);
    }
    Ok(())
}

/// Prints the block slots, the granule of shared memory and the most shared memory, by CUDA's occupancy calculator.
const CALCULATOR: &str = r#"
    #include <cuda_occupancy.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(int, char **words) {
      cudaOccDeviceProp device;
      device.computeMajor = atoi(words[1]) / 10, device.computeMinor = atoi(words[1]) % 10;
      int blocks, granule;
      if (cudaOccMaxBlocksPerMultiprocessor(&blocks, &device) || cudaOccSMemAllocationGranularity(&granule, &device))
        return 1;
      size_t most = 0;
      for (size_t next = 1; !cudaOccAlignUpShmemSizeVoltaPlus(&next, &device); ++next)
        most = next;
      printf("%d %d %zu", blocks, granule, most);
    }"#;

#[test]
fn nvidia_limits_are_those_of_ptxas_and_the_occupancy_calculator() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let run = |command: &mut Command| tools::run(command.current_dir(&folder));
    fs::write(folder.path().join("limits.cpp"), CALCULATOR)?;
    run(Command::new("c++").arg("-I").arg(tools::cuda_home().join("include")).args(["limits.cpp", "-o", "limits"]))?;
    let supported = String::from_utf8(run(Command::new(tools::ptxas()).arg("--help"))?.stdout)?;
    let mut checked = 0;
    for (name, descriptor, is_own) in processors("nvptx64-nvidia-cuda")? {
        if !supported.contains(&format!("'{name}'")) {
            continue;
        }
        let unit = unit(&descriptor);
        let printed = run(Command::new(folder.path().join("limits")).arg(name[3..].trim_end_matches(['a', 'f'])))?;
        let real: Vec<u32> = String::from_utf8(printed.stdout)?.split(' ').flat_map(str::parse).collect();
        agrees(&format!("{name}, blocks"), is_own, unit.blocks, real[0]);
        agrees(&format!("{name}, granule"), true, unit.shared_granule, real[1]);
        agrees(&format!("{name}, shared memory"), is_own, unit.shared_bytes, real[2]);

        // ptxas warns of each kernel that asks for more threads than an SM holds.
        let kernel = |blocks| format!(".visible .entry k{blocks}() .maxntid 256 .minnctapersm {blocks} {{ ret; }}\n");
        let kernels: String = (1..=9).map(kernel).collect();
        fs::write(folder.path().join("k.ptx"), format!(".version 9.0\n.target sm_75\n.address_size 64\n{kernels}"))?;
        let warnings = String::from_utf8(run(Command::new(tools::ptxas()).args(["-arch", &name, "k.ptx"]))?.stderr)?;
        let fitting = 9 - warnings.matches("threads per SM").count() as u32;
        agrees(&format!("{name}, threads"), is_own, descriptor.max_waves() * 32, fitting * 256);
        checked += 1;
    }
    assert!(checked >= 7);
    Ok(())
}
