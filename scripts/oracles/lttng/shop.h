/* The events of shop.c. LTTng includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER shop
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "shop.h"
#if !defined(SHOP_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SHOP_H
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(shop, order, LTTNG_UST_TP_ARGS(int, number, const char *, item),
  LTTNG_UST_TP_FIELDS(
    lttng_ust_field_integer(int, number, number)
    lttng_ust_field_float(double, price, number * 0.25)
    lttng_ust_field_string(item, item)
    lttng_ust_field_integer_hex(uint64_t, customer, number * 7919u)))

LTTNG_UST_TRACEPOINT_EVENT(shop, basket, LTTNG_UST_TP_ARGS(const short *, counts, unsigned, len),
  LTTNG_UST_TP_FIELDS(lttng_ust_field_sequence(short, counts, counts, unsigned, len)))

#endif
#include <lttng/tracepoint-event.h>
