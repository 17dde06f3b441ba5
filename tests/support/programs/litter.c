/* litter KIND DIRECTORY COUNT [KIND DIRECTORY COUNT...]: leaves the kernel's caches charged to
 * its cgroup. The kinds are
 *   cache   COUNT MiB of clean page cache
 *   names   the dentries of COUNT names that do not exist, of about 450 bytes each
 *   files   COUNT empty files
 *   sockets COUNT sockets, whose inodes the kernel calls reclaimable. A child keeps them open */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static void cache(long mebibytes) {
  /* Reading a hole fills the cache without the disk. */
  int file = open("cache", O_RDWR | O_CREAT | O_TRUNC, 0600);
  REQUIRE(file >= 0 && !ftruncate(file, mebibytes << 20));
  char byte;
  for (off_t offset = 0; offset < mebibytes << 20; offset += 4096) REQUIRE(pread(file, &byte, 1, offset) == 1);
}

static void sockets(long count) {
  REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){count + 64, count + 64}));
  for (long i = 0; i < count; i++) REQUIRE(socket(AF_UNIX, SOCK_DGRAM, 0) >= 0);
  if (fork() == 0) pause();
}

int main(int argc, char **argv) {
  for (REQUIRE(argc % 3 == 1); argv[1]; argv += 3) {
    const char *kind = argv[1];
    long count = atol(argv[3]);
    char name[256];
    mkdir(argv[2], 0700);
    REQUIRE(!chdir(argv[2]));
    if (!strcmp(kind, "cache")) {
      cache(count);
    } else if (!strcmp(kind, "sockets")) {
      sockets(count);
    } else if (!strcmp(kind, "names")) {
      for (long i = 0; i < count; i++) REQUIRE(sprintf(name, "%-200ld", i) && access(name, F_OK));
    } else {
      REQUIRE(!strcmp(kind, "files"));
      for (long i = 0; i < count; i++) REQUIRE(sprintf(name, "%ld", i) && !mknod(name, S_IFREG | 0600, 0));
    }
  }
}
