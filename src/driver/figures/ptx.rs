//! Reads PTX, as LLVM writes it.

use super::stack::{Depth, Frames};
use super::{ByKernel, Figures};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct Listing<'a> {
    functions: BTreeMap<&'a str, Function<'a>>,
    /// The size of each variable in shared memory.
    shared: HashMap<&'a str, u64>,
}

struct Function<'a> {
    is_kernel: bool,
    header: &'a str,
    body: &'a str,
    /// Callees and variables are among them.
    operands: BTreeSet<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn new(ptx: &'a str) -> Self {
        Self {
            functions: ptx.split("// -- Begin function ").skip(1).filter_map(function).collect(),
            shared: ptx.lines().filter_map(|line| variable(line, ".shared ")).collect(),
        }
    }

    /// Scratch, shared memory and launch bounds; PTX has no real registers yet. `frame` may know a function's real
    /// stack frame.
    pub fn figures(&self, frame: impl Fn(&str) -> Option<u64>) -> ByKernel {
        let mut frames = Frames::default();
        for (&name, function) in &self.functions {
            let depots = function.body.lines().filter_map(|line| variable(line, ".local "));
            let bytes = frame(name).unwrap_or_else(|| depots.map(|(_, bytes)| bytes).fold(0, u64::saturating_add));
            frames.add(
                name,
                Depth { bytes, dynamic: function.body.contains("\talloca.u") },
                self.callees(name).collect(),
            );
        }
        let kernels = self.functions.iter().filter(|(_, function)| function.is_kernel).map(|(&name, kernel)| {
            let operands: BTreeSet<_> =
                self.reached(name).iter().flat_map(|name| &self.functions[name].operands).collect();
            let sizes = operands.into_iter().filter_map(|operand| self.shared.get(operand).copied());
            let (shared_bytes, launch_bound) = (Some(sizes.fold(0, u64::saturating_add)), launch_bound(kernel.header));
            (name.to_owned(), Figures { shared_bytes, launch_bound, ..frames.figures(name) })
        });
        kernels.collect()
    }

    /// `kernel` and all that it calls, directly or not.
    pub fn reached<'b>(&'b self, kernel: &'b str) -> BTreeSet<&'b str> {
        let (mut reached, mut pending) = (BTreeSet::from([kernel]), vec![kernel]);
        while let Some(caller) = pending.pop() {
            pending.extend(self.callees(caller).filter(|callee| reached.insert(callee)));
        }
        reached
    }

    /// A function whose address is taken counts as called.
    fn callees(&self, caller: &str) -> impl Iterator<Item = &'a str> {
        let operands = self.functions.get(caller).into_iter().flat_map(|function| &function.operands);
        operands.copied().filter(|operand| self.functions.get(operand).is_some_and(|callee| !callee.is_kernel))
    }
}

/// The processor that the PTX is for.
pub fn processor(ptx: &str) -> Option<&str> {
    words(ptx.split_once("\n.target ")?.1).next()
}

fn function(text: &str) -> Option<(&str, Function<'_>)> {
    let (name, rest) = text.split_once('\n')?;
    let (header, body) = rest.split_once("\n{\n")?;
    let body = body.split_once("// -- End function").map_or(body, |(own, _)| own);
    let code = body.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let operands = code.flat_map(|line| words(line).skip(1)).collect();
    Some((name, Function { is_kernel: header.contains(&format!(".entry {name}(")), header, body, operands }))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$.%".contains(c)).filter(|word| !word.is_empty())
}

/// The name and size of what `line` defines in `space`, as in `.shared .align 4 .b8 tile[512];`.
fn variable<'a>(line: &'a str, space: &str) -> Option<(&'a str, u64)> {
    let (linkage, rest) = line.split_once(space)?;
    if !["", ".visible", ".weak"].contains(&linkage.trim()) {
        return None;
    }
    let mut parts = words(rest).skip(2);
    let bits: u64 = parts.next()?.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
    let name = parts.next()?;
    let count = parts.next().map_or(Some(1), |count| count.parse::<u64>().ok())?;
    Some((name, count.saturating_mul(bits / 8)))
}

fn launch_bound(header: &str) -> Option<u64> {
    let sizes = header.lines().find_map(|line| line.strip_prefix(".maxntid").or(line.strip_prefix(".reqntid")))?;
    sizes.split(',').try_fold(1, |product: u64, size| product.checked_mul(size.trim().parse().ok()?))
}
