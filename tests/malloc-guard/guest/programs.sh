# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The malloc guard in real cgroups. runtimes-slow.sh has the other programs.

. tests/malloc-guard/lib.sh

test_python_catches_it_with_small_objects() { expect_caught 64 78 "${PYTHON[@]}" small; }

test_cpp_catches_it_with_large_blocks() { expect_caught 96 84 "${CPP[@]}" large; }

test_four_processes_each_catch_it() { expect_four_to_catch 96 "${CPP[@]}" large; }

test_a_program_that_fits_is_unharmed() { expect_unharmed "${CPP[@]}" large 1 76; }

test_buffers_that_are_barely_used_take_no_room_from_a_heap() {
  new_container 256
  in_container "$BUILT/healthy" buffers_that_are_barely_used_stay_unwritten
  in_container "${GUARDED[@]}" "$BUILT/healthy" buffers_that_are_barely_used_stay_unwritten
}

test_a_process_that_is_moved_gets_its_new_limit() {
  local line
  new_container 512
  start_server cg_exec "$container" "${GUARDED[@]}" /usr/bin/python3 -u -c '
while True:
    try: print(len(bytes(100 << 20)) >> 20)
    except MemoryError: print("refused")
    input()'
  read -r line <&"${SERVER[0]}"
  expect_equal 'the answer in 512 MiB' "$line" 100
  new_container 64
  cg_move "$container" "$VM_PID"
  sleep 0.05 && echo >&"${SERVER[1]}" && read -r line <&"${SERVER[0]}"
  expect_equal 'the answer in 64 MiB' "$line" refused
}

test_others_live_beside_one_that_keeps_all_it_got() {
  local line
  new_container 64
  start_server cg_exec "$container" "${GUARDED[@]}" /usr/bin/python3 -c '
held = []
try:
    while True: held.append(bytes(range(256)) * 40)
except MemoryError:
    print("full", flush=True)
    input()'
  read -r line <&"${SERVER[0]}"
  expect_equal "Python's line" "$line" full
  # The tool and timeout are larger than the commands, so the container gets only those.
  # shellcheck disable=SC2016  # the inner shell expands them
  line=$(cg_run "$container" env LD_PRELOAD="${OSLIMITS%/*}/liboslimits_guard.so" bash -c \
    'for ((n = 0; n < 3000; n++)); do text="$n $RANDOM"; done; ls -d /usr | cat' 2>&1)
  expect_equal "the shell's output" "$line" /usr
  expect_equal 'the kills' "$(kills)" 0
}
