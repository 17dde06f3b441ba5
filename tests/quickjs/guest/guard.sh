# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# QuickJS with the heap guard, in 64 MiB. The stock build is the control.

. tests/quickjs/lib.sh

test_leaks_are_caught_one_after_the_other() {
  limited 64
  expect_leaks_caught 48 objects strings arrays buffers
}

test_four_workers_catch_their_leaks_and_go_on() {
  limited 64
  expect_only_ours '4 finished' workers.js objects strings arrays buffers
}

test_a_leak_is_caught_beside_a_sibling() {
  limited 64
  start_server cg_exec pod/sibling "$STOCK" --std -e \
    'const kept = new Uint8Array(24 << 20); print("full"); std.out.flush(); std.in.getline()'
  read -r -t 120 -u "${SERVER[0]}"
  # Or the kernel might kill the sibling for the control's leak.
  echo 1000 >"/proc/$BASHPID/oom_score_adj"
  expect_leaks_caught 22 strings buffers
  expect_equal "the sibling's kills" "$(cg_kills pod/sibling)" 0
}

test_cyclic_garbage_is_collected_beside_72_percent_live() {
  limited 64
  expect_only_ours finished garbage.js 46.1 64 16
}

test_a_buffer_grows_to_70_percent() {
  limited 64
  expect_both finished grow.js 45 push append join typed_array
}

test_the_memory_limit_option_still_holds() {
  limited 64
  # shellcheck disable=SC2016  # JavaScript expands it
  local script='let kept = []; try { for (;;) kept.push(new Uint8Array(1 << 20)) } catch (e) { print(`${kept.length} ${e}`) }'
  expect_equal 'the control' "$(cg_run pod/vm "$STOCK" --memory-limit 16M -e "$script")" '15 InternalError: out of memory'
  expect_equal 'the output' "$(cg_run pod/vm "$QJS" --memory-limit 16M -e "$script")" '15 InternalError: out of memory'
}
