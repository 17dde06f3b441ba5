# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# QuickJS with the heap guard: more kinds of leak and of growth, and healthy scripts near the limit.
# guests: 6.12-v2

. tests/quickjs/lib.sh

test_other_leaks_are_caught() {
  limited 64
  expect_leaks_caught 44 cycles short_strings closures numbers large_arrays columns shared_buffers appends
}

# QuickJS on its own ignores that these cannot grow. An object's table is copied when it does.
test_leaks_into_hash_tables_are_caught() {
  limited 64
  expect_leaks_caught 36 map shapes properties
}

# The first leak raises malloc's threshold for mappings, so realloc would copy the later ones' array.
test_a_leak_is_caught_again_though_its_array_must_be_moved() {
  limited 128
  expect_leaks_caught 110 objects objects objects
}

test_small_and_large_cyclic_garbage_is_collected_beside_72_percent_live() {
  limited 128
  expect_only_ours finished garbage.js 92.2 128 1
  expect_only_ours finished garbage.js 92.2 512 4096
}

# With two limits, as whether a step of a half would fit depends on where the steps fall.
test_a_buffer_grows_to_70_percent_in_every_way() {
  local limit
  for limit in 80 100; do
    limited $limit
    expect_both finished grow.js $((limit * 7 / 10)) push index append join wide_join stringify replace typed_array
  done
}

test_healthy_scripts_finish_near_the_limit() {
  limited 96
  expect_both finished healthy.js rows 0 72
  expect_both finished healthy.js waves 60 12
  expect_both finished healthy.js buffers 50 30
}
