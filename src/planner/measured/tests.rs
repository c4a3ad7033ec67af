use super::*;
use crate::facts::{Access, Annotation, Blocker, Object, Traits, Uniformity, Variable, Workload};
use crate::target::{Descriptor, load};
use crate::{Bounds, Machine, Placement, Role};
use std::sync::LazyLock;

static HOPPER: LazyLock<Descriptor> = LazyLock::new(|| load("sm_90").unwrap());
const KERNEL: Kernel = Kernel { name: "k", code: "1", target: "sm_90", can_reshape: false, can_share_spills: true };
const HEAD: &str = "version = 1\n[[kernel]]\nname = \"k\"\ncode = \"1\"\ntarget = \"sm_90\"\n";

/// A kernel with no launch bound, and with arrays of these sizes that each thread indexes by its own data.
fn facts(sizes: &[u32]) -> Facts {
    let array = |(&bytes, stack_colour): (&u32, u32)| {
        let read = Access {
            frequency: 1e3,
            bytes: 4,
            last: bytes - 4,
            stride: 4,
            uniformity: Uniformity::Scattered,
            ..Access::default()
        };
        Object {
            traits: Traits { bytes, alignment: 4, stack_colour, ..Traits::default() },
            variables: vec![Variable { bytes: Some(bytes.into()), ..Variable::default() }],
            accesses: vec![read, Access { writes: true, ..read }],
            ..Object::default()
        }
    };
    let workload = Workload { instructions: 1e4, live_words: 12, other_live_words: 12, ..Workload::default() };
    Facts { workload, objects: sizes.iter().zip(0..).map(array).collect(), ..Facts::default() }
}

fn decide(measured: &Measured, kernel: &Kernel, facts: &Facts) -> Option<Decision> {
    let setting = Setting::new(Machine::of(&HOPPER).unwrap(), &Options::default(), Role::Kernel(Bounds::default()));
    let order = measured.order(kernel)?;
    measured.decide(kernel, &order, (facts, &order.adjust(setting)), None).unwrap()
}

fn following(text: &str) -> Measured {
    Measured { trial: Trial::Plan(PlanFile::parse(text).unwrap()), folder: None, unfollowed: RefCell::default() }
}

fn trying(request: Request, facts: &Facts) -> (Decision, Receipt) {
    let folder = tempfile::tempdir().unwrap();
    Trial::Candidates([("k".into(), request)].into()).post(folder.path()).unwrap();
    let measured = Measured::from(Some(Path::new("overridden.toml")), Some(folder.path().into())).unwrap();
    (decide(&measured, &KERNEL, facts).unwrap(), receipts(folder.path()).unwrap().remove(0))
}

fn rank(candidate: usize) -> Request {
    Request { block_size: Some(128), candidate: Some(candidate), ..Request::default() }
}

#[test]
fn what_a_trial_built_comes_back_from_the_file_however_that_is_saved() {
    let facts = facts(&[32, 256, 2048]);
    for request in (0..8).map(rank).chain([Request { max_registers: Some(40), shared_spills: true, ..rank(0) }]) {
        let (tried, receipt) = trying(request, &facts);
        assert!(tried.candidate.plan.moves_anything() && receipt.request == Some(request));
        let plan = PlanFile::new(vec![Entry { gpu: Some("A \"GPU\"\n".into()), gain: Some(1.25), ..receipt.entry }]);
        let text = plan.to_string();
        assert_eq!(PlanFile::parse(&text), Ok(plan));
        let followed =
            decide(&following(&format!("\u{feff}{}", text.replace("\n\n", " \r\n\r\n"))), &KERNEL, &facts).unwrap();
        let effect = |made: Decision| (made.candidate.register_cap(), made.candidate.plan, made.shared_spills);
        assert_eq!(effect(followed), effect(tried));
    }
}

#[test]
fn the_first_few_candidates_try_every_kind_of_home() {
    let firsts = |sizes| (0..5).map(|place| trying(rank(place), &facts(sizes)).0.candidate.plan).collect::<Vec<_>>();
    let has = |plans: &[Plan], kind: fn(Placement) -> bool| plans.iter().any(|plan| kind(plan.placements[0]));
    let (small, large) = (firsts(&[32]), firsts(&[1024]));
    assert!(has(&small, Placement::is_in_registers) && has(&small, Placement::is_in_shared));
    assert!(has(&large, Placement::is_split) && large.iter().any(|plan| (1..128).contains(&plan.threads)));
    assert!(!trying(rank(999), &facts(&[32])).1.entry.changes_anything());
}

#[test]
fn a_cap_keeps_the_largest_block_that_launched() {
    // 65,536 registers serve 1,024 threads of 64, or 768 of 80.
    let measured = |registers| Facts { measured_registers: Some(registers), ..facts(&[]) };
    assert_eq!(trying(rank(0), &measured(30)).1.register_caps, [32, 40, 48, 56, 64]);
    assert_eq!(trying(rank(0), &measured(75)).1.register_caps.last(), Some(&80));
    let cap = |cap, facts| {
        decide(&following(&format!("{HEAD}max-registers = {cap}")), &KERNEL, &facts)?.candidate.register_cap()
    };
    assert_eq!([cap(40, facts(&[])), cap(80, measured(75))], [Some(40), Some(80)]);
    assert_eq!([cap(65, facts(&[])), cap(81, measured(75)), cap(0, facts(&[]))], [None; 3]);
    let spilling = decide(&following(&format!("{HEAD}shared-spills = true")), &KERNEL, &measured(30)).unwrap();
    assert_eq!(spilling.candidate.register_cap(), Some(64));
}

#[test]
fn an_entry_cannot_make_an_illegal_placement() {
    let rows = |end| {
        format!(
            "homes.\"64B.1\" = {{ interleaved = {{ granule = 4, begin = 0, split = {end}, end = {end}, threads = 128, slot = 0 }} }}"
        )
    };
    let (guarded, selects) =
        (format!("threads = 128\nguard = \"thread\"\n{}", rows(64)), "homes.\"64B.1\" = \"selects\"");
    type Change = fn(&mut Facts);
    let cases: [(&str, Change, &str); 11] = [
        (&guarded, |facts| facts.surroundings.dynamic_shared = true, "where none may be added"),
        (&guarded, |facts| facts.surroundings.convergent = true, "wait for each other"),
        (&format!("threads = 128\n{}", rows(64)), |_| (), "leaves threads without"),
        (&guarded.replace(&rows(64), &rows(32)), |_| (), "outside its rows"),
        (&guarded.replace(&rows(64), &rows(u32::MAX - 3)), |_| (), "not cut"),
        (selects, |facts| facts.objects[0].traits.blocker = Some(Blocker::Escape), "cannot be rewritten"),
        (selects, |facts| facts.objects[0].traits.annotation = Some(Annotation::Leave), "annotated"),
        ("homes.\"8B.1\" = \"selects\"", |_| (), "no object"),
        ("max-registers = 32", |facts| facts.surroundings.unknown_registers = true, "linking"),
        ("max-registers = 64", |facts| facts.surroundings.waits_for_blocks = true, "launching"),
        ("shared-spills = true", |facts| facts.surroundings.dynamic_shared = true, "spills"),
    ];
    assert!(decide(&following(&format!("{HEAD}{guarded}")), &KERNEL, &facts(&[64])).is_some());
    for (lines, change, cause) in cases {
        let (measured, mut facts) = (following(&format!("{HEAD}{lines}")), facts(&[64]));
        change(&mut facts);
        assert!(decide(&measured, &KERNEL, &facts).is_none(), "{lines}");
        assert!(measured.warning().unwrap().contains(cause), "{lines}: {:?}", measured.warning());
    }
}

#[test]
fn entries_for_other_code_or_another_gpu_give_one_warning() {
    let measured = following(HEAD);
    let left = decide(&measured, &KERNEL, &facts(&[32])).unwrap().candidate;
    assert!(!left.plan.moves_anything() && left.register_cap().is_none());
    assert!(measured.order(&Kernel { target: "sm_90a", ..KERNEL }).is_some());
    assert!(measured.order(&Kernel { name: "unknown", ..KERNEL }).is_none() && measured.warning().is_none());
    assert!(measured.order(&Kernel { target: "sm_80", ..KERNEL }).is_none());
    assert!(measured.order(&Kernel { code: "2", ..KERNEL }).is_none());
    let warning = measured.warning().unwrap();
    assert!(warning.contains("k: it was measured for sm_90, and this is sm_80. It and one other kernel"), "{warning}");
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    for (text, line, cause) in [
        (String::new(), 1, "version"),
        ("\nversion = 2\nnew-key = 1".into(), 2, "reads version 1, not 2"),
        (format!("{HEAD}<<<<<<< HEAD"), 6, ""),
        (format!("{HEAD}\nthread = 1"), 7, "unknown field `thread`"),
        (format!("{HEAD}homes.a = \"cache\""), 6, "unknown variant `cache`"),
        (format!("{HEAD}turns = -1"), 6, "-1"),
        (format!("{HEAD}block-size = 0"), 2, "block-size must be from 1 to 1024"),
        (format!("{HEAD}{}", &HEAD[12..]), 6, "already"),
    ] {
        let error = PlanFile::parse(&text).unwrap_err();
        assert!(error.0 == line && error.1.contains(cause), "{text}: {error:?}");
    }
}

#[test]
fn tuning_again_keeps_other_kernels_and_other_targets_in_order() {
    let entry = |name: &str, target: &str, code: &str| Entry {
        name: name.into(),
        target: target.into(),
        code: code.into(),
        ..Entry::default()
    };
    let earlier =
        PlanFile::new(vec![entry("b", "sm_90", "old"), entry("b", "sm_80", "old"), entry("c", "sm_90", "old")]);
    let updated = earlier.updated(&PlanFile::new(vec![entry("b", "sm_90", "new"), entry("a", "sm_90", "new")]));
    let expected = [
        entry("a", "sm_90", "new"),
        entry("b", "sm_80", "old"),
        entry("b", "sm_90", "new"),
        entry("c", "sm_90", "old"),
    ];
    assert_eq!(updated.entries(), expected);
}
