/* Putting a probe where a library has little: few system calls, or a small stack. */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* Gives this thread a seccomp filter, with one action for two calls and another for all the rest. */
static inline int filter_calls(int first, int second, unsigned action, unsigned otherwise, int flags) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, otherwise),
  };
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  CHECK_EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  int result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){5, steps});
  if (result < 0) perror("this test needs seccomp"), exit(1);
  return result;
}

static void (*volatile signalled_call)(void);
static inline void make_signalled_call(int number) { (void)number, signalled_call(); }
static inline void do_nothing(void) {}

static inline size_t stack_reached_by(void (*call)(void)) {
  static char stack[1 << 18];
  memset(stack, 0x5a, sizeof stack - 1);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = make_signalled_call, .sa_flags = SA_ONSTACK}, NULL);
  signalled_call = call;
  raise(SIGUSR1);
  return sizeof stack - strspn(stack, "\x5a");
}

/* The stack that `call` uses in a signal handler, without the kernel's own frame. */
static inline size_t stack_used_by(void (*call)(void)) {
  return stack_reached_by(call) - stack_reached_by(do_nothing);
}
