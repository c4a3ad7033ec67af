//! A quick, seeded part of what `cargo xtask fuzz-ptx` does, and proof that its checks can fail.

use super::*;
use clap::Parser;
use xtask::ptx::{Args, FAILED, PASSED, UNRUNNABLE, campaign};

#[test]
fn random_programs_keep_their_results() -> Result<()> {
    let tally = campaign(&Args::try_parse_from(["fuzz-ptx", "--batches", "8", "--ptxas-every", "12"])?)?;
    assert!(!tally.contains_key(FAILED) && !tally.contains_key(UNRUNNABLE) && tally[PASSED] > 350, "{tally:#?}");
    for code in ["selects", "interleaved", "constant-table", "split-object", "split-threads"] {
        assert!(tally.keys().any(|what| what.ends_with(code)), "no object has the code {code}\n{tally:#?}");
    }
    Ok(())
}

#[test]
fn each_kind_of_wrong_rewrite_is_caught() -> Result<()> {
    let ptx = module(64, &[fill(0..64), hidden_index(0, 16), "ld.local.u32 %h, [%rd2];\n".into()].concat());
    let right = optimize(&ptx, &settings("home=shared")?)?.ptx;
    assert_same_results(&ptx, &right, 128)?;
    for (old, new, fault) in [
        ("ld.shared.u32", "ld.shared.u16", "the results differ"),
        ("$scratch_rows+512", "$scratch_rows+4096", "out of bounds"),
        ("$scratch_rows+512", "$scratch_rows+514", "misaligned"),
        ("%scratch_r1, %tid.x", "%scratch_r1, %tid.y", "two threads overlap"),
        (".maxntid 128", ".maxntid 64", "too large"),
    ] {
        let found = format!("{:#}", assert_same_results(&ptx, &right.replace(old, new), 128).unwrap_err());
        assert!(found.contains(fault), "{new}: {found}");
    }
    Ok(())
}
