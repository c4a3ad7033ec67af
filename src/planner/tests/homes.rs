//! Which home an object gets.

use super::*;

#[test]
fn a_hot_array_is_interleaved_at_the_width_of_its_elements() {
    for element in [1, 2, 4, 8, 16] {
        let (chosen, _) = Case::new("sm_90", Some(128), [updated(128, element, Uniformity::Scattered, HOT)]).run();
        assert_eq!(rows(chosen.plan.placements[0]).granule, element);
        assert_eq!((chosen.shared_bytes, chosen.plan.guard, chosen.register_cap()), (128 * 128, Guard::None, None));
    }
}

#[test]
fn selects_pay_only_where_the_index_differs_between_threads() {
    let case = |uniformity| Case::new("sm_90", Some(128), [updated(32, WORD, uniformity, HOT)]).without_shared();
    assert_eq!(case(Uniformity::Scattered).homes(), [Home::Registers]);
    assert_eq!(case(Uniformity::Uniform).first().code, "not-faster");
    assert_eq!(case(Uniformity::Uniform).eliminating().homes(), [Home::Registers]);
}

#[test]
fn a_vector_serves_an_index_that_all_threads_share() {
    let case = |bytes| {
        Case::new("gfx942", Some(256), [updated(bytes, WORD, Uniformity::Uniform, HOT)]).without_shared().eliminating()
    };
    assert_eq!(case(48).placement(), Placement::Vector { words: 16 });
    assert_eq!(case(132).placement(), Placement::Selects);
}

#[test]
fn a_cold_array_does_not_take_the_cache_of_scattered_loads() {
    let mut case = Case::new("sm_90", Some(128), [updated(256, WORD, Uniformity::Drifting, HOT / 10.0)]);
    case.facts.workload.instructions = HOT;
    assert_eq!(case.homes(), [Home::Shared]);
    (case.facts.workload.scattered_accesses, case.facts.workload.scattered_waits) = (HOT, HOT);
    assert_eq!(case.homes(), [Home::Memory]);
}

#[test]
fn the_hotter_object_gets_the_last_shared_memory() {
    let objects = [updated(256, WORD, Uniformity::Scattered, 1.0), histogram(256)];
    let case = Case::new("sm_90", Some(128), objects).with("shared-budget=32K");
    assert_eq!(case.run().1[1].home, Home::Shared);
    assert_ne!(case.run().1[0].home, Home::Shared);
}

#[test]
fn an_object_too_large_does_not_stop_the_others() {
    let (_, why) = Case::new("gfx942", Some(256), [histogram(1024), histogram(16)]).eliminating().run();
    assert_eq!(
        (why[0].code, why[0].advice.as_deref()),
        ("no-room", Some("launch blocks of at most 64 threads, with bounds that say so"))
    );
    assert!(why[0].reason.contains("needs 256 registers") && why[0].reason.contains("256 threads need 262144 B"));
    assert!(!why[1].home.uses_scratch());
}

#[test]
fn all_objects_draw_on_one_register_budget() {
    let case = Case::new("sm_90", Some(1024), vec![histogram(80); 4]).without_shared().eliminating();
    assert_eq!(case.homes().iter().filter(|&&form| form == Home::Registers).count(), 2);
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
    case.options.shared_budget = Some(32 << 10);
    assert_eq!(case.first().home, Home::Shared);
}

#[test]
fn objects_overlay_only_if_their_lifetimes_and_layouts_allow() {
    let slots = |second: Object, disjoint: bool| {
        let mut case = Case::new("sm_90", Some(128), [histogram(128), second]);
        case.facts.objects[1].traits.stack_colour = (!disjoint).into();
        let (chosen, _) = case.run();
        let [a, b] = [0, 1].map(|index| rows(chosen.plan.placements[index]));
        assert_eq!(a.slot == b.slot, disjoint && a.granule == b.granule);
        chosen.shared_bytes / (128 * 128)
    };
    assert_eq!(slots(histogram(128), true), 1);
    assert_eq!(slots(histogram(128), false), 2);
    assert_eq!(slots(updated(128, 1, Uniformity::Scattered, HOT), true), 2);
}

#[test]
fn a_kernel_without_a_bound_is_guarded_and_capped() {
    let mut case = Case::new("sm_90", None, [histogram(128)]);
    let (chosen, why) = case.run();
    assert_eq!(
        (chosen.plan.guard, chosen.plan.threads, chosen.register_cap(), why[0].code),
        (Guard::Thread, 128, Some(64), "split-threads")
    );
    case.facts.surroundings.convergent = true;
    case = case.with("block-size=128");
    assert_eq!(case.run().0.plan.guard, Guard::Block);
    case.facts.workload.live_words = 70;
    assert_eq!((case.run().0.register_cap(), case.first().code), (None, "no-launch-bound"));
}

#[test]
fn threads_take_turns_at_shared_memory_unless_one_may_wait_for_another() {
    let mut case = Case::new("sm_90", None, [histogram(256)]);
    assert_eq!((case.run().0.plan.threads, case.run().0.plan.turns), (128, 4));
    case.facts.surroundings.may_poll = true;
    assert_eq!(case.run().0.plan.turns, 1);
    // Before Volta, a barrier needs all threads at one instruction.
    assert_eq!(Case::new("nvptx64", None, [histogram(256)]).run().0.plan.turns, 1);
}

#[test]
fn an_object_with_very_many_accesses_is_not_split() {
    let home = |copies| {
        let mut object = histogram(512);
        object.accesses = object.accesses.repeat(copies);
        Case::new("sm_75", Some(128), [object]).with("max-registers=64").eliminating().homes()
    };
    assert_eq!([home(1), home(200)], [[Home::Split], [Home::Memory]]);
}

#[test]
fn a_bounded_block_takes_turns_only_if_it_has_no_room_at_once() {
    let planned = |bytes, options| {
        let (Candidate { plan, .. }, why) = Case::new("sm_90", Some(256), [histogram(bytes)]).with(options).run();
        (plan.threads, plan.turns, plan.turns_grid, plan.guard, why[0].home)
    };
    assert_eq!(planned(128, ""), (256, 1, 0, Guard::None, Home::Shared));
    // Unasked, a small grid runs the original code instead, if the cache that is left holds its objects.
    assert_eq!(planned(208, ""), (128, 2, 131072, Guard::Thread, Home::Split));
    assert_eq!(planned(208, "policy=eliminate"), (128, 2, 0, Guard::None, Home::Shared));
    assert_eq!(planned(512, ""), (64, 4, 0, Guard::None, Home::Shared));
}

#[test]
fn accesses_that_few_threads_make_together_repay_neither_turns_nor_misses() {
    let planned = |in_divergent_loop| {
        let mut object = histogram(256);
        object.accesses.iter_mut().for_each(|access| access.in_divergent_loop = in_divergent_loop);
        let Plan { threads, turns, guard, .. } = Case::new("sm_90", Some(256), [object]).run().0.plan;
        (threads, turns, guard)
    };
    assert_eq!([planned(false), planned(true)], [(128, 2, Guard::None), (192, 1, Guard::Thread)]);
}

#[test]
fn an_object_in_a_cold_region_may_not_slow_the_threads_that_pass_it_by() {
    let mut case = Case::new("sm_90", Some(256), [updated(192, WORD, Uniformity::Drifting, HOT)]);
    assert_eq!(case.homes(), [Home::Shared]);
    let one_load = Workload { instructions: 10.0, streamed_bytes: 4.0, streamed_waits: 1.0, ..Workload::default() };
    case.facts.without_cold_region = Some(one_load);
    assert_eq!(case.homes(), [Home::Memory]);
}

#[test]
fn an_array_that_is_refilled_for_each_read_gets_no_shared_memory() {
    let planned = |fills| {
        let mut object = histogram(64);
        object.accesses[1] = Access { frequency: fills, bytes: 64, last: 0, stride: 0, ..object.accesses[1] };
        Case::new("sm_90", Some(128), [object]).homes()
    };
    assert_eq!(planned(HOT), [Home::Registers]);
    assert_eq!(planned(1.0), [Home::Shared]);
}

#[test]
fn a_function_does_not_endanger_its_callers_launch() {
    let case = |callers| Case { role: Role::Function(callers), ..Case::new("sm_90", None, [histogram(32)]) };
    assert_eq!(case(Callers::HaveRoom).homes(), [Home::Registers]);
    assert_eq!(case(Callers::Unbounded).eliminating().first().code, "no-launch-bound");
    assert_eq!(case(Callers::Limited).eliminating().first().code, "caller-limit");
    assert_eq!(case(Callers::Unknown).eliminating().first().code, "caller-limit");
}

#[test]
fn a_volatile_object_only_moves_to_a_slab_and_only_to_eliminate() {
    let volatile =
        with(histogram(16), |traits| (traits.blocker, traits.has_volatile) = (Some(Blocker::Volatile), true));
    let case = Case::new("gfx942", Some(128), [volatile]);
    assert_eq!(case.first().code, "volatile");
    let case = case.eliminating();
    assert_eq!(case.placement(), Placement::Slab { stride: 20 });
    assert_eq!(case.without_shared().homes(), [Home::Memory]);
}

#[test]
fn an_escaping_address_stays_private_if_code_may_test_its_space() {
    let escaping = with(histogram(16), |traits| (traits.blocker, traits.escapes) = (Some(Blocker::Escape), true));
    let mut case = Case::new("sm_90", Some(128), [escaping]).eliminating();
    assert_eq!(case.homes(), [Home::Slab]);
    case.facts.surroundings.tests_spaces = true;
    assert_eq!(case.homes(), [Home::Memory]);
}

#[test]
fn a_constant_table_needs_no_bound_and_no_cap() {
    let mut table = with(histogram(512), |traits| traits.origin = Some(Origin::Constant));
    table.accesses[1] = Access { frequency: 1.0, bytes: 512, writes: true, ..Access::default() };
    let mut case = Case::new("sm_90", None, [table]);
    case.facts.workload.live_words = 100;
    assert_eq!((case.homes(), case.run().0.register_cap()), (vec![Home::Constant], None));
}

#[test]
fn annotations_overrule_the_model_or_are_reported_unmet() {
    let annotated = |bytes, annotation| {
        let mut case =
            Case::new("sm_90", Some(128), [with(histogram(bytes), |traits| traits.annotation = Some(annotation))]);
        // With a barrier in the kernel, its threads cannot take turns.
        case.facts.surroundings.convergent = true;
        case.first()
    };
    assert_eq!(annotated(128, Annotation::Registers).home, Home::Registers);
    assert_eq!(annotated(128, Annotation::Leave).code, "annotated");
    let refused = annotated(512, Annotation::Shared);
    assert_eq!(
        (refused.unmet, refused.advice.as_deref()),
        (Some("shared memory"), Some("launch blocks of at most 64 threads, with bounds that say so"))
    );
}

#[test]
fn the_vgpr_space_takes_what_a_plain_vector_cannot_at_distinct_offsets() {
    let objects = [histogram(32), updated(24, 1, Uniformity::Scattered, HOT), histogram(160)];
    let mut case =
        Case::new("gfx942", Some(256), objects.map(|object| with(object, |traits| traits.fits_vgpr_space = true)));
    case.target.registers.as_mut().unwrap().vgpr_space = true;
    let (chosen, _) = case.without_shared().eliminating().run();
    let in_space = |offset| Placement::VgprSpace { offset };
    assert_eq!(chosen.plan.placements, [Placement::Vector { words: 8 }, in_space(0), in_space(24)]);
}

#[test]
fn code_growth_is_bounded() {
    let mut case = Case::new("sm_90", Some(128), [histogram(128)]).without_shared().eliminating();
    case.target.costs.as_mut().unwrap().most_growth = 40;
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
        let mut case = Case::new("nvptx64", Some(128), [updated(1024, WORD, Uniformity::Drifting, HOT)]);
        (case.facts.workload.live_words, case.facts.workload.other_live_words) = (live_words, live_words);
        candidates(&case.facts, &case.setting()).iter().any(|candidate| candidate.plan.placements[0].is_split())
    };
    assert!(may_split(12));
    assert!(!may_split(300));
}

#[test]
fn a_wide_vector_is_not_kept_across_a_call() {
    let held = with(updated(64, WORD, Uniformity::Uniform, HOT), |traits| traits.live_across_call = true);
    assert_eq!(Case::new("gfx942", Some(256), [held]).without_shared().eliminating().placement(), Placement::Selects);
}
