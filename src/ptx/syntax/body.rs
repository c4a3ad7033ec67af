//! Parses a function's body, and resolves each name by the braces around it.

use super::module::{Declared, declaration, is_linkage};
use super::tokens::{Tokens, integer, is_name};
use super::{Function, Instruction, Label, Loc, Operand, Register, Space, Term, Type, Variable};
use crate::Error;
use rustc_hash::FxHashMap;

/// Bounds the work of looking a name up. Compilers nest two or three deep.
const DEEPEST_SCOPE: usize = 64;

#[derive(Default)]
struct Scope<'a> {
    names: FxHashMap<&'a str, Term<'a>>,
    /// Registers that are declared and not yet used.
    registers: FxHashMap<&'a str, Option<Type>>,
    /// `%r<8>`, by its `%r`.
    families: FxHashMap<&'a str, (Option<Type>, u64)>,
    labels: FxHashMap<&'a str, usize>,
    /// Names that may turn out to be labels.
    unresolved: Vec<(&'a str, Mention)>,
}

#[derive(Clone, Copy)]
enum Mention {
    Operand { instruction: usize, operand: usize },
    Target { list: usize },
}

struct Parser<'a, 'b> {
    tokens: &'b mut Tokens<'a>,
    function: &'b mut Function<'a>,
    scopes: Vec<Scope<'a>>,
    loc: Loc,
    /// The tokens of the operand being read.
    words: Vec<&'a str>,
    /// Where the code starts, once it has.
    code: Option<usize>,
}

pub fn parse<'a>(tokens: &mut Tokens<'a>, function: &mut Function<'a>, given: Vec<Declared<'a>>) -> Result<(), Error> {
    let start = tokens.position();
    tokens.expect("{")?;
    let scopes = vec![Scope::default()];
    let mut parser = Parser { tokens, function, scopes, loc: Loc::default(), words: Vec::new(), code: None };
    for declared in given {
        let variable = declared.variable.clone();
        parser.declare(declared, false);
        // Keeps `results` and `parameters` in step with `variables`.
        parser.function.variables.extend((variable.space == Space::Register).then_some(variable));
    }
    while !parser.scopes.is_empty() {
        parser.statement()?;
    }
    let code = parser.code.unwrap_or(start + 1);
    function.body = tokens.since(start);
    function.code = &function.body[code - start..function.body.len() - 1];
    function.symbols.sort_unstable();
    function.symbols.dedup();
    Ok(())
}

impl<'a> Parser<'a, '_> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("parsing stops when the last scope closes")
    }

    fn statement(&mut self) -> Result<(), Error> {
        let (start, first) = (self.tokens.position(), self.tokens.next);
        if is_linkage(first) || first.strip_prefix('.').and_then(Space::named).is_some() {
            let is_extern = is_linkage(first) && self.tokens.take()? == ".extern";
            for declared in declaration(self.tokens, &mut self.function.symbols)? {
                let is_repeatable = self.scopes.len() > 1
                    && matches!(declared.variable.space, Space::Register | Space::Parameter | Space::Local);
                self.function.declares_late |= self.code.is_some() && !is_repeatable;
                self.declare(declared, is_extern);
            }
            return Ok(());
        }
        if first == ".loc" {
            return self.location();
        }
        let before = self.tokens.taken;
        if first == "@" || is_name(first) {
            return self.instruction_or_label(start, before);
        }
        self.code.get_or_insert(before);
        match first {
            "{" if self.scopes.len() == DEEPEST_SCOPE => return Err(self.tokens.error("braces nest too deeply")),
            "{" => self.scopes.push(Scope::default()),
            "}" => self.close_scope()?,
            ";" => {}
            ".pragma" => return self.tokens.skip_past(";", drop),
            _ => return Err(self.tokens.expected("an instruction or `}`")),
        }
        self.tokens.take().map(drop)
    }

    fn declare(&mut self, Declared { variable, ty, count }: Declared<'a>, is_extern: bool) {
        let (name, index) = (variable.name, self.function.variables.len());
        if variable.space != Space::Register {
            self.function.variables.push(Variable { is_extern, ..variable });
            self.scope().names.insert(name, Term::Variable(index));
        } else if let Some(count) = count {
            self.scope().families.insert(name, (ty, count));
        } else {
            self.scope().registers.insert(name, ty);
        }
    }

    fn location(&mut self) -> Result<(), Error> {
        self.tokens.take()?;
        let mut number = || self.tokens.number().map(|number| u32::try_from(number).unwrap_or(0));
        self.loc = Loc { file: number()?, line: number()?, column: number()? };
        // `, function_name LABEL+1, inlined_at 1 2 3`
        while self.tokens.accept(",")? {
            if self.tokens.name()? == "function_name" {
                self.tokens.take()?;
                self.tokens.accept("+")?;
            }
            while integer(self.tokens.next).is_some() {
                self.tokens.take()?;
            }
        }
        Ok(())
    }

    fn close_scope(&mut self) -> Result<(), Error> {
        let scope = self.scopes.pop().unwrap_or_default();
        for (name, mention) in scope.unresolved {
            let function = &mut *self.function;
            if let Some(&label) = scope.labels.get(name) {
                function.label_tokens.push(name);
                match mention {
                    Mention::Operand { instruction, operand } => {
                        function.instructions[instruction].operands[operand].term = Term::Label(label);
                    }
                    Mention::Target { list } => function.labels[list].targets.push(label),
                }
            } else if let Some(outer) = self.scopes.last_mut() {
                outer.unresolved.push((name, mention));
            } else if let Mention::Operand { instruction, .. } = mention
                && function.instructions[instruction].name != "bra"
            {
                function.symbols.push(name);
            } else {
                return Err(self.tokens.error_at(name, format!("there is no label `{name}`")));
            }
        }
        Ok(())
    }

    fn label(&mut self, name: &'a str) -> Result<(), Error> {
        let list = self.function.labels.len();
        self.function.labels.push(Label { name, position: self.function.instructions.len(), targets: Vec::new() });
        self.function.label_tokens.push(name);
        if self.scope().labels.insert(name, list).is_some() {
            return Err(self.tokens.error_at(name, format!("the label `{name}` is defined twice")));
        }
        if self.tokens.accept(".branchtargets")? {
            let mut names = Vec::new();
            self.tokens.skip_past(";", |token| names.extend(is_name(token).then_some(token)))?;
            self.scope().unresolved.extend(names.into_iter().map(|name| (name, Mention::Target { list })));
        } else if matches!(self.tokens.next, ".callprototype" | ".calltargets") {
            self.tokens.skip_past(";", |token| self.function.symbols.extend(is_name(token).then_some(token)))?;
        }
        Ok(())
    }

    /// `before` is where the previous statement ends.
    fn instruction_or_label(&mut self, start: usize, before: usize) -> Result<(), Error> {
        self.code.get_or_insert(before);
        let mut guard = None;
        if self.tokens.accept("@")? {
            let (runs_if, name) = (!self.tokens.accept("!")?, self.tokens.name()?);
            let Some(Term::Register(register)) = self.look_up(name) else {
                return Err(self.tokens.error_at(name, format!("`{name}` is not a declared register")));
            };
            guard = Some((register, runs_if));
        }
        let (opcode_start, first) = (self.tokens.position(), self.tokens.name()?);
        if guard.is_none() && self.tokens.accept(":")? {
            return self.label(first);
        }
        while self.tokens.next.starts_with('.') {
            self.tokens.take()?;
        }
        let (opcode, mut operands) = (self.tokens.since(opcode_start), Vec::new());
        while !self.tokens.accept(";")? {
            if !operands.is_empty() {
                self.tokens.expect(",")?;
            }
            let operand = self.operand()?;
            if let Term::Symbol(name) = operand.term {
                let mention =
                    Mention::Operand { instruction: self.function.instructions.len(), operand: operands.len() };
                self.scope().unresolved.push((name, mention));
            } else {
                let symbols = &mut self.function.symbols;
                operand
                    .each_leaf(&mut |leaf| symbols.extend(matches!(leaf.term, Term::Symbol(_)).then_some(leaf.text)));
            }
            operands.push(operand);
        }
        let (text, name) = (self.tokens.since(start), first.split('.').next().unwrap_or(first));
        let mut instruction = Instruction { text, guard, opcode, name, ty: None, operands, loc: self.loc };
        instruction.ty = instruction.modifiers().rev().find_map(Type::named);
        self.function.allocates |= name == "alloca";
        self.function.instructions.push(instruction);
        Ok(())
    }

    fn operand(&mut self) -> Result<Operand<'a>, Error> {
        let (mut words, mut depth) = (std::mem::take(&mut self.words), 0_usize);
        words.clear();
        while depth > 0 || words.is_empty() || !matches!(self.tokens.next, "," | ";") {
            let is_word = |token: &&str| token.ends_with(|c: char| c.is_ascii_alphanumeric());
            let next = self.tokens.next;
            match next {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth > 0 => depth -= 1,
                "," if depth > 0 => {}
                "" | ";" | "," | ")" | "]" | "}" | "@" => {
                    return Err(self.tokens.expected("the rest of the instruction"));
                }
                _ if is_name(next) && is_word(&next) && words.last().is_some_and(is_word) => {
                    return Err(self.tokens.expected("`,` or `;`"));
                }
                _ => {}
            }
            words.push(self.tokens.take()?);
        }
        let operand = self.classify(&words, true);
        self.words = words;
        Ok(operand)
    }

    /// `words` is not empty.
    fn classify(&mut self, words: &[&'a str], is_outermost: bool) -> Operand<'a> {
        let term = match *words {
            [name] if is_name(name) => Some(self.name(name).term),
            [number] => integer(number).map(Term::Integer).or_else(|| float(number)),
            ["-", number] => integer(number).map(|number| Term::Integer(number.wrapping_neg())),
            ["[", base, ref rest @ .., "]"] if is_name(base) => {
                offset(rest).map(|offset| Term::Address(Box::new(self.name(base)), offset))
            }
            [first, "|", second] if is_name(first) && is_name(second) => {
                Some(Term::List(vec![self.name(first), self.name(second)]))
            }
            ["{", ref inner @ .., "}"] | ["(", ref inner @ .., ")"] if is_outermost => {
                let parts = inner.split(|&word| word == ",").filter(|part| !part.is_empty());
                Some(Term::List(parts.map(|part| self.classify(part, false)).collect()))
            }
            [base, ref rest @ ..] if is_name(base) => offset(rest).map(|by| Term::Sum(Box::new(self.name(base)), by)),
            _ => None,
        };
        let names = words.iter().filter(|word| is_name(word));
        let term = term.unwrap_or_else(|| Term::Other(names.map(|name| self.name(name)).collect()));
        Operand { text: self.tokens.between(words[0], words[words.len() - 1]), term }
    }

    fn name(&mut self, text: &'a str) -> Operand<'a> {
        let term = self.look_up(text).or_else(|| {
            // A part of a register, as in `v.x` or `%r1.b0`.
            let (whole, _) = text.split_once('.')?;
            Some(Term::Other(vec![Operand { text: whole, term: self.look_up(whole)? }]))
        });
        Operand { text, term: term.unwrap_or(Term::Symbol(text)) }
    }

    fn look_up(&mut self, name: &'a str) -> Option<Term<'a>> {
        for scope in self.scopes.iter_mut().rev() {
            if let Some(term) = scope.names.get(name) {
                return Some(term.clone());
            }
            // The family's own name may end in digits.
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
            let in_family = |split: usize| {
                let &(ty, count) = scope.families.get(&name[..split])?;
                (name[split..].parse::<u64>().ok()? < count).then_some(ty)
            };
            if let Some(ty) = (stem..name.len()).take(8).find_map(in_family).or_else(|| scope.registers.remove(name)) {
                let term = Term::Register(self.function.registers.len());
                self.function.registers.push(Register { name, ty });
                scope.names.insert(name, term.clone());
                return Some(term);
            }
        }
        None
    }
}

fn float(token: &str) -> Option<Term<'static>> {
    let width = match token.get(..2)? {
        "0f" | "0F" => 32,
        "0d" | "0D" => 64,
        _ => return None,
    };
    Some(Term::Float(u64::from_str_radix(&token[2..], 16).ok()?, width))
}

fn offset(words: &[&str]) -> Option<i64> {
    match *words {
        [] => Some(0),
        ["+", number] => integer(number),
        ["+", "-", number] | ["-", number] => integer(number).map(i64::wrapping_neg),
        _ => None,
    }
}
