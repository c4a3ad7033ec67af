//! Typed per-work-item arrays for kernels compiled with the `scratch` plugin (`-Zllvm-plugins=libscratch.so`).
//!
//! ```
//! let tile = gpu_scratchpad::scratchpad!(f32; 4, 8); // &mut [[f32; 8]; 4]
//! tile[3][7] = 1.0;
//! ```
//!
//! Without the plugin, linking fails on the symbol `scratch.alloca`.

#![no_std]

use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

/// An array of zeros with the given element type and dimensions, outermost first.
///
/// Bound by `let`, it lives to the end of the enclosing block.
#[macro_export]
macro_rules! scratchpad {
    ($element:ty; $($extent:expr),+ $(,)?) => {
        &mut *$crate::__slot!($crate::__array!($element; $($extent),+)).zeroed()
    };
}

/// As [`scratchpad!`], but left unwritten: a `&mut MaybeUninit` of the array.
#[macro_export]
macro_rules! scratchpad_uninit {
    ($element:ty; $($extent:expr),+ $(,)?) => {
        &mut *$crate::__slot!($crate::__array!($element; $($extent),+))
    };
}

/// What a scratchpad can hold.
///
/// # Safety
/// Bytes that are all zero must be a valid value of the type.
#[diagnostic::on_unimplemented(message = "a scratchpad holds plain data only, and `{Self}` is not `Plain`")]
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty)*) => { $(unsafe impl Plain for $type {})* };
}
plain!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
unsafe impl<T> Plain for *const T {}
unsafe impl<T> Plain for *mut T {}
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

#[doc(hidden)]
#[macro_export]
macro_rules! __array {
    ($element:ty;) => { $element };
    ($element:ty; $outer:expr $(, $inner:expr)*) => { [$crate::__array!($element; $($inner),*); $outer] };
}

// The call stands in the user's own function, whose frame then holds the slot.
#[doc(hidden)]
#[macro_export]
macro_rules! __slot {
    ($array:ty) => {
        // SAFETY: the slot is a temporary, so it ends before this call runs again and before the function returns.
        unsafe {
            $crate::Slot::<$array>::from_raw($crate::alloca(
                const { ::core::mem::size_of::<$array>() as u64 },
                const { ::core::mem::align_of::<$array>() as u64 },
            ))
        }
    };
}

unsafe extern "C" {
    /// The intrinsic: one slot for each call site, in the caller's frame; null for zero bytes.
    /// Both operands must be constants, and `align` a power of two.
    #[link_name = "scratch.alloca"]
    pub fn alloca(bytes: u64, align: u64) -> *mut u8;
}

/// The temporary that the macros borrow from, which keeps a reference from outliving its storage.
#[doc(hidden)]
pub struct Temporary<T>(NonNull<T>);

#[doc(hidden)]
pub type Slot<T> = Temporary<MaybeUninit<T>>;

impl<T> Slot<T> {
    /// # Safety
    /// `storage` has the size and alignment of `T`, and belongs to the result for as long as that lives.
    #[inline(always)]
    pub unsafe fn from_raw(storage: *mut u8) -> Self
    where
        T: Plain,
    {
        // SAFETY: only an empty slot is null.
        Self(if size_of::<T>() == 0 { NonNull::dangling() } else { unsafe { NonNull::new_unchecked(storage.cast()) } })
    }

    #[inline(always)]
    pub fn zeroed(self) -> Temporary<T>
    where
        T: Plain,
    {
        // SAFETY: the storage is ours, and zeros are a valid `T`.
        unsafe { self.0.write_bytes(0, 1) };
        Temporary(self.0.cast())
    }
}

impl<T> Deref for Temporary<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: both constructors leave a valid `T` that only `self` can reach.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Temporary<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { self.0.as_mut() }
    }
}
