//! Runs the commands of `docs/hosts.md` as they stand there.

use crate::sandbox::{HISTOGRAM, Sandbox, assert_holds, documented};
use std::fs;
use xtask::tools;

#[allow(dead_code)]
#[path = "../../examples/library.rs"]
mod library;

/// The kernel that `show` prints has its array in scratch under `policy=off`, and not after the commands under `heading`.
/// With no launch bound, it keeps a frame for blocks that are too large for the shared memory.
#[track_caller]
fn frees_the_array(heading: &str, show: &str) {
    let script = documented("hosts.md", heading);
    let has_scratch = |script: &str| {
        let sandbox = Sandbox::with_example("hosts");
        sandbox.sh_without_cuda_on_path(script).succeeds();
        let code = sandbox.sh(show).succeeds();
        match code.split_once(".private_segment_fixed_size:") {
            Some((_, size)) => size.split_whitespace().next() != Some("0"),
            None => {
                assert_holds(&code, &[".entry"]);
                code.contains("__local_depot") && !code.contains(".shared")
            }
        }
    };
    assert!(has_scratch(&format!(
        "export SCRATCH_OPTIONS=policy=off\n{}",
        script.replace("OPTIONS='", "OPTIONS='policy=off;")
    )));
    assert!(!has_scratch(&script));
}

const SHOW_BUNDLED: &str =
    "llvm-objdump --offloading histogram.o > /dev/null; llvm-readelf --notes histogram.o.*gfx942";

#[test]
fn opt() {
    frees_the_array("opt", "cat histogram.s");
}

#[test]
fn c() {
    frees_the_array("C", "cat histogram.ptx");
}

#[test]
fn opencl() {
    frees_the_array("OpenCL", "llvm-readelf --notes histogram.hsaco");
}

#[test]
fn cuda() {
    frees_the_array("CUDA", "ptxas -arch sm_90 histogram.ptx; cat histogram.ptx");
}

#[test]
fn hip() {
    frees_the_array("HIP", SHOW_BUNDLED);
}

#[test]
fn hip_with_relocatable_device_code() {
    frees_the_array("HIP with `-fgpu-rdc`", &SHOW_BUNDLED.replace("histogram", "linked"));
}

#[test]
fn rustc() {
    frees_the_array("rustc", "ptxas -arch sm_90 bins.s; cat bins.s");
}

#[test]
fn julia() {
    frees_the_array("Julia", "ptxas -arch sm_90 spectrum.ptx; cat spectrum.ptx");
}

#[test]
fn cmake_with_clang_for_cuda_and_gcc_for_the_rest() {
    let sandbox = Sandbox::with_example("hosts");
    let (cuda, cmake) = (tools::cuda_home(), tools::CMAKE.folder().join("cmake/data/bin/cmake"));
    std::os::unix::fs::symlink(cmake, sandbox.path("bin/cmake")).unwrap();
    sandbox.sh(&format!("export CUDA_HOME={cuda:?}\n{}", documented("hosts.md", "CMake"))).succeeds();
    let frames = "cuobjdump -res-usage build/histogram";
    assert_holds(&sandbox.sh(frames).succeeds(), &["STACK:0 "]);
    let stock = sandbox.sh(&format!("SCRATCH_OPTIONS=policy=off cmake --build build --clean-first; {frames}"));
    assert_holds(&stock.succeeds(), &["STACK:256 "]);
}

#[test]
fn cargo_for_amdgcn() {
    let sandbox = Sandbox::with_example("hosts/amd");
    let script = documented("hosts.md", "cargo, for AMD")
        .replace("cd amd", "unset CARGO_TARGET_DIR RUSTFLAGS; export RUSTC=rustc");
    let frame = |script: &str| {
        let show = "llvm-readelf --notes target/amdgcn-amd-amdhsa/release/bins.elf | grep private_segment_fixed_size";
        sandbox.sh(&format!("touch lib.rs\n{script}\n{show}")).succeeds().split_whitespace().last() != Some("0")
    };
    assert!(!frame(&script));
    assert!(frame(&script.replace("OPTIONS='", "OPTIONS='policy=off;")));
}

#[test]
fn the_manual_quotes_the_examples() {
    let page = fs::read_to_string(tools::root().join("docs/hosts.md")).unwrap();
    for (language, example) in [("cmake", "hosts/CMakeLists.txt"), ("rust", "library.rs")] {
        let quoted = page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
        assert_holds(&fs::read_to_string(tools::root().join("examples").join(example)).unwrap(), &[quoted]);
    }
}

#[test]
fn the_rust_library() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    let compiled = library::to_ptx("kernel.ll", &sandbox.bytes("kernel.ll")).unwrap();
    assert!(!String::from_utf8(compiled.bytes).unwrap().contains("__local_depot"));
    let [object] = &compiled.report.functions[0].objects[..] else { panic!("{:?}", compiled.report) };
    assert_eq!((object.bytes, object.home.uses_scratch()), (Some(256), false));
    assert_holds(&library::to_ptx("bad.ll", b"nonsense").unwrap_err().to_string(), &["bad.ll:1:1"]);
}

/// A program that exports what any LLVM's C interface has, but no C++, and loads the plugin as LLVM would.
fn host_with_llvm(version: Option<u32>) -> crate::sandbox::Run {
    let sandbox = Sandbox::new();
    let imports = sandbox.sh("llvm-nm -Du --format=just-symbols bin/libscratch.so | grep ^LLVM").succeeds();
    let mut source: String = imports.lines().map(|name| format!("void {name}(void) {{}}\n")).collect();
    if let Some(major) = version {
        source += &format!("void LLVMGetVersion(int *a, int *b, int *c) {{ *a = {major}, *b = 1, *c = 7; }}\n");
    }
    source += "#include <dlfcn.h>
        struct info { unsigned api; void *rest[4]; };
        int main(void) {
          void *plugin = dlopen(\"bin/libscratch.so\", RTLD_LAZY | RTLD_GLOBAL);
          return plugin ? 10 + ((struct info (*)(void))dlsym(plugin, \"llvmGetPassPluginInfo\"))().api : 99;
        }";
    sandbox.write("host.c", source);
    sandbox.sh("clang -rdynamic host.c -o host -ldl; ./host")
}

#[test]
fn a_host_with_another_llvm_is_told_so() {
    host_with_llvm(Some(19)).fails(1, &["needs LLVM 22.1", "has LLVM 19.1.7", "scratch doctor"]);
    host_with_llvm(Some(23)).fails(1, &["has LLVM 23.1.7"]);
    host_with_llvm(None).fails(1, &["has LLVM 15 or older"]);
}

#[test]
fn a_host_that_lacks_a_symbol_is_given_a_version_to_refuse() {
    host_with_llvm(Some(22)).fails(10, &["does not export _Z"]);
}
