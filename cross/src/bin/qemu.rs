//! For RISC-V and PowerPC, as a Linux program with no C library, under QEMU's user mode.

#![no_std]
#![no_main]

use core::fmt::Write;

use tracewire_cross::{Output, run};

#[cfg(target_arch = "riscv32")]
mod linux {
    pub(crate) const READ: usize = 63;
    pub(crate) const WRITE: usize = 64;
    pub(crate) const EXIT: usize = 93;

    pub(crate) unsafe fn call(number: usize, [mut first, second, third]: [usize; 3]) -> usize {
        // SAFETY: The caller vouches for the arguments.
        unsafe {
            core::arch::asm!("ecall", in("a7") number, inout("a0") first, in("a1") second, in("a2") third);
        }
        first
    }
}

#[cfg(any(target_arch = "powerpc", target_arch = "powerpc64"))]
mod linux {
    pub(crate) const READ: usize = 3;
    pub(crate) const WRITE: usize = 4;
    pub(crate) const EXIT: usize = 1;

    pub(crate) unsafe fn call(number: usize, [mut first, second, third]: [usize; 3]) -> usize {
        // SAFETY: The caller vouches for the arguments.
        unsafe {
            core::arch::asm!(
                "sc",
                in("r0") number,
                inout("r3") first,
                in("r4") second,
                in("r5") third,
                clobber_abi("C"),
            );
        }
        first
    }
}

fn read(buffer: &mut [u8]) -> usize {
    // SAFETY: The kernel writes only to the buffer.
    unsafe { linux::call(linux::READ, [0, buffer.as_mut_ptr() as usize, buffer.len()]) }
}

fn write(bytes: &[u8]) {
    // SAFETY: The kernel reads only the bytes of the slice.
    unsafe { linux::call(linux::WRITE, [1, bytes.as_ptr() as usize, bytes.len()]) };
}

fn exit(status: usize) -> ! {
    loop {
        // SAFETY: The call takes no pointer.
        unsafe { linux::call(linux::EXIT, [status, 0, 0]) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    // SAFETY: This is the only call.
    unsafe { run(read, Output(write)) };
    exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    _ = writeln!(Output(write), "{info}");
    exit(1)
}
