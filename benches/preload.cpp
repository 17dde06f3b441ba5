// preload EMPTY_LIBRARY OUR_LIBRARY: what the preload costs a program that asks nothing.
// Run it under OUR_LIBRARY.

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.hpp"

using Open = int (*)(const char*, int, ...);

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

static Batch open_with(Open call) {
  return timed([call] { close(call("/etc/passwd", O_RDONLY)); });
}

int main(int argc, char** argv) {
  Open real = reinterpret_cast<Open>(dlsym(dlopen("libc.so.6", RTLD_NOW), "open"));
  require(argc == 3 && real && real != &open, "run outside the preload");
  print_heading("the preload");
  compare({{"start of `/bin/true` under an empty library", start_under(argv[1])},
           {"under ours", start_under(argv[2])}}, 4e6);
  compare({{"libc's `open` and `close` of `/etc/passwd`", open_with(real)},
           {"through ours", open_with(&open)}});
}
