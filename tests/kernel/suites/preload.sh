# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The preload in real cgroups, on a machine with more CPUs than a container gets.

PRELOAD=LD_PRELOAD=$PWD/target/release/liboslimits_preload.so
PROBES=$PWD/target/preload-probes

make_pod() {
  cg_create pod/app
  cg_memory pod 512 && cg_quota pod 2000
}

# view GROUP VIEWS: the different values of one group in what the views probe printed.
view() { sed -n "s/^$1\.[a-z_0-9]* //p" <<<"$2" | sort -u; }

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
  expect_equal 'the lists of CPUs' "$(view members "$views" | wc -l)" 1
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
  expect_equal 'the CPUs' "$(view members "$views")" '2 4 5'
  expect_views "$(cg_run app env "$PRELOAD" taskset -c 4 "$PROBES/views")" 3 1 "$HOST_MEMORY"
}

test_masks_that_are_written_back_do_not_pin() {
  local scenario
  make_pod
  for scenario in a_mask_written_back_does_not_pin another_mask_pins_until_the_first_is_restored; do
    cg_run pod/app env "$PRELOAD" "$PROBES/affinity" "$scenario"
  done
}

test_containers_do_not_all_get_the_same_cpus() {
  local pod
  for pod in {1..6}; do
    cg_create "$pod"
    cg_quota "$pod" 1000
    cg_run "$pod" env "$PRELOAD" cat /sys/devices/system/cpu/online
  done >/run/chosen
  note "six containers of one CPU got $(xargs </run/chosen)"
  expect_between 'the number of different CPUs' "$(sort -u /run/chosen | wc -l)" 2 6
}

test_cpp_and_openmp_count_the_quota() {
  make_pod
  expect_equal 'the counts' "$(cg_run pod/app "$OSLIMITS" run "$PROBES/threads")" "2 2 $HOST_CPUS"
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
  local status=0 java=("$PROBES/jdk8/bin/java" -cp "$PROBES" FillHeap)
  make_pod
  expect_equal 'the output' "$(cg_run pod/app env "$PRELOAD" "${java[@]}")" \
    'caught OutOfMemoryError with 2 CPUs'
  cg_run pod/app "${java[@]}" || status=$?
  expect_equal 'the status without the preload' "$status" 137
}
