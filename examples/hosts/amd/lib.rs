//! Sums each thread's 256 samples into 64 bins, and gives one bin.

#![no_std]
#![feature(abi_gpu_kernel, stdarch_amdgpu)]

/// # Safety
/// Both pointers have an element for each thread of the block.
#[unsafe(no_mangle)]
pub unsafe extern "gpu-kernel" fn one_bin(samples: *const [(u32, f32); 256], out: *mut f32) {
    let thread = core::arch::amdgpu::workitem_id_x() as usize;
    let mut bins = [0.0f32; 64];
    for &(bin, weight) in unsafe { &*samples.add(thread) } {
        bins[bin as usize % 64] += weight;
    }
    unsafe { *out.add(thread) = bins[thread % 64] };
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
