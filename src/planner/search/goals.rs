//! What the user insists on, and how a choice measures up to it.

use crate::facts::{Annotation, Object};
use crate::homes::Choice;
use crate::model::Cost;
use crate::options::{Policy, Wish};
use crate::{Placement, Setting};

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
    /// The instructions with which strays would tell two homes apart; and a bit for each kind that they can reach.
    pub(super) tests: f64,
    pub(super) homes: u8,
    pub growth: f64,
    pub shortfall: Shortfall,
    /// Whether the user has asked for one of the registers, so that spills are their risk.
    pub insists: bool,
}

impl Total {
    pub fn cost(&self) -> Cost {
        self.cost
            + Cost {
                instructions: self.tests * f64::from(self.homes.count_ones().saturating_sub(1)),
                ..Cost::default()
            }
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
            Placement::Memory => 1,
            placement if placement.uses_shared() => 2 | u8::from(placement.is_split()),
            Placement::Origin => 4,
            _ => 8,
        };
        Self {
            cost: choice.cost,
            tests: object.straying * setting.machine.tuning.split_instructions,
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
            tests: self.tests + other.tests,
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
