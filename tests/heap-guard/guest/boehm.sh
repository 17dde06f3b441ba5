# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The guard on Boehm's collector, in 64 MiB.

boehm() {
  cg_create pod && cg_memory pod 64
  cg_run pod target/examples/boehm-vm "$@"
}

# The guard then sees only the host.
control() { OSLIMITS_OPTIONS=-XX:-UseContainerSupport boehm "$@"; }

test_a_leak_is_refused_twice() {
  local output rounds status=0
  output=$(boehm)
  mapfile -t rounds < <(sed -n 's/^out of memory after \([0-9]*\) MiB$/\1/p' <<<"$output")
  expect_between "the first round's MiB" "${rounds[0]}" 46 60
  expect_between "the second round's MiB" "${rounds[1]}" 46 60
  note "${rounds[*]} of 64 MiB"
  control || status=$?
  expect_equal "the control's status" $status 137
}

test_a_program_that_fits_finishes() {
  expect_equal 'the control' "$(control 24)" finished
  expect_equal 'the guarded program' "$(boehm 24)" finished
}
