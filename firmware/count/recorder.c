/* Our recorder from C, as count.py calls it. */

#include <tracewire_recorder.h>

#define DWT_CYCCNT (*(volatile uint32_t *)0xE0001004)

TW_RECORDER(4096, DWT_CYCCNT, 32);

__attribute__((noipa)) void transmit(const uint8_t *bytes, size_t len) {
  (void)bytes;
  (void)len;
}

void setup(void) { tw_recorder_start(&(tw_recorder_settings){.ticks_per_second = 64000000}); }

void record(uint32_t a, uint32_t b) { TW_EVENT("Sample", TW_U32(a, a), TW_U32(b, b)); }

void drain(void) {
  const uint8_t *bytes = NULL;
  for (size_t len; (len = tw_recorder_next_packet(&bytes)) > 0;) transmit(bytes, len);
}
