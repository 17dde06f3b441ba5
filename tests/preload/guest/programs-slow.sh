# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# Whole programs under the preload, in real cgroups whose CPUs do not start at 0.
# guests: 6.12-v2

PRELOAD=LD_PRELOAD=$PWD/target/release/liboslimits_preload.so
PROBES=$PWD/target/tests/preload

make_pod() {
  cg_create pod
  cg_memory pod 1500 && cg_cpuset pod 2-5 && cg_quota pod 2000
}

in_pod() { cg_run pod env "$PRELOAD" "$@"; }

test_healthy_programs_are_no_worse_off() {
  make_pod
  cg_run pod tests/preload/healthy | sed 's/^/note: /'
}

test_programs_that_count_the_topology_get_the_count() {
  make_pod
  expect_equal "psutil's cores" "$(in_pod /usr/bin/python3 -c 'import psutil; print(psutil.cpu_count(False))')" 2
  expect_contains "x265's log" \
    "$(in_pod x265 --input /dev/zero --input-res 256x256 --fps 1 --frames 1 --preset ultrafast -o /dev/null 2>&1)" \
    'using 2 threads'
  expect_equal "llama.cpp's threads" "$(in_pod "$PWD/target/fetched/llama/bin/llama-bench" -h | sed -n 's/.*--threads .*: //p')" '2)'
  expect_equal "libomp's team" "$(in_pod env OMP_PROC_BIND=true "$PROBES/threads-llvm" | cut -d ' ' -f 2)" 2
  expect_equal "GNU parallel's jobs" "$(in_pod env HOME=/run parallel --number-of-threads)" 2
}

test_the_server_collector_of_dotnet_2_1_makes_few_threads() {
  local printed
  make_pod
  cg_cpuset pod 2-3
  mapfile -t printed < <(in_pod "$PWD/target/fetched/dotnet2.1/lib/dotnet/dotnet" "$PROBES/server.dll")
  expect_equal 'its CPUs' "${printed[1]}" 2
  expect_between 'its threads' "${printed[2]}" 5 16
}

test_the_workers_of_nginx_share_out_every_cpu() {
  local worker
  make_pod
  echo 'daemon off; pid pid; error_log log notice; worker_processes auto; worker_cpu_affinity auto; events {}' >/run/conf
  cg_exec pod env "$PRELOAD" /usr/sbin/nginx -p /run -c conf -e log &
  until [[ $(pgrep -c -f -P $! 'worker process') == 2 ]]; do kill -0 $! && sleep 0.2; done
  for worker in $(pgrep -P $!); do taskset -pc "$worker"; done | sed 's/.*: //' | sort >/run/pins
  kill -QUIT $! && wait $!
  expect_equal 'their real CPUs' "$(xargs </run/pins)" '2,5 3,4'
}

test_jdk_17_follows_a_resize_and_knows_the_load_in_a_cpuset() {
  local count
  make_pod
  start_server cg_exec pod env "$PRELOAD" "$PWD/target/fetched/debian-jdk17/bin/java" -cp "$PROBES" FollowResize
  read -r -t 300 count <&"${SERVER[0]}"
  expect_equal 'its first count' "$count" 2
  cg_quota pod 3000 && sleep 0.1 && echo >&"${SERVER[1]}"
  read -r -t 300 count <&"${SERVER[0]}"
  expect_equal 'its count after the resize' "$count" 3

  cg_create pinned pinned/app
  cg_cpuset pinned/app 4-5 && cg_cpuset pinned 4-5
  expect_equal 'its loads' "$(cg_run pinned/app env "$PRELOAD" "$PWD/target/fetched/debian-jdk17/bin/java" -cp "$PROBES" CpuLoad)" 'true true'
}
