/* Overflows its stack, and writes the crash log's block from a small alternate one. */

#include <oslimits.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static void report(int signal) {
  (void)signal;
  _exit(oslimits_report_write(OSLIMITS_REPORT_CRASH_LOG, STDOUT_FILENO));
}

static int descend(volatile int depth) { return depth < 0 ? 0 : descend(depth + 1) + depth; }

int main(void) {
  /* What we promise, and the kernel's own frame, above a page that faults. */
  size_t page = getpagesize(), size = 16 * 1024 + getauxval(AT_MINSIGSTKSZ);
  char *guard = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t stack = {.ss_sp = guard + page, .ss_size = size};
  struct sigaction action = {.sa_handler = report, .sa_flags = SA_ONSTACK};
  if (mprotect(guard, page, PROT_NONE) || sigaltstack(&stack, NULL)) return 100;
  return sigaction(SIGSEGV, &action, NULL) ? 100 : descend(0);
}
