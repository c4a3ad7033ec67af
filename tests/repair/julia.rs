//! IR from Julia 1.12.1, which has the alloca intrinsic in a wrapper, i128 boxes, and allocas in address space 0.

use crate::harness::{Target, around_body, check, fixture, llvm, pipe_text, retargeted};
use anyhow::{Result, ensure};

#[test]
fn a_julia_kernel_runs_on_every_target() -> Result<()> {
    let modules = ["body", "rows", "numbers"].map(|name| fixture(&format!("julia/{name}.ll")));
    let body = retargeted(&pipe_text(llvm("llvm-link").arg("-S").args(modules), "")?, "body")?;
    ensure!(body.contains("alloca [2 x i128]") && body.contains("call ptr @julia.gpu.alloca("));
    check(
        &Target::ALL,
        |target| Ok(around_body(&body, target)),
        |input| {
            let mut results = vec![0; 8];
            input[..16].iter().for_each(|word| results[*word as usize % 8] += 1);
            let [a, b] = [input[2], input[3]].map(u128::from);
            let number = [a << 70 | b, (b << 50) * a][input[4] as usize % 2];
            results.extend([input[0].wrapping_add(input[1] % 4 + 1), (number >> (input[5] % 128)) as u32]);
            results
        },
    )
}
