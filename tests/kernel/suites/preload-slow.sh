# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and containers expand their scripts
# `oslimits hook` in a user namespace, and under runc.
# Then the manual's recipes, under systemd and Podman themselves.

. tests/kernel/bundle.sh

test_a_user_namespace_and_a_limit_of_4_mib() {
  make_bundle '.linux.namespaces += [{type: "user"}] | .linux.resources.memory.limit = 4194304
    | (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
  chown -hR 100000:100000 "$ROOT"
  precreate
  expect_in_container 'the sizes' "$SIZES" '1 MemTotal: 4096 kB'
}

test_runc() {
  make_bundle 'del(.linux.resources.devices)'
  precreate
  expect_equal 'the sizes' "$(runc run --no-pivot --bundle "$BUNDLE" hooked <<<"$SIZES")" "$LIMITED"
}

# The guest's files are thrown away with it.
install_as_the_recipes_expect() {
  install -D -t /usr/local/bin "$OSLIMITS"
  install -D -t /usr/local/lib target/release/liboslimits_*.so
}

# recipe LANGUAGE: the manual's block in that language.
recipe() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" docs/preload.md; }

test_the_systemd_unit() {
  install_as_the_recipes_expect
  echo "$SIZES >/run/disk/sizes" >/run/disk/service
  cat >/etc/systemd/system/legacy.service <<UNIT
[Unit]
DefaultDependencies=no
SuccessAction=exit-force
FailureAction=exit-force
$(recipe ini)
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

test_podman_with_the_hook_file() {
  local root=/run/disk/image
  install_as_the_recipes_expect
  install -D packaging/hooks/precreate.json /run/hooks/oslimits.json
  cp -a "$PROBES/image" $root
  # output OPTION...
  output() {
    DOCKER_RAMDISK=1 podman --root /run/disk/podman --storage-driver vfs --cgroup-manager cgroupfs --events-backend none \
      --hooks-dir /run/hooks run --rm --network none --ulimit nofile=1024 --ulimit nproc=1024 \
      --memory 512m --cpus 2 "$@" --rootfs $root:O /bin/sh -c "$SIZES \$LD_PRELOAD"
  }
  local preload=/dev/.oslimits/liboslimits_preload.so
  expect_equal 'the output' "$(output --annotation oslimits.preload=on)" "2 MemTotal: 524288 kB $preload"
  expect_equal 'the output without asking' "$(output --annotation oslimits.guard=off)" "$UNLIMITED"

  rm -r "${root:?}"/lib{,64} && cp -L --parents /lib/ld-musl-x86_64.so.1 $root
  cp --remove-destination "$PROBES/views-musl" $root/bin/sh
  expect_contains "musl's views" "$(output --annotation oslimits.preload=on)" "total.sysconf $((512 * MIB))"
}

off_v2_keep_only test_a_user_namespace_and_a_limit_of_4_mib
