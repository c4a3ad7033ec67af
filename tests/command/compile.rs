//! `scratch compile`.

use crate::sandbox::{HISTOGRAM, Sandbox, assert_holds};

#[test]
fn text_and_bitcode_from_a_file_or_standard_input_give_the_same_code() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    let expected = sandbox.sh("scratch compile kernel.ll").succeeds();
    assert_holds(&expected, &[".target sm_90", ".entry _Z9commonestPKhPh("]);
    for command in [
        "scratch compile - < kernel.ll",
        "llvm-as kernel.ll; scratch compile kernel.bc",
        "scratch compile - < kernel.bc",
        r"(printf '\xef\xbb\xbf'; sed 's/$/\r/' kernel.ll) | scratch compile -",
    ] {
        assert_eq!(sandbox.sh(command).succeeds(), expected, "{command}");
    }
}

#[test]
fn the_output_is_of_the_kind_that_its_name_or_the_flag_asks_for() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "gfx942", "");
    for (output, start) in [
        ("out.ll", &b"; ModuleID"[..]),
        ("out.bc", b"BC\xc0\xde"),
        ("out.o", b"\x7fELF"),
        ("out.s", b"\t.amdgcn_target"),
        ("out.ll --emit obj", b"\x7fELF"),
    ] {
        sandbox.sh(&format!("scratch compile kernel.ll -o {output}")).succeeds();
        assert!(sandbox.bytes(output.split(' ').next().unwrap()).starts_with(start), "{output}");
    }
}

#[test]
fn flags_come_before_the_environment_and_that_before_the_descriptor() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    sandbox.write("off.toml", "extends = \"sm_90\"\npolicy = \"off\"\n");
    let keeps_array = |environment: &str, flags: &str| {
        let command = format!("SCRATCH_OPTIONS='{environment}' scratch compile kernel.ll --target off.toml {flags}");
        sandbox.sh(&command).succeeds().contains("__local_depot")
    };
    assert!(keeps_array("", ""));
    assert!(!keeps_array("policy=eliminate", ""));
    assert!(keeps_array("policy=eliminate", "--policy off"));
}

#[test]
fn an_output_keeps_its_mode_and_its_link() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    let script =
        "touch real; chmod 640 real; ln -s real link; scratch compile kernel.ll -o link; stat -c '%a %F' real link";
    assert_eq!(sandbox.sh(script).succeeds(), "640 regular file\n777 symbolic link\n");
}

#[test]
fn the_vgpr_address_space_comes_out_as_ir_only_and_goes_back_in() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "gfx942", "");
    sandbox.write("vgpr.toml", "extends = \"gfx942\"\nregisters.vgpr-space = true\n");
    let flags = "--target vgpr.toml --home registers";
    sandbox
        .sh(&format!("scratch compile kernel.ll {flags} -o vgpr.ll; scratch compile vgpr.ll {flags} -o again.bc"))
        .succeeds();
    assert_holds(&sandbox.text("vgpr.ll"), &[", addrspace(13), !amdgpu.allocated.vgprs"]);
    assert_holds(&sandbox.sh("scratch compile again.bc").succeeds(), &[".private_segment_fixed_size: 0"]);
    assert_holds(
        &sandbox.sh(&format!("scratch explain kernel.ll {flags}")).succeeds(),
        &["from the IR", "in registers"],
    );
    sandbox.sh("scratch target check vgpr.toml").succeeds();
    sandbox.sh(&format!("scratch compile kernel.ll {flags}")).fails(2, &["registers.vgpr-space", "emit IR"]);

    sandbox.write("vgpr.ll", sandbox.text("vgpr.ll") + "define i8 @invalid() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}\n");
    sandbox.sh(&format!("scratch compile vgpr.ll {flags} --emit ll")).fails(1, &["invalid IR: Only PHI nodes"]);
}

#[test]
fn a_cubin_is_assembled_and_an_hsaco_is_linked() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    let usage = sandbox.sh("scratch compile kernel.ll -o a.cubin; cuobjdump -res-usage a.cubin").succeeds();
    assert_holds(&usage, &["Function _Z9commonestPKhPh", "STACK:0 "]);
    sandbox.sh("scratch compile kernel.ll -o a.hsaco").fails(2, &["nvptx64"]);
    sandbox.sh("scratch compile kernel.ll -o a.fatbin").fails(2, &["scratch nvcc"]);
    sandbox.sh("scratch compile kernel.ll -o b.cubin --ptxas false").fails(1, &["false failed"]);

    sandbox.front_end(HISTOGRAM, "gfx942", "");
    let header = sandbox.sh("scratch compile kernel.ll -o A.HSACO; llvm-readelf -h A.HSACO").succeeds();
    assert_holds(&header, &["DYN (Shared object", "EM_AMDGPU"]);
    for (output, cause) in [("b.cubin", "NVIDIA"), ("b.ptx", "NVIDIA"), ("b.spv", "SPIR-V")] {
        sandbox.sh(&format!("scratch compile kernel.ll -o {output}")).fails(2, &["kernel.ll is not for", cause]);
        assert!(!sandbox.path(output).exists());
    }
}

#[test]
fn the_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    let original = sandbox.text("kernel.ll");
    sandbox.sh("ln -s kernel.ll soft; ln kernel.ll hard").succeeds();
    for files in ["kernel.ll -o kernel.ll", "kernel.ll -o ./soft", "hard -o kernel.ll", "- -o kernel.ll < kernel.ll"] {
        sandbox.sh(&format!("scratch compile {files}")).fails(2, &["is the input too"]);
        assert_eq!(sandbox.text("kernel.ll"), original);
    }
}

#[test]
fn a_modules_ptx_version_holds_unless_its_processor_needs_a_later_one() {
    let sandbox = Sandbox::new();
    for (processor, marked, written) in
        [("sm_80", 70, "7.0"), ("sm_75", 63, "6.3"), ("sm_80", 85, "8.5"), ("sm_90", 70, "8.0")]
    {
        let attributes = format!(r#""target-cpu"="{processor}" "target-features"="+ptx{marked},+{processor}""#);
        sandbox.write(
            "k.ll",
            format!("target triple = \"nvptx64-nvidia-cuda\"\ndefine ptx_kernel void @k() {attributes} {{ ret void }}"),
        );
        let run = sandbox.sh("scratch compile k.ll | tee k.ptx; ptxas -arch sm_90 k.ptx");
        assert_eq!(run.stderr.contains("asks for PTX 7.0, which has no sm_90"), processor == "sm_90", "{run:?}");
        assert_holds(&run.succeeds(), &[&format!(".version {written}\n")]);
    }
}

#[test]
fn a_target_for_another_processor_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "sm_90", "");
    for command in ["compile", "explain"] {
        let run = sandbox.sh(&format!("scratch {command} kernel.ll --target sm_80"));
        assert_holds(&run.stderr, &["warning: kernel.ll is for sm_90", "target sm_80 is for sm_80"]);
    }
    assert_eq!(
        sandbox.sh("scratch compile kernel.ll --target sm_90; scratch compile kernel.ll --target nvptx64").stderr,
        ""
    );
}
