//! Plans as values: identities, the list of candidates, taking a given plan, and the checker.

use super::*;
use std::fmt::Write;

fn two_arrays(target: &str, bound: Option<u32>) -> Case {
    Case::new(target, bound, [histogram(96), updated(64, 1, Uniformity::Drifting, HOT)])
}

/// Any change of a decision shows in `snapshots/`. `INSTA_UPDATE=always cargo test` accepts it.
#[test]
fn decisions() {
    let mut text = String::new();
    for (target, bound) in
        [("sm_90", None), ("sm_90", Some(256)), ("nvptx64", None), ("gfx942", Some(256)), ("spirv64", None)]
    {
        for options in ["policy=speed", "policy=eliminate", "block-size=64"] {
            writeln!(text, "{target}, bound {bound:?}, {options}").unwrap();
            for uniformity in [Uniformity::Uniform, Uniformity::Drifting, Uniformity::Scattered] {
                for bytes in [32, 128, 512, 2048] {
                    let (chosen, why) =
                        Case::new(target, bound, [updated(bytes, WORD, uniformity, HOT)]).with(options).run();
                    let (Plan { threads, guard, turns, .. }, Explanation { home, code, .. }) = (&chosen.plan, &why[0]);
                    write!(text, "  {uniformity:?} {bytes} B: {} ({code})", home.name()).unwrap();
                    if chosen.shared_bytes > 0 {
                        write!(text, ", {} B for {turns} x {threads}, guard {guard:?}", chosen.shared_bytes).unwrap();
                    }
                    text.push('\n');
                }
            }
        }
    }
    insta::assert_snapshot!(text);
}

#[test]
fn a_plan_is_saved_as_toml_and_taken_back() {
    let case = two_arrays("sm_90", None);
    let chosen = case.run().0;
    let text = toml::to_string(&chosen.plan).unwrap();
    insta::assert_snapshot!(text);
    let taken = take(&case.facts, &case.setting(), &toml::from_str(&text).unwrap()).unwrap();
    assert_eq!((&taken.plan, taken.register_cap()), (&chosen.plan, chosen.register_cap()));
    assert_eq!((taken.registers, taken.shared_bytes), (chosen.registers, chosen.shared_bytes));
}

#[test]
fn identities_follow_the_code_and_not_its_names() {
    let mut facts = Case::new("sm_90", None, [64, 32, 64].map(histogram)).facts;
    let before = (facts.digest(), facts.object_ids());
    assert_eq!(before.1, ["64B.1", "32B.1", "64B.2"]);
    facts.objects[0].variables[0].name = "counts".into();
    assert_eq!((facts.digest(), facts.object_ids()), before);
    facts.objects[0].accesses[0].last -= WORD;
    assert_ne!(facts.digest(), before.0);
}

#[test]
fn candidates_are_legal_distinct_and_best_first() {
    for case in
        [two_arrays("sm_90", None), two_arrays("sm_90", Some(128)), two_arrays("gfx942", Some(256)).eliminating()]
    {
        let all = candidates(&case.facts, &case.setting());
        assert!(all.is_sorted_by(|a, b| (a.shortfall, -a.gain) <= (b.shortfall, -b.gain)));
        for plan in [Plan::unchanged(&case.facts), Plan { turns_grid: 0, ..case.run().0.plan }] {
            assert_eq!(all.iter().filter(|candidate| candidate.plan == plan).count(), 1);
        }
        for kind in [Placement::is_in_registers, Placement::is_in_shared] {
            assert!(all.iter().any(|candidate| candidate.plan.placements.iter().all(|&placement| kind(placement))));
        }
        for candidate in all {
            assert_eq!(
                take(&case.facts, &case.setting(), &candidate.plan).unwrap().shared_bytes,
                candidate.shared_bytes
            );
        }
    }
}

#[test]
fn the_checker_refuses_what_a_rewrite_cannot_rely_on() {
    fn first_rows(plan: &mut Plan) -> &mut Interleaving {
        let Placement::Interleaved(rows) = &mut plan.placements[0] else { panic!("it is not interleaved") };
        rows
    }
    type Spoil = fn(&mut Case, &mut Plan);
    let faults: [(&str, Spoil); 18] = [
        ("other objects", |_, plan| plan.objects.swap(0, 1)),
        ("other objects", |_, plan| plan.placements.truncate(1)),
        ("without shared memory", |_, plan| (plan.guard, plan.turns_grid) = (Guard::None, 0)),
        ("cannot launch", |_, plan| plan.threads = u32::MAX),
        ("more turns", |_, plan| plan.turns = u32::MAX),
        ("large grids", |_, plan| (plan.guard, plan.turns_grid) = (Guard::None, 1)),
        ("take turns", |case, plan| (case.facts.surroundings.may_poll, plan.turns) = (true, 2)),
        ("wait for each other", |case, plan| (case.facts.surroundings.convergent, plan.turns) = (true, 1)),
        ("outside its rows", |_, plan| first_rows(plan).begin = 4),
        ("not cut", |_, plan| first_rows(plan).end = u32::MAX - 3),
        ("granule", |_, plan| first_rows(plan).granule = 0),
        ("other threads", |_, plan| first_rows(plan).threads = 32),
        ("cannot share bytes", |_, plan| first_rows(plan).slot = 1),
        ("no copy", |_, plan| plan.placements[0] = Placement::Origin),
        ("cannot be rewritten", |case, _| case.facts.objects[0].traits.blocker = Some(Blocker::Escape)),
        ("more shared memory", |case, _| case.facts.surroundings.shared_bytes = 48_000),
        ("none may be added", |case, _| case.facts.surroundings.dynamic_shared = true),
        ("cannot spare", |case, _| case.facts.surroundings.unknown_registers = true),
    ];
    for (words, spoil) in faults {
        let mut case = two_arrays("sm_90", None);
        let mut plan = case.run().0.plan;
        spoil(&mut case, &mut plan);
        let fault = take(&case.facts, &case.setting(), &plan).unwrap_err().to_string();
        assert!(fault.contains(words), "{fault}, not {words}");
    }
}

#[test]
fn a_reason_gives_the_limit_that_the_search_applied() {
    let case = |words| Case::new("sm_90", Some(1024), [histogram(words * WORD)]).with("home=registers");
    let Rejection::LacksRegisters { free, .. } = case(60).run().0.rejections[0].private else { panic!("it fits") };
    assert!(case(60).first().reason.contains(&format!("it needs 60 registers, {free} are free")));
    assert_eq!((case(free).homes(), case(free + 1).first().code), (vec![Home::Registers], "no-room"));
}

#[test]
fn a_few_registers_need_no_least_gain_and_the_descriptor_says_how_few() {
    let mut case = Case::new("sm_90", Some(128), [histogram(16)]).without_shared();
    case.target.costs.as_mut().unwrap().least_gain = 1000.0;
    assert_eq!(case.homes(), [Home::Registers]);
    case.target.tuning.free_registers = 3;
    assert_eq!(case.homes(), [Home::Memory]);
}

#[test]
fn a_hint_lays_shared_memory_out_for_its_size_and_refuses_no_launch() {
    for (target, bound) in [("sm_90", None), ("sm_90", Some(1024)), ("gfx942", Some(1024))] {
        let plan = Case::new(target, bound, [histogram(640)]).with("block-size=64").run().0.plan;
        assert_eq!((plan.threads, plan.guard, plan.placements[0].is_in_shared()), (64, Guard::Thread, true));
    }
}

#[test]
fn measured_registers_keep_the_blocks_that_launched() {
    let mut case = Case::new("sm_90", None, [histogram(128)]);
    for (registers, cap) in [(40, 64), (65, 72), (100, 128), (200, 255)] {
        case.facts.measured_registers = Some(registers);
        assert_eq!(case.run().0.register_cap(), Some(cap));
    }
}

#[test]
fn the_users_register_limit_outlasts_our_cap_and_our_bound() {
    let mut case = Case::new("sm_90", None, [histogram(128)]).with("max-registers=32");
    assert_eq!(case.run().0.register_cap(), Some(32));
    case.role = Role::Kernel(Bounds { block_size: Some(128), is_promised: true, ..Bounds::default() });
    assert_eq!(case.run().0.register_cap(), Some(32));
}
