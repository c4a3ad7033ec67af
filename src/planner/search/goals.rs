//! What the user insists on, and how a choice measures up to it.

use crate::facts::{Annotation, Object};
use crate::homes::Choice;
use crate::model::Cost;
use crate::options::{Policy, Wish};
use crate::target::Tuning;
use crate::{Placement, Setting};

const IN_SCRATCH: u8 = 1;

/// How far a plan is from what the user insists on. Less is better, and earlier fields count first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfall {
    pub unmet_annotations: u64,
    /// Bytes that are not in the home that `home=` names.
    pub unwished_bytes: u64,
    /// Under `eliminate`, bytes in scratch.
    pub left_bytes: u64,
    /// Registers beyond the estimate of what is free.
    pub excess_registers: u64,
}

/// A sum over the choices for some of the objects.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub(super) cost: Cost,
    /// How often run-time offsets are used, and those that may stray; and a bit for each kind of home in their reach.
    pub(super) accesses: f64,
    pub(super) straying: f64,
    pub(super) homes: u8,
    pub growth: f64,
    pub shortfall: Shortfall,
    /// Whether the user has asked for one of the registers, so that spills are their risk.
    pub insists: bool,
}

impl Total {
    /// With the tests by which strays tell homes apart.
    pub fn cost(&self, tuning: &Tuning) -> Cost {
        let tests = self.straying * f64::from(self.homes.count_ones().saturating_sub(1));
        self.cost + Cost { instructions: tests * tuning.split_instructions, ..Cost::default() }
    }

    /// An access that may go to scratch is ordered and waited for as if it did, which the costs do not see.
    pub fn penalty(&self, tuning: &Tuning) -> f64 {
        let is_torn = self.homes & IN_SCRATCH != 0 && self.homes != IN_SCRATCH && self.accesses > 0.0;
        if is_torn { 1.0 + tuning.stray_penalty * self.straying / self.accesses } else { 1.0 }
    }

    pub fn of(choice: &Choice, object: &Object, setting: &Setting) -> Self {
        let annotation = setting.annotation_on(object);
        let wish = if annotation.is_none() { setting.wish } else { None };
        let eliminates = setting.policy == Policy::Eliminate && annotation != Some(Annotation::Leave);
        let is_unwished = match wish {
            Some(Wish::Registers) => !choice.placement.is_in_registers(),
            Some(Wish::Shared) => !choice.placement.is_in_shared(),
            _ => false,
        };
        let wants_registers = eliminates || annotation == Some(Annotation::Registers) || wish == Some(Wish::Registers);
        let homes = match choice.placement {
            _ if object.strays.is_empty() && object.straying == 0.0 => 0,
            Placement::Memory if object.traits.is_promoted => 8,
            Placement::Memory => IN_SCRATCH,
            placement if placement.uses_shared() => 2 | if placement.is_split() { IN_SCRATCH } else { 0 },
            Placement::Origin => 4,
            _ => 8,
        };
        Self {
            cost: choice.cost,
            accesses: object.accesses.iter().filter(|it| it.is_dynamic()).map(|access| access.frequency).sum(),
            straying: object.straying,
            homes,
            growth: choice.growth,
            shortfall: Shortfall {
                unmet_annotations: misses(choice.placement, annotation).into(),
                unwished_bytes: if is_unwished { object.size().into() } else { 0 },
                left_bytes: if eliminates { choice.left_bytes.into() } else { 0 },
                excess_registers: 0,
            },
            insists: choice.registers > 0 && wants_registers,
        }
    }
}

/// Whether the annotation asks for another home than this.
pub fn misses(placement: Placement, annotation: Option<Annotation>) -> bool {
    match annotation {
        Some(Annotation::Registers) => !placement.is_in_registers(),
        Some(Annotation::Shared) => !placement.is_in_shared(),
        _ => false,
    }
}

impl std::ops::Add for Total {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self.shortfall, other.shortfall);
        Self {
            cost: self.cost + other.cost,
            accesses: self.accesses + other.accesses,
            straying: self.straying + other.straying,
            homes: self.homes | other.homes,
            growth: self.growth + other.growth,
            shortfall: Shortfall {
                unmet_annotations: a.unmet_annotations + b.unmet_annotations,
                unwished_bytes: a.unwished_bytes + b.unwished_bytes,
                left_bytes: a.left_bytes + b.left_bytes,
                excess_registers: 0,
            },
            insists: self.insists || other.insists,
        }
    }
}
