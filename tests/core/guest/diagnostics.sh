# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# Snapshots, reports and captures.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

# figure NAME KEY: from the snapshot of a process in that cgroup.
figure() { cg_run "$1" "$OSLIMITS" show --json | jq -r ".$2"; }

# The two reports, without the figures that depend on which program asks, or that HotSpot lacks.
# On v2 it estimates shares by a formula that container runtimes have given up.
comparable() {
  local shares=
  [[ $CGROUP != v2 ]] || shares='|cpu_shares| *CPU Shares'
  sed -n '/^Operating System Metrics/,/Maximum Processes/p; /^container (cgroup)/,/^current number/p' |
    sed -E "s/^(.*usage_in_bytes|current number of tasks$shares): .*/\\1/"
}

expect_reports_like_openjdk() {
  local ours theirs
  ours=$({ cg_run "$1" "$OSLIMITS" report settings && cg_run "$1" "$OSLIMITS" report crash-log; } | comparable)
  # -XX:+PrintVMInfoAtExit prints what `jcmd PID VM.info` does.
  theirs=$(cg_run "$1" target/fetched/jdk25/bin/java -Xint -XX:+UseSerialGC -XshowSettings:system \
    -XX:+UnlockDiagnosticVMOptions -XX:+PrintVMInfoAtExit -version 2>&1 | comparable)
  expect_contains "OpenJDK's output" "$theirs" 'memory_limit_in_bytes: 524288 k'
  diff <(echo "$theirs") <(echo "$ours")
}

test_the_reports_agree_with_openjdk_25() {
  cg_create everything memory_only
  cg_memory memory_only 512
  expect_reports_like_openjdk memory_only
  cg_memory everything 512
  cg_swap everything 512 128
  cg_quota everything 2500
  cg_cpuset everything 0-2,5
  cg_write everything cpu.shares 2048 cpu.weight 174
  cg_write everything memory.soft_limit_in_bytes 256M memory.low 256M
  cg_write everything pids.max 500 pids.max 500
  expect_reports_like_openjdk everything
}

test_swapping_is_counted() {
  add_swap 256
  cg_create small
  cg_memory small 32
  cg_swap small 32 128
  start_vm small
  ask_vm 60
  local status
  status=$("$OSLIMITS" show --json --pid "$VM_PID")
  expect_between 'swap usage' "$(jq .swap_usage <<<"$status")" $((27 * MIB)) $((64 * MIB))
  expect_equal 'the swap limit' "$(jq .swap_limit <<<"$status")" $((128 * MIB))
  expect_between 'limit hits' "$(jq .memory_limit_hits <<<"$status")" 1 1000000
  [[ $CGROUP != v2 ]] || expect_between 'stall time' "$(jq .pressure.memory.some.total <<<"$status")" 1 300000000
}

test_throttling_is_counted_in_microseconds() {
  cg_create slow
  cg_quota slow 200
  cg_exec slow sh -c 'while :; do :; done' &
  sleep 3
  local status periods
  status=$("$OSLIMITS" show --json --pid $!)
  periods=$(jq .cpu_periods <<<"$status")
  expect_between 'throttled periods' "$(jq .cpu_throttled_periods <<<"$status")" 1 "$periods"
  # Wide enough for an emulator's uneven clock, and far too narrow for another unit.
  expect_between 'CPU time' "$(jq .cpu_time <<<"$status")" $((periods * 1000)) $((periods * 200000))
  expect_between 'throttled time' "$(jq .cpu_throttled_time <<<"$status")" 10000 $((periods * 1000000))
  expect_contains 'the explanation' "$("$OSLIMITS" explain --pid $!)" '/slow was throttled in'
}

test_single_figures_are_the_kernels() {
  local device values soft=$((100 * MIB))
  cg_create pod/app
  cg_memory pod 512
  cg_write pod/app memory.soft_limit_in_bytes 100M memory.low 100M
  # Some kernels take a v1 soft limit and drop it.
  [[ $CGROUP == v2 || $(<"$(cg_dir memory pod/app)/memory.soft_limit_in_bytes") == "$soft" ]] || soft=-1
  # v1 counts I/O only on a device that has a rule.
  device=$(cat /sys/block/vda/dev)
  cg_write pod/app blkio.throttle.write_bps_device "$device 1000000000" io.max "$device wbps=1000000000"
  cg_run pod/app dd if=/dev/zero of=/run/disk/written bs=1M count=4 oflag=direct status=none
  cg_run pod/app sh -c 'i=0; while [ $((i += 1)) -lt 20000 ]; do :; done'
  rm /run/disk/written
  mapfile -t values < <(cg_run pod/app target/tests/core/figures -1)
  value() { echo "${values[$(sed -n "s/^ *OSLIMITS_FIGURE_$1 = \([0-9]*\).*/\1/p" include/oslimits.h)]}"; }
  expect_equal 'the limits' "$(value MEMORY_LIMIT) $(value MEMORY_SOFT_LIMIT)" "$((512 * MIB)) $soft"
  expect_between 'bytes of I/O' "$(value IO_BYTES)" $((4 * MIB)) $((8 * MIB))
  expect_between 'I/O operations' "$(value IO_OPERATIONS)" 4 1000
  expect_between 'socket memory' "$(value SOCKET_MEMORY_USAGE)" 0 "$MIB"
  expect_equal 'swappiness' "$(value SWAPPINESS)" 60
  expect_between 'user and system time' $(($(value CPU_USER_TIME) + $(value CPU_SYSTEM_TIME))) \
    $(($(value CPU_TIME) / 5)) $(($(value CPU_TIME) * 5))
}

test_an_oom_kill_is_counted() {
  cg_create small
  cg_memory small 48
  expect_equal 'OOM kills' "$(figure small oom_kills)" 0
  local status=0
  cg_run small "$VM" --serve <<<100 || status=$?
  expect_equal 'the exit status' $status 137
  expect_equal 'OOM kills' "$(figure small oom_kills)" 1
  expect_between 'peak usage' "$(figure small memory_peak)" $((47 * MIB)) $((49 * MIB))
}

test_pid_shows_a_limit_that_the_namespace_hides() {
  cg_create pod/app
  cg_quota pod 1500
  start_vm pod/app unshare -Cm sh -c 'umount -R /sys/fs/cgroup
    if [ "$1" = v2 ]; then mount -t cgroup2 none /sys/fs/cgroup; else mount -t cgroup -o cpu,cpuacct none /sys/fs/cgroup; fi
    exec "$0" --serve' "$VM" "$CGROUP"
  expect_vm host "$HOST_CPUS"
  expect_equal 'the count and its level' \
    "$("$OSLIMITS" show --json --pid "$VM_PID" | jq -c '[.processor_count, .sources.processor_count.level]')" '[2,1]'
}

test_a_live_capture_replays() {
  local name=$'pod/odd "name"\t\xff' wrapper answers
  cg_create "$name" pod/other
  cg_memory pod 512
  cg_quota "$name" 2500
  for wrapper in env 'unshare -C'; do
    # shellcheck disable=SC2086  # a command and its flag
    cg_run "$name" $wrapper "$OSLIMITS" capture >/run/live.case
    answers=$("$OSLIMITS" --replay /run/live.case show --json |
      jq -r '"\(.physical_memory) \(.available_memory) \(.processor_count)"')
    expect_equal 'the replayed answers' "$answers" "$(awk '/^expect/ {print $3}' /run/live.case | xargs)"
    expect_equal 'the limits' "${answers/ * / }" "$((512 * MIB)) 3"
  done
}
