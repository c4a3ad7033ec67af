//! An explanation for people: a table for each kernel, and a note in rustc's manner for each object.

use super::cells::{cell, one_line, scratch, spills};
use super::snippet::{Mark, Sources};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer};
use indexmap::{IndexMap, IndexSet};
use scratch_explain::figures::{Figures, FiguresFrom};
use scratch_explain::{Explanation, Function, Kernel};
use scratch_planner::report::{Home, Location, ObjectReport};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Unless `in_full`, the kernels are one table.
pub fn render(explanation: &Explanation, in_full: bool, colour: bool) -> String {
    let Explanation { kernels, functions, .. } = explanation;
    let objects = || kernels.iter().map(|kernel| &kernel.function).chain(functions).flat_map(|owner| &owner.objects);
    let sources = Sources::read(objects().flat_map(|object| [object.location.as_ref(), blocked_at(object)]).flatten());
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let mut paragraphs = vec![heading(explanation)];
    if in_full {
        paragraphs.extend(details(explanation, &sources, &renderer));
    } else {
        paragraphs.push(super::table::render(kernels));
    }
    let (total, left) = (objects().count(), objects().filter(|object| object.home.uses_scratch()).count());
    let with_scratch = kernels.iter().filter(|kernel| kernel.after.has_scratch()).count();
    let mut summary = format!(
        "kernels with scratch: {with_scratch} of {}; objects left in memory: {left} of {total}\n",
        kernels.len()
    );
    if objects().any(|object| object.location.is_none()) && sources.is_empty() {
        summary += "compile with -g, or with nvcc's -lineinfo, to see source lines\n";
    } else if total > 0 && objects().all(|object| object.name.starts_with('#')) {
        summary += "the debug info names no variables; with clang's CUDA, add --cuda-noopt-device-debug\n";
    }
    if kernels.iter().any(|kernel| kernel.figures_from == FiguresFrom::MachineCode && kernel.after.has_scratch()) {
        summary += "machine code does not say which objects are in scratch, or why; to learn that, run \
                    `scratch explain -- COMPILER ARGS...` or `scratch explain -p BUILD_DIR`\n";
    }
    paragraphs.push(summary);
    paragraphs.join("\n\n")
}

fn details(explanation: &Explanation, sources: &Sources, renderer: &Renderer) -> Vec<String> {
    let Explanation { kernels, functions, .. } = explanation;
    let show = |group: Group| renderer.render(&[group]);
    let origins: HashSet<_> = kernels.iter().map(|kernel| (&kernel.function.input, &kernel.processor)).collect();
    let mut paragraphs = Vec::new();
    for kernel in kernels {
        let origin = if origins.len() > 1 {
            format!(", for {} in {}", kernel.processor, kernel.function.input)
        } else {
            String::new()
        };
        paragraphs.push(format!("kernel {}{}\n{}", one_line(&kernel.function.name), one_line(&origin), table(kernel)));
        let (objects, has_scratch) = (&kernel.function.objects, kernel.after.has_scratch());
        paragraphs.extend(notes(objects, has_scratch, sources).into_iter().map(show));
        let knows_objects = kernel.figures_from != FiguresFrom::MachineCode;
        if has_scratch && knows_objects && !objects.iter().any(|object| object.home.uses_scratch()) {
            paragraphs.push(show(other_scratch(kernel, functions)));
        }
    }
    for function in functions.iter().filter(|function| !function.objects.is_empty()) {
        paragraphs.push(format!("function {}", one_line(&function.name)));
        paragraphs.extend(notes(&function.objects, explanation.scratch_remains, sources).into_iter().map(show));
    }
    paragraphs
}

fn heading(Explanation { target, processor, policy, figures_from, kernels, .. }: &Explanation) -> String {
    let mut processors: BTreeSet<_> = kernels.iter().map(|kernel| kernel.processor.as_str()).collect();
    processors.insert(processor);
    let (is_one, processors) = (processors.len() == 1, Vec::from_iter(processors).join(", "));
    if *figures_from == FiguresFrom::MachineCode && kernels.iter().all(|kernel| kernel.before.is_none()) {
        return one_line(&format!("machine code for {processors}"));
    }
    let processor = if processor.is_empty() || processor == target { String::new() } else { format!(" ({processor})") };
    let source = match figures_from {
        FiguresFrom::BackEnd => "from LLVM's back end",
        FiguresFrom::Ptxas => "from ptxas",
        FiguresFrom::BeforePtxas => "are before ptxas, which may remove small arrays and add spills",
        FiguresFrom::MachineCode => "from machine code",
        _ => "are from the IR, before the target's own compiler",
    };
    let target = if is_one { format!("target {target}{processor}") } else { format!("for {processors}") };
    one_line(&format!("{target}, policy {policy}; figures {source}"))
}

fn table(kernel: &Kernel) -> String {
    let row = |label: &str, cells: [String; 5]| {
        cells.iter().fold(format!("  {label:<6}"), |line, cell| format!("{line} {cell:>10}"))
    };
    let cells = |figures: &Figures| {
        [
            scratch(figures),
            cell(figures.shared_bytes, " B"),
            cell(figures.registers, ""),
            spills(figures),
            cell(figures.occupancy, ""),
        ]
    };
    let unit = match (kernel.occupancy_block_size, kernel.after.occupancy) {
        (Some(block), _) => format!(" (warps an SM, at {block} threads a block)"),
        (None, Some(_)) => " (waves a SIMD)".to_owned(),
        (None, None) => String::new(),
    };
    let titles = ["scratch", "shared", "registers", "spills", "occupancy"].map(str::to_owned);
    if kernel.figures_from == FiguresFrom::MachineCode {
        return [row("", titles), row("built", cells(&kernel.after))].join("\n");
    }
    let before = kernel.before.unwrap_or_default();
    [row("", titles) + &unit, row("before", cells(&before)), row("after", cells(&kernel.after))].join("\n")
}

/// Inlining copies objects, and a library's own are not the user's to change, so both are told once.
fn notes<'a>(objects: &'a [ObjectReport], has_scratch: bool, sources: &'a Sources) -> Vec<Group<'a>> {
    let (library, own): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object.code == "library");
    let mut copies = IndexMap::<_, (&ObjectReport, usize)>::new();
    for object in own {
        let place = object.location.as_ref().map(|at| (&at.file, at.line, at.column));
        copies.entry((&object.name, place, object.bytes, object.code)).or_insert((object, 0)).1 += 1;
    }
    let mut notes: Vec<_> =
        copies.into_values().map(|(object, count)| note(object, count, has_scratch, sources)).collect();
    if let Some(first) = library.first() {
        let bytes: u64 = library.iter().filter_map(|object| object.bytes).sum();
        let title = one_line(&format!("the math library's own objects take {bytes} B: {}", first.reason));
        notes.push(Group::with_title(Level::NOTE.primary_title(title).id(first.code)));
    }
    notes
}

/// `has_scratch` is the back end's verdict on the code that holds the object.
fn note<'a>(object: &'a ObjectReport, copies: usize, has_scratch: bool, sources: &'a Sources) -> Group<'a> {
    let size = object.bytes.map_or_else(|| "sized at run time".into(), |bytes| format!("{bytes} B"));
    let size = if copies > 1 { format!("{size}, {copies} copies") } else { size };
    let title = one_line(&format!("`{}` ({size}) {}", object.name, whereabouts(object.home, has_scratch)));
    let level = if object.home.uses_scratch() && has_scratch { Level::WARNING } else { Level::NOTE };
    let declared = object.location.as_ref();
    let declared =
        declared.map(|location| Mark { location, word: &object.name, kind: AnnotationKind::Primary, label: "" });
    let shown = blocked_at(object).filter(|location| sources.has(location));
    let blocked = shown.map(|location| Mark {
        location,
        word: "",
        kind: AnnotationKind::Context,
        label: "kept in memory by this",
    });
    let marks: Vec<_> = declared.into_iter().chain(blocked).collect();

    let mut remarks = vec![Level::NOTE.with_name("why").message(one_line(&object.reason))];
    if let (Some(blocker), None) = (&object.blocker, shown) {
        let place = blocker.location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line)).unwrap_or_default();
        remarks
            .push(Level::NOTE.message(one_line(&format!("kept in memory by `{}`{place}", blocker.instruction.trim()))));
    }
    remarks.extend(object.advice.iter().map(|advice| Level::HELP.message(one_line(advice))));
    level.primary_title(title).id(object.code).elements(sources.show(&marks)).elements(remarks)
}

fn whereabouts(home: Home, has_scratch: bool) -> &'static str {
    match home {
        Home::Registers => "is in registers",
        Home::Shared => "is in shared memory",
        Home::Slab => "is in a slab of shared memory",
        Home::Split => "is in shared memory, and partly in scratch",
        Home::Constant => "is one constant table for all threads",
        Home::Argument => "is read from the kernel's argument",
        Home::Memory if has_scratch => "stays in scratch",
        Home::Memory => "is left to the back end, which keeps it out of scratch",
        _ => home.name(),
    }
}

/// For a kernel whose own objects do not account for its scratch.
fn other_scratch(kernel: &Kernel, functions: &[Function]) -> Group<'static> {
    let title = Level::WARNING.primary_title("scratch remains, but none of the kernel's own objects is in it");
    if let Some(function) = recursive_callee(&kernel.function, functions) {
        let cause = one_line(&format!("`{}` is recursive, and each call saves registers on the stack", function.name));
        let advice = "turn the recursion into a loop, with an array as its stack";
        return title.elements([Level::NOTE.with_name("why").message(cause), Level::HELP.message(advice)]);
    }
    let cause = if kernel.after.spilled_bytes.is_some_and(|bytes| bytes > 0) {
        "the back end ran out of registers and spilled; a smaller launch bound allows each thread more"
    } else if !kernel.function.callees.is_empty() {
        "the functions that it still calls need a stack"
    } else {
        "the back end needs a stack, as it does for calls and for some vector operations"
    };
    title.element(Level::NOTE.with_name("why").message(cause))
}

/// A function that `kernel` reaches, and that reaches itself.
fn recursive_callee<'a>(kernel: &Function, functions: &'a [Function]) -> Option<&'a Function> {
    let in_module = functions.iter().filter(|function| function.input == kernel.input);
    let by_symbol: HashMap<_, _> = in_module.map(|function| (&function.symbol, function)).collect();
    let below = |caller: &Function| {
        let mut reached: IndexSet<_> = caller.callees.iter().cloned().collect();
        let mut next = 0;
        while let Some(symbol) = reached.get_index(next) {
            let callee = by_symbol.get(symbol);
            reached.extend(callee.into_iter().flat_map(|callee| callee.callees.iter().cloned()));
            next += 1;
        }
        reached
    };
    let reached = below(kernel);
    let mut reached = reached.iter().filter_map(|symbol| by_symbol.get(symbol).copied());
    reached.find(|function| below(function).contains(&function.symbol))
}

fn blocked_at(object: &ObjectReport) -> Option<&Location> {
    object.blocker.as_ref()?.location.as_ref()
}
