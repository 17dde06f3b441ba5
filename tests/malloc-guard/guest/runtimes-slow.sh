# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The malloc guard in real cgroups, with whole runtimes and PostgreSQL.
# guests: 6.12-v2

. tests/malloc-guard/lib.sh

test_catching_python() {
  local kind
  for kind in small medium large threads; do expect_caught 96 84 "${PYTHON[@]}" "$kind"; done
}

test_catching_numpy() {
  expect_caught 96 84 "${PYTHON[@]}" numpy
  expect_caught 96 84 "${PYTHON[@]}" zeros
}

test_catching_ruby_and_lua() {
  local kind
  for kind in small large; do
    expect_caught 96 84 "${RUBY[@]}" "$kind"
    expect_caught 96 84 "${LUA[@]}" "$kind"
  done
}

test_catching_cpp_with_each_allocator() {
  local allocator
  expect_caught 96 84 "${CPP[@]}" small
  for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
    note "with $allocator"
    LD_PRELOAD=$allocator expect_caught 96 78 "$BUILT/fill-by-malloc" small
    LD_PRELOAD=$allocator expect_caught 96 78 "$BUILT/fill-by-malloc" large
  done
}

test_four_at_once() {
  expect_four_to_catch 96 "${PYTHON[@]}" small
  expect_four_to_catch 96 "${PYTHON[@]}" large
  expect_four_to_catch 160 "${PYTHON[@]}" numpy
  expect_four_to_catch 96 "${CPP[@]}" small
}

# No process sees the blocks that another has yet to write, so some may be killed. None may be refused early.
test_four_race_for_huge_blocks() {
  local output
  new_container 256
  # shellcheck disable=SC2016  # the inner shell expands it
  output=$(in_container "${GUARDED[@]}" bash -c 'for _ in 1 2 3 4; do "$@" & done; wait' - "${CPP[@]}" huge 1)
  expect_contains 'the output' "$output" caught
  expect_between 'the peak in KiB' "$(peak_kibibytes)" $((192 << 10)) $((257 << 10))
  note "$(kills) of four killed"
}

# leak_in_gunicorn PATH [LAUNCHER...]: sets $errors to how many it answered with before its worker was restarted.
leak_in_gunicorn() {
  new_container 96
  local socket=/run/$SUBTREE.$runs
  cg_exec "$container" "${@:2}" /usr/bin/gunicorn --bind "unix:$socket" --chdir "$PROBES" --timeout 600 \
    leaking_app:application 2>"$ERRORS" &
  for _ in {1..600}; do [[ -S $socket ]] || sleep 0.1; done
  errors=$(/usr/bin/python3 "$PROBES/leaking_app.py" "$socket" "$1") || fail "$(tail -n 30 "$ERRORS")"
  kill $! && wait $!
}

test_a_leaking_gunicorn_worker_answers_with_errors_and_is_then_restarted() {
  local path errors
  /usr/bin/gunicorn --check-config --chdir "$PROBES" leaking_app:application
  for path in /small /large; do
    leak_in_gunicorn $path
    expect_equal "the control's errors and kills" "$errors $(kills)" '0 1'
    leak_in_gunicorn $path "${GUARDED[@]}"
    expect_between "the errors of $path" "$errors" 1 128
    note "$path: $errors errors, and then $(kills) kill"
  done
}

# The guard gives way to a thread after three refusals, so a fourth round shows that it starts afresh.
test_a_jupyter_kernel_frees_its_memory_and_goes_on() {
  # shellcheck disable=SC2016  # the inner shell expands them
  local notebook=(/usr/bin/python3 "$PROBES/notebook.py") join=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')
  "${notebook[@]}" 0 env
  new_container 160
  expect_equal "the control's rounds" "$("${notebook[@]}" 1 "${join[@]}" "$(cg_dir memory "$container")")" 0
  expect_equal "the control's kills" "$(kills)" 1
  new_container 160
  expect_equal 'the rounds' "$("${notebook[@]}" 4 "${join[@]}" "$(cg_dir memory "$container")" "${GUARDED[@]}")" 4
}

test_fitting_interpreters() {
  local kind
  for kind in small large threads numpy; do expect_unharmed "${PYTHON[@]}" "$kind" 1 76; done
  expect_unharmed "${RUBY[@]}" small 1 76
  expect_unharmed "${LUA[@]}" small 1 76
  expect_unharmed "${CPP[@]}" small 1 76
}

test_fitting_jvm_and_node() {
  expect_unharmed target/fetched/jdk25/bin/java -XX:+UseSerialGC -Xint -Xms1g -Xmx1g -Xmn16m -cp "$BUILT" Fits
  expect_unharmed "$PWD/target/fetched/node20/bin/node" --single-threaded -e '
    const kept = [];
    while (kept.length < 600) kept.push(new Array(8000).fill(1.5), Buffer.alloc(200000, 1), {});
    console.log(kept.length)'
}

test_fitting_tools() {
  local numbers=/run/$SUBTREE.numbers
  seq 900000 >"$numbers"
  expect_unharmed g++ -std=c++17 -fsyntax-only "$PROBES/fill.cpp"
  expect_unharmed sh -c "sort -r $numbers | cksum"
  expect_unharmed sh -c "seq 900000 | sed s/1/one/ | awk '{ seen[\$0] } END { print length(seen) }' | gzip | cksum"
}

# A huge block that fits is counted and not written.
test_fitting_xz() {
  new_container 768
  in_container "${GUARDED[@]}" xz -9 -T1 --stdout "$PROBES/fill.py" | xz --decompress | cmp - "$PROBES/fill.py"
  expect_between "xz's peak in KiB" "$(peak_kibibytes)" 1 $((100 << 10))
}

POSTGRES=/usr/lib/postgresql/15/bin
AS_POSTGRES=(setpriv --reuid postgres --regid postgres --clear-groups)

sql() { "$POSTGRES/psql" --host "$data" --username postgres --no-psqlrc --tuples-only --no-align "$@" 2>&1; }

# outgrow_postgres [LAUNCHER...]: sets what two huge queries, and a connection that was open meanwhile, got.
outgrow_postgres() {
  local other
  new_container 160
  cg_exec "$container" "$@" "${AS_POSTGRES[@]}" "$POSTGRES/postgres" -D "$data" -k "$data" -h '' \
    -c shared_buffers=16MB -c work_mem=1GB -c jit=off &>"$data.log" &
  local server=$!
  for _ in {1..120}; do sql -c 'select 1' >/dev/null && break; sleep 1; done
  mkfifo "$data.$runs"
  sql <"$data.$runs" >"$data.other" &
  other=$!
  exec 7>"$data.$runs"
  echo "create temporary table kept as select 'still here' as word;" >&7
  until [[ -s $data.other ]]; do sleep 0.2; done
  in_pieces=$(sql -c "select count(*) from (select repeat(n::text, 1000) from generate_series(1, 100000) n order by 1) s") || true
  at_once=$(sql -c "select length(repeat('0123456789', 30000000))") || true
  echo 'select word from kept;' >&7
  exec 7>&-
  wait "$other" || true
  # PostgreSQL 15 can hang if it is asked for a gentler shutdown while it recovers from a crash.
  kill -QUIT "$server"
  wait "$server" || true
}

test_postgresql_fails_one_query() {
  local data=/run/disk/$SUBTREE in_pieces at_once
  install -d -o postgres "$data"
  # The libraries must be within that user's reach.
  install -D -t "$data.bin" "$OSLIMITS" "${OSLIMITS%/*}"/liboslimits_{guard,preload}.so
  "${AS_POSTGRES[@]}" "$POSTGRES/initdb" --no-sync --locale C "$data" &>/dev/null
  outgrow_postgres "$data.bin/oslimits" run --guard --
  expect_contains 'the sort' "$in_pieces" 'ERROR:  out of memory'
  expect_contains 'the huge value' "$at_once" 'ERROR:  out of memory'
  expect_contains 'the other connection' "$(<"$data.other")" 'still here'
  expect_equal 'the kills' "$(kills)" 0
  expect_equal 'the lines on crashes' "$(grep -cE 'terminated by signal|recovery|PANIC' "$data.log")" 0

  outgrow_postgres
  expect_contains 'the log without the guard' "$(<"$data.log")" 'terminated by signal 9'
  [[ $(<"$data.other") != *'still here'* ]] || fail 'without the guard, the other connection lived too'
}
