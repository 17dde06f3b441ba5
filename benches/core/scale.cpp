// scale DIRECTORY: how finding the cgroup grows with the mounts, and a refresh with the levels.

#include <oslimits.h>

#include <filesystem>
#include <fstream>

#include "../measure.hpp"

namespace fs = std::filesystem;

static void write(const fs::path& file, const std::string& content) {
  fs::create_directories(file.parent_path());
  std::ofstream(file) << content << '\n';
}

// The cgroup's mount comes last, and every level has a limit.
static std::string tree(const fs::path& parent, int mounts, int levels) {
  fs::path root = parent / (std::to_string(mounts) + "-" + std::to_string(levels));
  std::string mountinfo, cgroup;
  for (int id = 2; id <= mounts; id++) {
    mountinfo += std::to_string(id) + " 1 0:9 / /var/lib/kubelet/pods/" + std::to_string(id) +
                 "/volumes/token rw,relatime shared:7 - tmpfs tmpfs rw,size=65536k\n";
  }
  for (int level = 0; level < levels; level++) {
    if (level > 0) cgroup += "/level";
    write(root / ("cg" + cgroup) / "memory.max", "536870912");
    write(root / ("cg" + cgroup) / "memory.current", "4096");
  }
  write(root / "proc/self/mountinfo", mountinfo + "999999 1 0:2 / /cg rw - cgroup2 none rw");
  write(root / "proc/self/cgroup", "0::" + (cgroup.empty() ? "/" : cgroup));
  write(root / "proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB");
  return root;
}

static Case first_query(const std::string& name, const std::string& root) {
  return {name, timed([=] {
            // Setting the root makes the library forget where the cgroup is.
            require(!oslimits_root_set(root.c_str()) && os_available_memory() == 536866816, "read a tree");
          })};
}

int main(int argc, char** argv) {
  require(argc == 2, "run without a scratch directory");
  std::vector<Case> by_mounts, by_levels;
  for (int mounts : {1000, 10000, 100000}) {
    by_mounts.push_back(first_query(std::to_string(mounts) + " mounts", tree(argv[1], mounts, 1)));
  }
  for (int levels : {1, 4, 16, 64}) {
    by_levels.push_back(first_query("depth " + std::to_string(levels), tree(argv[1], 1, levels)));
  }
  print_heading("the first available memory, in a tree of plain files");
  compare(by_mounts);
  compare(by_levels);
}
