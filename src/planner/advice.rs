//! Finds what the user could do to free an object, by planning again as if they had done it.

use crate::facts::Facts;
use crate::options::{LARGEST_BLOCK, Policy};
use crate::search::{Budget, NoShared, misses};
use crate::{Bounds, Guard, Placement, Plan, Role, Setting, choose};
use std::cell::OnceCell;

/// Smaller blocks cannot fill a multiprocessor.
const SMALLEST_ADVISED: u32 = 64;

pub struct Adviser<'a> {
    facts: &'a Facts,
    launched: u32,
    /// The least drastic first.
    remedies: Vec<Remedy<'a>>,
}

struct Remedy<'a> {
    advice: String,
    setting: Setting<'a>,
    /// The plans with the advice followed to the letter, and with the smallest bound that it allows for.
    plans: [OnceCell<Plan>; 2],
}

impl<'a> Adviser<'a> {
    pub fn new(facts: &'a Facts, setting: &Setting<'a>) -> Self {
        let mut steps = Vec::new();
        let cause = Budget::new(facts, setting).shared.err();
        let can_grant =
            matches!(cause, Some(NoShared::BesideDynamic | NoShared::NearDynamic | NoShared::BesideUnknown));
        let granted =
            Setting { shared_budget: if can_grant { Some(u32::MAX) } else { setting.shared_budget }, ..*setting };
        let grant = if can_grant { ", and grant it bytes with `shared-budget`" } else { "" };
        if can_grant {
            steps.push(("grant it bytes with `shared-budget`".to_owned(), granted));
        }
        let [bounding, shrinking] = bounds_to_try(setting);
        let with_bounds = |bounds, words: String| (words + grant, Setting { role: Role::Kernel(bounds), ..granted });
        steps.extend(bounding.into_iter().map(|(bounds, words)| with_bounds(bounds, words)));
        if setting.policy == Policy::Speed {
            let eliminating = |(advice, setting): (String, Setting<'a>)| {
                (format!("{advice}, with `policy=eliminate`"), Setting { policy: Policy::Eliminate, ..setting })
            };
            let both: Vec<_> = steps.iter().cloned().map(eliminating).collect();
            steps
                .push(("`policy=eliminate` moves it anyway".into(), Setting { policy: Policy::Eliminate, ..*setting }));
            steps.extend(both);
        }
        steps.extend(shrinking.into_iter().map(|(bounds, words)| with_bounds(bounds, words)));
        let remedies = steps.into_iter().map(|(advice, setting)| Remedy { advice, setting, plans: Default::default() });
        Self { facts, launched: likely_block(setting), remedies: remedies.collect() }
    }

    /// The first remedy under which the object leaves scratch whole, for the home that its annotation asks for.
    pub fn advise(&self, index: usize) -> Option<String> {
        let frees = |plan: &OnceCell<Plan>, setting: &Setting| {
            let plan = plan.get_or_init(|| {
                tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), || {
                    choose(self.facts, setting).plan
                })
            });
            let placement = plan.placements[index];
            placement != Placement::Memory
                && !placement.is_split()
                && (plan.guard == Guard::None || !placement.uses_shared())
                && !misses(placement, setting.annotation_on(&self.facts.objects[index]))
        };
        let works = |Remedy { setting, plans: [largest, smallest], .. }: &&Remedy| {
            frees(largest, setting)
                && match setting.role {
                    Role::Kernel(bounds) if bounds.block_size > Some(self.launched) => {
                        let role = Role::Kernel(Bounds { block_size: Some(self.launched), ..bounds });
                        frees(smallest, &Setting { role, ..*setting })
                    }
                    _ => true,
                }
        };
        self.remedies.iter().find(works).map(|remedy| remedy.advice.clone())
    }
}

/// The smallest block that the kernel is likely to be launched with.
fn likely_block(setting: &Setting) -> u32 {
    let Role::Kernel(own) = setting.role else { return LARGEST_BLOCK };
    // A bound of the largest block is what AMD's compilers give a kernel that has none.
    let stated = own.block_size.filter(|&bound| bound < LARGEST_BLOCK);
    setting.block_size.or(stated).unwrap_or(2 * SMALLEST_ADVISED)
}

/// The bounds that the kernel's blocks may well keep already, and those that would need smaller blocks.
fn bounds_to_try(setting: &Setting) -> [Vec<(Bounds, String)>; 2] {
    let (mut bounding, mut shrinking) = (Vec::new(), Vec::new());
    let (Role::Kernel(own), Some(_)) = (setting.role, &setting.machine.launch.bound_attribute) else {
        return [bounding, shrinking];
    };
    let launched = likely_block(setting);
    let halves =
        std::iter::successors(Some(LARGEST_BLOCK), |&threads| (threads > SMALLEST_ADVISED).then_some(threads / 2));
    for threads in halves.filter(|&threads| own.block_size.is_none_or(|bound| threads < bound)) {
        let bounds = Bounds { block_size: Some(threads), is_promised: false, ..own };
        if threads >= launched {
            let proviso =
                if threads < LARGEST_BLOCK { format!(", if that is at most {threads}") } else { String::new() };
            bounding.push((bounds, format!("give the kernel its block size as a launch bound{proviso}")));
        } else {
            shrinking.push((bounds, format!("launch blocks of at most {threads} threads, with bounds that say so")));
        }
    }
    [bounding, shrinking]
}
