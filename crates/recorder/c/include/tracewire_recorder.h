/* The recorder for C on Cortex-M, with GCC or Clang. docs/recorder.md is its guide.
 *
 * Any of the recording macros and functions may be called from any task or interrupt. With
 * TW_RECORDER_OFF defined they all compile to nothing, and the library need not be linked.
 * Names that end in an underscore are not for users. */

#ifndef TRACEWIRE_RECORDER_H
#define TRACEWIRE_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* ---- Setting up ---- */

/* Gives the program its ring of `bytes` and its clock. Use it once, outside any function.
 * `clock` is an expression that counts up in `clock_bits` bits. Between two of its wraps there must
 * be an event, or a call of the drain. */
#define TW_RECORDER(bytes, clock, clock_bits) TW_RECORDER_(, bytes, clock, clock_bits)

/* The same with the ring in a section of its own, such as one that a reset does not clear. */
#define TW_RECORDER_IN(section_name, bytes, clock, clock_bits) \
  TW_RECORDER_(__attribute__((section(section_name))), bytes, clock, clock_bits)

typedef struct tw_recorder_settings {
  uint32_t ticks_per_second;
  /* A random number or a count of resets. With 0, it is one more than the ring holds of the last. */
  uint16_t boot_id;
  /* For a flight recorder: the oldest events make way, and the ring outlives a reset. */
  bool overwrites;
} tw_recorder_settings;

/* A constant string, from TW_CONSTANT. */
typedef uint16_t tw_name;

/* ---- Recording. Names and messages are string literals, and up to eight fields may follow. ---- */

/* TW_EVENT("Battery", TW_U16(level, millivolts)); */
#define TW_EVENT(...) TW_RECORD_("\1", TW_PLAIN_, __VA_ARGS__)
/* The same, for numbers that the timeline plots. */
#define TW_COUNTER(...) TW_RECORD_("\1", TW_GAUGE_, __VA_ARGS__)
/* TW_LOG(WARN, "the battery is low"); The level is TRACE, DEBUG, INFO, WARN or ERROR. */
#define TW_LOG(level, ...) TW_RECORD_(TW_LEVEL_##level##_, TW_PLAIN_, __VA_ARGS__)
/* A span, or an interrupt's handler, from here to the end of the block. A span has seven fields at most. */
#define TW_SPAN(...) TW_SPAN_(TW_JOIN_(tw_span_, __LINE__), __VA_ARGS__)
#define TW_INTERRUPT(...) TW_INTERRUPT_(TW_JOIN_(tw_handler_, __LINE__), __VA_ARGS__)

/* The fields. Text ends at a NUL. An event's text and bytes are cut at 128 bytes in all, and marked. */
#define TW_BOOL(name, value) ("\3" #name "\0", 1, 0, tw_put_number_, ((value) != 0))
#define TW_U8(name, value) ("\13" #name "\0", 1, 0, tw_put_number_, ((uint8_t)(value)))
#define TW_U16(name, value) ("\14" #name "\0", 1, 0, tw_put_number_, ((uint16_t)(value)))
#define TW_U32(name, value) ("\15" #name "\0", 1, 0, tw_put_number_, (value))
#define TW_U64(name, value) ("\11" #name "\0", 2, 0, tw_put_u64_, (value))
#define TW_I32(name, value) ("\101" #name "\0", 1, 0, tw_put_i32_, (value))
#define TW_I64(name, value) ("\1" #name "\0", 2, 0, tw_put_i64_, (value))
#define TW_F32(name, value) ("\102" #name "\0", 1, 0, tw_put_f32_, (value))
#define TW_F64(name, value) ("\2" #name "\0", 2, 0, tw_put_f64_, (value))
#define TW_TEXT(name, text) ("\4" #name "\0", 1, 1, tw_put_text_, (text))
#define TW_BYTES(name, bytes, len) ("\5" #name "\0", 1, 1, tw_put_bytes_, (bytes, len))
#define TW_NAME(name, constant) ("\7" #name "\0", 1, 0, tw_put_number_, ((tw_name)(constant)))
/* TW_UNIT("mV", TW_U16(level, millivolts)) */
#define TW_UNIT(unit, field) TW_CALL_(TW_UNIT_, unit, TW_OPEN_ field)

#ifndef TW_RECORDER_OFF

/* A constant string as a tw_name, which costs an event one or two bytes. */
#define TW_CONSTANT(text) \
  __extension__({ TW_DEFINE_(tw_constant_, "\2" text "\0"); (tw_name)(tw_head_(&tw_constant_) >> 16); })

/* Begins to record. It fails if it has succeeded before, or if the rate is 0. */
bool tw_recorder_start(const tw_recorder_settings *settings);

/* ---- Draining, in rounds. A call that breaks into another of these does nothing. ---- */

/* Gives the next bytes of the round and their length, or 0 at its end. They stay where they are until
 * the next call of the drain, as DMA needs. */
size_t tw_recorder_next_packet(const uint8_t **bytes);
/* Offers a round to `write`, which says how many bytes it took. If it takes none this returns false,
 * and the next call goes on from there. */
bool tw_recorder_send(size_t (*write)(const uint8_t *bytes, size_t len));
/* Has all the definitions and the tasks' names sent again, as when a host has connected. */
void tw_recorder_describe(void);

/* ---- What an RTOS does. A task goes by any number that is its own, such as its address. ---- */

void tw_task_create(uint32_t task);
/* The names of the first eight tasks are sent again each second. */
void tw_task_name(uint32_t task, tw_name name);
void tw_task_ready(uint32_t task);
void tw_task_run(uint32_t task);
/* The task stops running until its next turn, because it waits or is switched out. */
void tw_task_block(uint32_t task);
void tw_task_end(uint32_t task);
/* Where there is only one executor, call it 0. */
void tw_idle_start(uint32_t executor);
void tw_idle_end(uint32_t executor);
/* By its place in the vector table, where `tracewire record --elf` finds its name. */
void tw_interrupt_enter(uint32_t number);
void tw_interrupt_exit(void);

/* ==== The rest is how the macros work. docs/link.md has the codes and the layouts. ==== */

#define TW_STATE_BYTES_ 152
#define TW_MAX_BYTES_ 128
#define TW_FIRST_DEFINED_ID_ 16u
#define TW_MARK_ 0xa0u
#define TW_TASK_NAME_TEXT_ 2u

typedef struct tw_entry_ {
  const char *bytes;
  size_t len;
} tw_entry_;

/* An event's numbers come first in its words, and then its bytes. */
typedef struct tw_event_ {
  uint32_t *next;
  uint8_t *bytes;
  uint32_t bytes_len;
} tw_event_;

extern const tw_entry_ __start_tracewire_definitions[];
uint64_t tw_recorder_clock(void);
void tw_record_(uint32_t head, const uint32_t *words, size_t len);
uint32_t tw_next_span_id_(void);
void tw_span_exit_(uint32_t id);

#define TW_INLINE_ static inline __attribute__((always_inline))

TW_INLINE_ uint32_t tw_head_(const tw_entry_ *entry) {
  uint32_t offset = (uintptr_t)entry - (uintptr_t)__start_tracewire_definitions;
  return offset * (0x10000 / sizeof *entry) + (TW_FIRST_DEFINED_ID_ << 16 | TW_MARK_);
}

TW_INLINE_ void tw_put_number_(tw_event_ *event, uint32_t number) { *event->next++ = number; }

TW_INLINE_ void tw_put_u64_(tw_event_ *event, uint64_t number) {
  tw_put_number_(event, (uint32_t)number);
  tw_put_number_(event, (uint32_t)(number >> 32));
}

TW_INLINE_ void tw_put_i32_(tw_event_ *event, int32_t number) {
  tw_put_number_(event, (uint32_t)number << 1 ^ -(uint32_t)(number < 0));
}

TW_INLINE_ void tw_put_i64_(tw_event_ *event, int64_t number) {
  tw_put_u64_(event, (uint64_t)number << 1 ^ -(uint64_t)(number < 0));
}

TW_INLINE_ void tw_put_f32_(tw_event_ *event, float number) {
  __builtin_memcpy(event->next++, &number, sizeof number);
}

TW_INLINE_ void tw_put_f64_(tw_event_ *event, double number) {
  uint64_t bits;
  __builtin_memcpy(&bits, &number, sizeof bits);
  tw_put_u64_(event, bits);
}

static inline void tw_put_part_(tw_event_ *event, const void *bytes, uint32_t len, bool is_cut) {
  if (len > 0) memcpy(event->bytes + event->bytes_len, bytes, len);
  event->bytes_len += len;
  tw_put_number_(event, len << 1 | is_cut);
}

static inline void tw_put_bytes_(tw_event_ *event, const void *bytes, size_t len) {
  uint32_t room = TW_MAX_BYTES_ - event->bytes_len;
  tw_put_part_(event, bytes, len < room ? len : room, len > room);
}

/* A null pointer is empty text. A cut falls between two characters of UTF-8. */
static inline void tw_put_text_(tw_event_ *event, const char *text) {
  uint32_t len = 0;
  while (text && text[len] && len < TW_MAX_BYTES_ - event->bytes_len) len++;
  bool is_cut = text && text[len];
  while (is_cut && len > 0 && (text[len] & 0xc0) == 0x80) len--;
  tw_put_part_(event, text, len, is_cut);
}

TW_INLINE_ void tw_commit_(uint32_t head, const uint32_t *words, uint32_t numbers, const tw_event_ *event) {
  for (uint32_t at = event->bytes_len; at % 4 != 0; at++) event->bytes[at] = 0;
  tw_record_(head + numbers + (event->bytes_len << 8), words, numbers + (event->bytes_len + 3) / 4);
}

/* Gives a task a name that is not a constant. It is sent only once. */
static inline void tw_task_name_text(uint32_t task, const char *name) {
  uint32_t words[2 + TW_MAX_BYTES_ / 4];
  tw_event_ event = {words, (uint8_t *)(words + 2), 0};
  tw_put_number_(&event, task << 4 | task >> 28);
  tw_put_text_(&event, name);
  tw_commit_(TW_TASK_NAME_TEXT_ << 16 | TW_MARK_, words, 2, &event);
}

TW_INLINE_ void tw_end_span_(const uint32_t *id) { tw_span_exit_(*id); }

TW_INLINE_ void tw_end_handler_(const char *unused) {
  (void)unused;
  tw_interrupt_exit();
}

/* The empty name keeps the section in a program that has no other definition. */
#define TW_RECORDER_(placement, bytes, clock, clock_bits)                                         \
  _Static_assert((bytes) % 8 == 0 && (bytes) >= 512, "the ring takes a multiple of 8, from 512"); \
  _Static_assert((clock_bits) >= 1 && (clock_bits) <= 64, "a clock has 1 to 64 bits");            \
  placement uint64_t tw_recorder_memory[(TW_STATE_BYTES_ + (bytes)) / 8];                         \
  const size_t tw_recorder_words = (bytes) / 4;                                                   \
  const uint64_t tw_recorder_clock_mask = UINT64_MAX >> (64 - (clock_bits));                      \
  uint64_t tw_recorder_clock(void) { return (clock); }                                            \
  __attribute__((used)) TW_DEFINE_(tw_empty_name_, "\2\0")

#define TW_DEFINE_(entry, definition)                                                 \
  static const tw_entry_ entry __attribute__((section("tracewire_definitions"))) = { \
      definition, sizeof(definition) - 1};                                            \
  _Static_assert(sizeof(definition) - 1 <= 255, "the names of an event take at most 255 bytes")

#define TW_RECORD_(kind, describe, ...)                                                      \
  do {                                                                                       \
    TW_DEFINE_(tw_definition_, kind TW_FIRST_(__VA_ARGS__, ) "\0" TW_EACH_(describe, __VA_ARGS__)); \
    enum {                                                                                   \
      tw_numbers_ = 0 TW_EACH_(TW_NUMBERS_, __VA_ARGS__),                                    \
      tw_has_bytes_ = 0 TW_EACH_(TW_HAS_BYTES_, __VA_ARGS__)                                 \
    };                                                                                       \
    uint32_t tw_words_[tw_numbers_ + (tw_has_bytes_ ? TW_MAX_BYTES_ / 4 : 1)];               \
    tw_event_ tw_fields_ = {tw_words_, (uint8_t *)(tw_words_ + tw_numbers_), 0};             \
    if (tw_numbers_ == 0) tw_words_[0] = 0;                                                  \
    TW_EACH_(TW_PUT_, __VA_ARGS__)                                                           \
    tw_commit_(tw_head_(&tw_definition_), tw_words_, tw_numbers_, &tw_fields_);              \
  } while (0)

#define TW_SPAN_(id, ...)                                                  \
  __attribute__((cleanup(tw_end_span_))) uint32_t id = tw_next_span_id_(); \
  TW_CALL_(TW_RECORD_, "\3", TW_PLAIN_, TW_FIRST_(__VA_ARGS__, ), TW_U32(span_id, id) TW_EACH_(TW_LISTED_, __VA_ARGS__))
#define TW_LISTED_(...) , (__VA_ARGS__)

#define TW_INTERRUPT_(guard, ...)                           \
  __attribute__((cleanup(tw_end_handler_))) char guard = 0; \
  TW_RECORD_("\4", TW_PLAIN_, __VA_ARGS__)

#define TW_PLAIN_(definition, numbers, has_bytes, put, values) definition "\0"
#define TW_GAUGE_(definition, numbers, has_bytes, put, values) definition "kind\0gauge\0\0"
#define TW_NUMBERS_(definition, numbers, has_bytes, put, values) +numbers
#define TW_HAS_BYTES_(definition, numbers, has_bytes, put, values) | has_bytes
#define TW_PUT_(definition, numbers, has_bytes, put, values) put(&tw_fields_, TW_OPEN_ values);

#define TW_LEVEL_TRACE_ "\5"
#define TW_LEVEL_DEBUG_ "\6"
#define TW_LEVEL_INFO_ "\7"
#define TW_LEVEL_WARN_ "\10"
#define TW_LEVEL_ERROR_ "\11"

#else /* TW_RECORDER_OFF. Values are named, so that none is unused, but are not worked out. */

#define TW_RECORDER_(placement, bytes, clock, clock_bits) _Static_assert(sizeof(clock), "")
#define TW_RECORD_(kind, describe, ...) do { TW_EACH_(TW_IGNORE_, __VA_ARGS__) } while (0)
#define TW_IGNORE_(definition, numbers, has_bytes, put, values) (void)sizeof(tw_ignore_(0, TW_OPEN_ values));
#define TW_SPAN_(id, ...) TW_EVENT(__VA_ARGS__)
#define TW_INTERRUPT_(guard, ...) TW_EVENT(__VA_ARGS__)
#define TW_CONSTANT(text) ((tw_name)0)
int tw_ignore_(int, ...);

#define tw_recorder_start(settings) ((void)(settings), tw_is_true_())
#define tw_recorder_next_packet(bytes) ((void)sizeof(bytes), (size_t)0)
#define tw_recorder_send(write) ((void)(write), tw_is_true_())
#define tw_recorder_describe() ((void)0)
#define tw_task_create(task) ((void)sizeof(task))
#define tw_task_name(task, name) ((void)sizeof(task), (void)sizeof(name))
#define tw_task_name_text(task, name) ((void)sizeof(task), (void)sizeof(name))
#define tw_task_ready(task) ((void)sizeof(task))
#define tw_task_run(task) ((void)sizeof(task))
#define tw_task_block(task) ((void)sizeof(task))
#define tw_task_end(task) ((void)sizeof(task))
#define tw_idle_start(executor) ((void)sizeof(executor))
#define tw_idle_end(executor) ((void)sizeof(executor))
#define tw_interrupt_enter(number) ((void)sizeof(number))
#define tw_interrupt_exit() ((void)0)
static inline __attribute__((always_inline)) bool tw_is_true_(void) { return true; }

#endif

/* A field is a list in brackets: its definition, how many numbers it takes, whether it has bytes, the
 * function that puts it, and that function's arguments. */
#define TW_UNIT_(unit, definition, ...) (definition "unit\0" unit "\0", __VA_ARGS__)
#define TW_OPEN_(...) __VA_ARGS__
#define TW_CALL_(macro, ...) macro(__VA_ARGS__)
#define TW_FIRST_(first, ...) first
#define TW_JOIN_(a, b) TW_JOIN_NOW_(a, b)
#define TW_JOIN_NOW_(a, b) a##b

/* Applies `macro` to each field behind the name. */
#define TW_EACH_(macro, ...) \
  TW_TENTH_(__VA_ARGS__, TW_8_, TW_7_, TW_6_, TW_5_, TW_4_, TW_3_, TW_2_, TW_1_, TW_0_, )(macro, __VA_ARGS__)
#define TW_TENTH_(name, a, b, c, d, e, f, g, h, tenth, ...) tenth
#define TW_0_(macro, name)
#define TW_1_(macro, name, field) macro field
#define TW_2_(macro, name, field, ...) macro field TW_1_(macro, name, __VA_ARGS__)
#define TW_3_(macro, name, field, ...) macro field TW_2_(macro, name, __VA_ARGS__)
#define TW_4_(macro, name, field, ...) macro field TW_3_(macro, name, __VA_ARGS__)
#define TW_5_(macro, name, field, ...) macro field TW_4_(macro, name, __VA_ARGS__)
#define TW_6_(macro, name, field, ...) macro field TW_5_(macro, name, __VA_ARGS__)
#define TW_7_(macro, name, field, ...) macro field TW_6_(macro, name, __VA_ARGS__)
#define TW_8_(macro, name, field, ...) macro field TW_7_(macro, name, __VA_ARGS__)

#endif
