//! `scratch compile` in the place of a front end's `llc`.

use crate::sandbox::{HISTOGRAM, Sandbox, assert_holds};

#[test]
fn the_flags_choose_the_processor_the_version_and_the_descriptor() {
    let sandbox = Sandbox::with_example("hosts");
    for (flags, header) in [
        ("-mcpu=sm_89 -mattr=+ptx85", ".version 8.5\n.target sm_89"),
        ("--mcpu sm_103 -mattr= -mtriple nvptx64-nvidia-cuda", ".version 8.8\n.target sm_103"),
    ] {
        assert_holds(&sandbox.sh(&format!("scratch compile spectrum.ll {flags} -filetype=asm")).succeeds(), &[header]);
    }
    sandbox.front_end(HISTOGRAM, "sm_80", "");
    let ptx = sandbox.sh("scratch compile kernel.ll -mcpu=sm_90 -mattr=+ptx78").succeeds();
    assert_holds(&ptx, &[".version 7.8\n.target sm_90"]);
}

#[test]
fn libdevice_is_linked_and_rounds_as_under_nvcc() {
    let sandbox = Sandbox::with_example("hosts");
    assert_holds(&sandbox.sh("scratch compile spectrum.ll -mcpu=sm_90").succeeds(), &["sqrt.rn.f32"]);
    sandbox.write("sine.ll", sandbox.text("spectrum.ll").replace("sqrtf", "sinf"));
    let ptx = sandbox.sh("scratch compile sine.ll -mcpu=sm_90 -o k.ptx; ptxas -arch sm_90 k.ptx; cat k.ptx").succeeds();
    assert!(!ptx.contains(".extern") && !ptx.contains(".visible .func"), "{ptx}");
    assert_holds(&sandbox.sh("scratch explain sine.ll --target sm_90").succeeds(), &["from ptxas"]);
    sandbox.sh("scratch compile sine.ll --libdevice kernel.h").fails(2, &["libdevice kernel.h"]);
}

#[test]
fn llvms_own_options_reach_the_back_end() {
    let sandbox = Sandbox::new();
    let body = "%p = fmul float %a, %b\n%s = fadd float %p, %a\nret float %s";
    sandbox.write("f.ll", format!("define float @f(float %a, float %b) {{\n{body}\n}}"));
    let compile = |flag| sandbox.sh(&format!("scratch compile f.ll -mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 {flag}"));
    assert!(compile("-nvptx-fma-level=1").succeeds().contains("fma.rn") && !compile("").succeeds().contains("fma.rn"));
    compile("-nvptx-nonsense").fails(2, &["-nvptx-nonsense", "no such option"]);
    compile("-nvptx-fma-level=x").fails(2, &["-nvptx-fma-level=x"]);
}

#[test]
fn amd_gets_an_object_with_the_features_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("k.ll", "define amdgpu_kernel void @k() {\nret void\n}");
    let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1103 -mattr=-wavefrontsize32,+wavefrontsize64";
    let script = format!("scratch compile k.ll {flags} --relocation-model=pic -filetype=obj -o k; llvm-readelf -n k");
    assert_holds(&sandbox.sh(&script).succeeds(), &["gfx1103", ".wavefront_size: 64"]);
}

#[test]
fn flags_that_do_not_suit_the_module_are_refused() {
    let sandbox = Sandbox::with_example("hosts");
    sandbox.sh("scratch compile spectrum.ll -mcpu=sm90").fails(2, &["no processor \"sm90\"", "sm_90"]);
    sandbox.sh("scratch compile spectrum.ll -mattr=+ptx999").fails(2, &["no feature \"ptx999\""]);
    sandbox.sh("scratch compile spectrum.ll -mtriple=amdgcn-amd-amdhsa").fails(2, &["is for \"nvptx64"]);
    sandbox.sh("scratch compile spectrum.ll | scratch compile - -mcpu=sm_90").fails(2, &["is PTX"]);
    sandbox.front_end(HISTOGRAM, "gfx942", "");
    sandbox.sh("scratch compile kernel.ll -mcpu=gfx1100").fails(2, &["is for \"gfx942\""]);
}
