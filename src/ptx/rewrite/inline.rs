//! Inlines calls, so that a kernel's analysis sees what its callees do with its objects, and takes over theirs.
//!
//! The callee's body goes in braces, which keep its registers apart. Arguments and results are passed in *cells*: one
//! register for each part of a parameter that is loaded or stored.
//!
//! ```text
//! st.param.b64 [param0], %rd1;         mov.b64 cell, %rd1;
//! call.uni f, (param0);                { mov.b64 %rd7, cell; ...; bra end; } end:
//! ```

use super::code::Edits;
use crate::analysis::opcodes::Transfer;
use crate::syntax::{Function, Instruction, Kind, Operand, Space, Term};
use std::collections::BTreeMap;

/// The bytes of each cell, by its parameter's place in the call and its offset.
type Cells = BTreeMap<(usize, i64), u32>;

/// A load or store of a parameter, with the parameter's place in the call: results first.
type Passing<'a> = (&'a Instruction<'a>, Transfer<'a, 'a>, usize);

/// The caller's text with those calls inlined that can be. `round` keeps names apart from those of earlier rounds.
pub fn inline(caller: &Function, calls: &[(usize, &Function)], round: usize) -> Option<String> {
    let (mut edits, mut declarations, own) = (Edits::new(caller.text), None, mentions(caller));
    for &(index, callee) in calls {
        if let Some(more) = inline_call(&mut edits, (caller, &own), index, callee, &format!("scratch_{round}_{index}"))
        {
            *declarations.get_or_insert_with(String::new) += &more;
        }
    }
    edits.insert_after(&caller.body[..1], declarations?);
    Some(edits.apply())
}

/// For each variable, the instructions that name it.
fn mentions(function: &Function) -> Vec<Vec<usize>> {
    let mut mentions = vec![Vec::new(); function.variables.len()];
    for (index, instruction) in function.instructions.iter().enumerate() {
        for operand in &instruction.operands {
            operand.each_leaf(&mut |leaf| {
                if let Term::Variable(variable) = leaf.term {
                    mentions[variable].push(index);
                }
            });
        }
    }
    mentions
}

/// Absent unless the variables are only loaded and stored, plainly, and named by the instruction `call`.
fn passings<'a>(
    (function, mentions): (&'a Function<'a>, &[Vec<usize>]),
    variables: impl Iterator<Item = usize>,
    call: Option<usize>,
) -> Option<Vec<Passing<'a>>> {
    let mut found = Vec::new();
    for (place, variable) in variables.enumerate() {
        for &index in mentions[variable].iter().filter(|&&index| Some(index) != call) {
            let instruction = &function.instructions[index];
            let (transfer, ty) = (Transfer::of(instruction)?, instruction.ty?);
            let is_plain = |lane: &Operand| match lane.term {
                Term::Register(it) => function.registers[it].ty.is_some_and(|own| {
                    own.bits >= 16 && (own.bits == ty.bits || (own.is_integer() && ty.is_integer() && own.bits <= 64))
                }),
                Term::Integer(_) => transfer.writes && ty.is_integer(),
                Term::Float(_, bits) => transfer.writes && bits == ty.bits,
                _ => false,
            };
            let is_simple =
                instruction.guard.is_none() && (8..=64).contains(&ty.bits) && (0..1 << 20).contains(&transfer.offset);
            (is_simple && transfer.space == Some(Space::Parameter) && transfer.data.iter().all(is_plain))
                .then_some(())?;
            found.push((instruction, transfer, place));
        }
    }
    Some(found)
}

fn lanes<'a>((_, transfer, place): &'a Passing) -> impl Iterator<Item = ((usize, i64), &'a Operand<'a>)> {
    (transfer.offset..).step_by(transfer.lane_bytes as usize).map(move |offset| (*place, offset)).zip(transfer.data)
}

/// Absent unless each store fills one cell, and each load lies within one.
fn cells<'a>(passings: impl Iterator<Item = &'a Passing<'a>> + Clone) -> Option<Cells> {
    let mut cells = Cells::new();
    let (stores, loads): (Vec<_>, Vec<_>) = passings.partition(|passing| passing.1.writes);
    for passing in stores.into_iter().chain(loads) {
        let (bytes, writes) = (passing.1.lane_bytes, passing.1.writes);
        for ((place, offset), _) in lanes(passing) {
            let end = offset + i64::from(bytes);
            match cells.range((place, 0)..(place, end)).next_back() {
                Some((&(_, start), &size)) if start + i64::from(size) > offset => {
                    let is_inside = start <= offset && end <= start + i64::from(size);
                    (is_inside && (!writes || size == bytes)).then_some(())?;
                }
                _ => drop(cells.insert((place, offset), bytes)),
            }
        }
    }
    Some(cells)
}

/// Returns the declarations of the cells.
fn inline_call(
    edits: &mut Edits,
    caller: (&Function, &[Vec<usize>]),
    index: usize,
    callee: &Function,
    tag: &str,
) -> Option<String> {
    let call = &caller.0.instructions[index];
    let (results, _, arguments) = call.call()?;
    let variable = |operand: &Operand| match operand.term {
        Term::Variable(variable) if variable >= caller.0.parameters.end => Some(variable),
        _ => None,
    };
    let passed: Vec<_> = results.iter().chain(arguments).map(variable).collect::<Option<_>>()?;
    let (formal, body) = callee.variables.split_at(callee.parameters.end);
    let fits = call.guard.is_none()
        && (results.len(), passed.len()) == (callee.results.len(), formal.len())
        && formal.iter().all(|variable| variable.space == Space::Parameter)
        && body.iter().all(|variable| matches!(variable.space, Space::Parameter | Space::Local))
        && !callee.allocates;
    fits.then_some(())?;
    let outer = passings(caller, passed.into_iter(), Some(index))?;
    let inner = passings((callee, &mentions(callee)), 0..formal.len(), None)?;
    let cells = cells(outer.iter().chain(&inner))?;

    let mut body = Edits::new(callee.body);
    outer.iter().for_each(|passing| edits.replace(passing.0.text, moves(caller.0, passing, &cells, tag)));
    inner.iter().for_each(|passing| body.replace(passing.0.text, moves(callee, passing, &cells, tag)));
    callee.label_tokens.iter().for_each(|label| body.insert_after(label, format!("${tag}")));
    for leaving in callee.instructions.iter().filter(|instruction| instruction.name == "ret") {
        body.replace(leaving.opcode, format!("bra ${tag}_end"));
    }
    edits.replace(call.text, format!("{}\n${tag}_end:", body.apply()));
    let declare =
        |(&(place, offset), &bytes): (_, &u32)| format!("\n\t.reg .b{} %{tag}_{place}_{offset}_;", 8 * bytes.max(2));
    Some(cells.iter().map(declare).collect())
}

/// What a load or store of a parameter becomes.
fn moves(function: &Function, passing: &Passing, cells: &Cells, tag: &str) -> String {
    let (instruction, transfer, _) = passing;
    let (bits, sign) =
        (8 * transfer.lane_bytes, if instruction.ty.is_some_and(|ty| ty.kind == Kind::Signed) { 's' } else { 'u' });
    let of_lane = |((place, offset), lane): ((usize, i64), &Operand)| {
        let (&(_, start), &bytes) = cells.range(..=(place, offset)).next_back()?;
        let (cell, held, text) = (format!("%{tag}_{place}_{start}_"), 8 * bytes.max(2), lane.text);
        let width = lane.register().and_then(|register| function.registers[register].ty).map_or(held, |ty| ty.bits);
        Some(match (transfer.writes, 8 * (offset - start)) {
            (true, _) if width == held => format!("mov.b{held} {cell}, {text};"),
            (true, _) => format!("cvt.u{held}.u{width} {cell}, {text};"),
            (false, 0) if width == bits && held == bits => format!("mov.b{held} {text}, {cell};"),
            (false, shift) => format!(
                "{{ .reg .b{held} %scratch_part; .reg .b{width} %scratch_wide; shr.u{held} %scratch_part, {cell}, {shift}; \
                 cvt.{sign}{width}.{sign}{bits} %scratch_wide, %scratch_part; mov.b{width} {text}, %scratch_wide; }}"
            ),
        })
    };
    lanes(passing).filter_map(of_lane).collect()
}
