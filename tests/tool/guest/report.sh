# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and Perl expands its own
# `oslimits run --report` under real limits.

. tests/tool/report.sh

# Takes that many MiB, one at a time.
TAKE=(perl -e 'push @held, \("x" x $ARGV[1]) for 1..$ARGV[0]; sleep 1' --)

test_tmpfs_counts_and_file_cache_does_not() {
  cg_create job
  report job sh -c 'dd if=/dev/zero of=/run/disk/cache bs=1M count=100; dd if=/dev/zero of=/dev/shm/held bs=1M count=40'
  rm /run/disk/cache /dev/shm/held
  expect_between 'the peak' "$(reported_mib peak_memory)" 39 46
}

# A stopped tool takes no sample.
test_a_peak_of_several_processes_between_two_samples_counts() {
  cg_create job
  mkfifo /run/meet
  report job sh -c 'kill -STOP $PPID
    perl -e "$0 open F, q(>/run/meet)" & perl -e "$0 open F, q(</run/meet)"
    wait; kill -CONT $PPID' 'push @held, \("x" x (1 << 20)) for 1..40;'
  rm /run/meet
  expect_between 'the peak' "$(reported_mib peak_memory)" 76 92
}

test_cache_between_two_samples_does_not_count() {
  cg_create job
  report job sh -c 'kill -STOP $PPID; dd if=/dev/zero of="$0" bs=1M count=100; rm "$0"; kill -CONT $PPID' /run/disk/cache
  expect_between 'the peak' "$(reported_mib peak_memory)" 0 8
}

test_a_neighbour_that_grows_does_not_count() {
  cg_create pod
  mkfifo /run/start /run/end
  cg_exec pod sh -c 'read -r _ </run/start; "$@"; : >/run/end' - "${TAKE[@]}" 60 "$MIB" &
  report pod sh -c 'echo >/run/start; cat /run/end'
  rm /run/start /run/end
  expect_between 'the peak' "$(reported_mib peak_memory)" 0 8
}

test_a_victim_is_named_and_needs_more_than_its_limit() {
  cg_create job
  cg_memory job 64
  # It holds 40 MiB until a sample has seen that.
  report job sh -c '"$@"; true' - perl -e '
    sub take { push @held, \("x" x $ARGV[1]) for 1..$_[0] }
    sub peak { open my $file, "<", $ARGV[0]; join("", <$file>) =~ /"peak_memory": *(\d+)/ ? $1 : 0 }
    take 40; sleep 1 until peak() >= 40 * $ARGV[1]; take 160' $REPORT "$MIB"
  expect_equal 'the kill' "$(reported '[.oom_kills, .killed[0].name, .suggested_memory_limit] | @csv')" '1,"perl",'
  expect_between 'its size' "$(reported_mib 'killed[0].memory')" 40 66
  expect_equal 'the limit that is too low' "$(reported_mib needs_more_memory_than)" 64
  expect_between 'the peak' "$(reported_mib peak_memory)" 48 66
}

# The last sample sees a shell, which then becomes Perl.
test_a_victim_that_grew_unseen_is_counted_but_not_named() {
  cg_create job
  cg_memory job 64
  report job sh -c '(until [ -s "$0" ]; do sleep 0.2; done; kill -STOP $PPID; exec "$@"); kill -CONT $PPID' \
    $REPORT "${TAKE[@]}" 200 "$MIB"
  expect_equal 'the kill' "$(reported '[.oom_kills, .killed] | tojson')" '[1,[]]'
  expect_equal 'the limit that is too low' "$(reported_mib needs_more_memory_than)" 64
}

test_a_throttled_job_needs_more_than_its_quota_and_explain_remembers() {
  cg_create job
  cg_quota job 250
  report job perl -e '1 while (times)[0] < 0.5'
  expect_equal 'the advice' "$(reported '[.suggested_cpu_limit, .needs_more_cpus_than] | @csv')" ,0.25
  expect_between 'the time that it was throttled' "$(reported '.throttled_time_percent | floor')" 40 85
  expect_contains 'the explanation' "$("$OSLIMITS" explain --cgroup "/$SUBTREE/job")" 'in which it ran, but is not now'
}

test_it_works_as_a_containers_first_process_and_without_root() {
  local status=0
  cg_create job
  cp "$OSLIMITS" target/release/liboslimits_preload.so /run
  cg_run job unshare --pid --fork --mount-proc setpriv --reuid 65534 /run/oslimits run --report -- \
    sh -c '"$@"; kill $$' - "${TAKE[@]}" 30 "$MIB" 2>/run/text || status=$?
  expect_equal 'the status' $status 143
  expect_between 'the peak' "$(sed -n 's/^ *memory *\([0-9]*\).* MiB at its peak.*/\1/p' /run/text)" 30 38
}

# Kubernetes does this on v2.
test_the_file_outlasts_a_kill_of_the_whole_cgroup() {
  cg_create job
  cg_memory job 64
  echo 1 >"$(cg_dir memory job)/memory.oom.group"
  report job sh -c 'until [ -s "$0" ]; do sleep 0.2; done; exec "$@"' $REPORT "${TAKE[@]}" 200 "$MIB"
  expect_equal 'the report' "$(reported '[.ended, .suggested_memory_limit] | @csv')" false,
}

[[ $CGROUP == v2 ]] || unset -f test_the_file_outlasts_a_kill_of_the_whole_cgroup
