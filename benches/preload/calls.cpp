// preload EMPTY_LIBRARY OUR_LIBRARY: what the preload costs a program that asks nothing, and
// one that asks all the time. Run it under OUR_LIBRARY.

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../measure.hpp"

using Open = int(const char*, int, ...);

static Batch start_under(const std::string& library) {
  return timed([variable = "LD_PRELOAD=" + library] {
    char* arguments[] = {const_cast<char*>("/bin/true"), nullptr};
    char* environment[] = {const_cast<char*>(variable.c_str()), nullptr};
    pid_t child;
    int status;
    require(!posix_spawn(&child, *arguments, nullptr, nullptr, arguments, environment) &&
                wait(&status) > 0 && status == 0,
            "start /bin/true");
  });
}

static Batch open_with(Open* call) {
  return timed([call] { close(call("/etc/passwd", O_RDONLY)); });
}

template <typename Function>
static Function* of_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libc.so.6", RTLD_NOW), name));
}

static Batch read_with(decltype(read)* call) {
  return timed([call, file = open("/dev/zero", O_RDONLY)] {
    char byte;
    call(file, &byte, 1);
  });
}

static Batch fgets_with(decltype(fgets)* call) {
  return timed([call, stream = fopen("/dev/zero", "r")] {
    char line[81];
    call(line, sizeof line, stream);
  });
}

static Batch sysinfo_with(int (*call)(struct sysinfo*)) {
  return timed([call] {
    struct sysinfo info;
    call(&info);
  });
}

int main(int argc, char** argv) {
  // Before the preload's first look at the variables, so that it has a limit to show.
  setenv("OSLIMITS_MEMORY_LIMIT", "512m", 1);
  setenv("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1", 1);
  Open* real = of_libc<Open>("open");
  require(argc == 3 && real && real != &open, "run outside the preload");
  print_heading("the preload");
  compare({{"start of `/bin/true` under an empty library", start_under(argv[1])},
           {"under ours", start_under(argv[2])}}, 4e6);
  compare({{"libc's `open` and `close` of `/etc/passwd`", open_with(real)},
           {"through ours", open_with(&open)}});
  compare({{"libc's `read` of one byte of `/dev/zero`", read_with(of_libc<decltype(read)>("read"))},
           {"through ours", read_with(&read)}});
  compare({{"libc's `fgets` of 80 bytes", fgets_with(of_libc<decltype(fgets)>("fgets"))},
           {"through ours", fgets_with(&fgets)}});
  compare({{"libc's `sched_getcpu`", timed([call = of_libc<int()>("sched_getcpu")] { call(); })},
           {"ours, under a count", timed([] { sched_getcpu(); })}});
  require(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) <= 512 << 20, "set a memory limit");
  compare({{"libc's `sysinfo`", sysinfo_with(of_libc<int(struct sysinfo*)>("sysinfo"))},
           {"ours, under a limit", sysinfo_with(&sysinfo)},
           {"our `sysconf(_SC_AVPHYS_PAGES)`, a cached query", timed([] { sysconf(_SC_AVPHYS_PAGES); })}});
}
