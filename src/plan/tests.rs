use super::*;
use crate::llvm::placement::{Blocker, Demand, Form, Guard, Origin, Variation};
use crate::report::Home;
use crate::target::load;

const HOT: f64 = 1000.0;

/// An array whose elements are read and written at run-time indices, so many times.
fn updated(bytes: u32, element: u32, variation: Variation, frequency: f64) -> Object {
    let access = |writes| Access {
        frequency,
        bytes: element,
        first: 0,
        last: bytes - element,
        stride: element,
        variation,
        writes,
    };
    Object {
        traits: Traits { bytes, alignment: element.max(WORD), can_change_space: true, ..Traits::default() },
        variables: vec![Variable { bytes: Some(bytes.into()), ..Variable::default() }],
        accesses: vec![access(false), access(true)],
        ..Object::default()
    }
}

fn histogram(bytes: u32) -> Object {
    updated(bytes, WORD, Variation::Scattered, HOT)
}

fn with(mut object: Object, change: impl FnOnce(&mut Traits)) -> Object {
    change(&mut object.traits);
    object
}

struct Case {
    target: Descriptor,
    facts: Facts,
    policy: Policy,
    shared_budget: Option<u32>,
    role: Role,
}

impl Case {
    fn new(target: &str, block_size: Option<u32>, objects: impl IntoIterator<Item = Object>) -> Self {
        let workload =
            Workload { instructions: 10.0 * HOT, live_words: 12, other_live_words: 12, ..Workload::default() };
        let alone = |(object, succession)| with(object, |traits| traits.succession = succession);
        Self {
            target: load(target).unwrap(),
            facts: Facts { workload, objects: objects.into_iter().zip(0..).map(alone).collect(), ..Facts::default() },
            policy: Policy::Speed,
            shared_budget: None,
            role: Role::Kernel(Bounds { block_size, ..Bounds::default() }),
        }
    }

    fn eliminating(self) -> Self {
        Self { policy: Policy::Eliminate, ..self }
    }

    fn without_shared(self) -> Self {
        Self { shared_budget: Some(0), ..self }
    }

    fn run(&self) -> (Plan, Vec<Explanation>) {
        let machine = Machine::of(&self.target).unwrap();
        let setting =
            Setting { machine, policy: self.policy, wish: None, shared_budget: self.shared_budget, role: self.role };
        let plan = plan(&self.facts, &setting);
        let explanations = explain(&self.facts, &setting, &plan);
        (plan, explanations)
    }

    fn forms(&self) -> Vec<Form> {
        self.run().0.placements.iter().map(|placement| placement.form).collect()
    }

    fn first(&self) -> Explanation {
        self.run().1.remove(0)
    }
}

#[test]
fn a_hot_array_is_interleaved_at_the_width_of_its_elements() {
    for element in [1, 2, 4, 8, 16] {
        let (plan, _) = Case::new("sm_90", Some(128), [updated(128, element, Variation::Scattered, HOT)]).run();
        assert_eq!((plan.placements[0].form, plan.placements[0].unit), (Form::Interleaved, element));
        assert_eq!((plan.shared_bytes, plan.guard, plan.cap()), (128 * 128, Guard::None, None));
    }
}

#[test]
fn selects_pay_only_where_the_index_differs_between_threads() {
    let case = |variation| Case::new("sm_90", Some(128), [updated(32, WORD, variation, HOT)]).without_shared();
    assert_eq!(case(Variation::Scattered).forms(), [Form::Selects]);
    assert_eq!(case(Variation::Same).first().code, "not-faster");
    assert_eq!(case(Variation::Same).eliminating().forms(), [Form::Selects]);
}

#[test]
fn a_vector_serves_an_index_that_all_threads_share() {
    let case = |bytes| {
        Case::new("gfx942", Some(256), [updated(bytes, WORD, Variation::Same, HOT)]).without_shared().eliminating()
    };
    let (plan, _) = case(48).run();
    assert_eq!((plan.placements[0].form, plan.placements[0].unit), (Form::Vector, 16));
    assert_eq!(case(132).forms(), [Form::Selects]);
}

#[test]
fn a_cold_array_does_not_take_the_cache_of_scattered_loads() {
    let mut case = Case::new("sm_90", Some(128), [updated(256, WORD, Variation::Drifting, HOT / 10.0)]);
    case.facts.workload.instructions = HOT;
    assert_eq!(case.forms(), [Form::Interleaved]);
    (case.facts.workload.scattered_accesses, case.facts.workload.scattered_waits) = (HOT, HOT);
    assert_eq!(case.forms(), [Form::Memory]);
}

#[test]
fn the_hotter_object_gets_the_last_shared_memory() {
    let objects = [updated(256, WORD, Variation::Scattered, 1.0), histogram(256)];
    let case = Case { shared_budget: Some(256 * 128), ..Case::new("sm_90", Some(128), objects) };
    assert_eq!(case.run().1[1].home, Home::Shared);
    assert_ne!(case.run().1[0].home, Home::Shared);
}

#[test]
fn an_object_too_large_does_not_stop_the_others() {
    let (_, why) = Case::new("gfx942", Some(256), [histogram(1024), histogram(16)]).eliminating().run();
    assert_eq!((why[0].code, why[0].advice.as_deref()), ("no-room", Some("add launch bounds of 64 or less")));
    assert!(why[0].reason.contains("needs 256 registers") && why[0].reason.contains("256 threads need 262144 B"));
    assert!(!why[1].home.uses_scratch());
}

#[test]
fn all_objects_draw_on_one_register_budget() {
    let case = Case::new("sm_90", Some(1024), vec![histogram(80); 4]).without_shared().eliminating();
    assert_eq!(case.forms().iter().filter(|&&form| form == Form::Selects).count(), 2);
}

#[test]
fn shared_memory_stays_within_the_limit_beside_what_the_kernel_has() {
    for existing in [0, 16, 20_000, 49_152, 60_000] {
        let mut case = Case::new("sm_90", Some(96), [36, 100, 200, 300].map(histogram));
        case.facts.surroundings.shared_bytes = existing;
        let added = case.run().0.shared_bytes;
        assert!(added <= 49_152_u32.saturating_sub(existing), "{added} beside {existing}");
        assert_eq!(added > 0, existing < 49_152);
    }
}

#[test]
fn dynamic_shared_memory_keeps_ours_out_unless_a_budget_is_granted() {
    let mut case = Case::new("sm_90", Some(32), [histogram(1024)]);
    case.facts.surroundings.dynamic_shared = true;
    assert_eq!(case.first().advice.as_deref(), Some("grant it bytes with `shared-budget`"));
    case.shared_budget = Some(32 << 10);
    assert_eq!(case.first().home, Home::Shared);
}

#[test]
fn objects_overlay_only_if_their_lifetimes_and_layouts_allow() {
    let slots = |second: Object, disjoint: bool| {
        let mut case = Case::new("sm_90", Some(128), [histogram(128), second]);
        case.facts.objects[1].traits.succession = (!disjoint).into();
        let (plan, _) = case.run();
        let [a, b] = plan.placements[..] else { unreachable!() };
        assert_eq!(a.slot == b.slot, disjoint && a.unit == b.unit);
        plan.shared_bytes / (128 * 128)
    };
    assert_eq!(slots(histogram(128), true), 1);
    assert_eq!(slots(histogram(128), false), 2);
    assert_eq!(slots(updated(128, 1, Variation::Scattered, HOT), true), 2);
}

#[test]
fn a_kernel_without_a_bound_is_guarded_and_capped() {
    let mut case = Case::new("sm_90", None, [histogram(128)]);
    let (plan, why) = case.run();
    assert_eq!((plan.guard, plan.threads, plan.cap(), why[0].code), (Guard::Thread, 128, Some(64), "split-threads"));
    case.facts.surroundings.convergent = true;
    assert_eq!(case.run().0.guard, Guard::Block);
    case.facts.workload.live_words = 70;
    assert_eq!((case.run().0.cap(), case.first().code), (None, "no-launch-bound"));
}

#[test]
fn threads_take_turns_at_shared_memory_unless_one_may_wait_for_another() {
    let mut case = Case::new("sm_90", None, [histogram(256)]);
    assert_eq!((case.run().0.threads, case.run().0.turns), (128, 4));
    case.facts.surroundings.may_poll = true;
    assert_eq!(case.run().0.turns, 1);
    // Before Volta, a barrier needs all threads at one instruction.
    assert_eq!(Case::new("nvptx64", None, [histogram(256)]).run().0.turns, 1);
}

#[test]
fn a_bounded_block_takes_turns_only_if_it_has_no_room_at_once() {
    let planned = |bytes| {
        let (plan, why) = Case::new("sm_90", Some(256), [histogram(bytes)]).run();
        (plan.threads, plan.turns, plan.guard, why[0].home)
    };
    assert_eq!(planned(128), (256, 1, Guard::None, Home::Shared));
    assert_eq!(planned(512), (64, 4, Guard::None, Home::Shared));
}

#[test]
fn an_object_on_a_detour_may_not_slow_the_threads_that_pass_it_by() {
    let mut case = Case::new("sm_90", Some(256), [updated(192, WORD, Variation::Drifting, HOT)]);
    assert_eq!(case.forms(), [Form::Interleaved]);
    let one_load = Workload { instructions: 10.0, streamed_bytes: 4.0, streamed_waits: 1.0, ..Workload::default() };
    case.facts.direct_workload = Some(one_load);
    assert_eq!(case.forms(), [Form::Memory]);
}

#[test]
fn an_array_that_is_refilled_for_each_read_gets_no_shared_memory() {
    let planned = |fills| {
        let mut object = histogram(64);
        object.accesses[1] = Access { frequency: fills, bytes: 64, last: 0, stride: 0, ..object.accesses[1] };
        Case::new("sm_90", Some(128), [object]).forms()
    };
    assert_eq!(planned(HOT), [Form::Selects]);
    assert_eq!(planned(1.0), [Form::Interleaved]);
}

#[test]
fn a_function_does_not_endanger_its_callers_launch() {
    let case = |endangers_launch| Case {
        role: Role::Function { endangers_launch },
        ..Case::new("sm_90", None, [histogram(32)])
    };
    assert_eq!(case(false).forms(), [Form::Selects]);
    assert_eq!(case(true).eliminating().first().code, "no-launch-bound");
}

#[test]
fn a_volatile_object_only_moves_to_a_slab_and_only_to_eliminate() {
    let volatile = with(histogram(16), |traits| (traits.blocker, traits.has_volatile) = (Blocker::Volatile, true));
    let case = Case::new("gfx942", Some(128), [volatile]);
    assert_eq!(case.first().code, "volatile");
    let case = case.eliminating();
    assert_eq!((case.forms(), case.run().0.placements[0].unit), (vec![Form::Slab], 20));
    assert_eq!(case.without_shared().forms(), [Form::Memory]);
}

#[test]
fn an_escaping_address_stays_private_if_code_may_test_its_space() {
    let escaping = with(histogram(16), |traits| (traits.blocker, traits.escapes) = (Blocker::Escape, true));
    let mut case = Case::new("sm_90", Some(128), [escaping]).eliminating();
    assert_eq!(case.forms(), [Form::Slab]);
    case.facts.surroundings.tests_spaces = true;
    assert_eq!(case.forms(), [Form::Memory]);
}

#[test]
fn a_constant_table_needs_no_bound_and_no_cap() {
    let mut table = with(histogram(512), |traits| traits.origin = Origin::Constant);
    table.accesses[1] = Access { frequency: 1.0, bytes: 512, writes: true, ..Access::default() };
    let mut case = Case::new("sm_90", None, [table]);
    case.facts.workload.live_words = 100;
    assert_eq!((case.forms(), case.run().0.cap()), (vec![Form::Origin], None));
}

#[test]
fn demands_overrule_the_model_or_are_reported_unmet() {
    let demanding = |bytes, demand| {
        let mut case = Case::new("sm_90", Some(128), [with(histogram(bytes), |traits| traits.demand = demand)]);
        // With a barrier in the kernel, its threads cannot take turns.
        case.facts.surroundings.convergent = true;
        case.first()
    };
    assert_eq!(demanding(128, Demand::Registers).home, Home::Registers);
    assert_eq!(demanding(128, Demand::Leave).code, "annotated");
    let refused = demanding(1024, Demand::Shared);
    assert_eq!(
        (refused.unmet, refused.advice.as_deref()),
        (Some("shared memory"), Some("add launch bounds of 32 or less"))
    );
}

#[test]
fn the_vgpr_space_takes_what_a_plain_vector_cannot_at_distinct_offsets() {
    let objects = [histogram(32), updated(24, 1, Variation::Scattered, HOT), histogram(160)];
    let mut case =
        Case::new("gfx942", Some(256), objects.map(|object| with(object, |traits| traits.fits_vgpr_space = true)));
    case.target.registers.as_mut().unwrap().vgpr_space = true;
    let (plan, _) = case.without_shared().eliminating().run();
    let placed: Vec<_> = plan.placements.iter().map(|placement| (placement.form, placement.begin)).collect();
    assert_eq!(placed, [(Form::Vector, 0), (Form::VgprSpace, 0), (Form::VgprSpace, 24)]);
}

#[test]
fn code_growth_is_bounded() {
    let mut case = Case::new("sm_90", Some(128), [histogram(128)]).without_shared().eliminating();
    case.target.costs.as_mut().unwrap().most_growth = 50;
    assert_eq!(case.first().code, "too-much-code");
}

#[test]
fn shared_memory_leaves_room_for_the_blocks_that_the_kernel_asks_for() {
    let mut case = Case::new("sm_90", Some(128), [histogram(256)]);
    case.role = Role::Kernel(Bounds { block_size: Some(128), resident_blocks: Some(8), ..Bounds::default() });
    let added = case.run().0.shared_bytes;
    assert!(added < 256 * 128 && case.target.resident_waves(32, added, 128) >= Some(8 * 4));
}

#[test]
fn a_stack_may_be_split_only_while_registers_remain() {
    let may_split = |live_words| {
        let mut case = Case::new("nvptx64", Some(128), [updated(1024, WORD, Variation::Drifting, HOT)]);
        (case.facts.workload.live_words, case.facts.workload.other_live_words) = (live_words, live_words);
        let machine = Machine::of(&case.target).unwrap();
        let setting = Setting { machine, policy: case.policy, wish: None, shared_budget: None, role: case.role };
        let budget = super::budget::Budget::new(&case.facts, &setting);
        let homes = super::choices::shared_homes(&case.facts, &setting, &budget, &case.facts.objects[0], 128);
        homes.iter().any(|home| home.left_bytes > 0)
    };
    assert!(may_split(12));
    assert!(!may_split(300));
}

#[test]
fn a_wide_vector_is_not_kept_across_a_call() {
    let held = with(updated(64, WORD, Variation::Same, HOT), |traits| traits.live_across_call = true);
    assert_eq!(Case::new("gfx942", Some(256), [held]).without_shared().eliminating().forms(), [Form::Selects]);
}
