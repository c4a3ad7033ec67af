//! A small safe wrapper over the CUDA driver, which is loaded at run time.

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags};
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The first GPU, with one in-order stream. After a kernel faults, only a new process can use it again.
pub struct Gpu {
    context: Arc<CudaContext>,
    stream: Arc<CudaStream>,
}

pub struct Module(Arc<CudaModule>);

pub struct Kernel {
    function: CudaFunction,
    parameter_sizes: Vec<usize>,
}

/// Device memory.
pub struct Buffer(CudaSlice<u8>);

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Buffer(&'a Buffer),
    U32(u32),
    U64(u64),
    F32(f32),
    /// An aggregate of at least one byte, passed by value.
    Bytes(&'a [u8]),
}

/// Blocks in the grid and threads in a block.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

/// What a compiled kernel takes from the hardware.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Resources {
    pub registers: u32,
    pub local_bytes: u32,
    pub shared_bytes: u32,
    pub max_threads_per_block: u32,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: only loads the driver's library.
        ensure!(unsafe { sys::is_culib_present() }, "no NVIDIA driver here: libcuda cannot be loaded");
        let context = CudaContext::new(0).context("cannot open the first NVIDIA GPU")?;
        // SAFETY: the events order work between streams, and there is only one.
        unsafe { context.disable_event_tracking() };
        Ok(Self { stream: context.default_stream(), context })
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.context.name()?)
    }

    /// Such as `sm_90`.
    pub fn architecture(&self) -> Result<String> {
        let (major, minor) = self.context.compute_capability()?;
        Ok(format!("sm_{major}{minor}"))
    }

    /// Loads PTX text or a cubin.
    pub fn load(&self, image: &[u8]) -> Result<Module> {
        let terminated = [image, &[0]].concat();
        Ok(Module(self.context.load_module(Ptx::from_binary(terminated)).context("the driver refused the module")?))
    }

    pub fn zeroed(&self, bytes: usize) -> Result<Buffer> {
        Ok(Buffer(self.stream.alloc_zeros(bytes).with_context(|| format!("cannot allocate {bytes} bytes"))?))
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        Ok(Buffer(self.stream.clone_htod(bytes)?))
    }

    /// Waits for earlier launches, and so reports their faults.
    pub fn download(&self, buffer: &Buffer) -> Result<Vec<u8>> {
        let bytes = self.stream.clone_dtoh(&buffer.0)?;
        self.wait()?;
        Ok(bytes)
    }

    pub fn duplicate(&self, buffer: &Buffer) -> Result<Buffer> {
        Ok(Buffer(self.stream.clone_dtod(&buffer.0)?))
    }

    pub fn copy(&self, from: &Buffer, to: &mut Buffer) -> Result<()> {
        ensure!(from.bytes() == to.bytes(), "cannot copy {} bytes over {}", from.bytes(), to.bytes());
        Ok(self.stream.memcpy_dtod(&from.0, &mut to.0)?)
    }

    pub fn wait(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Queues a kernel. An error means that the launch was refused; a fault shows at the next wait.
    pub fn launch(&self, kernel: &Kernel, shape: Shape, arguments: &[Argument]) -> Result<()> {
        let sizes: Vec<usize> = arguments.iter().map(Argument::bytes).collect();
        ensure!(
            sizes == kernel.parameter_sizes,
            "the kernel's parameters take {:?} bytes, but the arguments take {sizes:?}",
            kernel.parameter_sizes
        );
        let mut launch = self.stream.launch_builder(&kernel.function);
        for argument in arguments {
            match argument {
                Argument::Buffer(buffer) => launch.arg(&buffer.0),
                Argument::U32(value) => launch.arg(value),
                Argument::U64(value) => launch.arg(value),
                Argument::F32(value) => launch.arg(value),
                Argument::Bytes(bytes) => launch.arg(&bytes[0]),
            };
        }
        let config = LaunchConfig { grid_dim: shape.grid.into(), block_dim: shape.block.into(), shared_mem_bytes: 0 };
        // SAFETY: the arguments match the parameters in size, and no host memory is mapped for the kernel to reach.
        unsafe { launch.launch(config) }.with_context(|| format!("cannot launch blocks of {:?}", shape.block))?;
        Ok(())
    }

    /// The milliseconds that the GPU spends on whatever `work` queues.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        let event = || self.context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let (start, end) = (event()?, event()?);
        start.record(&self.stream)?;
        work()?;
        end.record(&self.stream)?;
        Ok(start.elapsed_ms(&end)?.into())
    }

    /// The share of a multiprocessor's thread slots that blocks of this size can fill.
    pub fn occupancy(&self, kernel: &Kernel, block_size: u32) -> Result<f64> {
        let blocks = kernel.function.occupancy_max_active_blocks_per_multiprocessor(block_size, 0, None)?;
        let slots = self.context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(f64::from(blocks * block_size) / f64::from(slots))
    }
}

impl Module {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let function = self.0.load_function(name).with_context(|| format!("no kernel named {name}"))?;
        let parameter_size = |index| {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the handle is live; an index past the last parameter is an error that writes nothing.
            let status = unsafe { sys::cuFuncGetParamInfo(function.cu_function(), index, &mut offset, &mut size) };
            status.result().ok().map(|()| size)
        };
        let parameter_sizes = (0..).map_while(parameter_size).collect();
        Ok(Kernel { function, parameter_sizes })
    }
}

impl Kernel {
    pub fn resources(&self) -> Result<Resources> {
        Ok(Resources {
            registers: self.function.num_regs()?.try_into()?,
            local_bytes: self.function.local_size_bytes()?.try_into()?,
            shared_bytes: self.function.shared_size_bytes()?.try_into()?,
            max_threads_per_block: self.function.max_threads_per_block()?.try_into()?,
        })
    }
}

impl Buffer {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Argument<'_> {
    fn bytes(&self) -> usize {
        match self {
            Self::Buffer(_) | Self::U64(_) => 8,
            Self::U32(_) | Self::F32(_) => 4,
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}
