//! Runs NVIDIA's assembler, and reads its log.

use super::{ByKernel, Figures, ptx};
use crate::text::shortened;
use std::path::Path;
use std::process::{Command, Stdio};

/// The kernels of `code` as `ptxas` builds them, or why it would not.
pub fn assemble(ptxas: &Path, code: &str) -> Result<ByKernel, String> {
    let log = run(ptxas, code).map_err(|error| format!("cannot run {}: {error}", ptxas.display()))??;
    let mut kernels = ptx::read(code);
    // The log gives each kernel's lines, then those of the functions that it calls.
    let sections = log.split("Compiling entry function '").skip(1).filter_map(|section| section.split_once('\''));
    let sections: std::collections::HashMap<_, _> = sections.collect();
    for (name, figures) in &mut kernels {
        let unreadable = || format!("{} gave no figures for {}", ptxas.display(), shortened(name, 100));
        let section = sections.get(name.as_str()).ok_or_else(unreadable)?;
        let before =
            |unit| section.match_indices(unit).filter_map(|(end, _)| section[..end].rsplit(' ').next()?.parse().ok());
        *figures = Figures {
            scratch_bytes: before(" bytes stack frame").take(1).chain(before(" bytes cumulative stack size")).max(),
            dynamic_stack: log.contains(&format!("entry function '{name}' cannot be statically determined")),
            shared_bytes: before(" bytes smem").next().or(Some(0)),
            registers: Some(before(" registers").next().ok_or_else(unreadable)?),
            spilled_bytes: before(" bytes spill stores").next(),
            ..*figures
        };
    }
    Ok(kernels)
}

/// The log, or the first complaint.
fn run(ptxas: &Path, code: &str) -> std::io::Result<Result<String, String>> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("module.ptx");
    std::fs::write(&source, code)?;
    let mut command = Command::new(ptxas);
    command.arg("-v").arg(&source).arg("-o").arg(source.with_extension("cubin")).stdin(Stdio::null());
    command.args(ptx::processor(code).map(|processor| format!("--gpu-name={processor}")));
    if code.contains("\n.extern .func") {
        command.arg("--compile-only");
    }
    let output = command.output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(Ok(log));
    }
    let complaint = log.lines().find(|line| line.contains("error") || line.contains("fatal")).unwrap_or_default();
    let complaint = complaint.split_once(" : ").map_or(complaint, |(_, cause)| cause);
    Ok(Err(format!("ptxas failed ({}): {}", output.status, shortened(complaint, 300))))
}
