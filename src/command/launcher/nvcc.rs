//! Runs nvcc with this program standing in for the tools that read PTX.
//!
//! nvcc finds its tools through variables that `nvcc.profile` sets, so it ignores `PATH`. But `--dont-use-profile`
//! makes it take those variables from the environment. A dry run tells their values; we put a folder of links to this
//! program at the front, and run the real command. nvcc itself still does all else: threads, dependency files,
//! diagnostics and cleaning up.

use super::compiler::Compiler;
use super::dry_run::DryRun;
use super::stand_in::{self, pass_over};
use crate::failure::Result;
use crate::fingerprint::fingerprint;
use crate::installation::Installation;
use crate::{files, tools};
use scratch_planner::measured;
use scratch_planner::options::Options;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Runs `command`, which has no arguments yet. Returns nothing if the compiler is to run untouched.
pub fn run(
    nvcc: &Compiler,
    mut command: Command,
    options: &Options,
    installation: &Installation,
) -> Result<Option<u8>> {
    let temporary = match tempfile::Builder::new().prefix("scratch-").tempdir() {
        Ok(temporary) => temporary,
        Err(error) => return pass_over(options, "warning", &format!("no temporary folder: {error}")).map(|()| None),
    };
    let folder = std::path::absolute(&temporary)?;
    // A command that nvcc rejects gets nvcc's own words.
    let Ok(dry_run) = DryRun::of(nvcc, &[], Path::new("."), &folder) else { return Ok(None) };
    let tools = tools_to_replace(&dry_run);
    if let Some(flag) = dry_run.obstacle() {
        return pass_over(options, "note", &format!("nvcc has {flag}")).map(|()| None);
    }
    if tools.is_empty() {
        return Ok(None);
    }
    if std::env::join_paths([&folder]).is_err() {
        return pass_over(options, "warning", "the temporary folder's name has a colon").map(|()| None);
    }
    // A measured plan may change any kernel.
    let is_measured = options.plan.is_some() || std::env::var_os(measured::VARIABLE).is_some();
    let shortcuts = folder.join("shortcuts");
    for tool in &tools {
        let Some(real) = dry_run.find(tool) else { return Ok(None) };
        stand_in::install(&folder, tool, &real, &installation.program)?;
        if !is_measured && *tool != "cicc" {
            stand_in::install_shortcut(&shortcuts, tool)?;
        }
    }
    let path = dry_run.variable("PATH").map(OsString::from).or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    command.envs(dry_run.environment.iter().map(|(name, value)| (name, value)));
    command.env(
        "PATH",
        OsString::from_iter([shortcuts.as_os_str(), ":".as_ref(), folder.as_os_str(), ":".as_ref(), &path]),
    );
    command.env(stand_in::FOLDER, &folder);
    if let Some(ptxas) = dry_run.find("ptxas") {
        command.env(stand_in::PTXAS, ptxas);
    }
    if tools.contains(&"cicc") {
        command.env("CICC_PATH", &folder);
    }
    if dry_run.may_specialize() {
        command.env(stand_in::MAY_SPECIALIZE, "1");
    }
    if let Some(libdevice) = dry_run.variable("NVVMIR_LIBRARY_DIR") {
        command.args(["--dont-use-profile", "--libdevice-directory"]).arg(libdevice);
    }
    // A folder that does not exist means nothing to nvlink, but a compiler cache sees its name.
    command.arg(format!("-Xnvlink=-L/scratch-{:016x}", fingerprint(options, &installation.code)?));
    let status = tools::status(command.args(&nvcc.arguments))?;
    if let (0, Some(plan)) = (status, &options.plan) {
        dry_run.dependency_files.iter().try_for_each(|file| add_dependency(file, Path::new(plan)))?;
    }
    Ok(Some(status))
}

/// Has the build tool compile again when `path` changes.
fn add_dependency(file: &Path, path: &Path) -> std::io::Result<()> {
    // The rules may have gone to standard output.
    let Some(rules) = (if file.is_file() { std::fs::read_to_string(file).ok() } else { None }) else { return Ok(()) };
    let path =
        std::path::absolute(path)?.display().to_string().replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
    let Some((target, rest)) = rules.split_once(": ") else { return Ok(()) };
    // The source stays the first prerequisite, and an empty rule lets the plan be deleted.
    let (own, others) = rest.split_at(
        rest.match_indices('\n').map(|(end, _)| end).find(|&end| !rest[..end].ends_with('\\')).unwrap_or(rest.len()),
    );
    files::replace(file, format!("{target}: {own} \\\n    {path}{others}\n{path}:\n").as_bytes())
}

/// Each cubin's PTX is rewritten for its own processor on the way into ptxas, and embedded PTX on the way into
/// fatbinary. Under `-ptx` neither runs, and the output of cicc is rewritten.
fn tools_to_replace(dry_run: &DryRun) -> Vec<&'static str> {
    let assembles = dry_run.steps_of("ptxas").any(|step| step.has("-o"));
    let embeds =
        dry_run.steps_of("fatbinary").flat_map(|step| &step.arguments).any(|it| stand_in::ptx_image(it).is_some());
    let only_compiles = !assembles && !embeds && dry_run.steps_of("cicc").next().is_some();
    let needed = [
        ("ptxas", assembles),
        ("fatbinary", dry_run.steps_of("fatbinary").next().is_some() && (assembles || embeds)),
        ("cicc", only_compiles),
    ];
    needed.into_iter().filter_map(|(tool, is_needed)| is_needed.then_some(tool)).collect()
}
