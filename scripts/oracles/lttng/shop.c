/* shop COUNT: records so many events, on two threads. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "shop.h"

#include <pthread.h>
#include <stdlib.h>

static void *sell(void *count) {
  static const char *const items[] = {"spoon", "teapot", "a set of six cups"};
  static const short counts[] = {1, 2, 3, 5, 8};
  for (int number = 0; number < *(int *)count; number++) {
    if (number % 4) lttng_ust_tracepoint(shop, order, number, items[number % 3]);
    else lttng_ust_tracepoint(shop, basket, counts, number % 6);
  }
  return NULL;
}

int main(int argc, char **argv) {
  int half = argc > 1 ? atoi(argv[1]) / 2 : 0;
  pthread_t other;
  if (pthread_create(&other, NULL, sell, &half)) return 1;
  sell(&half);
  return pthread_join(other, NULL);
}
