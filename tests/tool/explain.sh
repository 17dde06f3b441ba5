# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# For the suites that cause a trouble, and ask the tool what it is.

# Runs a command in a cgroup namespace of v2, which hides the levels above its own.
# shellcheck disable=SC2016,SC2034  # the inner shell expands it, and the suites use it
IN_NAMESPACE=(unshare --mount --cgroup sh -c
  'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"' -)

# await_first WARNING TARGET...: its name, an @ and the last part of its directory; or '' for none.
await_first() {
  local deadline=$((SECONDS + 120)) found
  local describe='.warnings[0] // empty | "\(.name)@\(.directory // "" | sub(".*/"; "")) \(.problem) \(.advice)"'
  until found=$("$OSLIMITS" explain --json "${@:2}" | jq -r "$describe") && [[ ${found%% *} == "$1" ]]; do
    ((SECONDS < deadline)) || fail "the first warning is not '$1': $("$OSLIMITS" explain "${@:2}")"
  done
  FIRST_WARNING=$found
}

# expect_advice TEXT: in the warning that await_first has found.
expect_advice() { expect_contains 'the first warning' "$FIRST_WARNING" "$1"; }

# expect_killed NAME COMMAND...
expect_killed() {
  local status=0
  cg_run "$@" >/dev/null || status=$?
  expect_equal 'the exit status' $status 137
}

# The bytes to take from the host, to leave it a 40th of its memory. At least 1.
spare_on_host() {
  local spare=$(($(host_available_memory) - HOST_MEMORY / 40))
  echo $((spare > 0 ? spare : 1))
}

# fill_host: until empty_host, or the end of the test.
fill_host() {
  trap 'end_jobs; empty_host' EXIT
  # Huge pages take memory without touching it, which is slow here, but fragmentation leaves too few.
  echo $(($(spare_on_host) / (2 * MIB))) >/proc/sys/vm/nr_hugepages
  fallocate --length "$(spare_on_host)" "/dev/shm/$SUBTREE"
}

empty_host() {
  rm -f "/dev/shm/$SUBTREE"
  echo 0 >/proc/sys/vm/nr_hugepages
}
