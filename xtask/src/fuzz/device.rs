//! Runs programs on PoCL or an NVIDIA GPU, and holds the results against the interpreter's for the original.

use super::Args;
use super::generate::Program;
use super::trial::{Finding, sound};
use crate::bench::cuda::{self, Gpu, Shape};
use crate::compile::stage;
use crate::compile::target::{Family, Target};
use crate::opencl::{self, Pocl};
use crate::simulate::{Launch, Module, argument_bytes};
use crate::{process, tools};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io, thread};

/// Far longer than any module takes, even under a sanitizer.
const PATIENCE: Duration = Duration::from_secs(120);
/// The index of the buffer that holds a kernel's results.
const RESULTS: usize = 1;

/// One launch of one block.
#[derive(Clone, Serialize, Deserialize)]
struct Run {
    kernel: String,
    block: [u32; 3],
    seed: u64,
    aggregate_bytes: Option<usize>,
    /// A hash of the right results.
    expected: String,
}

impl Run {
    fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    fn buffer(&self, index: usize) -> Vec<u8> {
        argument_bytes(self.seed, index, self.threads() * Launch::BYTES_PER_THREAD)
    }

    /// The arguments that follow the two buffers.
    fn values(&self) -> Vec<Vec<u8>> {
        (2..)
            .zip([4].into_iter().chain(self.aggregate_bytes))
            .map(|(at, size)| argument_bytes(self.seed, at, size))
            .collect()
    }
}

fn runs(programs: &[Program], original: &str) -> Result<Vec<Run>> {
    let (module, mut runs) = (Module::parse(original)?, Vec::new());
    for program in programs {
        for kernel in &program.kernels {
            let (block, seed, aggregate_bytes) = (kernel.block, program.recipe.seed, kernel.aggregate_bytes);
            let run = Run { kernel: kernel.name.clone(), block, seed, aggregate_bytes, expected: String::new() };
            let mut results = run.buffer(RESULTS);
            for ((_, offset), byte) in module.run(&kernel.name, &Launch::new(block, seed))?.changes {
                results[offset] = byte.context("the original's result is poison")?;
            }
            runs.push(Run { expected: blake3::hash(&results).to_string(), ..run });
        }
    }
    Ok(runs)
}

/// PTX, or a SPIR-V binary.
pub fn compile(ir: &str, target: &Target) -> Result<Finding<Vec<u8>>> {
    let mut llc = Command::new(tools::llvm("llc"));
    llc.args(target.flags()).args((target.family == Family::Spirv).then_some("-filetype=obj"));
    Ok(Ok(sound!(stage("llc", &mut llc, ir.as_bytes())?).stdout))
}

pub fn check(programs: &[Program], original: &str, image: &[u8], target: &Target, under: &str) -> Result<Finding<()>> {
    let file = tempfile::NamedTempFile::with_suffix(if target.family == Family::Spirv { ".spv" } else { ".ptx" })?;
    fs::write(&file, image)?;
    launch_apart(file.path(), &runs(programs, original)?, under)
}

/// One module's PTX. The second tells the passes' faults from those of LLVM and the driver.
pub struct Images {
    pub promoted: Vec<u8>,
    pub unpromoted: Vec<u8>,
}

/// Writes `N.ptx`, `N.unpromoted.ptx`, and the launches in `N.json`.
pub fn save(folder: &Path, programs: &[Program], original: &str, images: &Images) -> Result<()> {
    fs::create_dir_all(folder)?;
    let stem = folder.join(programs[0].recipe.seed.to_string());
    fs::write(stem.with_extension("ptx"), &images.promoted)?;
    fs::write(stem.with_extension("unpromoted.ptx"), &images.unpromoted)?;
    Ok(fs::write(stem.with_extension("json"), serde_json::to_vec(&runs(programs, original)?)?)?)
}

pub fn replay(folder: &Path, args: &Args) -> Result<()> {
    println!("GPU: {}", Gpu::open()?.name()?);
    let (mut modules, mut seeds) = (Vec::new(), std::collections::BTreeSet::new());
    for path in tools::files_under(folder, &["json"])? {
        let runs: Vec<Run> = serde_json::from_slice(&fs::read(&path)?).with_context(|| path.display().to_string())?;
        if args.programs.is_none_or(|most| (seeds.len() as u64) < most) {
            seeds.extend(runs.iter().map(|run| run.seed));
            modules.push((path, runs));
        }
    }
    ensure!(!modules.is_empty(), "{} holds no saved kernels", folder.display());
    let wrong = args.jobs.map("modules", &modules, |(path, runs)| replay_module(path, runs, &args.under))?.concat();
    let (kernels, failed) =
        (modules.iter().map(|(_, runs)| runs.len()).sum::<usize>(), wrong.iter().filter(|own| **own).count());
    let (programs, passed, excused) = (seeds.len(), kernels - wrong.len(), wrong.len() - failed);
    println!(
        "fuzz: {programs} programs; of their kernels {passed} passed, {failed} failed, {excused} fail without promotion too"
    );
    ensure!(failed == 0, "the passes broke {failed} kernels");
    ensure!(passed > 0, "no kernel ran");
    Ok(())
}

/// For each kernel that fails, whether it is right without promotion.
fn replay_module(path: &Path, runs: &[Run], under: &str) -> Result<Vec<bool>> {
    let Err(fault) = launch_apart(&path.with_extension("ptx"), runs, under)? else { return Ok(Vec::new()) };
    let [run] = runs else {
        let (front, back) = runs.split_at(runs.len() / 2);
        return Ok([replay_module(path, front, under)?, replay_module(path, back, under)?].concat());
    };
    let own = launch_apart(&path.with_extension("unpromoted.ptx"), runs, under)?.is_ok();
    println!("{} program {}: {fault}", if own { "FAILED" } else { "Without promotion too," }, run.seed);
    Ok(vec![own])
}

/// Launches in a new process, because a fault ends PoCL's and spoils CUDA's.
fn launch_apart(image: &Path, runs: &[Run], under: &str) -> Result<Finding<()>> {
    let wrapper = shlex::split(under).context("the command after --under has an open quote")?;
    let mut words = wrapper.into_iter().map(OsString::from).chain([env::current_exe()?.into()]);
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).args(["fuzz", "--launch"]).arg(image);
    let finished = process::measure(&mut command, &serde_json::to_vec(runs)?)?;
    let said = format!("{}{}", finished.stderr, String::from_utf8_lossy(&finished.stdout));
    let said: Vec<_> = said.lines().take(6).collect();
    Ok(if finished.status.success() { Ok(()) } else { Err(format!("{} ({})", said.join("\n"), finished.status)) })
}

pub fn launch_from_standard_input(image: &Path) -> Result<()> {
    thread::spawn(|| {
        thread::sleep(PATIENCE);
        eprintln!("the kernel does not finish");
        std::process::exit(1);
    });
    let (runs, code): (Vec<Run>, _) = (serde_json::from_reader(io::stdin())?, fs::read(image)?);
    let results =
        if image.extension().is_some_and(|it| it == "spv") { on_pocl(&code, &runs) } else { on_gpu(&code, &runs) };
    for (run, results) in runs.iter().zip(results?) {
        ensure!(blake3::hash(&results).to_string() == run.expected, "the device's results differ in {}", run.kernel);
    }
    Ok(())
}

fn on_pocl(image: &[u8], runs: &[Run]) -> Result<Vec<Vec<u8>>> {
    let device = Pocl::open()?;
    let module = device.build(image)?;
    let launch = |run: &Run| {
        let words = |index| run.buffer(index).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect::<Vec<_>>();
        let (mut input, mut results, values) = (words(0), words(RESULTS), run.values());
        let mut arguments = vec![opencl::Argument::Buffer(&mut input), opencl::Argument::Buffer(&mut results)];
        arguments.extend(values.iter().map(|bytes| opencl::Argument::Value(bytes)));
        module.run(
            &run.kernel,
            opencl::Launch { work_items: run.threads(), group_size: run.threads() },
            &mut arguments,
        )?;
        Ok(results.into_iter().flat_map(u32::to_le_bytes).collect())
    };
    runs.iter().map(launch).collect()
}

fn on_gpu(image: &[u8], runs: &[Run]) -> Result<Vec<Vec<u8>>> {
    let gpu = Gpu::open()?;
    let module = gpu.load(image)?;
    let launch = |run: &Run| {
        let (input, results, values) = (gpu.upload(&run.buffer(0))?, gpu.upload(&run.buffer(RESULTS))?, run.values());
        let mut arguments = vec![cuda::Argument::Buffer(&input), cuda::Argument::Buffer(&results)];
        arguments.extend(values.iter().map(|bytes| cuda::Argument::Bytes(bytes)));
        gpu.launch(&module.kernel(&run.kernel)?, Shape { grid: [1; 3], block: run.block }, &arguments)?;
        gpu.download(&results)
    };
    runs.iter().map(launch).collect()
}
