# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# The preload, under real limits on a machine of 8 CPUs.

PROBES=$PWD/target/preload-probes
PRELOADED=(env "LD_PRELOAD=$PWD/target/release/liboslimits_preload.so")

# container NAME: 512 MiB and 2 CPUs.
container() {
  cg_create "$1"
  cg_memory "$1" 512
  cg_quota "$1" 2000
}

# look NAME [COMMAND...]: sets $views to what a program sees there, when started through the command.
look() { views=$(cg_run "$1" "${PRELOADED[@]}" "${@:2}" "$PROBES/views" </dev/null); }

# look_again: sets $views from the probe that start_server started.
look_again() {
  local line
  views=
  while read -r -t 120 line && [[ $line ]]; do views+=$line$'\n'; done <&"${SERVER[0]}"
}

# view GROUP: the different values in that group of $views, which should be one.
view() {
  local name value
  local -A values=()
  while read -r name value; do [[ $name. != "$1".* ]] || values[$value]=; done <<<"$views"
  echo "${!values[*]}"
}

# expect_views MIB CPUS
expect_views() {
  expect_equal 'the total memory' "$(view total)" $(($1 * MIB))
  expect_equal 'the count' "$(view count)" "$2"
  expect_equal "the masks' size" "$(view mask)" "$2"
  expect_equal 'the online CPUs' "$(view members.online)" "$(view members.mask)"
  expect_equal 'the configured CPUs' "$(view configured)" "$HOST_CPUS"
}

test_views_agree_under_a_parents_limits() {
  container pod
  cg_create pod/leaf
  look pod/leaf
  expect_views 512 2
  expect_equal "the kernel's mask" "$(view kernel)" "$HOST_CPUS"
  local name
  for name in sysconf get_avphys_pages sysinfo meminfo; do
    expect_between "$name's free memory" "$(view "free.$name")" $((480 * MIB)) $((512 * MIB - 1))
  done
}

test_without_a_limit_files_are_the_kernels() {
  cg_create free
  look free
  expect_equal 'the total memory' "$(view total)" "$HOST_MEMORY"
  expect_equal 'the count' "$(view count)" "$HOST_CPUS"
  local file
  for file in /proc/meminfo /proc/stat; do
    expect_equal 'the open file' \
      "$(cg_run free "${PRELOADED[@]}" bash -c 'readlink /proc/self/fd/0 <"$0"' "$file")" "$file"
  done
}

test_a_cpuset_binds_the_count_and_taskset_only_the_mask() {
  container set
  cg_quota set 6000
  cg_cpuset set 1,4-5
  look set
  expect_views 512 3
  expect_equal 'the CPUs' "$(view members)" '1 4 5'
  look set taskset -c 4
  expect_equal 'the count under taskset' "$(view count)" 3
  expect_equal 'the mask under taskset' "$(view members.mask)" 4
  expect_equal "the kernel's mask under taskset" "$(view kernel)" 1
}

test_memory_follows_a_resize_and_the_count_only_when_live() {
  local live count
  for live in off on; do
    container "$live"
    start_server cg_exec "$live" "${PRELOADED[@]}" "OSLIMITS_PRELOAD_LIVE_CPU_COUNT=$live" "$PROBES/views"
    look_again
    expect_views 512 2
    cg_memory "$live" 768
    cg_quota "$live" 3000
    sleep 0.05
    echo >&"${SERVER[1]}"
    look_again
    if [[ $live == on ]]; then count=3; else count=2; fi
    expect_views 768 "$count"
    kill "$VM_PID"
    wait "$VM_PID" || true
  done
}

test_page_cache_is_available_but_not_free() {
  container cache
  cg_run cache dd if=/dev/zero of="/run/disk/$SUBTREE" bs=1M count=64 conv=fsync status=none
  # The kernel sums its per-CPU counters every 2 s.
  sleep 2.5
  look cache
  rm "/run/disk/$SUBTREE"
  expect_between 'the cache' "$(view cached)" $((60 * MIB)) $((80 * MIB))
  expect_between 'free memory' "$(view free.meminfo)" $((420 * MIB)) $((448 * MIB))
  expect_between 'available memory' "$(view available)" $((490 * MIB)) $((512 * MIB))
}

test_masks_written_back_do_not_pin() {
  container masks
  local scenario
  for scenario in own_threads_are_trimmed_alike a_mask_written_back_does_not_pin \
    another_mask_pins_until_the_first_is_restored; do
    cg_run masks "${PRELOADED[@]}" "$PROBES/affinity" "$scenario"
  done
  expect_equal "C++'s count, the team and the mask" "$(cg_run masks "${PRELOADED[@]}" "$PROBES/threads")" '2 2 8'
  expect_equal 'the same with binding' \
    "$(cg_run masks "${PRELOADED[@]}" OMP_PROC_BIND=true "$PROBES/threads")" '2 2 1'
}

test_containers_choose_different_cpus() {
  local name
  local -A choices=()
  for name in a b c d e f g h; do
    container "$name"
    # In a namespace of its own, every container's path is /.
    look "$name" unshare --cgroup
    expect_views 512 2
    choices[$(view members)]=
  done
  expect_between 'the number of different choices' "${#choices[@]}" 2 8
}

test_hazards_under_real_limits() {
  container one
  cg_quota one 1000
  local scenario
  for scenario in nothing_is_allocated no_descriptor_is_kept views_outlive_the_main_thread; do
    cg_run one "${PRELOADED[@]}" "$PROBES/hazards" "$scenario"
  done
}

test_an_ordinary_user_gets_views() {
  container user
  # That user may not be allowed into the checkout.
  cp "$PROBES/views" target/release/{oslimits,liboslimits_preload.so} /run/
  views=$(cg_run user setpriv --reuid 65534 --regid 65534 --clear-groups /run/oslimits run /run/views </dev/null)
  expect_views 512 2
}

test_a_linked_vm_gets_the_same_answers() {
  container vm
  start_vm vm "$OSLIMITS" run "$OSLIMITS" run "$VM" --serve
  expect_vm 512 2
  # Usage taken off twice would leave about 256 MiB.
  ask_vm 128
  expect_between 'available memory' "$available" $((360 * MIB)) $((384 * MIB))
  cg_memory vm 1024
  cg_quota vm 4000
  expect_vm 1024 4
}

test_jdk_8_is_killed_without_the_preload_and_lives_with_it() {
  container java
  local status=0 fill=("$PROBES/jdk8/bin/java" -XX:-UsePerfData -cp "$PROBES" FillHeap)
  cg_run java "${fill[@]}" || status=$?
  expect_equal 'the status without the preload' "$status" 137
  expect_equal 'the output with it' "$(cg_run java "${PRELOADED[@]}" "${fill[@]}")" \
    'caught OutOfMemoryError with 2 CPUs'
}
