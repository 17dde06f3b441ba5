// libuv LIBRARY...   times the calls that the port replaces in each libuv, beside those of the first.

#include <dlfcn.h>

#include "../measure.hpp"

int main(int argc, char** argv) {
  for (std::string name : {"uv_get_constrained_memory", "uv_get_available_memory", "uv_available_parallelism",
                           "uv_get_total_memory", "uv_get_free_memory"}) {
    std::vector<Case> in_a_loop, apart;
    for (int i = 1; i < argc; i++) {
      void* library = dlopen(argv[i], RTLD_NOW);
      require(library, "load a libuv");
      auto call = reinterpret_cast<void (*)()>(dlsym(library, name.c_str()));
      in_a_loop.push_back({argv[i], timed(call)});
      apart.push_back({argv[i], seldom(call)});
    }
    print_heading((name + ", in a loop").c_str());
    compare(in_a_loop);
    print_heading((name + ", 30 ms apart").c_str());
    compare(apart, 0, 51);
  }
}
