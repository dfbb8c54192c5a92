//! One of QEMU's boards.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;

pub struct Board {
    pub name: String,
    programs: PathBuf,
    folder: TempDir,
}

impl Board {
    pub fn new(name: &str, programs: &Path) -> Result<Self> {
        Ok(Self { name: name.into(), programs: programs.canonicalize()?, folder: TempDir::new()? })
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.programs.join(name)
    }

    /// Puts `trace` in the file that programs read.
    pub fn load(&self, trace: &[u8]) -> Result<PathBuf> {
        let path = self.path("trace.bin");
        std::fs::write(&path, trace)?;
        Ok(path)
    }

    /// A file in the emulator's directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What `program` sends to its UART, given `trace`. Time is counted in instructions, so
    /// interrupts fall in the same places on every run.
    pub fn run(&self, program: &str, trace: &[u8]) -> Result<Vec<u8>> {
        self.load(trace)?;
        let output = Command::new("timeout")
            .args(["300", "qemu-system-arm", "-M", &self.name, "-icount", "shift=6"])
            .args(["-nic", "none", "-display", "none", "-monitor", "none"])
            .args(["-serial", "file:uart.bin", "-semihosting-config", "enable=on,target=native"])
            .arg("-kernel")
            .arg(self.program(program))
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{program} on {}: {}\n{stderr}", self.name, output.status);
        Ok(std::fs::read(self.path("uart.bin"))?)
    }
}
