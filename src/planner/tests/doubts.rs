//! Plans that are predicted to win, and that the default leaves to measurement.

use super::*;
use crate::candidates;

/// The default leaves the first object for this reason, and a measured search still tries the plan.
#[track_caller]
fn assert_doubtful(case: &Case, because: &str) {
    let why = case.first();
    assert_eq!((why.home, why.code), (Home::Memory, "doubtful"), "{why:?}");
    assert!(
        why.reason.contains(because) && why.advice.as_ref().is_some_and(|it| it.contains("scratch tune")),
        "{why:?}"
    );
    let tried = candidates(&case.facts, &case.setting());
    assert!(tried.iter().any(|it| it.gain > 1.0 && it.plan.placements[0] != Placement::Memory));
}

#[test]
fn uniform_indices_need_a_wider_margin() {
    let case = |uniformity| Case::new("sm_90", Some(128), [updated(136, WORD, uniformity, 0.3 * HOT)]);
    assert_doubtful(&case(Uniformity::Uniform), "the same indices");
    assert_eq!(case(Uniformity::Scattered).homes(), [Home::Shared]);
}

#[test]
fn selects_must_not_lose_in_a_small_grid() {
    let case = Case::new("sm_90", None, [histogram(136)]).without_shared();
    assert_doubtful(&case, "a grid too small");
    assert_eq!(case.eliminating().homes(), [Home::Registers]);
}

#[test]
fn shared_memory_that_the_largest_blocks_cannot_use_needs_the_block_size() {
    let mut case = Case::new("sm_90", None, [histogram(128)]);
    case.facts.surroundings.convergent = true;
    assert_doubtful(&case, "the largest blocks");
    assert_eq!(case.with("block-size=256").homes(), [Home::Split]);
}

#[test]
fn an_object_stays_beside_a_hot_one_that_cannot_move() {
    let case =
        |frequency| Case::new("sm_90", None, [histogram(32), updated(4096, WORD, Uniformity::Scattered, frequency)]);
    assert_doubtful(&case(HOT / 3.0), "stay in scratch");
    assert_eq!(case(1.0).homes(), [Home::Split, Home::Memory]);
}

#[test]
fn uniform_indices_do_not_repay_the_cache_that_an_object_which_stays_would_lose() {
    let case = |uniformity| {
        let objects = [updated(256, WORD, uniformity, 100.0 * HOT), updated(256, WORD, uniformity, HOT)];
        Case::new("sm_90", None, objects)
    };
    assert_doubtful(&case(Uniformity::Uniform), "a grid too small");
    assert_eq!(case(Uniformity::Scattered).homes(), [Home::Split, Home::Memory]);
}

#[test]
fn few_running_threads_need_a_win_even_if_the_object_is_seldom_used() {
    let case = |uniformity| {
        let mut case = Case::new("sm_90", Some(64), [updated(640, WORD, uniformity, HOT)]);
        case.facts.workload.streamed_waits = HOT / 4.0;
        case
    };
    assert_doubtful(&case(Uniformity::Drifting), "seldom used");
    assert_eq!(case(Uniformity::Scattered).homes(), [Home::Shared]);
}

#[test]
fn a_cold_region_needs_a_wider_margin() {
    let mut case = Case::new("sm_90", Some(128), [updated(64, WORD, Uniformity::Drifting, 0.1 * HOT)]);
    assert_eq!(case.homes(), [Home::Shared]);
    case.facts.without_cold_region = Some(Workload { instructions: 100.0, ..Workload::default() });
    assert_doubtful(&case, "few threads may take the path");
}

#[test]
fn untimed_costs_do_not_justify_many_times_the_instructions() {
    let mut case = Case::new("gfx942", Some(256), [histogram(32)]).without_shared();
    assert_doubtful(&case, "many times the instructions");
    case.target.costs.as_mut().unwrap().most_instructions = None;
    assert_eq!(case.homes(), [Home::Registers]);
}

#[test]
fn what_the_back_end_promotes_gets_no_shared_memory() {
    let homes = |words| Case::new("gfx942", Some(64), [histogram(words * WORD)]).homes();
    assert_ne!(homes(25), [Home::Shared]);
    assert_eq!(homes(33), [Home::Shared]);
}
