//! The least that stands in for `std`: memory that is never freed, and a panic that traps.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::wasm32::{memory_grow, unreachable};

const PAGE: usize = 64 << 10;

struct Pages;

#[global_allocator]
static PAGES: Pages = Pages;

// SAFETY: each allocation gets new pages of its own, which are aligned for any type.
unsafe impl GlobalAlloc for Pages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match memory_grow(0, layout.size().div_ceil(PAGE)) {
            usize::MAX => unreachable(),
            page => (page * PAGE) as *mut u8,
        }
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

/// The host places strings and lists with this. All are UTF-8 already, so it never asks to resize one.
#[unsafe(no_mangle)]
extern "C" fn cabi_realloc(_: *mut u8, _: usize, align: usize, size: usize) -> *mut u8 {
    // SAFETY: the host passes a power of two as the alignment, and `Pages` accepts any size.
    unsafe { PAGES.alloc(Layout::from_size_align_unchecked(size, align)) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unreachable()
}
