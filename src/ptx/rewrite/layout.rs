//! Lays a plan over the frame: which bytes go to which home, and where in shared memory.

use crate::analysis::{Access, Analysis};
use scratch_planner::{Interleaving, Placement, Plan, WIDEST};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Local,
    Registers,
    Rows(Rows),
    /// The table of the object with this number.
    Table(usize),
}

/// Shared memory in which row N holds granule N of each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub granule: u32,
    pub threads: u32,
    /// Where the first row starts in the kernel's shared variable.
    pub start: u32,
    /// Whether there are spare rows on both sides, for an access that misses the frame by one element.
    pub is_padded: bool,
}

/// Neighbouring bytes of the frame that are addressed alike.
#[derive(Clone, Debug)]
pub struct Segment {
    pub bytes: Range<i64>,
    pub home: Home,
}

pub struct Layout {
    /// In the frame's order.
    pub segments: Vec<Segment>,
    pub shared_bytes: u32,
}

impl Layout {
    pub fn new(analysis: &Analysis, plan: &Plan, can_pad: &dyn Fn(u32) -> bool) -> Self {
        let mut layout = Self { segments: Vec::new(), shared_bytes: 0 };
        for (index, (object, &placement)) in analysis.objects.list.iter().zip(&plan.placements).enumerate() {
            let Range { start, end } = object.bytes;
            match placement {
                Placement::Selects | Placement::Vector { .. } => layout.push(start..end, Home::Registers),
                Placement::Origin => layout.push(start..end, Home::Table(index)),
                Placement::Interleaved(Interleaving { granule, begin, split, end: last, threads, .. }) => {
                    let [begin, split, last] = [begin, split, last].map(|offset| end.min(start + i64::from(offset)));
                    layout.push(start..begin, Home::Registers);
                    layout.push(begin..split, Home::Rows(Rows { granule, threads, start: 0, is_padded: false }));
                    layout.push(split..last, Home::Local);
                    layout.push(last..end, Home::Registers);
                }
                _ => layout.push(start..end, Home::Local),
            }
        }
        let mut margins = vec![0; layout.segments.len()];
        for access in analysis.objects.accesses.iter().filter(|access| access.may_leave) {
            let reached = layout.reached(access);
            if reached.len() == 1 {
                let element = access.reach.stride.min(WIDEST.into()) as u32;
                margins[reached.start] = margins[reached.start].max(element).max(access.bytes);
            }
        }
        layout.allocate(&margins);
        if !can_pad(layout.shared_bytes) {
            layout.allocate(&vec![0; margins.len()]);
        }
        layout
    }

    fn push(&mut self, bytes: Range<i64>, home: Home) {
        let continues = |last: &&mut Segment| {
            let granule = if let Home::Rows(rows) = home { rows.granule.into() } else { 1 };
            last.home == home && last.bytes.end == bytes.start && (bytes.start - last.bytes.start) % granule == 0
        };
        if let Some(last) = self.segments.last_mut().filter(continues) {
            last.bytes.end = bytes.end;
        } else if !bytes.is_empty() {
            self.segments.push(Segment { bytes, home });
        }
    }

    /// `margins` are the bytes that each segment is to have to spare on both sides.
    fn allocate(&mut self, margins: &[u32]) {
        self.shared_bytes = 0;
        for (Segment { bytes, home }, &margin) in self.segments.iter_mut().zip(margins) {
            let Home::Rows(rows) = home else { continue };
            let rows_for = |bytes: u32| (bytes.next_multiple_of(rows.granule) * rows.threads).next_multiple_of(WIDEST);
            let (padding, own) = (rows_for(margin), rows_for((bytes.end - bytes.start) as u32));
            (rows.start, rows.is_padded) = (self.shared_bytes + padding, margin > 0);
            self.shared_bytes += own + 2 * padding;
        }
    }

    /// The segments that lie within an access's reach.
    pub fn reached(&self, access: &Access) -> Range<usize> {
        let (first, last) = access.reached_bytes();
        self.segments.partition_point(|it| it.bytes.end <= first)
            ..self.segments.partition_point(|it| it.bytes.start <= last)
    }

    /// From the first to the last byte that stays in local memory.
    pub fn kept(&self, analysis: &Analysis) -> Option<Range<i64>> {
        let local = self.segments.iter().filter(|segment| segment.home == Home::Local).map(|segment| &segment.bytes);
        let all = local.chain(analysis.objects.print_buffers.iter().map(|buffer| &buffer.0)).cloned();
        all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }
}
