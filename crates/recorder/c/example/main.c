/* Two tasks take turns at each tick, for a tenth of a second. */

#include <tracewire_recorder.h>

#include "board.h"

TW_RECORDER(2048, board_cycles(), 32);

enum task { SENSOR = 1, RADIO };

static volatile uint32_t ticks;

void SysTick_Handler(void) {
  tw_interrupt_enter(15);
  ticks++;
  tw_task_ready(ticks % 2 ? SENSOR : RADIO);
  tw_interrupt_exit();
}

static void read_sensor(uint32_t serial) {
  TW_SPAN("measure", TW_U8(channel, 2));
  uint16_t level = 3300 - serial * 5;
  TW_EVENT("Reading", TW_U32(serial, serial), TW_UNIT("mV", TW_U16(level, level)),
           TW_NAME(state, level > 3000 ? TW_CONSTANT("full") : TW_CONSTANT("low")));
  if (level < 2820) TW_LOG(WARN, "the battery is low", TW_F32(volts, 2.5f));
}

/* This board has no radio, so `send` calls its handler. */
static void radio_handler(void) { TW_INTERRUPT("radio"); }

static void send(uint32_t serial) {
  TW_SPAN("send");
  radio_handler();
  TW_COUNTER("Signal", TW_UNIT("dBm", TW_I32(strength, -40 - (int32_t)(serial % 30))));
}

int main(void) {
  tw_recorder_settings settings = {.ticks_per_second = BOARD_HERTZ};
  if (!tw_recorder_start(&settings)) return 1;
  tw_task_name(SENSOR, TW_CONSTANT("sensor"));
  tw_task_name_text(RADIO, "radio");
  TW_EVENT("Boot");
  TW_EVENT("Device", TW_TEXT(model, "mps2"), TW_BYTES(address, "\1\0\2", 3), TW_BOOL(is_new, 7),
           TW_U64(serial, 1ull << 40), TW_I64(offset, -(1ll << 40)), TW_F64(gain, 0.1));

  for (uint32_t serial = 0; serial < 100; serial++) {
    tw_idle_start(0);
    for (uint32_t before = ticks; ticks == before;) {}
    tw_idle_end(0);
    enum task task = ticks % 2 ? SENSOR : RADIO;
    tw_task_run(task);
    task == SENSOR ? read_sensor(serial) : send(serial);
    tw_task_block(task);
    if (serial % 10 == 9) tw_recorder_send(board_write);
  }
  return 0;
}
