//! Takes a batch of programs through the passes and the checks, then finds and shrinks those that fail.

use super::generate::{Program, Recipe, generate};
use super::hazard::Hazard;
use super::second_run::{CHANGED, unchanged};
use super::setting::Setting;
use super::{Campaign, Runner, device, stress};
use crate::check_llc::{Failure, check_rewrite};
use crate::compile::Cache;
use crate::compile::back_end::{self, Selector};
use crate::compile::middle_end::{self, Optimised};
use crate::simulate::{self, Launch, Module};
use anyhow::Result;
use std::fs;
use std::ops::Range;

/// Turns off gfx11's 16-bit registers, with which LLVM 22's GlobalISel rejects much plain IR.
const WHOLE_REGISTERS: [&str; 1] = ["-mattr=-real-true16"];

/// The value, or what is wrong with the programs. Trouble with the tools themselves is an `anyhow` error instead.
pub type Finding<T> = Result<T, String>;

/// Gives the value of a [`Finding`], or returns its fault.
macro_rules! sound {
    ($finding:expr) => {
        match $finding {
            Ok(value) => value,
            Err(fault) => return Ok(Err(format!("{fault:#}"))),
        }
    };
}
pub(super) use sound;

pub struct Trial<'a> {
    pub campaign: &'a Campaign<'a>,
    pub setting: &'a Setting,
}

struct Examined {
    after: Optimised,
    /// The code to save, if it is to run elsewhere.
    images: Option<device::Images>,
}

impl Trial<'_> {
    pub fn run(&self, seeds: Range<u64>) -> Result<()> {
        let args = self.campaign.args;
        let programs = seeds.map(|seed| match args.stress {
            true => stress::program(&self.setting.rules, seed),
            false => Ok(generate(&self.setting.rules, Recipe { seed, ..Recipe::default() })),
        });
        let programs: Vec<Program> = programs.collect::<Result<_>>()?;
        // PoCL is slow to build a module, and one kernel that it refuses has the others built again.
        for group in programs.chunks(if args.on == Runner::Pocl { 5 } else { programs.len().max(1) }) {
            self.sift(group)?;
        }
        let every = if self.setting.rules.hazard.is_some() { args.llc_every.div_ceil(10) } else { args.llc_every };
        for program in programs.iter().filter(|it| every > 0 && it.recipe.seed % every == 0) {
            match self.through_back_ends(program)? {
                Ok(compiled) => self.campaign.count(|tally| tally.compiled += u64::from(compiled)),
                Err(fault) => self.report(program, fault, |smaller| Ok(self.through_back_ends(smaller)?.err()))?,
            }
        }
        Ok(())
    }

    /// Examines a group, and on a failure each half of it. Returns whether a program of it fails alone.
    fn sift(&self, programs: &[Program]) -> Result<bool> {
        if self.campaign.has_failed_enough() {
            return Ok(true);
        }
        let fault = match self.examine(programs, &self.setting.full_options(), self.setting.pipeline.passes)? {
            Ok(examined) => return self.accept(programs, &examined).map(|()| false),
            Err(fault) => fault,
        };
        if let [program] = programs {
            if self.is_excused(program, &fault)? {
                println!("Program {} fails without promotion too: {}", program.recipe.seed, first_line(&fault));
                self.campaign.count(|tally| tally.excused += 1);
            } else {
                self.report(program, fault, |smaller| self.own_fault(smaller))?;
            }
            return Ok(true);
        }
        let (front, back) = programs.split_at(programs.len() / 2);
        if !(self.sift(front)? | self.sift(back)?) {
            self.campaign.count(|tally| tally.failures += 1);
            self.write_failure(programs, &format!("{fault}\n(only with {} programs in one module)", programs.len()))?;
        }
        Ok(true)
    }

    fn accept(&self, programs: &[Program], Examined { after, images }: &Examined) -> Result<()> {
        if let (Some(folder), Some(images)) = (&self.campaign.args.save, images) {
            device::save(folder, programs, &self.module(programs), images)?;
        }
        self.campaign.count(|tally| {
            tally.passed += programs.len() as u64;
            for object in &after.objects {
                *tally.homes.entry(object.home.clone()).or_default() += 1;
            }
        });
        Ok(())
    }

    pub(super) fn module(&self, programs: &[Program]) -> String {
        let definitions: String = programs.iter().flat_map(|it| [it.library.as_str(), &it.definitions]).collect();
        self.setting.rules.platform.module(&definitions)
    }

    fn passes(&self, module: &str, options: &str, passes: &str) -> Result<Finding<Optimised>> {
        let plugin = &self.campaign.product.plugin;
        Ok(Ok(sound!(middle_end::run_plugin(passes, module.as_bytes(), &self.setting.target, plugin, options)?)))
    }

    /// Every check but check-llc.
    fn examine(&self, programs: &[Program], options: &str, passes: &str) -> Result<Finding<Examined>> {
        let (module, args) = (self.module(programs), self.campaign.args);
        let after = sound!(self.passes(&module, options, passes)?);
        if !args.stress {
            sound!(same_results(programs, &module, &after.ir));
        }
        let again = sound!(self.passes(&after.ir, options, self.setting.pipeline.again)?);
        sound!(unchanged(&after.ir, &again.ir));
        if args.on == Runner::Host {
            return Ok(Ok(Examined { after, images: None }));
        }
        let target = &self.setting.target;
        let promoted = sound!(device::compile(&after.ir, target)?);
        if args.save.is_none() {
            sound!(device::check(programs, &module, &promoted, target, &args.under)?);
            return Ok(Ok(Examined { after, images: None }));
        }
        let unpromoted = sound!(self.passes(&module, &self.setting.repair_only(), passes)?);
        let unpromoted = sound!(device::compile(&unpromoted.ir, target)?);
        Ok(Ok(Examined { after, images: Some(device::Images { promoted, unpromoted }) }))
    }

    /// Whether the repairs alone are right, and the rest of the compile fails even when nothing is promoted.
    fn is_excused(&self, program: &Program, fault: &str) -> Result<bool> {
        if self.campaign.args.strict || fault.starts_with(CHANGED) {
            return Ok(false);
        }
        let (programs, options) = (std::slice::from_ref(program), self.setting.repair_only());
        let module = self.module(programs);
        let repairs_hold = self
            .passes(&module, &options, "scratch")?
            .is_ok_and(|repaired| self.campaign.args.stress || same_results(programs, &module, &repaired.ir).is_ok());
        Ok(repairs_hold && self.examine(programs, &options, self.setting.pipeline.passes)?.is_err())
    }

    fn own_fault(&self, program: &Program) -> Result<Option<String>> {
        let (programs, setting) = (std::slice::from_ref(program), self.setting);
        let Err(fault) = self.examine(programs, &setting.full_options(), setting.pipeline.passes)? else {
            return Ok(None);
        };
        Ok((!self.is_excused(program, &fault)?).then_some(fault))
    }

    /// Uses the built-in descriptor, since a random one may promise what the hardware lacks. Tells whether any back
    /// end took the program.
    fn through_back_ends(&self, program: &Program) -> Result<Finding<bool>> {
        if self.setting.rules.hazard == Some(Hazard::Linked) {
            return self.links(program);
        }
        let (module, Setting { target, options, .. }) = (self.module(std::slice::from_ref(program)), self.setting);
        let (plugin, cache) = (&self.campaign.product.plugin, Cache::temporary()?);
        let rewritten = middle_end::with_plugin(module.as_bytes(), target, plugin, options)?;
        let stock = middle_end::stock(module.as_bytes(), target, &[], &cache)?;
        let report = check_rewrite(&stock, &rewritten, target, options, &cache)?;
        if let ([failure @ Failure::Rejected(Selector::GlobalIsel, _)], Ok(after)) = (&report.failures[..], &rewritten)
            && !self.campaign.args.strict
            && back_end::compile(&after.ir, target, Selector::GlobalIsel, &WHOLE_REGISTERS, &cache)?.is_ok()
        {
            println!("Program {} needs {}: {failure}", program.recipe.seed, WHOLE_REGISTERS[0]);
            self.campaign.count(|tally| tally.need_whole_registers += 1);
            return Ok(Ok(false));
        }
        if let (Ok(before), Ok(after)) = (&stock, &rewritten) {
            sound!(self.keeps_its_launch(before, after, &report));
        }
        Ok(match report.failures.first() {
            Some(failure) => Err(format!("check-llc at -O3, {failure}")),
            None => Ok(report.comparisons.iter().any(|comparison| comparison.after.is_ok())),
        })
    }

    fn report(
        &self,
        program: &Program,
        fault: String,
        test: impl Fn(&Program) -> Result<Option<String>>,
    ) -> Result<()> {
        self.campaign.count(|tally| tally.failures += 1);
        let kind = kind_of(&fault);
        let (mut smallest, mut fault) = (None, fault);
        let mut progress = !self.campaign.args.no_shrink && self.campaign.is_new_kind(kind.clone());
        while std::mem::take(&mut progress) {
            for part in smallest.as_ref().unwrap_or(program).parts.clone() {
                let current: &Program = smallest.as_ref().unwrap_or(program);
                let mut recipe = current.recipe.clone();
                recipe.left_out.insert(part);
                let smaller = generate(&self.setting.rules, recipe);
                if smaller.size() < current.size()
                    && let Some(found) = test(&smaller)?.filter(|found| kind_of(found) == kind)
                {
                    (smallest, fault, progress) = (Some(smaller), found, true);
                }
            }
        }
        self.write_failure(std::slice::from_ref(smallest.as_ref().unwrap_or(program)), &fault)
    }

    fn write_failure(&self, programs: &[Program], fault: &str) -> Result<()> {
        let (seed, folder) = (programs[0].recipe.seed, self.campaign.failure_folder());
        let path = folder.join(format!("{seed}.ll"));
        let mut text: String = fault.lines().map(|line| format!("; {line}\n")).collect();
        text += &self.setting.describe();
        for kernel in programs.iter().flat_map(|program| &program.kernels) {
            text += &format!("; Block of {}: {:?}\n", kernel.name, kernel.block);
        }
        fs::create_dir_all(folder)?;
        if let [Program { library, imports, definitions, .. }] = programs
            && !library.is_empty()
        {
            for (role, part) in [("caller", format!("{imports}{definitions}")), ("callee", library.clone())] {
                fs::write(path.with_extension(format!("{role}.ll")), self.setting.rules.platform.module(&part))?;
            }
        }
        fs::write(&path, text + &self.module(programs))?;
        println!("FAILED program {seed} on {}: {fault}\n  see {}", self.setting.target.name, path.display());
        Ok(())
    }
}

pub(super) fn same_results(programs: &[Program], before: &str, after: &str) -> Result<()> {
    let (before, after) = (Module::parse(before)?, Module::parse(after)?);
    for program in programs {
        for kernel in &program.kernels {
            simulate::compare(&before, &after, &kernel.name, &Launch::sampled(kernel.block, program.recipe.seed))?;
        }
    }
    Ok(())
}

fn first_line(fault: &str) -> &str {
    fault.lines().next().unwrap_or_default()
}

/// The opening words of a fault, without the names and numbers that change as a program shrinks.
fn kind_of(fault: &str) -> String {
    let plain = first_line(fault).split([' ', ':', ',']).filter(|word| word.chars().all(char::is_alphabetic));
    let words: Vec<_> =
        plain.filter(|word| !word.is_empty()).take(if fault.contains(" rejects it") { 12 } else { 4 }).collect();
    words.join(" ")
}
