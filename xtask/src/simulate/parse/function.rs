//! Parses a function's header, blocks and instructions.

use super::scope::{Scope, flags, list};
use super::tokens::Tokens;
use crate::simulate::arithmetic::{Binary, Cast, Predicate};
use crate::simulate::ir::{Access, Argument, Block, Callee, Function, Instruction, Operation, Phi, Step, Value};
use crate::simulate::types::{Kind, Type};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::rc::Rc;

struct Parser<'a> {
    scope: &'a Scope<'a>,
    function: Function,
    /// The first register of each value, assigned at its first mention.
    values: HashMap<&'a str, usize>,
    labels: HashMap<&'a str, usize>,
}

/// Parses the definition that starts at line `first`.
pub fn parse<'a>(scope: &'a Scope<'a>, lines: &[&'a str], first: usize) -> Result<Function> {
    let body = lines[first + 1..].iter().take_while(|line| !line.starts_with('}'));
    let mut parser = Parser { scope, function: Function::default(), values: HashMap::new(), labels: HashMap::new() };
    parser.header(lines[first]).with_context(|| format!("cannot read `{}`", lines[first]))?;
    // Tokens of each statement; a switch runs over several lines.
    let mut statements = Vec::new();
    for (number, line) in (first + 1..).zip(body) {
        let tokens = Tokens::new(line);
        if tokens.remainder().starts_with(':') {
            parser.labels.insert(tokens.peek(), parser.function.blocks.len());
            parser.function.blocks.push(Block::default());
        } else if !tokens.peek().is_empty() && !tokens.peek().starts_with("#dbg") {
            if parser.function.blocks.is_empty() {
                parser.function.blocks.push(Block::default());
            }
            statements.push((parser.function.blocks.len() - 1, number, tokens));
        }
    }
    let mut statements = statements.into_iter();
    while let Some((block, number, mut tokens)) = statements.next() {
        let mut continuation = statements.by_ref().map(|(.., tokens)| tokens);
        parser
            .statement(block, number, &mut tokens, &mut continuation)
            .with_context(|| format!("cannot read `{}`", lines[number].trim()))?;
    }
    Ok(parser.function)
}

impl<'a> Parser<'a> {
    fn header(&mut self, line: &'a str) -> Result<()> {
        let mut tokens = Tokens::new(line);
        self.function.is_kernel = ["amdgpu_kernel ", "ptx_kernel ", "spir_kernel "].iter().any(|cc| line.contains(cc));
        self.scope.type_after_keywords(&mut tokens)?;
        self.function.name = tokens.take().trim_start_matches('@').into();
        tokens.expect("(")?;
        self.function.parameters = list(&mut tokens, ")", |tokens| self.argument(tokens))?;
        self.function.attributes = format!("{}{}", tokens.peek(), tokens.remainder());
        Ok(())
    }

    fn local(&mut self, name: &'a str, ty: Rc<Type>) -> Value {
        let registers = &mut self.function.registers;
        let first = *self.values.entry(name).or_insert_with(|| {
            registers.resize(registers.len() + ty.lanes, None);
            registers.len() - ty.lanes
        });
        Value { first, ty }
    }

    fn operand(&mut self, tokens: &mut Tokens<'a>, ty: Rc<Type>) -> Result<Value> {
        if tokens.peek().starts_with('%') {
            return Ok(self.local(tokens.take(), ty));
        }
        let first = self.function.registers.len();
        self.scope.constant(tokens, &ty, &mut self.function.registers)?;
        Ok(Value { first, ty })
    }

    /// Reads a type, a value, and the comma after them if there is one.
    fn typed(&mut self, tokens: &mut Tokens<'a>) -> Result<Value> {
        let ty = self.scope.ty(tokens)?;
        let value = self.operand(tokens, ty)?;
        tokens.eat(",");
        Ok(value)
    }

    fn pair(&mut self, tokens: &mut Tokens<'a>) -> Result<(Value, Value)> {
        let left = self.typed(tokens)?;
        let right = self.operand(tokens, left.ty.clone())?;
        Ok((left, right))
    }

    fn argument(&mut self, tokens: &mut Tokens<'a>) -> Result<Argument> {
        if tokens.eat("metadata") {
            tokens.skip_word();
            return Ok(Argument { value: Value { first: 0, ty: Type::void() }, attributes: Default::default() });
        }
        let ty = self.scope.ty(tokens)?;
        let attributes = self.scope.attributes(tokens)?;
        Ok(Argument { value: self.operand(tokens, ty)?, attributes })
    }

    /// An entry block without a label is the only one that a name can fail to find.
    fn label(&self, tokens: &mut Tokens<'a>) -> usize {
        tokens.eat("label");
        let block = self.labels.get(tokens.take().trim_start_matches('%')).copied().unwrap_or(0);
        tokens.eat(",");
        block
    }

    fn statement(
        &mut self,
        block: usize,
        line: usize,
        tokens: &mut Tokens<'a>,
        continuation: &mut impl Iterator<Item = Tokens<'a>>,
    ) -> Result<()> {
        let name = if tokens.peek().starts_with('%') { tokens.take() } else { "" };
        tokens.eat("=");
        if tokens.eat("phi") {
            let phi = self.phi(name, tokens)?;
            self.function.blocks[block].phis.push(phi);
            return Ok(());
        }
        let (operation, ty) = match tokens.take() {
            "switch" => (self.switch(tokens, continuation)?, Type::void()),
            opcode => self.operation(opcode, tokens)?,
        };
        let result = if name.is_empty() { Value { first: 0, ty: Type::void() } } else { self.local(name, ty) };
        self.function.blocks[block].instructions.push(Instruction { operation, result, line });
        Ok(())
    }

    fn phi(&mut self, name: &'a str, tokens: &mut Tokens<'a>) -> Result<Phi> {
        let (ty, mut incoming) = (self.scope.type_after_keywords(tokens)?, Vec::new());
        while tokens.eat("[") {
            let value = self.operand(tokens, ty.clone())?;
            tokens.expect(",")?;
            incoming.push((self.label(tokens), value));
            tokens.expect("]")?;
            tokens.eat(",");
        }
        Ok(Phi { result: self.local(name, ty), incoming })
    }

    fn switch(&mut self, tokens: &mut Tokens<'a>, lines: &mut impl Iterator<Item = Tokens<'a>>) -> Result<Operation> {
        let (value, default, mut cases) = (self.typed(tokens)?, self.label(tokens), Vec::new());
        tokens.expect("[")?;
        while !tokens.eat("]") {
            if tokens.peek().is_empty() {
                *tokens = lines.next().context("the switch does not end")?;
            } else {
                let case = self.typed(tokens)?;
                cases.push((self.function.registers[case.first], self.label(tokens)));
            }
        }
        Ok(Operation::Switch { value, cases, default })
    }

    /// Parses an instruction, giving its result's type too.
    fn operation(&mut self, opcode: &str, tokens: &mut Tokens<'a>) -> Result<(Operation, Rc<Type>)> {
        let (flags, layout) = (flags(tokens), &self.scope.layout);
        if let Some(binary) = Binary::named(opcode) {
            let (left, right) = self.pair(tokens)?;
            let ty = left.ty.clone();
            return Ok((Operation::Binary(binary, flags, left, right), ty));
        }
        if let Some(cast) = Cast::named(opcode) {
            let value = self.typed(tokens)?;
            tokens.expect("to")?;
            return Ok((Operation::Cast(cast, flags, value), self.scope.ty(tokens)?));
        }
        Ok(match opcode {
            "icmp" | "fcmp" => {
                let predicate = Predicate::named(tokens.take(), opcode == "fcmp")?;
                let (left, right) = self.pair(tokens)?;
                let ty = layout.vector(left.ty.lanes, layout.integer(1));
                (Operation::Compare(predicate, flags, left, right), ty)
            }
            "fneg" | "freeze" => {
                let value = self.typed(tokens)?;
                let ty = value.ty.clone();
                (if opcode == "fneg" { Operation::Negate(value) } else { Operation::Freeze(value) }, ty)
            }
            "select" => {
                let (condition, yes, no) = (self.typed(tokens)?, self.typed(tokens)?, self.typed(tokens)?);
                let ty = yes.ty.clone();
                (Operation::Select(condition, yes, no), ty)
            }
            "extractvalue" => {
                let aggregate = self.typed(tokens)?;
                let (lane, ty) = member_path(tokens, &aggregate.ty)?;
                (Operation::Copy(Value { first: aggregate.first + lane, ty: ty.clone() }), ty)
            }
            "insertvalue" => {
                let (aggregate, member) = (self.typed(tokens)?, self.typed(tokens)?);
                let (lane, ty) = (member_path(tokens, &aggregate.ty)?.0, aggregate.ty.clone());
                (Operation::InsertValue { aggregate, member, lane }, ty)
            }
            "extractelement" => {
                let (vector, index) = (self.typed(tokens)?, self.typed(tokens)?);
                let ty = vector.ty.member(0)?.1;
                (Operation::ExtractElement { vector, index }, ty)
            }
            "insertelement" => {
                let (vector, element, index) = (self.typed(tokens)?, self.typed(tokens)?, self.typed(tokens)?);
                let ty = vector.ty.clone();
                (Operation::InsertElement { vector, element, index }, ty)
            }
            "shufflevector" => {
                let (left, right, picks) = (self.typed(tokens)?, self.typed(tokens)?, self.typed(tokens)?);
                let ty = layout.vector(picks.ty.lanes, left.ty.member(0)?.1);
                (Operation::Shuffle(left, right, picks), ty)
            }
            "getelementptr" => {
                let (source, base) = (self.scope.ty(tokens)?, tokens.expect(",").and_then(|()| self.typed(tokens))?);
                let (steps, lanes) = self.steps(source, tokens)?;
                let ty = if lanes > base.ty.lanes { layout.vector(lanes, base.ty.clone()) } else { base.ty.clone() };
                (Operation::Offset { base, flags, steps }, ty)
            }
            "alloca" => self.alloca(tokens)?,
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.access(opcode, tokens)?,
            "call" | "tail" | "musttail" | "notail" => self.call(tokens)?,
            "br" if tokens.peek() == "label" => (Operation::Jump(self.label(tokens)), Type::void()),
            "br" => {
                let (value, taken, default) = (self.typed(tokens)?, self.label(tokens), self.label(tokens));
                (Operation::Switch { value, cases: vec![(Some(1), taken)], default }, Type::void())
            }
            "ret" if tokens.eat("void") => (Operation::Return(None), Type::void()),
            "ret" => (Operation::Return(Some(self.typed(tokens)?)), Type::void()),
            "unreachable" => (Operation::Unreachable, Type::void()),
            "fence" => (Operation::Fence, Type::void()),
            _ => bail!("the instruction {opcode} is not simulated"),
        })
    }

    /// The indices of a `getelementptr`, and the most lanes that any has.
    fn steps(&mut self, source: Rc<Type>, tokens: &mut Tokens<'a>) -> Result<(Vec<Step>, usize)> {
        let (mut indexed, mut steps, mut lanes) = (Type::array(0, source), Vec::new(), 1);
        while !tokens.peek().is_empty() && !tokens.peek().starts_with('!') {
            let index = self.typed(tokens)?;
            lanes = lanes.max(index.ty.lanes);
            indexed = if let Kind::Struct(members) = &indexed.kind {
                let member = self.function.registers[index.first].and_then(|index| members.get(index as usize));
                let (offset, member) = member.context("no such member")?;
                steps.push(Step::Bytes(*offset));
                member.clone()
            } else {
                let element = indexed.member(0)?.1;
                steps.push(Step::Scaled(index, element.stride()));
                element
            };
        }
        Ok((steps, lanes))
    }

    fn alloca(&mut self, tokens: &mut Tokens<'a>) -> Result<(Operation, Rc<Type>)> {
        let ty = self.scope.ty(tokens)?;
        let count = (tokens.eat(",") && tokens.peek().starts_with('i')).then(|| self.typed(tokens)).transpose()?;
        let align = tokens.later_align()?.unwrap_or(ty.align);
        tokens.seek("addrspace");
        Ok((
            Operation::Alloca { stride: ty.stride(), count, align },
            self.scope.layout.pointer(tokens.address_space()?),
        ))
    }

    fn access(&mut self, opcode: &str, tokens: &mut Tokens<'a>) -> Result<(Operation, Rc<Type>)> {
        let atomic = tokens.eat("atomic") || !matches!(opcode, "load" | "store");
        tokens.eat("weak");
        let (volatile, align) = (tokens.eat("volatile"), tokens.later_align()?);
        let access = |pointer, ty: &Type| Access { pointer, align: align.unwrap_or(ty.align), volatile, atomic };
        Ok(match opcode {
            "load" => {
                let ty = self.scope.ty(tokens)?;
                tokens.expect(",")?;
                (Operation::Load(access(self.typed(tokens)?, &ty)), ty)
            }
            "store" => {
                let value = self.typed(tokens)?;
                (Operation::Store(access(self.typed(tokens)?, &value.ty), value), Type::void())
            }
            "atomicrmw" => {
                let (name, pointer, value) = (tokens.take(), self.typed(tokens)?, self.typed(tokens)?);
                let ty = value.ty.clone();
                (Operation::Update(access(pointer, &ty), name.into(), value), ty)
            }
            _ => {
                let (pointer, expected, new) = (self.typed(tokens)?, self.typed(tokens)?, self.typed(tokens)?);
                let ty = Type::record(vec![new.ty.clone(), self.scope.layout.integer(1)], false);
                (Operation::CompareExchange { access: access(pointer, &new.ty), expected, new }, ty)
            }
        })
    }

    fn call(&mut self, tokens: &mut Tokens<'a>) -> Result<(Operation, Rc<Type>)> {
        let ty = self.scope.type_after_keywords(tokens)?;
        let callee = match tokens.peek() {
            "asm" => {
                ensure!(tokens.seek("\"\""), "inline assembly is not simulated unless it is empty");
                tokens.seek("(");
                Callee::Builtin("asm".into())
            }
            name if name.starts_with('@') && !self.scope.addresses.contains_key(name) => {
                Callee::Builtin(tokens.take()[1..].into())
            }
            _ => Callee::Pointer(self.operand(tokens, self.scope.layout.pointer(0))?),
        };
        tokens.expect("(")?;
        let arguments = list(tokens, ")", |tokens| self.argument(tokens))?;
        if matches!(&callee, Callee::Builtin(name) if name.contains(".lifetime.start")) {
            self.function.marked_allocas.extend(arguments.last().map(|object| object.value.first));
        }
        Ok((Operation::Call(callee, arguments), ty))
    }
}

/// Follows the indices of an `extractvalue` or `insertvalue` to the member's first lane and type.
fn member_path(tokens: &mut Tokens, aggregate: &Rc<Type>) -> Result<(usize, Rc<Type>)> {
    let (mut lane, mut ty) = (0, aggregate.clone());
    while let Ok(index) = tokens.number() {
        let (first, member) = ty.member(index)?;
        (lane, ty) = (lane + first, member);
        tokens.eat(",");
    }
    Ok((lane, ty))
}
