/* Assertions for the harnesses. They hold with NDEBUG too, and a failure does not stop the rest. */

#ifndef CHECK_H
#define CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MIB(count) ((uint64_t)(count) << 20)

/* main() returns this. */
static int any_check_failed;

static inline void check_equal(uint64_t actual, uint64_t expected, const char *what, int line) {
  if (actual != expected) {
    fprintf(stderr, "line %d: %s is %llu, not %llu\n", line, what, (unsigned long long)actual,
            (unsigned long long)expected);
    any_check_failed = 1;
  }
}

static inline void check_contains(const char *text, const char *part, int line) {
  if (strstr(text, part) == NULL) {
    fprintf(stderr, "line %d: \"%s\" is not in \"%s\"\n", line, part, text);
    any_check_failed = 1;
  }
}

#define CHECK_EQUAL(actual, expected) \
  check_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __LINE__)
#define CHECK_OK(call) CHECK_EQUAL(call, OSLIMITS_OK)
#define CHECK_CONTAINS(text, part) check_contains(text, part, __LINE__)

#endif
