# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# What the suites of `oslimits run --report` share.

REPORT=/run/report.json

# report NAME COMMAND...: runs it in that cgroup, whatever its status.
report() {
  rm -f $REPORT
  cg_run "$1" "$OSLIMITS" run --report=$REPORT -- "${@:2}" || true
}

# reported FILTER: as jq reads it.
reported() { jq -r "$1" $REPORT; }

# reported_mib KEY
reported_mib() { reported "(.$1 // -1) / $MIB | floor"; }

# crowd NAME: puts so many processes there that a job is counted by its own processes alone.
crowd() {
  for _ in {1..9}; do cg_exec "$1" sleep 1000 & done
  until (($(wc -l <"$(cg_dir memory "$1")/cgroup.procs") >= 9)); do sleep 0.1; done
}
