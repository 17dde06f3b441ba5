# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# The three queries, through the linked C++ VM.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

# limited NAME: 512 MiB and 1.5 CPUs.
limited() {
  cg_create "$1"
  cg_memory "$1" 512
  cg_quota "$1" 1500
}

expect_limited() {
  expect_vm 512 2
  expect_between 'available memory' "$available" $((490 * MIB)) $((512 * MIB - 1))
}

test_no_limit() {
  cg_create free
  start_vm free
  expect_vm host "$HOST_CPUS"
  local host_available
  host_available=$(host_available_memory)
  expect_between 'available memory' "$available" $((host_available - 32 * MIB)) $((host_available + 32 * MIB))
}

test_limit_on_the_leaf() {
  limited leaf
  start_vm leaf
  expect_limited
}

test_limit_only_on_the_parent() {
  limited parent
  cg_create parent/leaf
  start_vm parent/leaf
  expect_limited
}

test_limit_tighter_on_the_parent() {
  limited parent
  cg_create parent/leaf
  cg_memory parent/leaf 2048
  # v1 refuses a quota above the parent's.
  [[ $CGROUP != v2 ]] || cg_quota parent/leaf 6000
  start_vm parent/leaf
  expect_limited
}

test_a_sibling_uses_the_shared_parent() {
  cg_create pod/ours pod/sibling
  cg_memory pod 1024
  cg_memory pod/ours 512
  mkfifo "/run/$SUBTREE"
  cg_exec pod/sibling "$VM" --serve < <(echo 800 && exec sleep 300) >"/run/$SUBTREE" &
  read -r <"/run/$SUBTREE"
  start_vm pod/ours
  expect_vm 512 "$HOST_CPUS"
  note "$((available / MIB)) MiB available"
  expect_between 'available memory' "$available" $((210 * MIB)) $((224 * MIB))
}

test_a_name_with_a_backslash_and_colons() {
  limited 'x\x2dy.slice:cri:1'
  start_vm 'x\x2dy.slice:cri:1'
  expect_limited
}

test_the_mount_moved_to_a_path_with_a_space() {
  limited leaf
  start_vm leaf unshare -m sh -c \
    'mkdir -p "/run/cgroup fs" && mount --move /sys/fs/cgroup "/run/cgroup fs" && exec "$0" --serve' "$VM"
  expect_limited
}

test_the_mount_moves_while_the_process_runs() {
  limited leaf
  start_vm leaf unshare -m "$VM" --serve
  expect_limited
  mkdir -p /run/moved
  nsenter -m -t "$VM_PID" mount --move /sys/fs/cgroup /run/moved
  expect_limited
}

test_a_cgroup_namespace_without_a_remount() {
  limited pod/ours
  cg_create pod/a pod/z other/ours
  for decoy in pod/a pod/z other/ours; do cg_memory $decoy 100; done
  start_vm pod/ours unshare -C "$VM" --serve
  expect_limited
}

test_a_cpuset() {
  cg_create pinned
  cg_cpuset pinned 1,4-5
  cg_quota pinned 6000
  start_vm pinned
  expect_vm host 3
  cg_cpuset pinned 7
  expect_vm host 1
}

test_taskset() {
  cg_create free
  start_vm free taskset -c 2-6 "$VM" --serve
  expect_vm host 5
  taskset -pc 0,1 "$VM_PID"
  expect_vm host 2
}

test_allocating_lowers_available_memory() {
  limited leaf
  start_vm leaf
  ask_vm
  local before=$available
  ask_vm 100
  note "100 MiB lowered it by $(((before - available) / 1024)) KiB"
  expect_between 'the drop' $((before - available)) $((98 * MIB)) $((104 * MIB))
}

test_a_running_process_is_limited_resized_and_moved() {
  cg_create first second/deeper free
  start_vm first
  expect_vm host "$HOST_CPUS"
  cg_memory first 512 && cg_quota first 2000
  expect_vm 512 2
  cg_memory first 1024 && cg_quota first 3100
  expect_vm 1024 4
  cg_memory second 300 && cg_quota second 500
  move_vm second/deeper
  expect_vm 300 1
  move_vm free
  expect_vm host "$HOST_CPUS"
}

test_the_memory_limit_variable_counts_the_process_under_the_true_root() {
  cg_create free
  start_vm free env OSLIMITS_MEMORY_LIMIT=256m "$VM" --serve
  ask_vm 100
  expect_vm 256 "$HOST_CPUS"
  expect_between 'available memory' "$available" $((145 * MIB)) $((156 * MIB))
}

test_free_memory_is_no_bound_where_proc_shows_only_processes() {
  # More than is free, as the limit is nearly all that the machine has.
  local limit=$((HOST_MEMORY / MIB - 1))
  cg_create leaf
  cg_memory leaf $limit
  start_vm leaf unshare -m sh -c 'mount -t proc -o subset=pid proc /proc && exec "$0" --serve' "$VM"
  expect_vm $limit "$HOST_CPUS"
  expect_between 'available memory' "$available" $(((limit - 22) * MIB)) $((limit * MIB))
}

test_memory_that_is_taken_from_the_machine() {
  local state size
  cg_create free
  start_vm free
  expect_vm host "$HOST_CPUS"
  size=$((16#$(</sys/devices/system/memory/block_size_bytes)))
  # Only a block without the kernel's own pages can go. For a busy page, the kernel tries until a signal comes.
  for state in /sys/devices/system/memory/memory*/state; do
    timeout 10 tee "$state" <<<offline &>/dev/null || true
    [[ $(<"$state") != offline ]] || break
  done
  sleep 1
  ask_vm
  echo online >"$state"
  expect_equal 'physical memory' "$physical" $((HOST_MEMORY - size))
}

test_a_file_mounted_on_meminfo_is_believed() {
  cg_create free
  start_vm free unshare -m "$VM" --serve
  expect_vm host "$HOST_CPUS"
  printf 'MemTotal: 307200 kB\nMemAvailable: 1024 kB\n' >/run/meminfo
  nsenter -m -t "$VM_PID" mount --bind /run/meminfo /proc/meminfo
  # Longer than the mounts are taken to stay as they are.
  sleep 1
  expect_vm 300 "$HOST_CPUS"
  expect_equal 'available memory' "$available" "$MIB"
  # Its figure may be a limit, and so is as fresh as one.
  printf 'MemTotal: 409600 kB\n' >/run/meminfo
  expect_vm 400 "$HOST_CPUS"
}

# Without its capabilities, root is denied a file that has no permissions.
test_mountinfo_that_cannot_be_read() {
  limited parent
  cg_create parent/leaf
  touch /run/denied && chmod 0 /run/denied
  start_vm parent/leaf unshare -m sh -c 'mount --bind /run/denied /proc/$$/mountinfo &&
    exec setpriv --bounding-set -all --inh-caps -all "$0" --serve' "$VM"
  expect_limited
  cg_memory parent 300
  expect_vm 300 2
}

test_a_lone_limit_file() {
  cg_create free
  start_vm free unshare -m sh -c 'umount -R /sys/fs/cgroup && mount -t tmpfs none /sys/fs/cgroup &&
    echo 536870912 >/sys/fs/cgroup/memory.max && exec "$0" --serve' "$VM"
  ask_vm 100
  expect_vm 512 "$HOST_CPUS"
  expect_between 'available memory' "$available" $((400 * MIB)) $((412 * MIB))
}

test_a_container_started_by_crun() {
  local bundle=/run/$SUBTREE
  mkdir -p "$bundle/rootfs"
  crun spec --bundle "$bundle"
  jq --arg vm "$VM" --arg project "$PWD" --arg cgroup "/$SUBTREE" '
    .process.terminal = false | .process.args = [$vm, "--serve"] | .linux.cgroupsPath = $cgroup
    | .linux.resources = {memory: {limit: 536870912}, cpu: {quota: 150000, period: 100000}}
    | .mounts += [("/usr", "/lib", "/lib64", $project)
        | {destination: ., source: ., type: "bind", options: ["rbind", "ro"]}]
  ' "$bundle/config.json" >"$bundle/limited.json"
  mv "$bundle/limited.json" "$bundle/config.json"
  start_server crun_exec "$bundle"
  expect_limited
}

if [[ $CGROUP == v2 ]]; then
  test_a_threaded_cgroup_in_a_namespace_without_a_remount() {
    cg_create pod
    cg_memory pod 512
    mkdir "$(cg_dir cpu pod)/threads"
    echo threaded >"$(cg_dir cpu pod/threads)/cgroup.type"
    echo +cpu >"$(cg_dir cpu pod)/cgroup.subtree_control"
    cg_quota pod/threads 3000
    start_vm pod/threads unshare -C "$VM" --serve
    expect_vm 512 3
  }
fi
