//! Which functions and variables each function of a module reaches.

use crate::syntax::{Function, Module, Space, Term, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct CallGraph<'a> {
    module: &'a Module<'a>,
    /// Each defined function's place in the module.
    defined: FxHashMap<&'a str, usize>,
    variables: FxHashMap<&'a str, &'a Variable<'a>>,
    /// For each function, the defined ones that it calls by name.
    callees: Vec<Vec<usize>>,
    calls_pointers: Vec<bool>,
    address_taken: Vec<usize>,
}

impl<'a> CallGraph<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let functions = module.functions.iter().enumerate().filter(|(_, function)| function.is_defined());
        let defined: FxHashMap<_, _> = functions.map(|(index, function)| (function.name, index)).collect();
        let find = |name: &str| defined.get(name).copied().filter(|&index| !module.functions[index].is_kernel);
        let mut address_taken: Vec<_> = module.initializers.iter().filter_map(|name| find(name)).collect();
        let (mut callees, mut calls_pointers) = (Vec::new(), Vec::new());
        for function in &module.functions {
            let (mut own, mut calls_pointer) = (Vec::new(), false);
            for instruction in &function.instructions {
                match (instruction.call().map(|(_, callee, _)| &callee.term), &instruction.operands[..]) {
                    (Some(Term::Symbol(name)), _) => own.extend(find(name)),
                    (Some(_), _) => calls_pointer = true,
                    (None, [_, source]) if matches!(source.term, Term::Symbol(_)) => {
                        address_taken.extend(find(source.text));
                    }
                    _ => {}
                }
            }
            own.sort_unstable();
            own.dedup();
            callees.push(own);
            calls_pointers.push(calls_pointer);
        }
        let variables = module.variables.iter().map(|variable| (variable.name, variable)).collect();
        Self { module, defined, variables, callees, calls_pointers, address_taken }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.defined.get(name).copied()
    }

    pub fn variable(&self, name: &str) -> Option<&'a Variable<'a>> {
        self.variables.get(name).copied()
    }

    pub fn direct_callees(&self, function: usize) -> &[usize] {
        &self.callees[function]
    }

    /// A call through a pointer may go to any function whose address is taken.
    pub fn callees(&self, function: usize) -> impl Iterator<Item = usize> {
        let indirect = if self.calls_pointers[function] { &self.address_taken[..] } else { &[] };
        self.callees[function].iter().chain(indirect).copied()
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
