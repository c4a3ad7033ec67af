//! Takes one kernel through the driver and a stock back end, runs it, and holds its output against a model in Rust.
//!
//! A kernel is `kernel(out, in)`, where each work-item has `WORDS` words of either buffer to itself.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use xtask::opencl::{self, Argument, Pocl};
use xtask::{process, simulate, tools};

pub const WORDS: usize = simulate::Launch::BYTES_PER_THREAD / 4;
const WORK_ITEMS: usize = 16;
const SEED: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Spirv,
    Amdgpu,
    Nvptx,
}

impl Target {
    pub const ALL: [Self; 3] = [Self::Spirv, Self::Amdgpu, Self::Nvptx];

    pub fn name(self) -> &'static str {
        ["spirv64", "gfx942", "sm_90"][self as usize]
    }

    pub fn triple(self) -> &'static str {
        ["spirv64-unknown-unknown", "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"][self as usize]
    }
}

pub fn fixture(name: &str) -> PathBuf {
    tools::root().join("tests/repair").join(name)
}

/// The standard output of a command that succeeds without a warning.
pub fn pipe(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let finished = process::measure(command, input)?;
    ensure!(finished.status.success() && finished.stderr.is_empty(), "{command:?}:\n{}", finished.stderr);
    Ok(finished.stdout)
}

pub fn pipe_text(command: &mut Command, input: &str) -> Result<String> {
    Ok(String::from_utf8(pipe(command, input.as_bytes())?)?)
}

pub fn llvm(name: &str) -> Command {
    Command::new(tools::llvm(name))
}

/// Runs `scratch compile` from text to text.
pub fn compile(ir: &str, target: Target, flags: &[&str]) -> Result<String> {
    let mut driver = Command::new(env!("CARGO_BIN_EXE_scratch"));
    pipe_text(driver.args(["compile", "-", "-o", "-", "--emit", "ll", "--target", target.name()]).args(flags), ir)
}

fn repair(ir: &str, passes: &str) -> Result<String> {
    let plugin = tools::Product::under_test(env!("CARGO_BIN_EXE_scratch")).plugin;
    pipe_text(
        llvm("opt").arg("-load-pass-plugin").arg(plugin).args([
            "-disable-verify",
            "-disable-auto-upgrade-debug-info",
            "-S",
            "-passes",
            passes,
        ]),
        ir,
    )
}

/// Runs stock `llc`, and `spirv-val` on SPIR-V.
pub fn back_end(ir: &str, target: Target, level: &str) -> Result<Vec<u8>> {
    if target != Target::Spirv {
        return pipe(llvm("llc").args([level, "-mcpu", target.name()]), ir.as_bytes());
    }
    let spirv = pipe(llvm("llc").args([level, "-filetype=obj"]), ir.as_bytes())?;
    pipe(Command::new(tools::spirv_val()).arg("-"), &spirv)?;
    Ok(spirv)
}

/// Makes a module of IR that defines `@body(out, in)` for one work-item. `$generic` stands for that address space.
pub fn around_body(body: &str, target: Target) -> String {
    let (convention, id, generic) = match target {
        Target::Spirv => ("spir_kernel", "spir_func i64 @_Z13get_global_idj", 4),
        Target::Amdgpu => ("amdgpu_kernel", "i32 @llvm.amdgcn.workitem.id.x", 0),
        Target::Nvptx => ("ptx_kernel", "i32 @llvm.nvvm.read.ptx.sreg.tid.x", 0),
    };
    let (index, parameter, argument) = if target == Target::Spirv { ("i64", "i32", "i32 0") } else { ("i32", "", "") };
    let (triple, body) = (target.triple(), body.replace("$generic", &generic.to_string()));
    format!(
        "target triple = \"{triple}\"
        {body}
        declare {id}({parameter})
        define {convention} void @kernel(ptr addrspace(1) %outputs, ptr addrspace(1) %inputs) {{
          %id = call {id}({argument})
          %first = mul {index} %id, {WORDS}
          %out = getelementptr i32, ptr addrspace(1) %outputs, {index} %first
          %in = getelementptr i32, ptr addrspace(1) %inputs, {index} %first
          call void @body(ptr addrspace(1) %out, ptr addrspace(1) %in)
          ret void
        }}"
    )
}

/// Checks a body from `kernels/`. `model` gives the words that a work-item writes, from those that it reads.
pub fn check_body(name: &str, targets: &[Target], model: impl Fn(&[u32]) -> Vec<u32>) -> Result<()> {
    let body = fs::read_to_string(fixture("kernels").join(name))?;
    check(targets, |target| Ok(around_body(&body, target)), model)
}

/// Checks the module that `source` makes for each target, at -O0 and -O3.
pub fn check(
    targets: &[Target],
    source: impl Fn(Target) -> Result<String>,
    model: impl Fn(&[u32]) -> Vec<u32>,
) -> Result<()> {
    let [blank, input] = [0, 1].map(|index| words(&simulate::argument_bytes(SEED, index, WORK_ITEMS * WORDS * 4)));
    for &target in targets {
        let module = source(target)?;
        ensure!(
            repair(&module, "scratch-repair")? == repair(&module, "scratch-repair,scratch-repair")?,
            "a second repair changes {target:?}"
        );
        for level in ["-O0", "-O3"] {
            let run = || {
                let ir = compile(&module, target, &[level])?;
                let code = back_end(&ir, target, level)?;
                let mut output = blank.clone();
                if target == Target::Spirv {
                    run_on_pocl(
                        &code,
                        WORK_ITEMS,
                        &mut [Argument::Buffer(&mut output), Argument::Buffer(&mut input.clone())],
                    )?;
                } else {
                    interpret(&ir, &mut output)?;
                }
                for ((found, blank), read) in output.chunks(WORDS).zip(blank.chunks(WORDS)).zip(input.chunks(WORDS)) {
                    let expected = model(read);
                    let (written, rest) = found.split_at(expected.len());
                    ensure!(written == expected, "wrote {written:x?}, not {expected:x?}");
                    ensure!(blank.ends_with(rest), "wrote beyond the results");
                }
                Ok(())
            };
            run().with_context(|| format!("{target:?} at {level}"))?;
        }
    }
    Ok(())
}

pub fn run_on_pocl(spirv: &[u8], work_items: usize, arguments: &mut [Argument]) -> Result<()> {
    // One at a time: PoCL spreads a launch over all cores.
    static DEVICE: Mutex<()> = Mutex::new(());
    let _turn = DEVICE.lock();
    let launch = opencl::Launch { work_items, group_size: 4 };
    Pocl::open()?.build(spirv)?.run("kernel", launch, arguments)
}

fn interpret(ir: &str, output: &mut [u32]) -> Result<()> {
    let outcome =
        simulate::Module::parse(ir)?.run("kernel", &simulate::Launch::new([WORK_ITEMS as u32, 1, 1], SEED))?;
    for ((argument, offset), byte) in outcome.changes {
        ensure!(argument == 0, "the input has changed");
        let mut bytes = output[offset / 4].to_le_bytes();
        bytes[offset % 4] = byte.context("a result is poison")?;
        output[offset / 4] = u32::from_le_bytes(bytes);
    }
    Ok(())
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// IR from a compiler for the host, as a body: all that names the host goes, with the globals of its runtime
/// and what `root` does not reach.
pub fn retargeted(host_ir: &str, root: &str) -> Result<String> {
    let keep = format!("-internalize-public-api-list={root}");
    let pruned = pipe_text(
        llvm("opt").args(["-S", "-passes=internalize,function(instcombine<no-verify-fixpoint>),globaldce", &keep]),
        host_ir,
    )?;
    let portable = pruned.lines().filter(|line| !line.starts_with("target ") && !line.starts_with("source_filename"));
    let text = portable.collect::<Vec<_>>().join("\n").replace(" nonlazybind", "");
    Ok(["target-cpu", "target-features", "probe-stack"].iter().fold(text, |text, key| text.replace(key, "host")))
}
