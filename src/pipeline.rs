//! The pass names, and what running each one means.

use crate::llvm::{Repair, Unit};
use crate::options::Options;
use crate::promote::Job;
use crate::repair;
use crate::report::Report;
use crate::target::{self, Descriptor};
use scratch_planner::measured::Measured;
use std::cell::RefCell;
use std::error::Error;
use std::sync::Once;
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    All,
    /// What joins the start of a standard pipeline.
    AllRepairs,
    /// What joins its end.
    Place,
    Repair(Repair),
    HoldLoops,
    BatchLoops,
    Promote,
    FuseUpdates,
    LowerVgpr,
}

pub const NAMES: [(&str, Pass); 13] = [
    ("scratch", Pass::All),
    ("scratch-repair", Pass::AllRepairs),
    ("scratch-place", Pass::Place),
    ("scratch-lower-alloca", Pass::Repair(Repair::LowerAlloca)),
    ("scratch-alloca-addrspace", Pass::Repair(Repair::AllocaAddrspace)),
    ("scratch-byval", Pass::Repair(Repair::Byval)),
    ("scratch-i128", Pass::Repair(Repair::I128)),
    ("scratch-guard-promotion", Pass::Repair(Repair::GuardPromotion)),
    ("scratch-hold-loops", Pass::HoldLoops),
    ("scratch-batch-loops", Pass::BatchLoops),
    ("scratch-promote", Pass::Promote),
    ("scratch-fuse-updates", Pass::FuseUpdates),
    ("scratch-lower-vgpr", Pass::LowerVgpr),
];

impl Pass {
    /// Splits `name<parameters>`, if the name is ours.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let (name, parameters) = match text.split_once('<') {
            Some((name, rest)) => (name, rest.strip_suffix('>')?),
            None => (text, ""),
        };
        NAMES.iter().find(|(known, _)| *known == name).map(|&(_, pass)| (pass, parameters))
    }

    /// Runs the pass, as a step that the host sees. Returns whether the module changed.
    fn run(self, job: &Job, report: &RefCell<Report>) -> Result<bool, String> {
        let Job { unit, target, options, .. } = job;
        if self == Self::All {
            return Ok(Self::AllRepairs.run(job, report)? | Self::Place.run(job, report)?);
        }
        let name = NAMES.iter().find(|(_, pass)| *pass == self).map_or("scratch", |(name, _)| name);
        // Without the repairs the back end may fail. The rest only makes code faster.
        let is_optional = matches!(self, Self::HoldLoops | Self::BatchLoops | Self::Promote | Self::FuseUpdates);
        unit.step(name, !is_optional, || match self {
            Self::All | Self::AllRepairs => {
                let emits_vgpr_space = target.registers.as_ref().is_some_and(|registers| registers.vgpr_space);
                let lowered = !emits_vgpr_space && job.lower_vgpr()?;
                Ok(lowered | repair::run(unit, target, &repair::ALL) | job.take_notes())
            }
            Self::Place => {
                // Inlining may have made more allocas hoistable.
                let hoisted = repair::run(unit, target, &[Repair::AllocaAddrspace]);
                let placed = Self::BatchLoops.run(job, report)? | Self::Promote.run(job, report)?;
                let changed_since = Self::FuseUpdates.run(job, report)? | repair::run(unit, target, &repair::LATE);
                if placed && changed_since {
                    job.renew_marks()?;
                }
                Ok(hoisted || placed || changed_since)
            }
            Self::Repair(one) => Ok(repair::run(unit, target, &[one])),
            Self::HoldLoops => job.defer_unrolling(),
            Self::BatchLoops => Ok(options.batch_loops != Some(false) && job.batch_loops()?),
            Self::Promote => job.promote(&mut report.borrow_mut()),
            Self::FuseUpdates => Ok(options.fuse_updates != Some(false) && unit.fuse_updates()),
            Self::LowerVgpr => job.lower_vgpr(),
        })
    }
}

/// What the passes of one compilation share.
#[derive(Default)]
pub struct Session {
    /// The driver's flags.
    pub options: Options,
    /// A descriptor that the driver has already chosen.
    pub target: Option<Descriptor>,
    /// What the latest placement did.
    pub report: RefCell<Report>,
}

impl Session {
    /// Runs the pipeline element `text`. Returns whether the module changed.
    pub fn run(&self, text: &str, optimizing: bool, unit: &Unit) -> Result<bool, Box<dyn Error>> {
        start_logging();
        let (pass, parameters) = Pass::parse(text).ok_or_else(|| format!("unknown pass {text:?}"))?;
        let explicit = parameters.parse::<Options>()?.or(self.options.clone());
        let options = explicit.clone().or(Options::from_environment()?);
        let triple = unit.triple();
        let (target, named) = match &self.target {
            Some(target) => (target.clone(), options.target.is_some()),
            None => {
                let choice = target::choose(&triple, unit.processor().as_deref(), &explicit, &options)?;
                (choice.descriptor, choice.named)
            }
        };
        let _span = tracing::debug_span!("pass", name = text, target = target.name).entered();

        let mut changed = false;
        if named && !target.triple.is_empty() {
            if triple.is_empty() {
                unit.set_triple(&target.triple);
                changed = true;
            }
            changed |= !target.processor.is_empty() && unit.supply_processor(&target.processor);
        }
        let target = target.in_modes(&unit.features().unwrap_or_default());
        let (options, reports) = (options.or_those_of(&target), self.target.is_some());
        let measured = Measured::load(&options)?;
        Ok(pass.run(&Job { unit, target: &target, options, measured, optimizing, reports }, &self.report)? || changed)
    }
}

fn start_logging() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        if let Ok(filter) = std::env::var("SCRATCH_LOG") {
            let subscriber = tracing_subscriber::fmt().with_env_filter(EnvFilter::new(filter));
            // A program that embeds the library may have a subscriber of its own, which then gets the events.
            let _ = subscriber.without_time().with_writer(std::io::stderr).try_init();
        }
    });
}
