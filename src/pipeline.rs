//! The pass names, and what running each one means.

use crate::llvm::{Repair, Unit};
use crate::options::Options;
use crate::report::Report;
use crate::target::{self, Descriptor};
use crate::{promote, repair};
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
    Promote,
    LowerVgpr,
}

impl Pass {
    /// Splits `name<parameters>`, if the name is ours.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let (name, parameters) = match text.split_once('<') {
            Some((name, rest)) => (name, rest.strip_suffix('>')?),
            None => (text, ""),
        };
        let pass = match name {
            "scratch" => Self::All,
            "scratch-repair" => Self::AllRepairs,
            "scratch-place" => Self::Place,
            "scratch-lower-alloca" => Self::Repair(Repair::LowerAlloca),
            "scratch-alloca-addrspace" => Self::Repair(Repair::AllocaAddrspace),
            "scratch-byval" => Self::Repair(Repair::Byval),
            "scratch-i128" => Self::Repair(Repair::I128),
            "scratch-guard-promotion" => Self::Repair(Repair::GuardPromotion),
            "scratch-hold-loops" => Self::HoldLoops,
            "scratch-promote" => Self::Promote,
            "scratch-lower-vgpr" => Self::LowerVgpr,
            _ => return None,
        };
        Some((pass, parameters))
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
        let emits_vgpr_space = target.registers.as_ref().is_some_and(|registers| registers.vgpr_space);
        if pass == Pass::LowerVgpr || (matches!(pass, Pass::All | Pass::AllRepairs) && !emits_vgpr_space) {
            changed |= promote::lower_vgpr(unit, &target)?;
        }
        changed |= match pass {
            Pass::All | Pass::AllRepairs => repair::run(unit, &target, &repair::ALL),
            Pass::Repair(one) => repair::run(unit, &target, &[one]),
            Pass::HoldLoops => optimizing && promote::hold_loops(unit, &target, &options)?,
            Pass::Place | Pass::Promote | Pass::LowerVgpr => false,
        };
        if pass == Pass::Place {
            // Inlining may have made more allocas hoistable.
            changed |= repair::run(unit, &target, &[Repair::AllocaAddrspace]);
        }
        let placed = matches!(pass, Pass::All | Pass::Place | Pass::Promote)
            && promote::run(unit, &target, &options, optimizing, &mut self.report.borrow_mut())?;
        let repaired = matches!(pass, Pass::All | Pass::Place) && repair::run(unit, &target, &repair::LATE);
        if placed && repaired {
            promote::renew_marks(unit, &target, &options)?;
        }
        Ok(changed || placed || repaired)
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
