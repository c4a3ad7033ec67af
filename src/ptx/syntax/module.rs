//! Parses what stands outside functions' bodies.

use super::tokens::{Tokens, integer, is_name};
use super::{Directive, Function, Module, Space, Type, Variable, body};
use crate::Error;

/// One name of a declaration.
pub struct Declared<'a> {
    pub variable: Variable<'a>,
    pub ty: Option<Type>,
    /// The 8 of `%r<8>`.
    pub count: Option<u64>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let tokens = &mut Tokens::new(text)?;
        let mut module = Self { text, address_bits: 32, ..Self::default() };
        tokens.expect(".version")?;
        let version = tokens.next.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        module.version = version.ok_or_else(|| tokens.expected("a version such as 8.0"))?;
        tokens.take()?;
        if tokens.next != ".target" {
            return Err(tokens.expected("`.target`"));
        }
        while !tokens.next.is_empty() {
            module.item(tokens)?;
        }
        Ok(module)
    }

    fn item(&mut self, tokens: &mut Tokens<'a>) -> Result<(), Error> {
        let start = tokens.position();
        if tokens.accept(".target")? {
            loop {
                match tokens.name()? {
                    "debug" => self.is_debug = true,
                    name if name.starts_with("sm_") || name.starts_with("compute_") => self.target = name,
                    _ => {}
                }
                if !tokens.accept(",")? {
                    return if self.target.is_empty() { Err(tokens.expected("a processor")) } else { Ok(()) };
                }
            }
        } else if tokens.accept(".address_size")? {
            self.address_bits = tokens.number()?;
        } else if tokens.accept(".file")? {
            let number = tokens.number()?;
            while tokens.next.starts_with('"') {
                let quoted = tokens.take()?;
                self.files.insert(number, &quoted[1..quoted.len() - 1]);
            }
            while tokens.accept(",")? {
                tokens.number()?;
            }
        } else if tokens.accept(".section")? {
            tokens.skip_past("}", drop)?;
        } else if tokens.accept(".pragma")? {
            tokens.skip_past(";", drop)?;
        } else if tokens.accept(".alias")? {
            tokens.skip_past(";", |name| self.initializers.push(name))?;
        } else if !tokens.accept(";")? {
            let linkage = if is_linkage(tokens.next) { tokens.take()? } else { "" };
            if tokens.next == ".entry" || tokens.next == ".func" {
                self.functions.push(function(tokens, start, linkage)?);
            } else {
                for Declared { variable, .. } in declaration(tokens, &mut self.initializers)? {
                    self.variables.push(Variable { is_extern: linkage == ".extern", ..variable });
                }
            }
        }
        Ok(())
    }
}

pub fn is_linkage(token: &str) -> bool {
    matches!(token, ".visible" | ".extern" | ".weak" | ".common")
}

fn function<'a>(tokens: &mut Tokens<'a>, start: usize, linkage: &str) -> Result<Function<'a>, Error> {
    let (is_kernel, is_weak) = (tokens.take()? == ".entry", linkage == ".weak");
    let mut function = Function { is_kernel, is_weak, is_visible: !linkage.is_empty(), ..Function::default() };
    if tokens.accept(".attribute")? {
        skip_parentheses(tokens)?;
    }
    let mut declared = parameters(tokens)?;
    function.results = 0..declared.len();
    function.name = tokens.name()?;
    declared.extend(parameters(tokens)?);
    function.parameters = function.results.end..declared.len();
    while tokens.next.starts_with('.') && !is_linkage(tokens.next) && !matches!(tokens.next, ".entry" | ".func") {
        let (start, name, mut values) = (tokens.position(), tokens.take()?, Vec::new());
        if name == ".pragma" {
            tokens.skip_past(";", drop)?;
        }
        while integer(tokens.next).is_some() {
            values.push(tokens.number()?);
            tokens.accept(",")?;
        }
        function.directives.push(Directive { name, values, text: tokens.since(start) });
    }
    if tokens.next == "{" {
        body::parse(tokens, &mut function, declared)?;
    } else if !tokens.accept(";")? && linkage != ".extern" {
        return Err(tokens.expected("a function's body"));
    }
    function.text = tokens.since(start);
    Ok(function)
}

fn parameters<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<Declared<'a>>, Error> {
    let mut declared = Vec::new();
    if tokens.accept("(")? {
        while !tokens.accept(")")? {
            if !declared.is_empty() {
                tokens.expect(",")?;
            }
            let shape = Shape::parse(tokens)?;
            declared.push(shape.declarator(tokens)?);
        }
    }
    Ok(declared)
}

fn skip_parentheses(tokens: &mut Tokens) -> Result<(), Error> {
    tokens.expect("(")?;
    let mut open = 1_usize;
    while open > 0 {
        tokens.skip_past(")", |token| open += usize::from(token == "("))?;
        open -= 1;
    }
    Ok(())
}

/// A declaration with its semicolon. The names in its initialisers are added to `mentioned`.
pub fn declaration<'a>(tokens: &mut Tokens<'a>, mentioned: &mut Vec<&'a str>) -> Result<Vec<Declared<'a>>, Error> {
    let (start, shape, mut declared) = (tokens.position(), Shape::parse(tokens)?, Vec::new());
    loop {
        declared.push(shape.declarator(tokens)?);
        if tokens.accept("=")? {
            let mut depth = 0_usize;
            while !matches!(tokens.next, ";" | "") && (depth > 0 || tokens.next != ",") {
                match tokens.take()? {
                    "{" => depth += 1,
                    "}" => depth = depth.saturating_sub(1),
                    name if is_name(name) => mentioned.push(name),
                    _ => {}
                }
            }
        }
        if !tokens.accept(",")? {
            break;
        }
    }
    tokens.expect(";")?;
    declared[0].variable.declaration = Some(tokens.since(start));
    Ok(declared)
}

/// What a declaration says before its names.
struct Shape {
    space: Space,
    ty: Option<Type>,
    lanes: u64,
    alignment: Option<u64>,
}

impl Shape {
    fn parse(tokens: &mut Tokens) -> Result<Self, Error> {
        let space = tokens.next.strip_prefix('.').and_then(Space::named);
        let space = space.ok_or_else(|| tokens.expected("a declaration"))?;
        tokens.take()?;
        let (mut shape, mut is_pointer) = (Self { space, ty: None, lanes: 1, alignment: None }, false);
        while tokens.next.starts_with('.') {
            match &tokens.take()?[1..] {
                "ptr" => is_pointer = true,
                // This one is of what the parameter points to.
                "align" if is_pointer => drop(tokens.number()?),
                "align" => shape.alignment = Some(tokens.number()?),
                "attribute" => skip_parentheses(tokens)?,
                "v2" => shape.lanes = 2,
                "v4" => shape.lanes = 4,
                "v8" => shape.lanes = 8,
                other => shape.ty = shape.ty.or(Type::named(other)),
            }
        }
        Ok(shape)
    }

    fn declarator<'a>(&self, tokens: &mut Tokens<'a>) -> Result<Declared<'a>, Error> {
        let (name, mut count) = (tokens.name()?, None);
        if tokens.accept("<")? {
            count = Some(tokens.number()?);
            tokens.expect(">")?;
        }
        let element = self.ty.map_or(8, |ty| u64::from(ty.bytes())) * self.lanes;
        let mut bytes = Some(element);
        while tokens.accept("[")? {
            let length = if tokens.next == "]" { None } else { Some(tokens.number()?) };
            bytes = bytes.zip(length).map(|(bytes, length)| bytes.saturating_mul(length));
            tokens.expect("]")?;
        }
        let alignment = self.alignment.unwrap_or(element).max(1);
        let variable = Variable { name, space: self.space, bytes, alignment, is_extern: false, declaration: None };
        Ok(Declared { variable, ty: if self.lanes == 1 { self.ty } else { None }, count })
    }
}
