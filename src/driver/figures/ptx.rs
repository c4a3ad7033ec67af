//! Reads PTX, as LLVM writes it.

use super::stack::{Depth, Frames};
use super::{ByKernel, Figures};
use std::collections::{HashMap, HashSet};

struct Function<'a> {
    is_kernel: bool,
    header: &'a str,
    body: &'a str,
    /// Every word of the body, callees and variables among them.
    words: HashSet<&'a str>,
}

/// Scratch, shared memory and launch bounds. PTX has no real registers yet.
pub fn read(ptx: &str) -> ByKernel {
    let functions: HashMap<_, _> = ptx.split("// -- Begin function ").skip(1).filter_map(function).collect();
    let shared: HashMap<_, _> = ptx.lines().filter_map(|line| variable(line, ".shared ")).collect();
    let callees = |name: &str| -> Vec<&str> {
        let called = functions[name].words.iter().filter_map(|word| functions.get_key_value(word));
        called.filter(|(_, callee)| !callee.is_kernel).map(|(&name, _)| name).collect()
    };
    let mut frames = Frames::default();
    for (&name, function) in &functions {
        let depots = function.body.lines().filter_map(|line| variable(line, ".local "));
        let bytes = depots.map(|(_, bytes)| bytes).fold(0, u64::saturating_add);
        let dynamic = function.body.contains("\talloca.u");
        let mut callees = callees(name);
        callees.sort_unstable();
        frames.add(name, Depth { bytes, dynamic }, callees);
    }

    let mut kernels: Vec<_> = functions.iter().filter(|(_, function)| function.is_kernel).collect();
    kernels.sort_by_key(|&(name, _)| name);
    let figures = kernels.into_iter().map(|(&name, kernel)| {
        let (mut reached, mut pending) = (HashSet::from([name]), vec![name]);
        while let Some(caller) = pending.pop() {
            pending.extend(callees(caller).into_iter().filter(|callee| reached.insert(callee)));
        }
        let used: HashMap<_, _> = reached
            .iter()
            .flat_map(|name| &functions[name].words)
            .filter_map(|word| shared.get_key_value(word))
            .collect();
        let shared_bytes = Some(used.into_values().copied().fold(0, u64::saturating_add));
        (name.to_owned(), Figures { shared_bytes, launch_bound: launch_bound(kernel.header), ..frames.figures(name) })
    });
    figures.collect()
}

/// The processor that the PTX is for.
pub fn processor(ptx: &str) -> Option<&str> {
    words(ptx.split_once("\n.target ")?.1).next()
}

fn function(text: &str) -> Option<(&str, Function<'_>)> {
    let (name, rest) = text.split_once('\n')?;
    let (header, body) = rest.split_once("\n{\n")?;
    // Declarations of the whole module may come between the comment and the first function.
    let header = header.rsplit_once("// @").map_or(header, |(_, own)| own);
    let body = body.split_once("// -- End function").map_or(body, |(own, _)| own);
    let is_kernel = text.contains(&format!(".entry {name}("));
    Some((name, Function { is_kernel, header, body, words: words(body).collect() }))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

/// The name and size of what `line` defines in `space`, as in `.shared .align 4 .b8 tile[512];`.
fn variable<'a>(line: &'a str, space: &str) -> Option<(&'a str, u64)> {
    let (linkage, rest) = line.split_once(space)?;
    if !["", ".visible", ".weak"].contains(&linkage.trim()) {
        return None;
    }
    let mut parts = words(rest).skip(2);
    let bits: u64 = parts.next()?.trim_start_matches(char::is_alphabetic).parse().ok()?;
    let name = parts.next()?;
    let count = parts.next().map_or(Some(1), |count| count.parse::<u64>().ok())?;
    Some((name, count.saturating_mul(bits / 8)))
}

fn launch_bound(header: &str) -> Option<u64> {
    let sizes = header.lines().find_map(|line| line.strip_prefix(".maxntid").or(line.strip_prefix(".reqntid")))?;
    sizes.split(',').try_fold(1, |product: u64, size| product.checked_mul(size.trim().parse().ok()?))
}
