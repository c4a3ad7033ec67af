//! Decides on entry which threads get shared memory, and when.
//!
//! Threads that it is not laid out for branch to a copy of the original code, or take turns: group N passes N barriers
//! before it starts, and one more when it is done, which starts the next. A barrier does not wait for threads that have
//! exited.

use super::code::{Code, compute, put};
use scratch_planner::{Guard, Plan};

pub const ORIGINAL: &str = "$scratch_original";
pub const DONE: &str = "$scratch_done";

fn special(code: &mut Code, name: &str) -> [String; 3] {
    ["x", "y", "z"].map(|axis| compute!(code, "mov.u32", "%{name}.{axis}"))
}

fn threads_in_block(code: &mut Code) -> String {
    let [x, y, z] = special(code, "ntid");
    let plane = compute!(code, "mul.lo.u32", "{x}, {y}");
    compute!(code, "mul.lo.u32", "{plane}, {z}")
}

/// A predicate for whether the block is too large for one group, not too large for all the turns, and in a large
/// enough grid.
fn takes_turns(code: &mut Code, plan: &Plan) -> String {
    let size = threads_in_block(code);
    let beyond = compute!(code, "sub.u32", "{size}, {}", plan.threads + 1);
    let suits = code.test("lt.u32", &beyond, (plan.turns - 1) * plan.threads);
    if plan.turns_grid > 0 {
        let ([x, y, z], all) = (special(code, "nctaid"), code.register("d"));
        let (plane, row) = (compute!(code, "mul.lo.u32", "{y}, {z}"), code.register("d"));
        put!(code, "mul.wide.u32 {row}, {x}, {size}");
        put!(code, "cvt.u64.u32 {all}, {plane}");
        put!(code, "mul.lo.u64 {all}, {all}, {row}");
        let is_large = code.test("ge.u64", &all, plan.turns_grid);
        put!(code, "and.pred {suits}, {suits}, {is_large}");
    }
    suits
}

/// Returns a register with the thread's number among those that have shared memory at one time.
pub fn enter(code: &mut Code, plan: &Plan) -> String {
    let ([x, y, z], [width, height, _]) = (special(code, "tid"), special(code, "ntid"));
    let row = compute!(code, "mad.lo.u32", "{z}, {height}, {y}");
    let (thread, group) = (compute!(code, "mad.lo.u32", "{row}, {width}, {x}"), plan.threads);
    if plan.turns == 1 {
        let is_left = match plan.guard {
            Guard::None => return thread,
            Guard::Thread => code.test("ge.u32", &thread, group),
            Guard::Block => {
                let size = threads_in_block(code);
                code.test("gt.u32", &size, group)
            }
        };
        put!(code, "@{is_left} bra {ORIGINAL}");
        return thread;
    }
    let (turn, wait, start) = (compute!(code, "div.u32", "{thread}, {group}"), code.new_label(), code.new_label());
    let is_first = code.test("eq.u32", &turn, 0);
    put!(code, "@{is_first} bra {start}");
    if plan.guard != Guard::None {
        let shares = takes_turns(code, plan);
        put!(code, "@!{shares} bra {ORIGINAL}");
    }
    code.label(&wait);
    put!(code, ".pragma \"nounroll\"");
    put!(code, "barrier.sync 0");
    put!(code, "sub.u32 {turn}, {turn}, 1");
    let waits = code.test("ne.u32", &turn, 0);
    put!(code, "@{waits} bra {wait}");
    code.label(&start);
    compute!(code, "rem.u32", "{thread}, {group}")
}

/// Where a thread of a kernel that takes turns goes in place of exiting.
pub fn leave(code: &mut Code, plan: &Plan) {
    code.label(DONE);
    // Worked out again, so that no register holds it in between.
    let shares = takes_turns(code, plan);
    put!(code, "@!{shares} ret");
    put!(code, "barrier.sync 0");
}
