//! Has LLVM parse a module, and converts that to the form that the interpreter runs.

mod function;
mod scope;

use super::ir::{Module, Variable};
use super::llvm::{Source, chain, llvm, name, text};
use super::memory::{Family, Segment};
use super::types::Layout;
use anyhow::{Context, Result, ensure};
use scope::Scope;

impl Module {
    pub fn parse(ir: &str) -> Result<Self> {
        let source = Source::parse(ir)?;
        let layout = text(llvm!(LLVMGetDataLayoutStr(source.module)));
        ensure!(!layout.is_empty(), "the module has no data layout");
        let family = Family::of_triple(&text(llvm!(LLVMGetTarget(source.module))));
        let mut scope = Scope::new(&source, family, Layout::parse(&layout));

        let mut definitions = chain(llvm!(LLVMGetFirstFunction(source.module)), |it| llvm!(LLVMGetNextFunction(it)));
        definitions.retain(|function| llvm!(LLVMIsDeclaration(*function)) == 0);
        for (slot, function) in definitions.iter().enumerate() {
            scope.addresses.insert(*function, Segment::Code.address(slot, 0));
        }
        let variables = variables(&mut scope)?;
        let functions = definitions.iter().map(|function| function::read(&scope, *function)).collect::<Result<_>>()?;
        Ok(Self { family, functions, variables, _source: source })
    }
}

/// Gives every variable its address before it reads any initialiser, since those may name each other.
fn variables(scope: &mut Scope) -> Result<Vec<Variable>> {
    let mut globals = chain(llvm!(LLVMGetFirstGlobal(scope.source.module)), |it| llvm!(LLVMGetNextGlobal(it)));
    globals.retain(|global| !name(*global).starts_with("llvm."));
    let mut variables = Vec::new();
    for &global in &globals {
        let ty = scope.ty(llvm!(LLVMGlobalGetValueType(global)))?;
        let segment = if scope.type_of(global)?.space() == 3 { Segment::Shared } else { Segment::Global };
        let stated = u64::from(llvm!(LLVMGetAlignment(global)));
        let (align, constant) = (if stated == 0 { ty.align } else { stated }, llvm!(LLVMIsGlobalConstant(global)) != 0);
        scope.addresses.insert(global, segment.address(variables.len(), align));
        let name = format!("@{}", name(global));
        variables.push(Variable { name, segment, size: ty.stride(), align, constant, image: Vec::new() });
    }
    for (variable, global) in variables.iter_mut().zip(globals) {
        let initialiser = llvm!(LLVMGetInitializer(global));
        if variable.segment != Segment::Shared && !initialiser.is_null() {
            let lanes = scope.constant(initialiser).with_context(|| format!("cannot read {}", variable.name))?;
            variable.image = vec![Some(0); variable.size as usize];
            scope.type_of(initialiser)?.encode(&lanes, &mut variable.image);
        }
    }
    Ok(variables)
}
