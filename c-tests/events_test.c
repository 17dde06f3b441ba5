/* The life of an events handle. */

#define _POSIX_C_SOURCE 200809L

#include <fcntl.h>
#include <oslimits.h>
#include <poll.h>

#include "check.h"

static int open_descriptors(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < 256; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
  return count;
}

int main(void) {
  const int open_before = open_descriptors();
  oslimits_events events = {0};
  struct pollfd source = {0, POLLIN, 0};
  uint32_t changes = 7;
  CHECK_EQUAL(oslimits_events_open(&events, 10), OSLIMITS_ERROR_STRUCT_SIZE);
  events.size = sizeof events;
  CHECK_EQUAL(oslimits_events_read(&events, &changes), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(changes, 7);

  CHECK_OK(oslimits_events_open(&events, 10));
  CHECK_EQUAL(oslimits_events_open(&events, 10), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(fcntl(events.descriptor, F_GETFD), FD_CLOEXEC);
  source.fd = events.descriptor;
  CHECK_EQUAL(poll(&source, 1, 60000), 1);
  CHECK_EQUAL(oslimits_events_read(&events, NULL), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_OK(oslimits_events_read(&events, &changes));
  CHECK_EQUAL(changes, 0);

  CHECK_OK(oslimits_events_close(&events));
  CHECK_EQUAL(events.descriptor, -1);
  CHECK_EQUAL(oslimits_events_close(&events), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(open_descriptors(), open_before);
  return any_check_failed;
}
