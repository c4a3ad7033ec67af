//! `plugin-path`, `doctor`, `header` and `completions`.

use crate::sandbox::{Sandbox, assert_holds};

const LOAD: &str = r#"opt -load-pass-plugin "$(scratch plugin-path)" -passes=scratch -disable-output"#;

#[test]
fn the_plugin_is_found_beside_the_program_or_in_its_prefix() {
    let sandbox = Sandbox::new();
    assert!(sandbox.sh(&format!("{LOAD}; scratch plugin-path")).succeeds().ends_with("/bin/libscratch.so\n"));
    sandbox.sh("mkdir lib; mv bin/libscratch.so lib").succeeds();
    assert!(sandbox.sh(&format!("{LOAD}; scratch plugin-path")).succeeds().ends_with("/lib/libscratch.so\n"));
}

#[test]
fn a_program_on_its_own_writes_out_the_plugin_if_it_is_a_release_build() {
    let sandbox = Sandbox::new();
    sandbox.sh("rm bin/libscratch.so").succeeds();
    if include_bytes!(concat!(env!("OUT_DIR"), "/embedded-plugin")).is_empty() {
        return sandbox.sh("scratch plugin-path").fails(1, &["libscratch.so", "debug build"]);
    }
    sandbox.sh(&format!("seq 8 | xargs -P8 -n1 sh -c '{LOAD}'")).succeeds();
    assert_holds(&sandbox.sh("scratch plugin-path").succeeds(), &["/cache/gpu-scratch/plugins/"]);
    sandbox.sh("touch file; XDG_CACHE_HOME=$PWD/file scratch plugin-path").fails(1, &["XDG_CACHE_HOME"]);
}

#[test]
fn doctor_passes_a_good_machine() {
    let report = Sandbox::new().sh("scratch doctor").succeeds();
    for host in ["opt-22", "clang-22", "rustc"] {
        let line = report.lines().find(|line| line.starts_with(&format!("ok      {host}: ")));
        assert!(line.is_some_and(|line| line.ends_with("loads the plugin")), "{report}");
    }
}

#[test]
fn doctor_finds_other_llvms_and_missing_tools() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/opt", "#!/bin/sh\necho 'Debian LLVM version 14.0.6'\n");
    sandbox.sh("chmod +x bin/opt; rm bin/rustc").succeeds();
    let report = sandbox.sh("PATH=$PWD/bin scratch doctor").succeeds();
    assert_holds(&report, &["warning opt: use opt-22", "has LLVM 14.0.6", "warning rustc: not found"]);

    let run = sandbox.sh("rm bin/opt-22; PATH=$PWD/bin scratch doctor");
    run.fails(1, &["1 of the checks failed"]);
    assert_holds(&run.stdout, &["error   opt: ", "pass it to `scratch compile`"]);
}

#[test]
fn doctor_finds_a_broken_plugin_and_bad_options() {
    let sandbox = Sandbox::new();
    let run = sandbox.sh("rm bin/libscratch.so; echo > bin/libscratch.so; SCRATCH_OPTIONS=target=sm90 scratch doctor");
    run.fails(1, &["checks failed"]);
    assert_holds(&run.stdout, &["does not load the plugin", "error   SCRATCH_OPTIONS: ", "\"sm_90\""]);
}

#[test]
fn another_llvm_gets_the_command_that_builds_its_plugin_and_then_that_plugin() {
    let sandbox = Sandbox::new();
    let answer = "echo 'AMD clang version 22.0.0git (roc-7.2.0)'; echo \"InstalledDir: $HOME/my rocm\"";
    sandbox.write("bin/hipcc", format!("#!/bin/sh\ncase $1 in --version) {answer};; *) test -s \"${{1#*=}}\";; esac"));
    sandbox.sh("mkdir 'my rocm'; touch 'my rocm'/{clang,llvm-config}; chmod +x bin/hipcc 'my rocm'/*").succeeds();
    let refused = sandbox.sh("HOME=$PWD scratch plugin-path hipcc");
    refused.fails(1, &["has LLVM 22.0.0git", "my rocm/llvm-config' cargo build"]);

    // The printed command, with a cargo that only leaves a file where the real one would.
    let command = &refused.stderr[refused.stderr.find("LLVM_CONFIG=").unwrap()..];
    let cargo = "cargo() { test -x \"$LLVM_CONFIG\"; mkdir -p \"$6/release\"; echo > \"$6/release/libscratch.so\"; }";
    let found = sandbox.sh(&format!("{cargo}\n{command}\nHOME=$PWD scratch plugin-path hipcc")).succeeds();
    assert!(found.ends_with("-llvm-22.0.0git/release/libscratch.so\n"), "{found}");

    assert!(sandbox.sh("scratch plugin-path clang-22").succeeds().ends_with("/bin/libscratch.so\n"));
    sandbox.sh("scratch plugin-path cat").fails(2, &["not a compiler"]);
    sandbox.sh("scratch plugin-path absent").fails(2, &["absent is not a program"]);
}

#[test]
fn the_header_compiles() {
    let sandbox = Sandbox::new();
    sandbox.write("use.c", "#include \"scratch.h\"\nint f(int i) { SCRATCH_PAD(int, a, 4); return a[i] = i; }\n");
    sandbox.sh("scratch header > scratch.h; clang -fsyntax-only use.c").succeeds();
}

#[test]
fn completions_complete() {
    let sandbox = Sandbox::new();
    let script = "source <(scratch completions bash); set +e; COMP_WORDS=(scratch explain --po); COMP_CWORD=2
                  _scratch scratch --po explain; echo ${COMPREPLY[@]}";
    assert_eq!(sandbox.sh(script).succeeds(), "--policy\n");
    for shell in ["zsh", "fish"] {
        assert_holds(&sandbox.sh(&format!("scratch completions {shell}")).succeeds(), &["max-block-size"]);
    }
}
