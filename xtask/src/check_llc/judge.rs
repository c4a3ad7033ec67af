//! Compares one module's compile with the plugin and without.

use crate::compile::back_end::{self, Compiled, Selector};
use crate::compile::middle_end::{self, Optimised};
use crate::compile::target::Target;
use crate::compile::{Cache, Rejection, Usage, Verdict};
use anyhow::Result;
use std::fmt;
use std::path::Path;

pub struct Report {
    /// One for each instruction selector, the default first.
    pub comparisons: Vec<Comparison>,
    pub failures: Vec<Failure>,
}

pub struct Comparison {
    pub selector: Selector,
    pub before: Verdict<Compiled>,
    pub after: Verdict<Compiled>,
}

/// A broken promise.
#[derive(Debug)]
pub enum Failure {
    /// A tool rejects what it accepted without the plugin.
    Rejected(Selector, Rejection),
    KernelLost {
        kernel: String,
    },
    /// The plugin claims that a kernel has no scratch, and the back end gives it some.
    FalseClaim {
        selector: Selector,
        kernel: String,
        usage: Usage,
    },
    /// The `speed` policy made a kernel spill more.
    AddedSpills {
        selector: Selector,
        kernel: String,
        before: u64,
        after: u64,
    },
    /// A block that launched before is now refused.
    SmallerBlocks {
        kernel: String,
        before: u64,
        after: u64,
    },
    /// The kernel kept to `max-registers` without the plugin.
    TooManyRegisters {
        kernel: String,
        registers: u64,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let under = |selector: &Selector| if *selector == Selector::GlobalIsel { "under GlobalISel, " } else { "" };
        match self {
            Self::Rejected(selector, rejection) => write!(f, "{}{rejection}", under(selector)),
            Self::KernelLost { kernel } => write!(f, "{kernel} is gone"),
            Self::FalseClaim { selector, kernel, usage } => {
                let stack = if usage.dynamic_stack { " and a dynamic stack" } else { "" };
                write!(f, "{}{kernel} is claimed free of scratch but has {} B{stack}", under(selector), usage.scratch)
            }
            Self::AddedSpills { selector, kernel, before, after } => {
                write!(f, "{}{kernel} spills {after} B, up from {before} B", under(selector))
            }
            Self::SmallerBlocks { kernel, before, after } => {
                write!(f, "blocks shrink: {kernel} takes {after} threads, down from {before}")
            }
            Self::TooManyRegisters { kernel, registers } => {
                write!(f, "the register limit is exceeded: {kernel} has {registers}")
            }
        }
    }
}

/// Takes text or bitcode through `opt -O3` with and without the plugin, and both results through the back ends.
/// `options` are in `SCRATCH_OPTIONS` syntax; a `target=` among them replaces `target`'s descriptor.
pub fn check_module(module: &[u8], target: &Target, plugin: &Path, options: &str, cache: &Cache) -> Result<Report> {
    let stock = middle_end::stock(module, target, &[], cache)?;
    let rewritten = middle_end::with_plugin(module, target, plugin, options)?;
    let mut report = check_rewrite(&stock, &rewritten, target, options, cache)?;
    // GlobalISel rejects some valid code. What is promised is that the module compiles if the plugin is told of it.
    let is_rejection = |failure: &Failure| matches!(failure, Failure::Rejected(Selector::GlobalIsel, _));
    if report.failures.iter().any(is_rejection) {
        let told = middle_end::for_global_isel(module, target, plugin, options)?;
        report.failures.retain(|failure| !is_rejection(failure));
        report.failures.extend(check_rewrite(&stock, &told, target, options, cache)?.failures);
    }
    Ok(report)
}

/// The back-end half of [`check_module`].
pub fn check_rewrite(
    stock: &Verdict<Optimised>,
    rewritten: &Verdict<Optimised>,
    target: &Target,
    options: &str,
    cache: &Cache,
) -> Result<Report> {
    let option = |key: &str| options.rsplit(';').find_map(|option| option.strip_prefix(key)?.strip_prefix('='));
    let number = |key| option(key).and_then(|value| value.parse().ok());
    let allowed = Allowed {
        spills: option("policy") == Some("eliminate") || option("home").is_some(),
        block: number("max-block-size"),
        registers: number("max-registers"),
    };
    let target = &Target { register_limit: allowed.registers, ..*target };
    let claims = rewritten.as_ref().map_or(&[][..], |optimised| &optimised.scratch_free);
    let mut report = Report { comparisons: Vec::new(), failures: Vec::new() };
    for &selector in Selector::all_for(target) {
        let compile = |optimised: &Verdict<Optimised>| match optimised {
            Ok(optimised) => back_end::compile(&optimised.ir, target, selector, &[], cache),
            Err(rejection) => Ok(Err(rejection.clone())),
        };
        let comparison = Comparison { selector, before: compile(stock)?, after: compile(rewritten)? };
        report.failures.extend(comparison.failures(claims, &allowed));
        report.comparisons.push(comparison);
    }
    // The verifier's word counts even on a module that no back end takes.
    if let (Ok(_), Err(rejection)) = (stock, rewritten) {
        report.failures = vec![Failure::Rejected(Selector::Default, rejection.clone())];
    }
    Ok(report)
}

/// What the options let the plugin give up, or hold it to.
struct Allowed {
    spills: bool,
    block: Option<u64>,
    registers: Option<u64>,
}

impl Comparison {
    fn failures(&self, claims: &[String], allowed: &Allowed) -> Vec<Failure> {
        let selector = self.selector;
        let after = match (&self.before, &self.after) {
            (_, Ok(after)) => after,
            (Ok(_), Err(rejection)) => return vec![Failure::Rejected(selector, rejection.clone())],
            (Err(_), Err(_)) => return Vec::new(),
        };
        let mut failures = Vec::new();
        for (kernel, &usage) in &after.kernels {
            if claims.contains(kernel) && usage.has_scratch_beyond_spills() {
                failures.push(Failure::FalseClaim { selector, kernel: kernel.clone(), usage });
            }
        }
        for (kernel, before) in self.before.iter().flat_map(|compiled| &compiled.kernels) {
            let kernel = || kernel.clone();
            let Some(after) = after.kernels.get(&kernel()) else {
                failures.push(Failure::KernelLost { kernel: kernel() });
                continue;
            };
            if after.spills > before.spills && !allowed.spills {
                let (before, after) = (before.spills, after.spills);
                failures.push(Failure::AddedSpills { selector, kernel: kernel(), before, after });
            }
            if let (Some(before), Some(after)) = (before.largest_block, after.largest_block)
                && after < before.min(allowed.block.unwrap_or(before))
            {
                failures.push(Failure::SmallerBlocks { kernel: kernel(), before, after });
            }
            if allowed.registers.is_some_and(|limit| before.registers <= limit && after.registers > limit) {
                failures.push(Failure::TooManyRegisters { kernel: kernel(), registers: after.registers });
            }
        }
        failures
    }
}
