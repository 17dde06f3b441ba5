# shellcheck shell=bash disable=SC2154,SC2034  # lib.sh sets the variables, and the suites use these
# What the suites of the malloc guard share. Each run has a new cgroup, and so a peak of its own.

PROBES=$PWD/tests/malloc-guard/programs
BUILT=$PWD/target/tests/malloc-guard
GUARDED=("$OSLIMITS" run --guard --)
PYTHON=(/usr/bin/python3 "$PROBES/fill.py")
RUBY=(ruby --disable-gems "$PROBES/fill.rb")
LUA=(lua5.4 "$PROBES/fill.lua")
CPP=("$BUILT/fill")
export OPENBLAS_NUM_THREADS=1
ERRORS=/run/$SUBTREE.errors
runs=0

# new_container MIB: sets $container.
new_container() {
  container=run$((++runs))
  cg_create "$container"
  cg_memory "$container" "$1"
}

# in_container COMMAND...: its standard error goes to $ERRORS.
in_container() { cg_run "$container" timeout -s KILL 300 "$@" 2>"$ERRORS"; }

kills() { cg_kills "$container"; }

peak_kibibytes() {
  local file=memory.max_usage_in_bytes
  [[ $CGROUP != v2 ]] || file=memory.peak
  echo $(($(<"$(cg_dir memory "$container")/$file") >> 10))
}

# expect_killed MIB COMMAND...: the control.
expect_killed() {
  new_container "$1"
  in_container "${@:2}" >/dev/null || true
  expect_between "the kills of ${*:2} without the guard" "$(kills)" 1 100
}

# expect_caught MIB LEAST_PERCENT FILL_COMMAND...: in two rounds, of which each must hold that much.
expect_caught() {
  local output ending kibibytes shares=()
  # Its code is read outside the limit first. Inside, the kernel would evict and read it again for minutes.
  "${GUARDED[@]}" "${@:3}" 1 1 >/dev/null
  expect_killed "$1" "${@:3}" 1
  new_container "$1"
  output=$(in_container "${GUARDED[@]}" "${@:3}" 2) || fail "${*:3} ended with $?: $output $(<"$ERRORS")"
  while read -r ending kibibytes; do
    expect_equal "a round of ${*:3}" "$ending" caught
    shares+=($((kibibytes * 100 / ($1 * 1024))))
    expect_between "the percentage that ${*:3} held" "${shares[-1]}" "$2" 100
  done <<<"$output"
  expect_equal 'the number of rounds' "${#shares[@]}" 2
  expect_equal 'the lines that explain a refusal' "$(grep -c "^oslimits: refused .* limit $1 MiB$" "$ERRORS")" 1
  set -- "$1" "${@:3}"
  note "${*##*/}: ${shares[*]/%/%}"
}

# expect_four_to_catch MIB FILL_COMMAND...
expect_four_to_catch() {
  local output
  # shellcheck disable=SC2016  # the inner shell expands them
  local four=(bash -c 'for _ in 1 2 3 4; do ("$@" || echo "ended with $?") & done; wait' - "${@:2}" 2)
  expect_killed "$1" env "FOUR_MEET_IN=$(mktemp -d -p /run)" "${four[@]}"
  new_container "$1"
  output=$(in_container env "FOUR_MEET_IN=$(mktemp -d -p /run)" "${GUARDED[@]}" "${four[@]}")
  [[ $(grep -c '^caught [1-9]' <<<"$output") == 8 && $(kills) == 0 ]] || fail "four of ${*:2}: $output $(<"$ERRORS")"
}

# expect_unharmed COMMAND...: at a limit of which it needs 80%. A first run finds that limit, after
# one that leaves the program's files in another cgroup's cache. The control has the preload, so that
# both size themselves alike.
expect_unharmed() {
  local control=("$OSLIMITS" run --) limit expected output without with
  "${GUARDED[@]}" "$@" >/dev/null
  new_container 1024
  in_container "${control[@]}" "$@" >/dev/null
  limit=$(($(peak_kibibytes) * 5 / 4 / 1024))
  new_container "$limit"
  expected=$(in_container "${control[@]}" "$@")
  without=$(peak_kibibytes)
  new_container "$limit"
  output=$(in_container "${GUARDED[@]}" "$@") || fail "$* ended with $?: $(<"$ERRORS")"
  with=$(peak_kibibytes)
  # The probes print their own size.
  expect_equal "the output of $*" "${output//fitted [0-9]*/fitted}" "${expected//fitted [0-9]*/fitted}"
  expect_equal "the errors of $*" "$(<"$ERRORS")" ''
  expect_between "the peak of $* in KiB" "$with" 1 $((without * 105 / 100))
  local name=${*##*/}
  note "${name:0:50} in $limit MiB: a peak of $with KiB, against $without"
}
