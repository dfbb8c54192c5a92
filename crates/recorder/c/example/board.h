/* QEMU's mps2-an386. */

#include <stddef.h>
#include <stdint.h>

#define BOARD_HERTZ 25000000

/* A count of cycles that wraps at 32 bits. */
uint32_t board_cycles(void);
size_t board_write(const uint8_t *bytes, size_t len);

/* It fires each millisecond. */
void SysTick_Handler(void);
