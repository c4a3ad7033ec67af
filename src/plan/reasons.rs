//! Puts into words why each object has its home, and what would free one that stays.

use super::budget::{Budget, Frozen, NoShared};
use super::goals::demand_on;
use super::layout::layouts;
use super::{Bounds, Facts, Object, Plan, Role, Setting, choices};
use crate::llvm::placement::{Blocker, Demand, Form, Guard, LARGEST_OBJECT, Origin, Placement};
use crate::options::{LARGEST_BLOCK, Policy, Wish};
use crate::report::Home;

const ELIMINATE: &str = "`policy=eliminate` moves it anyway";

#[derive(Clone, Debug)]
pub struct Explanation {
    pub home: Home,
    pub code: &'static str,
    pub reason: String,
    pub advice: Option<String>,
    /// What the user demanded and did not get.
    pub unmet: Option<&'static str>,
}

impl Explanation {
    pub fn new(home: Home, code: &'static str, reason: impl Into<String>) -> Self {
        Self { home, code, reason: reason.into(), advice: None, unmet: None }
    }

    pub fn left(code: &'static str, reason: impl Into<String>) -> Self {
        Self::new(Home::Memory, code, reason)
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// What holds for the object whatever the budget, if anything does.
    pub fn fixed(object: &Object) -> Option<Self> {
        let in_place = || Self::new(Home::Registers, "vgpr-space", "it is in the VGPR address space");
        if object.traits.in_vgpr_space { Some(in_place()) } else { Self::blocked(object) }
    }

    fn blocked(object: &Object) -> Option<Self> {
        let by = &object.blocking_instruction;
        Some(match object.traits.blocker {
            Blocker::None => return None,
            Blocker::Volatile => Self::left("volatile", "it is accessed as volatile, which must stay a memory access")
                .advising("drop `volatile`, or let `policy=eliminate` move it to shared memory"),
            Blocker::Call => {
                Self::left("passed-to-call", format!("its address is passed to `{by}`, which is not inlined"))
                    .advising("define the callee in this module, without recursion, or pass the values themselves")
            }
            Blocker::Escape => Self::left("escapes", format!("its address escapes through `{by}`"))
                .advising("keep an index into it rather than a pointer"),
            Blocker::Integer => Self::left("address-as-integer", format!("its address is used as a number by `{by}`"))
                .advising("keep an index into it rather than its address"),
            Blocker::Foreign => {
                Self::left("mixed-pointers", format!("`{by}` mixes its address with one of other memory"))
                    .advising("choose between the loaded values rather than between the pointers")
            }
            Blocker::Unsupported => {
                Self::left("unsupported-use", format!("it is used by a `{by}` that cannot be rewritten"))
            }
            Blocker::RunTimeSize => Self::left("run-time-size", "it is allocated at run time")
                .advising("give it a constant size, and allocate it once, on entry"),
            Blocker::Scalable => Self::left("scalable", "its size is a multiple of the vector length"),
            Blocker::Empty => Self::left("empty", "it has no bytes, only an address"),
            Blocker::Huge => Self::left("huge", format!("it takes more than {LARGEST_OBJECT} B")),
            Blocker::BigEndian => Self::left("big-endian", "the target is big-endian"),
            Blocker::Remainder => {
                Self::left("remainder", "it holds what an earlier placement had no shared memory for")
            }
        })
    }
}

/// One explanation for each object.
pub fn explain(facts: &Facts, setting: &Setting, plan: &Plan) -> Vec<Explanation> {
    let budget = &Budget::new(facts, setting);
    let explain = |(object, placement): (&Object, &Placement)| {
        let own_shared = (placement.split.saturating_sub(placement.begin)) * placement.threads;
        let shared_free = budget.shared.unwrap_or(0).saturating_sub(plan.shared_bytes.saturating_sub(own_shared));
        Teller { facts, setting, plan, budget, shared_free }.explain(object, placement)
    };
    facts.objects.iter().zip(&plan.placements).map(explain).collect()
}

struct Teller<'a> {
    facts: &'a Facts,
    setting: &'a Setting<'a>,
    plan: &'a Plan,
    budget: &'a Budget,
    /// What the other objects leave.
    shared_free: u32,
}

impl Teller<'_> {
    fn explain(&self, object: &Object, placement: &Placement) -> Explanation {
        let demand = demand_on(object, self.setting);
        let outcome = if placement.form == Form::Memory {
            self.why_left(object, demand)
        } else {
            self.why_moved(object, placement)
        };
        let unmet = match demand {
            Demand::Registers if !placement.is_in_registers() => "registers",
            Demand::Shared if !placement.is_in_shared() => "shared memory",
            Demand::Conflicting => "two different homes",
            _ => return outcome,
        };
        Explanation { home: outcome.home, unmet: Some(unmet), ..self.why_left(object, demand) }
    }

    fn why_moved(&self, object: &Object, placement: &Placement) -> Explanation {
        let (words, threads) = (object.words(), self.plan.threads);
        let (home, code, how) = match (placement.form, object.traits.origin) {
            (Form::Vector, _) => (Home::Registers, "vector", format!("it is a vector of {} registers", placement.unit)),
            (Form::VgprSpace, _) => {
                (Home::Registers, "vgpr-space", format!("it is {words} registers in the VGPR address space"))
            }
            (Form::Origin, Origin::Constant) => (Home::Constant, "constant-table", "all threads read one table".into()),
            (Form::Origin, _) => (Home::Argument, "in-place", "the kernel argument is read in place".into()),
            (Form::Slab, _) => {
                (Home::Slab, "slab", format!("each of {threads} threads has {} B of shared memory", placement.unit))
            }
            (Form::Interleaved, _) if placement.split < placement.end => {
                let reason =
                    format!("its first {} B are in shared memory, and the rest stays in scratch", placement.split);
                let split = Explanation::new(Home::Split, "split-object", reason);
                return Explanation { advice: self.bound_advice(object), ..split };
            }
            (Form::Interleaved, _) => {
                (Home::Shared, "interleaved", format!("it is interleaved among {threads} threads"))
            }
            _ if object.accesses.iter().any(|access| access.is_dynamic()) => {
                (Home::Registers, "selects", format!("selects choose among its {words} words"))
            }
            _ => (Home::Registers, "constant-offsets", "all its offsets are constant".into()),
        };
        let (who, kept) = match self.plan.guard {
            Guard::None => {
                let in_turns = if self.plan.turns > 1 && placement.is_in_shared() { " at a time" } else { "" };
                return Explanation::new(home, code, format!("{how}{in_turns}, {}", self.motive(object)));
            }
            Guard::Thread if self.plan.turns > 1 => (
                format!("blocks of up to {} threads, {threads} at a time", self.plan.turns * threads),
                "the later threads of larger ones",
            ),
            Guard::Thread => (format!("a block's first {threads} threads"), "later threads"),
            Guard::Block => (format!("blocks of up to {threads} threads"), "larger blocks"),
        };
        let reason =
            format!("the kernel has no launch bound, so its home is {} for {who}, and scratch for {kept}", home.name());
        Explanation::new(Home::Split, "split-threads", reason)
            .advising(format!("add launch bounds of {threads} or less"))
    }

    fn motive(&self, object: &Object) -> String {
        if demand_on(object, self.setting) != Demand::None || self.setting.wish.is_some() {
            "as was asked for".into()
        } else if self.setting.policy == Policy::Eliminate {
            "to eliminate scratch".into()
        } else {
            format!("for a predicted {:.1}x on the whole function", self.plan.gain)
        }
    }

    fn why_left(&self, object: &Object, demand: Demand) -> Explanation {
        let is_wished_away = demand == Demand::None && self.setting.wish == Some(Wish::Memory);
        if let Some(in_place) =
            Explanation::fixed(object).filter(|fixed| fixed.home != Home::Memory && demand == Demand::Leave)
        {
            return in_place;
        }
        match demand {
            Demand::Leave => return Explanation::left("annotated", "it is annotated to be left alone"),
            Demand::Conflicting => {
                return Explanation::left("annotated", "its pointers meet those of a variable with another annotation");
            }
            _ if is_wished_away => return Explanation::left("forced", "`home=memory` was asked for"),
            _ => {}
        }
        if let Some(mut blocked) = Explanation::blocked(object) {
            if demand != Demand::Registers && object.can_have_slab(self.facts, self.setting.policy) {
                let slab =
                    self.lack_of_shared(object).unwrap_or_else(|| "shared memory is not expected to be faster".into());
                blocked.reason += &format!("; {slab}");
                blocked.advice = self.bound_advice(object).or(blocked.advice);
            }
            return blocked;
        }
        if let Some(frozen) = self.budget.frozen {
            return self.why_frozen(frozen);
        }
        let registers = (demand != Demand::Shared).then(|| self.lack_of_registers(object, demand));
        let shared = (demand != Demand::Registers).then(|| self.lack_of_shared(object));
        if let Some(lacks) = [registers, shared].into_iter().flatten().collect::<Option<Vec<_>>>() {
            let advice = self.bound_advice(object).or_else(|| self.budget_advice());
            return Explanation::left("no-room", lacks.join("; "))
                .advising(advice.unwrap_or_else(|| "make it smaller".into()));
        }
        if self.setting.policy == Policy::Eliminate || demand != Demand::None {
            let most = self.setting.machine.costs.most_growth;
            return Explanation::left(
                "too-much-code",
                format!("rewriting its accesses would add more than {most} instructions"),
            );
        }
        let advice =
            self.lack_of_shared(object).and_then(|_| self.bound_advice(object).or_else(|| self.budget_advice()));
        Explanation::left("not-faster", "no home that it fits in is expected to make the kernel faster").advising(
            advice.map_or_else(|| ELIMINATE.into(), |advice| format!("{advice} to make room in shared memory")),
        )
    }

    fn why_frozen(&self, frozen: Frozen) -> Explanation {
        let (used, limit) = (self.budget.registers_used, self.budget.register_limit);
        let reason = match frozen {
            Frozen::NeedsMoreThanCap => format!(
                "the kernel has no launch bound, and needs about {used} registers where {LARGEST_BLOCK} threads leave {limit}"
            ),
            Frozen::HasCalls => {
                "the kernel has no launch bound, and the registers of the functions it calls are not known".into()
            }
            Frozen::CallerHasNoBound => "a kernel with no launch bound calls this function".into(),
        };
        Explanation::left("no-launch-bound", format!("{reason}, so a change could stop it from launching"))
            .advising("add launch bounds to the kernel, or set `max-block-size`")
    }

    fn lack_of_registers(&self, object: &Object, demand: Demand) -> Option<String> {
        let insists = self.setting.policy == Policy::Eliminate || demand == Demand::Registers;
        let free = if insists { self.budget.possible_registers() } else { self.budget.spare_registers() };
        let (needed, free) = (object.words(), free.saturating_sub(self.plan.registers));
        (needed > free).then(|| format!("it needs {needed} registers, {free} are free"))
    }

    /// The fewest bytes of shared memory that hold all of the object for so many threads.
    fn shared_needed(&self, object: &Object, threads: u32) -> Option<u32> {
        let homes = choices::shared_homes(self.facts, self.setting, self.budget, object, threads);
        homes.iter().filter(|home| home.left_bytes == 0 && home.registers == 0).map(|home| home.shared_bytes).min()
    }

    fn lack_of_shared(&self, object: &Object) -> Option<String> {
        let cause = match self.budget.shared {
            Err(NoShared::OnThisTarget) => "this target gives no shared memory",
            Err(NoShared::NotAKernel) => "only a kernel's own objects get shared memory",
            Err(NoShared::BesideDynamic) => "the kernel takes dynamic shared memory, so none is added",
            Err(NoShared::BesideUnknownCallee) => {
                "the kernel calls code whose shared memory is not known, so none is added"
            }
            Ok(_) => {
                // Eliminating leaves no original code for larger blocks.
                let eliminates = self.setting.policy == Policy::Eliminate;
                let sizes = layouts(self.facts, self.setting, self.budget)
                    .into_iter()
                    .filter(|layout| layout.guard == Guard::None || !eliminates);
                let threads = sizes.map(|layout| layout.threads).min()?;
                let (needed, free) = (self.shared_needed(object, threads)?, self.shared_free);
                return (needed > free)
                    .then(|| format!("{threads} threads need {needed} B of shared memory, {free} B are free"));
            }
        };
        Some(cause.into())
    }

    fn budget_advice(&self) -> Option<String> {
        let can_grant = matches!(self.budget.shared, Err(NoShared::BesideDynamic | NoShared::BesideUnknownCallee));
        can_grant.then(|| "grant it bytes with `shared-budget`".into())
    }

    /// The largest launch bound under which the object would fit where it now does not.
    fn bound_advice(&self, object: &Object) -> Option<String> {
        let Role::Kernel(bounds) = self.setting.role else { return None };
        self.setting.machine.launch.bound_attribute.as_ref()?;
        let fits = |threads: u32| {
            let role = Role::Kernel(Bounds { block_size: Some(threads), ..bounds });
            let spare = Budget::new(self.facts, &Setting { role, ..*self.setting }).spare_registers();
            let in_shared = self.shared_needed(object, threads).is_some_and(|needed| needed <= self.shared_free);
            let wants_registers = self.setting.policy == Policy::Eliminate || object.traits.demand == Demand::Registers;
            let in_registers = wants_registers
                && object.traits.blocker == Blocker::None
                && object.words() + self.plan.registers <= spare;
            in_registers || (in_shared && object.traits.demand != Demand::Registers)
        };
        let present = bounds.block_size.unwrap_or(LARGEST_BLOCK);
        let halves = std::iter::successors(Some(LARGEST_BLOCK), |threads| Some(threads / 2));
        let mut smaller = halves
            .take_while(|&threads| threads >= self.setting.machine.launch.wave_size)
            .filter(|&threads| threads < present);
        let threads = smaller.find(|&threads| fits(threads)).filter(|_| !fits(present))?;
        Some(format!("add launch bounds of {threads} or less"))
    }
}
