//! Batches of random programs as PTX: CUDA through nvcc and clang, and the fuzzer's IR through stock LLVM.

use super::cuda_programs;
use crate::compile::stage;
use crate::compile::target::Target;
use crate::fuzz::generate::{Recipe, Rules, generate};
use crate::fuzz::platform::Platform;
use crate::simulate::{Launch, argument_bytes};
use crate::tools;
use anyhow::{Result, anyhow};
use fastrand::Rng;
use scratch_ptx::syntax::{Module, Space};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const PROGRAMS: u64 = 20;

#[derive(clap::ValueEnum, Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Compiler {
    Nvcc,
    Clang,
    /// The IR of `cargo xtask fuzz`, through opt and llc
    Llc,
}

/// One launch of one block. A kernel takes an input, an output, a word and perhaps an aggregate.
#[derive(Clone, Deserialize, Serialize)]
pub struct Run {
    pub kernel: String,
    pub block: [u32; 3],
    pub seed: u64,
    pub aggregate_bytes: Option<usize>,
}

impl Run {
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn buffer(&self, index: usize) -> Vec<u8> {
        argument_bytes(self.seed, index, self.threads() as usize * Launch::BYTES_PER_THREAD)
    }

    /// The arguments that follow the two buffers.
    pub fn values(&self) -> Vec<Vec<u8>> {
        let sizes = [4].into_iter().chain(self.aggregate_bytes);
        (2..).zip(sizes).map(|(at, size)| argument_bytes(self.seed, at, size)).collect()
    }
}

#[derive(Deserialize, Serialize)]
pub struct Batch {
    pub number: u64,
    pub compiler: Compiler,
    pub programs: u64,
    pub ptx: String,
    pub runs: Vec<Run>,
}

impl Batch {
    pub fn compile(number: u64, compiler: Option<Compiler>) -> Result<Self> {
        let random = &mut Rng::with_seed(Rng::with_seed(!number).u64(..));
        let in_turn = [Compiler::Nvcc, Compiler::Llc, Compiler::Nvcc, Compiler::Clang][number as usize % 4];
        let (compiler, seeds) = (compiler.unwrap_or(in_turn), number * PROGRAMS..(number + 1) * PROGRAMS);
        let largest_block = [64, 128, 256, 1024, 1024][random.usize(..5)];
        let mut batch = Self { number, compiler, programs: 0, ptx: String::new(), runs: Vec::new() };
        if let Compiler::Llc = compiler {
            let passes = ["default<O3>", "default<O1>", "always-inline,function(sroa,early-cse)"][random.usize(..3)];
            return batch.fill_from_ir(seeds.collect(), largest_block, passes).map(|()| batch);
        }
        let has_calls = random.bool();
        let (sources, runs): (String, Vec<_>) =
            seeds.map(|it| cuda_programs::generate(it, largest_block, has_calls)).unzip();
        let ptx = from_cuda(&format!("{}{sources}", cuda_programs::PRELUDE), compiler, random.bool())?;
        (batch.programs, batch.runs) = (PROGRAMS, runs);
        batch.ptx = if !has_calls && random.bool() { with_false_objects(&ptx, random)? } else { ptx };
        Ok(batch)
    }

    /// Leaves out the programs that only compile with the plugin.
    fn fill_from_ir(&mut self, seeds: Vec<u64>, largest_block: u32, passes: &str) -> Result<()> {
        let target = Target::named("sm_90")?;
        let rules = Rules {
            platform: Platform::of(&target),
            largest_block,
            on_device: true,
            simple_accesses: false,
            hazard: None,
        };
        let compile = |definitions: &str| {
            let mut opt = Command::new(tools::llvm("opt"));
            let ir = stage("opt", opt.arg(format!("-passes={passes}")), rules.platform.module(definitions).as_bytes())?;
            let llc = |ir: &[u8]| stage("llc", Command::new(tools::llvm("llc")).args(target.flags()), ir);
            anyhow::Ok(match ir {
                Ok(ir) => llc(&ir.stdout)?.map(|ptx| String::from_utf8_lossy(&ptx.stdout).into_owned()),
                Err(fault) => Err(fault),
            })
        };
        let mut programs: Vec<_> =
            seeds.iter().map(|&seed| generate(&rules, Recipe { seed, ..Recipe::default() })).collect();
        programs.retain(|program| !program.definitions.contains(".alloca("));
        let joined =
            |programs: &[crate::fuzz::generate::Program]| String::from_iter(programs.iter().map(|it| &*it.definitions));
        let mut ptx = compile(&joined(&programs))?;
        if ptx.is_err() {
            programs.retain(|program| compile(&program.definitions).is_ok_and(|ptx| ptx.is_ok()));
            ptx = compile(&joined(&programs))?;
        }
        (self.programs, self.ptx) = (programs.len() as u64, ptx.map_err(|fault| anyhow!("{fault}"))?);
        for program in programs {
            let seed = program.recipe.seed;
            let kernels = program.kernels.into_iter();
            self.runs.extend(kernels.map(|it| Run {
                kernel: it.name,
                block: it.block,
                seed,
                aggregate_bytes: it.aggregate_bytes,
            }));
        }
        Ok(())
    }
}

/// The pinned toolkit's; or the machine's own, where a GPU has no such folder beside it.
pub fn cuda_program(name: &str) -> PathBuf {
    Some(tools::cuda(name)).filter(|pinned| pinned.exists()).unwrap_or_else(|| name.into())
}

/// PTX for sm_90. The source includes no header.
pub fn from_cuda(source: &str, compiler: Compiler, with_lines: bool) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("kernels.cu"), folder.path().join("kernels.ptx"));
    fs::write(&input, source)?;
    let mut command = Command::new(cuda_program("nvcc"));
    if let Compiler::Nvcc = compiler {
        command.args(["-ptx", "-arch=sm_90", "-w"]).args(with_lines.then_some("-lineinfo"));
    } else {
        command = tools::clang();
        command.args(["-S", "-O3", "-w", "-fno-strict-aliasing", "--offload-arch=sm_90", "--offload-device-only"]);
        command
            .args(["-nogpuinc", "-nogpulib", "--cuda-feature=+ptx80"])
            .args(with_lines.then_some("-gline-directives-only"));
    }
    tools::run(command.arg(&input).arg("-o").arg(&output))?;
    Ok(fs::read_to_string(output)?)
}

/// Takes addresses within each depot as if objects started there, so that accesses run from one into the next.
fn with_false_objects(ptx: &str, random: &mut Rng) -> Result<String> {
    let (module, mut result) = (Module::parse(ptx)?, ptx.to_owned());
    for function in module.functions.iter().rev() {
        let Some(bytes) = function.variables_in(Space::Local).next().and_then(|depot| depot.bytes) else { continue };
        let Some(first) = function.instructions.iter().find(|it| it.text.contains("__local_depot")) else { continue };
        let taken = (0..3).map(|_| format!(" add.u64 %false, %SPL, {};", random.u64(..bytes) / 4 * 4));
        let at = scratch_ptx::syntax::span(ptx, first.text).end;
        result.insert_str(at, &format!(" {{ .reg .b64 %false; {} }}", String::from_iter(taken)));
    }
    Ok(result)
}
