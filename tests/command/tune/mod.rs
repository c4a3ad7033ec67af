//! `scratch profile` and `scratch tune` from end to end, with real compilers and a stand-in for the GPU.

use crate::sandbox::{Sandbox, assert_holds};
use serde_json::{Value, json};
use xtask::tools;

const KERNEL: &str = r#"
extern "C" __global__ void histogram(unsigned *data, int count) {
    unsigned bins[16] = {};
    for (int i = 0; i < count; i++) bins[data[i * 128 + threadIdx.x] % 16]++;
    data[threadIdx.x] = bins[data[0] % 16];
}
"#;

/// The kernel is fastest in registers, which is not the model's first choice. It faults in shared memory.
const PROGRAM: &str = r#"
case $(cuobjdump -res-usage k.cubin) in
    *"STACK:0 SHARED:0 "*) ./gpu k.cubin histogram 128 4 1000 0 ;;
    *"STACK:64 SHARED:0 "*) ./gpu k.cubin histogram 128 4 3000 0 ;;
    *) ./gpu k.cubin histogram 128 4 10 700 ;;
esac
"#;

fn with_gpu() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("gpu.c", include_str!("gpu.c"));
    sandbox.write("k.cu", KERNEL);
    sandbox.write("program", PROGRAM);
    let cc = format!("clang-22 -std=c23 -I{:?} gpu.c", tools::cuda_home().join("include"));
    let library = format!("mkdir lib; {cc} -shared -fPIC -Wl,-soname,libcuda.so.1 -o lib/libcuda.so.1");
    sandbox
        .sh(&format!("{library}; ln -s libcuda.so.1 lib/libcupti.so; {cc} -DPROGRAM lib/libcuda.so.1 -o gpu"))
        .succeeds();
    sandbox
}

/// Goes before a script, so that it finds the stand-in.
const GPU: &str = "export LD_LIBRARY_PATH=$PWD/lib CUDA_HOME=$PWD;";

#[test]
fn profile_sums_every_launch_of_every_process_or_says_what_is_missing() {
    let sandbox = with_gpu();
    sandbox.sh("nvcc -arch=sm_90 -cubin k.cu").succeeds();
    let children = "echo chatter; ./gpu k.cubin histogram 128 200000 7 0; ./gpu k.cubin histogram 128 2 5 0 & ./gpu k.cubin _Z1fPi 64 1 9 0; wait";
    let printed = sandbox.sh(&format!("{GPU} scratch profile --json -- sh -c '{children}'")).succeeds();
    let profile: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(profile["gpus"], json!([{"name": "Stand-in GPU", "capability": 90}]));
    let (first, second) = (&profile["kernels"][0], &profile["kernels"][1]);
    let launches = json!({"block": [64, 2, 1], "launches": 200002, "nanoseconds": 1400010, "grid": [3, 600000], "dynamic_shared_bytes": [512, 512]});
    assert_eq!(first["blocks"], json!([launches]));
    assert_eq!([&first["registers"], &first["static_shared_bytes"], &first["stack_bytes"]], [40, 96, 64]);
    assert_eq!((&second["name"], &second["stack_bytes"]), (&json!("f"), &Value::Null));

    let failing =
        sandbox.sh(&format!("{GPU} scratch profile -- sh -c './gpu k.cubin histogram 128 2 500 700; exit 7'"));
    assert_eq!(failing.status, Some(7));
    assert_holds(&failing.stdout, &["histogram  100.0%  1.00µs", "64x2", "3-6", "on Stand-in GPU"]);
    assert_holds(&failing.stderr, &["illegal address", "exit status: 7"]);

    for (command, cause) in [
        ("scratch profile -- true", "made no CUDA call"),
        ("NO_GPU=1 scratch profile -- true", "no usable GPU"),
        ("scratch profile -- ./absent", "cannot run ./absent"),
        ("scratch profile --cupti absent.so -- sh program", "absent.so"),
        ("scratch profile --cupti k.cu -- sh program", "pip install nvidia-cuda-cupti"),
        ("ANOTHER_PROFILER=1 scratch profile -- sh program", "MULTIPLE_SUBSCRIBERS"),
        (": > lib/libcuda.so.1; scratch tune -- sh program", "NVIDIA's driver is missing"),
    ] {
        sandbox.sh(&format!("{GPU} {command}")).fails(1, &[cause]);
    }
}

/// `build` makes `k.cubin` from `k.cu` for `$ARCH`.
fn tunes_and_then_follows_the_plan(build: &str) {
    let sandbox = with_gpu();
    sandbox.write("build", format!("ARCH=${{ARCH:-sm_90}}; {build}"));
    let tuned = sandbox.sh(&format!("{GPU} scratch tune --rounds 5 --build 'sh build' -- sh program"));
    assert_holds(&tuned.stderr, &["dropped `64B to shared`", "CUDA error 700", "out of bounds"]);
    assert_holds(&tuned.succeeds(), &["histogram      12.00µs  4.00µs  3.00x  64B to registers", "Whole program"]);
    let (plan, timed) = (sandbox.text("scratch-plan.toml"), sandbox.bytes("k.cubin"));
    assert_holds(&plan, &["gpu = \"Stand-in GPU\"", "gain = 3.0", "block-size = 128", "\"selects\""]);
    assert!(!sandbox.path("scratch-plan.toml.journal").exists());

    let planned =
        |before: &str| sandbox.sh(&format!("rm -f k.cubin; {before} SCRATCH_OPTIONS=plan=scratch-plan.toml sh build"));
    assert_eq!(planned("").stderr, "");
    assert!(sandbox.bytes("k.cubin") == timed);
    for (before, cause) in [("ARCH=sm_80", "measured for sm_90"), ("sed -i s/16/12/g k.cu;", "code has changed")] {
        let stale = planned(before);
        assert_eq!((stale.status, stale.stderr.matches(cause).count()), (Some(0), 1), "{stale:?}");
    }
    sandbox.write("scratch-plan.toml", plan.replace("gain", "gian"));
    let damaged = planned("");
    assert_ne!(damaged.status, Some(0));
    assert_holds(&damaged.stderr, &["scratch-plan.toml, line 10", "gian"]);
}

#[test]
fn tunes_through_nvcc() {
    tunes_and_then_follows_the_plan("scratch nvcc -arch=$ARCH -cubin k.cu -o k.cubin");
}

#[test]
fn tunes_through_the_plugin() {
    tunes_and_then_follows_the_plan(
        "clang++-22 -O3 -fpass-plugin=$(scratch plugin-path) --offload-arch=$ARCH --offload-device-only -nogpuinc -nogpulib \
         -Wno-unknown-cuda-version '-D__global__=__attribute__((global))' -include __clang_cuda_builtin_vars.h -c k.cu -o k.cubin",
    );
}

/// For AMD, with a figure that is larger when the kernel has no scratch.
const BY_FIGURE: &str = r#"scratch tune --maximize --rounds 2 --build 'echo >> builds; scratch compile kernel.ll -o k.s' \
    --time '[ $(wc -l < builds) = "$FAULT_AT" ] && eval "$FAULT"; grep -q "ScratchSize: 0" k.s && echo 250 MB/s || echo 100 MB/s'"#;

fn with_amd_kernel() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.front_end(crate::sandbox::HISTOGRAM, "gfx942", "");
    sandbox
}

#[test]
fn tunes_by_any_figure_and_resumes_after_an_interrupt() {
    let sandbox = with_amd_kernel();
    let interrupted = sandbox.sh(&format!("FAULT_AT=3 FAULT='kill -INT $PPID; sleep 60' {BY_FIGURE}"));
    interrupted.fails(1, &["the same command resumes"]);
    assert!(!sandbox.path("scratch-plan.toml").exists());
    let resumed = sandbox.sh(BY_FIGURE);
    assert_holds(&resumed.stderr, &["2 measurements are from an interrupted run"]);
    assert_holds(&resumed.succeeds(), &["100.0000  250.0000  2.50x"]);
    assert_holds(&sandbox.text("scratch-plan.toml"), &["target = \"gfx942\""]);
}

#[test]
fn a_candidate_that_crashes_hangs_or_fails_the_check_is_dropped() {
    let sandbox = with_amd_kernel();
    let check = "--check 'diff $SCRATCH_OUTPUT $SCRATCH_STOCK_OUTPUT'";
    for (fault, flags, cause) in [
        ("kill -SEGV $$", "", "SIGSEGV"),
        ("exit 3", "", "exit status: 3"),
        ("sleep 60", "--timeout 3", "hangs"),
        ("echo wrong", check, "fails the check"),
    ] {
        let command = BY_FIGURE.replace("--rounds 2", "--rounds 1");
        let run = sandbox.sh(&format!("rm -f builds; FAULT_AT=2 FAULT='{fault}' {command} {flags}"));
        assert_holds(&run.stderr, &["dropped", cause, "out of bounds"]);
        assert_holds(&run.succeeds(), &["left alone", "1.00x"]);
    }
}

#[test]
fn a_build_that_does_not_compile_anew_is_noticed() {
    let sandbox = with_amd_kernel();
    let tune = |build: &str| sandbox.sh(&format!("scratch tune --time 'echo 1' --build '{build}'"));
    tune("[ -e k.s ] || scratch compile kernel.ll -o k.s").fails(1, &["did not pick up the candidate", "make -B"]);
    tune("true").fails(1, &["no kernel went through scratch"]);
    tune("echo no such target >&2; false").fails(1, &["does not build", "no such target"]);
    assert!(!sandbox.path("scratch-plan.toml").exists() && !sandbox.path("scratch-plan.toml.journal").exists());
}
