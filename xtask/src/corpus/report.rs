//! The corpus's table and summary.

use super::recipe::TARGETS;
use super::{Args, Build, Module};
use crate::compile::{Usage, Verdict};
use crate::table;

/// A way of compiling that is compared with stock.
#[derive(Clone, Copy)]
enum Column<'a> {
    Tuned,
    Plugin(&'a str),
}

impl Column<'_> {
    fn title(self) -> String {
        match self {
            Self::Tuned => "tuned stock".to_owned(),
            Self::Plugin(options) => options.to_owned(),
        }
    }

    fn verdict(self, module: &Module) -> Option<&Verdict<Build>> {
        match self {
            Self::Tuned => module.tuned.as_ref(),
            Self::Plugin(options) => module.plugin.get(options),
        }
    }

    fn build(self, module: &Module) -> Option<&Build> {
        self.verdict(module)?.as_ref().ok()
    }

    fn usage(self, module: &Module, kernel: &str) -> Option<Usage> {
        self.build(module)?.compiled.kernels.get(kernel).copied()
    }
}

pub fn render(modules: &[Module], args: &Args) -> String {
    let tuned = modules.iter().any(|module| module.tuned.is_some()).then_some(Column::Tuned);
    let columns: Vec<_> = tuned.into_iter().chain(args.options.iter().map(|options| Column::Plugin(options))).collect();
    let mut sections = vec![
        format!("Each kernel: {}. Each module: CPU seconds of opt plus llc (of the passes).\n", Usage::LEGEND),
        kernel_table(modules, &columns, args.all),
    ];
    if args.reasons {
        sections.extend(columns.iter().map(|&column| reasons(modules, column)));
    }
    sections.push(rejections(modules, &columns));
    sections.push(stock_summary(modules));
    if !columns.is_empty() {
        sections.push(summary(modules, &columns));
    }
    sections.retain(|section| !section.is_empty());
    let times =
        if args.fresh { "" } else { " Back-end and stock times may be from an earlier run; --fresh redoes them." };
    format!("{}\nAll figures are static, and NVPTX's are after ptxas.{times}\n", sections.join("\n"))
}

fn kernel_table(modules: &[Module], columns: &[Column], all: bool) -> String {
    let row = |first: [String; 2], cell: &dyn Fn(Column) -> Option<String>| -> Vec<String> {
        first.into_iter().chain(columns.iter().map(|&column| cell(column).unwrap_or_else(|| "-".to_owned()))).collect()
    };
    let mut rows = vec![row(["module, kernel".to_owned(), "stock".to_owned()], &|column| Some(column.title()))];
    for module in modules {
        let listed = module.stock.compiled.kernels.iter().filter(|(kernel, stock)| {
            all || stock.has_scratch() || columns.iter().any(|c| c.usage(module, kernel).is_some_and(|u| u != **stock))
        });
        let mut listed = listed.peekable();
        if listed.peek().is_some() {
            let seconds = |build: &Build| {
                let passes =
                    if build.pass_seconds > 0.0 { format!(" ({:.2})", build.pass_seconds) } else { String::new() };
                format!("{:.2} s{passes}", build.seconds())
            };
            let title = format!("{} {}", module.name, module.target);
            rows.push(row([title, seconds(&module.stock)], &|column| column.build(module).map(seconds)));
        }
        for (kernel, stock) in listed {
            let cell = |usage: Usage| if usage == *stock { "same".to_owned() } else { usage.to_string() };
            rows.push(row([format!("  {kernel}"), stock.to_string()], &|column| {
                column.usage(module, kernel).map(cell)
            }));
        }
    }
    table::render(&rows)
}

fn reasons(modules: &[Module], column: Column) -> String {
    let mut rows = Vec::new();
    for module in modules {
        for left in column.build(module).iter().flat_map(|build| &build.objects).filter(|o| o.home == "memory") {
            let object = format!("{}: {} ({} B)", left.function, left.name, left.bytes);
            rows.push(vec![format!("{} {}", module.name, module.target), object, left.reason.clone()]);
        }
    }
    if rows.is_empty() {
        String::new()
    } else {
        format!("Left in memory, {}:\n{}", column.title(), table::render(&rows))
    }
}

fn rejections(modules: &[Module], columns: &[Column]) -> String {
    let pairs = modules.iter().flat_map(|module| columns.iter().map(move |column| (module, column)));
    let lines = pairs.filter_map(|(module, column)| {
        let rejection = column.verdict(module)?.as_ref().err()?;
        Some(format!("{} {}, {}: {rejection}\n", module.name, module.target, column.title()))
    });
    lines.collect()
}

fn stock_summary(modules: &[Module]) -> String {
    let lines = TARGETS.into_iter().filter_map(|target| {
        let chosen = modules.iter().filter(|module| module.target == target);
        let kernels: Vec<_> = chosen.flat_map(|module| module.stock.compiled.kernels.values()).collect();
        let with_scratch = kernels.iter().filter(|usage| usage.has_scratch()).count();
        let line = format!("Stock LLVM leaves scratch in {with_scratch} of {} kernels on {target}.\n", kernels.len());
        (!kernels.is_empty()).then_some(line)
    });
    lines.collect()
}

fn summary(modules: &[Module], columns: &[Column]) -> String {
    let header = [
        "",
        "target",
        "kernels",
        "freed of scratch",
        "gained scratch",
        "gained spills",
        "passes",
        "opt and llc",
        "with ptxas",
    ];
    let mut rows = vec![header.map(str::to_owned).to_vec()];
    for &column in columns {
        for target in TARGETS.into_iter().chain(["both"]) {
            let chosen = modules.iter().filter(|m| column.verdict(m).is_some() && [m.target, "both"].contains(&target));
            let chosen: Vec<_> = chosen.collect();
            let spans_targets = chosen.iter().any(|module| module.target != chosen[0].target);
            if !chosen.is_empty() && (target != "both" || spans_targets) {
                rows.push([column.title(), target.to_owned()].into_iter().chain(totals(&chosen, column)).collect());
            }
        }
    }
    let legend = "`passes` is the plugin's CPU time over that of stock opt and llc; the last two are over stock's.";
    format!("{}{legend}\n", table::render(&rows))
}

fn totals(modules: &[&Module], column: Column) -> [String; 7] {
    let kernels = modules.iter().flat_map(|module| {
        module.stock.compiled.kernels.iter().map(|(kernel, stock)| (*stock, column.usage(module, kernel)))
    });
    let kernels: Vec<_> = kernels.collect();
    let count = |test: fn(Usage, Usage) -> bool| {
        kernels.iter().filter(|(stock, ours)| ours.is_some_and(|ours| test(*stock, ours))).count()
    };
    let with_scratch = kernels.iter().filter(|(stock, _)| stock.has_scratch()).count();
    let freed = count(|stock, ours| stock.has_scratch() && !ours.has_scratch());

    let built: Vec<_> = modules.iter().filter_map(|module| Some((&module.stock, column.build(module)?))).collect();
    let stock_total = |seconds: fn(&Build) -> f64| built.iter().map(|(stock, _)| seconds(stock)).sum::<f64>();
    let over_stock = |seconds: fn(&Build) -> f64| {
        let ours: f64 = built.iter().map(|(_, ours)| seconds(ours)).sum();
        format!("{:.2}x of {:.0} s", ours / stock_total(seconds), stock_total(seconds))
    };
    let pass_seconds: f64 = built.iter().map(|(_, ours)| ours.pass_seconds).sum();
    [
        kernels.len().to_string(),
        format!("{freed} of {with_scratch}"),
        count(|stock, ours| ours.scratch > stock.scratch).to_string(),
        count(|stock, ours| ours.spills > stock.spills).to_string(),
        format!("{:.1}%", 100.0 * pass_seconds / stock_total(Build::seconds)),
        over_stock(Build::seconds),
        over_stock(Build::seconds_with_ptxas),
    ]
}
