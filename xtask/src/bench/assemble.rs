//! On the GPU's machine: runs NVIDIA's compiler for the baseline, then turns all PTX into machine code.

use super::clang::is_cuda;
use super::manifest::Manifest;
use super::{read, read_text, write};
use crate::process::Jobs;
use crate::tools;
use anyhow::{Context, Result, ensure};
use cudarc::nvrtc::{self, CompileOptions};
use scratch_ptx::Settings;
use scratch_ptx::ptxas::{Assembler, Ptxas};
use scratch_ptx::syntax::Module;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Makes a loadable image in `work` for each file of the manifest, and points the manifest at it.
/// Identical code gets one path, so that it is timed once. Returns a description of the NVIDIA tools used.
pub fn run(manifest: &mut Manifest, folder: &Path, work: &Path, arch: &str, jobs: Jobs) -> Result<String> {
    let files: BTreeSet<_> = manifest.files_mut().map(|file| file.clone()).collect();
    let mut files = Vec::from_iter(files);
    let compiler = files.iter().any(|file| is_cuda(file)).then(Compiler::find).transpose()?;
    let mut ptx = jobs.map("baselines compiled", &files, |file| match &compiler {
        Some(compiler) if is_cuda(file) => {
            compiler.compile(&folder.join(file), arch).with_context(|| format!("cannot compile {}", file.display()))
        }
        _ => read(&folder.join(file)),
    })?;

    // The driver can do the same work as it loads PTX, but on one core.
    let ptxas = tools::on_path("ptxas");
    let mut rewrites = Vec::new();
    for build in manifest.entries.iter_mut().flat_map(|entry| &mut entry.builds).filter(|it| it.variant.is_nvcc()) {
        if let (Some(options), Some(source)) = (&build.variant.options, files.iter().position(|it| *it == build.file)) {
            build.file.set_extension(&build.variant.name);
            files.push(build.file.clone());
            rewrites.push((source, options));
        }
    }
    let rewritten =
        jobs.map("modules rewritten", &rewrites, |&(source, options)| rewrite(&ptx[source], options, &ptxas))?;
    ptx.extend(rewritten);
    let distinct = Vec::from_iter(ptx.iter().zip(&files).collect::<BTreeMap<_, _>>());
    let images = jobs.map("modules assembled", &distinct, |&(text, file)| {
        let Some(ptxas) = &ptxas else { return Ok(text.clone()) };
        let (temporary, target) = (tempfile::tempdir_in(work)?, Module::parse(str::from_utf8(text)?)?.target);
        let arch = if target.ends_with('a') { target } else { arch };
        write(&temporary.path().join("in.ptx"), text)?;
        tools::run(Command::new(ptxas).args(["-arch", arch, "in.ptx", "-o", "out.cubin"]).current_dir(&temporary))
            .with_context(|| format!("cannot assemble {}", file.display()))?;
        read(&temporary.path().join("out.cubin"))
    })?;
    let mut stored = BTreeMap::new();
    for ((text, _), image) in distinct.into_iter().zip(images) {
        let path = work.join(blake3::hash(&image).to_string());
        write(&path, image)?;
        stored.insert(text, path);
    }
    let image_of: BTreeMap<_, _> = files.iter().zip(ptx.iter().map(|text| &stored[text])).collect();
    for file in manifest.files_mut() {
        *file = image_of[file].clone();
    }

    let assembler = ptxas.map_or(Ok("the driver's assembler".into()), |ptxas| version("ptxas", &ptxas))?;
    Ok(match compiler {
        Some(compiler) => format!("{}, {assembler}", compiler.version()?),
        None => assembler,
    })
}

fn rewrite(ptx: &[u8], options: &str, ptxas: &Option<PathBuf>) -> Result<Vec<u8>> {
    let ptxas = ptxas.as_ref().map(Ptxas::new);
    let assembler = ptxas.as_ref().map(|ptxas| ptxas as &dyn Assembler);
    // As the launcher builds machine code: for this processor alone, where that gives more shared memory.
    let (ptx, options) = (str::from_utf8(ptx)?, options.parse()?);
    let general = Module::parse(ptx)?.target;
    let specific = if general == "sm_90" { "sm_90a" } else { general };
    let processor = Some(specific.to_owned());
    let settings = Settings { options, processor, embedded: false, assembler, advises: false, ..Settings::default() };
    let optimized = scratch_ptx::optimize(ptx, &settings)?;
    ensure!(optimized.warnings.is_empty(), "{}", optimized.warnings.join("\n"));
    let target = if optimized.needs_specific_processor { specific } else { general };
    Ok(optimized.ptx.replacen(&format!(".target {general}"), &format!(".target {target}"), 1).into_bytes())
}

enum Compiler {
    Nvcc(PathBuf),
    Nvrtc,
}

impl Compiler {
    fn find() -> Result<Self> {
        if let Some(nvcc) = tools::on_path("nvcc") {
            return Ok(Self::Nvcc(nvcc));
        }
        // SAFETY: only loads the library.
        let present = unsafe { nvrtc::sys::is_culib_present() };
        ensure!(present, "found neither nvcc on PATH nor libnvrtc: install one, or leave nvcc out with --variant");
        Ok(Self::Nvrtc)
    }

    fn compile(&self, source: &Path, arch: &str) -> Result<Vec<u8>> {
        let flags = ["--std=c++17".into(), "--fmad=false".into(), format!("--gpu-architecture={arch}")];
        match self {
            Self::Nvcc(nvcc) => {
                let ptx = tempfile::Builder::new().suffix(".ptx").tempfile()?;
                tools::run(Command::new(nvcc).args(flags).arg("--ptx").arg(source).arg("-o").arg(ptx.path()))?;
                read(ptx.path())
            }
            Self::Nvrtc => {
                let include_paths = vec![source.with_file_name("").display().to_string()];
                let options = CompileOptions { options: flags.into(), include_paths, ..Default::default() };
                Ok(nvrtc::compile_ptx_with_opts(read_text(source)?, options)?.to_src().into_bytes())
            }
        }
    }

    fn version(&self) -> Result<String> {
        match self {
            Self::Nvcc(nvcc) => version("nvcc", nvcc),
            Self::Nvrtc => {
                let (mut major, mut minor) = (0, 0);
                // SAFETY: writes two integers.
                unsafe { nvrtc::sys::nvrtcVersion(&mut major, &mut minor) }.result()?;
                Ok(format!("NVRTC {major}.{minor}"))
            }
        }
    }
}

/// The toolkit's programs print a line that ends like `release 13.0, V13.0.88`.
fn version(name: &str, program: &Path) -> Result<String> {
    let printed = tools::run(Command::new(program).arg("--version"))?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    let number = printed.lines().find_map(|line| line.split_once(", V")).map_or("", |(_, number)| number);
    Ok(format!("{name} {number}"))
}
