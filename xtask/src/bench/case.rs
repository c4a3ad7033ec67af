//! The kernels, and how each is launched.

use super::cuda::Shape;
use super::{kernels_folder, read_text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// An entry of `kernels/cases.toml`, which explains the fields.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub group: Group,
    pub trap: Option<String>,
    pub corpus: Option<CorpusKernel>,
    pub threads: Vec<u32>,
    pub block: Vec<u32>,
    pub arguments: Vec<Input>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// Whole algorithms, written here and tuned on.
    Suite,
    Corpus,
    Micro,
}

/// Launches that a compiler cannot rule out, and that are timed beside a suite kernel's own.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Launch {
    /// 32 blocks, which leave most of a large GPU idle.
    SmallGrid,
    /// The largest blocks that every compiler's code takes. Only without launch bounds.
    LargestBlocks,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct CorpusKernel {
    pub module: String,
    pub kernel: String,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    U32(u32),
    U64(u64),
    F32(f32),
    Random(Vec<usize>),
    Floats(Vec<usize>),
    Zeros(Vec<usize>),
    Output(Vec<usize>),
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Suite => "suite",
            Self::Corpus => "corpus",
            Self::Micro => "micro",
        }
    }
}

impl Case {
    pub fn kernel(&self) -> &str {
        self.corpus.as_ref().map_or(&self.name, |corpus| &corpus.kernel)
    }

    pub fn block_size(&self) -> u32 {
        self.block.iter().product()
    }

    /// The launch that is timed.
    pub fn shape(&self) -> Shape {
        self.shape_for(three(&self.block), u32::div_ceil)
    }

    pub fn shape_of(&self, launch: Launch, limit: u32) -> Shape {
        match launch {
            Launch::SmallGrid => Shape { grid: [32, 1, 1], ..self.shape() },
            Launch::LargestBlocks if self.threads.len() == 1 => self.shape_for([limit, 1, 1], whole_blocks),
            Launch::LargestBlocks => self.shape_for([32, limit / 32, 1], whole_blocks),
        }
    }

    /// Launches that are only compared, in blocks of up to `limit` threads. An eighth of the grid is enough for that,
    /// but the largest blocks get it all, so that they take turns.
    pub fn other_shapes(&self, limit: u32) -> Vec<Shape> {
        let size = self.block_size();
        let within_bound = [[8, size / 8, 1], [4, 4, size / 16], [size / 2, 1, 1], [5, 3, 2]];
        let beyond_bound = [[size + 1, 1, 1], [size, 2, 1], [16, 8, 8], [limit, 1, 1]];
        let blocks = within_bound.into_iter().chain(if limit > size { beyond_bound.to_vec() } else { Vec::new() });
        let part = |block| {
            let mut shape = self.shape_for(block, whole_blocks);
            shape.grid[0] = shape.grid[0].div_ceil(if block == [limit, 1, 1] { 1 } else { 8 });
            shape
        };
        blocks.filter(|block| block.iter().product::<u32>() <= limit).map(part).collect()
    }

    fn shape_for(&self, block: [u32; 3], blocks: impl Fn(u32, u32) -> u32) -> Shape {
        let grid = match self.threads[..] {
            [count] => [blocks(count, block.iter().product()), 1, 1],
            _ => [0, 1, 2].map(|axis| blocks(three(&self.threads)[axis], block[axis])),
        };
        Shape { grid, block }
    }
}

fn whole_blocks(threads: u32, block: u32) -> u32 {
    (threads / block).max(1)
}

fn three(sizes: &[u32]) -> [u32; 3] {
    [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))
}

/// The whole algorithms and the corpus kernels.
pub fn listed() -> Result<Vec<Case>> {
    #[derive(Deserialize)]
    struct File {
        case: Vec<Case>,
    }
    let path = kernels_folder().join("cases.toml");
    let file: File = toml::from_str(&read_text(&path)?).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(file.case)
}

/// Microbenchmarks that are compiled together.
pub struct MicroModule {
    pub name: String,
    pub source: String,
    pub cases: Vec<Case>,
}

/// A module for each kind of access and element, with a kernel for each size and kind of index.
pub fn micro() -> Result<Vec<MicroModule>> {
    let template = read_text(&kernels_folder().join("micro.cu"))?;
    let mut modules = Vec::new();
    for access in ["Read", "Update", "Refill"] {
        for (element, element_type, width) in [("byte", "u8", 1), ("word", "u32", 4), ("double", "double", 8)] {
            let name = format!("{}_{element}", access.to_lowercase());
            let mut module = MicroModule { name, source: template.clone(), cases: Vec::new() };
            for (index, uniform) in [("same", true), ("differs", false)] {
                for bytes in (4..=11).map(|power| 1u32 << power) {
                    let name = format!("{}_{index}_{bytes}", module.name);
                    // Smaller blocks let larger arrays fit in static shared memory.
                    let block = (32 * 1024 / bytes).clamp(32, 128);
                    let elements = bytes / width;
                    let steps = if access == "Refill" { (2048 / elements).max(4) } else { elements.max(256) };
                    module.source += &format!("MICRO({name}, {block}, {element_type}, {bytes}, {access}, {uniform})\n");
                    module.cases.push(micro_case(name, block, steps));
                }
            }
            modules.push(module);
        }
    }
    Ok(modules)
}

fn micro_case(name: String, block: u32, steps: u32) -> Case {
    let threads = block * 8192;
    let words = vec![threads as usize, 4];
    let arguments = vec![Input::Random(words.clone()), Input::Output(words), Input::U32(steps), Input::U32(threads)];
    Case { name, group: Group::Micro, trap: None, corpus: None, threads: vec![threads], block: vec![block], arguments }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_cover_every_kind_of_block_and_stay_within_the_limit() {
        for case in listed().unwrap() {
            let sizes = |limit| case.other_shapes(limit).into_iter().map(|shape| shape.block.iter().product::<u32>());
            let bound = case.block_size();
            assert_eq!(sizes(bound).max(), Some(bound), "{}", case.name);
            assert!(sizes(bound).any(|size| size < bound), "{}", case.name);
            assert_eq!(sizes(1024).max(), Some(1024), "{}", case.name);
            assert!(case.other_shapes(bound).iter().any(|shape| shape.block.iter().all(|&side| side > 1)));
        }
    }
}
