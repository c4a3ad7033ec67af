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
