//! Basic blocks, dominators and natural loops.

use crate::syntax::{Function, Instruction, Term};
use std::ops::Range;

#[derive(Default)]
pub struct Block {
    pub instructions: Range<usize>,
    /// After a guarded branch: where it goes when taken, and then where it falls to.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    pub dominator: usize,
    /// The blocks that it dominates immediately.
    pub children: Vec<usize>,
    /// The numbers that it and the blocks that it dominates get in a walk of the dominator tree.
    subtree: Range<usize>,
    pub innermost_loop: Option<usize>,
}

pub struct Loop {
    pub header: usize,
    /// Later in the list than this loop.
    pub parent: Option<usize>,
    pub has_inner: bool,
    /// The edges that leave it and stay in its parent.
    pub exits: Vec<(usize, usize)>,
}

/// Holds only the blocks that can run, in reverse post-order. The first is empty and has no predecessor.
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    /// For each instruction; absent if it cannot run.
    pub block_of: Vec<Option<usize>>,
}

fn ends_block(instruction: &Instruction) -> bool {
    matches!(instruction.name, "bra" | "brx" | "ret" | "exit" | "trap")
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut cfg =
            Self { blocks: blocks(function), loops: Vec::new(), block_of: vec![None; function.instructions.len()] };
        for index in 0..cfg.blocks.len() {
            cfg.block_of[cfg.blocks[index].instructions.clone()].fill(Some(index));
            for next in cfg.blocks[index].successors.clone() {
                cfg.blocks[next].predecessors.push(index);
            }
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.blocks[above].subtree.contains(&self.blocks[below].subtree.start)
    }

    pub fn common_dominator(&self, mut first: usize, mut second: usize) -> usize {
        while first != second {
            let later = if first > second { &mut first } else { &mut second };
            *later = self.blocks[*later].dominator;
        }
        first
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].innermost_loop, |&inner| self.loops[inner].parent)
    }

    pub fn is_in_loop(&self, block: usize, the_loop: usize) -> bool {
        self.loops_around(block).find(|&around| around >= the_loop) == Some(the_loop)
    }

    pub fn loop_headed_by(&self, block: usize) -> Option<usize> {
        self.blocks[block].innermost_loop.filter(|&own| self.loops[own].header == block)
    }

    /// The outermost loop that an edge leaves.
    pub fn loop_left(&self, from: usize, to: usize) -> Option<usize> {
        self.loops_around(from).take_while(|&around| !self.is_in_loop(to, around)).last()
    }

    /// The guarded branch that ends a block, if it has two ways to go.
    pub fn branch(&self, function: &Function, block: usize) -> Option<usize> {
        let last = self.blocks[block].instructions.clone().next_back()?;
        (self.blocks[block].successors.len() == 2 && function.instructions[last].name == "bra").then_some(last)
    }

    /// By the iteration of Cooper, Harvey and Kennedy. Forward edges alone settle it unless a loop has two entries.
    fn find_dominators(&mut self) {
        self.improve_dominators(|from, to| from < to);
        self.number_subtrees();
        let is_settled =
            |(to, block): (usize, &Block)| block.predecessors.iter().all(|&it| it < to || self.dominates(to, it));
        if !self.blocks.iter().enumerate().all(is_settled) {
            while self.improve_dominators(|_, _| true) {}
            self.number_subtrees();
        }
    }

    /// Returns whether any changed.
    fn improve_dominators(&mut self, counts: fn(usize, usize) -> bool) -> bool {
        let mut changed = false;
        for index in 1..self.blocks.len() {
            // Latest first, so that each walk up the tree goes on from where the last one stopped.
            let known = self.blocks[index].predecessors.iter().rev().copied().filter(|&from| counts(from, index));
            let dominator = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
            changed |= std::mem::replace(&mut self.blocks[index].dominator, dominator) != dominator;
        }
        changed
    }

    fn number_subtrees(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.children.clear());
        let mut sizes = vec![1; self.blocks.len()];
        (1..sizes.len()).rev().for_each(|index| sizes[self.blocks[index].dominator] += sizes[index]);
        self.blocks[0].subtree = 0..sizes[0];
        for (index, size) in sizes.into_iter().enumerate().skip(1) {
            let above = &self.blocks[self.blocks[index].dominator];
            let start = above.children.last().map_or(above.subtree.start + 1, |&last| self.blocks[last].subtree.end);
            self.blocks[index].subtree = start..start + size;
            let above = self.blocks[index].dominator;
            self.blocks[above].children.push(index);
        }
    }

    /// Walks back from the latches of each header, inner loops first.
    fn find_loops(&mut self) {
        for header in (0..self.blocks.len()).rev() {
            let mut pending = self.blocks[header].predecessors.clone();
            pending.retain(|&from| self.dominates(header, from));
            if pending.is_empty() {
                continue;
            }
            let own = self.loops.len();
            self.loops.push(Loop { header, parent: None, has_inner: false, exits: Vec::new() });
            self.blocks[header].innermost_loop = Some(own);
            while let Some(mut block) = pending.pop() {
                match self.loops_around(block).last() {
                    Some(outermost) if outermost == own => continue,
                    Some(inner) => {
                        (self.loops[inner].parent, self.loops[own].has_inner) = (Some(own), true);
                        block = self.loops[inner].header;
                    }
                    None => self.blocks[block].innermost_loop = Some(own),
                }
                pending.extend(&self.blocks[block].predecessors);
            }
        }
        for (from, block) in self.blocks.iter().enumerate() {
            for &to in &block.successors {
                if let Some(left) = self.loop_left(from, to) {
                    self.loops[left].exits.push((from, to));
                }
            }
        }
    }
}

fn blocks(function: &Function) -> Vec<Block> {
    let instructions = &function.instructions;
    let after_ends = instructions.iter().enumerate().filter(|(_, it)| ends_block(it)).map(|(index, _)| index + 1);
    let mut starts: Vec<_> = function.labels.iter().map(|label| label.position).chain(after_ends).collect();
    starts.extend([0, instructions.len()]);
    starts.sort_unstable();
    starts.dedup();
    let block_at = |label: usize| starts.partition_point(|&start| start < function.labels[label].position) + 1;

    let mut in_text = vec![Block { successors: vec![1], ..Block::default() }];
    for (index, pair) in starts.windows(2).enumerate() {
        let (last, mut successors) = (&instructions[pair[1] - 1], Vec::new());
        match (last.name, last.operands.last().map(|operand| &operand.term)) {
            ("bra", Some(&Term::Label(label))) => successors.push(block_at(label)),
            ("brx", Some(&Term::Label(list))) => {
                successors.extend(function.labels[list].targets.iter().map(|&label| block_at(label)));
                successors.sort_unstable();
                successors.dedup();
            }
            ("bra" | "brx", _) => successors.extend(1..=starts.len()),
            _ => {}
        }
        if (last.guard.is_some() || !ends_block(last)) && !successors.contains(&(index + 2)) {
            successors.push(index + 2);
        }
        in_text.push(Block { instructions: pair[0]..pair[1], successors, ..Block::default() });
    }
    in_text.push(Block::default());

    let (mut order, mut path, mut number) = (Vec::new(), vec![(0, 0)], vec![None; in_text.len()]);
    while let Some((block, tried)) = path.pop() {
        let Some(&next) = in_text[block].successors.get(tried) else {
            order.push(block);
            continue;
        };
        path.push((block, tried + 1));
        if number[next].replace(0).is_none() {
            path.push((next, 0));
        }
    }
    order.reverse();
    order.iter().enumerate().for_each(|(place, &block)| number[block] = Some(place));
    let renumbered = |&block: &usize| {
        let successors = in_text[block].successors.iter().filter_map(|&next| number[next]).collect();
        Block { instructions: in_text[block].instructions.clone(), successors, ..Block::default() }
    };
    order.iter().map(renumbered).collect()
}
