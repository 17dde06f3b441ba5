# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and jq expands its own
# The image and the DaemonSet of `make dist`, under a real kubelet and containerd.
# guests: 6.12-v2
# machine: --cpus 2 --memory 2048

. tests/kubernetes/node.sh

LIMITED='1 96'
UNLIMITED="$HOST_CPUS $((HOST_MEMORY / MIB))"
ASKS='{"oslimits.preload": "on"}'
COPIES=/var/lib/kubelet/oslimits

# run_pod NAME ANNOTATIONS CONTAINER...: each is 'NAME IMAGE [ARGUMENT...]', with one CPU and 96 MiB.
# With HOST_USERS=false, the pod has a user namespace.
run_pod() {
  jq -n --argjson annotations "$2" --arg signals "$NODE/signals" --argjson hostUsers "${HOST_USERS:-true}" --args '{
    metadata: {$annotations},
    spec: {
      $hostUsers, restartPolicy: "Never",
      volumes: [{name: "signals", hostPath: {path: $signals, type: "DirectoryOrCreate"}}],
      containers: [$ARGS.positional[] | split(" ") | {
        name: .[0], image: "localhost/\(.[1]):test", args: .[2:],
        securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, seccompProfile: {type: "RuntimeDefault"}},
        volumeMounts: [{name: "signals", mountPath: "/signals"}],
        resources: {requests: {cpu: "10m"}, limits: {cpu: 1, memory: "96Mi"}}}]}}' "${@:3}" | add_pod "$1"
}

# start_plugin NAME [FILTER]: the DaemonSet's own pod.
start_plugin() {
  jq ".spec.template | ${2:-.}" "$PREPARED/daemonset.json" | add_pod "$1"
  wait_until "the registration of $1" has_registered "$1" 1
}

has_registered() { [[ $(output_of "$1" nri stderr) =~ (registered with.*){$2} ]]; }
has_printed() { [[ $(output_of "$1" "$2") ]]; }
has_ended() { [[ $(ending_of "$1" "$2") ]]; }
was_oom_killed() { [[ $(ending_of "$1" "$2") == '137 OOMKilled' ]]; }
plugins() { pgrep -f '^/usr/local/bin/oslimits nri'; }
no_plugin_runs() { ! plugins >/dev/null; }

# expect_run POD CONTAINER OUTPUT [ERRORS]
expect_run() {
  wait_until "the end of $1/$2" has_ended "$1" "$2"
  expect_equal "the errors of $1/$2" "$(output_of "$1" "$2" stderr)" "${4:-}"
  expect_equal "the output of $1/$2" "$(output_of "$1" "$2")" "$3"
  expect_equal "the end of $1/$2" "$(ending_of "$1" "$2")" 0
}

pods_that_ask_are_served_and_no_others() {
  run_pod asks '{"oslimits.preload": "on", "oslimits.preload/sidecar": "off"}' 'glibc glibc' 'musl musl' \
    'old old-glibc' 'static static' 'i686 i686' 'own own-preload' 'sidecar glibc' 'lasting glibc later /signals/go'
  run_pod silent '{}' 'glibc glibc' 'fill glibc fill'
  expect_run asks glibc "$LIMITED preload"
  expect_run asks musl "$LIMITED preload"
  expect_run asks old "$LIMITED preload"
  expect_run asks static "$UNLIMITED"
  expect_run asks i686 "$UNLIMITED" "ERROR: ld.so: object '/dev/.oslimits/liboslimits_preload.so' from LD_PRELOAD cannot be preloaded (wrong ELF class: ELFCLASS64): ignored."
  expect_run asks own "$LIMITED own preload pool=jemalloc"
  expect_run asks sidecar "$UNLIMITED"
  expect_run silent glibc "$UNLIMITED"
  wait_until 'the first line of asks/lasting' has_printed asks lasting
}

a_guarded_pod_catches_the_error_that_kills_its_twin() {
  run_pod guarded '{"oslimits.guard": "on"}' 'fill glibc fill' 'old old-glibc' 'musl musl' 'own own-preload'
  wait_until 'the kill of the twin' was_oom_killed silent fill
  wait_until 'the end of guarded/fill' has_ended guarded fill
  expect_equal 'the end of guarded/fill' "$(ending_of guarded fill)" 0
  expect_between 'the MiB that it got' "$(output_of guarded fill)" 72 96
  expect_run guarded old "$LIMITED guard preload pool=system"
  expect_run guarded musl "$LIMITED guard preload pool=system"
  expect_run guarded own "$LIMITED own guard preload pool=jemalloc"
}

an_upgrade_runs_beside_the_old_plugin_and_keeps_its_files() {
  local before directories
  before=$(stat -c '%n %i %z' $COPIES/*/*)
  start_plugin next '.spec.containers[0] += {image: "localhost/next:test", args: ["--all"]}'
  directories=("$COPIES"/*)
  expect_equal 'the number of directories' ${#directories[@]} 2
  expect_contains 'the files' "$(stat -c '%n %i %z' $COPIES/*/*)" "$before"
  run_pod during-upgrade '{"oslimits.preload/app": "on"}' 'app glibc' 'other glibc'
  expect_run during-upgrade app "$LIMITED preload"
  expect_run during-upgrade other "$LIMITED preload"
}

removal_breaks_no_pod() {
  remove_pod plugin
  remove_pod next
  wait_until 'the end of both plugins' no_plugin_runs
  rm -r "${COPIES:?}"/*
  run_pod while-down "$ASKS" 'app glibc'
  touch $NODE/signals/go
  expect_run asks lasting "$LIMITED preload,$LIMITED preload"
  expect_run while-down app "$UNLIMITED"
}

pods_are_served_once_the_plugin_is_back() {
  # A later step reads how this one ends, and the kubelet deletes that record when it restarts a container.
  start_plugin again '.spec.restartPolicy = "Never"'
  run_pod after-return "$ASKS" 'app glibc'
  expect_run after-return app "$LIMITED preload"
}

pods_are_served_after_containerd_restarts() {
  restart_containerd
  wait_until 'a second registration' has_registered again 2
  run_pod after-restart "$ASKS" 'app glibc'
  expect_run after-restart app "$LIMITED preload"
}

the_plugin_is_small_and_ends_on_sigterm() {
  local pid resident
  read -r pid resident < <(ps -o pid=,rss= -p "$(plugins)")
  expect_between "the plugin's resident KiB" "$resident" 1 10239
  note "the plugin has $resident KiB resident"
  kill "$pid"
  wait_until "the plugin's end" has_ended again nri
  expect_equal "the plugin's end" "$(ending_of again nri)" 0
}

# Hardened nodes run no code from /var.
start_node_with_noexec_copies() {
  mkdir -p $COPIES "$NODE/copies"
  mount --bind -o noexec "$NODE/copies" $COPIES
  trap stop_node EXIT
  start_node "$@"
}

# One test, as starting a node takes minutes.
test_the_daemonset_under_a_kubelet() {
  local step
  start_node_with_noexec_copies
  start_plugin plugin
  for step in pods_that_ask_are_served_and_no_others a_guarded_pod_catches_the_error_that_kills_its_twin \
    an_upgrade_runs_beside_the_old_plugin_and_keeps_its_files removal_breaks_no_pod \
    pods_are_served_once_the_plugin_is_back pods_are_served_after_containerd_restarts \
    the_plugin_is_small_and_ends_on_sigterm; do
    $step
    note "${step//_/ } (at $SECONDS s)"
  done
}

test_a_pod_in_a_user_namespace_under_containerd_2() {
  PATH=$PREPARED/containerd-2:$PATH
  # Only a kubelet that expects an API server makes a mount recursively read-only. While it waits for
  # that server in vain, it starts pods and removes none.
  cat >/run/kubeconfig <<YAML
clusters: [{ name: none, cluster: { server: "http://127.0.0.1:6443" } }]
contexts: [{ name: none, context: { cluster: none } }]
current-context: none
YAML
  start_node_with_noexec_copies --kubeconfig /run/kubeconfig
  start_plugin on-noexec
  HOST_USERS=false run_pod locked "$ASKS" 'glibc glibc'
  run_pod unlocked "$ASKS" 'glibc glibc'
  expect_run locked glibc "$UNLIMITED"
  expect_run unlocked glibc "$LIMITED preload"
  expect_contains 'the log' "$(output_of on-noexec nri stderr)" \
    'locked-node/glibc starts unchanged: it is in a user namespace, and the libraries are on a noexec mount'

  # As on GKE. Only the node's root may enter the kubelet's directory.
  mount -o remount,bind,exec $COPIES
  chmod 700 ${COPIES%/*}
  start_plugin on-exec
  HOST_USERS=false run_pod served "$ASKS" 'glibc glibc' 'musl musl'
  expect_run served glibc "$LIMITED preload"
  expect_run served musl "$LIMITED preload"
}

# CRI-O reads images with the same code.
test_podman_loads_the_image() {
  local podman=(podman --root /run/disk/podman-load --runroot /run/podman-load --storage-driver vfs --events-backend none)
  expect_contains "Podman's output" "$("${podman[@]}" load --input "$PREPARED/images/oslimits.tar")" \
    "Loaded image: $(jq -r '.spec.template.spec.containers[0].image' "$PREPARED/daemonset.json")"
}
