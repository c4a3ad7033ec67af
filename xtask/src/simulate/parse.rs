//! Reads IR as LLVM prints it: one item or instruction a line, and a data layout that is spelled out.

mod function;
mod scope;
mod tokens;

use super::ir::{Function, Module, Variable};
use super::memory::{Family, Segment};
use super::types::{Layout, Type};
use anyhow::{Context, Result, ensure};
use scope::Scope;
use std::collections::HashMap;
use std::rc::Rc;
use tokens::Tokens;

impl Module {
    pub fn parse(text: &str) -> Result<Self> {
        let lines: Vec<&str> = text.lines().collect();
        let setting = |prefix: &str| lines.iter().find_map(|line| line.strip_prefix(prefix)?.split('"').nth(1));
        let mut scope = Scope {
            family: Family::of_triple(setting("target triple").unwrap_or_default()),
            layout: Layout::parse(setting("target datalayout").context("the module has no data layout")?),
            named_types: HashMap::new(),
            addresses: HashMap::new(),
        };
        let (mut attribute_groups, mut variable_lines, mut definitions) = (HashMap::new(), Vec::new(), Vec::new());
        for (number, line) in lines.iter().enumerate().filter(|(_, line)| !line.starts_with(' ')) {
            let mut tokens = Tokens::new(line);
            match tokens.take() {
                "attributes" => drop(attribute_groups.insert(tokens.peek().into(), tokens.remainder().into())),
                "define" => {
                    while !tokens.peek().starts_with('@') && !tokens.take().is_empty() {}
                    scope.addresses.insert(tokens.peek(), Segment::Code.address(definitions.len(), 0));
                    definitions.push(number);
                }
                name if name.starts_with('%') && tokens.eat("=") && tokens.eat("type") => {
                    scope.named_types.insert(name, tokens);
                }
                name if name.starts_with('@') && !name.starts_with("@llvm.") => variable_lines.push(*line),
                _ => {}
            }
        }
        let variables = variables(&mut scope, &variable_lines)?;
        let functions: Result<Vec<Function>> =
            definitions.into_iter().map(|first| function::parse(&scope, &lines, first)).collect();
        Ok(Self { family: scope.family, functions: functions?, variables, attribute_groups, text: text.into() })
    }
}

/// Gives every variable its address before it reads any initialiser, since those may name each other.
fn variables<'a>(scope: &mut Scope<'a>, lines: &[&'a str]) -> Result<Vec<Variable>> {
    let mut declared = Vec::new();
    for line in lines {
        let (variable, ty, rest) = declaration(scope, line).with_context(|| format!("cannot read `{line}`"))?;
        scope.addresses.insert(Tokens::new(line).peek(), variable.segment.address(declared.len(), variable.align));
        declared.push((variable, ty, rest));
    }
    let initialise = |(mut variable, ty, mut rest): (Variable, Rc<Type>, Tokens)| {
        if variable.segment != Segment::Shared && !matches!(rest.peek(), "," | "") {
            let mut lanes = Vec::new();
            scope.constant(&mut rest, &ty, &mut lanes).with_context(|| format!("cannot read {}", variable.name))?;
            variable.image = vec![Some(0); variable.size as usize];
            ty.encode(&lanes, &mut variable.image);
        }
        Ok(variable)
    };
    declared.into_iter().map(initialise).collect()
}

fn declaration<'a>(scope: &Scope, line: &'a str) -> Result<(Variable, Rc<Type>, Tokens<'a>)> {
    let mut tokens = Tokens::new(line);
    let (name, mut space) = (tokens.take().into(), 0);
    while !matches!(tokens.peek(), "global" | "constant") {
        ensure!(!tokens.peek().is_empty(), "it is not a variable");
        if tokens.peek() == "addrspace" {
            space = tokens.address_space()?;
        } else {
            tokens.take();
        }
    }
    let constant = tokens.take() == "constant";
    let ty = scope.ty(&mut tokens)?;
    let segment = if space == 3 { Segment::Shared } else { Segment::Global };
    let align = tokens.later_align()?.unwrap_or(ty.align);
    Ok((Variable { name, segment, size: ty.stride(), align, constant, image: Vec::new() }, ty, tokens))
}
