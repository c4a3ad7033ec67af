//! `scratch COMPILER ...`, with the real nvcc, clang, ccache and CMake.

use crate::sandbox::{BINS, HISTOGRAM, Sandbox, assert_holds, documented};
use xtask::tools;

const PLAIN: &str = "__global__ void twice(int *data) { data[threadIdx.x] *= 2; }\n";

fn with_bins() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", BINS);
    sandbox
}

/// The stack of `bins` in each of the file's cubins.
fn frames(sandbox: &Sandbox, file: &str) -> Vec<u32> {
    let usage = sandbox.sh(&format!("cuobjdump -res-usage '{file}'")).succeeds();
    let frame = |entry: &str| entry.split_once("STACK:").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    usage.split("Function bins:").skip(1).map(frame).collect()
}

#[test]
fn every_architecture_and_the_embedded_ptx_are_placed() {
    let sandbox = with_bins();
    sandbox.write("my dir/my k.cu", "#include \"../k.cu\"\n");
    sandbox.write(
        "my dir/flags",
        "-gencode arch=compute_80,code=[sm_80,sm_90] -gencode arch=compute_90,code=compute_90\n",
    );
    let run = sandbox.sh("mkdir tmp; export TMPDIR=$PWD/tmp
        scratch nvcc -t2 -optf 'my dir/flags' -lineinfo -MD -c 'my dir/my k.cu' -o 'my k.o'; rmdir tmp");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (Some(0), "", ""));
    assert_eq!(frames(&sandbox, "my k.o"), [0, 0]);
    assert_holds(&sandbox.sh("cuobjdump -ptx 'my k.o'").succeeds(), &[".target sm_90\n", ".shared", ".loc"]);
    assert_holds(&sandbox.text("my k.d"), &["my\\ dir/../k.cu"]);
}

#[test]
fn ptx_and_cubins_are_placed_and_flags_come_before_the_compiler() {
    let sandbox = with_bins();
    sandbox.sh("scratch nvcc -arch=sm_90 -ptx k.cu; ptxas -arch=sm_90 k.ptx -o k.cubin").succeeds();
    assert_eq!(frames(&sandbox, "k.cubin"), [0]);
    sandbox.sh("scratch nvcc -arch=sm_90 -ptx k.cu -o /dev/stdout > printed.ptx; cmp printed.ptx k.ptx").succeeds();
    sandbox.sh("nvcc -arch=sm_90 -ptx k.cu; cp k.ptx stock.ptx").succeeds();
    for (command, frame) in [("scratch \"$(which nvcc)\"", 0), ("scratch --policy OFF nvcc", 256)] {
        sandbox.sh(&format!("{command} -arch=sm_90 -fatbin k.ptx; cmp k.ptx stock.ptx")).succeeds();
        assert_eq!(frames(&sandbox, "k.fatbin"), [frame], "{command}");
    }
    sandbox.sh("scratch --home memory --deny nvcc -arch=sm_90 -cubin k.ptx -o denied.cubin").fails(1, &["bins"]);
    assert!(!sandbox.path("denied.cubin").exists());
    sandbox.sh("scratch --deny explain k.ptx").fails(2, &["--deny goes after"]);
    sandbox.sh("scratch explian k.ptx").fails(2, &["did you mean \"explain\""]);
}

#[test]
fn a_file_with_no_local_memory_comes_out_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", PLAIN);
    sandbox
        .sh("nvcc -arch=sm_90 -fatbin k.cu -o stock; scratch nvcc -arch=sm_90 -fatbin k.cu -o ours; cmp stock ours")
        .succeeds();
}

#[test]
fn diagnostics_and_exit_statuses_are_nvccs_own() {
    let sandbox = Sandbox::new();
    sandbox.write("wrong.cu", "__global__ void k() { int unused; missing(); }\n");
    sandbox.write(
        "large.cu",
        "__global__ void k(int *p) { __shared__ int s[1 << 20]; s[p[0]] = 1; __syncthreads(); *p = s[1]; }\n",
    );
    for arguments in ["-cubin wrong.cu", "-cubin large.cu", "-c absent.cu", "--no-such-flag", "--version"] {
        let [stock, ours] = ["nvcc", "scratch nvcc"].map(|nvcc| sandbox.sh(&format!("{nvcc} {arguments}")));
        assert_eq!((ours.status, ours.stdout, ours.stderr), (stock.status, stock.stdout, stock.stderr));
    }
}

#[test]
fn the_flags_of_ptxas_hold_and_its_log_is_of_the_placed_code() {
    let sandbox = Sandbox::new();
    // ptxas ignores the limit in a kernel that has a bound.
    sandbox.write("k.cu", BINS.replace("__launch_bounds__(128)", ""));
    sandbox.sh("nvcc -arch=sm_90 -ptx k.cu").succeeds();
    for limit in ["-maxrregcount=24", "-Xptxas --maxrregcount,24,-e,bins"] {
        let run = sandbox.sh(&format!("scratch --max-block-size 128 nvcc -arch=sm_90 {limit} -Xptxas -v -cubin k.ptx"));
        assert_eq!(run.stderr.matches("Compiling entry").count(), 1, "{run:?}");
        assert_holds(&run.stderr, &[" 0 bytes stack frame"]);
        let registers = run.stderr.split_once("Used ").unwrap().1.split(' ').next().unwrap();
        assert!(registers.parse::<u32>().unwrap() <= 24, "{run:?}");
    }
}

#[test]
fn a_cubin_for_sm_90_may_use_all_shared_memory_and_the_embedded_ptx_stays_portable() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", BINS.replace("64", "200"));
    sandbox.sh("scratch --policy eliminate nvcc -arch=sm_90 -fatbin k.cu").succeeds();
    assert_eq!(frames(&sandbox, "k.fatbin"), [0]);
    assert_holds(&sandbox.sh("cuobjdump -lelf k.fatbin").succeeds(), &["sm_90a.cubin"]);
    sandbox.sh("cuobjdump -xptx all k.fatbin; ptxas -arch=sm_120 k.*sm_90.ptx").succeeds();
    let alone = "scratch --policy eliminate nvcc -gencode arch=compute_90,code=sm_90 -fatbin k.cu; cuobjdump k.fatbin";
    assert_holds(&sandbox.sh(alone).succeeds(), &["arch = sm_90a"]);
}

#[test]
fn separate_compilation_links() {
    let sandbox = with_bins();
    sandbox.write("callee.cu", "__device__ int pick(int *p) { int a[40] = {}; for (int i = 0; i < *p; i++) a[p[i] % 40]++; return a[p[1]]; }\n");
    sandbox.write(
        "main.cu",
        format!(
            "{BINS}__device__ int pick(int *);
        __global__ void __launch_bounds__(1024) calls(int *p) {{ *p = pick(p); }}
        int main() {{ calls<<<1, 1>>>(nullptr); bins<<<1, 1>>>(nullptr, nullptr); }}\n"
        ),
    );
    sandbox.sh("scratch nvcc -arch=sm_90 -rdc=true main.cu callee.cu -o program").succeeds();
    assert_eq!(frames(&sandbox, "program"), [0]);
}

#[test]
fn debug_and_link_time_builds_pass_untouched_with_one_note() {
    let sandbox = with_bins();
    for (flags, flag) in [("-G -cubin", "-G"), ("-dlto -dc", "-dlto")] {
        let run = sandbox.sh(&format!("scratch nvcc -arch=sm_90 {flags} k.cu -o out"));
        let note = format!("scratch: note: nvcc has {flag}, so the code is compiled unchanged\n");
        assert_eq!((run.status, run.stderr), (Some(0), note));
        sandbox.sh(&format!("scratch --deny nvcc -arch=sm_90 {flags} k.cu -o out")).fails(1, &["cannot look"]);
    }
}

#[test]
fn ptx_that_cannot_be_read_is_compiled_unchanged() {
    let sandbox = with_bins();
    sandbox.sh(r"nvcc -arch=sm_90 -ptx k.cu; echo '.entry cut(' >> k.ptx").succeeds();
    let [stock, ours] = ["nvcc", "scratch nvcc"].map(|nvcc| sandbox.sh(&format!("{nvcc} -arch=sm_90 -cubin k.ptx")));
    assert_holds(&ours.stderr, &["scratch: warning: k.ptx:", "compiled unchanged", &stock.stderr]);
    assert_eq!(ours.status, stock.status);
}

#[test]
fn ccache_hits_but_never_serves_stale_code() {
    let sandbox = with_bins();
    let build = |options: &str, hits: u32| {
        let statistics = sandbox.sh(&format!(
            "export CCACHE_DIR=$PWD/ccache SCRATCH_OPTIONS='{options}'; ccache -z
             scratch ccache nvcc -arch=sm_90 -MD -MF k.d -c k.cu -o k.o; ccache --print-stats"
        ));
        assert_holds(&statistics.succeeds(), &[&format!("\ncache_miss\t{}\n", 1 - hits)]);
        frames(&sandbox, "k.o")
    };
    sandbox.write("my.toml", "extends = \"sm_90\"\n");
    sandbox.write("plan.toml", "version = 1\n");
    let options = "target=my.toml;plan=plan.toml";
    assert_eq!([build(options, 0), build(options, 1)], [[0], [0]]);
    assert_holds(&sandbox.text("k.d"), &["/plan.toml\n"]);
    sandbox.write("plan.toml", "version = 1\n# Measured again.\n");
    assert_eq!(build(options, 0), [0]);
    sandbox.write("my.toml", "extends = \"sm_90\"\npolicy = \"off\"\n");
    assert_eq!(build(options, 0), [256]);
}

#[test]
fn the_manuals_cmake_project_builds_and_is_explained() {
    let sandbox = Sandbox::with_example("nvcc");
    sandbox.sh(&documented("nvcc.md", "CMake")).succeeds();
    assert_holds(&sandbox.sh("cuobjdump -res-usage build/commonest").succeeds(), &["Function _Z9commonest"]);
    assert_holds(&sandbox.sh("cuobjdump -ptx build/commonest").succeeds(), &[".shared"]);
    let text = sandbox.sh(&documented("nvcc.md", "See what moved")).succeeds();
    assert_holds(&text, &["kernel commonest(", "before      256 B", "commonest.cu:", "is in shared memory"]);
}

#[test]
fn nvccs_objects_are_explained_by_the_names_of_their_variables() {
    let sandbox = Sandbox::with_example("nvcc");
    sandbox.write(
        "k.cu",
        "__device__ int pick(const int *in) { short inner[40]; for (int i = 0; i < 50; i++) inner[in[i]] = i; return inner[in[9]]; }
        template <int N> __global__ void k(const int *in, int *out) {
          int second[N];
          int first[N];
          struct { float x, y; } grid[4][3];
          for (int i = 0; i < 99; i++) first[in[i]] = i, second[in[i + 1]] = -i, grid[in[i + 2]][in[i + 3]].y = i;
          out[0] = first[in[1]] + second[in[2]] + grid[in[3]][in[4]].y + sinf(out[1]);
        }
        template __global__ void k<48>(const int *, int *);
        __global__ void calling(const int *in, int *out) { out[0] = pick(in); }",
    );
    let json: serde_json::Value =
        serde_json::from_str(&sandbox.sh("scratch explain --format json -- nvcc -arch=sm_90 -c k.cu").succeeds())
            .unwrap();
    let objects = json["kernels"].as_array().unwrap().iter().flat_map(|it| it["objects"].as_array().unwrap());
    let named =
        objects.map(|it| format!("{} {} {}", it["name"].as_str().unwrap(), it["bytes"], it["location"]["line"]));
    let expected = ["first 192 4", "grid 96 5", "inner 80 1", "second 192 3"];
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(named)), expected);
}

#[test]
fn clang_gets_the_plugin_and_the_register_limit() {
    let sandbox = Sandbox::with_example("hosts");
    let cuda = tools::cuda_home();
    let clang = format!(
        "clang++-22 --cuda-path={} -Wno-unknown-cuda-version --offload-arch=sm_90 --offload-device-only -nogpuinc -nogpulib -O3 -Werror",
        cuda.display()
    );
    sandbox.write("k.cu", HISTOGRAM);
    let usage = sandbox.sh(&format!("scratch {clang} -c k.cu -o k.cubin; cuobjdump -res-usage k.cubin")).succeeds();
    assert_holds(&usage, &["STACK:0 "]);

    sandbox.write("bin/clang-spy", "#!/bin/sh\necho \"$SCRATCH_OPTIONS\"; exec clang++-22 \"$@\"\n");
    let spy = clang.replace("clang++-22", "clang-spy");
    let seen = sandbox
        .sh(&format!("chmod +x bin/clang-spy; scratch --block-size 64 {spy} -Xcuda-ptxas -maxrregcount=32 -c k.cu"));
    assert_holds(&seen.succeeds(), &["block-size=64;max-registers=32"]);

    let hip = "scratch clang-22 -fgpu-rdc --offload-arch=gfx942 -O3 -Werror";
    sandbox
        .sh(&format!(
            "{hip} -nogpuinc -nogpulib -c rdc_kernel.hip rdc_count.hip
            {hip} --hip-link -no-hip-rt -r rdc_kernel.o rdc_count.o -o linked.o; scratch explain linked.o --deny"
        ))
        .succeeds();
}

#[test]
fn clang_still_links_relocatable_cuda() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", format!("{BINS}int main() {{ bins<<<1, 1>>>(nullptr, nullptr); }}\n"));
    let cuda = tools::cuda_home();
    let clang = format!("clang++-22 --cuda-path={cuda:?} -w --offload-arch=sm_90 -O3 -fgpu-rdc -L{cuda:?}/lib");
    sandbox.sh(&format!("scratch {clang} k.cu -lcudart -o program")).succeeds();
    assert_eq!(frames(&sandbox, "program"), [0]);
}

#[test]
fn a_build_that_cannot_be_reached_says_so() {
    let sandbox = with_bins();
    sandbox.write("bin/wrapper", "#!/bin/sh\nexec nvcc \"$@\"\n");
    sandbox.sh("chmod +x bin/wrapper; mkdir a:b").succeeds();
    for (before, compiler, cause) in [("", "wrapper", "neither nvcc nor clang"), ("TMPDIR=$PWD/a:b", "nvcc", "a colon")]
    {
        let build = |flags| sandbox.sh(&format!("{before} scratch {flags} {compiler} -arch=sm_90 -cubin k.cu"));
        build("--deny").fails(1, &[cause, "cannot look"]);
        let run = build("");
        assert_holds(&run.stderr, &[cause, "compiled unchanged"]);
        assert_eq!((run.status, frames(&sandbox, "k.cubin")), (Some(0), vec![256]));
    }
}

#[test]
fn other_compilers_run_unchanged() {
    let sandbox = Sandbox::with_example("hosts");
    sandbox.write("bin/clang-19", "#!/bin/sh\nclang-22 \"$@\" 2>&1 | sed 's/clang version 22/clang version 19/' >&2\n");
    let run = sandbox.sh("chmod +x bin/clang-19
        scratch clang-19 -x hip --offload-arch=gfx942 --offload-device-only -nogpuinc -nogpulib -O3 -S histogram.cu -o k.s");
    assert_holds(&run.stderr, &["warning: the plugin needs LLVM 22, and this clang has LLVM 19"]);
    assert!(!sandbox.text("k.s").contains(".private_segment_fixed_size: 0"));
    let run =
        sandbox.sh("echo 'int main() { return 7; }' > m.c; scratch cc m.c; scratch clang-22 -Werror m.c; ./a.out");
    assert_eq!((run.status, &*run.stderr), (Some(7), ""));
}
