# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The preload in real cgroups, on a machine with more CPUs than a container gets.

PRELOAD=LD_PRELOAD=$PWD/target/release/liboslimits_preload.so
PROBES=$PWD/target/tests/preload

make_pod() {
  cg_create pod/app
  cg_memory pod 512 && cg_quota pod 2000
}

# view GROUP VIEWS: the different values of one group in what the views probe printed.
view() { sed -n "s/^$1\.[a-z_0-9.]* //p" <<<"$2" | sort -u; }

# expect_views VIEWS COUNT MASK BYTES
expect_views() {
  expect_equal 'every count' "$(view count "$1")" "$2"
  expect_equal 'every mask' "$(view mask "$1")" "$3"
  expect_equal 'every total' "$(view total "$1")" "$4"
  expect_equal 'the configured CPUs' "$(view configured "$1")" "$HOST_CPUS"
}

test_all_views_show_the_limits() {
  local views free
  make_pod
  views=$(cg_run pod/app env "$PRELOAD" "$PROBES/views")
  expect_views "$views" 2 2 $((512 * MIB))
  expect_equal "the kernel's mask" "$(view kernel "$views")" "$HOST_CPUS"
  expect_equal 'every list of CPUs' "$(view members "$views")" '0 1'
  for free in $(view free "$views"); do
    expect_between 'free memory' "$free" $((480 * MIB)) $((512 * MIB))
  done
}

test_without_a_limit_the_host_shows() {
  cg_create free
  expect_views "$(cg_run free env "$PRELOAD" "$PROBES/views")" "$HOST_CPUS" "$HOST_CPUS" "$HOST_MEMORY"
}

test_a_cpuset_binds_the_count_and_taskset_only_the_mask() {
  local views
  cg_create app
  cg_cpuset app 2,4-5
  views=$(cg_run app env "$PRELOAD" "$PROBES/views")
  expect_views "$views" 3 3 "$HOST_MEMORY"
  expect_equal 'the CPUs' "$(view members "$views")" '0 1 2'
  views=$(cg_run app env "$PRELOAD" taskset -c 1 "$PROBES/views")
  expect_views "$views" 3 1 "$HOST_MEMORY"
  expect_equal 'the CPUs of the files' "$(view members.files "$views")" '0 1 2'
}

# A count of 2 by a quota, a cpuset, and both.
make_three_kinds() {
  cg_create quota cpuset both
  cg_quota quota 2000
  cg_cpuset cpuset 3,5
  cg_cpuset both 1-5 && cg_quota both 2000
}

test_ids_run_from_0_and_pins_keep_every_cpu() {
  local kind scenario
  make_three_kinds
  for kind in quota cpuset both; do
    for scenario in ids_run_from_0_in_every_call pins_share_out_every_cpu_and_a_saved_mask_restores_them \
      an_id_beyond_the_count_is_a_real_cpu a_mask_reads_back_or_is_refused a_pin_from_outside_survives_a_write_back; do
      cg_run $kind env "$PRELOAD" "$PROBES/affinity" $scenario || fail "$scenario failed under '$kind'"
    done
  done
}

# The probe prints the count, the mask, the real CPUs of each id, and those of its first mask.
test_a_mask_from_before_the_start_is_honoured() {
  pins() { cg_run "$1" "${@:2}" "$PROBES/affinity" print; }
  make_three_kinds
  expect_equal 'under a range' "$(pins quota taskset -c 2-5 env "$PRELOAD")" '2 3: 24 18, then 3c'
  expect_equal 'under every second CPU' "$(pins quota taskset -c 0,2,4 env "$PRELOAD")" '2 3: 1 14, then 15'
  expect_equal 'under one CPU' "$(pins quota taskset -c 5 env "$PRELOAD")" '2 1: 20 2, then 20'
  expect_equal 'under a pin to an id' "$(pins both env "$PRELOAD" taskset -c 1)" '2 2: 32 c, then c'
  expect_equal 'under real ids' "$(pins cpuset env "$PRELOAD" taskset -c 3,5)" '2 3: 8 20, then 28'
}

test_the_mask_that_run_starts_with_counts_as_a_cpuset() {
  pins() { cg_run "$1" taskset -c "$2" "$OSLIMITS" run "${@:3}" "$PROBES/affinity" print; }
  make_three_kinds
  cg_create free
  expect_views "$(cg_run free taskset -c 2,4-5 "$OSLIMITS" run "$PROBES/views")" 3 3 "$HOST_MEMORY"
  expect_equal 'alone' "$(pins free 2,4-5)" '3 7: 4 10 20, then 34'
  expect_equal 'under a pin to an id' "$(pins free 2,4-5 taskset -c 1)" '3 2: 4 10 20, then 10'
  expect_equal 'under a quota' "$(pins quota 2-5)" '2 3: 24 18, then 3c'
  expect_equal 'under both' "$(pins quota 2-5 taskset -c 1)" '2 2: 24 18, then 18'
  expect_equal 'in a cpuset' "$(pins cpuset 5)" '1 1: 20, then 20'
  expect_equal "hwloc's CPUs" \
    "$(cg_run both taskset -c 4-5 "$OSLIMITS" run hwloc-calc --physical-output --intersect pu all 2>&1)" 0,1
  cg_run free taskset -c 2,4-5 "$OSLIMITS" run "$PROBES/affinity" a_mask_reads_back_or_is_refused
}

# By default no process has them, so such a mask is not the operator's.
test_a_mask_that_lacks_only_isolated_cpus_does_not_count() {
  count_if_isolated() {
    echo "$1" >/run/isolated
    # shellcheck disable=SC2016  # the inner shell expands them
    unshare -m sh -c 'mount --bind /run/isolated /sys/devices/system/cpu/isolated && exec "$@"' - \
      taskset -c 0-5 "$OSLIMITS" run getconf _NPROCESSORS_ONLN
  }
  expect_equal 'the count' "$(count_if_isolated 6-7)" "$HOST_CPUS"
  expect_equal 'the count if it lacks another too' "$(count_if_isolated 7)" 6
}

test_masks_follow_a_resize_and_pins_a_new_cpuset() {
  local pins
  next() { sleep 0.05 && echo >&"${SERVER[1]}" && read -r -t 120 pins <&"${SERVER[0]}"; }
  make_three_kinds
  start_server cg_exec both env "$PRELOAD" "$PROBES/affinity" print
  read -r -t 120 pins <&"${SERVER[0]}"
  expect_equal 'at first' "$pins" '2 3: 32 c, then 3e'
  cg_quota both 4000 && next
  expect_equal 'under a larger quota' "$pins" '2 f: 2 24 8 10, then 3e'
  cg_quota both 1000 && next
  expect_equal 'under a smaller one' "$pins" '2 1: 3e 2, then 3e'
  cg_quota both 2000 && cg_cpuset both 2-5 && next
  expect_equal 'in another cpuset' "$pins" '2 3: 24 18, then 3c'
}

test_two_copies_fold_once() {
  make_three_kinds
  cp "${PRELOAD#*=}" /run/copy.so
  expect_equal 'the pins' "$(cg_run both env "$PRELOAD:/run/copy.so" "$PROBES/affinity" print)" '2 3: 32 c, then 3e'
}

test_the_load_is_the_cgroups_own() {
  local idle busy load
  spin() { cg_exec "$1" chrt --idle 0 sh -c 'while :; do :; done' & }
  make_three_kinds
  cg_create neighbour
  cg_cpuset neighbour 0
  for _ in {1..24}; do spin neighbour; done
  spin quota
  until read -r load _ </proc/loadavg && ((${load%.*} >= 1)); do sleep 1; done
  idle=$(cg_run both env "$PRELOAD" cat /proc/loadavg)
  busy=$(cg_run quota env "$PRELOAD" cat /proc/loadavg)
  expect_equal "an idle cgroup's load" "${idle% *}" '0.00 0.00 0.00 1/1'
  expect_equal "the load of one busy thread" "${busy%% *}" 1.00
  expect_contains 'the load by sysinfo' "$(cg_run quota env "$PRELOAD" busybox uptime)" 'average: 1.00,'
}

test_cpp_and_openmp_count_the_quota() {
  make_pod
  expect_equal 'the counts' "$(cg_run pod/app "$OSLIMITS" run "$PROBES/threads")" "2 2 $HOST_CPUS"
}

test_programs_that_read_the_topology_get_the_same_cpus() {
  local kind
  make_three_kinds
  inside() { cg_run "$kind" env "$PRELOAD" "$@"; }
  for kind in cpuset both; do
    expect_equal "lscpu's cores" "$(inside lscpu --parse=cpu,core,socket,node | grep -v '#' | xargs)" '0,0,0,0 1,1,0,0'
    expect_equal "hwloc's CPUs" "$(inside hwloc-calc --physical-output --intersect pu all 2>&1)" 0,1
  done
  expect_equal "the real CPUs of hwloc's second core" \
    "$(inside hwloc-bind core:1 -- env -u LD_PRELOAD grep Cpus_allowed_list /proc/self/status)" $'Cpus_allowed_list:\t2-3'
  expect_equal 'those that have a switch, and it on,' \
    "$(inside grep -l 1 /sys/devices/system/cpu/cpu[1-9]*/online | tr -dc '0-9\n' | xargs)" 1
}

# The ticks that the kernel has charged to the pod in user mode, and the machine's uptime in ticks.
kernels_ticks() {
  local uptime
  read -r uptime _ </proc/uptime
  if [[ $CGROUP == v2 ]]; then
    awk -v uptime="${uptime/./}" '$1 == "user_usec" {print int($2 / 10000), uptime}' "$(cg_dir cpu pod)/cpu.stat"
  else
    awk -v uptime="${uptime/./}" '$1 == "user" {print $2, uptime}' "$(cg_dir cpu pod)/cpuacct.stat"
  fi
}

test_cpu_times_are_the_pods_own_whichever_cpus_it_has() {
  local cpus before after user system idle
  make_pod
  cg_create pod/sidecar
  cg_run pod/sidecar bash -c 'for ((step = 0; step < 10000; step++)); do :; done'
  for cpus in 0-3 6-7; do
    cg_cpuset pod/app $cpus
    read -ra before < <(kernels_ticks)
    read -r _ user _ system idle _ < <(cg_run pod/app env "$PRELOAD" head -n 1 /proc/stat)
    read -ra after < <(kernels_ticks)
    expect_between 'the user time' "$user" $((before[0] > 0 ? before[0] : 1)) "${after[0]}"
    expect_between "all the time of two CPUs" $((user + system + idle)) $((2 * before[1] - 3)) $((2 * after[1] + 2))
  done
}

test_reclaimable_slab_is_available() {
  local views
  make_pod
  # The kernel remembers each name that it did not find. The first 10 MiB of slab are not room.
  # shellcheck disable=SC2016  # Perl expands it
  cg_run pod/app perl -e '-e "/run/disk/absent$_" for 1..100000'
  views=$(cg_run pod/app env "$PRELOAD" "$PROBES/views")
  expect_between 'the slab' "$(view slab "$views")" $((8 * MIB)) $((64 * MIB))
  expect_between 'available beyond free memory' \
    $(($(view available "$views") - $(view free "$views" | tail -n 1))) $((4 * MIB)) $((64 * MIB))
}

# v1 does not say how much of its kernel memory can be reclaimed.
[[ $CGROUP == v2 ]] || unset -f test_reclaimable_slab_is_available

test_beside_lxcfs_the_calls_give_the_limit_too() {
  make_pod
  sed 's/^\(Mem[A-Za-z]*:\).*/\1 524288 kB/' /proc/meminfo >/run/meminfo
  # shellcheck disable=SC2016  # the inner shell expands it
  expect_views "$(cg_run pod/app unshare -m sh -c 'mount --bind /run/meminfo /proc/meminfo && exec "$@"' - \
    env "$PRELOAD" "$PROBES/views")" 2 2 $((512 * MIB))
}

test_go_is_killed_alone_and_collects_in_time_under_the_launcher() {
  local status=0
  cg_create app
  cg_memory app 96 && cg_quota app 2000
  expect_equal 'its sizes' "$(cg_run app "$OSLIMITS" run "$PROBES/go-1.24" 60 2>/dev/null)" '2 90596880'
  cg_run app "$PROBES/go-1.24" 60 || status=$?
  expect_equal 'the status without the launcher' "$status" 137
}

test_gomaxprocs_is_set_only_where_go_would_do_worse() {
  count() { cg_run "$1" "$OSLIMITS" run "${@:2}" 2>/dev/null | cut -d ' ' -f 1; }
  make_pod
  cg_create free
  expect_equal "Go 1.25's count under an ancestor's quota" "$(count pod/app "$PROBES/go-1.25")" 2
  cg_quota pod/app 1000
  expect_equal "its own choice under its own quota" "$(count pod/app "$PROBES/go-1.25")" 2
  expect_equal "an older module's count" "$(count pod/app "$PROBES/go-1.24")" 1
  expect_equal 'the count under taskset' "$(count free taskset -c 0-2 "$PROBES/go-1.24")" 3
}

test_page_cache_is_available_but_not_free() {
  local file=/run/disk/$SUBTREE free cache available
  make_pod
  dd if=/dev/zero of="$file" bs=1M count=100 oflag=direct status=none
  cg_run pod/app cat "$file" >/dev/null
  read -r _ _ _ free _ cache available < <(cg_run pod/app env "$PRELOAD" free -m | grep Mem:)
  rm "$file"
  expect_between 'free memory' "$free" 390 412
  expect_between 'the cache' "$cache" 95 120
  expect_between 'available memory' "$available" 490 512
}

test_a_linked_vm_gets_the_same_answers() {
  make_pod
  start_vm pod/app env "$PRELOAD" "$VM" --serve
  expect_vm 512 2
  cg_memory pod 1024 && cg_quota pod 5000
  expect_vm 1024 5
}

test_jdk_8_is_killed_without_it_and_catches_the_error_with_it() {
  local status=0 java=("$PWD/target/fetched/jdk8u112/bin/java" -cp "$PROBES" FillHeap)
  make_pod
  expect_equal 'the output' "$(cg_run pod/app env "$PRELOAD" "${java[@]}")" \
    'caught OutOfMemoryError with 2 CPUs'
  cg_run pod/app "${java[@]}" || status=$?
  expect_equal 'the status without the preload' "$status" 137
}
