# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and containers expand their scripts
# Containers that crun starts from what `oslimits hook` has made of their configuration.

. tests/kubernetes/bundle.sh

test_glibc_and_musl_programs_see_their_limits() {
  make_bundle '.process.user = {uid: 1000, gid: 1000}'
  cp -L --parents /lib/ld-musl-x86_64.so.1 "$ROOT"
  cp "$PROBES/views-musl" "$ROOT/bin"
  expect_in_container 'the sizes without the hook' "$SIZES" "$UNLIMITED"
  precreate
  expect_in_container 'the output' "$SIZES; views-musl </dev/null | grep -E '(count|total).sysconf'" \
    "$LIMITED count.sysconf 1 total.sysconf $((512 * MIB))"
}

test_a_guarded_container_gets_an_error_where_its_twin_is_killed() {
  local fill='awk "BEGIN { while (1) kept[n++] = sprintf(\"%100000s\", n) }"; echo $?'
  make_bundle '.linux.resources.memory.limit = 67108864'
  expect_contains 'the output without the guard' "$(in_container "busybox $fill")" 137
  edit_config '.annotations["oslimits.guard"] = "on"'
  precreate
  expect_contains 'the output' "$(in_container "busybox $fill")" 'out of memory 1'
}

# The guest's own root is an overlay, as inside another container.
test_writes_to_etc_last_and_the_library_takes_none() {
  BUNDLE=/tmp/$SUBTREE ROOT=/tmp/$SUBTREE/rootfs
  make_bundle '.root.readonly = false'
  precreate
  expect_equal 'the output' "$(in_container "$SIZES"'; echo new >/etc/motd; echo -n 2>&- >>$LD_PRELOAD || echo refused')" \
    "$LIMITED refused"
  expect_equal 'the file' "$(<"$ROOT/etc/motd")" new
}

test_a_bundle_that_names_the_hook_at_another_stage_starts_unchanged() {
  make_bundle '.hooks.createContainer = [{path: env.OSLIMITS, args: ["oslimits", "hook"]}]
    | .annotations = {"run.oci.hooks.stderr": "\(env.BUNDLE)/said"}'
  expect_in_container 'the sizes' "$SIZES" "$UNLIMITED"
  expect_contains 'what the hook said' "$(<"$BUNDLE/said")" "only at Podman's precreate stage"
}

# The hook does nothing with cgroups, so one test is enough for v1.
# shellcheck disable=SC2046  # one word for each test
[[ $CGROUP == v2 ]] || unset -f $(compgen -A function -X test_glibc_and_musl_programs_see_their_limits test_)
