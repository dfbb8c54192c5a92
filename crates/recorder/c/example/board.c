/* Starts the board, runs `main`, and ends the emulator with its status. */

#include "board.h"

#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_BAUD_DIVIDER REGISTER(0x40004010)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)

extern char stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

uint32_t board_cycles(void) { return ~TIMER_VALUE; }

size_t board_write(const uint8_t *bytes, size_t len) {
  for (size_t index = 0; index < len; index++) {
    UART_DATA = bytes[index];
    while (UART_STATE & 1) {}
  }
  return len;
}

static void exit_emulator(int status) {
  register uint32_t call __asm__("r0") = 0x18;
  register uint32_t reason __asm__("r1") = status == 0 ? 0x20026 : 0x20023;
  __asm__ volatile("bkpt 0xab" : : "r"(call), "r"(reason));
}

void Reset_Handler(void) {
  COPROCESSOR_ACCESS = 0xf << 20;
  memcpy(data_start, data_image, data_end - data_start);
  memset(bss_start, 0, bss_end - bss_start);
  TIMER_RELOAD = TIMER_VALUE = UINT32_MAX;
  TIMER_CONTROL = 1;
  UART_BAUD_DIVIDER = BOARD_HERTZ / 115200;
  UART_CONTROL = 1;
  SYSTICK_RELOAD = BOARD_HERTZ / 1000 - 1;
  SYSTICK_CONTROL = 7;
  exit_emulator(main());
}

__attribute__((used, section(".isr_vector"))) static const uintptr_t vectors[16] = {
    [0] = (uintptr_t)stack_top, [1] = (uintptr_t)Reset_Handler, [15] = (uintptr_t)SysTick_Handler};
