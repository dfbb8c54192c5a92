// A barectf platform behind the functions that count.py calls. Its 4 KiB are two packets, so that
// one can fill while the other is on the wire.
#include <stddef.h>
#include <stdint.h>

#include "barectf.h"

#define DWT_CYCCNT (*(volatile uint32_t *)0xE0001004)

// These are the first fields that barectf.yaml gives a packet. The sizes are in bits.
static struct packet {
  uint16_t stream_id;
  uint16_t total_size;
  uint16_t content_size;
  uint8_t rest[2042];
} packets[2];
static unsigned closed, sent;
static struct barectf_default_ctx context;

// The compiler must not learn that this does nothing, or it would drop the calls.
__attribute__((noipa)) void transmit(const uint8_t *bytes, size_t len) {
  (void)bytes;
  (void)len;
}

static inline uint32_t mask_interrupts(void) {
  uint32_t before;
  __asm volatile("mrs %0, primask\n cpsid i" : "=r"(before) : : "memory");
  return before;
}

static inline void restore_interrupts(uint32_t before) {
  __asm volatile("msr primask, %0" : : "r"(before) : "memory");
}

static uint32_t read_clock(void *data) {
  (void)data;
  return DWT_CYCCNT;
}

static int is_full(void *data) {
  (void)data;
  return closed - sent == 2;
}

static void open_packet(void *data) {
  (void)data;
  barectf_packet_set_buf(&context, (uint8_t *)&packets[closed % 2], sizeof(struct packet));
  barectf_default_open_packet(&context);
}

static void close_packet(void *data) {
  (void)data;
  barectf_default_close_packet(&context);
  closed++;
}

void setup(void) {
  struct barectf_platform_callbacks callbacks = {
      .cycles_clock_get_value = read_clock,
      .is_backend_full = is_full,
      .open_packet = open_packet,
      .close_packet = close_packet,
  };
  barectf_init(&context, (uint8_t *)packets, sizeof(struct packet), callbacks, NULL);
  open_packet(NULL);
}

void record(uint32_t a, uint32_t b) {
  uint32_t before = mask_interrupts();
  barectf_default_trace_pair(&context, a, b);
  restore_interrupts(before);
}

void drain(void) {
  uint32_t before = mask_interrupts();
  if (barectf_packet_is_open(&context) && !barectf_packet_is_empty(&context)) close_packet(NULL);
  for (; sent != closed; sent++) {
    // Cutting off the padding keeps the stream valid, and spares barectf the cost of sending it.
    struct packet *packet = &packets[sent % 2];
    packet->total_size = packet->content_size;
    transmit((const uint8_t *)packet, packet->total_size / 8);
  }
  if (!barectf_packet_is_open(&context)) open_packet(NULL);
  restore_interrupts(before);
}
