"""A Cortex-M4 that calls single functions of a program and counts their instructions."""
# Unicorn ships without the types of its methods.
# mypy: disable-error-code="no-untyped-call"

from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from unicorn import arm_const as arm
from unicorn import unicorn_const as uc
from unicorn.unicorn import Uc, UcError

FLASH, FLASH_SIZE = 0, 256 * 1024
RAM, RAM_SIZE = 0x2000_0000, 64 * 1024
# The debug and system registers are plain memory, so a program may write to them to start its clock.
SYSTEM, SYSTEM_SIZE = 0xE000_0000, 64 * 1024
DWT_CYCCNT = 0xE000_1004
# Calls return to a page of their own, which a program does not reach by running off its end.
RETURN, RETURN_SIZE = 0x1000_0000, 4096
# A call that runs more instructions than this is taken never to return.
LIMIT = 1_000_000
THUMB_STATE = 1 << 24
ARGUMENTS = (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3)


class EmulationError(Exception):
    """The program faulted, did not return, or lacks a symbol."""


class Emulator:
    """A program as its reset handler would leave it. `sent` holds all that it gave `transmit`."""

    def __init__(self, program: Path) -> None:
        self.sent = bytearray()
        self._executed = 0
        self._blocks: dict[tuple[int, int], int] = {}
        # UC_MODE_MCLASS would force a Cortex-M33. This model is of the M class without it.
        self._cpu = Uc(uc.UC_ARCH_ARM, uc.UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
        data, code = uc.UC_PROT_READ | uc.UC_PROT_WRITE, uc.UC_PROT_READ | uc.UC_PROT_EXEC
        self._cpu.mem_map(FLASH, FLASH_SIZE, code)
        self._cpu.mem_map(RETURN, RETURN_SIZE, code)
        self._cpu.mem_map(RAM, RAM_SIZE, data)
        self._cpu.mem_map(SYSTEM, SYSTEM_SIZE, data)
        with program.open("rb") as file:
            elf = ELFFile(file)
            for segment in elf.iter_segments("PT_LOAD"):
                self.write(segment["p_vaddr"], segment.data().ljust(segment["p_memsz"], b"\0"))
            table = elf.get_section_by_name(".symtab")
            if not isinstance(table, SymbolTableSection):
                raise EmulationError("the program has no symbol table")
            # The lowest bit of a function's symbol only marks it as Thumb code.
            self._symbols: dict[str, int] = {
                symbol.name: symbol["st_value"] & ~int(symbol["st_info"]["type"] == "STT_FUNC")
                for symbol in table.iter_symbols()
            }
        self._transmit = self.symbol("transmit")
        self._cpu.hook_add(uc.UC_HOOK_BLOCK, self._enter_block)

    def symbol(self, name: str) -> int:
        """Returns the address of a function or variable."""
        if name not in self._symbols:
            raise EmulationError(f"the program does not export `{name}`")
        return self._symbols[name]

    def read(self, address: int, length: int) -> bytes:
        return bytes(self._cpu.mem_read(address, length))

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, bytes(data))

    def set_clock(self, ticks: int) -> None:
        self.write(DWT_CYCCNT, (ticks & 0xFFFF_FFFF).to_bytes(4, "little"))

    def call(self, name: str, *arguments: int) -> int:
        """Returns how many instructions a function runs, less the return of an empty one."""
        self._prepare(arguments)
        problem = "did not return"
        try:
            self._cpu.emu_start(self.symbol(name) | 1, RETURN)
            if self._cpu.reg_read(arm.UC_ARM_REG_PC) == RETURN:
                return self._executed - 1
        except UcError as error:
            problem = f"faulted: {error}"
        raise EmulationError(f"`{name}` {problem}, near {self._cpu.reg_read(arm.UC_ARM_REG_PC):#x}")

    def halt_in(self, name: str, instructions: int, *arguments: int) -> bool:
        """Stops a function after so many instructions, and returns whether it had ended by then."""
        self._prepare(arguments)
        self._cpu.emu_start(self.symbol(name) | 1, RETURN, count=instructions)
        return bool(self._cpu.reg_read(arm.UC_ARM_REG_PC) == RETURN)

    def _prepare(self, arguments: tuple[int, ...]) -> None:
        for index, value in enumerate(arguments):
            self._cpu.reg_write(ARGUMENTS[index], value)
        self._cpu.reg_write(arm.UC_ARM_REG_SP, RAM + RAM_SIZE)
        self._cpu.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        # A halt may have left it inside an IT block.
        self._cpu.reg_write(arm.UC_ARM_REG_XPSR, THUMB_STATE)
        self._executed = 0

    def _enter_block(self, cpu: Uc, address: int, size: int, _: object) -> None:
        # Unicorn's hook for single instructions misses those that an IT block skips, though the
        # processor spends a cycle on each. A block ends at any branch, so all of it counts.
        count = self._blocks.get((address, size))
        if count is None:
            count = self._blocks[address, size] = count_thumb(self.read(address, size))
        self._executed += count
        if self._executed > LIMIT:
            cpu.emu_stop()
        if address == self._transmit:
            self.sent += self.read(cpu.reg_read(ARGUMENTS[0]), cpu.reg_read(ARGUMENTS[1]))


def count_thumb(code: bytes) -> int:
    """Counts instructions. One whose first halfword is 0xE800 or more has a second halfword."""
    count = at = 0
    while at < len(code):
        at += 4 if code[at + 1] >= 0xE8 else 2
        count += 1
    return count
