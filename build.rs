//! Compiles `cpp/`, binds its C header, and for release embeds the plugin.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USUAL_LLVM: &str = "22";
const SUPPORTED_LLVMS: std::ops::RangeInclusive<u32> = 20..=22;
const ARCHIVE: &str = "libscratch_cpp.a";
const BINDINGS: &str = "ffi.rs";
/// The symbols that the plugin's C++ takes from its host's LLVM, one a line.
const IMPORTS: &str = "imports.txt";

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
    for variable in ["LLVM_CONFIG", "LLVM_SYS_221_PREFIX", "CXX", "CXXFLAGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let llvm_config = find_llvm_config()?;
    describe_llvm(&llvm_config, &out)?;
    native::provide(&llvm_config, &out)?;
    if cfg!(feature = "cli") && !cfg!(clippy) && env::var("PROFILE")? == "release" {
        embed_plugin(&out)?;
    } else {
        fs::write(out.join("embedded-plugin"), "")?;
    }

    // Only a script that names LLVM's libraries: the plugin must use its host's, so programs opt in with `link_llvm!`.
    let files = run(Command::new(&llvm_config).args(["--libfiles", "--system-libs"]))?;
    let word = |word: &str| if word.starts_with('-') { format!("{word} ") } else { format!("\"{word}\" ") };
    let files: String = files.split_whitespace().map(word).collect();
    fs::write(out.join("libscratch_llvm.so"), format!("GROUP({files})\n"))?;
    let libraries = query(&llvm_config, "--libdir")?;
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    if !cfg!(clippy) {
        println!("cargo::rustc-link-search=native={}", out.display());
        println!("cargo::rustc-link-lib=static=scratch_cpp");
        println!("cargo::rustc-link-lib=stdc++");
    }
    Ok(())
}

/// Makes the archive, its bindings and its list of imports.
#[cfg(not(scratch_nested))]
mod native {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};
    use std::hash::{DefaultHasher, Hash, Hasher};

    pub fn provide(llvm_config: &Path, out: &Path) -> Result<()> {
        let include = query(llvm_config, "--includedir")?;
        // rustup's LLVM is built without RTTI, so the plugin must not need any, whatever llvm-config says.
        let mut cpp = cc::Build::new();
        cpp.cpp(true).std("c++17").cargo_metadata(false).include("cpp");
        cpp.flags(["-fno-rtti", "-fno-exceptions", "-fvisibility-inlines-hidden", "-isystem", &include]);
        cpp.files(translation_units(out)?);

        // This script also runs when only Rust has changed.
        let stamp = out.join("cpp.stamp");
        let state = fingerprint(&cpp, &query(llvm_config, "--version")?)?;
        if fs::read_to_string(&stamp).is_ok_and(|built| built == state) {
            return Ok(());
        }
        fs::write(&stamp, "")?;
        bind(&include, out)?;
        if cfg!(clippy) {
            return Ok(fs::write(out.join(IMPORTS), "")?);
        }
        cpp.try_compile("scratch_cpp")?;
        weaken_imports(Path::new(&query(llvm_config, "--bindir")?), out)?;
        Ok(fs::write(stamp, state)?)
    }

    /// Parsing LLVM's headers is most of a file's compile time, so each folder below `cpp/` is compiled as one file.
    fn translation_units(out: &Path) -> Result<Vec<PathBuf>> {
        let (mut units, mut joined) = (Vec::new(), BTreeMap::<PathBuf, String>::new());
        for file in files_under(Path::new("cpp"), "cpp")? {
            let within = file.strip_prefix("cpp")?;
            match within.parent().and_then(Path::file_name) {
                Some(folder) => {
                    *joined.entry(out.join(folder).with_extension("cpp")).or_default() +=
                        &format!("#include {within:?}\n");
                }
                None => units.push(file),
            }
        }
        joined.iter().try_for_each(|(unit, text)| fs::write(unit, text))?;
        Ok(joined.into_keys().chain(units).collect())
    }

    fn fingerprint(cpp: &cc::Build, llvm_version: &str) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        (format!("{:?}", cpp.try_get_compiler()?.to_command()), llvm_version).hash(&mut hasher);
        let (sources, headers) = (files_under(Path::new("cpp"), "cpp")?, files_under(Path::new("cpp"), "h")?);
        for file in sources.iter().chain(&headers).map(PathBuf::as_path).chain([Path::new("build.rs")]) {
            (file, fs::read(file)?).hash(&mut hasher);
        }
        Ok(hasher.finish().to_string())
    }

    fn bind(include: &str, out: &Path) -> Result<()> {
        let bindings = bindgen::builder()
            .header("cpp/ffi.h")
            .clang_arg(format!("-I{include}"))
            .allowlist_item("(scratch|SCRATCH)_.*")
            .blocklist_item("LLVM.*")
            .default_enum_style(bindgen::EnumVariation::Rust { non_exhaustive: false })
            .parse_callbacks(Box::new(VariantNames))
            .derive_default(true)
            .layout_tests(false)
            .generate()?;
        Ok(bindings.write_to_file(out.join(BINDINGS))?)
    }

    /// Calls `SCRATCH_FORM_VGPR_SPACE`, of `scratch_form`, `VgprSpace`.
    #[derive(Debug)]
    struct VariantNames;

    impl bindgen::callbacks::ParseCallbacks for VariantNames {
        fn enum_variant_name(
            &self,
            owner: Option<&str>,
            variant: &str,
            _: bindgen::callbacks::EnumVariantValue,
        ) -> Option<String> {
            let own = variant.strip_prefix(&owner?.to_uppercase())?.strip_prefix('_')?;
            Some(own.split('_').map(|word| word[..1].to_owned() + &word[1..].to_lowercase()).collect())
        }
    }

    /// With weak imports the plugin loads into any LLVM, and so can say that it is the wrong one.
    fn weaken_imports(tools: &Path, out: &Path) -> Result<()> {
        let symbols = run(Command::new(tools.join("llvm-nm")).args(["-AgP", ARCHIVE]).current_dir(out))?;
        let (mut used, mut defined) = (BTreeSet::new(), BTreeSet::new());
        for line in symbols.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [member, name, "U", ..] if !member.contains("-driver_") => used.insert(name),
                [_, name, kind, ..] if kind != "U" => defined.insert(name),
                _ => false,
            };
        }
        let imports = used.difference(&defined).filter(|name| name.contains("4llvm"));
        fs::write(out.join(IMPORTS), imports.flat_map(|name| [name, "\n"]).collect::<String>())?;
        let mut objcopy = Command::new(tools.join("llvm-objcopy"));
        run(objcopy.arg(format!("--weaken-symbols={IMPORTS}")).arg(ARCHIVE).current_dir(out)).map(drop)
    }
}

/// Takes what the outer build has made.
#[cfg(scratch_nested)]
mod native {
    use super::*;

    pub fn provide(_: &Path, out: &Path) -> Result<()> {
        for name in [ARCHIVE, BINDINGS, IMPORTS] {
            let made = Path::new(&env::var("SCRATCH_OUTER_DIR")?).join(name);
            println!("cargo::rerun-if-changed={}", made.display());
            fs::copy(made, out.join(name))?;
        }
        Ok(())
    }
}

/// `cargo install` installs programs only, so the program carries the plugin, which a nested cargo builds.
fn embed_plugin(out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=targets");
    let folder = out.join("nested");
    let outer_flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let flags: Vec<_> = outer_flags.split_terminator('\x1f').chain(["--cfg", "scratch_nested"]).collect();
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--lib", "--release", "--no-default-features", "--crate-type=cdylib", "--target-dir"]);
    cargo.arg(&folder).args(["--", "-Cstrip=symbols"]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("SCRATCH_OUTER_DIR", out);
    // The outer build holds the lock on any build folder that the user has configured.
    run(cargo.env("CARGO_BUILD_BUILD_DIR", &folder))?;
    // A configured `build.target` adds a level.
    let places = [folder.join(env::var("TARGET")?), folder].map(|place| place.join("release/libscratch.so"));
    let plugin = places.iter().find(|plugin| plugin.is_file()).ok_or("the nested build left no plugin")?;
    fs::copy(plugin, out.join("embedded-plugin"))?;
    Ok(())
}

/// The one that `LLVM_CONFIG` names, else LLVM 22's.
fn find_llvm_config() -> Result<PathBuf> {
    if let Some(named) = env::var_os("LLVM_CONFIG") {
        return Ok(named.into());
    }
    let candidates = match env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec![format!("llvm-config-{USUAL_LLVM}").into(), "llvm-config".into()],
    };
    let is_right = |path: &PathBuf| query(path, "--version").is_ok_and(|v| v.split('.').next() == Some(USUAL_LLVM));
    candidates.into_iter().find(is_right).ok_or_else(|| {
        format!(
            "LLVM {USUAL_LLVM} not found: install llvm-{USUAL_LLVM}-dev, or set LLVM_CONFIG to a host's llvm-config"
        )
        .into()
    })
}

/// Writes what Rust must know of the host: its version, and the form of its description of a plugin.
fn describe_llvm(llvm_config: &Path, out: &Path) -> Result<()> {
    let version = query(llvm_config, "--version")?;
    let mut numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
    let (Some(major), Some(minor)) = (numbers.next().filter(|major| SUPPORTED_LLVMS.contains(major)), numbers.next())
    else {
        let (oldest, newest) = SUPPORTED_LLVMS.into_inner();
        return Err(
            format!("{} is LLVM {version}, but only {oldest} to {newest} will do", llvm_config.display()).into()
        );
    };
    // A snapshot of LLVM 22 may have either place, and either version of the interface.
    let include = PathBuf::from(query(llvm_config, "--includedir")?);
    let header = ["Plugins", "Passes"]
        .iter()
        .find_map(|folder| fs::read_to_string(include.join(format!("llvm/{folder}/PassPlugin.h"))).ok())
        .ok_or_else(|| format!("{} lacks LLVM's headers: install its development package", include.display()))?;
    let interface = header.lines().find_map(|line| line.strip_prefix("#define LLVM_PLUGIN_API_VERSION "));
    let interface = interface.ok_or("PassPlugin.h states no version")?;
    let later_hooks = usize::from(header.contains("PreCodeGenCallback"));
    let constants = format!(
        "pub const MAJOR: u32 = {major};\npub const MINOR: u32 = {minor};\n\
         pub const PLUGIN_INTERFACE: u32 = {interface};\npub const LATER_HOOKS: usize = {later_hooks};\n"
    );
    Ok(fs::write(out.join("llvm.rs"), constants)?)
}

fn query(llvm_config: &Path, flag: &str) -> Result<String> {
    run(Command::new(llvm_config).arg(flag))
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed ({})", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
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
