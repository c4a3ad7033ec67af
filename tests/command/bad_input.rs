//! Each kind of bad input gives a short message and status 1 or 2, and leaves the output file as it was.

use crate::sandbox::{HISTOGRAM, Sandbox};
use scratch::driver::{MAX_INPUT_BYTES, MAX_TYPE_NESTING};
use std::fs::{self, File};

const GOOD: &str = "target triple = \"nvptx64-nvidia-cuda\"\ndefine ptx_kernel void @k() {\n  ret void\n}\n";

/// `command` must write to `out`.
#[track_caller]
fn refused(sandbox: &Sandbox, command: &str, status: i32, causes: &[&str]) {
    sandbox.write("out", "earlier");
    let files = || fs::read_dir(sandbox.path("")).unwrap().count();
    let before = files();
    sandbox.sh(command).fails(status, causes);
    assert_eq!((sandbox.text("out").as_str(), files()), ("earlier", before));
}

#[track_caller]
fn refused_module(module: impl AsRef<[u8]>, flags: &str, status: i32, causes: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("in", module);
    refused(&sandbox, &format!("scratch compile in -o out {flags}"), status, causes);
    sandbox.sh(&format!("scratch explain in {flags}")).fails(status, causes);
}

#[test]
fn what_is_not_ir() {
    refused_module("", "", 1, &["in: ", "empty"]);
    refused_module("int main() {}\n", "", 1, &["in:1:1", "LLVM 22 IR"]);
    refused_module(b"\x89PNG\r\n\0\0", "", 1, &["neither LLVM IR text nor bitcode"]);
    refused_module("@\"\u{1b}[2J\" = global i32 0\n@\"\u{1b}[2J\" = global i32 0\n", "", 1, &["in:2:", "\\u{1b}"]);
    refused_module(GOOD.replace("@k()", "@k() \"target-features\"=\"+\\1B[2J\""), "", 1, &["control character"]);
    let sandbox = Sandbox::new();
    refused(&sandbox, "scratch compile absent.ll -o out", 1, &["absent.ll", "No such file"]);
    refused(&sandbox, "scratch compile bin -o out", 1, &["bin", "directory"]);
}

#[test]
fn ir_from_a_newer_llvm() {
    refused_module("define void @f(b32 %byte_type) {\n  ret void\n}\n", "", 1, &["in:1:16", "LLVM 22"]);
}

#[test]
fn invalid_ir() {
    let module = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %a\n}\n";
    refused_module(module, "", 1, &["invalid IR", "does not dominate"]);
    let with_debug_info =
        format!("{module}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n");
    refused_module(with_debug_info, "", 1, &["invalid IR", "does not dominate"]);
}

fn bitcode(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.front_end(HISTOGRAM, "sm_90", "-g");
    sandbox.sh("llvm-as kernel.ll").succeeds();
    sandbox.bytes("kernel.bc")
}

#[test]
fn cut_bitcode() {
    let sandbox = Sandbox::new();
    let whole = bitcode(&sandbox);
    for length in [4, 7, 40, whole.len() / 8 * 4, whole.len() / 2 + 1] {
        sandbox.write("in", &whole[..length]);
        refused(&sandbox, "scratch compile in -o out", 1, &["cut short, corrupt or newer"]);
    }
}

#[test]
fn corrupt_bitcode() {
    let sandbox = Sandbox::new();
    let whole = bitcode(&sandbox);
    let mut random = fastrand::Rng::with_seed(1);
    let mut refusals = 0;
    for _ in 0..40 {
        let mut corrupt = whole.clone();
        corrupt[random.usize(4..whole.len())] ^= random.u8(1..);
        sandbox.write("in", corrupt);
        sandbox.write("out", "earlier");
        let run = sandbox.sh("scratch compile in -O0 --emit bc -o out");
        // Some bytes are only a name or a constant.
        if run.status != Some(0) {
            run.fails(if run.status == Some(2) { 2 } else { 1 }, &[" in"]);
            assert_eq!(sandbox.text("out"), "earlier");
            refusals += 1;
        }
    }
    assert!(refusals >= 10, "{refusals}");
}

#[test]
fn a_module_for_another_target() {
    refused_module(GOOD, "--target gfx942", 2, &["gfx942", "nvptx64-nvidia-cuda"]);
    let unknown = GOOD.replace("@k()", "@k() \"target-cpu\"=\"sm_99\"");
    refused_module(unknown, "", 2, &["no processor \"sm_99\"", "did you mean"]);
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD.replace("nvptx64-nvidia-cuda", "air64-apple-macosx").replace("ptx_kernel", ""));
    refused(&sandbox, "scratch compile in -o out", 2, &["no back end", "air64"]);
    sandbox.write("in", GOOD);
    refused(&sandbox, "scratch compile in --emit obj -o out", 2, &["no object files"]);
}

#[test]
fn bad_options_and_descriptors() {
    refused_module(GOOD, "--policy fast", 2, &["fast", "eliminate"]);
    refused_module(GOOD, "--max-block-size 4096", 2, &["--max-block-size", "1 to 1024"]);
    refused_module(GOOD, "--target sm90", 2, &["did you mean \"sm_90\""]);
    refused_module(GOOD, "--target absent.toml", 2, &["absent.toml", "No such file"]);
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD);
    sandbox.write("layout.toml", "extends = \"sm_90\"\ndata-layout = \"e-q\"\n");
    refused(&sandbox, "scratch compile in -o out --target layout.toml", 2, &["layout.toml:2: data-layout"]);
    refused(&sandbox, "SCRATCH_OPTIONS=polcy=off scratch compile in -o out", 2, &["SCRATCH_OPTIONS", "polcy"]);
}

#[test]
fn the_plugin_reports_through_its_host() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD);
    sandbox.write("bad.toml", "extends = \"sm_90\"\n\n[passes]\nbyvla = true\n");
    let opt = "opt -load-pass-plugin bin/libscratch.so -disable-output in";
    sandbox.sh(&format!("{opt} -passes='scratch<policy=fast>'")).fails(1, &["scratch: policy", "fast"]);
    sandbox.sh(&format!("{opt} -passes='scratch<target=bad.toml>'")).fails(1, &["bad.toml:4", "\"byval\""]);
    let clang = "SCRATCH_OPTIONS=target=bad.toml clang -fpass-plugin=bin/libscratch.so -xc -S -o - /dev/null";
    sandbox.sh(clang).fails(1, &["bad.toml:4", "generated"]);
}

#[test]
fn output_that_cannot_be_written() {
    let sandbox = Sandbox::new();
    sandbox.write("in", format!("{GOOD}@data = global [4000 x i8] c\"{}\"\n", "x".repeat(4000)));
    refused(&sandbox, "scratch compile in -o absent/out", 1, &["cannot write absent/out"]);
    refused(&sandbox, "scratch compile in -o out/below", 1, &["cannot write out/below"]);
    refused(&sandbox, "scratch compile in -o bin", 1, &["cannot write bin", "directory"]);
    refused(&sandbox, "scratch compile in > /dev/full", 1, &["standard output", "No space"]);
    refused(&sandbox, "ulimit -f 1; scratch compile in -o out", 1, &["cannot write out", "too large"]);
}

#[test]
fn llvms_own_fatal_errors() {
    let foreign = "call void @llvm.amdgcn.s.barrier()\n  ret void";
    refused_module(GOOD.replace("ret void", foreign), "", 1, &["while generating code for in", "Cannot select"]);
}

#[test]
fn a_crash_is_a_message() {
    let sandbox = Sandbox::new();
    // Opening the pipe for writing waits until the command, with its handlers installed, opens it for reading.
    sandbox.sh("mkfifo in").succeeds();
    refused(&sandbox, "scratch compile in -o out & exec 3> in; kill -SEGV $!; wait $!", 1, &["crashed"]);
}

#[test]
fn the_limit_on_input_size() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("in")).unwrap().set_len(MAX_INPUT_BYTES as u64 + 1).unwrap();
    refused(&sandbox, "scratch compile in -o out", 1, &["limit of 1 GiB"]);
}

#[test]
fn the_limit_on_type_nesting() {
    let inline = |depth| format!("{GOOD}@g = external global {}i8{}\n", "[1 x ".repeat(depth), "]".repeat(depth));
    let named = |depth: usize| {
        let types: String = (1..depth).map(|level| format!("%t{level} = type {{ %t{} }}\n", level - 1)).collect();
        format!("{GOOD}%t0 = type {{ i8 }}\n{types}@g = external global %t{}\n", depth - 1)
    };
    let limit = MAX_TYPE_NESTING as usize;
    let sandbox = Sandbox::new();
    for module in [inline(limit), named(limit)] {
        sandbox.write("in", module);
        sandbox.sh("scratch compile in").succeeds();
    }
    for module in [inline(limit + 1), named(limit + 1), inline(1_000_000), named(200_000)] {
        refused_module(module, "", 1, &["nest deeper than the limit of 256"]);
    }
}
