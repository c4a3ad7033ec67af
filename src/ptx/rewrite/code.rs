//! New instructions, the registers that they need, and the splicing of text.

use crate::syntax::span;
use std::fmt::Write;
use std::ops::Range;

/// Appends one instruction.
macro_rules! put {
    ($code:expr, $($text:tt)*) => { $code.put(format_args!($($text)*)) };
}

/// Appends an instruction whose result is a new 32-bit register, and gives that register.
macro_rules! compute {
    ($code:expr, $opcode:literal, $($operands:tt)*) => {{
        let result = $code.register("r");
        $code.put(format_args!("{} {result}, {}", $opcode, format_args!($($operands)*)));
        result
    }};
}

pub(super) use {compute, put};

#[derive(Default)]
pub struct Code {
    text: String,
    /// Registers and labels made so far.
    names: u32,
}

impl Code {
    pub fn put(&mut self, instruction: std::fmt::Arguments) {
        write!(self.text, "{instruction};\n\t").expect("a string takes any text");
    }

    pub fn label(&mut self, label: &str) {
        write!(self.text, "{label}:\n\t").expect("a string takes any text");
    }

    /// A new register: `p` for a predicate, `r` for 32 bits or `d` for 64.
    pub fn register(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("%scratch_{kind}{}", self.names)
    }

    pub fn new_label(&mut self) -> String {
        self.names += 1;
        format!("$scratch_L{}", self.names)
    }

    /// A new predicate, for a comparison such as `lt.u32`.
    pub fn test(&mut self, comparison: &str, left: &str, right: impl std::fmt::Display) -> String {
        let predicate = self.register("p");
        put!(self, "setp.{comparison} {predicate}, {left}, {right}");
        predicate
    }

    /// What has been appended since the last time.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn declarations(&self) -> String {
        let declare = |(ty, kind)| format!(".reg .{ty} %scratch_{kind}<{}>;\n\t", self.names + 1);
        [("pred", "p"), ("b32", "r"), ("b64", "d")].map(declare).concat()
    }
}

/// Replacements for parts of a text, which must not overlap.
pub struct Edits<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    /// Does nothing if `part` is a slice of the module that lies outside this text.
    pub fn replace(&mut self, part: &str, with: impl Into<String>) {
        let (own, other) = (self.text.as_bytes().as_ptr_range(), part.as_bytes().as_ptr_range());
        if own.start <= other.start && other.end <= own.end {
            self.edits.push((span(self.text, part), with.into()));
        }
    }

    pub fn insert_before(&mut self, part: &str, text: impl Into<String>) {
        self.replace(&part[..0], text);
    }

    /// Also before anything else that has been inserted there.
    pub fn insert_foremost(&mut self, part: &str, text: String) {
        self.insert_before(part, text);
        self.edits.rotate_right(1);
    }

    pub fn insert_after(&mut self, part: &str, text: impl Into<String>) {
        self.replace(&part[part.len()..], text);
    }

    pub fn apply(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut done) = (String::with_capacity(self.text.len()), 0);
        for (range, text) in self.edits {
            result.extend([&self.text[done..range.start], &text]);
            done = range.end;
        }
        result + &self.text[done..]
    }
}
