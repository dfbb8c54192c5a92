// Decodes and encodes dial9 traces in memory that the caller passes in.
//
// Every pointer is checked for NULL, and must otherwise be valid for its type or its length.
// Results must not overlap other arguments, unless a function says that they may. A decoder or an
// encoder is for one thread at a time. It needs no freeing: just stop using its memory.

#ifndef TRACEWIRE_H
#define TRACEWIRE_H

// Generated from crates/capi/src by `scripts/c header`. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The alignment of a decoder's or an encoder's memory. Whatever `malloc` returns has it.
#define TW_ALIGNMENT 8

// How a call ended. Errors are negative.
enum tw_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Done.
  TW_OK = 0,
  // The chunk is used up. Pass the next one, or call `tw_decoder_finish` or `tw_decoder_flush`.
  TW_NEED_MORE = 1,
  // There is no such item: a container has no more, or a field lacks the name or annotation.
  TW_NONE = 2,
  // A recovering decoder has skipped some bytes. See `tw_decoder_gap`, and go on.
  TW_GAP = 3,
  // A pointer is NULL.
  TW_NULL_POINTER = -1,
  // The memory is smaller than the size query says, or is not aligned to `TW_ALIGNMENT`.
  TW_BAD_MEMORY = -2,
  // A position or a size is out of range, a type is wrong, or text to write is not UTF-8.
  TW_BAD_ARGUMENT = -3,
  // The input ends inside a frame. All that came before was sound.
  TW_TRUNCATED = -4,
  // The input breaks the format's rules.
  TW_MALFORMED = -5,
  // The input has a version that this library does not read.
  TW_UNSUPPORTED = -6,
  // A frame is too long, or values nest too deep.
  TW_LIMIT = -7,
  // One of the sizes is too small for this trace.
  TW_STORAGE_FULL = -8,
  // The encoder's buffer has no room for the frame. Read from it, and make the call again.
  // If there is nothing to read, `buffer` is too small for this frame.
  TW_BUFFER_FULL = -9,
  // The values do not match the type, or the format cannot hold them. They were not written.
  TW_REFUSED = -10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tw_status tw_status;
#else
typedef int32_t tw_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a value is encoded.
enum tw_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // An optional value that is left out.
  TW_ABSENT = 0,
  // A signed integer, in `i64`.
  TW_I64 = 1,
  // A double, in `f64`.
  TW_F64 = 2,
  // A flag, in `u64`.
  TW_BOOL = 3,
  // Text, in `bytes`.
  TW_STRING = 4,
  // Bytes, in `bytes`.
  TW_BYTES = 5,
  // A pool id, in `u64`. A decoder also gives the stack.
  TW_POOLED_STACK = 6,
  // A pool id, in `u64`. A decoder also gives the text.
  TW_POOLED_STRING = 7,
  // `count` addresses, leaf first.
  TW_STACK = 8,
  // An unsigned integer of variable width, in `u64`.
  TW_VARINT = 9,
  // `count` pairs of strings.
  TW_STRING_MAP = 10,
  // An unsigned integer of one byte, in `u64`.
  TW_U8 = 11,
  // An unsigned integer of two bytes, in `u64`.
  TW_U16 = 12,
  // An unsigned integer of four bytes, in `u64`.
  TW_U32 = 13,
  // `count` values of any types.
  TW_LIST = 14,
  // `count` pairs of values of any types.
  TW_MAP = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tw_type tw_type;
#else
typedef uint8_t tw_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A decoder, which lies in the memory that it was given. That memory must not move.
typedef struct tw_decoder tw_decoder;

// An encoder, which lies in the memory that it was given. That memory must not move.
typedef struct tw_encoder tw_encoder;

// How much a decoder can hold of one batch. `tracewire stats` prints these for a trace.
typedef struct tw_decoder_sizes {
  // One for each type, one for each field and two for each annotation.
  size_t schema_slots;
  // One for each pooled string.
  size_t string_slots;
  // One for each pooled stack.
  size_t stack_slots;
  // Bytes of names, annotations and pooled strings.
  size_t text;
  // Bytes of pooled stacks, and of text that is not UTF-8.
  size_t bytes;
  // The longest frame.
  size_t buffer;
} tw_decoder_sizes;

// Bytes or text, with no terminating zero. `data` may be NULL if `len` is 0.
typedef struct tw_bytes {
  // The first byte.
  const uint8_t *data;
  // The number of bytes.
  size_t len;
} tw_bytes;

// A decoded event. It is good until its decoder or its chunk next changes.
typedef struct tw_event {
  // The name of its type.
  struct tw_bytes name;
  // Its time, or 0 if it has none.
  uint64_t timestamp_ns;
  // Where it begins in the stream.
  uint64_t offset;
  // The number of its fields.
  size_t field_count;
  // Its type's id, which can differ from batch to batch.
  uint16_t type_id;
  // Whether it has a time.
  bool has_timestamp;
} tw_event;

// Why decoding stopped, and where.
typedef struct tw_error {
  // A stable name, such as `unknown_type_id`. It lasts for good.
  struct tw_bytes name;
  // Where in the stream the frame at fault begins.
  uint64_t offset;
} tw_error;

// Bytes that a recovering decoder skipped, from a frame at fault up to the next header or the end.
typedef struct tw_gap {
  // Where they begin, and what was wrong there.
  struct tw_error cause;
  // Where they end.
  uint64_t end;
} tw_gap;

// A number, by its type.
typedef union tw_number {
  // An unsigned integer, a flag or a pool id.
  uint64_t u64;
  // A signed integer.
  int64_t i64;
  // A double.
  double f64;
} tw_number;

// A decoded value. It can be copied, and is good for as long as its event.
typedef struct tw_value {
  // A `tw_type`.
  uint8_t type;
  // Whether it has a pool id that the batch does not define. It is then empty.
  bool is_unresolved;
  // Whether it is text that is not UTF-8. `bytes` has it as the trace does.
  bool is_invalid_utf8;
  // The number.
  union tw_number number;
  // The text or the bytes; of a stack, its addresses as eight little-endian bytes each.
  struct tw_bytes bytes;
  // The number of addresses, elements or pairs that are left.
  size_t count;
  // For the library's own use.
  uint64_t reserved[6];
} tw_value;

// A field of the last event.
typedef struct tw_field {
  // Its name.
  struct tw_bytes name;
  // Its value.
  struct tw_value value;
} tw_field;

// How much an encoder can hold.
typedef struct tw_encoder_sizes {
  // The number of event types.
  size_t types;
  // The number of fields in all of them together.
  size_t fields;
  // The most values in one event, counting those inside lists and maps.
  size_t values;
  // The number of strings interned in one batch.
  size_t string_slots;
  // The number of stacks interned in one batch.
  size_t stack_slots;
  // The bytes of those strings.
  size_t text;
  // The bytes of those stacks, eight for each address.
  size_t bytes;
  // The bytes that can wait for `tw_encoder_read`. It must hold the longest event, and the
  // longest schema with its annotations, each with 14 bytes to spare.
  size_t buffer;
} tw_encoder_sizes;

// A field of an event type. Its strings are UTF-8, end in a zero, and must outlive the encoder.
typedef struct tw_field_def {
  // Its name.
  const char *name;
  // A `tw_type` other than `TW_ABSENT`.
  uint8_t type;
  // Whether an event may give `TW_ABSENT` for it.
  bool is_optional;
  // Its `unit` annotation, such as `ns` or `bytes`, or NULL.
  const char *unit;
  // Its `kind` annotation, such as `gauge` or `counter`, or NULL.
  const char *kind;
} tw_field_def;

// What a value to write holds, by its type.
typedef union tw_arg_data {
  // An unsigned integer that fits its type, a flag or a pool id.
  uint64_t u64;
  // A signed integer.
  int64_t i64;
  // A double.
  double f64;
  // Bytes, or text in UTF-8.
  struct tw_bytes bytes;
  // The `count` addresses of a stack.
  const uint64_t *addresses;
  // The `count` elements of a list, or the keys and values in turn of a map's `count` pairs.
  const struct tw_arg *items;
} tw_arg_data;

// A value to write.
typedef struct tw_arg {
  // A `tw_type`.
  uint8_t type;
  // What it holds.
  union tw_arg_data data;
  // The number of addresses, elements or pairs.
  size_t count;
} tw_arg;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The bytes of memory that a decoder of these sizes needs.
tw_status tw_decoder_size(const struct tw_decoder_sizes *sizes, size_t *size);

// Makes a decoder in the `size` bytes at `memory`. To start again, call it again.
tw_status tw_decoder_init(void *memory,
                          size_t size,
                          const struct tw_decoder_sizes *sizes,
                          struct tw_decoder **decoder);

// As `tw_decoder_init`, for a decoder that resumes at the next header after any error.
//
// It gives `TW_GAP` for the bytes that it skips. End its input with `tw_decoder_flush`.
tw_status tw_decoder_init_recovering(void *memory,
                                     size_t size,
                                     const struct tw_decoder_sizes *sizes,
                                     struct tw_decoder **decoder);

// Sets the longest frame, 64 MiB at first, and the deepest nesting, 32 at first and 64 at most.
tw_status tw_decoder_set_limits(struct tw_decoder *decoder, size_t max_frame_len, size_t max_depth);

// Takes the next event off the front of `chunk`, which it shortens, or gives `TW_NEED_MORE`.
//
// Chunks may be of any size. After an error in the trace, every call gives that error again,
// but a recovering decoder gives `TW_GAP` once it has found the next header.
tw_status tw_decoder_next(struct tw_decoder *decoder,
                          struct tw_bytes *chunk,
                          struct tw_event *event);

// Ends the input of a recovering decoder, which may still hold an event and a last gap.
//
// Call it until it gives `TW_NONE`. Before that, it gives `TW_OK` or `TW_GAP` as `tw_decoder_next` does.
tw_status tw_decoder_flush(struct tw_decoder *decoder,
                           struct tw_event *event);

// The gap for which the decoder has just given `TW_GAP`.
tw_status tw_decoder_gap(const struct tw_decoder *decoder, struct tw_gap *gap);

// The verdict if the input ends here. It changes nothing. If it is an error, `error` says more.
//
// A recovering decoder has no verdict, and gives `TW_BAD_ARGUMENT`.
tw_status tw_decoder_finish(const struct tw_decoder *decoder, struct tw_error *error);

// The largest sizes that have been needed so far. After `TW_STORAGE_FULL`, one of them is above
// what was given.
tw_status tw_decoder_usage(const struct tw_decoder *decoder, struct tw_decoder_sizes *usage);

// The field at `position` of the event that `tw_decoder_next` has just given.
tw_status tw_decoder_field(const struct tw_decoder *decoder,
                           size_t position,
                           struct tw_field *field);

// The value of that event's first field with this name, or `TW_NONE`.
tw_status tw_decoder_get(const struct tw_decoder *decoder,
                         const char *name,
                         struct tw_value *value);

// The latest annotation with this key, such as `unit`, on that event's field at `position`, or
// `TW_NONE`.
tw_status tw_decoder_annotation(const struct tw_decoder *decoder,
                                size_t position,
                                const char *key,
                                struct tw_bytes *value);

// The bytes of memory that an encoder of these sizes needs.
tw_status tw_encoder_size(const struct tw_encoder_sizes *sizes, size_t *size);

// Makes an encoder in the `size` bytes at `memory`. A header is written with its first frame.
tw_status tw_encoder_init(void *memory,
                          size_t size,
                          const struct tw_encoder_sizes *sizes,
                          struct tw_encoder **encoder);

// Defines an event type, and gives the number to write its events by, in any batch.
//
// `fields` is copied. `name` is UTF-8, ends in a zero, and must outlive the encoder.
tw_status tw_encoder_define(struct tw_encoder *encoder,
                            const char *name,
                            bool has_timestamp,
                            const struct tw_field_def *fields,
                            size_t field_count,
                            size_t *event_type);

// Writes an event whole or not at all, after its type's schema if the batch lacks that.
//
// `timestamp_ns` is ignored if the type has no time. After an error the stream can go on.
tw_status tw_encoder_write(struct tw_encoder *encoder,
                           size_t event_type,
                           uint64_t timestamp_ns,
                           const struct tw_arg *values,
                           size_t value_count);

// The id of UTF-8 `text` until the next batch. The first time, it is written to the pool.
tw_status tw_encoder_intern_string(struct tw_encoder *encoder, struct tw_bytes text, uint32_t *id);

// The id of a stack, leaf first, until the next batch. The first time, it is written to the pool.
tw_status tw_encoder_intern_stack(struct tw_encoder *encoder,
                                  const uint64_t *addresses,
                                  size_t count,
                                  uint32_t *id);

// Writes a header. A reader can join here, the pools are empty again, and their ids mean nothing.
tw_status tw_encoder_start_batch(struct tw_encoder *encoder);

// Moves up to `capacity` bytes of the trace to `bytes`, and gives their number in `len`.
tw_status tw_encoder_read(struct tw_encoder *encoder, uint8_t *bytes, size_t capacity, size_t *len);

// `TW_ALIGNMENT`, for callers that do not read the header.
size_t tw_alignment(void);

// The address at `position` of a stack, pooled or not.
tw_status tw_stack_address(const struct tw_value *stack, size_t position, uint64_t *address);

// Takes the first element off a list, or gives `TW_NONE`. `element` may be `list` itself.
tw_status tw_list_next(struct tw_value *list, struct tw_value *element);

// Takes the first pair off a map or a string map, or gives `TW_NONE`. `value` may be `map` itself.
tw_status tw_map_next(struct tw_value *map, struct tw_value *key, struct tw_value *value);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRACEWIRE_H */
