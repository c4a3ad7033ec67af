//! The PTX front end's tests. Whatever is rewritten is run, before and after, in xtask's interpreter.

mod frames;
mod parsing;
mod promises;
mod random;
mod verdict;

use anyhow::{Context, Result, ensure};
use scratch_ptx::ptxas::{self, Ptxas, Usage};
use scratch_ptx::syntax::Module;
use scratch_ptx::{Optimized, Settings, optimize};
use xtask::ptx::interpreter::Program;
use xtask::ptx::programs::{Compiler, Run, from_cuda};

const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// A kernel `k` with a depot of so many bytes. `body` finds a random word in `%x`, another in `%y`, its thread's number
/// in `%t` and the depot in `%SPL` and `%SP`, and leaves its result in `%h`.
fn kernel(bounds: &str, bytes: u32, body: &str) -> String {
    format!(
        ".visible .entry k(.param .u64 in, .param .u64 out, .param .u32 word)\n{bounds}\n{{\n\
         .local .align 16 .b8 __local_depot0[{bytes}];\n\
         .reg .b64 %SP, %SPL, %in, %out, %rd<9>;\n.reg .b32 %t, %x, %y, %h, %r<9>;\n.reg .pred %p<4>;\n\
         mov.u64 %SPL, __local_depot0;\ncvta.local.u64 %SP, %SPL;\nmov.u32 %t, %tid.x;\nmul.wide.u32 %rd0, %t, 1024;\n\
         ld.param.u64 %in, [in];\nadd.s64 %in, %in, %rd0;\nld.param.u64 %out, [out];\nadd.s64 %out, %out, %rd0;\n\
         ld.global.v2.u32 {{%x, %y}}, [%in];\nmov.u32 %h, 0;\n{body}\nst.global.u32 [%out], %h;\nret;\n}}\n"
    )
}

/// The same as a module, for blocks of up to 128 threads.
fn module(bytes: u32, body: &str) -> String {
    HEADER.to_owned() + &kernel(".maxntid 128", bytes, body)
}

/// Fills these bytes of the depot with words that differ between threads.
fn fill(bytes: std::ops::Range<u32>) -> String {
    bytes.step_by(4).map(|at| format!("mad.lo.u32 %r0, %x, {at}, %t;\nst.local.u32 [%SPL+{at}], %r0;\n")).collect()
}

/// Adds these bytes of the depot to the result.
fn sum(bytes: std::ops::Range<u32>) -> String {
    bytes.step_by(4).map(|at| format!("ld.local.u32 %r0, [%SPL+{at}];\nmad.lo.u32 %h, %h, 31, %r0;\n")).collect()
}

/// Points `%rd2` at the word of the object at `start` whose number, below `words`, the analysis cannot bound.
fn hidden_index(start: u32, words: u32) -> String {
    format!(
        "div.u32 %r1, %y, {words};\nmul.lo.u32 %r1, %r1, {words};\nsub.u32 %r1, %y, %r1;\n\
         add.u64 %rd1, %SPL, {start};\nmul.wide.s32 %rd2, %r1, 4;\nadd.s64 %rd2, %rd1, %rd2;\n"
    )
}

/// nvcc's PTX for a kernel `k` that counts into `words` bins, and then runs `more`. Assembly that ptxas does not
/// know gets past nvcc behind `//!`.
fn histogram(before: &str, bounds: &str, words: u32, more: &str) -> Result<String> {
    let source = format!(
        "{before}\nextern \"C\" __global__ void {bounds} k(const unsigned *in, unsigned *out, unsigned word) {{\n\
         unsigned t = threadIdx.x, bins[{words}] = {{}};\n#pragma unroll 1\n\
         for (int i = 0; i < 200; i++) bins[in[t * 256 + i] % {words}] += i;\n\
         unsigned h = bins[word % {words}];\n{more}\nout[t * 256] = h;\n}}\n"
    );
    Ok(from_cuda(&source, Compiler::Nvcc, true)?.replace("//!", ""))
}

fn real_ptxas() -> Ptxas {
    Ptxas::new(xtask::tools::ptxas())
}

fn settings(options: &str) -> Result<Settings<'static>> {
    Ok(Settings { options: options.parse()?, ..Settings::default() })
}

/// With ptxas's verdict.
fn judged(ptx: &str, options: &str) -> Result<Optimized> {
    let optimized = optimize(ptx, &Settings { assembler: Some(&real_ptxas()), ..settings(options)? })?;
    ensure!(optimized.warnings.is_empty(), "{:?}", optimized.warnings);
    Ok(optimized)
}

/// What ptxas makes of `k`.
fn usage(ptx: &str, processor: Option<&str>) -> Result<Usage> {
    let kernels = ptxas::assemble(&Module::parse(ptx)?, &real_ptxas(), processor, false).map_err(anyhow::Error::msg)?;
    kernels.get("k").copied().context("there is no kernel `k`")
}

fn results(ptx: &str, threads: u32) -> Result<Vec<u8>> {
    let run = Run { kernel: "k".into(), block: [threads, 1, 1], seed: 7, aggregate_bytes: None };
    Program::new(Module::parse(ptx)?).run(&run).with_context(|| ptx.to_owned())
}

fn assert_same_results(before: &str, after: &str, threads: u32) -> Result<()> {
    ensure!(
        results(before, threads)? == results(after, threads)?,
        "the results differ for {threads} threads:\n{after}"
    );
    Ok(())
}

/// Rewrites, checks that the result builds and does the same, and gives the reasons' codes.
fn placed(ptx: &str, options: &str) -> Result<String> {
    let optimized = optimize(ptx, &settings(options)?)?;
    usage(&optimized.ptx, None).with_context(|| optimized.ptx.clone())?;
    assert_same_results(ptx, &optimized.ptx, 128)?;
    Ok(codes(&optimized))
}

fn codes(optimized: &Optimized) -> String {
    let objects = optimized.report.functions.iter().flat_map(|function| &function.objects);
    Vec::from_iter(objects.map(|object| object.code)).join(" ")
}
