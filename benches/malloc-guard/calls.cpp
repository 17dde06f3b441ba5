// malloc_guard LIBRARY [PART_OF_A_NAME]
// Times shapes of allocation in two copies of this program, of which only one has the library. The blocks
// are barely written, so the guard's share is at its largest. Run it under a limit.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "../measure.hpp"

static void* touched(void* block) {
  require(block, "allocate");
  *static_cast<volatile char*>(block) = 1;
  return block;
}

static void one_at_a_time(size_t bytes) { std::free(touched(std::malloc(bytes))); }

static void cleared(size_t bytes) { std::free(touched(std::calloc(1, bytes))); }

// Of several sizes, so that no block is the one that was freed last.
static void fifty_at_a_time(size_t bytes) {
  void* blocks[50];
  for (size_t i = 0; i < 50; i++) blocks[i] = touched(std::malloc(bytes + i * 7 % 50 * bytes / 100));
  for (size_t i = 0; i < 50; i++) std::free(blocks[i * 13 % 50]);
}

static void grow_in_steps(size_t bytes) {
  void* block = nullptr;
  for (size_t size = 100; size <= bytes; size += 100) block = touched(std::realloc(block, size));
  std::free(block);
}

static void fork_and_allocate(size_t bytes) {
  pid_t child = fork();
  if (child == 0) _exit(!touched(std::malloc(bytes)));
  int status;
  require(waitpid(child, &status, 0) == child && status == 0, "fork");
}

struct Shape {
  const char* name;
  void (*run)(size_t bytes);
  size_t bytes;
};

static const Shape SHAPES[] = {
    {"malloc", one_at_a_time, 64},
    {"malloc", one_at_a_time, 4 << 10},
    {"malloc", one_at_a_time, 64 << 10},
    {"malloc", one_at_a_time, 2 << 20},
    {"calloc", cleared, 64},
    {"50 mallocs", fifty_at_a_time, 64},
    {"50 mallocs", fifty_at_a_time, 16 << 10},
    {"realloc in steps to", grow_in_steps, 5 << 10},
    {"realloc in steps to", grow_in_steps, 1 << 20},
    {"fork, and malloc", fork_and_allocate, 100 << 10},
};

// Reads orders, and answers each with the nanoseconds that it took.
static int serve() {
  size_t shape, bytes, count;
  for (long times; std::scanf("%zu %zu %zu %ld", &shape, &bytes, &count, &times) == 4; std::fflush(stdout)) {
    Batch batch = timed([=] { SHAPES[shape].run(bytes); });
    std::printf("%f\n", timed([&] {
      std::vector<std::thread> others;
      for (size_t i = 1; i < count; i++) others.emplace_back(batch, times);
      batch(times);
      for (std::thread& thread : others) thread.join();
    })(1));
  }
  return 0;
}

// Each case has new processes, as glibc gets slower once a process has had a second thread.
class Server {
  FILE *orders_, *answers_;
  pid_t id_;

 public:
  explicit Server(const char* library) {
    int to[2], from[2];
    require(pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0, "make pipes");
    if ((id_ = fork()) == 0) {
      dup2(to[0], 0), dup2(from[1], 1), setenv("LD_PRELOAD", library, 1);
      _exit(execl("/proc/self/exe", "server", nullptr));
    }
    close(to[0]), close(from[1]);
    orders_ = fdopen(to[1], "w"), answers_ = fdopen(from[0], "r");
  }

  ~Server() { std::fclose(orders_), std::fclose(answers_), waitpid(id_, nullptr, 0); }

  Batch batch(size_t shape, size_t bytes, size_t threads) {
    return [=](long times) {
      double nanos;
      std::fprintf(orders_, "%zu %zu %zu %ld\n", shape, bytes, threads, times);
      require(std::fflush(orders_) == 0 && std::fscanf(answers_, "%lf", &nanos) == 1, "get an answer");
      return nanos;
    };
  }
};

int main(int count, char** arguments) {
  if (count < 2) return serve();
  print_heading("without the malloc guard, and with it");
  for (size_t shape = 0; shape < std::size(SHAPES); shape++) {
    for (size_t threads : {1, 16}) {
      for (size_t bytes : {SHAPES[shape].bytes, 10 * SHAPES[shape].bytes}) {
        std::string name = SHAPES[shape].name;
        name += bytes < 1024 ? " " + std::to_string(bytes) + " B" : " " + std::to_string(bytes >> 10) + " KiB";
        name += threads > 1 ? ", 16 threads" : "";
        if (count > 2 && name.find(arguments[2]) == name.npos) continue;
        Server control(""), guarded(arguments[1]);
        compare({{name, control.batch(shape, bytes, threads)}, {"  guarded", guarded.batch(shape, bytes, threads)}},
                1e7, 21);
      }
    }
  }
}
