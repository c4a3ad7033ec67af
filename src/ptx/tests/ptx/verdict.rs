//! ptxas has the last word, on registers and on how much shared memory a block can have.

use super::*;
use scratch_ptx::ptxas::{Assembler, Job};
use std::cell::{Cell, RefCell};

/// The real ptxas, with something done to its answers.
struct Altered<F>(F, Cell<u32>);

impl<F: Fn(&str, String) -> Result<String, String>> Assembler for Altered<F> {
    fn log(&self, job: Job) -> Result<String, String> {
        self.1.set(self.1.get() + 1);
        self.0(job.ptx, real_ptxas().log(job)?)
    }
}

/// Also returns how often ptxas ran.
fn altered(
    ptx: &str,
    settings: Settings,
    alter: impl Fn(&str, String) -> Result<String, String>,
) -> Result<(Optimized, u32)> {
    let assembler = Altered(alter, Cell::new(0));
    Ok((optimize(ptx, &Settings { assembler: Some(&assembler), ..settings })?, assembler.1.get()))
}

#[test]
fn an_unbounded_kernel_with_many_registers_moves_and_keeps_its_blocks() -> Result<()> {
    let heavy = "unsigned v[80];\n#pragma unroll\nfor (int i = 0; i < 80; i++) v[i] = in[t * 256 + i];\n\
        #pragma unroll 1\nfor (int n = 0; n < h % 3; n++) {\n#pragma unroll\nfor (int i = 0; i < 80; i++) v[i] = v[i] * v[(i + 7) % 80] + n; }\n\
        #pragma unroll\nfor (int i = 0; i < 80; i++) h ^= v[i];";
    let ptx = histogram("", "", 32, heavy)?;
    assert_eq!(codes(&optimize(&ptx, &Settings::default())?), "no-launch-bound");
    let optimized = judged(&ptx, "")?;
    let (before, after) = (usage(&ptx, None)?, usage(&optimized.ptx, None)?);
    let warps = |usage: Usage| 512 / usage.registers.next_multiple_of(8);
    assert!(
        before.registers > 64 && after.shared_bytes > 0 && after.spilled_bytes == 0 && warps(after) >= warps(before)
    );
    assert_same_results(&ptx, &optimized.ptx, 512)
}

#[test]
fn only_the_kernel_that_is_rejected_goes_back() -> Result<()> {
    let one = histogram("", "__launch_bounds__(128)", 32, "")?;
    let good = Module::parse(&one)?.functions[0].text.replace(".entry k(", ".entry good(");
    let ptx = format!("{one}\n{good}\n");
    let is_changed = |text: &str| text.split(".entry good").next().is_some_and(|first| first.contains("%scratch"));
    let (optimized, _) =
        altered(&ptx, Settings::default(), |text, log| if is_changed(text) { Err("no".into()) } else { Ok(log) })?;
    assert_eq!(codes(&optimized), "ptxas-rejects interleaved");
    assert!(optimized.ptx.starts_with(&one) && optimized.warnings.len() == 1);

    let (optimized, _) = altered(&ptx, Settings::default(), |_, _| Err("too old".into()))?;
    assert!(optimized.ptx == ptx && optimized.warnings[0].contains("too old"));
    Ok(())
}

#[test]
fn a_plan_that_spills_is_tried_without_registers_and_then_dropped() -> Result<()> {
    let ptx = histogram("", "__launch_bounds__(128)", 40, "")?;
    let spills_with = |mark: &'static str| {
        move |text: &str, log: String| {
            Ok(if text.contains(mark) { log.replace(" 0 bytes spill stores", " 8 bytes spill stores") } else { log })
        }
    };
    let (optimized, _) = altered(&ptx, settings("home=registers")?, spills_with("%scratch_w"))?;
    assert_eq!(codes(&optimized), "interleaved");
    let (optimized, _) = altered(&ptx, Settings::default(), spills_with("%scratch"))?;
    assert!(optimized.ptx == ptx && codes(&optimized) == "would-spill");
    Ok(())
}

#[test]
fn a_cap_is_written_only_for_later_gpus_or_where_ptxas_needs_one() -> Result<()> {
    let ptx = histogram("", "", 32, "")?;
    let machine_code = || Settings { embedded: false, ..Settings::default() };
    let is_uncapped = |text: &str| text.contains("%scratch") && !text.contains(".maxnreg");
    let greedy = |text: &str, log: String| Ok(if is_uncapped(text) { log.replace("Used ", "Used 1") } else { log });
    assert!(is_uncapped(&altered(&ptx, machine_code(), |_, log| Ok(log))?.0.ptx));
    assert!(altered(&ptx, machine_code(), greedy)?.0.ptx.contains(".maxnreg 64"));
    assert!(judged(&ptx, "")?.ptx.contains(".maxnreg 32"));
    assert!(optimize(&ptx, &Settings::default())?.ptx.contains(".maxnreg 64"));
    Ok(())
}

#[test]
fn ptxas_runs_twice_for_a_change_and_never_without_local_memory() -> Result<()> {
    let runs = |ptx: &str| altered(ptx, Settings::default(), |_, log| Ok(log)).map(|outcome| outcome.1);
    assert_eq!(runs(&histogram("", "", 32, "")?)?, 2);
    assert_eq!(runs(&format!("{HEADER}.visible .entry k() {{ ret; }}"))?, 0);
    Ok(())
}

#[test]
fn ptxas_builds_only_the_kernels_that_are_in_question() -> Result<()> {
    let one = histogram("", "__launch_bounds__(128)", 32, "")?;
    let good = Module::parse(&one)?.functions[0].text.replace(".entry k(", ".entry good(");
    let ptx = format!("{one}\n{good}\n.visible .entry idle() {{ ret; }}\n");
    let built = RefCell::new(Vec::new());
    let (optimized, _) = altered(&ptx, settings("home=registers")?, |text, log| {
        let mut names = Vec::from_iter(log.split("entry function '").skip(1).flat_map(|it| it.split('\'').next()));
        names.sort_unstable();
        built.borrow_mut().push(names.join(" "));
        let (before, own) = log.split_at(log.find("properties for k").unwrap_or_default());
        let spills = text.split(".entry good").next().is_some_and(|first| first.contains("%scratch_w"));
        Ok(before.to_owned() + &own.replacen(" 0 bytes spill stores", " 8 bytes spill stores", spills.into()))
    })?;
    assert_eq!(codes(&optimized), "interleaved selects");
    assert_eq!(built.into_inner(), ["good k", "good k", "k"]);
    Ok(())
}

#[test]
fn a_block_has_more_than_48_kib_only_where_the_processor_is_named() -> Result<()> {
    let ptx = histogram("", "__launch_bounds__(256)", 128, "__syncthreads();")?;
    let named = |embedded| Settings { processor: Some("sm_90a".into()), embedded, ..Settings::default() };
    let (large, _) = altered(&ptx, named(false), |_, log| Ok(log))?;
    assert!(large.needs_specific_processor && usage(&large.ptx, Some("sm_90a"))?.shared_bytes >= 128 << 10);
    assert_same_results(&ptx, &large.ptx.replace("sm_90", "sm_90a"), 256)?;
    assert!(judged(&ptx.replace("sm_90", "sm_90a"), "")?.needs_specific_processor);

    let as_before_cuda_13 =
        |_: &str, log: String| if log.contains("131072 bytes smem") { Err("too much".into()) } else { Ok(log) };
    for (portable, _) in
        [altered(&ptx, named(true), |_, log| Ok(log))?, altered(&ptx, named(false), as_before_cuda_13)?]
    {
        assert!(!portable.needs_specific_processor && usage(&portable.ptx, Some("sm_100"))?.shared_bytes <= 48 << 10);
    }
    Ok(())
}
