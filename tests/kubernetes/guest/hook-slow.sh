# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and containers expand their scripts
# `oslimits hook` in a user namespace, and under runc.
# Then the manual's recipes, under systemd and Podman themselves.
# guests: 6.12-v2

. tests/kubernetes/bundle.sh

add_user_namespace() {
  edit_config '.linux.namespaces += [{type: "user"}]
    | (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
  chown -hR 100000:100000 "$ROOT"
}

in_runc() { runc run --no-pivot --bundle "$BUNDLE" hooked <<<"$1" 2>&1; }

test_a_user_namespace_and_a_limit_of_4_mib() {
  make_bundle '.linux.resources.memory.limit = 4194304'
  add_user_namespace
  precreate
  expect_in_container 'the sizes' "$SIZES" '1 MemTotal: 4096 kB'
}

test_runc() {
  make_bundle 'del(.linux.resources.devices)'
  precreate
  expect_equal 'the sizes' "$(in_runc "$SIZES")" "$LIMITED"
}

test_libraries_on_a_noexec_mount() {
  local plain output cause='it is in a user namespace, and the libraries are on a noexec mount'
  make_bundle 'del(.linux.resources.devices)'
  plain=$(<"$BUNDLE/config.json")
  install -D -t "$BUNDLE/bin" "$OSLIMITS"
  mkdir "$BUNDLE/lib" && mount -t tmpfs -o noexec tmpfs "$BUNDLE/lib"
  cp target/release/liboslimits_*.so "$BUNDLE/lib"
  OSLIMITS=$BUNDLE/bin/oslimits

  precreate
  expect_equal 'the sizes without a user namespace' "$(in_runc "$SIZES")" "$LIMITED"
  add_user_namespace
  # Which of the two fails depends on the release of runc.
  output=$(in_runc "$SIZES") || true
  [[ $output =~ 'cannot be preloaded'|'error mounting'.*'not permitted' ]] || fail "served in one, it printed $output"

  echo "$plain" >"$BUNDLE/config.json"
  expect_contains 'what a rootless hook says' "$(unshare --map-root-user "$OSLIMITS" hook <<<"$plain" 2>&1)" "$cause"
  add_user_namespace
  precreate
  expect_equal 'the sizes in a user namespace' "$(in_runc "$SIZES")" "$UNLIMITED"
  expect_equal 'the cause' "$(jq -r '.annotations["oslimits.unchanged"]' "$BUNDLE/config.json")" "$cause"
}

# The guest's files are thrown away with it.
install_as_the_recipes_expect() {
  install -D -t /usr/local/bin "$OSLIMITS"
  install -D -t /usr/local/lib target/release/liboslimits_*.so
}

# recipe LANGUAGE PAGE: the page's blocks in that language.
recipe() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" "$2"; }

test_the_systemd_unit() {
  install_as_the_recipes_expect
  echo "$SIZES >/run/disk/sizes" >/run/disk/service
  cat >/etc/systemd/system/legacy.service <<UNIT
[Unit]
DefaultDependencies=no
SuccessAction=exit-force
FailureAction=exit-force
$(recipe ini docs/preload.md)
ExecStart=/bin/sh /run/disk/service
UNIT
  cg_create system
  cat >/run/disk/init <<'INIT'
umount /sys/fs/cgroup && mount -t cgroup2 cgroup2 /sys/fs/cgroup &&
  container=test exec /lib/systemd/systemd --system --unit=legacy.service
INIT
  # Only systemd enters the cgroup: it could enable no controller beside a process that it cannot see.
  timeout -s KILL 600 unshare --mount --pid --fork --kill-child --mount-proc \
    sh -c 'echo 0 >"$0/cgroup.procs" && exec unshare --cgroup sh /run/disk/init' "$(cg_dir cpu system)"
  expect_equal 'the sizes' "$(</run/disk/sizes)" '2 MemTotal: 524288 kB'
}

# Podman has a root of its own for each test, and its containers run in $IMAGE.
IMAGE=/run/disk/$SUBTREE-image
HOOKS=/usr/local/share/oslimits/podman-hooks.d
PRELOAD=/dev/.oslimits/liboslimits_preload.so

prepare_podman() {
  install_as_the_recipes_expect
  install -D packaging/hooks/precreate.json $HOOKS/oslimits.json
  cp -a target/tests/kubernetes/hook-image "$IMAGE"
}

podman() {
  DOCKER_RAMDISK=1 command podman --root "/run/disk/$SUBTREE-podman" --storage-driver vfs --cgroup-manager cgroupfs \
    --events-backend none "$@"
}

# podman_run SCRIPT OPTION...
podman_run() {
  podman run --network none --ulimit nofile=1024 --ulimit nproc=1024 --memory 512m --cpus 2 "${@:2}" \
    --rootfs "$IMAGE:O" /bin/sh -c "$1"
}

test_podman_with_the_hook_file() {
  prepare_podman
  # output OPTION...
  output() { podman_run "$SIZES \$LD_PRELOAD" --rm --hooks-dir $HOOKS "$@"; }
  expect_equal 'the output' "$(output --annotation oslimits.preload=on)" "2 MemTotal: 524288 kB $PRELOAD"
  expect_equal 'the output without asking' "$(output --annotation oslimits.guard=off)" "$UNLIMITED"

  rm -r "${IMAGE:?}"/lib{,64} && cp -L --parents /lib/ld-musl-x86_64.so.1 "$IMAGE"
  cp --remove-destination "$PROBES/views-musl" "$IMAGE/bin/sh"
  expect_contains "musl's views" "$(output --annotation oslimits.preload=on)" "total.sysconf $((512 * MIB))"
}

test_podman_as_the_manual_sets_it_up() {
  local limited='2 MemTotal: 524288 kB' manual=docs/kubernetes.md
  prepare_podman
  expect_equal 'the sizes before' "$(podman_run "$SIZES" --rm --annotation oslimits.preload=on)" "$UNLIMITED"
  trap 'rm -f /etc/containers/containers.conf.d/oslimits.conf' EXIT
  mkdir -p /etc/containers/containers.conf.d
  recipe toml $manual | sed -n '/^\[engine]/,$p' >/etc/containers/containers.conf.d/oslimits.conf
  expect_equal 'the sizes' "$(podman_run "$SIZES" --rm)" "$limited"
  expect_equal 'the sizes after opting out' "$(podman_run "$SIZES" --rm --annotation oslimits.preload=off)" "$UNLIMITED"

  podman_run "$SIZES" --name legacy --annotation oslimits.guard=of
  expect_equal 'the cause' "$(eval "$(grep '^podman inspect' $manual)")" \
    "the annotation oslimits.guard is 'of', and not on or off"
  podman rm legacy

  podman_run 'exec busybox sleep 600' --name legacy --detach
  expect_equal 'the sizes under exec' "$(podman exec legacy sh -c "$SIZES")" "$UNLIMITED"
  expect_equal 'the sizes with the variable' "$(eval "$(grep '^podman exec' $manual)" '-c "$SIZES"')" "$limited"
  podman kill legacy
}
