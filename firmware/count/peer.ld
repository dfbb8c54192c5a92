/* The emulator loads each segment where it runs, so there are no vectors and no start-up code. */
MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(setup)
SECTIONS {
  .text : { *(.text* .rodata*) } > FLASH
  .data : { *(.data*) } > RAM
  .bss : { *(.bss* COMMON) } > RAM
}
