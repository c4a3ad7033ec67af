//! The typed scratchpad, from `scratch.h` and from the Rust crate.

use crate::harness::{Target, around_body, check, fixture, llvm, pipe_text, retargeted};
use anyhow::{Result, ensure};
use std::process::Command;
use xtask::tools;

#[test]
fn the_header_gives_arrays_to_opencl_c() -> Result<()> {
    let source = |target: Target| {
        let mut clang = llvm("clang");
        clang.args(["-cl-std=CL2.0", "-O2", "-Xclang", "-disable-llvm-passes", "-nogpulib", "-S", "-emit-llvm", "-o-"]);
        clang.args(["-target", target.triple(), "-Wno-unused-command-line-argument"]);
        if target == Target::Nvptx {
            clang.args(["-march=sm_90", "--cuda-feature=+ptx80"]);
        }
        clang.arg("-I").arg(tools::root().join("cpp/include"));
        let ir = pipe_text(clang.arg(fixture("kernels/scratchpad.cl")), "")?;
        Ok(ir.replace("@tally(", "@kernel("))
    };
    check(&Target::ALL, source, |input| {
        let mut counts = vec![0; 16];
        input[..32].iter().for_each(|word| counts[*word as usize % 16] += 1);
        counts.extend([(input[32] % 4) as f32 * 0.5].map(f32::to_bits));
        counts
    })
}

/// Compiles a crate that uses the scratchpad to IR for the host.
fn rustc(source: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let compiler = || {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=lib", "-O", "-Cpanic=abort"]).current_dir(tools::root());
        rustc
    };
    let library = folder.path().join("libgpu_scratchpad.rlib");
    tools::run(compiler().args(["--crate-name=gpu_scratchpad", "src/scratchpad/lib.rs", "-o"]).arg(&library))?;
    let dependency = format!("--extern=gpu_scratchpad={}", library.display());
    pipe_text(compiler().args([&dependency, "--emit=llvm-ir=-", "--out-dir"]).arg(folder.path()).arg("-"), source)
}

#[test]
fn the_crate_gives_arrays_to_rust() -> Result<()> {
    let kernel = rustc(
        "#![no_std]
        #[unsafe(no_mangle)]
        pub extern \"C\" fn count_digit(number: u32) -> u32 {
            let counts = gpu_scratchpad::scratchpad!(u32; 2, 4);
            for place in 0..10 {
                let digit = (number >> (3 * place)) as usize;
                counts[digit / 4 % 2][digit % 4] += 1;
            }
            counts[number as usize >> 31][number as usize % 4]
        }",
    )?;
    let body = retargeted(&kernel, "count_digit")?
        + "
        define internal void @body(ptr addrspace(1) %out, ptr addrspace(1) %in) {
          %number = load i32, ptr addrspace(1) %in
          %count = call i32 @count_digit(i32 %number)
          store i32 %count, ptr addrspace(1) %out
          ret void
        }";
    check(
        &Target::ALL,
        |target| Ok(around_body(&body, target)),
        |input| {
            let wanted = (input[0] >> 31) * 4 + input[0] % 4;
            vec![(0..10).filter(|place| (input[0] >> (3 * place)) % 8 == wanted).count() as u32]
        },
    )
}

#[test]
fn the_crate_refuses_other_data_and_escaping_arrays() -> Result<()> {
    for (source, complaint) in [
        ("pub fn f() { gpu_scratchpad::scratchpad!(&u8; 4); }", "plain data only"),
        ("pub fn f() -> &'static mut [u8; 4] { gpu_scratchpad::scratchpad!(u8; 4) }", "temporary value"),
    ] {
        let outcome = rustc(source).map_err(|error| error.to_string());
        ensure!(outcome.as_ref().is_err_and(|message| message.contains(complaint)), "{source}: {outcome:?}");
    }
    Ok(())
}
