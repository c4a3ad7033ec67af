//! Makes a folder with the PTX of each variant of each kernel, and all else that a run needs.

use super::case::{self, Case, CorpusKernel};
use super::clang::{Clang, is_cuda};
use super::manifest::{self, Build, Entry, Filter, Manifest, STOCK, Variant};
use super::{kernels_folder, read, read_text, write};
use crate::corpus;
use crate::process::Jobs;
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
#[group(id = "build")]
pub struct Args {
    /// The folder to build into [default: target/bench, or target/bench-micro]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The microbenchmarks instead of the whole algorithms
    #[arg(long)]
    micro: bool,
    /// One more variant: the plugin with these SCRATCH_OPTIONS, such as `mine=target=mine.toml`, or the PTX
    /// front end if the name starts with nvcc; repeat for several
    #[arg(long, value_name = "NAME=OPTIONS", value_parser = Variant::parse_extra)]
    extra: Vec<Variant>,
    /// The GPU to compile for
    #[arg(long, default_value = "sm_90", value_parser = ["sm_80", "sm_90"])]
    arch: String,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    pub jobs: Jobs,
}

impl Args {
    pub fn folder(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| tools::target_dir().join(if self.micro { "bench-micro" } else { "bench" }))
    }
}

/// Gathers the sources and what to compile from them.
struct Builder<'a> {
    args: &'a Args,
    folder: PathBuf,
    variants: Vec<Variant>,
    /// By the PTX file that each makes.
    compilations: BTreeMap<PathBuf, (PathBuf, Variant)>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut variants = Variant::standard();
    for extra in &args.extra {
        ensure!(variants.iter().all(|variant| variant.name != extra.name), "two variants are named {}", extra.name);
        variants.push(extra.clone());
    }
    let (micro, listed) = if args.micro { (case::micro()?, Vec::new()) } else { (Vec::new(), case::listed()?) };
    let cases: Vec<_> = micro.iter().flat_map(|module| &module.cases).chain(&listed).collect();
    args.filter.check(&cases, &variants.iter().collect::<Vec<_>>())?;
    variants.retain(|variant| args.filter.keeps_variant(variant));

    let mut builder = Builder { args, folder: args.folder(), variants, compilations: BTreeMap::new() };
    // A build that stops halfway must not leave old and new PTX under one manifest.
    let manifest_path = builder.folder.join(manifest::FILE);
    if manifest_path.exists() {
        fs::remove_file(&manifest_path)?;
    }
    builder.source("prelude.h", read(&kernels_folder().join("prelude.h"))?)?;
    let support = builder.helper("support", &read_text(&kernels_folder().join("support.cu"))?)?;
    let mut entries = Vec::new();
    for case in listed.into_iter().filter(|case| args.filter.keeps_case(case)) {
        entries.push(builder.entry(case)?);
    }
    for module in micro {
        for case in module.cases.into_iter().filter(|case| args.filter.keeps_case(case)) {
            let source = builder.source(&format!("{}.cu", module.name), &module.source)?;
            entries.push(Entry { case, setup: None, builds: builder.builds(&source, true) });
        }
    }
    builder.compile_all()?;

    let version = tools::run(Command::new(tools::llvm("clang")).arg("-dumpversion"))?.stdout;
    let clang = format!("clang {}", String::from_utf8_lossy(&version).trim());
    write(&manifest_path, serde_json::to_vec_pretty(&Manifest { clang, support, entries })?)
}

impl Builder<'_> {
    fn entry(&mut self, case: Case) -> Result<Entry> {
        let name = &case.name;
        let (builds, text) = if let Some(kernel) = &case.corpus {
            let source = self.source(&format!("{name}.bc"), extract(kernel, self.args.jobs)?)?;
            let setup = kernels_folder().join(format!("corpus/{name}.cu"));
            (self.builds(&source, false), if setup.exists() { read_text(&setup)? } else { String::new() })
        } else {
            let text = read_text(&kernels_folder().join(format!("suite/{name}.cu")))?;
            let bounded = self.source(&format!("{name}.cu"), &text)?;
            let unbounded = self.source(&format!("{name}.unbounded.cu"), without_bounds(&text))?;
            ([self.builds(&bounded, true), self.builds(&unbounded, false)].concat(), text)
        };
        let has_setup = text.contains("KERNEL setup(");
        let setup = has_setup.then(|| self.helper(&format!("{name}.setup"), &format!("#define SETUP\n{text}")));
        Ok(Entry { setup: setup.transpose()?, builds, case })
    }

    fn source(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = Path::new("src").join(name);
        write(&self.folder.join(&path), contents)?;
        Ok(path)
    }

    /// PTX that is not under test.
    fn helper(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let source = self.source(&format!("{name}.cu"), text)?;
        Ok(self.ptx(&source, &Variant { name: STOCK.into(), options: None }))
    }

    fn builds(&mut self, source: &Path, bounded: bool) -> Vec<Build> {
        let variants = self.variants.clone().into_iter().filter(|variant| !variant.is_nvcc() || is_cuda(source));
        let build = |variant: Variant| {
            let file = if variant.is_nvcc() { source.to_owned() } else { self.ptx(source, &variant) };
            Build { variant, bounded, file }
        };
        variants.map(build).collect()
    }

    fn ptx(&mut self, source: &Path, variant: &Variant) -> PathBuf {
        let name = source.file_name().unwrap_or_default();
        let ptx = Path::new("ptx").join(name).with_extension(format!("{}.ptx", variant.name));
        self.compilations.insert(ptx.clone(), (source.to_owned(), variant.clone()));
        ptx
    }

    fn compile_all(&self) -> Result<()> {
        let needs_plugin = self.variants.iter().any(|variant| variant.options.is_some() && !variant.is_nvcc());
        let plugin = if needs_plugin { crate::setup::product()?.plugin } else { PathBuf::new() };
        let clang = Clang { arch: &self.args.arch, plugin: &plugin };
        let compilations: Vec<_> = self.compilations.iter().collect();
        let compiled = self.args.jobs.map("modules compiled", &compilations, |(ptx, (source, variant))| {
            let made = clang.update(&self.folder.join(source), variant, &self.folder.join(ptx));
            made.with_context(|| format!("cannot make {}", ptx.display()))
        })?;
        let fresh = compiled.iter().filter(|&&compiled| compiled).count();
        eprintln!("{}: compiled {fresh} modules, kept {}", self.folder.display(), compiled.len() - fresh);
        Ok(())
    }
}

/// Front-end bitcode of one corpus kernel and what it calls.
fn extract(kernel: &CorpusKernel, jobs: Jobs) -> Result<Vec<u8>> {
    let folder = corpus::default_folder();
    let project = kernel.module.split('/').next().unwrap_or_default();
    corpus::build_missing(&folder, &[project], jobs)?;
    let mut opt = Command::new(tools::llvm("opt"));
    opt.args(["-passes=internalize,globaldce", "-o", "-"]);
    opt.arg(format!("-internalize-public-api-list={}", kernel.kernel));
    Ok(tools::run(opt.arg(folder.join(format!("{}.sm_90.bc", kernel.module))))?.stdout)
}

fn without_bounds(source: &str) -> String {
    let mut pieces = source.split("__launch_bounds__(");
    let first = pieces.next().into_iter();
    first.chain(pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, rest)| rest))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::case::Input;
    use crate::bench::read_json;
    use clap::{Args as _, FromArgMatches};

    fn built(flags: &[&str]) -> (tempfile::TempDir, Manifest) {
        let folder = tempfile::tempdir().unwrap();
        let fixed = ["build", "--variant", STOCK, "--out", folder.path().to_str().unwrap()];
        let matches = Args::augment_args(clap::Command::new("build")).get_matches_from(fixed.iter().chain(flags));
        run(&Args::from_arg_matches(&matches).unwrap()).unwrap();
        let manifest = read_json(&folder.path().join(manifest::FILE)).unwrap();
        (folder, manifest)
    }

    /// Checks a kernel's parameters against the case, and returns its text.
    fn launchable(ptx: &Path, kernel: &str, case: &Case) -> String {
        let text = read_text(ptx).unwrap();
        let (parameters, rest) = text.split_once(&format!(".entry {kernel}(")).unwrap().1.split_once(')').unwrap();
        let wide: Vec<_> = parameters.split(',').map(|parameter| parameter.contains(".u64")).collect();
        let given: Vec<_> =
            case.arguments.iter().map(|input| !matches!(input, Input::U32(_) | Input::F32(_))).collect();
        assert_eq!(wide, given, "{}", ptx.display());
        rest.split(".entry").next().unwrap().to_owned()
    }

    fn check(folder: &Path, Entry { case, setup, builds }: &Entry) {
        for build in builds {
            let kernel = launchable(&folder.join(&build.file), case.kernel(), case);
            assert!(kernel.contains("__local_depot"), "stock leaves nothing in memory in {}", case.name);
            let bound =
                kernel.split_once(".maxntid ").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
            assert_eq!(bound, build.bounded.then(|| case.block_size()), "{}", case.name);
        }
        if let Some(setup) = setup {
            launchable(&folder.join(setup), "setup", case);
        }
    }

    #[test]
    fn every_algorithm_compiles_with_and_without_bounds_and_fits_its_case() {
        let (folder, manifest) = built(&["--kernel", "suite"]);
        assert!(manifest.entries.len() >= 20);
        for entry in &manifest.entries {
            assert_eq!(entry.builds.iter().map(|build| build.bounded).collect::<Vec<_>>(), [true, false]);
            check(folder.path(), entry);
        }
    }

    #[test]
    fn microbenchmarks_compile_and_fit_their_cases() {
        let (folder, manifest) = built(&["--micro", "--kernel", "update_double"]);
        assert_eq!(manifest.entries.len(), 16);
        manifest.entries.iter().for_each(|entry| check(folder.path(), entry));
    }
}
