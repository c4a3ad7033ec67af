//! Compiles a variant to PTX as a user's clang would, and only if something that it depends on has changed.

use super::manifest::{RAISED, Variant};
use super::{read, read_text, write};
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

/// No compiler fuses a multiply and an add unasked, so that all give the same bits.
const CUDA_FLAGS: &str =
    "-x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib --cuda-feature=+ptx80 -ffp-contract=off";
const BITCODE_FLAGS: &str = "--target=nvptx64-nvidia-cuda -nogpulib --cuda-feature=+ptx80 -Wno-override-module";
const RAISED_FLAGS: &str = "-mllvm -unroll-threshold=5000 -mllvm -inline-threshold=5000";

pub struct Clang<'a> {
    pub arch: &'a str,
    pub plugin: &'a Path,
}

impl Clang<'_> {
    /// Returns false if the PTX was up to date.
    pub fn update(&self, source: &Path, variant: &Variant, ptx: &Path) -> Result<bool> {
        let (key, key_path) = (self.key(source, variant)?, ptx.with_extension("key"));
        if ptx.exists() && fs::read(&key_path).is_ok_and(|stored| stored == key.as_bytes()) {
            return Ok(false);
        }
        let text = tools::run(&mut self.command(source, variant))?.stdout;
        // No key may outlive the PTX that it stands for, even if the build is interrupted.
        write(&key_path, "")?;
        write(ptx, text)?;
        write(&key_path, key.as_bytes())?;
        Ok(true)
    }

    fn command(&self, source: &Path, variant: &Variant) -> Command {
        let mut clang = tools::clang();
        clang.args(["-O3", "-S", "-o", "-"]);
        if is_cuda(source) {
            clang.args(CUDA_FLAGS.split(' ')).arg(format!("--cuda-gpu-arch={}", self.arch));
        } else {
            clang.args(BITCODE_FLAGS.split(' ')).arg(format!("-march={}", self.arch));
        }
        if variant.name == RAISED {
            clang.args(RAISED_FLAGS.split(' '));
        }
        if let Some(options) = &variant.options {
            clang.arg(format!("-fpass-plugin={}", self.plugin.display())).env("SCRATCH_OPTIONS", options);
        }
        clang.arg(source);
        clang
    }

    fn key(&self, source: &Path, variant: &Variant) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{:?}", self.command(source, variant)).as_bytes());
        let plugin = variant.options.as_ref().map(|_| self.plugin.to_owned());
        for program in plugin.into_iter().chain([tools::llvm("clang")]) {
            let file = fs::metadata(&program).with_context(|| format!("cannot find {}", program.display()))?;
            hasher.update(format!("{} {:?}", file.len(), file.modified()?).as_bytes());
        }
        hasher.update(&read(source)?).update(&read(&source.with_file_name("prelude.h"))?);
        for descriptor in descriptors(variant.options.as_deref().unwrap_or_default())? {
            hasher.update(descriptor.as_bytes());
        }
        Ok(hasher.finalize())
    }
}

/// The text of the descriptor file that the options name, and of each file that it extends.
fn descriptors(options: &str) -> Result<Vec<String>> {
    let mut settings = options.rsplit(';').filter_map(|setting| setting.split_once('='));
    let mut next = settings.find(|(key, _)| key.trim() == "target").map(|(_, name)| name.trim().to_owned());
    let mut texts = Vec::new();
    while let Some(file) = next.filter(|name| name.ends_with(".toml")) {
        let text = read_text(Path::new(&file))?;
        ensure!(!texts.contains(&text), "{file} extends itself");
        let table: toml::Table = text.parse().with_context(|| format!("cannot read {file}"))?;
        next = table.get("extends").and_then(|parent| parent.as_str()).map(str::to_owned);
        texts.push(text);
    }
    Ok(texts)
}

pub fn is_cuda(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "cu")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_rebuilds_just_the_variants_that_depend_on_it() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["a.cu", "prelude.h", "plugin.so", "mine.toml", "base.toml"].map(|name| folder.path().join(name));
        files.iter().for_each(|file| write(file, "# old").unwrap());
        let [source, prelude, plugin, descriptor, base] = &files;
        write(descriptor, format!("extends = '{}'", base.display())).unwrap();
        let variants = [None, Some(String::new()), Some(format!("home=shared; target={}", descriptor.display()))]
            .map(|options| Variant { name: "any".into(), options });
        let keys = || variants.each_ref().map(|variant| Clang { arch: "sm_90", plugin }.key(source, variant).unwrap());
        assert_ne!(keys()[1], keys()[2]);
        for (file, rebuilt) in [
            (source, [true; 3]),
            (prelude, [true; 3]),
            (plugin, [false, true, true]),
            (base, [false, false, true]),
            (descriptor, [false, false, true]),
        ] {
            let before = keys();
            write(file, "# newer").unwrap();
            assert_eq!([0, 1, 2].map(|index| before[index] != keys()[index]), rebuilt, "{}", file.display());
        }
    }
}
