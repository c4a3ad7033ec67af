//! Puts into words where each object is, and the rejections that the search recorded for one that stays.

use crate::advice::Adviser;
use crate::facts::{Annotation, Blocker, Facts, LARGEST_OBJECT, Object, Origin, Variable};
use crate::homes::can_have_slab;
use crate::model::Scenario;
use crate::options::{LARGEST_BLOCK, Policy, Wish};
use crate::report::{self, Home, ObjectReport};
use crate::search::{Doubt, Frozen, NoShared, misses};
use crate::{Callers, Candidate, Guard, Placement, Plan, Rejection, Rejections, Setting};

const TUNE: &str = "`scratch tune` can settle it by measuring";

#[derive(Clone, Debug)]
pub struct Explanation {
    pub home: Home,
    pub code: &'static str,
    pub reason: String,
    pub advice: Option<String>,
    /// What its annotation asks for and did not get.
    pub unmet: Option<&'static str>,
}

impl Explanation {
    pub fn new(home: Home, code: &'static str, reason: impl Into<String>) -> Self {
        Self { home, code, reason: reason.into(), advice: None, unmet: None }
    }

    pub fn left(code: &'static str, reason: impl Into<String>) -> Self {
        Self::new(Home::Memory, code, reason)
    }

    pub fn promoted() -> Self {
        Self::new(Home::Registers, "back-end", "the back end keeps it in registers by itself")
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
        Some(match object.traits.blocker? {
            Blocker::Volatile => Self::left("volatile", "it is accessed as volatile, which must stay a memory access")
                .advising("drop `volatile`"),
            Blocker::Call if by.ends_with("vprintf") => {
                Self::left("printf", "it holds the arguments of a `printf`, which the driver reads from memory")
                    .advising("leave the `printf` out of release builds, or print a text with no arguments")
            }
            Blocker::Call if by == "call" => {
                Self::left("passed-to-call", "its address is passed to a call through a pointer, or to assembly")
                    .advising("call the function by its name, or pass the values themselves")
            }
            Blocker::Call => {
                Self::left("passed-to-call", format!("its address is passed to `{by}`, which is not inlined"))
                    .advising("pass the values themselves, or a copy of the part that the callee needs")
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
pub fn explain(facts: &Facts, setting: &Setting, candidate: &Candidate) -> Vec<Explanation> {
    let adviser = Adviser::new(facts, setting);
    let explain = |(index, object): (usize, &Object)| {
        let (placement, annotation) = (candidate.plan.placements[index], setting.annotation_on(object));
        let rejections = candidate.rejections.get(index);
        let left = || why_left(facts, setting, object, rejections);
        let mut outcome = match placement {
            Placement::Memory if object.traits.is_promoted => Explanation::promoted(),
            Placement::Memory => left(),
            _ => why_moved(
                object,
                placement,
                &candidate.plan,
                motive(setting, placement, annotation, rejections.is_none()),
            ),
        };
        let unmet = match annotation {
            Some(Annotation::Conflicting) => Some("two different homes"),
            Some(Annotation::Registers) if misses(placement, annotation) => Some("registers"),
            _ => misses(placement, annotation).then_some("shared memory"),
        };
        if unmet.is_some() {
            outcome = Explanation { home: outcome.home, unmet, ..left() };
        }
        let could_move = setting.leaves_cold(object)
            || rejections.is_some_and(|why| match why.private.min(why.shared) {
                Rejection::Doubtful(_) => unmet.is_some(),
                why => why != Rejection::Unsuitable,
            });
        if could_move && (unmet.is_some() || (setting.advises && outcome.home.uses_scratch())) {
            outcome.advice = adviser.advise(index).or(outcome.advice);
        }
        outcome
    };
    facts.objects.iter().enumerate().map(explain).collect()
}

/// One report for each variable: those of the objects, in order, and then the dissolved ones.
pub fn object_reports(facts: &Facts, explanations: &[Explanation]) -> Vec<ObjectReport> {
    let mut reports = Vec::new();
    let mut add = |variable: &Variable, why: &Explanation, blocker| {
        let name = if variable.name.is_empty() { format!("#{}", reports.len() + 1) } else { variable.name.clone() };
        let Explanation { home, code, reason, advice, .. } = why.clone();
        let Variable { location, bytes, .. } = variable.clone();
        reports.push(ObjectReport { name, location, bytes, home, code, reason, blocker, advice });
    };
    for (object, why) in facts.objects.iter().zip(explanations) {
        let blocker = (object.traits.blocker.is_some() && why.home == Home::Memory).then(|| report::Blocker {
            location: object.blocking_location.clone(),
            instruction: object.blocking_instruction.clone(),
        });
        object.variables.iter().for_each(|variable| add(variable, why, blocker.clone()));
    }
    let dissolved = Explanation::new(Home::Registers, "dissolved", "it became plain values once its uses were in view");
    facts.dissolved.iter().for_each(|variable| add(variable, &dissolved, None));
    reports
}

fn why_moved(object: &Object, placement: Placement, plan: &Plan, motive: &str) -> Explanation {
    let (words, threads) = (object.words(), plan.threads);
    let (home, code, how) = match placement {
        Placement::Vector { words } => (Home::Registers, "vector", format!("it is a vector of {words} registers")),
        Placement::VgprSpace { .. } => {
            (Home::Registers, "vgpr-space", format!("it is {words} registers in the VGPR address space"))
        }
        Placement::Origin if object.traits.origin == Some(Origin::Constant) => {
            (Home::Constant, "constant-table", "all threads read one table".into())
        }
        Placement::Origin => (Home::Argument, "in-place", "the kernel argument is read in place".into()),
        Placement::Slab { stride } => {
            (Home::Slab, "slab", format!("each of {threads} threads has {stride} B of shared memory"))
        }
        Placement::Interleaved(rows) if placement.is_split() => {
            let reason = format!("its first {} B are in shared memory, and the rest stays in scratch", rows.split);
            return Explanation::new(Home::Split, "split-object", reason);
        }
        Placement::Interleaved(_) => {
            (Home::Shared, "interleaved", format!("it is interleaved among {threads} threads"))
        }
        _ if object.window().is_some() => {
            (Home::Registers, "selects", format!("selects choose among its {words} words"))
        }
        _ => (Home::Registers, "constant-offsets", "all its offsets are constant".into()),
    };
    // Both copies of the code have the homes that need no shared memory.
    let (who, kept) = match if placement.uses_shared() { plan.guard } else { Guard::None } {
        Guard::None => {
            let in_turns = if plan.turns > 1 && placement.is_in_shared() { " at a time" } else { "" };
            return Explanation::new(home, code, format!("{how}{in_turns}, {motive}"));
        }
        Guard::Thread if plan.turns_grid > 0 => (
            format!("blocks of up to {} threads, {threads} at a time", plan.turns * threads),
            "the later threads of larger ones and of small grids",
        ),
        Guard::Thread if plan.turns > 1 => (
            format!("blocks of up to {} threads, {threads} at a time", plan.turns * threads),
            "the later threads of larger ones",
        ),
        Guard::Thread => (format!("a block's first {threads} threads"), "later threads"),
        Guard::Block => (format!("blocks of up to {threads} threads"), "larger blocks"),
    };
    let cause =
        if plan.turns_grid > 0 { "a block may lack room for all its threads" } else { "larger blocks may launch" };
    let reason = format!("{cause}, so it is in shared memory for {who}, and in scratch for {kept}");
    Explanation::new(Home::Split, "split-threads", reason)
}

fn motive(setting: &Setting, placement: Placement, annotation: Option<Annotation>, is_given: bool) -> &'static str {
    let is_wished = match setting.wish {
        Some(Wish::Registers) => placement.is_in_registers(),
        Some(Wish::Shared) => placement.uses_shared(),
        _ => false,
    };
    if is_given {
        "as the plan says"
    } else if annotation.is_some() || is_wished {
        "as was asked for"
    } else if setting.policy == Policy::Eliminate {
        "to eliminate scratch"
    } else {
        "which is expected to be faster"
    }
}

/// `rejections` are absent if the plan was given and not searched for.
fn why_left(facts: &Facts, setting: &Setting, object: &Object, rejections: Option<&Rejections>) -> Explanation {
    let annotation = setting.annotation_on(object);
    match (annotation, Explanation::fixed(object)) {
        (Some(Annotation::Leave), Some(in_place)) if in_place.home != Home::Memory => return in_place,
        (Some(Annotation::Leave), _) => return Explanation::left("annotated", "it is annotated to be left alone"),
        (Some(Annotation::Conflicting), _) => {
            return Explanation::left("annotated", "its pointers meet those of a variable with another annotation");
        }
        (None, _) if setting.wish == Some(Wish::Memory) => {
            return Explanation::left("forced", "`home=memory` was asked for");
        }
        _ => {}
    }
    let blocked = Explanation::blocked(object);
    if setting.leaves_cold(object) && object.traits.is_library {
        return Explanation::left(
            "library",
            "it belongs to a slow path of the device library, such as `sin` of a huge angle",
        );
    } else if setting.leaves_cold(object) {
        return blocked.unwrap_or_else(|| Explanation::left("cold", "only a path that never returns uses it"));
    }
    let Some(&Rejections { private, shared }) = rejections else {
        return blocked.unwrap_or_else(|| Explanation::left("planned", "the plan leaves it there"));
    };
    if let Some(mut blocked) = blocked {
        if annotation != Some(Annotation::Registers) && can_have_slab(facts, object, setting.policy) {
            blocked.reason += &format!("; {}", describe(shared));
        }
        return blocked;
    }
    let relevant = match annotation {
        Some(Annotation::Registers) => vec![private],
        Some(Annotation::Shared) => vec![shared],
        _ => vec![private, shared],
    };
    let frozen = relevant.iter().find_map(|why| if let Rejection::Frozen(frozen) = why { Some(*frozen) } else { None });
    match (relevant.iter().min(), frozen) {
        (_, Some(frozen)) => why_frozen(frozen),
        (Some(&why @ Rejection::Doubtful(Doubt::LosesIn(Scenario::LargestBlocks))), _) => {
            Explanation::left("doubtful", describe(why)).advising(format!("give the size as `block-size=N`, or {TUNE}"))
        }
        (Some(&why @ Rejection::Doubtful(_)), _) => Explanation::left("doubtful", describe(why)).advising(TUNE),
        (Some(Rejection::NotFaster), _) => {
            Explanation::left("not-faster", "no home that it fits in is expected to make the kernel faster")
        }
        (Some(&why @ Rejection::TooMuchCode { .. }), _) => Explanation::left("too-much-code", describe(why)),
        _ => {
            let lacks: Vec<_> = relevant.into_iter().map(describe).collect();
            Explanation::left("no-room", lacks.join("; ")).advising("make it smaller")
        }
    }
}

fn describe(why: Rejection) -> String {
    match why {
        Rejection::NotFaster | Rejection::FurtherFromGoal => "shared memory is not expected to be faster".into(),
        Rejection::Doubtful(doubt) => String::from(match doubt {
            Doubt::LosesIn(Scenario::SmallGrid) => "moving it would lose in a grid too small to fill the GPU",
            Doubt::LosesIn(Scenario::LargestBlocks) => "moving it would lose in the largest blocks that launch",
            Doubt::LosesIn(Scenario::CrowdedCache) => "moving it would lose if the kernel lives on its cache",
            Doubt::LosesIn(Scenario::RareAccesses) => {
                "moving it leaves few threads running, and would lose if it is seldom used"
            }
            Doubt::MuchShared => "moving it takes so much shared memory that it may lose",
            Doubt::UniformIndices => "all threads use the same indices, so the cache may serve it as fast",
            Doubt::ColdRegion => "few threads may take the path that uses it, and all would pay for its home",
            Doubt::ScratchStays => "moving it might slow the accesses that stay in scratch by more than it gains",
            Doubt::ManyInstructions => "moving it would take many times the instructions, on costs that were not timed",
        }),
        Rejection::TooMuchCode { most } => format!("rewriting its accesses would add more than {most} instructions"),
        Rejection::LacksShared { needed, free, threads } => {
            format!("{threads} threads need {needed} B of shared memory, {free} B are free")
        }
        Rejection::LacksRegisters { needed, free } => format!("it needs {needed} registers, {free} are free"),
        Rejection::Frozen(frozen) => why_frozen(frozen).reason,
        Rejection::Unsuitable => "no such home suits its accesses".into(),
        Rejection::NoShared(cause) => String::from(match cause {
            NoShared::OnThisTarget => "this target gives no shared memory",
            NoShared::NotAKernel => "only a kernel's own objects get shared memory",
            NoShared::InRayProgram => "a ray-tracing program may have no shared memory",
            NoShared::BesideDynamic => "the kernel takes dynamic shared memory, so none is added",
            NoShared::NearDynamic => {
                "the module declares dynamic shared memory, which this kernel may be launched with, so none is added"
            }
            NoShared::BesideUnknown => "the kernel calls code whose shared memory is not known, so none is added",
        }),
    }
}

fn why_frozen(frozen: Frozen) -> Explanation {
    let unbounded = |reason: &str| {
        Explanation::left("no-launch-bound", format!("{reason}, so a change could stop it from launching"))
    };
    let inline = "have the function inlined into its kernels";
    match frozen {
        Frozen::NeedsMoreThanCap { needed, cap } => unbounded(&format!(
            "the kernel has no launch bound, and needs about {needed} registers where {LARGEST_BLOCK} threads leave {cap}"
        )),
        Frozen::MaySpill { cap } => Explanation::left(
            "may-spill",
            format!("a changed kernel has {cap} registers, in which its many loads could make it spill"),
        ),
        Frozen::HasCalls => unbounded(
            "the kernel has no launch bound of its own, and the registers of the functions it calls are not known",
        ),
        Frozen::ByCallers(Callers::HaveRoom | Callers::Unbounded) => {
            unbounded("a kernel with no launch bound calls this function")
                .advising("give that kernel its block size as a launch bound, if that is at most 256")
        }
        Frozen::ByCallers(Callers::Limited) => Explanation::left(
            "caller-limit",
            "a kernel with a low register limit calls this function, which would spill",
        )
        .advising(inline),
        Frozen::ByCallers(Callers::Unknown) => Explanation::left(
            "caller-limit",
            "a kernel in another module may call this function, and might not link or launch if it took more registers",
        )
        .advising(format!("make it `static`, or {inline}")),
        Frozen::WaitsForBlocks | Frozen::ByCallers(Callers::WaitForBlocks) => Explanation::left(
            "grid-barrier",
            "the kernel may wait for other blocks, so as many must stay resident as before",
        )
        .advising("do the work before and after the wait in two kernels"),
    }
}
