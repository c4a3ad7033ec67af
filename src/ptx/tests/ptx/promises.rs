//! What linked and launched still does, and what is not ours comes back as it was.

use super::*;
use std::process::Command;
use xtask::tools;

const BOUNDED: &str = "__launch_bounds__(128)";

#[test]
fn other_kernels_lines_and_unknown_instructions_survive() -> Result<()> {
    let other = "extern \"C\" __global__ void other(float *x) { *x = 1; }";
    let ptx = histogram(
        other,
        BOUNDED,
        32,
        "asm volatile(\"//!frobnicate.sync::all %0, [%1+4], {%0, 1}; // note\" : \"+r\"(h) : \"l\"(in));",
    )?;
    let after = optimize(&ptx, &Settings::default())?;
    assert_eq!(codes(&after), "interleaved");
    assert!(
        after
            .report
            .functions
            .iter()
            .flat_map(|it| &it.objects)
            .all(|it| it.location.as_ref().is_some_and(|at| at.line > 1))
    );
    let module = Module::parse(&ptx)?;
    assert!(after.ptx.contains(module.functions.iter().find(|it| it.name == "other").context("it is gone")?.text));
    let kept = |text: &str| {
        Vec::from_iter(text.lines().filter(|it| it.contains(".loc\t") || it.contains("frob")).map(String::from))
    };
    assert!(kept(&ptx).len() > 5 && kept(&ptx) == kept(&after.ptx));

    let again = optimize(&after.ptx, &Settings::default())?;
    assert!(again.ptx == after.ptx && optimize(&ptx, &Settings::default())?.ptx == after.ptx);
    for (text, options, code) in
        [(&ptx, "policy=off", "policy-off"), (&ptx.replace("sm_90", "sm_90, debug"), "", "not-optimized")]
    {
        let left = optimize(text, &settings(options)?)?;
        assert!(left.ptx == *text && codes(&left) == code);
    }
    Ok(())
}

#[test]
fn a_block_with_a_barrier_runs_one_copy_of_the_code() -> Result<()> {
    let ptx = histogram("", "", 32, "asm volatile(\"bar.sync 0;\");")?;
    let optimized = judged(&ptx, "home=shared")?;
    assert_eq!(codes(&optimized), "split-threads");
    [128, 257, 1024].into_iter().try_for_each(|threads| assert_same_results(&ptx, &optimized.ptx, threads))
}

#[test]
fn no_shared_memory_is_added_where_it_could_stop_a_launch() -> Result<()> {
    let dynamic = "extern __shared__ unsigned stage[];\n__global__ void staged(unsigned *x) { *x = stage[*x]; }";
    for (before, more, reason) in [
        (dynamic, "h += stage[t];", "takes dynamic shared memory"),
        (dynamic, "", "declares dynamic shared memory"),
        ("", "asm(\"//!call (%0), _optix_get_launch_index_x, ();\" : \"=r\"(t));", "ray-tracing"),
        ("", "atomicAdd(out + 1, 1); while (*(volatile unsigned *)(out + 1) < gridDim.x);", "wait for other blocks"),
        ("", "while (atomicCAS(out + 1, word, word) != word);", "wait for other blocks"),
    ] {
        let optimized = judged(&histogram(before, BOUNDED, 300, more)?, "home=shared")?;
        let object =
            optimized.report.functions.iter().flat_map(|it| &it.objects).next().context("there is no object")?;
        assert!(
            object.reason.contains(reason) && !optimized.ptx.contains("$scratch_rows"),
            "{more}: {}",
            object.reason
        );
    }
    let retries = "for (unsigned old = 0, seen; (seen = atomicCAS(out + 1, old, old * h)) != old;) old = seen;";
    assert_eq!(codes(&judged(&histogram("", BOUNDED, 32, retries)?, "")?), "interleaved");
    Ok(())
}

#[test]
fn the_users_register_limit_holds() -> Result<()> {
    let ptx = histogram("", "", 32, "")?;
    let ptxas = Ptxas { arguments: vec!["-maxrregcount=32".into()], ..real_ptxas() };
    for options in ["", "max-block-size=128"] {
        let settings = Settings { assembler: Some(&ptxas), max_registers: Some(32), ..settings(options)? };
        let after = optimize(&ptx, &settings)?.ptx;
        assert!(after.contains(".maxnreg 32") && after.contains(".maxntid 128") != options.is_empty());
    }
    Ok(())
}

#[test]
fn relocatable_modules_still_link() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let caller = "__device__ unsigned heavy(const unsigned *, unsigned);\n__device__ unsigned own(const unsigned *, unsigned);\n\
        __global__ void __launch_bounds__(1024) bounded(unsigned *x) { *x = own(x, *x); }\n\
        __global__ void unbounded(unsigned *x) { unsigned bins[16] = {};\n\
          for (int i = 0; i < *x; i++) bins[x[i] % 16]++;\n*x = heavy(x, bins[*x % 16]); }\n";
    let callees = "__device__ unsigned heavy(const unsigned *x, unsigned h) { unsigned v[90];\n#pragma unroll\n\
          for (int i = 0; i < 90; i++) v[i] = x[i];\nfor (int n = 0; n < h; n++) {\n#pragma unroll\n\
          for (int i = 0; i < 90; i++) v[i] = v[i] * v[(i + 7) % 90] + n; }\n#pragma unroll\n\
          for (int i = 0; i < 90; i++) h ^= v[i];\nreturn h; }\n\
        __device__ unsigned own(const unsigned *x, unsigned h) { unsigned bins[30] = {};\n\
          for (int i = 0; i < h; i++) bins[x[i] % 30]++;\nreturn bins[h % 30]; }\n";
    let mut link = Command::new(tools::cuda("nvlink"));
    for (name, source, code) in [("caller", caller, "no-launch-bound"), ("callees", callees, "caller-limit")] {
        let stem = folder.path().join(name);
        let [source_file, ptx, cubin] = ["cu", "ptx", "cubin"].map(|extension| stem.with_extension(extension));
        std::fs::write(&source_file, source)?;
        tools::run(
            Command::new(tools::cuda("nvcc"))
                .args(["-arch=sm_90", "-rdc=true", "-ptx", "-o"])
                .args([&ptx, &source_file]),
        )?;
        let settings =
            Settings { relocatable: true, ..settings("policy=eliminate;max-block-size=1000;shared-budget=16384")? };
        let optimized =
            optimize(&std::fs::read_to_string(&ptx)?, &Settings { assembler: Some(&real_ptxas()), ..settings })?;
        assert_eq!(codes(&optimized), code);
        std::fs::write(&ptx, optimized.ptx)?;
        tools::run(Command::new(tools::ptxas()).args(["-arch=sm_90", "-c", "-o"]).args([&cubin, &ptx]))?;
        link.arg(cubin);
    }
    tools::run(link.args(["-arch=sm_90", "-o"]).arg(folder.path().join("linked.cubin"))).map(drop)
}

#[test]
fn the_slow_path_of_a_sine_gets_no_shared_memory() -> Result<()> {
    let source = "__global__ void k(float *x) { x[threadIdx.x] = sinf(x[threadIdx.x]) + cos(double(*x)); }";
    let ptx = from_cuda(source, Compiler::Nvcc, false)?;
    assert!(ptx.contains("__local_depot") && !judged(&ptx, "")?.ptx.contains(".shared"));
    Ok(())
}

#[test]
fn deny_names_what_a_kernel_reaches_in_scratch() -> Result<()> {
    let ptx = histogram("", BOUNDED, 32, "")?;
    assert!(optimize(&ptx, &settings("deny")?)?.denied.is_empty());
    let denied = optimize(&ptx, &settings("deny;home=memory")?)?.denied;
    assert!(matches!(&denied[..], [only] if only.starts_with("k: `__local_depot0` is in scratch")), "{denied:?}");
    Ok(())
}

#[test]
fn a_loop_counts_as_a_wait_unless_it_ends_whatever_other_blocks_do() -> Result<()> {
    for (more, code) in [
        ("while (out[1] < word) __threadfence();", "grid-barrier"),
        ("while (__ldcg(out + 1) < word) __threadfence_block();", "grid-barrier"),
        ("while (atomicAnd(out + 1, ~0u) < word);", "grid-barrier"),
        ("for (int s = 1; s < h; s++) while (atomicCAS(out + 1, s * word, s * word) < s * word);", "grid-barrier"),
        ("while (atomicAdd(out + 1, 1) < word);", "interleaved"),
        ("for (int i = 0; i < word; i++) h += __ldcg(in + i) + atomicOr(out + i, 1);", "interleaved"),
        (
            "for (unsigned old = 0, seen = 1; old != seen;) seen = old, old = atomicCAS(out, old, 3 * old);",
            "interleaved",
        ),
    ] {
        assert_eq!(codes(&judged(&histogram("", "__launch_bounds__(128)", 64, more)?, "")?), code, "{more}");
    }
    Ok(())
}

#[test]
fn a_kernel_whose_threads_each_walk_a_row_keeps_its_cache() -> Result<()> {
    let homes = |row: &str| {
        let source = format!(
            "extern \"C\" __global__ void k(const unsigned char *in, unsigned *out, unsigned length) {{
               unsigned t = blockIdx.x * blockDim.x + threadIdx.x, h = 0, fill = 0;
               unsigned char block[96];
               for (unsigned i = 0; i < length; i++) {{
                 block[fill++] = in[{row}];
                 if (fill == 96) fill = 0, h = h * 31 + block[h % 96];
               }}
               out[t] = h;
             }}"
        );
        anyhow::Ok(codes(&judged(&from_cuda(&source, Compiler::Nvcc, false)?, "")?))
    };
    assert_eq!([homes("i * length + t")?, homes("t * length + i")?], ["split-threads", "doubtful"]);
    Ok(())
}
