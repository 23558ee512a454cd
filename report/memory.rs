//! A job is checked against its estimated need. Where that falls short, it still ends with a message, and not an abort.
//!
//! The allocator is mimalloc. The system's maps each large array afresh, which can take more time than the work on it.

// Stable Rust reports a failed allocation to the allocator alone.
#![allow(unsafe_code)]

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::Once;

/// The global allocator of a program that runs the command line.
pub struct Allocator;

fn checked(memory: *mut u8) -> *mut u8 {
    static FAILURE: Once = Once::new();
    if memory.is_null() {
        FAILURE.call_once(|| {
            let message = b"error: this job needs more memory than the machine, or ulimit -v, allows it\n";
            let _ = std::io::stderr().write_all(message);
            std::process::exit(1);
        });
    }
    memory
}

// SAFETY: each call goes to mimalloc as it came, and nothing here unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}
