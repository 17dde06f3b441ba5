# shellcheck shell=bash disable=SC2154,SC2016,SC2034  # lib.sh sets the variables, containers expand their scripts, and the suites use ours
# For the suites that run `oslimits hook` in a container of 512 MiB and one CPU.

PROBES=$PWD/target/tests/preload
BUNDLE=/run/disk/$SUBTREE
ROOT=$BUNDLE/rootfs
SIZES='echo $(nproc) $(head -n 1 /proc/meminfo)'
LIMITED='1 MemTotal: 524288 kB'
UNLIMITED="$HOST_CPUS MemTotal: $((HOST_MEMORY / 1024)) kB"

# make_bundle [FILTER]
make_bundle() {
  mkdir "$BUNDLE"
  cp -a target/tests/kubernetes/hook-image "$ROOT"
  crun spec --bundle "$BUNDLE"
  edit_config '
    .process.terminal = false | .process.args = ["sh"] | .linux.cgroupsPath = "/\(env.SUBTREE)"
    | .linux.resources = {memory: {limit: 536870912}, cpu: {quota: 100000, period: 100000}}
    | .root.path = "\(env.BUNDLE)/rootfs" | '"${1:-.}"
}

# precreate: lets the hook edit the configuration, as Podman does.
precreate() {
  local edited
  edited=$("$OSLIMITS" hook <"$BUNDLE/config.json")
  echo "$edited" >"$BUNDLE/config.json"
}

# edit_config FILTER
edit_config() {
  local edited
  edited=$(export SUBTREE OSLIMITS BUNDLE && jq "$1" "$BUNDLE/config.json")
  echo "$edited" >"$BUNDLE/config.json"
}

# in_container SCRIPT: prints its output and errors, on one line.
in_container() {
  crun_exec "$BUNDLE" <<<"$1" 2>&1 | paste -sd ' '
}

listing() { find "$1" -printf '%P %y %m %U %s %T@\n' | sort; }

# expect_in_container WHAT SCRIPT OUTPUT: and that the image stays as it is.
expect_in_container() {
  local before
  before=$(listing "$ROOT")
  expect_equal "$1" "$(in_container "$2")" "$3"
  expect_equal "the image, after $1," "$(listing "$ROOT")" "$before"
}
