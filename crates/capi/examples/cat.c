// Prints the dial9 trace on standard input as JSON lines, with no allocator.

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "tracewire.h"

// `tracewire stats` prints these sizes for a trace.
static const tw_decoder_sizes SIZES = {.schema_slots = 512, .string_slots = 8192, .stack_slots = 2048,
                                       .text = 256 << 10, .bytes = 512 << 10, .buffer = 4096};
static _Alignas(TW_ALIGNMENT) uint8_t memory[1200 << 10];

static void print_text(tw_bytes text) {
  putchar('"');
  for (size_t i = 0; i < text.len; i++) {
    uint8_t byte = text.data[i];
    printf(byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
  }
  putchar('"');
}

static void print_hex(tw_bytes bytes) {
  putchar('"');
  for (size_t i = 0; i < bytes.len; i++) printf("%02x", bytes.data[i]);
  putchar('"');
}

static void print_double(double number) {
  if (isfinite(number)) printf("%.17e", number);
  else printf("\"%s\"", isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
}

// The decoder's depth limit bounds this recursion.
static void print_value(tw_value value) {
  tw_value key, item;
  uint64_t address;
  const char *comma = "";
  if (value.is_unresolved) {
    printf("\"<unresolved %s#%" PRIu64 ">\"", value.type == TW_POOLED_STACK ? "stack" : "pool", value.number.u64);
    return;
  }
  switch (value.type) {
  case TW_ABSENT: printf("null"); break;
  case TW_I64: printf("%" PRId64, value.number.i64); break;
  case TW_F64: print_double(value.number.f64); break;
  case TW_BOOL: printf(value.number.u64 ? "true" : "false"); break;
  case TW_BYTES: print_hex(value.bytes); break;
  case TW_STRING:
  case TW_POOLED_STRING: (value.is_invalid_utf8 ? print_hex : print_text)(value.bytes); break;
  case TW_STACK:
  case TW_POOLED_STACK:
    putchar('[');
    for (size_t i = 0; tw_stack_address(&value, i, &address) == TW_OK; i++, comma = ",")
      printf("%s\"0x%" PRIx64 "\"", comma, address);
    putchar(']');
    break;
  case TW_LIST:
    putchar('[');
    for (; tw_list_next(&value, &item) == TW_OK; comma = ",") {
      printf("%s", comma);
      print_value(item);
    }
    putchar(']');
    break;
  case TW_STRING_MAP:
  case TW_MAP: {
    bool pairs = value.type == TW_MAP;
    putchar(pairs ? '[' : '{');
    for (; tw_map_next(&value, &key, &item) == TW_OK; comma = ",") {
      printf("%s%s", comma, pairs ? "[" : "");
      print_value(key);
      putchar(pairs ? ',' : ':');
      print_value(item);
      printf("%s", pairs ? "]" : "");
    }
    putchar(pairs ? ']' : '}');
    break;
  }
  default: printf("%" PRIu64, value.number.u64);
  }
}

static void print_event(const tw_decoder *decoder, const tw_event *event) {
  printf("{\"event\":");
  print_text(event->name);
  if (event->has_timestamp) printf(",\"timestamp_ns\":%" PRIu64, event->timestamp_ns);
  printf(",\"fields\":{");
  tw_field field;
  for (size_t i = 0; tw_decoder_field(decoder, i, &field) == TW_OK; i++) {
    if (i > 0) putchar(',');
    print_text(field.name);
    putchar(':');
    print_value(field.value);
  }
  puts("}}");
}

int main(void) {
  tw_decoder *decoder;
  tw_status status = tw_decoder_init(memory, sizeof memory, &SIZES, &decoder);
  if (status != TW_OK) return 2;

  uint8_t block[1000];
  do {
    tw_bytes chunk = {block, fread(block, 1, sizeof block, stdin)};
    tw_event event;
    while ((status = tw_decoder_next(decoder, &chunk, &event)) == TW_OK) print_event(decoder, &event);
  } while (status == TW_NEED_MORE && !feof(stdin) && !ferror(stdin));

  tw_error error;
  if (tw_decoder_finish(decoder, &error) != TW_OK) {
    fprintf(stderr, "at byte %" PRIu64 ": %.*s\n", error.offset, (int)error.name.len, (const char *)error.name.data);
    return 1;
  }
  return ferror(stdin) || fflush(stdout) ? 2 : 0;
}
