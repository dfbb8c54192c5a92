// SEGGER SystemView behind the functions that count.py calls.
#include <stddef.h>
#include <stdint.h>

#include "SEGGER_RTT.h"
#include "SEGGER_SYSVIEW.h"

// SystemView leaves the ids from 1024 to 2047 to the user.
#define EVENT_ID 1024
#define HERTZ 64000000

// The compiler must not learn that this does nothing, or it would drop the calls.
__attribute__((noipa)) void transmit(const uint8_t *bytes, size_t len) {
  (void)bytes;
  (void)len;
}

void setup(void) {
  SEGGER_SYSVIEW_Init(HERTZ, HERTZ, NULL, NULL);
  SEGGER_SYSVIEW_Start();
}

// SystemView masks interrupts and reads the clock itself.
void record(uint32_t a, uint32_t b) { SEGGER_SYSVIEW_RecordU32x2(EVENT_ID, a, b); }

// A debug probe does this at no cost to the processor, so it is as little as can be.
void drain(void) {
  SEGGER_RTT_BUFFER_UP *ring = &_SEGGER_RTT.aUp[SEGGER_SYSVIEW_RTT_CHANNEL];
  const uint8_t *bytes = (const uint8_t *)ring->pBuffer;
  unsigned from = ring->RdOff, to = ring->WrOff;
  if (to < from) {
    transmit(bytes + from, ring->SizeOfBuffer - from);
    from = 0;
  }
  if (from < to) transmit(bytes + from, to - from);
  ring->RdOff = to;
}
