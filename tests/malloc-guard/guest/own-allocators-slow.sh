# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The malloc guard in real cgroups, with Arrow and PHP, which have allocators of their own.
# guests: 6.12-v2

. tests/malloc-guard/lib.sh

PARQUET=("$PWD/target/fetched/python-libraries/bin/python" "$PROBES/read_parquet.py")
PHP=(php -n -d memory_limit=-1 "$PROBES/fill.php")

test_outgrowing_pyarrow_and_pandas() {
  local reader output
  for reader in pyarrow pandas; do
    local huge=("${PARQUET[@]}" "$reader" "$BUILT/768.parquet")
    # Its code is read outside the limit first.
    "${PARQUET[@]}" "$reader" "$BUILT/64.parquet" >/dev/null
    expect_killed 256 "${huge[@]}"
    new_container 256
    output=$(ARROW_DEFAULT_MEMORY_POOL=mimalloc in_container "${GUARDED[@]}" "${huge[@]}") || true
    expect_equal "the output of $reader on Arrow's own allocator" "$output" ''
    for _ in 1 2 3; do
      new_container 256
      output=$(in_container "${GUARDED[@]}" "${huge[@]}") || fail "$reader ended with $?: $(<"$ERRORS")"
      expect_equal "the output of $reader" "$output" caught
    done
  done
}

test_fitting_pandas() { expect_unharmed "${PARQUET[@]}" pandas "$BUILT/64.parquet"; }

test_outgrowing_php() {
  local kind output
  "${PHP[@]}" small 1 >/dev/null
  for kind in small large array text; do
    expect_killed 96 "${PHP[@]}" "$kind"
    new_container 96
    output=$(in_container "${GUARDED[@]}" "${PHP[@]}" "$kind") || true
    expect_contains "the output for $kind" "$output $(<"$ERRORS")" 'Out of memory'
    expect_equal "the kills for $kind" "$(kills)" 0
  done
}

test_fitting_php() {
  local kind
  for kind in small large text; do expect_unharmed "${PHP[@]}" "$kind" 76; done
}
