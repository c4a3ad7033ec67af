//! Broken PTX gets an error with its line, and never a panic.

use super::*;
use fastrand::Rng;
use xtask::ptx::programs::Batch;

#[test]
fn errors_name_the_line_and_the_cause() {
    let entry = |body: &str| format!("{HEADER}.entry k()\n{{\n{body}");
    for (text, line, cause) in [
        (String::new(), 1, "expected `.version`"),
        ("define void @f()".into(), 1, "expected `.version`"),
        (entry("ret;\n"), 6, "the text ends"),
        (entry("mov.u32 %r1, 1\nret;\n}"), 7, "`,` or `;`"),
        (entry("\nbra nowhere;\n}"), 7, "no label `nowhere`"),
        (entry("@%p ret;\n}"), 6, "not a declared register"),
        (entry("/* ret;\n}"), 6, "comment does not end"),
        (entry("ret;\u{1b}[2J\n}"), 6, "'\\u{1b}' cannot appear"),
        (entry(&"{".repeat(100_000)), 6, "nest too deeply"),
        (module(4, "").replace("size 64", "size 32"), 2, ".address_size 64"),
    ] {
        let error = optimize(&text, &Settings::default()).map(drop).unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_function_that_is_cut_short_is_an_error() -> Result<()> {
    let ptx = histogram("", "", 8, "")?;
    let function = scratch_ptx::syntax::span(&ptx, Module::parse(&ptx)?.functions[0].text);
    for end in function.start + 1..function.end {
        let line = Module::parse(&ptx[..end]).err().and_then(|error| error.line).context("it parses")?;
        assert!(line <= ptx[..end].lines().count() + 1);
    }
    Ok(())
}

/// `SCRATCH_MUTANTS` asks for a longer run.
#[test]
fn mutated_modules_are_rewritten_into_ones_that_parse_or_are_refused() -> Result<()> {
    const TOKENS: [&str; 16] = [
        "0",
        "-1",
        "3",
        "65536",
        "0x7fffffffffffffff",
        "-9223372036854775808",
        "{}",
        "{%r1, %r1, %r1}",
        "%SP",
        "%SPL",
        "%p1",
        "_",
        "__local_depot0",
        "[__local_depot0+-9]",
        "()",
        "%rd1.x",
    ];
    let batch = Batch::compile(1, Some(Compiler::Clang))?;
    let module = Module::parse(&batch.ptx)?;
    let small = module.functions.iter().filter(|it| it.has_frame() && it.instructions.len() < 400);
    let mut samples = Vec::from_iter(small.map(|function| format!("{HEADER}{}", function.text)));
    samples.push(histogram(
        "static __device__ __noinline__ void f(unsigned *a, char i) { a[i] = 1; }",
        "",
        8,
        "f(bins, h); h += bins[t % 8];",
    )?);
    let (random, mut rewritten) = (&mut Rng::with_seed(1), 0);
    for _ in 0..std::env::var("SCRATCH_MUTANTS").map_or(Ok(1000), |count| count.parse())? {
        let mut words: Vec<_> = samples[random.usize(..samples.len())]
            .split_inclusive([' ', '\t', '\n', '[', '+'])
            .map(String::from)
            .collect();
        for _ in 0..random.u32(1..4) {
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())].clone());
            let ending = words[at].trim_start_matches(|c: char| c.is_alphanumeric() || "%$_.-".contains(c)).to_owned();
            words[at] = match random.u32(0..8) {
                0 => other,
                1 => String::new(),
                2..5 => other.trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned() + &ending,
                _ => TOKENS[random.usize(..TOKENS.len())].to_owned() + &ending,
            };
        }
        let (text, options) =
            (words.concat(), ["policy=eliminate", "home=shared", "home=registers;in-bounds=true"][random.usize(..3)]);
        let settings = Settings { advises: false, ..settings(options)? };
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| optimize(&text, &settings)))
            .ok()
            .context(text.clone())?
        {
            Ok(optimized) => rewritten += u32::from(Module::parse(&optimized.ptx).context(text.clone())?.text != text),
            Err(error) => assert!(error.line.is_some(), "{error}"),
        }
    }
    assert!(rewritten > 100, "only {rewritten} mutants got as far as the rewrite");
    Ok(())
}
