//! Compiles `cpp/`, binds its C header and embeds the descriptors in `targets/`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LLVM_MAJOR: &str = "22";

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=targets");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let llvm_config = find_llvm_config()?;
    let include = query(&llvm_config, "--includedir")?;
    let libraries = query(&llvm_config, "--libdir")?;

    // rustup's LLVM is built without RTTI, so the plugin must not need any, whatever llvm-config says.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-fno-rtti", "-fno-exceptions", "-fvisibility-inlines-hidden", "-isystem", &include])
        .include("cpp")
        .files(files_under(Path::new("cpp"), "cpp")?)
        .try_compile("scratch_cpp")?;

    bindgen::builder()
        .header("cpp/ffi.h")
        .clang_arg(format!("-I{include}"))
        .allowlist_item("(scratch|SCRATCH)_.*")
        .blocklist_item("LLVM.*")
        .default_enum_style(bindgen::EnumVariation::Rust { non_exhaustive: false })
        .derive_default(true)
        .layout_tests(false)
        .generate()?
        .write_to_file(out.join("ffi.rs"))?;

    embed_descriptors(&out)?;
    // Only a search path: the plugin must use its host's LLVM, so programs opt in with `link_llvm!`.
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{libraries}");
    Ok(())
}

fn find_llvm_config() -> Result<PathBuf> {
    let candidates = match env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec![format!("llvm-config-{LLVM_MAJOR}").into(), "llvm-config".into()],
    };
    let is_right = |path: &PathBuf| query(path, "--version").is_ok_and(|v| v.split('.').next() == Some(LLVM_MAJOR));
    candidates.into_iter().find(is_right).ok_or_else(|| {
        format!("LLVM {LLVM_MAJOR} not found: install llvm-{LLVM_MAJOR}-dev or set LLVM_SYS_221_PREFIX").into()
    })
}

fn query(llvm_config: &Path, flag: &str) -> Result<String> {
    Ok(String::from_utf8(Command::new(llvm_config).arg(flag).output()?.stdout)?.trim().to_owned())
}

fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path, extension)?);
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn embed_descriptors(out: &Path) -> Result<()> {
    let mut table = String::from("&[");
    for path in files_under(Path::new("targets"), "toml")? {
        let name = path.file_stem().unwrap_or_default();
        table += &format!("({name:?}, include_str!({:?})),", path.canonicalize()?);
    }
    Ok(fs::write(out.join("targets.rs"), table + "]")?)
}
