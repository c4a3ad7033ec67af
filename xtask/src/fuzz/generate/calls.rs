//! Functions that take, copy and return pointers.

use super::Generator;
use super::code::Code;
use super::pointers::{Need, Pointer};
use crate::fuzz::platform::{GLOBAL, SHARED};

/// What every function is handed, so that it can make values and results of its own.
pub const CONTEXT: &str = "ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %uniform";

/// A function of the context, the hash, a depth of recursion and a pointer, which returns the new hash.
#[derive(Clone)]
struct Helper {
    symbol: String,
    /// What holds of the pointer at every call.
    parameter: Pointer,
    by_value: bool,
}

impl Helper {
    fn pointer(&self, name: &str) -> String {
        let Pointer { after, align, .. } = self.parameter;
        let ty = if after % 4 == 0 { format!("[{} x i32]", after / 4) } else { format!("[{after} x i8]") };
        let copy = if self.by_value { format!(" byval({ty}) align {align}") } else { String::new() };
        format!("{}{copy} {name}", self.parameter.ty())
    }
}

impl Generator<'_> {
    /// Defines a function; `body` ends with its return.
    pub(super) fn function(&mut self, result: &str, signature: &str, hash: &str, body: impl FnOnce(&mut Self)) {
        let linkage = self.one_of(&["internal", "internal", "internal", "dso_local"]);
        let inlining = self.one_of(&["noinline", "noinline", "alwaysinline", ""]);
        let header = format!("{linkage} {} {result} {signature} {inlining}", self.platform.function_convention);
        self.function_as(&header, hash, body);
    }

    pub(super) fn function_as(&mut self, header: &str, hash: &str, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.code, Code::starting_with(hash));
        self.nested(body);
        self.program.definitions += &std::mem::replace(&mut self.code, outer).finish(header, "");
    }

    pub(super) fn call(&mut self) -> Option<()> {
        let (by_value, recursive) = (self.chance(25), self.chance(15) && !self.is_spirv());
        let need = Need { bytes: self.random.u64(1..=20), align: 1, writes: !by_value && self.chance(60) };
        let first = self.pointer(need)?;
        let needs_generic = recursive || by_value && first.space == SHARED;
        let first = if needs_generic { self.in_space(&first, self.platform.generic) } else { first };
        let arguments = match self.optional(|g| g.chance(40).then(|| g.pointer(need))?) {
            Some(second) => self.alike(&first, &second).to_vec(),
            None => vec![first],
        };
        let mut parameter = arguments[0].or(&arguments[arguments.len() - 1]).named("%given".into());
        (parameter.before, parameter.writable) = (0, need.writes);
        if by_value {
            parameter.after = need.bytes;
        }
        if by_value || recursive {
            parameter.segment = None;
        }
        let helper = Helper { symbol: self.symbol("helper"), parameter, by_value };
        self.define_helper(&helper, recursive);
        let mut callee = format!("@{}", helper.symbol);
        if let Some(other) = self.optional(|g| g.alternative(&helper)) {
            let other = format!("@{other}");
            callee = if self.chance(50) { self.either("ptr", &callee, &other) } else { self.in_table(&callee, &other) };
        }
        for argument in &arguments {
            let depth = if recursive { self.number(0..=2) } else { "0".into() };
            self.call_helper(&helper, &callee, &depth, argument);
        }
        Some(())
    }

    /// One of two functions, read from a constant table.
    fn in_table(&mut self, first: &str, second: &str) -> String {
        let (table, index) = (self.symbol("functions"), self.number(0..=1));
        self.program.definitions +=
            &format!("@{table} = internal addrspace({GLOBAL}) constant [2 x ptr] [ptr {first}, ptr {second}]\n");
        let entry = define!(self, "getelementptr inbounds ptr, ptr addrspace({GLOBAL}) @{table}, i32 {index}");
        define!(self, "load ptr, ptr addrspace({GLOBAL}) {entry}")
    }

    /// A second function of the same type, for an indirect call.
    fn alternative(&mut self, helper: &Helper) -> Option<String> {
        (self.chance(10) && !self.is_spirv()).then(|| {
            let other = Helper { symbol: self.symbol("helper"), ..helper.clone() };
            self.define_helper(&other, false);
            other.symbol
        })
    }

    fn call_helper(&mut self, helper: &Helper, callee: &str, depth: &str, argument: &Pointer) {
        let (convention, pointer) = (self.platform.function_convention, helper.pointer(&argument.name));
        self.code.hash =
            define!(self, "call {convention} i32 {callee}({CONTEXT}, i32 {}, i32 {depth}, {pointer})", self.code.hash);
    }

    fn define_helper(&mut self, helper: &Helper, recursive: bool) {
        let signature = format!("@{}({CONTEXT}, i32 %hash, i32 %depth, {})", helper.symbol, helper.pointer("%given"));
        self.function("i32", &signature, "%hash", |g| {
            let given = Pointer { writable: helper.parameter.writable || helper.by_value, ..helper.parameter.clone() };
            // The repair cannot follow a copy's address out of the function, so it must leave in the generic space.
            let is_foreign_copy = helper.by_value && given.space == GLOBAL;
            let region = g.in_space(&given, if is_foreign_copy { g.platform.generic } else { given.space });
            g.code.regions.push(region);
            let objects = g.random.u32(0..2);
            g.with_objects(objects, |g| {
                g.statements(1..=3);
                g.optional(|g| recursive.then(|| g.recurse(helper)));
                g.statements(0..=1);
            });
            g.optional(|g| helper.by_value.then(|| g.read_out(&given)));
            put!(g, "ret i32 {}", g.code.hash);
        });
    }

    /// The inner call gets the same pointer or one into this call's own object.
    fn recurse(&mut self, helper: &Helper) {
        let Pointer { after, align, writable, space, .. } = helper.parameter;
        let deeper = define!(self, "icmp ne i32 %depth, 0");
        self.when(&deeper, |g| {
            if let Some(argument) = g.pointer(Need { bytes: after, align, writes: writable }) {
                let (argument, depth) = (g.in_space(&argument, space), define!(g, "sub i32 %depth, 1"));
                g.call_helper(helper, &format!("@{}", helper.symbol), &depth, &argument);
            }
        });
    }

    /// A function returns a pointer into what it was given.
    pub(super) fn through_call(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let (symbol, ty, convention) = (self.symbol("place"), pointer.ty(), self.platform.function_convention);
        let (stride, mut returned) = (pointer.align.min(4), pointer.clone());
        self.function(&ty, &format!("@{symbol}({CONTEXT}, {ty} %given)"), "%uniform", |g| {
            returned = g.advance(&pointer.named("%given".into()), pointer.room(stride, need.bytes), stride);
            put!(g, "ret {returned}");
        });
        Some(returned.named(define!(self, "call {convention} {ty} @{symbol}({CONTEXT}, {pointer})")))
    }
}
