//! Ways to use a frame that compilers seldom write, and that random programs therefore miss.

use super::*;

const UPDATE: &str = "ld.local.u32 %r2, [%rd2];\nxor.b32 %r2, %r2, %x;\nst.local.u32 [%rd2], %r2;\n";

#[test]
fn an_index_that_runs_into_the_next_object_finds_it_in_any_home() -> Result<()> {
    let ptx = module(
        192,
        &[fill(0..192), "add.u64 %rd3, %SPL, 64;\n".into(), hidden_index(0, 48), UPDATE.into(), sum(0..192)].concat(),
    );
    assert_eq!(placed(&ptx, "home=shared")?, "interleaved interleaved");
    assert_eq!(placed(&ptx, "home=registers")?, "selects selects");
    assert_eq!(placed(&ptx, "policy=eliminate;home=shared;shared-budget=2048")?, "interleaved selects");
    assert_eq!(placed(&ptx, "home=shared;shared-budget=4096;max-registers=24")?, "no-room interleaved");
    Ok(())
}

#[test]
fn the_promise_that_nothing_strays_is_advised_where_it_frees_an_object() -> Result<()> {
    let source = "extern \"C\" __global__ void __launch_bounds__(128) k(const unsigned *in, unsigned *out) {
        unsigned t = threadIdx.x, sums[16] = {}, large[1024];
        large[in[t]] = t;
        for (int i = 0; i < 100; i++) sums[i % in[0]] += sums[(i + 1) % in[3]] + in[i * 128 + t];
        out[t] = sums[in[1]] + large[in[2]];
    }";
    let ptx = from_cuda(source, Compiler::Nvcc, false)?;
    let first = |options| anyhow::Ok(optimize(&ptx, &settings(options)?)?.report.functions[0].objects[0].clone());
    assert!(first("")?.advice.is_some_and(|advice| advice.contains("in-bounds=true")));
    assert_eq!(first("in-bounds=true")?.code, "interleaved");
    Ok(())
}

#[test]
fn constants_that_a_stray_may_overwrite_are_no_table() -> Result<()> {
    let table: String = (64..128).step_by(4).map(|at| format!("st.local.u32 [%SPL+{at}], {at};\n")).collect();
    let read = "add.u64 %rd3, %SPL, 64;\nand.b32 %r3, %x, 60;\ncvt.u64.u32 %rd4, %r3;\nadd.s64 %rd4, %rd3, %rd4;\n\
                ld.local.u32 %h, [%rd4];\n";
    let with_store =
        |words| module(128, &[&table, &hidden_index(0, words), "st.local.u32 [%rd2], %x;\n", read].concat());
    assert!(!placed(&with_store(32), "policy=eliminate")?.contains("constant-table"));
    assert!(placed(&with_store(16), "policy=eliminate;in-bounds=true")?.ends_with("constant-table"));
    Ok(())
}

#[test]
fn reading_one_past_either_end_does_not_fault() -> Result<()> {
    let beside = "ld.local.u32 %r2, [%rd2+-4];\nld.local.u32 %r3, [%rd2+4];\nld.local.u32 %r4, [%SPL+16];\nld.local.u32 %h, [%rd2];\n";
    let constants = "st.local.v4.u32 [%SPL], {1, 2, 3, 4};\n";
    // The second leaves no room for spare rows.
    for (start, options, code) in [
        (&*fill(0..16), "home=shared", "interleaved"),
        (&*fill(0..16), "home=shared;shared-budget=2048", "interleaved"),
        (&*fill(0..16), "home=registers", "selects"),
        (constants, "", "constant-table"),
    ] {
        assert_eq!(placed(&module(16, &[start, &hidden_index(0, 4), beside].concat()), options)?, code);
    }
    Ok(())
}

#[test]
fn an_object_that_escapes_stays_and_its_neighbour_moves() -> Result<()> {
    let around = |usage: &str| {
        let own = "add.u64 %rd5, %SP, 64;\n";
        module(80, &[&fill(0..80), own, usage, &hidden_index(0, 16), UPDATE, &sum(0..80)].concat())
    };
    for (usage, code) in [
        ("st.u64 [%out+8], %rd5;\nld.u64 %rd6, [%out+8];\nst.u64 [%out+8], 0;\nst.u32 [%rd6+4], %y;\n", "escapes"),
        ("xor.b64 %rd6, %rd5, 4096;\nxor.b64 %rd6, %rd6, 4096;\nst.u32 [%rd6+4], %y;\n", "address-as-integer"),
        ("setp.lt.s32 %p0, %x, 0;\nselp.b64 %rd6, %rd5, %out, %p0;\nst.u32 [%rd6+4], %y;\n", "mixed-pointers"),
        ("setp.lt.s32 %p0, %x, 0;\n@%p0 mov.b64 %rd5, %out;\nst.u32 [%rd5+4], %y;\n", "mixed-pointers"),
        ("st.volatile.u32 [%rd5+4], %y;\n", "volatile"),
        ("isspacep.local %p0, %rd5;\nselp.u32 %h, 1, 2, %p0;\n", "unsupported-use"),
    ] {
        assert_eq!(placed(&around(usage), "home=shared")?, format!("interleaved {code}"), "{usage}");
    }
    Ok(())
}

#[test]
fn addresses_keep_their_order_distance_and_low_bits() -> Result<()> {
    let body = "add.u64 %rd3, %SPL, 0;\nadd.s64 %rd4, %rd3, -4;\nsetp.lt.u64 %p0, %rd4, %rd2;\nselp.u32 %h, 1, 2, %p0;\n\
        setp.lt.s32 %p1, %x, 0;\nselp.b64 %rd5, %rd3, 0, %p1;\nsetp.eq.s64 %p2, %rd5, 0;\n@!%p2 st.local.u32 [%rd5+8], %y;\n\
        sub.s64 %rd6, %rd2, %rd3;\ncvt.u32.u64 %r3, %rd6;\nadd.u32 %h, %h, %r3;\n\
        and.b64 %rd7, %rd2, -8;\nor.b64 %rd7, %rd7, 3;\nst.local.u8 [%rd7], %x;\n";
    let ptx = module(64, &[&fill(0..64), &hidden_index(0, 16), body, &sum(0..64)].concat());
    assert_eq!(placed(&ptx, "home=shared")?, "interleaved");
    assert_eq!(placed(&ptx, "home=registers")?, "selects");
    Ok(())
}

#[test]
fn hand_written_variables_scopes_and_jump_tables_move() -> Result<()> {
    let body = "{ .local .u32 a[4], b[2][2]; .reg .b32 %x;\nand.b32 %x, %y, 12;\n\
        st.local.u32 [a], %t; st.local.u32 [a+4], 1; st.local.u32 [a+8], %y; st.local.u32 [a+12], 5; mov.u32 %r1, b;\n\
        st.local.u32 [%r1], 6; st.local.u32 [%r1+4], 7; st.local.u32 [%r1+8], %y; st.local.u32 [%r1+12], %t;\n\
        and.b32 %r2, %y, 1;\ncases: .branchtargets one, two;\nbrx.idx %r2, cases;\n\
        one: mov.u32 %r1, a+0;\ntwo: add.u32 %r1, %r1, %x;\nld.local.u32 %h, [%r1]; }\n";
    for bounds in [".maxntid 128", ""] {
        let ptx = HEADER.to_owned() + &kernel(bounds, 4, body);
        for text in
            [ptx.replace('\n', " "), ptx.replace(";\n", ";"), format!("\u{feff}{}\0", ptx.replace('\n', "\r\n"))]
        {
            let optimized = optimize(&text, &settings("home=shared")?)?;
            assert!(optimized.ptx.contains("ld.shared") && usage(&optimized.ptx, None)?.shared_bytes > 0);
            assert_same_results(&text, &optimized.ptx, if bounds.is_empty() { 1024 } else { 128 })?;
        }
    }
    Ok(())
}

#[test]
fn blocks_take_turns_or_fall_back_at_every_size() -> Result<()> {
    let ptx = histogram("", "", 128, "if (h % 5 == 0) return;")?;
    let optimized = judged(&ptx, "home=shared")?;
    assert!(optimized.ptx.contains("barrier.sync") && optimized.ptx.contains("$scratch_original"));
    [1, 64, 97, 256, 1024].into_iter().try_for_each(|threads| assert_same_results(&ptx, &optimized.ptx, threads))
}

#[test]
fn by_default_only_a_large_grid_takes_turns() -> Result<()> {
    let (ptx, descriptor) =
        (histogram("", "__launch_bounds__(256)", 52, "")?, tempfile::NamedTempFile::with_suffix(".toml")?);
    std::fs::write(
        &descriptor,
        "format = 1\nname = \"few\"\nextends = \"sm_90\"\ntuning = { turns-grid = 200, clear-loss = 2.0 }",
    )?;
    let placed = optimize(&ptx, &settings(&format!("target={}", descriptor.path().display()))?)?.ptx;
    let never_waits = |threads| results(&placed.replace("barrier.sync 0", "trap"), threads).is_ok();
    assert_eq!([128, 199, 200, 256].map(never_waits), [true, true, false, false]);
    [128, 199, 200, 256].into_iter().try_for_each(|threads| assert_same_results(&ptx, &placed, threads))
}

#[test]
fn narrow_elements_keep_their_order_in_whole_registers() -> Result<()> {
    for (load, order) in ["u8", "s8", "u16", "s16"].into_iter().flat_map(|load| [(load, "u16"), (load, "s16")]) {
        let compare = format!(
            "{{ .reg .b16 a, b, c; cvt.u16.u32 c, %y; ld.local.v2.{load} {{a, b}}, [%rd2];\n\
             setp.lt.{order} %p1, a, b; @%p1 ld.local.{load} b, [%SPL+6]; max.{order} a, a, b; xor.b16 b, b, 0xff00;\n\
             @!%p1 min.{order} c, c, b; setp.ge.{order} %p2, c, 0x9000; selp.b16 b, 40000, b, %p2;\n\
             setp.gt.{order} %p3, a, b; @%p3 add.s16 a, a, c; min.{order} a, a, c; mov.b32 %h, {{a, b}}; }}\n"
        );
        let ptx = module(64, &[fill(0..64), hidden_index(0, 16), compare].concat());
        assert_eq!(placed(&ptx, "home=shared")?, "interleaved");
        assert!(!optimize(&ptx, &settings("home=shared")?)?.ptx.contains(&format!("max.{order}")));
    }
    Ok(())
}

#[test]
fn a_callee_that_is_passed_an_object_is_inlined() -> Result<()> {
    let callee = "static __device__ __noinline__ void bump(unsigned *bins, unsigned char at, float2 by) { bins[at % 32] += by.y; }";
    let ptx = histogram(callee, "", 32, "bump(bins, h, {1, 2}); bump(bins, word, {3, 4}); h += bins[t % 32];")?;
    let optimized = judged(&ptx, "block-size=128")?;
    assert_eq!(codes(&optimized), "split-threads");
    assert!(optimized.report.functions.iter().all(|function| function.callees.is_empty()));
    [128, 1024].into_iter().try_for_each(|threads| assert_same_results(&ptx, &optimized.ptx, threads))
}

#[test]
fn the_arguments_of_printf_stay_and_cost_an_array_no_test() -> Result<()> {
    let more = "h += bins[in[9] >> 30 ? 3 : in[t] - in[t] / 32 * 32 + word / 0xffffffffu]; if (word == 1) printf(\"%u %u\", h, t);";
    let ptx = histogram("extern \"C\" __device__ int printf(const char *, ...);", "__launch_bounds__(128)", 32, more)?;
    let optimized = judged(&ptx, "")?;
    assert_eq!(codes(&optimized), "interleaved printf");
    assert!(!optimized.ptx.contains("ld.local") && usage(&optimized.ptx, None)?.frame_bytes <= 16);
    assert_same_results(&ptx, &optimized.ptx, 128)
}

#[test]
fn a_tables_entries_fold_what_depends_on_their_bits() -> Result<()> {
    let body = "st.local.v4.u32 [%SPL], {0x03010102, 1, 2, 3};\nand.b32 %r1, %y, 15;\ncvt.u64.u32 %rd1, %r1;\nadd.u64 %rd2, %SPL, 0;\n\
        add.s64 %rd2, %rd2, %rd1;\nld.local.s8 %r2, [%rd2];\nshr.u32 %r3, %r2, 2;\nshr.u32 %r4, %r2, 1;\n\
        setp.gt.s32 %p0, %r2, -1;\nselp.b32 %h, %r4, %x, %p0;\nadd.u32 %h, %h, %r3;\n";
    let ptx = module(16, body);
    assert_eq!(placed(&ptx, "")?, "constant-table");
    let after = optimize(&ptx, &Settings::default())?.ptx;
    assert!(after.contains("mov.b32 %r3, 0;") && after.contains("mov.pred %p0, 1;") && after.contains("shr.u32 %r4"));
    Ok(())
}
