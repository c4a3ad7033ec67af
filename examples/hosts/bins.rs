//! Sums each thread's 256 samples into 16 bins, and gives the fullest bin's total.

#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

/// # Safety
/// Both pointers have an element for each thread of the block.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn fullest_bin(samples: *const [(u32, f32); 256], out: *mut f32) {
    let thread = unsafe { core::arch::nvptx::_thread_idx_x() } as usize;
    let mut bins = [0.0f32; 16];
    for &(bin, weight) in unsafe { &*samples.add(thread) } {
        bins[bin as usize % 16] += weight;
    }
    unsafe { *out.add(thread) = bins.into_iter().fold(0.0, f32::max) };
}
