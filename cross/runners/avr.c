// Runs an ATmega1284P program in simavr, with this process's input, output and exit status.

#include <stdio.h>
#include <stdlib.h>

#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <simavr/sim_io.h>

// The same registers as in src/bin/avr.rs.
enum { DATA = 0x3e, HAS_INPUT = 0x4a, EXIT = 0x4b };

static uint8_t on_read(avr_t *avr, avr_io_addr_t address, void *unused) {
  int byte = getchar();
  return address == DATA ? byte : ungetc(byte, stdin) != EOF;
}

static void on_write(avr_t *avr, avr_io_addr_t address, uint8_t byte, void *unused) {
  if (address == EXIT) exit(byte);
  putchar(byte);
}

// simavr would print its progress among the program's output.
static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments) {
  if (level <= LOG_ERROR) vfprintf(stderr, format, arguments);
}

int main(int argc, char **argv) {
  static elf_firmware_t program;
  avr_global_logger_set(log_errors);
  avr_t *avr = avr_make_mcu_by_name("atmega1284p");
  if (argc != 2 || !avr || avr_init(avr) || elf_read_firmware(argv[1], &program)) {
    fputs("error: cannot load the program\n", stderr);
    return 2;
  }
  avr_load_firmware(avr, &program);
  avr_register_io_read(avr, DATA, on_read, NULL);
  avr_register_io_read(avr, HAS_INPUT, on_read, NULL);
  avr_register_io_write(avr, DATA, on_write, NULL);
  avr_register_io_write(avr, EXIT, on_write, NULL);
  while (avr_run(avr) == cpu_Running) {}
  fputs("error: the program crashed\n", stderr);
  return 2;
}
