//! Runs IR on the host before and after the passes, as planned for each GPU family, and compares what it does.
//!
//! A file in `tests/execution` with no triple is portable. It defines `@test`, which becomes a kernel whose threads each
//! have their own `%in`, `%out` and random `%x`, `%y` and `%z`. Address spaces are numbered as on SPIR-V: 0 is private
//! and 4 generic. Comment lines may say:
//!
//! - `NOT-ON: TARGET`: it is not valid there.
//! - `HOMES: never-registers`: the object needs memory, so it gets shared memory, or stays where there is none.
//! - `HOMES: never-shared`: it does not get shared memory even when that is asked for.
//! - `HOMES: one-stays`: one object fits nowhere.
//! - `HOMES: two-stay`: two must stay in memory, and there are no others.
//!
//! Otherwise every object must get the home that is asked for.
//!
//! `EXECUTION_FILTER=TEXT` picks files by name.

use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};
use xtask::check_llc::input::Input;
use xtask::compile::middle_end;
use xtask::compile::target::Target;
use xtask::fuzz::platform::{Bound, Platform, pointer_type};
use xtask::fuzz::second_run;
use xtask::process::{self, Jobs};
use xtask::simulate::{self, Family, Launch, Module};
use xtask::tools::{self, Product};

const TARGETS: [&str; 3] = ["gfx942", "sm_90", "spirv64"];
const BOUND: u32 = 128;
/// Those above a kernel's bound are left out.
const BLOCKS: [[u32; 3]; 6] = [[128, 1, 1], [5, 3, 1], [4, 8, 4], [16, 16, 1], [1, 257, 1], [16, 16, 4]];

struct Setting {
    name: &'static str,
    options: &'static str,
    /// Whether the kernel has a launch bound.
    bounded: bool,
    /// Whether it asks for every object to leave memory.
    frees: bool,
    families: &'static [Family],
}

const ALL: &[Family] = &[Family::Amdgpu, Family::Nvptx, Family::Spirv];
const WITH_SHARED: &[Family] = &[Family::Amdgpu, Family::Nvptx];

const SETTINGS: [Setting; 6] = [
    Setting { name: "speed", options: "policy=speed", bounded: true, frees: false, families: ALL },
    Setting { name: "speed-unbounded", options: "policy=speed", bounded: false, frees: false, families: WITH_SHARED },
    Setting { name: "eliminate", options: "policy=eliminate", bounded: true, frees: true, families: ALL },
    Setting {
        name: "registers",
        options: "policy=eliminate;home=registers",
        bounded: true,
        frees: true,
        families: ALL,
    },
    Setting {
        name: "shared",
        options: "policy=eliminate;home=shared",
        bounded: true,
        frees: true,
        families: WITH_SHARED,
    },
    Setting { name: "shared-unbounded", options: "home=shared", bounded: false, frees: false, families: WITH_SHARED },
];

fn plugin() -> PathBuf {
    Product::under_test(env!("CARGO_BIN_EXE_scratch")).plugin
}

/// One file, for one target.
struct Subject {
    target: Target,
    text: String,
}

impl Subject {
    fn directive(&self, name: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("; {name}:");
        self.text.lines().filter_map(move |line| line.strip_prefix(&prefix)).flat_map(str::split_whitespace)
    }

    fn is_portable(&self) -> bool {
        !self.text.contains("target triple")
    }

    /// The module as the interpreter reads it.
    fn module(&self, bound: Bound) -> Result<String> {
        if !self.is_portable() {
            return Ok(self.text.clone());
        }
        let platform = Platform::of(&self.target);
        let text = in_own_address_spaces(&self.text, &platform);
        let (before, test) = text.split_once("define void @test(").context("there is no @test")?;
        let (_, body) = test.split_once("entry:\n").context("@test has no entry label")?;
        let inputs = ["x", "y", "z"].iter().zip((1000..).step_by(4)).map(|(name, offset)| {
            format!(
                "  %{name}.place = getelementptr inbounds i8, ptr addrspace(1) %in, i64 {offset}\n  \
                 %{name} = load i32, ptr addrspace(1) %{name}.place, align 4\n"
            )
        });
        Ok(platform.module(&format!(
            "{before}define {} void @test(ptr addrspace(1) %all.in, ptr addrspace(1) %all.out) {} {{\nentry:\n{}{}{body}",
            platform.kernel_convention,
            platform.kernel_attributes(bound),
            platform.prologue(),
            inputs.collect::<String>(),
        )))
    }

    fn through(&self, passes: &str, module: &str, options: &str) -> Result<String> {
        let verdict = middle_end::run_plugin(passes, module.as_bytes(), &self.target, &plugin(), options)?;
        Ok(verdict.map_err(|rejection| anyhow!("{rejection}"))?.ir)
    }

    /// Gives the rewritten module, and how often it touched shared memory.
    fn check(&self, passes: &str, setting: &Setting) -> Result<(String, u64)> {
        let before = self.module(if setting.bounded { Bound::AtMost(BOUND) } else { Bound::None })?;
        // A kernel that is not ours to write gets its bound from the user's promise.
        let promise = (setting.bounded && !self.is_portable()).then(|| format!(";max-block-size={BOUND}"));
        let options = format!("{}{}", setting.options, promise.unwrap_or_default());
        let after = self.through(passes, &before, &options)?;
        let shared_accesses = same_results(&before, &after, setting.bounded)?;
        if setting.name == "eliminate" {
            second_run::unchanged(&after, &self.through("scratch", &after, &options)?)?;
        } else if setting.name == "speed-unbounded" {
            ensure!(after == self.through(passes, &before, &options)?, "the same input gives another output");
        }
        Ok((after, shared_accesses))
    }

    fn says(&self, name: &str, word: &str) -> bool {
        self.directive(name).any(|found| found == word)
    }

    fn has_shared_memory(&self) -> bool {
        WITH_SHARED.contains(&Platform::of(&self.target).family)
    }
}

fn in_own_address_spaces(text: &str, platform: &Platform) -> String {
    let (private, generic) = (pointer_type(platform.private), pointer_type(platform.generic));
    let line = |line: &str| {
        let mut pieces = line.split(" ptr addrspace(4)").map(|piece| {
            let words: Vec<_> = piece.split_inclusive([' ', '(', ',']).collect();
            let is_private =
                |at: usize| words[at].trim_end_matches([' ', ',']) == "ptr" && words.get(at + 1) != Some(&"addrspace(");
            (0..words.len())
                .map(|at| if is_private(at) { words[at].replacen("ptr", &private, 1) } else { words[at].into() })
                .collect::<String>()
        });
        let first = pieces.next().unwrap_or_default();
        let mut line = pieces.fold(first, |line, piece| format!("{line} {generic}{piece}"));
        if line.contains("= alloca ") {
            line += &format!(", addrspace({})", platform.private);
        }
        if private == generic && !line.contains("addrspace(") {
            line = line.replace("addrspacecast", "bitcast");
        }
        line.replace(".p0", &format!(".p{}", platform.private)) + "\n"
    };
    text.lines().map(line).collect()
}

/// Launches every kernel in blocks of each shape, and counts the accesses to shared memory after the passes.
fn same_results(before: &str, after: &str, bounded: bool) -> Result<u64> {
    let (before, after, mut shared_accesses) = (Module::parse(before)?, Module::parse(after)?, 0);
    ensure!(before.kernels().count() > 0, "there is no kernel");
    for kernel in before.kernels() {
        let most = before.launch_bound(kernel)?.min(if bounded { BOUND } else { u32::MAX });
        let launches = (0..).zip(BLOCKS).map(|(seed, block)| Launch::sampled(block, seed));
        for launch in launches.filter(|launch| launch.size() <= most) {
            shared_accesses += simulate::compare(&before, &after, kernel, &launch)?.shared_accesses;
        }
    }
    Ok(shared_accesses)
}

fn objects_in_memory(module: &str) -> usize {
    module.matches(" = alloca ").count()
}

/// Runs `check` on each file of a folder, for each target that it fits, and reports all that fail.
fn for_each(
    folder: &str,
    extension: &str,
    check: impl Fn(&Path, &Subject, &Setting) -> Result<()> + Sync,
) -> Result<()> {
    let filter = env::var("EXECUTION_FILTER").unwrap_or_default();
    let files = tools::files_under(&tools::root().join(folder), &[extension])?;
    ensure!(!files.is_empty(), "{folder} has no .{extension} file");
    let chosen =
        files.iter().filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(&filter)));
    let pairs: Vec<_> = chosen.flat_map(|path| TARGETS.map(|target| (path, target))).collect();
    let failures = Jobs::default().map(folder, &pairs, |&(path, target)| {
        let (input, target) = (Input::read(path)?, Target::named(target)?);
        let mut subject = Subject { target, text: fs::read_to_string(path)? };
        if input.fits(&target) {
            subject.text = String::from_utf8(input.module_for(&target)?)?;
        } else if extension == "c" || !subject.is_portable() || subject.says("NOT-ON", target.name) {
            return Ok(Vec::new());
        }
        let settings = SETTINGS.iter().filter(|setting| setting.families.contains(&Platform::of(&target).family));
        let failure = |setting: &Setting| {
            let error = check(path, &subject, setting).err()?;
            Some(format!("{} on {} under {}: {error:#}", input.name, target.name, setting.name))
        };
        Ok(settings.filter_map(failure).collect())
    })?;
    let failures = failures.concat();
    ensure!(failures.is_empty(), "{} runs failed:\n{}", failures.len(), failures.join("\n"));
    Ok(())
}

#[test]
fn each_kind_of_access_keeps_its_results() -> Result<()> {
    for_each("tests/execution", "ll", |_, subject, setting| {
        let (after, shared_accesses) = subject.check("scratch", setting)?;
        if subject.says("HOMES", "two-stay") {
            ensure!(objects_in_memory(&after) == 2, "an object has moved");
            return Ok(());
        }
        let [never_registers, never_shared, one_stays] =
            ["never-registers", "never-shared", "one-stays"].map(|word| subject.says("HOMES", word));
        let (left, stays) = (objects_in_memory(&after), one_stays || never_registers && !subject.has_shared_memory());
        ensure!(!setting.frees || left == usize::from(stays), "{left} objects are left in memory");
        let wanted = match setting.name {
            "registers" if !one_stays => never_registers && subject.has_shared_memory(),
            "shared" => !never_shared,
            _ => return Ok(()),
        };
        ensure!((shared_accesses > 0) == wanted, "shared memory is accessed {shared_accesses} times");
        Ok(())
    })
}

#[test]
fn the_vgpr_address_space_round_trip_keeps_results() -> Result<()> {
    const IN_THAT_SPACE: &str = "addrspace(13)";
    let descriptor = tempfile::NamedTempFile::with_suffix(".toml")?;
    // Without plain vectors, which would be preferred.
    let registers = "[registers]\nvgpr-space = true\nvector-words = []";
    fs::write(&descriptor, format!("format = 1\nname = \"future\"\nextends = \"gfx942\"\n{registers}"))?;
    let options = format!("target={};policy=eliminate;home=registers", descriptor.path().display());
    let used = AtomicUsize::new(0);
    for_each("tests/execution", "ll", |_, subject, setting| {
        if subject.target.name != "gfx942" || setting.name != "registers" || !subject.is_portable() {
            return Ok(());
        }
        let before = subject.module(Bound::AtMost(BOUND))?;
        // This LLVM's verifier rejects the form.
        let mut opt = Command::new(tools::llvm("opt"));
        opt.arg("-load-pass-plugin").arg(plugin()).args(["-S", "-disable-verify", "-passes=scratch"]);
        let emitted = process::measure(opt.env("SCRATCH_OPTIONS", &options), before.as_bytes())?;
        ensure!(emitted.status.success(), "{}", emitted.stderr);
        let emitted = String::from_utf8(emitted.stdout)?;
        same_results(&before, &emitted, true).context("in the VGPR address space")?;
        if emitted.contains(IN_THAT_SPACE) {
            used.fetch_add(1, Ordering::Relaxed);
            let lowered = subject.through("scratch-lower-vgpr", &emitted, "")?;
            same_results(&before, &lowered, true).context("once lowered")?;
            let mut code = lowered.lines().filter(|line| !line.starts_with("declare "));
            ensure!(!code.any(|line| line.contains(IN_THAT_SPACE)), "the address space is still there");
            ensure!(objects_in_memory(&lowered) < objects_in_memory(&emitted), "no object became registers");
        }
        Ok(())
    })?;
    ensure!(used.into_inner() >= 3 || env::var_os("EXECUTION_FILTER").is_some(), "too few objects take the round trip");
    Ok(())
}

#[test]
fn the_c_cases_keep_their_results() -> Result<()> {
    for_each("tests/cases", "c", |_, subject, setting| subject.check("default<O3>", setting).map(drop))
}

#[test]
fn the_ir_cases_keep_their_results() -> Result<()> {
    for_each("tests/cases", "ll", |path, subject, setting| {
        // It takes its offsets unchecked from its arguments, so random ones are out of bounds.
        if path.ends_with("vgpr_address_space_amdgpu.ll") {
            return Ok(());
        }
        subject.check("scratch", setting).map(drop)
    })
}
