//! Times `optimize` without ptxas: `cargo bench -p gpu-scratch-ptx [-- FILE.ptx...]`.
//!
//! Without files, it times shapes that stress one part each, at two sizes, to show that the time is linear.

use scratch_ptx::{Error, Settings, optimize};
use std::time::Instant;

const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";
const UPDATE: &str = "ld.global.u32 %r1, [%rd0];\nand.b32 %r1, %r1, 31;\nmul.wide.u32 %rd2, %r1, 4;\nadd.s64 %rd2, %rd1, %rd2;\n\
    ld.local.u32 %r2, [%rd2];\nadd.u32 %r3, %r3, %r2;\nst.local.u32 [%rd2], %r3;\n";

fn kernel(name: usize, body: &str) -> String {
    format!(
        ".visible .entry k{name}(.param .u64 in)\n{{\n.local .align 4 .b8 __local_depot0[128];\n\
         .reg .b64 %SPL, %rd<3>;\n.reg .b32 %r<9999999>;\n.reg .pred %p;\nmov.u64 %SPL, __local_depot0;\nadd.u64 %rd1, %SPL, 0;\n\
         ld.param.u64 %rd0, [in];\nmov.u32 %r3, %tid.x;\nmad.wide.u32 %rd0, %r3, 4, %rd0;\n{body}end:\nst.global.u32 [%rd0], %r3;\nret;\n}}\n"
    )
}

fn shapes(count: usize) -> [(&'static str, String); 6] {
    let one = |part: &dyn Fn(usize) -> String| kernel(0, &String::from_iter((4..count + 4).map(part)));
    let test = "setp.lt.u32 %p, %r2, 9;\n";
    [
        ("straight code", one(&|_| UPDATE.into())),
        ("branches", one(&|at| format!("{test}@%p bra l{at};\n{UPDATE}l{at}:\n"))),
        ("early exits", one(&|_| format!("{UPDATE}{test}@%p bra end;\n"))),
        (
            "loops",
            one(&|at| {
                format!(
                    "mov.u32 %r{at}, 0;\nl{at}:\n{UPDATE}add.u32 %r{at}, %r{at}, 1;\nsetp.ne.u32 %p, %r{at}, 9;\n@%p bra l{at};\n"
                )
            }),
        ),
        ("one large loop", one(&|at| format!("l{at}:\n{UPDATE}{test}@%p bra l4;\n"))),
        ("kernels of 30 updates", (0..count / 30).map(|name| kernel(name, &UPDATE.repeat(30))).collect()),
    ]
}

/// The fastest of five runs.
fn milliseconds(ptx: &str) -> Result<f64, Error> {
    let once = |_| {
        let start = Instant::now();
        optimize(ptx, &Settings { advises: false, ..Settings::default() }).map(|_| start.elapsed().as_secs_f64() * 1e3)
    };
    (0..5).map(once).try_fold(f64::INFINITY, |least, time| Ok(least.min(time?)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let report = |name: &str, bytes: usize, time: f64| {
        let megabytes = bytes as f64 / 1e6;
        println!("{name:>40}: {megabytes:7.3} MB {time:8.1} ms {:6.1} ms/MB", time / megabytes);
    };
    let (mut bytes, mut time) = (0, 0.0);
    for file in std::env::args().filter(|argument| argument.ends_with(".ptx")) {
        let ptx = std::fs::read_to_string(&file)?;
        let own = milliseconds(&ptx)?;
        report(&file, ptx.len(), own);
        (bytes, time) = (bytes + ptx.len(), time + own);
    }
    if bytes > 0 {
        report("all", bytes, time);
        return Ok(());
    }
    for (name, body) in [3_000, 30_000].into_iter().flat_map(shapes) {
        report(name, body.len(), milliseconds(&format!("{HEADER}{body}"))?);
    }
    Ok(())
}
