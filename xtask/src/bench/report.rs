//! The results as Markdown.

use super::case::{Group, Launch};
use super::manifest::{NVCC, PLUGIN, SCRATCH_NVCC, STOCK};
use super::results::{Outcome, Results};
use super::summary::{Summary, geometric_mean};

const MISSING: &str = "-";

/// The summary, and each variant's speed-up.
pub fn overview(results: &Results) -> String {
    let mut noise: Vec<f64> = results.cases.iter().flat_map(|case| &case.measurements).map(|m| m.noise).collect();
    noise.sort_by(f64::total_cmp);
    let percentile = |share: usize| noise.get(noise.len() * share / 100).map_or(0.0, |noise| noise * 100.0);
    let mut text = format!(
        "{}; {}.\n\nSpeed-ups are over the faster of nvcc and stock clang, from medians of event timings. \
         Noise (half the interquartile range) is {:.2}% at the median and {:.2}% at the 95th percentile.\n",
        results.gpu,
        results.tools,
        percentile(50),
        percentile(95)
    );
    text += &section("Summary", &summary(results));
    text += &section("The suite, over the same compiler", &over_the_same_compiler(&results.of(Group::Suite)));
    text += &section("With launch bounds", &speed_ups(&results.of(Group::Suite), true));
    text += &section("Without launch bounds", &speed_ups(&results.of(Group::Suite), false));
    text += &section("Corpus kernels, over stock clang", &speed_ups(&results.of(Group::Corpus), false));
    text += &section("Microbenchmarks", &speed_ups(&results.of(Group::Micro), true));
    let mut failures = vec![cells(["Kernel", "Failure"])];
    for case in &results.cases {
        failures.extend(case.failures.iter().map(|failure| cells([&case.name, failure])));
    }
    text + &section("Failures", &failures)
}

/// Every measurement.
pub fn details(results: &Results) -> String {
    let mut rows = vec![cells([
        "Kernel",
        "Variant",
        "Bounds",
        "ms",
        "Noise",
        "Registers",
        "Local B",
        "Shared B",
        "Occupancy",
        "Max block",
    ])];
    for case in &results.cases {
        rows.extend(case.measurements.iter().map(|measurement| {
            let twin = measurement.same_code_as.as_ref().map_or(String::new(), |twin| format!(" (= {twin})"));
            vec![
                case.name.clone(),
                format!("{}{twin}", measurement.variant),
                if measurement.bounded { "yes" } else { "no" }.into(),
                format!("{:.3}", measurement.milliseconds),
                format!("{:.1}%", measurement.noise * 100.0),
                measurement.resources.registers.to_string(),
                measurement.resources.local_bytes.to_string(),
                measurement.resources.shared_bytes.to_string(),
                format!("{:.0}%", measurement.occupancy * 100.0),
                measurement.resources.max_threads_per_block.to_string(),
            ]
        }));
    }
    section("Times and resources", &rows)
}

fn summary(results: &Results) -> Vec<Vec<String>> {
    let sets = [Group::Suite, Group::Corpus].map(|group| results.of(group));
    let mut rows = vec![cells(["Figure", "Suite, tuned on", "Corpus"])];
    if sets.iter().all(Vec::is_empty) {
        return rows;
    }
    let mut row = |name: &str, figure: &dyn Fn(&[&Outcome]) -> Option<String>| {
        let figures = sets.iter().map(|cases| if cases.is_empty() { None } else { figure(cases) });
        let figures = figures.map(|figure| figure.unwrap_or(MISSING.into()));
        rows.push(cells([name]).into_iter().chain(figures).collect());
    };
    for (bounded, suffix) in [(true, ""), (false, ", no bounds")] {
        row(&format!("Geometric mean{suffix}"), &|cases| Summary::new(cases, bounded).mean.map(times));
        row(&format!("Slowest{suffix}"), &|cases| {
            Summary::new(cases, bounded).worst.map(|(speed_up, name)| format!("{} {name}", times(speed_up)))
        });
        row(&format!("Within 10% of the best forced home{suffix}"), &|cases| {
            Summary::new(cases, bounded).right_choices.map(|right| format!("{right} of {}", cases.len()))
        });
        row(&format!("Mean of the best forced homes{suffix}"), &|cases| {
            Summary::new(cases, bounded).best_forced_mean.map(times)
        });
    }
    row("Identical outputs in every block shape", &|cases| {
        Some(format!("{} of {}", cases.iter().filter(|case| case.failures.is_empty()).count(), cases.len()))
    });
    rows
}

fn over_the_same_compiler(cases: &[&Outcome]) -> Vec<Vec<String>> {
    let launches = [
        ("Its own, with bounds", true, None),
        ("Its own, no bounds", false, None),
        ("32 blocks, with bounds", true, Some(Launch::SmallGrid)),
        ("32 blocks, no bounds", false, Some(Launch::SmallGrid)),
        ("The largest blocks, no bounds", false, Some(Launch::LargestBlocks)),
    ];
    let row = |(name, bounded, launch): (&str, bool, Option<Launch>)| {
        let figures = |pair| {
            let gains: Vec<_> = cases.iter().map(|case| case.gain(pair, bounded, launch)).collect::<Option<_>>()?;
            let (least, case) = gains.iter().zip(cases).min_by(|a, b| a.0.total_cmp(b.0))?;
            Some([times(geometric_mean(&gains)?), format!("{} {}", times(*least), case.name)])
        };
        let routes = [[SCRATCH_NVCC, NVCC], [PLUGIN, STOCK]].map(figures);
        let shown = routes.iter().flat_map(|route| route.clone().unwrap_or([MISSING; 2].map(String::from)));
        routes.iter().any(Option::is_some).then(|| cells([name]).into_iter().chain(shown).collect())
    };
    let header = cells(["Launch", "`scratch nvcc`", "Slowest", "Plugin", "Slowest"]);
    [header].into_iter().chain(launches.into_iter().filter_map(row)).collect()
}

fn speed_ups(cases: &[&Outcome], bounded: bool) -> Vec<Vec<String>> {
    let mut variants: Vec<&str> = Vec::new();
    for measurement in cases.iter().flat_map(|case| &case.measurements) {
        if !variants.contains(&measurement.variant.as_str()) {
            variants.push(&measurement.variant);
        }
    }
    let in_suite = cases.iter().any(|case| case.group == Group::Suite);
    let row = |name: &str, baseline: String, figure: &dyn Fn(&str) -> Option<f64>| -> Vec<String> {
        let figures = variants.iter().map(|variant| figure(variant).map_or(MISSING.into(), |x| format!("{x:.2}")));
        [name.into(), baseline].into_iter().chain(figures).collect()
    };
    let mut rows = vec![["Kernel", "Base ms"].iter().chain(&variants).map(|&name| name.into()).collect()];
    for case in cases {
        let name = format!("{}{}", case.name, if case.trap.is_some() { " (trap)" } else { "" });
        let baseline = case.baseline(bounded).map_or(MISSING.into(), |ms| format!("{ms:.3}"));
        rows.push(row(&name, baseline, &|variant| case.speed_up(variant, bounded)));
    }
    if in_suite {
        rows.push(row("Geometric mean", String::new(), &|variant| {
            geometric_mean(&cases.iter().map(|case| case.speed_up(variant, bounded)).collect::<Option<Vec<_>>>()?)
        }));
    }
    rows
}

fn times(speed_up: f64) -> String {
    format!("{speed_up:.2}x")
}

fn cells<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}

/// A heading and a table whose first row is its header; nothing if there is no other row.
fn section(title: &str, rows: &[Vec<String>]) -> String {
    let [header, body @ ..] = rows else { return String::new() };
    if body.is_empty() {
        return String::new();
    }
    let line = |row: &Vec<String>| {
        let escaped: Vec<_> = row.iter().map(|cell| cell.replace('|', "\\|").replace(char::is_control, " ")).collect();
        format!("| {} |\n", escaped.join(" | "))
    };
    let rule = "|---".repeat(header.len());
    format!("\n## {title}\n\n{}{rule}|\n{}", line(header), body.iter().map(line).collect::<String>())
}
