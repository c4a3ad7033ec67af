//! A PTX module, as slices of its text. Instructions are read by their shape alone, so unknown ones parse too, and a
//! rewrite replaces only the slices that it means to.

mod body;
mod module;
mod tokens;

use scratch_planner::report::Location;
use std::collections::BTreeMap;
use std::ops::Range;

/// What makes a module of a function's text, so that it can be read again.
pub(crate) const BARE_HEADER: &str = ".version 8.0\n.target sm_75\n";

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

#[derive(Debug, Default)]
pub struct Module<'a> {
    pub text: &'a str,
    /// The PTX ISA's major and minor version.
    pub version: (u32, u32),
    /// The processor that `.target` names.
    pub target: &'a str,
    /// Whether `.target` says `debug`, as under `nvcc -G`.
    pub is_debug: bool,
    pub address_bits: u64,
    pub variables: Vec<Variable<'a>>,
    /// Definitions and declarations, in their order.
    pub functions: Vec<Function<'a>>,
    /// The names that initialisers mention.
    pub initializers: Vec<&'a str>,
    /// By the number that `.loc` uses.
    pub files: BTreeMap<u64, &'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
}

impl Space {
    /// From a modifier without its dot, such as `shared::cta`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Register,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            "local" => Self::Local,
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "global" | "tex" => Self::Global,
            "const" => Self::Constant,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    /// From a modifier without its dot, such as `u32`.
    pub fn named(name: &str) -> Option<Self> {
        let (kind, size) = match name.as_bytes() {
            b"pred" => return Some(Self { kind: Kind::Predicate, bits: 1 }),
            [b'b', b'f', size @ ..] | [b'f', size @ ..] => (Kind::Float, size),
            [b'b', size @ ..] => (Kind::Bits, size),
            [b'u', size @ ..] => (Kind::Unsigned, size),
            [b's', size @ ..] => (Kind::Signed, size),
            _ => return None,
        };
        let bits = match size {
            b"8" => 8,
            b"16" => 16,
            b"32" => 32,
            b"16x2" if kind == Kind::Float => 32,
            b"64" => 64,
            b"128" => 128,
            _ => return None,
        };
        Some(Self { kind, bits })
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Bits | Kind::Unsigned | Kind::Signed)
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }
}

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    /// Absent for an array of no stated length, such as dynamic shared memory.
    pub bytes: Option<u64>,
    pub alignment: u64,
    pub is_extern: bool,
    /// The whole declaration. Of several variables in one, only the first has it.
    pub declaration: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Function<'a> {
    pub name: &'a str,
    /// From its linkage to its last brace or semicolon.
    pub text: &'a str,
    pub is_kernel: bool,
    /// Whether other modules can call it.
    pub is_visible: bool,
    /// Whether the linker may take another module's definition.
    pub is_weak: bool,
    /// Such as `.maxntid`.
    pub directives: Vec<Directive<'a>>,
    /// With its braces; empty for a declaration.
    pub body: &'a str,
    /// Its results, then its parameters, then what the body declares.
    pub variables: Vec<Variable<'a>>,
    pub results: Range<usize>,
    pub parameters: Range<usize>,
    /// Only those that are used.
    pub registers: Vec<Register<'a>>,
    pub instructions: Vec<Instruction<'a>>,
    pub labels: Vec<Label<'a>>,
    /// The body from where its opening declarations end, without the last brace.
    pub code: &'a str,
    /// Whether `code` declares something that a copy of it could not declare again.
    pub declares_late: bool,
    /// Whether it has an `alloca`.
    pub allocates: bool,
    /// Every token of the body that defines or names a label.
    pub label_tokens: Vec<&'a str>,
    /// The module's variables and functions that the body names, and the special registers that it reads.
    pub symbols: Vec<&'a str>,
}

#[derive(Debug)]
pub struct Directive<'a> {
    pub name: &'a str,
    pub values: Vec<u64>,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug)]
pub struct Register<'a> {
    pub name: &'a str,
    /// Absent for a vector, and for a type that is not known here.
    pub ty: Option<Type>,
}

#[derive(Debug)]
pub struct Label<'a> {
    pub name: &'a str,
    /// The instruction that follows it.
    pub position: usize,
    /// The labels that it lists, if it names a `.branchtargets`.
    pub targets: Vec<usize>,
}

/// What a `.loc` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    pub file: u32,
    /// Zero if unknown.
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct Instruction<'a> {
    /// From its guard to its semicolon.
    pub text: &'a str,
    /// The predicate register, and the value for which the instruction runs.
    pub guard: Option<(usize, bool)>,
    /// With its modifiers, as `ld.local.u32`.
    pub opcode: &'a str,
    /// Without them.
    pub name: &'a str,
    /// The last modifier that is a type.
    pub ty: Option<Type>,
    pub operands: Vec<Operand<'a>>,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    pub term: Term<'a>,
}

#[derive(Clone, Debug)]
pub enum Term<'a> {
    Register(usize),
    Integer(i64),
    /// The bits of a literal such as `0f3F800000`, and how many there are.
    Float(u64, u32),
    /// One of the function's variables.
    Variable(usize),
    Label(usize),
    /// A variable or function of the module, a special register, or `_`.
    Symbol(&'a str),
    /// `[base+offset]`
    Address(Box<Operand<'a>>, i64),
    /// `name+offset`
    Sum(Box<Operand<'a>>, i64),
    /// `{a, b}`, `(a, b)` or `p|q`
    List(Vec<Operand<'a>>),
    /// Anything else, with the names in it.
    Other(Vec<Operand<'a>>),
}

impl Module<'_> {
    pub fn location(&self, Loc { file, line, column }: Loc) -> Option<Location> {
        let file = self.files.get(&file.into()).filter(|_| line > 0)?.replace("\\\\", "\\");
        Some(Location { file, directory: String::new(), line, column })
    }
}

impl<'a> Operand<'a> {
    /// Calls `visit` on each operand within this one that has no parts.
    pub fn each_leaf<'b>(&'b self, visit: &mut impl FnMut(&'b Operand<'a>)) {
        match &self.term {
            Term::Address(base, _) | Term::Sum(base, _) => base.each_leaf(visit),
            Term::List(parts) | Term::Other(parts) => parts.iter().for_each(|part| part.each_leaf(visit)),
            _ => visit(self),
        }
    }

    /// The elements of a list, or else the operand itself.
    pub fn elements(&self) -> &[Self] {
        if let Term::List(parts) = &self.term { parts } else { std::slice::from_ref(self) }
    }

    pub fn register(&self) -> Option<usize> {
        if let Term::Register(register) = self.term { Some(register) } else { None }
    }
}

impl<'a> Instruction<'a> {
    pub fn modifiers(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.opcode.get(self.name.len() + 1..).unwrap_or_default().split('.').map(str::trim_end)
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers().any(|own| own == modifier)
    }

    /// The state space that it names; without one, an address is generic.
    pub fn space(&self) -> Option<Space> {
        self.modifiers().find_map(Space::named)
    }

    /// A call's results, callee and arguments.
    pub fn call(&self) -> Option<(&[Operand<'a>], &Operand<'a>, &[Operand<'a>])> {
        if self.name != "call" {
            return None;
        }
        let list =
            |at: usize| self.operands.get(at).filter(|it| matches!(it.term, Term::List(_))).map(Operand::elements);
        let callee = usize::from(list(0).is_some());
        Some((list(0).unwrap_or_default(), self.operands.get(callee)?, list(callee + 1).unwrap_or_default()))
    }
}

impl<'a> Function<'a> {
    pub fn is_defined(&self) -> bool {
        !self.body.is_empty()
    }

    pub fn directive(&self, name: &str) -> Option<&Directive<'a>> {
        self.directives.iter().find(|directive| directive.name == name)
    }

    /// The most threads that a block may have, if the kernel says.
    pub fn launch_bound(&self) -> Option<u64> {
        let sizes = self.directive(".reqntid").or(self.directive(".maxntid"))?;
        Some(sizes.values.iter().copied().fold(1, u64::saturating_mul))
    }

    /// Whether it has local variables, or allocates any.
    pub fn has_frame(&self) -> bool {
        self.variables_in(Space::Local).next().is_some() || self.allocates
    }

    pub fn variables_in(&self, space: Space) -> impl Iterator<Item = &Variable<'a>> {
        self.variables.iter().filter(move |variable| variable.space == space)
    }
}
