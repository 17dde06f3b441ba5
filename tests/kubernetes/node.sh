# shellcheck shell=bash disable=SC2016  # jq expands its own variables
# In the guest: a Kubernetes node with no API server and no network, whose pods are files.

PREPARED=$PWD/target/tests/kubernetes
# Each test has a node of its own.
NODE=/run/disk/node$BASHPID
PATH=$PREPARED/bin:$PATH

# wait_until WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + 300))
  until "${@:2}"; do
    if ((SECONDS > deadline)); then
      grep -r '' $NODE/logs || true
      grep -hE '^[EF][0-9]|level=(error|fatal)' $NODE/*.log | tail -n 40
      fail "never seen: $1"
    fi
    sleep 2
  done
}

start_containerd() {
  containerd --config $NODE/containerd.toml &>>$NODE/containerd.log &
  CONTAINERD=$!
  wait_until 'a socket of containerd' test -S /run/containerd/containerd.sock
}

restart_containerd() {
  kill "$CONTAINERD" && wait "$CONTAINERD"
  start_containerd
}

# start_node [KUBELET_FLAG...]
start_node() {
  rm -f /run/containerd/containerd.sock
  mkdir -p $NODE/{pods,logs}
  # The kernel patches its code for the first cpuset and quota, which can crash QEMU if a CPU is busy.
  cg_create first && cg_quota first 1000
  busybox ip link set lo up
  mount --make-rshared /
  # The emulator needs more than the usual timeouts.
  cat >$NODE/containerd.toml <<TOML
version = 2
root = "$NODE/containerd"
state = "$NODE/state"
[timeouts]
"io.containerd.timeout.shim.load" = "60s"
"io.containerd.timeout.task.state" = "60s"
[plugins."io.containerd.nri.v1.nri"]
disable = false
plugin_registration_timeout = "30s"
plugin_request_timeout = "30s"
[plugins."io.containerd.grpc.v1.cri"]
disable_apparmor = true
sandbox_image = "localhost/pause:test"
cni = { bin_dir = "$PREPARED/cni", conf_dir = "$PREPARED/cni" }
TOML
  cat >$NODE/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: $NODE/pods
podLogsDir: $NODE/logs
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
enableServer: false
authentication: { webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
resolvConf: ""
YAML
  start_containerd
  local image
  for image in "$PREPARED"/images/*.tar; do ctr --namespace k8s.io images import "$image"; done
  kubelet --config $NODE/kubelet.yaml --root-dir $NODE/kubelet --hostname-override node \
    --housekeeping-interval 5m "$@" &>$NODE/kubelet.log &
  KUBELET=$!
}

# Containers outlive both daemons, and would take memory from the suites after this one.
stop_node() {
  kill -KILL "$KUBELET" "$CONTAINERD" || true
  echo 1 >/sys/fs/cgroup/kubepods/cgroup.kill
}

# add_pod NAME: from a template on standard input. It has the node's network if it may, which is quicker.
add_pod() {
  jq --arg name "$1" '. * {apiVersion: "v1", kind: "Pod", metadata: {name: $name}}
    | .spec.hostNetwork = (.spec.hostUsers != false)' >$NODE/pod
  mv $NODE/pod "$NODE/pods/$1.json"
}

remove_pod() { rm "$NODE/pods/$1.json"; }

# What follows is polled, so it starts no program: the emulator is slow at that.

# output_of POD CONTAINER [STREAM]: what it has printed so far, with commas between the lines.
output_of() {
  local file stream text comma=
  for file in "$NODE"/logs/*_"$1"-node_*/"$2"/*.log; do
    [[ -f $file ]] || continue
    while read -r _ stream _ text; do
      [[ $stream != "${3:-stdout}" ]] || { printf %s "$comma$text" && comma=,; }
    done <"$file"
  done
}

# ending_of POD CONTAINER: the exit status and any reason that containerd reports to the kubelet, for
# each run that has ended.
ending_of() {
  local link id ending='"FinishedAt":[1-9][0-9]*,"ExitCode":([0-9]+),"Reason":"([^"]*)"'
  for link in /var/log/containers/"$1"-node_*_"$2"-*.log; do
    id=${link##*-}
    if [[ -L $link && $(<"$NODE/containerd/io.containerd.grpc.v1.cri/containers/${id%.log}/status") =~ $ending ]]; then
      echo "${BASH_REMATCH[1]}${BASH_REMATCH[2]:+ ${BASH_REMATCH[2]}}"
    fi
  done
}
