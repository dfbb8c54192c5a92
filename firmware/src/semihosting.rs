//! Input and exit, through the emulator.

use core::convert::Infallible;

use cortex_m_semihosting::{debug, nr, syscall};

/// The file `trace.bin` in the emulator's directory. It stands in for a port, which has no end.
pub struct TraceFile(usize);

impl TraceFile {
    /// Exits if there is no such file.
    pub fn open() -> Self {
        let name = c"trace.bin";
        // SAFETY: the name ends in a zero, and has the length that is passed.
        match unsafe { syscall!(OPEN, name.as_ptr(), nr::open::R_BINARY, name.count_bytes()) } {
            usize::MAX => exit(false),
            handle => Self(handle),
        }
    }

    /// Fills the start of `chunk`, and says how far. 0 is the end.
    pub fn receive(&mut self, chunk: &mut [u8]) -> usize {
        // SAFETY: the emulator writes no more than `chunk.len()` bytes.
        let unread = unsafe { syscall!(READ, self.0, chunk.as_mut_ptr(), chunk.len()) };
        chunk.len().saturating_sub(unread)
    }
}

impl embedded_io::ErrorType for TraceFile {
    type Error = Infallible;
}

impl embedded_io::Read for TraceFile {
    fn read(&mut self, chunk: &mut [u8]) -> Result<usize, Infallible> {
        Ok(self.receive(chunk))
    }
}

/// Writes memory to the file `ram.bin` in the emulator's directory, as a debugger would.
pub fn dump(address: usize, len: usize) {
    let name = c"ram.bin";
    // SAFETY: the name ends in a zero and has the length that is passed, and the emulator only reads.
    unsafe {
        let file = syscall!(OPEN, name.as_ptr(), nr::open::W_TRUNC_BINARY, name.count_bytes());
        syscall!(WRITE, file, address, len);
    }
}

/// Ends the emulator with status 0 or 1.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}
