//! Runs NVIDIA's assembler, and reads its log.

use super::ptx::{self, Listing};
use super::{ByKernel, Figures};
use crate::text::shortened;
use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};

/// The kernels of `code` as `ptxas` builds them, or why it would not.
pub fn assemble(ptxas: &Path, code: &str) -> Result<ByKernel, String> {
    let log = run(ptxas, code).map_err(|error| format!("cannot run {}: {error}", ptxas.display()))??;
    let properties = sections(&log, "Function properties for ", '\n');
    let property = |function: &str, unit| figure(properties.get(function)?.lines().next()?, unit);
    let (listing, unlinked) = (Listing::new(code), needs_linking(code));
    // A function that is not in the log has been inlined.
    let mut kernels = listing.figures(|function| property(function, " bytes stack frame").or(Some(0)));
    let summaries = sections(&log, "Compiling entry function '", '\'');
    for (name, figures) in &mut kernels {
        let unreadable = || format!("{} gave no figures for {}", ptxas.display(), shortened(name, 100));
        let summary = summaries.get(name.as_str()).ok_or_else(unreadable)?;
        let spills = listing.reached(name).into_iter().filter_map(|function| property(function, " bytes spill stores"));
        *figures = Figures {
            // Given only where there is nothing left to link.
            scratch_bytes: figure(summary, " bytes cumulative stack size").or(figures.scratch_bytes),
            shared_bytes: figure(summary, " bytes smem").or(figures.shared_bytes.filter(|_| unlinked)).or(Some(0)),
            registers: Some(figure(summary, " registers").ok_or_else(unreadable)?),
            spilled_bytes: Some(spills.sum()),
            dynamic_stack: figures.dynamic_stack || log.contains(&format!("'{name}' cannot be statically determined")),
            ..*figures
        };
    }
    Ok(kernels)
}

/// The text that follows each `start`, by the name that stands between that and `end`.
fn sections<'a>(log: &'a str, start: &str, end: char) -> HashMap<&'a str, &'a str> {
    log.split(start).skip(1).filter_map(|section| section.split_once(end)).collect()
}

/// The first number in `text` that `unit` follows.
fn figure(text: &str, unit: &str) -> Option<u64> {
    text.split_once(unit)?.0.rsplit(' ').next()?.parse().ok()
}

fn needs_linking(code: &str) -> bool {
    code.contains("\n.extern .func")
}

/// The log, or the first complaint.
fn run(ptxas: &Path, code: &str) -> std::io::Result<Result<String, String>> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("module.ptx");
    std::fs::write(&source, code)?;
    let mut command = Command::new(ptxas);
    command.arg("-v").arg(&source).arg("-o").arg(source.with_extension("cubin")).stdin(Stdio::null());
    command.args(ptx::processor(code).map(|processor| format!("--gpu-name={processor}")));
    if needs_linking(code) {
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
