//! Installs packages on Debian and Ubuntu.

use crate::tools;
use anyhow::{Context, Result, bail};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

const LLVM_SITE: &str = "https://apt.llvm.org";
const LLVM_KEY: &str = "/etc/apt/keyrings/apt.llvm.org.asc";
const LLVM_LIST: &str = "/etc/apt/sources.list.d/llvm-22.list";

pub trait Machine {
    /// Whether the package lists offer this package.
    fn offers(&self, package: &str) -> bool;
    /// The release, such as `bookworm` or `noble`.
    fn codename(&self) -> Result<String>;
    fn as_root(&self, words: &[&str]) -> Result<()>;
}

pub struct ThisMachine;

impl Machine for ThisMachine {
    fn offers(&self, package: &str) -> bool {
        let record = tools::run(Command::new("apt-cache").args(["show", package]));
        record.is_ok_and(|record| String::from_utf8_lossy(&record.stdout).contains("\nFilename: "))
    }

    fn codename(&self) -> Result<String> {
        let release = fs::read_to_string("/etc/os-release").context("cannot read /etc/os-release")?;
        let value = |key| release.lines().find_map(|line| line.strip_prefix(key));
        let codename = value("UBUNTU_CODENAME=").or(value("VERSION_CODENAME="));
        Ok(codename.context("/etc/os-release names no release")?.trim_matches('"').to_owned())
    }

    fn as_root(&self, words: &[&str]) -> Result<()> {
        let is_root = fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        if !is_root {
            tools::on_path("sudo").with_context(|| format!("there is no sudo; as root, run: {}", words.join(" ")))?;
            command.arg("env");
        }
        tools::run(command.arg("DEBIAN_FRONTEND=noninteractive").args(words)).map(drop)
    }
}

pub fn is_present() -> bool {
    tools::on_path("apt-get").is_some()
}

fn update(machine: &impl Machine) -> Result<()> {
    machine.as_root(&["apt-get", "update", "-qq"])
}

fn install_offered(machine: &impl Machine, packages: &[&str]) -> Result<()> {
    machine.as_root(
        &[&["apt-get", "install", "-qq", "--yes", "--no-install-recommends", "--no-remove"], packages].concat(),
    )
}

pub fn install(machine: &impl Machine, packages: &[&str]) -> Result<()> {
    let lacks_llvm = || packages.iter().any(|package| package.contains("-22") && !machine.offers(package));
    // One broken source fails the update, and need not be one of those that matter here.
    let updated = update(machine);
    if lacks_llvm() {
        updated?;
        add_llvm_repository(machine)?;
        if lacks_llvm() {
            machine.as_root(&["rm", "-f", LLVM_LIST, LLVM_KEY])?;
            let variable = tools::LLVM_PREFIX_VARIABLE;
            bail!("neither this release nor {LLVM_SITE} offers LLVM 22; install it another way and set {variable}");
        }
    }
    install_offered(machine, packages)
}

fn add_llvm_repository(machine: &impl Machine) -> Result<()> {
    let codename = machine.codename()?;
    eprintln!("{codename} has no LLVM 22: adding LLVM's own repository, {LLVM_SITE}, as {LLVM_LIST}");
    install_offered(machine, &["ca-certificates", "curl"])?;
    let key = format!("{LLVM_SITE}/llvm-snapshot.gpg.key");
    machine.as_root(&["curl", "--fail", "--silent", "--show-error", "--create-dirs", "--output", LLVM_KEY, &key])?;
    let list = tempfile::NamedTempFile::new()?;
    let source = format!("deb [signed-by={LLVM_KEY}] {LLVM_SITE}/{codename}/ llvm-toolchain-{codename}-22 main\n");
    fs::write(&list, source)?;
    machine.as_root(&["install", "--mode=644", &list.path().to_string_lossy(), LLVM_LIST])?;
    if let Err(error) = update(machine) {
        eprintln!("warning: {error:#}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    /// Offers packages once it has been updated often enough, and records commands without running them.
    struct Pretend {
        updates_needed: usize,
        commands: RefCell<Vec<String>>,
    }

    impl Machine for Pretend {
        fn offers(&self, _: &str) -> bool {
            self.commands.borrow().iter().filter(|command| command.contains("update")).count() >= self.updates_needed
        }

        fn codename(&self) -> Result<String> {
            Ok("noble".to_owned())
        }

        fn as_root(&self, words: &[&str]) -> Result<()> {
            let installed = if words[0] == "install" { fs::read_to_string(words[2])? } else { String::new() };
            self.commands.borrow_mut().push(format!("{} {installed}", words.join(" ")).trim_end().to_owned());
            Ok(())
        }
    }

    fn install_llvm(updates_needed: usize) -> (Result<()>, Vec<String>) {
        let machine = Pretend { updates_needed, commands: RefCell::default() };
        (install(&machine, &["llvm-22", "cmake"]), machine.commands.into_inner())
    }

    #[test]
    fn a_release_with_llvm_needs_no_other_source() {
        let (result, commands) = install_llvm(1);
        assert!(result.is_ok());
        assert_eq!(commands.len(), 2);
        assert!(commands[1].ends_with(" llvm-22 cmake"), "{commands:?}");
    }

    #[test]
    fn an_older_release_gets_llvms_repository() {
        let (result, commands) = install_llvm(2);
        assert!(result.is_ok());
        assert!(commands.iter().any(|command| command.ends_with("/noble/ llvm-toolchain-noble-22 main")));
        assert!(commands.last().is_some_and(|command| command.ends_with(" llvm-22 cmake")), "{commands:?}");
    }

    #[test]
    fn a_repository_that_does_not_help_is_removed() {
        let (result, commands) = install_llvm(usize::MAX);
        assert!(result.is_err_and(|error| error.to_string().contains(tools::LLVM_PREFIX_VARIABLE)));
        assert_eq!(commands.last(), Some(&format!("rm -f {LLVM_LIST} {LLVM_KEY}")));
    }
}
