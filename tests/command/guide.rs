//! Runs the commands of the README and the guide as they stand there, but for those that need a GPU.

use crate::sandbox::{Sandbox, assert_holds, documented};

#[test]
fn the_readmes_ways_in() {
    let sandbox = Sandbox::with_example("nvcc");
    let text = sandbox.sh(&format!("exec 2>&1\n{}", documented("../README.md", "Three ways in"))).succeeds();
    assert_holds(&text, &["before      256 B", "-Rpass=scratch"]);
    for built in ["commonest", "commonest.o"] {
        assert_holds(&sandbox.sh(&format!("cuobjdump -res-usage {built}")).succeeds(), &["Function _Z9commonest"]);
        assert!(!sandbox.sh(&format!("cuobjdump -res-usage {built}")).succeeds().contains("SHARED:0 "));
    }
}

#[test]
fn the_guide_ends_with_no_scratch() {
    let sandbox = Sandbox::with_example("nvcc");
    let step = |heading| sandbox.sh(&documented("guide.md", heading)).succeeds();
    assert_holds(&step("Look"), &["larger blocks may launch", "help: give the kernel its block size"]);
    step("Build");
    step("Bound the blocks");
    assert_holds(&sandbox.sh("cuobjdump -res-usage commonest").succeeds(), &["STACK:256"]);
    assert_holds(&sandbox.sh("cuobjdump -res-usage bounded").succeeds(), &["STACK:0"]);
}
