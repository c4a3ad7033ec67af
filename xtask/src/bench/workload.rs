//! A kernel's arguments on the GPU.

use super::case::Input;
use super::cuda::{Argument, Buffer, Gpu, Kernel, Shape};
use super::manifest::Entry;
use super::read;
use anyhow::{Context, Result};
use std::path::Path;

/// The kernels of `kernels/support.cu`.
pub struct Support {
    fill_words: Kernel,
    fill_floats: Kernel,
    flag_difference: Kernel,
}

pub struct Workload<'a> {
    gpu: &'a Gpu,
    support: &'a Support,
    slots: Vec<Slot>,
}

enum Slot {
    Value(Argument<'static>),
    Input(Buffer),
    Output { live: Buffer, initial: Buffer, expected: Buffer },
}

impl Support {
    pub fn load(gpu: &Gpu, image: &Path) -> Result<Self> {
        let module = gpu.load(&read(image)?)?;
        Ok(Self {
            fill_words: module.kernel("fill_words")?,
            fill_floats: module.kernel("fill_floats")?,
            flag_difference: module.kernel("flag_difference")?,
        })
    }
}

impl<'a> Workload<'a> {
    /// The same inputs on every run.
    pub fn new(gpu: &'a Gpu, support: &'a Support, entry: &Entry) -> Result<Self> {
        let zeroed = |sizes: &[usize]| gpu.zeroed(sizes.iter().product::<usize>().next_multiple_of(4));
        let slot = |(input, seed): (&Input, u32)| {
            let filled = |kernel, buffer: Buffer| {
                let count = words(&buffer)?;
                let arguments = [Argument::Buffer(&buffer), Argument::U32(count), Argument::U32(seed)];
                gpu.launch(kernel, linear(count), &arguments)?;
                anyhow::Ok(Slot::Input(buffer))
            };
            Ok(match input {
                Input::U32(value) => Slot::Value(Argument::U32(*value)),
                Input::U64(value) => Slot::Value(Argument::U64(*value)),
                Input::F32(value) => Slot::Value(Argument::F32(*value)),
                Input::Random(sizes) => filled(&support.fill_words, zeroed(sizes)?)?,
                Input::Floats(sizes) => filled(&support.fill_floats, zeroed(&[sizes.iter().product(), 4])?)?,
                Input::Zeros(sizes) => Slot::Input(zeroed(sizes)?),
                Input::Output(sizes) => {
                    Slot::Output { live: zeroed(sizes)?, initial: zeroed(sizes)?, expected: zeroed(sizes)? }
                }
            })
        };
        let slots = entry.case.arguments.iter().zip(1..).map(slot).collect::<Result<_>>()?;
        let mut workload = Self { gpu, support, slots };
        if let Some(image) = &entry.setup {
            let setup = gpu.load(&read(image)?)?.kernel("setup")?;
            workload.launch(&setup, linear(entry.case.threads.iter().product()))?;
            gpu.wait().context("the setup kernel faulted")?;
        }
        for slot in &mut workload.slots {
            if let Slot::Output { live, initial, .. } = slot {
                gpu.copy(live, initial)?;
            }
        }
        Ok(workload)
    }

    pub fn launch(&self, kernel: &Kernel, shape: Shape) -> Result<()> {
        let arguments = self.slots.iter().map(|slot| match slot {
            Slot::Value(value) => *value,
            Slot::Input(buffer) | Slot::Output { live: buffer, .. } => Argument::Buffer(buffer),
        });
        self.gpu.launch(kernel, shape, &arguments.collect::<Vec<_>>())
    }

    /// Puts the outputs back as they were before any launch.
    pub fn reset(&mut self) -> Result<()> {
        self.slots.iter_mut().try_for_each(|slot| match slot {
            Slot::Output { live, initial, .. } => self.gpu.copy(initial, live),
            _ => Ok(()),
        })
    }

    /// Takes the present outputs as the right ones.
    pub fn keep_as_expected(&mut self) -> Result<()> {
        self.slots.iter_mut().try_for_each(|slot| match slot {
            Slot::Output { live, expected, .. } => self.gpu.copy(live, expected),
            _ => Ok(()),
        })
    }

    pub fn is_as_expected(&self) -> Result<bool> {
        let differs = self.gpu.zeroed(4)?;
        for slot in &self.slots {
            if let Slot::Output { live, expected, .. } = slot {
                let count = words(live)?;
                let [live, expected, differs] = [live, expected, &differs].map(Argument::Buffer);
                let arguments = [live, expected, Argument::U32(count), differs];
                self.gpu.launch(&self.support.flag_difference, linear(count), &arguments)?;
            }
        }
        Ok(self.gpu.download(&differs)? == [0; 4])
    }
}

fn words(buffer: &Buffer) -> Result<u32> {
    (buffer.bytes() / 4).try_into().context("a buffer is too large")
}

fn linear(threads: u32) -> Shape {
    Shape { grid: [threads.div_ceil(256), 1, 1], block: [256, 1, 1] }
}
