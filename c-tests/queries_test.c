/* The queries and the overrides, from C. */

#include <errno.h>
#include <oslimits.h>

#include "check.h"

#define HOST_MEMORY (UINT64_C(16283412) * 1024)

static oslimits_options no_options(void) {
  oslimits_options options = {0};
  options.size = sizeof options;
  return options;
}

static void the_answers_are_the_containers(void) {
  errno = EDOM;
  CHECK_EQUAL(os_physical_memory(), MIB(512));
  CHECK_EQUAL(os_available_memory(), MIB(416));
  CHECK_EQUAL(oslimits_available_memory_with_cache(), MIB(434));
  CHECK_EQUAL(os_active_processor_count(), 2);
  CHECK_EQUAL(errno, EDOM);
}

static void options_hold_only_while_applied(void) {
  oslimits_options options = no_options();
  CHECK_OK(oslimits_options_parse(&options, "-Xmx1g -XX:-UseContainerSupport", NULL, 0));
  the_answers_are_the_containers();

  CHECK_OK(oslimits_options_apply(&options));
  CHECK_EQUAL(os_physical_memory(), HOST_MEMORY);
  CHECK_EQUAL(os_active_processor_count(), 8);

  options.active_processor_count = 300;
  CHECK_OK(oslimits_size_parse("128Mi\n", &options.memory_limit));
  CHECK_OK(oslimits_options_apply(&options));
  CHECK_EQUAL(os_active_processor_count(), 300);
  CHECK_EQUAL(os_physical_memory(), MIB(128));
  CHECK_EQUAL(os_available_memory(), MIB(32));

  oslimits_options_reset();
  the_answers_are_the_containers();
}

static void a_bad_option_is_named_and_changes_nothing(void) {
  const char *text = "-XX:-UseContainerSupport -XX:ActiveProcessorCount=1.5";
  oslimits_options options = no_options();
  char message[200], tiny[4];
  CHECK_EQUAL(oslimits_options_parse(&options, text, message, sizeof message),
              OSLIMITS_ERROR_BAD_OPTION);
  CHECK_CONTAINS(message, "'-XX:ActiveProcessorCount=1.5'");
  CHECK_EQUAL(options.use_container_support, OSLIMITS_SWITCH_UNSET);
  CHECK_EQUAL(oslimits_options_parse(&options, text, tiny, sizeof tiny), OSLIMITS_ERROR_BAD_OPTION);
  CHECK_EQUAL(strcmp(tiny, "bad"), 0);
}

static void misuse_is_refused(void) {
  oslimits_options options = no_options();
  const char *with_a_hole[] = {"-XX:ActiveProcessorCount=9", NULL};
  uint64_t bytes = 7;
  CHECK_EQUAL(oslimits_options_parse(NULL, "", NULL, 0), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(oslimits_options_parse(&options, NULL, NULL, 0), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(oslimits_options_parse_arguments(&options, 2, with_a_hole, NULL, 0),
              OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(oslimits_options_parse_arguments(&options, -1, with_a_hole, NULL, 0),
              OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(options.active_processor_count, 0);
  CHECK_EQUAL(oslimits_size_parse("lots", &bytes), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(oslimits_size_parse("1g", NULL), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(bytes, 7);
  CHECK_EQUAL(oslimits_root_set("/no/such/directory"), OSLIMITS_ERROR_BAD_VALUE);

  options.active_processor_count = 9;
  options.use_container_support = 3;
  CHECK_EQUAL(oslimits_options_apply(&options), OSLIMITS_ERROR_BAD_VALUE);
  options.use_container_support = OSLIMITS_SWITCH_UNSET;
  options.reserved = 1;
  CHECK_EQUAL(oslimits_options_apply(&options), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(oslimits_options_parse(&options, "", NULL, 0), OSLIMITS_ERROR_BAD_VALUE);
  options.size = 0;
  CHECK_EQUAL(oslimits_options_apply(&options), OSLIMITS_ERROR_STRUCT_SIZE);
  CHECK_CONTAINS(oslimits_status_message(OSLIMITS_ERROR_STRUCT_SIZE), "size");
  CHECK_CONTAINS(oslimits_status_message(-1), "unknown");
  the_answers_are_the_containers();
}

static void a_later_releases_struct_keeps_its_extra_members(void) {
  struct {
    oslimits_options known;
    uint64_t extra;
  } later = {{0}, 77};
  later.known.size = sizeof later;
  CHECK_OK(oslimits_options_parse(&later.known, "-XX:ActiveProcessorCount=3", NULL, 0));
  CHECK_EQUAL(later.known.active_processor_count, 3);
  CHECK_EQUAL(later.known.size, sizeof later);
  CHECK_EQUAL(later.extra, 77);
}

int main(void) {
  the_answers_are_the_containers();
  options_hold_only_while_applied();
  a_bad_option_is_named_and_changes_nothing();
  misuse_is_refused();
  a_later_releases_struct_keeps_its_extra_members();
  return any_check_failed;
}
