//! Walks over the graph of direct calls.

use crate::llvm::placement::{Function, Placer};
use std::collections::{HashMap, HashSet};

/// The roots and all that they call.
pub fn reachable<'p>(placer: &'p Placer, roots: impl IntoIterator<Item = Function<'p>>) -> HashSet<Function<'p>> {
    closure(roots, |function| placer.callees(function))
}

/// The leaves and all that call them.
pub fn reaching<'p>(placer: &'p Placer, leaves: impl IntoIterator<Item = Function<'p>>) -> HashSet<Function<'p>> {
    let mut callers: HashMap<_, Vec<_>> = HashMap::new();
    for caller in placer.functions() {
        placer.callees(caller).into_iter().for_each(|callee| callers.entry(callee).or_default().push(caller));
    }
    closure(leaves, |function| callers.remove(&function).unwrap_or_default())
}

fn closure<'p>(
    starts: impl IntoIterator<Item = Function<'p>>,
    mut neighbours: impl FnMut(Function<'p>) -> Vec<Function<'p>>,
) -> HashSet<Function<'p>> {
    let mut pending: Vec<_> = starts.into_iter().collect();
    let mut reached: HashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        pending.extend(neighbours(function).into_iter().filter(|&next| reached.insert(next)));
    }
    reached
}
