//! `scratch explain`.

use crate::sandbox::{HISTOGRAM, Sandbox, assert_holds, documented};
use serde_json::{Value, json};
use xtask::compile::Cache;
use xtask::compile::back_end::{self, Selector};
use xtask::compile::target::Target;

/// Two arrays: one whose address escapes on line 8, and one that can move.
const ESCAPING: &str = "#include \"kernel.h\"
namespace demo {
__global__ void __launch_bounds__(128) leak(unsigned **slot, unsigned *data) {
  unsigned kept[100];
  unsigned freed[40] = {};
  for (unsigned i = 0; i < data[0]; i++)
    kept[data[i] % 100] = freed[data[i + thread()] % 40]++;
  *(unsigned *volatile *)slot = kept;
  data[thread()] = kept[data[1]];
}
}
";

/// Clang leaves variables out of optimised CUDA code's debug info unless told otherwise.
const DEBUG_INFO: &str = "-g --cuda-noopt-device-debug";

fn explained(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_str(&sandbox.sh(&format!("scratch explain kernel.ll --format json {flags}")).succeeds()).unwrap()
}

fn without_ptxas(command: &str) -> String {
    format!("PATH=$PWD/bin HOME=$PWD CUDA_HOME=$PWD CUDA_PATH=$PWD {command}")
}

#[test]
fn the_figures_are_those_of_stock_llc_and_ptxas() {
    for (processor, source) in [("gfx942", "back-end"), ("gfx1100", "back-end"), ("sm_90", "ptxas")] {
        let sandbox = Sandbox::new();
        sandbox.front_end(HISTOGRAM, processor, "");
        let explanation = explained(&sandbox, "--policy eliminate");
        assert_eq!([&explanation["version"], &explanation["figures_from"]], [&json!(1), &json!(source)]);
        let kernel = &explanation["kernels"][0];
        assert_eq!(kernel["name"], "commonest(unsigned char const*, unsigned char*)");
        for (side, policy) in [("before", "off"), ("after", "eliminate")] {
            let ir = sandbox.sh(&format!("scratch compile kernel.ll --emit ll --policy {policy}")).succeeds();
            let (target, cache) = (Target::named(processor).unwrap(), Cache::temporary().unwrap());
            let compiled = back_end::compile(&ir, &target, Selector::Default, &[], &cache).unwrap().unwrap();
            let real = compiled.kernels[kernel["symbol"].as_str().unwrap()];
            let expected = json!({
                "scratch_bytes": real.scratch, "dynamic_stack": false, "shared_bytes": real.shared,
                "registers": real.registers, "spilled_bytes": real.spills, "occupancy": real.occupancy,
                "launch_bound": 64,
            });
            assert_eq!(kernel[side], expected, "{processor} {side}");
            assert_eq!(real.has_scratch(), side == "before");
        }
    }
}

#[test]
fn without_a_working_ptxas_the_figures_are_said_to_be_before_it() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    sandbox.write("broken", "#!/bin/sh\necho 'ptxas fatal   : Unsupported .version' >&2; exit 255\n");
    let run = sandbox.sh("chmod +x broken; scratch explain kernel.ll --ptxas ./broken --home shared --format json");
    assert_holds(&run.stderr, &["warning: ptxas failed", "Unsupported .version"]);
    let explanation: Value = serde_json::from_str(&run.succeeds()).unwrap();
    assert_eq!(explanation["figures_from"], "before-ptxas");
    let (kernel, real) = (&explanation["kernels"][0], &explained(&sandbox, "--home shared")["kernels"][0]);
    assert_eq!([&kernel["before"]["scratch_bytes"], &kernel["after"]["scratch_bytes"]], [256, 0]);
    assert_eq!([&kernel["after"]["shared_bytes"], &real["after"]["shared_bytes"]], [256 * 64; 2]);
    assert!(kernel["after"]["registers"].is_null());
    assert_holds(&sandbox.sh(&without_ptxas("scratch explain kernel.ll")).succeeds(), &["figures are before ptxas"]);
    sandbox.sh("scratch explain kernel.ll --ptxas absent").fails(2, &["--ptxas: absent"]);
}

#[test]
fn a_callees_stack_counts_for_its_kernel() {
    let source = "#include \"kernel.h\"
        __device__ unsigned pick(unsigned *data);
        __global__ void calls(unsigned *data) { data[0] = pick(data); }
        __global__ void plain(unsigned *data) { data[0] = 1; }
        __attribute__((noinline)) __device__ unsigned pick(unsigned *data) {
          volatile unsigned own[1000];
          own[data[0]] = 1;
          return own[data[1]];
        }";
    for (processor, ptxas) in [("gfx942", ""), ("sm_90", ""), ("sm_90", "--ptxas false")] {
        let sandbox = Sandbox::new();
        sandbox.front_end(source, processor, "");
        let explanation = explained(&sandbox, ptxas);
        let [calls, plain] = [0, 1].map(|index| &explanation["kernels"][index]["after"]);
        assert!((4000..4100).contains(&calls["scratch_bytes"].as_u64().unwrap()), "{explanation:#}");
        assert_eq!(plain["scratch_bytes"], 0);
        assert_eq!(calls["occupancy"].is_null(), !ptxas.is_empty());
        assert_eq!(explanation["functions"][0]["name"], "pick(unsigned int*)");
        assert_eq!(explanation["functions"][0]["objects"][0]["bytes"], 4000);
    }
}

#[test]
fn recursion_run_time_sizes_and_unlinked_callees_count_as_scratch() {
    let source = "#include \"kernel.h\"
        #define CALLED extern \"C\" __attribute__((noinline)) __device__ unsigned
        CALLED elsewhere();
        CALLED pick(unsigned *d) { volatile unsigned own[1000]; own[d[0]] = 1; return own[d[1]]; }
        CALLED tree(unsigned n) { return n < 2 ? n : tree(n - 1) * tree(n - 2) + n; }
        CALLED add(unsigned a, unsigned b) { return a + b; }
        __global__ void unlinked(unsigned *d) { d[0] = pick(d) + elsewhere(); }
        __global__ void recursive(unsigned *d) { d[0] = tree(d[1]); }
        __global__ void sized(int *d) { int *p = (int *)__builtin_alloca(d[0]); p[d[1]] = 1; d[0] = p[d[2]]; }
        __global__ void leaf(unsigned *d) { d[0] = add(d[1], d[2]); }";
    let sandbox = Sandbox::new();
    sandbox.front_end(source, "sm_90", "");
    for ptxas in ["", "--ptxas false"] {
        let explanation = explained(&sandbox, ptxas);
        let [unlinked, recursive, sized, leaf] = [0, 1, 2, 3].map(|index| &explanation["kernels"][index]["after"]);
        assert_eq!([&unlinked["scratch_bytes"], &leaf["scratch_bytes"]], [4000, 0]);
        assert_eq!([recursive, sized, leaf].map(|figures| &figures["dynamic_stack"]), [true, true, false]);
    }
}

#[test]
fn objects_are_shown_in_their_source() {
    for (processor, flags) in [("gfx942", "-g"), ("sm_90", DEBUG_INFO)] {
        let sandbox = Sandbox::new();
        sandbox.front_end(ESCAPING, processor, flags);
        let text = sandbox.sh("cd bin; scratch explain ../kernel.ll").succeeds();
        assert_holds(
            &text,
            &[
                "kernel demo::leak(unsigned int**, unsigned int*)",
                "`kept` (400 B) stays in scratch\n --> kernel.cu:4:12\n",
                "4 |   unsigned kept[100];\n  |            ^^^^\n",
                "8 |   *(unsigned *volatile *)slot = kept;\n  |                               - kept in memory by this\n",
                "`freed` (160 B) is in ",
                "= why: ",
                "objects left in memory: 1 of 2",
            ],
        );
        assert!(!text.contains('\u{1b}'));
        assert!(sandbox.sh("CLICOLOR_FORCE=1 scratch explain kernel.ll").succeeds().contains('\u{1b}'));
    }
}

#[test]
fn a_missing_changed_or_hostile_source_is_harmless() {
    let sandbox = Sandbox::new();
    sandbox.front_end(ESCAPING, "gfx942", "-g");
    for change in ["rm kernel.cu", "echo short > kernel.cu", "rm kernel.cu; mkfifo kernel.cu"] {
        let text = sandbox.sh(&format!("{change}; scratch explain kernel.ll")).succeeds();
        assert_holds(&text, &["--> kernel.cu:4\n", "kept in memory by `volatile store` at kernel.cu:8"]);
    }
    sandbox.sh("rm kernel.cu").succeeds();
    sandbox.write("kernel.cu", "é\u{1b}[2J\u{9b}\u{202e}𝕏𝕏𝕏𝕏𝕏𝕏\r\n".repeat(10));
    sandbox.write("kernel.ll", sandbox.text("kernel.ll").replace("name: \"kept\"", "name: \"\\1B[2J\\22\\0A\""));
    let text = sandbox.sh("scratch explain kernel.ll").succeeds();
    assert!(text.contains("𝕏") && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']), "{text:?}");
    let objects = explained(&sandbox, "")["kernels"][0]["objects"].take();
    assert!(objects.as_array().unwrap().iter().any(|object| object["name"] == "\u{1b}[2J\"\n"));
}

#[test]
fn it_works_without_debug_info() {
    let sandbox = Sandbox::new();
    sandbox.front_end(ESCAPING, "gfx942", "-fno-discard-value-names");
    let text = sandbox.sh("scratch explain - < kernel.ll").succeeds();
    assert_holds(&text, &["`kept` (400 B) stays in scratch", "kept in memory by `volatile store", "compile with -g"]);
}

#[test]
fn deny_fails_exactly_when_scratch_remains() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    sandbox.sh("scratch explain kernel.ll --deny").succeeds();
    sandbox.front_end(ESCAPING, "sm_90", "");
    for command in ["scratch explain kernel.ll --deny", "SCRATCH_OPTIONS=deny scratch explain kernel.ll"] {
        let run = sandbox.sh(&format!("{command} --format json"));
        run.fails(1, &["scratch remains in `demo::leak("]);
        assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()["scratch_remains"], true);
    }
    sandbox.front_end(&ESCAPING.replace("__global__ void __launch_bounds__(128)", "__device__ void"), "sm_90", "");
    sandbox.sh("scratch explain kernel.ll --deny").fails(1, &["a function that no kernel calls"]);
}

#[test]
fn spills_count_as_scratch() {
    let sandbox = Sandbox::new();
    let each = |line: &str| (0..200).map(|n| line.replace('N', &n.to_string())).collect::<String>();
    let (loads, stores) = (each("unsigned vN = data[N + thread()];\n"), each("data[N] = vN;\n"));
    let head = "#include \"kernel.h\"\n__global__ void __launch_bounds__(1024) k(volatile unsigned *data)";
    sandbox.front_end(&format!("{head} {{\n{loads}{stores}}}"), "gfx942", "");
    let run = sandbox.sh("scratch explain kernel.ll --deny");
    run.fails(1, &["scratch remains"]);
    assert_holds(&run.stdout, &["ran out of registers and spilled"]);
}

#[test]
fn a_target_that_ends_outside_llvm_has_the_figures_of_the_ir() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int *p) { volatile int a[50]; a[p[0]] = 1; p[2] = a[p[1]]; }");
    sandbox.sh("clang --target=spirv64 -O3 -Xclang -disable-llvm-passes -emit-llvm -S k.cl -o kernel.ll").succeeds();
    let explanation = explained(&sandbox, "");
    assert_eq!(explanation["figures_from"], "ir");
    assert_eq!(explanation["kernels"][0]["after"]["scratch_bytes"], 200);
}

#[test]
fn the_manuals_commands_run() {
    let text = Sandbox::with_example("hosts").sh(&documented("cli.md", "explain")).succeeds();
    let table = "            scratch     shared  registers     spills  occupancy (warps an SM, at 64 threads a block)";
    assert_holds(&text, &[table, "`counts` (256 B) is in ", "histogram.cu:5:12", "kernels with scratch: 0 of 1"]);
}

#[test]
fn every_kernel_keeps_its_bound() {
    let sandbox = Sandbox::new();
    let kernel = |name| format!("extern \"C\" __global__ void __launch_bounds__(64) {name}(int *p) {{ *p = 1; }}\n");
    sandbox.front_end(&format!("#include \"kernel.h\"\n{}{}", kernel("first"), kernel("second")), "sm_90", "");
    for ptxas in ["", "--ptxas false"] {
        let explanation = explained(&sandbox, ptxas);
        assert_eq!([0, 1].map(|index| &explanation["kernels"][index]["after"]["launch_bound"]), [64, 64]);
    }
}

#[test]
fn deny_never_passes_a_module_that_it_has_not_looked_at() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int *p) { volatile int a[50]; a[p[0]] = 1; p[2] = a[p[1]]; }");
    for triple in ["spirv32", "spir64", "nvptx-nvidia-nvcl", "x86_64-linux-gnu", "spirv64", "nvptx64-nvidia-nvcl"] {
        sandbox.sh(&format!("clang --target={triple} -O3 -nogpulib -emit-llvm -S k.cl -o kernel.ll")).succeeds();
        for flags in ["", "-O0", "--policy off"] {
            for command in ["explain", "compile --emit ll"] {
                let run = sandbox.sh(&format!("scratch {command} kernel.ll --deny {flags}"));
                assert!(matches!(run.status, Some(1 | 2)), "{triple} {command} {flags}: {run:?}");
                assert_holds(&run.stderr, &["scratch"]);
            }
        }
    }
}

#[test]
fn recursion_is_named_and_copies_of_an_object_are_told_once() {
    let source = "#include \"kernel.h\"
        __device__ unsigned tree(unsigned n) { return n < 2 ? n : tree(n - 1) * tree(n - 2) + n; }
        __global__ void walks(unsigned *d) { d[0] = tree(d[1]); }
        __device__ inline void leak(unsigned **d) { unsigned own[9]; *(unsigned *volatile *)d = own; }
        __global__ void leaks(unsigned **d) { leak(d); leak(d + 1); leak(d + 2); }";
    let sandbox = Sandbox::new();
    sandbox.front_end(source, "sm_90", DEBUG_INFO);
    let text = sandbox.sh("scratch explain kernel.ll").succeeds();
    assert_holds(&text, &["`tree(unsigned int)` is recursive", "into a loop", "`own` (36 B, 3 copies)"]);
}
