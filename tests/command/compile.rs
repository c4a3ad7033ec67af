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
