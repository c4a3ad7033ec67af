//! Runs SPIR-V kernels on PoCL, through OpenCL.

use crate::tools;
use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr;
use std::sync::Mutex;

/// One kernel argument.
pub enum Argument<'a> {
    /// A global buffer: copied to the device before the launch, and back after it.
    Buffer(&'a mut [u32]),
    /// The bytes of a value.
    Value(&'a [u8]),
}

/// A one-dimensional launch.
#[derive(Clone, Copy)]
pub struct Launch {
    pub work_items: usize,
    pub group_size: usize,
}

/// PoCL's CPU device. Kernels run inside this process, so one that faults ends it.
pub struct Pocl {
    queue: CommandQueue,
    context: Context,
}

/// A SPIR-V module, built for the device.
pub struct Module<'a> {
    device: &'a Pocl,
    program: Program,
}

impl Pocl {
    pub fn open() -> Result<Self> {
        // A second thread that asks while PoCL is starting is told that there are no devices.
        static STARTING: Mutex<()> = Mutex::new(());
        let _turn = STARTING.lock();
        load_own_loader()?;
        let platforms = get_platforms().context("the OpenCL loader finds no platform")?;
        let pocl = platforms.iter().find(|platform| platform.name().is_ok_and(|name| name.contains("Portable")));
        let devices = pocl.context("PoCL is not among the OpenCL platforms")?.get_devices(CL_DEVICE_TYPE_CPU)?;
        let context = Context::from_device(&Device::new(*devices.first().context("PoCL has no CPU device")?))?;
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
        Ok(Self { queue, context })
    }

    /// A failure carries the build log.
    pub fn build(&self, spirv: &[u8]) -> Result<Module<'_>> {
        let mut program = Program::create_from_il(&self.context, spirv).context("PoCL refuses the module")?;
        program.build(self.context.devices(), "").map_err(|error| {
            let log = program.get_build_log(self.context.default_device()).unwrap_or_default();
            anyhow!("PoCL cannot build the module ({error}):\n{log}")
        })?;
        Ok(Module { device: self, program })
    }
}

impl Module<'_> {
    /// Runs the kernel `name` to its end. The buffers must be as large as the kernel expects.
    pub fn run(&self, name: &str, launch: Launch, arguments: &mut [Argument]) -> Result<()> {
        let Pocl { queue, context } = self.device;
        let kernel = Kernel::create(&self.program, name).with_context(|| format!("no kernel {name:?}"))?;
        let wanted = kernel.num_args()? as usize;
        ensure!(wanted == arguments.len(), "{name} takes {wanted} arguments, not {}", arguments.len());
        let mut buffers = Vec::new();
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: each pointer goes with the length of its slice, and OpenCL copies before it returns.
            let set = unsafe {
                match argument {
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
                    }
                    Argument::Buffer(words) => {
                        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
                        let buffer = Buffer::<u32>::create(context, flags, words.len(), words.as_mut_ptr().cast())?;
                        let set = kernel.set_arg(index, &buffer.get());
                        buffers.push((buffer, words));
                        set
                    }
                }
            };
            set.with_context(|| format!("argument {index} does not suit {name}"))?;
        }
        // SAFETY: one size each for one dimension; the reads block, and fill slices as long as their buffers.
        unsafe {
            queue.enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &launch.work_items, &launch.group_size, &[])?;
            for (buffer, words) in buffers {
                queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, words, &[])?;
            }
        }
        Ok(queue.finish()?)
    }
}

/// The binding opens `libOpenCL.so.1` by name, which finds a library that is already loaded.
/// The one beside PoCL knows where PoCL is, so the system needs no ICD files.
fn load_own_loader() -> Result<()> {
    let loader = unsafe { libloading::Library::new(tools::pocl_prefix().join("lib/libOpenCL.so.1")) };
    // The library stays loaded for good.
    std::mem::forget(loader.context("cannot load OpenCL: `cargo xtask setup spirv` installs PoCL")?);
    Ok(())
}
