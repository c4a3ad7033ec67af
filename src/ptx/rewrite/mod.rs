//! Carries a plan out on a function's text.
//!
//! All arithmetic on addresses stays as it is. Only the loads and stores change: each takes the frame's start off its
//! address, and goes to the home of that offset. What is left of the frame is declared anew, and if nothing is, a
//! constant stands for its start. The analysis has shown that nothing else depends on where the frame is.
//!
//! ```text
//! .local .b8 __local_depot0[64];        .shared .b8 $scratch_rows[8192];
//! mov.u64 %SPL, __local_depot0;         mov.u64 %SPL, 0;
//! add.u64 %rd1, %SPL, 0;                add.u64 %rd1, %SPL, 0;
//! add.s64 %rd3, %rd1, %rd2;             add.s64 %rd3, %rd1, %rd2;
//! st.local.u32 [%rd3], %r1;             st.shared.u32 [low(%rd3) * 128 + column], %r1;
//! ```

mod accesses;
mod code;
mod entry;
mod homes;
mod inline;
mod layout;
mod widen;
mod words;

pub use code::Edits;
pub use inline::inline;

use crate::analysis::opcodes::Transfer;
use crate::analysis::{Analysis, Update};
use crate::syntax::{Function, Instruction, Operand, Space, Term};
use accesses::{Accesses, Entry};
use code::{Code, compute, put};
use layout::{Home, Layout};
use rustc_hash::FxHashMap;
use scratch_planner::facts::Facts;
use scratch_planner::{Guard, Placement, Plan, WIDEST, WORD};
use std::collections::BTreeMap;
use std::ops::Range;

/// A register that every changed function sets, by which a second run knows it.
pub const MARK: &str = "%scratch_placed";
const ROWS: &str = "$scratch_rows";
/// Where a frame that is gone starts, if its addresses are compared with null or with each other.
const IMAGINARY_START: i64 = 1 << 24;

/// All that is to be done to one function.
pub struct Change<'a> {
    pub plan: &'a Plan,
    /// Directives such as `.maxnreg`, each to replace any of its name.
    pub directives: Vec<(&'static str, u32)>,
    pub shares_spills: bool,
    pub fuses_updates: bool,
    /// Whether the function may add so many bytes of shared memory, which are more than the plan's.
    pub can_pad: &'a dyn Fn(u32) -> bool,
    pub banks: u32,
    /// Differs between the functions of a module.
    pub number: usize,
}

/// The function's new text, after that of its tables; and the shared memory that it adds.
pub fn rewrite(function: &Function, analysis: &Analysis, change: &Change) -> (String, u32) {
    let mut edits = Edits::new(function.text);
    for &(name, value) in &change.directives {
        match function.directive(name) {
            Some(old) => edits.replace(old.text, format!("{name} {value}")),
            None => edits.insert_before(function.body, format!("{name} {value}\n")),
        }
    }
    let layout = &Layout::new(analysis, change.plan, change.can_pad);
    if change.plan.moves_anything() {
        Rewriter { function, analysis, change, layout, code: Code::default() }.run(&mut edits);
    }
    let pragma = if change.shares_spills { "\n\t.pragma \"enable_smem_spilling\";" } else { "" };
    edits.insert_foremost(function.code, format!("{pragma}\n\t.reg .pred {MARK};\n\tmov.pred {MARK}, 1;"));
    let text = edits.apply();
    let mut lanes =
        analysis.objects.accesses.iter().filter_map(|it| Transfer::of(&function.instructions[it.instruction]));
    let has_narrow_rows = layout.shared_bytes > 0 && lanes.any(|it| it.lane_bytes < WORD);
    (if has_narrow_rows { widen::widen(&text).unwrap_or(text) } else { text }, layout.shared_bytes)
}

struct Rewriter<'a> {
    function: &'a Function<'a>,
    analysis: &'a Analysis,
    change: &'a Change<'a>,
    layout: &'a Layout,
    code: Code,
}

/// Where the frame starts: some bytes before a local variable, or at a constant.
#[derive(Clone, Copy)]
enum Start<'a> {
    Before(&'a str, i64),
    Imaginary(i64),
}

impl Rewriter<'_> {
    fn run(&mut self, edits: &mut Edits) {
        let (function, frame, plan) = (self.function, &self.analysis.frame, self.change.plan);
        let name = function.variables_in(Space::Local).next().map_or("", |first| first.name);
        let kept = self.layout.kept(self.analysis).map(|kept| kept.start / frame.alignment * frame.alignment..kept.end);
        let declared = if plan.guard == Guard::None { kept.clone() } else { Some(0..frame.bytes) };
        let start = match declared.as_ref().filter(|_| kept.is_some()) {
            Some(declared) => Start::Before(name, declared.start),
            None => Start::Imaginary(if self.analysis.compares_addresses { IMAGINARY_START } else { 0 }),
        };

        let tables = self.tables(edits);
        let thread = (self.layout.shared_bytes > 0).then(|| entry::enter(&mut self.code, plan));
        let entry = &self.enter(self.layout, start, thread);
        let prologue = self.code.take();
        self.remove_declarations(edits);
        let accesses = Accesses { function, analysis: self.analysis, layout: self.layout, entry, tables: &tables };
        self.rewrite_instructions(edits, &accesses, start, plan);
        if plan.turns > 1 {
            entry::leave(&mut self.code, plan);
        }
        if plan.turns > 1 || plan.guard != Guard::None {
            put!(self.code, "ret");
        }
        let mut epilogue = self.code.take();
        if plan.guard != Guard::None {
            epilogue += &format!("{}:\n{{{}}}\n", entry::ORIGINAL, self.fallback(Start::Before(name, 0), &tables));
        }
        edits.insert_foremost(function.code, format!("\n\t{}{prologue}", self.declarations(name, declared)));
        edits.insert_after(function.code, epilogue);
    }

    fn declarations(&self, name: &str, local: Option<Range<i64>>) -> String {
        let (frame, mut text) = (&self.analysis.frame, self.code.declarations());
        text += &format!(".reg .b32 %scratch_i<{}>;\n\t", self.function.instructions.len() + 1);
        if let Some(local) = local {
            text += &format!(".local .align {} .b8 {name}[{}];\n\t", frame.alignment, local.end - local.start);
        }
        if self.layout.shared_bytes > 0 {
            text += &format!(".shared .align {WIDEST} .b8 {ROWS}[{}];\n\t", self.layout.shared_bytes);
        }
        let in_registers = self.layout.segments.iter().rfind(|it| matches!(it.home, Home::Registers | Home::Table(_)));
        text.extend(
            in_registers.map(|last| format!(".reg .b32 %scratch_w<{}>;\n\t", last.bytes.end / i64::from(WORD))),
        );
        text
    }

    fn remove_declarations(&self, edits: &mut Edits) {
        self.function.variables_in(Space::Local).filter_map(|it| it.declaration).for_each(|it| edits.replace(it, ""));
    }

    /// Declares the tables, and returns a name for each object.
    fn tables(&self, edits: &mut Edits) -> Vec<String> {
        let name = |object| format!("$scratch_table_{}_{object}", self.change.number);
        for segment in &self.layout.segments {
            let Home::Table(object) = segment.home else { continue };
            let mut bytes = vec![0; segment.bytes.start as usize % WIDEST as usize];
            bytes.extend(self.analysis.tables[object].iter().flat_map(|table| &table.contents));
            let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).to_string()).collect();
            let table =
                format!(".global .align {WIDEST} .u32 {}[{}] = {{{}}};\n", name(object), words.len(), words.join(", "));
            edits.insert_before(self.function.text, table);
        }
        (0..self.analysis.tables.len()).map(name).collect()
    }

    fn enter(&mut self, layout: &Layout, start: Start, thread: Option<String>) -> Entry {
        let (local, code) = (self.address(start, 0), &mut self.code);
        let generic = code.register("d");
        put!(code, "{} {generic}, {local}", if let Start::Before(..) = start { "cvta.local.u64" } else { "mov.u64" });
        let starts = [local, generic].map(|start| compute!(code, "cvt.u32.u64", "{start}"));
        let column = |segment: &layout::Segment| {
            let Home::Rows(rows) = segment.home else { return None };
            let position = homes::position_in_row(code, thread.as_ref()?, rows.granule, self.change.banks);
            let first = compute!(code, "mov.u32", "{ROWS}+{}", rows.start);
            let column = compute!(code, "add.u32", "{first}, {position}");
            let shifted = starts.each_ref().map(|start| {
                let origin = compute!(code, "add.s32", "{start}, {}", segment.bytes.start);
                compute!(code, "mad.lo.s32", "{origin}, -{}, {column}", rows.threads)
            });
            Some((column, shifted))
        };
        Entry { columns: layout.segments.iter().map(column).collect(), starts }
    }

    /// A new register with the local address of an offset in the frame.
    fn address(&mut self, start: Start, offset: i64) -> String {
        let address = self.code.register("d");
        match start {
            Start::Before(name, bytes) => {
                put!(self.code, "mov.u64 {address}, {name}");
                put!(self.code, "add.s64 {address}, {address}, {}", offset.wrapping_sub(bytes));
            }
            Start::Imaginary(start) => put!(self.code, "mov.u64 {address}, {}", start.wrapping_add(offset)),
        }
        address
    }

    /// The local variables that an instruction names, each with a new register that holds its address.
    fn mentions<'i>(&mut self, instruction: &'i Instruction, start: Start) -> Vec<(&'i str, String)> {
        let mut named = Vec::new();
        for operand in &instruction.operands {
            let is_narrow =
                !matches!(operand.term, Term::Address(..)) && instruction.ty.is_some_and(|ty| ty.bits == 32);
            let mut note =
                |it: &'i Operand| named.extend(self.analysis.frame.named(it).map(|(_, at)| (it.text, at, is_narrow)));
            if let Term::Sum(..) = operand.term { note(operand) } else { operand.each_leaf(&mut note) }
        }
        let replaced = |(text, offset, is_narrow)| {
            let address = self.address(start, offset);
            (text, if is_narrow { compute!(self.code, "cvt.u32.u64", "{address}") } else { address })
        };
        named.into_iter().map(replaced).collect()
    }

    /// Keeps an instruction, but for the local variables that it names.
    fn keep(&mut self, edits: &mut Edits, instruction: &Instruction, start: Start) {
        for (text, register) in self.mentions(instruction, start) {
            edits.insert_before(instruction.text, self.code.take());
            edits.replace(text, register);
        }
    }

    fn rewrite_instructions(&mut self, edits: &mut Edits, accesses: &Accesses, start: Start, plan: &Plan) {
        let (function, objects) = (self.function, &self.analysis.objects);
        let mut access_at = vec![None; function.instructions.len()];
        objects.accesses.iter().filter(|it| !accesses.stays(it)).for_each(|it| access_at[it.instruction] = Some(it));
        let indices = access_at.iter().filter_map(|access| access.as_ref()?.index);
        for (at, operand) in BTreeMap::from_iter(indices.map(|index| (index.instruction, index.operand))) {
            let (instruction, copy) = (&function.instructions[at], accesses::index_register(at));
            let index = &instruction.operands[operand];
            let opcode = if words::width(function, index) == 32 { "mov.b32" } else { "cvt.u32.u64" };
            edits.insert_before(instruction.text, format!("{opcode} {copy}, {};\n\t", index.text));
        }
        let mut updates = FxHashMap::default();
        for update in self.analysis.updates.iter().filter(|_| self.change.fuses_updates) {
            if access_at[update.store].is_some_and(|store| accesses.is_to_whole_rows(store)) {
                updates.extend([update.load, update.operation, update.store].map(|index| (index, update)));
            }
        }
        let tables = self.analysis.tables.iter().zip(&plan.placements).filter(|it| *it.1 == Placement::Origin);
        let folds: FxHashMap<_, _> = tables.flat_map(|it| it.0).flat_map(|table| table.folds.iter().copied()).collect();
        let (mut outside, mut conversions) = (objects.outside.clone(), self.analysis.conversions.clone());
        outside.sort_unstable();
        conversions.sort_unstable();

        for (index, instruction) in function.instructions.iter().enumerate() {
            let update = updates.get(&index).copied();
            if update.is_some_and(|update| update.load == index) {
                edits.replace(instruction.text, "");
            } else if let Some(&Update { operand, .. }) = update.filter(|update| update.operation == index) {
                // The store combines the word with this operand.
                let (result, operand) = (instruction.operands[0].text, instruction.operands[operand].text);
                let opcode = if instruction.name == "sub" { "neg.s32" } else { "mov.b32" };
                edits.replace(instruction.text, format!("{opcode} {result}, {operand};"));
            } else if let (Some(access), Some(transfer)) = (access_at[index], Transfer::of(instruction)) {
                let reduction =
                    update.map(|update| function.instructions[update.operation].opcode.replace("sub", "add"));
                self.replace(edits, instruction, |this| {
                    let base = this.mentions(instruction, start).pop().map_or(transfer.base.text.to_owned(), |it| it.1);
                    accesses.rewrite(&mut this.code, access, &transfer, &base, reduction.as_deref());
                });
            } else if let (Ok(_), Some(transfer)) = (outside.binary_search(&index), Transfer::of(instruction)) {
                self.replace(edits, instruction, |this| {
                    if !transfer.writes {
                        let zeros = vec![compute!(this.code, "mov.b32", "0"); (WIDEST / WORD) as usize];
                        words::unpack(&mut this.code, function, &transfer, false, &zeros);
                    }
                });
            } else if let Some(constant) = folds.get(&index) {
                let result = &instruction.operands[0];
                let ty = if instruction.name == "setp" {
                    "pred".into()
                } else {
                    format!("b{}", words::width(function, result))
                };
                self.replace(edits, instruction, |this| put!(this.code, "mov.{ty} {}, {constant}", result.text));
            } else if plan.turns > 1 && matches!(instruction.name, "ret" | "exit") {
                edits.replace(instruction.opcode, format!("bra {}", entry::DONE));
            } else {
                if let (Start::Imaginary(_), Ok(_), Some(ty)) =
                    (start, conversions.binary_search(&index), instruction.ty)
                {
                    edits.replace(instruction.opcode, format!("mov.u{}", ty.bits));
                }
                self.keep(edits, instruction, start);
            }
        }
    }

    /// Replaces an instruction by what `write` appends, under the same guard.
    fn replace(&mut self, edits: &mut Edits, instruction: &Instruction, write: impl FnOnce(&mut Self)) {
        let skip = instruction.guard.map(|(register, runs_if)| {
            let (label, not) = (self.code.new_label(), if runs_if { "!" } else { "" });
            put!(self.code, "@{not}{} bra {label}", self.function.registers[register].name);
            label
        });
        write(self);
        skip.iter().for_each(|label| self.code.label(label));
        edits.replace(instruction.text, self.code.take().trim_end());
    }

    /// A copy of the code for threads that get no shared memory.
    fn fallback(&mut self, start: Start, tables: &[String]) -> String {
        let (function, analysis, mut edits) = (self.function, self.analysis, Edits::new(self.function.code));
        let mut plan = Plan::unchanged(&analysis.facts);
        for index in
            (0..plan.placements.len()).filter(|&index| moves_in_fallback(&analysis.facts, self.change.plan, index))
        {
            plan.placements[index] = self.change.plan.placements[index];
        }
        let layout = &Layout::new(analysis, &plan, self.change.can_pad);
        let entry = &self.enter(layout, start, None);
        let prologue = self.code.take();
        self.remove_declarations(&mut edits);
        function.label_tokens.iter().for_each(|label| edits.insert_after(label, "$original"));
        self.rewrite_instructions(&mut edits, &Accesses { function, analysis, layout, entry, tables }, start, &plan);
        format!("\n\t{prologue}{}", edits.apply())
    }
}

/// Whether an object has its home in the code for threads that get no shared memory too. One among strays does not,
/// since each of them would then have to tell it from scratch.
pub fn moves_in_fallback(facts: &Facts, plan: &Plan, object: usize) -> bool {
    !plan.placements[object].uses_shared() && facts.objects[object].traits.granule.is_none()
}
