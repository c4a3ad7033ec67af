//! Which functions and variables each function of a module reaches.

use crate::syntax::{Function, Module, Operand, Space, Term, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct CallGraph<'a> {
    module: &'a Module<'a>,
    /// Each defined function's place in the module.
    defined: FxHashMap<&'a str, usize>,
    variables: FxHashMap<&'a str, &'a Variable<'a>>,
    /// For each function, the defined ones that it may call.
    callees: Vec<Vec<usize>>,
    address_taken: Vec<usize>,
}

impl<'a> CallGraph<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let functions = module.functions.iter().enumerate().filter(|(_, function)| function.is_defined());
        let defined: FxHashMap<_, _> = functions.map(|(index, function)| (function.name, index)).collect();
        let find = |name: &str| defined.get(name).copied().filter(|&index| !module.functions[index].is_kernel);
        let mut address_taken: Vec<_> = module.initializers.iter().filter_map(|name| find(name)).collect();
        for instruction in module.functions.iter().flat_map(|function| &function.instructions) {
            if let ("mov" | "cvta", [_, Operand { term: Term::Symbol(name), .. }]) =
                (instruction.name, &instruction.operands[..])
            {
                address_taken.extend(find(name));
            }
        }
        address_taken.sort_unstable();
        address_taken.dedup();
        let variables = module.variables.iter().map(|variable| (variable.name, variable)).collect();
        let mut graph = Self { module, defined, variables, callees: Vec::new(), address_taken };
        graph.callees = module.functions.iter().map(|function| graph.called_by(function)).collect();
        graph
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.defined.get(name).copied()
    }

    pub fn variable(&self, name: &str) -> Option<&'a Variable<'a>> {
        self.variables.get(name).copied()
    }

    pub fn callees(&self, function: usize) -> impl Iterator<Item = usize> {
        self.callees[function].iter().copied()
    }

    /// A call through a pointer may go to any function whose address is taken.
    pub fn called_by(&self, function: &Function) -> Vec<usize> {
        let (mut callees, mut calls_pointer) = (Vec::new(), false);
        for (_, callee, _) in function.instructions.iter().filter_map(|instruction| instruction.call()) {
            match callee.term {
                Term::Symbol(name) => callees.extend(self.find(name)),
                _ => calls_pointer = true,
            }
        }
        callees.extend(if calls_pointer { &self.address_taken[..] } else { &[] });
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    pub fn is_address_taken(&self, function: usize) -> bool {
        self.address_taken.binary_search(&function).is_ok()
    }

    /// The roots, and then all that they call, directly or not.
    pub fn reached(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut reached = Vec::from_iter(roots);
        let (mut seen, mut next) = (reached.iter().copied().collect::<FxHashSet<_>>(), 0);
        while let Some(&caller) = reached.get(next) {
            reached.extend(self.callees(caller).filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        reached
    }

    pub fn functions(&self, indices: &[usize]) -> impl Iterator<Item = &'a Function<'a>> {
        indices.iter().map(|&index| &self.module.functions[index])
    }

    /// The shared variables that these functions declare or name.
    pub fn shared_variables(&self, functions: &[usize]) -> Vec<&'a Variable<'a>> {
        let mut named: Vec<_> = self.functions(functions).flat_map(|function| &function.symbols).collect();
        named.sort_unstable();
        named.dedup();
        let own = self.functions(functions).flat_map(|function| &function.variables);
        let all = named.into_iter().filter_map(|name| self.variable(name)).chain(own);
        all.filter(|variable| variable.space == Space::Shared).collect()
    }
}
