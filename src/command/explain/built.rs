//! Explains built code, which the vendors' tools unpack.

use super::explainer::Explainer;
use crate::failure::{Failure, Result};
use crate::files::Source;
use crate::format::Format;
use crate::launcher::ptxas_flags::PtxasFlags;
use crate::tools;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use rayon::prelude::*;
use scratch_explain::figures::{amdgpu, cubin};
use scratch_explain::{Explanation, Kernel};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One explanation for each module in `source`.
pub fn explain(explainer: Explainer, source: &Source, format: Format) -> Result<Vec<Explanation>> {
    // The tools write beside their input, and read no pipes.
    let folder = tempfile::tempdir()?;
    let file = Built { explainer, name: &source.name, path: folder.path().join("input"), folder: folder.path() };
    fs::write(&file.path, &source.bytes)?;
    match format {
        Format::Cubin => Ok(vec![file.cubin(&file.path)?]),
        Format::Fatbin => file.cuda(),
        Format::CodeObject => Ok(vec![file.code_object(&file.path)?]),
        Format::Bundle => file.bundle(&source.bytes),
        _ => file.host(&source.bytes),
    }
}

/// The name and contents of each section of an ELF file, or of an archive's members.
fn sections(bytes: &[u8]) -> object::Result<Vec<(&str, &[u8])>> {
    let members = match ArchiveFile::parse(bytes) {
        Ok(archive) => archive.members().map(|member| member?.data(bytes)).collect::<object::Result<_>>()?,
        Err(_) => vec![bytes],
    };
    let mut sections = Vec::new();
    for member in members.into_iter().filter(|member| Format::of(member) == Format::Host) {
        for section in object::File::parse(member)?.sections() {
            sections.push((section.name()?, section.data()?));
        }
    }
    Ok(sections)
}

struct Built<'a> {
    explainer: Explainer<'a>,
    name: &'a str,
    /// A copy of it, in `folder`.
    path: PathBuf,
    folder: &'a Path,
}

impl Built<'_> {
    fn host(&self, bytes: &[u8]) -> Result<Vec<Explanation>> {
        /// The linker joins the objects' bundles, each on a page of its own.
        const PAGE: usize = 4096;
        let sections =
            sections(bytes).map_err(|error| self.failure(&format!("it is cut short or corrupt: {error}")))?;
        let has = |wanted: &str| sections.iter().any(|&(name, _)| name == wanted);
        let mut modules = if has(".nv_fatbin") || has("__nv_relfatbin") { self.cuda()? } else { Vec::new() };
        for &(name, bytes) in &sections {
            if name == ".hip_fatbin" {
                let mut end = bytes.len();
                for start in (0..end).step_by(PAGE).rev().filter(|&start| Format::of(&bytes[start..]) == Format::Bundle)
                {
                    modules.splice(..0, self.bundle(&bytes[start..end])?);
                    end = start;
                }
            } else if name.starts_with("__CLANG_OFFLOAD_BUNDLE__hip") {
                modules.push(self.explainer.ir(&Source { name: self.name.to_owned(), bytes: bytes.into() })?);
            }
        }
        if has(".llvm.offloading") && modules.is_empty() {
            return Err(self.failure("its GPU code is not linked yet; try `scratch explain -- COMPILER ARGS...`"));
        }
        if modules.is_empty() { Err(self.failure("it holds no GPU code")) } else { Ok(modules) }
    }

    /// Embedded PTX tells more than a cubin, and so takes the place of one that has the same memory. Any other
    /// cubin is what runs, and takes the place of the PTX.
    fn cuda(&self) -> Result<Vec<Explanation>> {
        let dump = self.run(self.cuobjdump()?.arg("--dump-ptx").arg(&self.path))?;
        let entries: Vec<_> = dump.split("\nFatbin ").filter_map(|entry| entry.strip_prefix("ptx code:")).collect();
        let mut modules: Vec<_> =
            entries.into_par_iter().map(|entry| self.embedded_ptx(entry)).collect::<Result<_>>()?;
        if !dump.contains("\nFatbin elf code:") {
            return Ok(modules);
        }
        self.run(self.cuobjdump()?.args(["--extract-elf", "all"]).arg(&self.path))?;
        let files = fs::read_dir(self.folder)?.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()?;
        let cubins: Vec<_> = files.iter().filter(|file| file.extension() == Some("cubin".as_ref())).collect();
        let mut cubins = cubins.par_iter().map(|cubin| self.cubin(cubin)).collect::<Result<Vec<_>>>()?;

        let name = |it: &Kernel| (it.function.symbol.clone(), it.processor.trim_end_matches(['a', 'f']).to_owned());
        let memory = |it: &Kernel| {
            let as_built = it.before.unwrap_or(it.after);
            (name(it), as_built.scratch_bytes, as_built.shared_bytes)
        };
        let in_ptx: HashSet<_> = modules.iter().flat_map(|module| &module.kernels).map(memory).collect();
        let in_cubins: HashSet<_> = cubins.iter().flat_map(|module| &module.kernels).map(memory).collect();
        let built: HashSet<_> = in_cubins.iter().map(|it| &it.0).collect();
        for module in &mut modules {
            let count = module.kernels.len();
            module.kernels.retain(|it| in_cubins.contains(&memory(it)) || !built.contains(&name(it)));
            if module.kernels.len() < count {
                module.scratch_remains = module.kernels.iter().any(|it| it.after.has_scratch());
            }
        }
        for module in &mut cubins {
            module.kernels.retain(|it| !in_ptx.contains(&memory(it)));
            module.scratch_remains =
                !module.warnings.is_empty() || module.kernels.iter().any(|it| it.after.has_scratch());
        }
        modules.extend(cubins);
        Ok(modules)
    }

    /// `entry` is a header, the PTX, and perhaps the name of an archive's next member.
    fn embedded_ptx(&self, entry: &str) -> Result<Explanation> {
        let (header, ptx) = entry.split_at(entry.find("\n.version").unwrap_or(0));
        let ptx = ptx.split_once("\nmember ").map_or(ptx, |(own, _)| own);
        let flags = header.lines().find_map(|line| shlex::split(line.strip_prefix("ptxasOptions =")?));
        let source = Source { name: self.name.to_owned(), bytes: ptx.into() };
        self.explainer.ptx(&source, &PtxasFlags::parse(&flags.unwrap_or_default()))
    }

    fn cubin(&self, path: &Path) -> Result<Explanation> {
        let dump = self.run(self.cuobjdump()?.args(["--dump-elf", "--dump-resource-usage"]).arg(path))?;
        let code = cubin::read(&dump).ok_or_else(|| self.failure("cuobjdump gives no figures for its cubin"))?;
        Ok(Explanation::of_machine_code(self.name, code))
    }

    fn bundle(&self, bytes: &[u8]) -> Result<Vec<Explanation>> {
        fs::write(self.folder.join("bundle"), bytes)?;
        let bundler = |action: &str| {
            let mut command = self.llvm("clang-offload-bundler")?;
            command.args([action, "--type=o", "--input=bundle"]);
            Ok::<_, Failure>(command)
        };
        let targets = self.run(&mut bundler("--list")?)?;
        let explain = |(index, target): (usize, &str)| {
            let part = self.folder.join(index.to_string());
            self.run(bundler("--unbundle")?.args([format!("--targets={target}"), format!("--output={index}")]))?;
            let source = Source { name: self.name.to_owned(), bytes: fs::read(&part)? };
            if Format::of(&source.bytes) == Format::CodeObject {
                self.code_object(&part)
            } else {
                self.explainer.ir(&source)
            }
        };
        let targets: BTreeSet<_> = targets.lines().filter(|target| !target.starts_with("host-")).collect();
        targets.into_iter().enumerate().map(explain).collect()
    }

    fn code_object(&self, path: &Path) -> Result<Explanation> {
        let notes = self.run(self.llvm("llvm-readelf")?.arg("--notes").arg(path))?;
        let code = amdgpu::read_notes(&notes).ok_or_else(|| self.failure("its code object has no HSA metadata"))?;
        Ok(Explanation::of_machine_code(self.name, code))
    }

    fn cuobjdump(&self) -> Result<Command> {
        let remedy = "reading it needs cuobjdump, from the CUDA toolkit or `pip install nvidia-cuda-cuobjdump`";
        tools::cuda("cuobjdump", self.explainer.installation).map(Command::new).ok_or_else(|| self.failure(remedy))
    }

    fn llvm(&self, name: &str) -> Result<Command> {
        tools::llvm(name, self.explainer.installation)
            .map(Command::new)
            .map_err(|failure| self.failure(&failure.message))
    }

    fn run(&self, command: &mut Command) -> Result<String> {
        let output = tools::run(command.current_dir(self.folder)).map_err(|failure| self.failure(&failure.message))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn failure(&self, cause: &str) -> Failure {
        Failure::new(format!("{}: {}", self.name, cause.replace(&*self.path.to_string_lossy(), self.name)))
    }
}
