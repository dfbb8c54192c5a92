// Uses the whole interface, rightly and wrongly. Memory comes from malloc at its exact size, so
// that valgrind sees any step outside it.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracewire.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == TW_OK)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEXT(literal) ((tw_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define STRING(literal) ((tw_arg){TW_STRING, {.bytes = TEXT(literal)}, 0})
#define NUMBER(type, number) ((tw_arg){type, {.u64 = number}, 0})

static const tw_decoder_sizes DECODER = {32, 2, 2, 200, 16, 301};
static const tw_encoder_sizes ENCODER = {3, 18, 32, 1, 1, 8, 16, 601};
static const uint64_t STACK[] = {0xffffffff81000000, 0x401000};
static const tw_field_def LEVEL[] = {{"level", TW_U8, false, "bytes", "gauge"}};
static const tw_field_def ITEMS[] = {{"items", TW_LIST, false, NULL, NULL}};

static void *decoder_memory, *encoder_memory;
static uint8_t trace[1024];

static bool is(tw_bytes bytes, const char *text) {
  return bytes.len == strlen(text) && memcmp(bytes.data, text, bytes.len) == 0;
}

static tw_decoder *new_decoder(tw_decoder_sizes sizes) {
  size_t size;
  tw_decoder *decoder;
  OK(tw_decoder_size(&sizes, &size));
  free(decoder_memory);
  OK(tw_decoder_init(decoder_memory = malloc(size), size, &sizes, &decoder));
  return decoder;
}

static tw_encoder *new_encoder(tw_encoder_sizes sizes) {
  size_t size;
  tw_encoder *encoder;
  OK(tw_encoder_size(&sizes, &size));
  free(encoder_memory);
  OK(tw_encoder_init(encoder_memory = malloc(size), size, &sizes, &encoder));
  return encoder;
}

static tw_bytes written(tw_encoder *encoder) {
  tw_bytes bytes = {trace, 0};
  OK(tw_encoder_read(encoder, trace, sizeof trace, &bytes.len));
  return bytes;
}

static tw_value get(const tw_decoder *decoder, const char *name, tw_type type) {
  tw_value value;
  OK(tw_decoder_get(decoder, name, &value));
  CHECK(value.type == type);
  return value;
}

static void every_type_round_trips(void) {
  static const char *const names[] = {"absent", "i64", "f64", "bool", "string", "bytes", "pooled stack",
      "pooled string", "stack", "varint", "string map", "u8", "u16", "u32", "list", "map"};
  tw_field_def fields[COUNT(names)];
  for (uint8_t type = 0; type < COUNT(names); type++)
    fields[type] = (tw_field_def){names[type], type ? type : TW_U8, type == 0, NULL, NULL};
  fields[TW_VARINT].kind = "counter";

  tw_encoder *encoder = new_encoder(ENCODER);
  size_t type;
  uint32_t string_id, stack_id, again;
  OK(tw_encoder_define(encoder, "Every", true, fields, COUNT(fields), &type));
  OK(tw_encoder_intern_string(encoder, TEXT("pooled"), &string_id));
  OK(tw_encoder_intern_stack(encoder, STACK, 2, &stack_id));
  OK(tw_encoder_intern_string(encoder, TEXT("pooled"), &again));
  CHECK(again == string_id);
  tw_arg strings[] = {STRING("k"), STRING("v")};
  tw_arg inner[] = {{TW_STRING_MAP, {.items = strings}, 1}, NUMBER(TW_U8, 7)};
  tw_arg list[] = {{TW_LIST, {.items = inner}, 2}, NUMBER(TW_ABSENT, 0), NUMBER(TW_POOLED_STRING, 99)};
  tw_arg map[] = {NUMBER(TW_U16, 1), {TW_LIST, {.items = NULL}, 0}};
  tw_arg values[] = {NUMBER(TW_ABSENT, 0), {TW_I64, {.i64 = INT64_MIN}, 0}, {TW_F64, {.f64 = -1.5}, 0},
      NUMBER(TW_BOOL, 2), STRING("caf\xc3\xa9"), {TW_BYTES, {.bytes = TEXT("\xff")}, 0},
      NUMBER(TW_POOLED_STACK, stack_id), NUMBER(TW_POOLED_STRING, string_id), {TW_STACK, {.addresses = STACK}, 1},
      NUMBER(TW_VARINT, UINT64_MAX), {TW_STRING_MAP, {.items = strings}, 1}, NUMBER(TW_U8, 255),
      NUMBER(TW_U16, 65535), NUMBER(TW_U32, UINT32_MAX), {TW_LIST, {.items = list}, 3}, {TW_MAP, {.items = map}, 1}};
  OK(tw_encoder_write(encoder, type, UINT64_MAX - 1, values, COUNT(values)));

  // A byte at a time, each in a block that is freed at once.
  tw_decoder *decoder = new_decoder(DECODER);
  tw_bytes all = written(encoder);
  tw_event event;
  for (size_t i = 0; i < all.len; i++) {
    uint8_t *byte = memcpy(malloc(1), all.data + i, 1);
    tw_bytes chunk = {byte, 1};
    CHECK(tw_decoder_next(decoder, &chunk, &event) == (i + 1 < all.len ? TW_NEED_MORE : TW_OK));
    CHECK(chunk.len == 0 && chunk.data == byte + 1);
    free(byte);
  }
  CHECK(is(event.name, "Every") && event.has_timestamp && event.timestamp_ns == UINT64_MAX - 1);
  CHECK(event.field_count == COUNT(names));
  tw_field field;
  for (size_t i = 0; i < COUNT(names); i++) {
    OK(tw_decoder_field(decoder, i, &field));
    CHECK(is(field.name, names[i]) && field.value.type == i && !field.value.is_unresolved);
  }
  CHECK(get(decoder, "i64", TW_I64).number.i64 == INT64_MIN && get(decoder, "f64", TW_F64).number.f64 == -1.5);
  CHECK(get(decoder, "bool", TW_BOOL).number.u64 == 1 && get(decoder, "varint", TW_VARINT).number.u64 == UINT64_MAX);
  CHECK(get(decoder, "u8", TW_U8).number.u64 == 255 && get(decoder, "u16", TW_U16).number.u64 == 65535);
  CHECK(get(decoder, "u32", TW_U32).number.u64 == UINT32_MAX && is(get(decoder, "bytes", TW_BYTES).bytes, "\xff"));
  CHECK(is(get(decoder, "string", TW_STRING).bytes, "caf\xc3\xa9"));
  CHECK(is(get(decoder, "pooled string", TW_POOLED_STRING).bytes, "pooled"));

  uint64_t address;
  tw_value value = get(decoder, "pooled stack", TW_POOLED_STACK), key, item;
  CHECK(value.count == 2 && tw_stack_address(&value, 1, &address) == TW_OK && address == STACK[1]);
  value = get(decoder, "stack", TW_STACK);
  CHECK(value.count == 1 && tw_stack_address(&value, 0, &address) == TW_OK && address == STACK[0]);
  CHECK(tw_stack_address(&value, 1, &address) == TW_BAD_ARGUMENT);
  CHECK(tw_list_next(&value, &item) == TW_BAD_ARGUMENT && tw_map_next(&value, &key, &item) == TW_BAD_ARGUMENT);

  value = get(decoder, "map", TW_MAP);
  OK(tw_map_next(&value, &key, &item));
  CHECK(key.number.u64 == 1 && item.type == TW_LIST && item.count == 0 && value.count == 0);
  CHECK(tw_map_next(&value, &key, &item) == TW_NONE);
  value = get(decoder, "list", TW_LIST);
  OK(tw_list_next(&value, &item));
  OK(tw_list_next(&item, &item));
  OK(tw_map_next(&item, &key, &item));
  CHECK(is(key.bytes, "k") && is(item.bytes, "v"));
  CHECK(tw_list_next(&value, &item) == TW_OK && item.type == TW_ABSENT);
  CHECK(tw_list_next(&value, &item) == TW_OK && item.is_unresolved && item.number.u64 == 99);
  CHECK(tw_list_next(&value, &item) == TW_NONE);

  tw_bytes note;
  CHECK(tw_decoder_annotation(decoder, TW_VARINT, "kind", &note) == TW_OK && is(note, "counter"));
  CHECK(tw_decoder_annotation(decoder, TW_VARINT, "unit", &note) == TW_NONE);
  CHECK(tw_decoder_annotation(decoder, 16, "unit", &note) == TW_BAD_ARGUMENT);
  CHECK(tw_decoder_get(decoder, "other", &value) == TW_NONE);
  CHECK(tw_decoder_field(decoder, 16, &field) == TW_BAD_ARGUMENT);

  // The event is gone once the decoder moves on.
  tw_error error;
  CHECK(tw_decoder_next(decoder, &(tw_bytes){NULL, 0}, &event) == TW_NEED_MORE);
  CHECK(tw_decoder_field(decoder, 0, &field) == TW_BAD_ARGUMENT);
  OK(tw_decoder_finish(decoder, &error));
}

static void a_full_buffer_loses_nothing(void) {
  tw_encoder_sizes sizes = ENCODER;
  sizes.buffer = 67;
  tw_encoder *encoder = new_encoder(sizes);
  tw_decoder *decoder = new_decoder(DECODER);
  size_t type, refusals = 0;
  OK(tw_encoder_define(encoder, "L", false, LEVEL, 1, &type));
  for (uint64_t sent = 0, received = 0; received < 200;) {
    tw_status status = tw_encoder_write(encoder, type, 5, &NUMBER(TW_U8, sent % 256), 1);
    sent += status == TW_OK;
    if (status == TW_OK) continue;
    CHECK(status == TW_BUFFER_FULL);
    refusals++;
    uint8_t *piece = malloc(7);
    tw_bytes chunk = {piece, 0};
    OK(tw_encoder_read(encoder, piece, 7, &chunk.len));
    CHECK(chunk.len > 0);
    tw_event event;
    while ((status = tw_decoder_next(decoder, &chunk, &event)) == TW_OK)
      CHECK(!event.has_timestamp && get(decoder, "level", TW_U8).number.u64 == received++);
    CHECK(status == TW_NEED_MORE);
    free(piece);
  }
  CHECK(refusals > 100);
}

static void wrong_values_write_nothing(void) {
  tw_encoder *encoder = new_encoder(ENCODER);
  size_t level, items, other;
  uint32_t id;
  tw_field_def many[19];
  for (size_t i = 0; i < COUNT(many); i++) many[i] = LEVEL[0];
  CHECK(tw_encoder_define(encoder, "Many", true, many, 19, &other) == TW_STORAGE_FULL);
  many[17].type = 16;
  CHECK(tw_encoder_define(encoder, "Many", true, many, 18, &other) == TW_BAD_ARGUMENT);
  CHECK(tw_encoder_define(encoder, "\xff", true, NULL, 0, &other) == TW_BAD_ARGUMENT);
  OK(tw_encoder_define(encoder, "Level", true, LEVEL, 1, &level));
  OK(tw_encoder_define(encoder, "Items", true, ITEMS, 1, &items));
  CHECK(tw_encoder_write(encoder, 2, 0, NULL, 0) == TW_BAD_ARGUMENT);
  OK(tw_encoder_define(encoder, "Many", true, many, 16, &other));
  CHECK(tw_encoder_define(encoder, "More", true, NULL, 0, &other) == TW_STORAGE_FULL);
  OK(tw_encoder_write(encoder, level, 0, &NUMBER(TW_U8, 1), 1));
  OK(tw_encoder_intern_string(encoder, TEXT("one"), &id));
  written(encoder);

  tw_arg cycle = {TW_LIST, {.items = &cycle}, 1}, pair[] = {STRING("k"), NUMBER(TW_U8, 1)};
  CHECK(tw_encoder_write(encoder, level, 0, &NUMBER(TW_U8, 256), 1) == TW_REFUSED);
  CHECK(tw_encoder_write(encoder, level, 0, &NUMBER(TW_U16, 1), 1) == TW_REFUSED);
  CHECK(tw_encoder_write(encoder, level, 0, NULL, 0) == TW_REFUSED);
  CHECK(tw_encoder_write(encoder, level, 0, &NUMBER(16, 0), 1) == TW_BAD_ARGUMENT);
  CHECK(tw_encoder_write(encoder, level, 0, &STRING("\xff"), 1) == TW_BAD_ARGUMENT);
  CHECK(tw_encoder_write(encoder, items, 0, &cycle, 1) == TW_STORAGE_FULL);
  CHECK(tw_encoder_write(encoder, items, 0, &(tw_arg){TW_STRING_MAP, {.items = pair}, 1}, 1) == TW_REFUSED);
  CHECK(tw_encoder_write(encoder, items, 0, &(tw_arg){TW_MAP, {.items = pair}, SIZE_MAX}, 1) == TW_BAD_ARGUMENT);
  CHECK(tw_encoder_write(encoder, items, 0, &(tw_arg){TW_LIST, {.items = NULL}, 1}, 1) == TW_NULL_POINTER);
  CHECK(tw_encoder_intern_string(encoder, TEXT("two"), &id) == TW_STORAGE_FULL);
  CHECK(tw_encoder_intern_string(encoder, TEXT("one"), NULL) == TW_NULL_POINTER);
  CHECK(written(encoder).len == 0);
  OK(tw_encoder_start_batch(encoder));
  OK(tw_encoder_intern_string(encoder, TEXT("two"), &id));
}

static void check_failure(tw_decoder *decoder, tw_bytes input, tw_status status, const char *name, uint64_t offset) {
  tw_event event;
  tw_error error;
  for (int turn = 0; turn < 2; turn++)
    CHECK(tw_decoder_next(decoder, &input, &event) == (status == TW_TRUNCATED ? TW_NEED_MORE : status));
  CHECK(tw_decoder_finish(decoder, &error) == status && is(error.name, name) && error.offset == offset);
}

static void bad_traces_name_their_fault(void) {
  tw_bytes schema = TEXT("TRC\0\1\1\7\0\4\0Tick\1\1\0\1\0n\x0b");
  check_failure(new_decoder(DECODER), TEXT("TRC\0\1\1\7"), TW_TRUNCATED, "truncated", 5);
  check_failure(new_decoder(DECODER), TEXT("TRC\0\1\2\7\0"), TW_MALFORMED, "unknown_type_id", 5);
  check_failure(new_decoder(DECODER), TEXT("TRC\0\2"), TW_UNSUPPORTED, "unsupported_version", 0);
  tw_decoder *decoder = new_decoder(DECODER);
  OK(tw_decoder_set_limits(decoder, 8, 32));
  check_failure(decoder, schema, TW_LIMIT, "frame_too_large", 5);
  check_failure(new_decoder((tw_decoder_sizes){0}), schema, TW_STORAGE_FULL, "storage_full", 0);

  tw_decoder_sizes usage;
  decoder = new_decoder((tw_decoder_sizes){.schema_slots = 1, .text = 16 << 20, .buffer = 32});
  check_failure(decoder, schema, TW_STORAGE_FULL, "storage_full", 5);
  CHECK(tw_decoder_usage(decoder, &usage) == TW_OK && usage.schema_slots == 2);

  // "Tick" and "n" take five bytes of text.
  check_failure(new_decoder((tw_decoder_sizes){.schema_slots = 2, .text = 4, .buffer = 32}), schema, TW_STORAGE_FULL,
      "storage_full", 5);
  decoder = new_decoder((tw_decoder_sizes){.schema_slots = 2, .text = 5, .buffer = 32});
  CHECK(tw_decoder_next(decoder, &schema, &(tw_event){0}) == TW_NEED_MORE);
}

#define BATCH "TRC\0\1\1\7\0\4\0Tick\0\1\0\1\0n\x0b"

static void check_gap(const tw_decoder *decoder, const char *name, uint64_t start, uint64_t end) {
  tw_gap gap;
  OK(tw_decoder_gap(decoder, &gap));
  CHECK(is(gap.cause.name, name) && gap.cause.offset == start && gap.end == end);
  CHECK(tw_decoder_get(decoder, "n", &(tw_value){0}) == TW_BAD_ARGUMENT);
}

static void recovery_gives_every_event_and_gap(void) {
  size_t size;
  tw_event event;
  tw_decoder *decoder = new_decoder(DECODER);
  CHECK(tw_decoder_flush(decoder, &event) == TW_BAD_ARGUMENT);
  OK(tw_decoder_size(&DECODER, &size));
  OK(tw_decoder_init_recovering(decoder_memory, size, &DECODER, &decoder));

  // Noise, a batch that an unknown type ends, and a batch whose last event ends like a header.
  tw_bytes input = TEXT("noise" BATCH "\2\7\0\1" "\2\6\0lost" BATCH "\2\7\0TRC");
  CHECK(tw_decoder_next(decoder, &input, &event) == TW_GAP);
  check_gap(decoder, "bad_magic", 0, 5);
  OK(tw_decoder_next(decoder, &input, &event));
  CHECK(event.offset == 26 && get(decoder, "n", TW_U8).number.u64 == 1);
  CHECK(tw_decoder_gap(decoder, &(tw_gap){0}) == TW_BAD_ARGUMENT);
  CHECK(tw_decoder_next(decoder, &input, &event) == TW_GAP);
  check_gap(decoder, "unknown_type_id", 30, 37);
  CHECK(tw_decoder_next(decoder, &input, &event) == TW_NEED_MORE && input.len == 0);
  CHECK(tw_decoder_finish(decoder, &(tw_error){0}) == TW_BAD_ARGUMENT);
  OK(tw_decoder_flush(decoder, &event));
  CHECK(event.offset == 58 && get(decoder, "n", TW_U8).number.u64 == 'T');
  CHECK(tw_decoder_flush(decoder, &event) == TW_GAP);
  check_gap(decoder, "unknown_frame_tag", 62, 64);
  CHECK(tw_decoder_flush(decoder, &event) == TW_NONE);

  // A gap that has begun is not reopened by a higher limit, as its bytes are gone.
  OK(tw_decoder_init_recovering(decoder_memory, size, &DECODER, &decoder));
  OK(tw_decoder_set_limits(decoder, 8, 32));
  CHECK(tw_decoder_next(decoder, &TEXT(BATCH), &event) == TW_NEED_MORE);
  OK(tw_decoder_set_limits(decoder, 64, 32));
  input = TEXT(BATCH "\2\7\0\1");
  CHECK(tw_decoder_next(decoder, &input, &event) == TW_GAP);
  check_gap(decoder, "frame_too_large", 5, 21);
  OK(tw_decoder_next(decoder, &input, &event));
}

static void bad_memory_is_refused(void) {
  size_t size;
  tw_decoder *decoder;
  tw_encoder *encoder;
  uint8_t *memory = malloc(1 << 16);
  CHECK(tw_alignment() == TW_ALIGNMENT);
  OK(tw_decoder_size(&DECODER, &size));
  CHECK(tw_decoder_init(memory, size - 1, &DECODER, &decoder) == TW_BAD_MEMORY);
  CHECK(tw_decoder_init(memory + 4, size, &DECODER, &decoder) == TW_BAD_MEMORY);
  OK(tw_encoder_size(&ENCODER, &size));
  CHECK(tw_encoder_init(memory, size - 1, &ENCODER, &encoder) == TW_BAD_MEMORY);
  CHECK(tw_encoder_init(memory + 1, size, &ENCODER, &encoder) == TW_BAD_MEMORY);
  CHECK(tw_decoder_size(&(tw_decoder_sizes){.stack_slots = SIZE_MAX / 32 + 1}, &size) == TW_BAD_ARGUMENT);
  CHECK(tw_decoder_size(&(tw_decoder_sizes){.text = SIZE_MAX / 2}, &size) == TW_BAD_ARGUMENT);
  CHECK(tw_encoder_init(memory, SIZE_MAX, &(tw_encoder_sizes){.buffer = SIZE_MAX}, &encoder) == TW_BAD_ARGUMENT);
  free(memory);
}

static void null_pointers_are_refused(void) {
  tw_decoder *decoder = new_decoder(DECODER);
  tw_encoder *encoder = new_encoder(ENCODER);
  tw_bytes bytes = TEXT("TRC");
  tw_event event;
  tw_error error;
  tw_field field;
  tw_value value = {0};
  tw_decoder_sizes usage;
  size_t size, type;
  uint64_t address;
  uint32_t id;
  OK(tw_encoder_define(encoder, "Level", true, LEVEL, 1, &type));
  tw_status statuses[] = {
      tw_decoder_size(NULL, &size), tw_decoder_size(&DECODER, NULL),
      tw_decoder_init(NULL, SIZE_MAX, &DECODER, &decoder), tw_decoder_init(trace, 0, NULL, &decoder),
      tw_decoder_init(trace, 0, &DECODER, NULL), tw_decoder_set_limits(NULL, 1, 1),
      tw_decoder_next(NULL, &bytes, &event), tw_decoder_next(decoder, NULL, &event),
      tw_decoder_next(decoder, &bytes, NULL), tw_decoder_next(decoder, &(tw_bytes){NULL, 1}, &event),
      tw_decoder_finish(NULL, &error), tw_decoder_finish(decoder, NULL),
      tw_decoder_init_recovering(NULL, SIZE_MAX, &DECODER, &decoder), tw_decoder_flush(NULL, &event),
      tw_decoder_flush(decoder, NULL), tw_decoder_gap(NULL, &(tw_gap){0}), tw_decoder_gap(decoder, NULL),
      tw_decoder_usage(NULL, &usage), tw_decoder_usage(decoder, NULL),
      tw_decoder_field(NULL, 0, &field), tw_decoder_field(decoder, 0, NULL),
      tw_decoder_get(NULL, "n", &value), tw_decoder_get(decoder, NULL, &value), tw_decoder_get(decoder, "n", NULL),
      tw_decoder_annotation(NULL, 0, "unit", &bytes), tw_decoder_annotation(decoder, 0, NULL, &bytes),
      tw_decoder_annotation(decoder, 0, "unit", NULL),
      tw_stack_address(NULL, 0, &address), tw_stack_address(&value, 0, NULL),
      tw_list_next(NULL, &value), tw_list_next(&value, NULL),
      tw_map_next(NULL, &value, &value), tw_map_next(&value, NULL, &value), tw_map_next(&value, &value, NULL),
      tw_encoder_size(NULL, &size), tw_encoder_size(&ENCODER, NULL),
      tw_encoder_init(NULL, SIZE_MAX, &ENCODER, &encoder), tw_encoder_init(trace, 0, NULL, &encoder),
      tw_encoder_init(trace, 0, &ENCODER, NULL),
      tw_encoder_define(NULL, "E", true, LEVEL, 1, &size), tw_encoder_define(encoder, NULL, true, LEVEL, 1, &size),
      tw_encoder_define(encoder, "E", true, NULL, 1, &size), tw_encoder_define(encoder, "E", true, LEVEL, 1, NULL),
      tw_encoder_define(encoder, "E", true, &(tw_field_def){.type = TW_U8}, 1, &size),
      tw_encoder_write(NULL, type, 0, NULL, 0), tw_encoder_write(encoder, type, 0, NULL, 1),
      tw_encoder_intern_string(NULL, bytes, &id), tw_encoder_intern_string(encoder, (tw_bytes){NULL, 1}, &id),
      tw_encoder_intern_string(encoder, bytes, NULL),
      tw_encoder_intern_stack(NULL, STACK, 1, &id), tw_encoder_intern_stack(encoder, NULL, 1, &id),
      tw_encoder_intern_stack(encoder, STACK, 1, NULL), tw_encoder_start_batch(NULL),
      tw_encoder_read(NULL, trace, 1, &size), tw_encoder_read(encoder, NULL, 1, &size),
      tw_encoder_read(encoder, trace, 1, NULL),
  };
  for (size_t i = 0; i < COUNT(statuses); i++) CHECK(statuses[i] == TW_NULL_POINTER);
  CHECK(written(encoder).len == 0 && tw_list_next(&value, &value) == TW_BAD_ARGUMENT);
}

int main(void) {
  every_type_round_trips();
  a_full_buffer_loses_nothing();
  wrong_values_write_nothing();
  bad_traces_name_their_fault();
  recovery_gives_every_event_and_gap();
  bad_memory_is_refused();
  null_pointers_are_refused();
  free(decoder_memory);
  free(encoder_memory);
  return 0;
}
