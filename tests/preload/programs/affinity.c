/* Reading and writing affinity masks, in a container that has a limit on its CPUs. */

#include "probe.h"

#include <sys/wait.h>

static int count(void) { return sysconf(_SC_NPROCESSORS_ONLN); }

static int same(cpu_set_t left, cpu_set_t right) { return CPU_EQUAL(&left, &right); }

static cpu_set_t from_to(int first, int end) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (int cpu = first; cpu < end; cpu++) CPU_SET(cpu, &mask);
  return mask;
}

static int last_of(cpu_set_t mask) {
  int cpu = CPU_SETSIZE - 1;
  while (!CPU_ISSET(cpu, &mask)) cpu--;
  return cpu;
}

/* Every way of reading the calling thread's mask must give this one. */
static void check_mask(cpu_set_t expected) {
  cpu_set_t mask = {0};
  pthread_attr_t attributes;
  errno = EDOM;
  CHECK(same(mask_of(0), expected));
  CHECK(same(mask_of(syscall(SYS_gettid)), expected));
  CHECK(syscall(SYS_sched_getaffinity, 0, sizeof mask, &mask) > 0 && same(mask, expected));
  CHECK(pthread_getaffinity_np(pthread_self(), sizeof mask, &mask) == 0 && same(mask, expected));
  CHECK_EQUAL(errno, EDOM);
  CHECK_EQUAL(pthread_getattr_np(pthread_self(), &attributes), 0);
  CHECK(pthread_attr_getaffinity_np(&attributes, sizeof mask, &mask) == 0 && same(mask, expected));
}

static void ids_run_from_0_in_every_call(void) {
  check_mask(from_to(0, count()));
  CHECK(same(mask_of(getppid()), from_to(0, count())));
}

static cpu_set_t real_pin;

static void *check_pinned(void *number) {
  int id = (intptr_t)number;
  unsigned cpu = -1;
  check_mask(from_to(id, id + 1));
  CHECK_EQUAL(sched_getcpu(), id);
  CHECK(syscall(SYS_getcpu, &cpu, NULL, NULL) == 0 && (int)cpu == id);
#if __GLIBC_PREREQ(2, 29)
  CHECK(getcpu(&cpu, NULL) == 0 && (int)cpu == id);
#endif
  real_pin = kernel_mask();
  return NULL;
}

enum { BY_SCHED, BY_ID, BY_SYSCALL, BY_PTHREAD, BY_ATTRIBUTES, WAYS };

/* Returns the real CPUs that the thread then had. */
static cpu_set_t pin(int way, intptr_t id) {
  cpu_set_t mask = from_to(id, id + 1);
  pthread_attr_t attributes;
  pthread_t thread;
  switch (way) {
    case BY_SCHED: CHECK_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0); break;
    case BY_ID: CHECK_EQUAL(sched_setaffinity(getpid(), sizeof mask, &mask), 0); break;
    case BY_SYSCALL: CHECK_EQUAL(syscall(SYS_sched_setaffinity, 0, sizeof mask, &mask), 0); break;
    case BY_PTHREAD: CHECK_EQUAL(pthread_setaffinity_np(pthread_self(), sizeof mask, &mask), 0); break;
    default:
      pthread_attr_init(&attributes);
      CHECK_EQUAL(pthread_attr_setaffinity_np(&attributes, sizeof mask, &mask), 0);
      CHECK_EQUAL(pthread_create(&thread, &attributes, check_pinned, (void *)id), 0);
      pthread_join(thread, NULL);
      return real_pin;
  }
  check_pinned((void *)id);
  return real_pin;
}

static void pins_share_out_every_cpu_and_a_saved_mask_restores_them(void) {
  cpu_set_t real = kernel_mask(), saved = mask_of(0);
  int least = CPU_COUNT(&real) / count();
  for (int way = 0; way < WAYS; way++) {
    cpu_set_t covered = {0};
    int sum = 0;
    for (int id = 0; id < count(); id++) {
      cpu_set_t group = pin(way, id);
      CHECK(CPU_COUNT(&group) == least || CPU_COUNT(&group) == least + 1);
      CPU_OR(&covered, &covered, &group);
      sum += CPU_COUNT(&group);
    }
    CHECK(same(covered, real) && sum == CPU_COUNT(&real));
    CHECK(sched_setaffinity(0, sizeof saved, &saved) == 0 && same(kernel_mask(), real));
  }
}

static void masks_of_any_size_work(void) {
  cpu_set_t real = kernel_mask();
  for (size_t size = sizeof real; size <= 1 << 19; size *= 2) {
    cpu_set_t *mask = malloc(size);
    memset(mask, 0xff, size);
    CHECK_EQUAL(sched_getaffinity(0, size, mask), 0);
    CHECK_EQUAL(CPU_COUNT_S(size, mask), count());
    CHECK(sched_setaffinity(0, size, mask) == 0 && same(kernel_mask(), real));
    free(mask);
  }
  CHECK(sched_getaffinity(0, 1, &real) == -1 && errno == EINVAL);
  CHECK(sched_setaffinity(0, sizeof real, &(cpu_set_t){0}) == -1 && errno == EINVAL);
  CHECK(syscall(SYS_sched_setaffinity, 0, sizeof real, NULL) == -1 && errno == EFAULT);
}

/* The attributes stand for a machine with more CPUs than one word holds. */
static void a_mask_that_is_sized_by_the_count_is_large_enough(void) {
  cpu_set_t far = from_to(200, 201), small = {0};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  CHECK_EQUAL(pthread_attr_setaffinity_np(&attributes, sizeof far, &far), 0);
  CHECK_EQUAL(pthread_attr_getaffinity_np(&attributes, CPU_ALLOC_SIZE(count()), &small), 0);
  CHECK(CPU_COUNT(&small) == 1 && last_of(small) < count());
}

static void an_id_beyond_the_count_is_a_real_cpu(void) {
  cpu_set_t real = kernel_mask(), saved = mask_of(0);
  cpu_set_t last = from_to(last_of(real), last_of(real) + 1);
  CHECK(last_of(real) >= count());
  CHECK(sched_setaffinity(0, sizeof last, &last) == 0 && same(kernel_mask(), last));
  CHECK(sched_getcpu() < count());
  CHECK(sched_setaffinity(0, sizeof saved, &saved) == 0 && same(kernel_mask(), real));
}

/* Twice round, as an id and a real number can mean the same CPU. */
static void a_mask_reads_back_or_is_refused(void) {
  int configured = sysconf(_SC_NPROCESSORS_CONF), accepted = 0;
  cpu_set_t saved = mask_of(0), every_bit = from_to(0, CPU_SETSIZE);
  for (int step = 0; step < 2 * configured; step++) {
    cpu_set_t one = from_to(step % configured, step % configured + 1);
    if (sched_setaffinity(0, sizeof one, &one) != 0) {
      CHECK_EQUAL(errno, EINVAL);
      continue;
    }
    check_mask(one);
    accepted++;
  }
  CHECK(accepted > 2 * count());
  CHECK_EQUAL(sched_setaffinity(0, sizeof saved, &saved), 0);
  check_mask(saved);
  CHECK_EQUAL(sched_setaffinity(0, sizeof every_bit, &every_bit), 0);
  check_mask(from_to(0, count()));
}

static void a_pin_from_outside_survives_a_write_back(void) {
  char command[96];
  int cpu = last_of(kernel_mask());
  check_mask(from_to(0, count()));
  sprintf(command, "env -u LD_PRELOAD taskset -pc %d %d >/dev/null", cpu, getpid());
  CHECK_EQUAL(system(command), 0);
  cpu_set_t mask = mask_of(0);
  CHECK_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0);
  CHECK_EQUAL(pthread_setaffinity_np(pthread_self(), sizeof mask, &mask), 0);
  CHECK(same(kernel_mask(), from_to(cpu, cpu + 1)));
}

/* Prints the count, the ids in the mask, and the real CPUs that a pin to each id gives: once, and
 * again for each line of standard input. */
static void print(void) {
  cpu_set_t first = mask_of(0);
  do {
    cpu_set_t mask = mask_of(0);
    printf("%d %lx:", count(), mask.__bits[0]);
    for (int id = 0; id < count() || CPU_ISSET(id, &mask); id++) {
      cpu_set_t one = from_to(id, id + 1);
      printf(" %lx", sched_setaffinity(0, sizeof one, &one) ? 0 : kernel_mask().__bits[0]);
      CHECK(sched_getcpu() < count());
    }
    CHECK_EQUAL(sched_setaffinity(0, sizeof first, &first), 0);
    printf(", then %lx\n", kernel_mask().__bits[0]);
    fflush(stdout);
  } while (getchar() == '\n');
}

#ifdef __x86_64__
/* What programs of glibc 2.3.3 call. The third argument stands for whatever its register holds. */
#define WITHOUT_SIZE(name, first)             \
  int old_##name(first, cpu_set_t *, long);   \
  __asm__(".symver old_" #name ", " #name "@GLIBC_2.3.3")
WITHOUT_SIZE(sched_getaffinity, pid_t);
WITHOUT_SIZE(sched_setaffinity, pid_t);
WITHOUT_SIZE(pthread_getaffinity_np, pthread_t);
WITHOUT_SIZE(pthread_setaffinity_np, pthread_t);
WITHOUT_SIZE(pthread_attr_getaffinity_np, pthread_attr_t *);
WITHOUT_SIZE(pthread_attr_setaffinity_np, pthread_attr_t *);

static void the_forms_without_a_size_work(void) {
  static cpu_set_t in_data;
  cpu_set_t real = kernel_mask(), on_stack, last = from_to(last_of(real), last_of(real) + 1);
  pthread_attr_t attributes;
  CHECK(old_sched_getaffinity(0, &in_data, 1) == 0 && same(in_data, from_to(0, count())));
  CHECK(old_pthread_getaffinity_np(pthread_self(), &on_stack, 1) == 0 && same(on_stack, in_data));
  CHECK(old_sched_setaffinity(0, &last, 1) == 0 && same(kernel_mask(), last));
  CHECK(old_pthread_setaffinity_np(pthread_self(), &in_data, 1) == 0 && same(kernel_mask(), real));
  pthread_attr_init(&attributes);
  CHECK_EQUAL(old_pthread_attr_setaffinity_np(&attributes, &in_data, 1), 0);
  CPU_ZERO(&on_stack);
  CHECK(old_pthread_attr_getaffinity_np(&attributes, &on_stack, 1) == 0 && same(on_stack, in_data));
}
#else
static void the_forms_without_a_size_work(void) { CHECK(!"only x86 has them"); }
#endif

RUN_ONE_OF(SCENARIO(ids_run_from_0_in_every_call),
           SCENARIO(pins_share_out_every_cpu_and_a_saved_mask_restores_them),
           SCENARIO(masks_of_any_size_work),
           SCENARIO(a_mask_that_is_sized_by_the_count_is_large_enough),
           SCENARIO(an_id_beyond_the_count_is_a_real_cpu), SCENARIO(a_mask_reads_back_or_is_refused),
           SCENARIO(a_pin_from_outside_survives_a_write_back), SCENARIO(print),
           SCENARIO(the_forms_without_a_size_work))
