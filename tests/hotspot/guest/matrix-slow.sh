# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The ported JVM on ordinary programs under each collector, beside -XX:-UseHeapGuard. One limit takes
# most of the time that a guest may run, so `make test-hotspot-matrix` repeats this for each JVM_LIMIT.
# guests: 6.12-v2

# shellcheck source=tests/hotspot/lib.sh
. tests/hotspot/lib.sh

LIMIT=${JVM_LIMIT:-88}
# As users size a heap: the limit, less what the rest of the VM takes.
SIZED=("-Xmx$((LIMIT - 24))m" -cp "$CLASSES/ours:/usr/share/java/h2.jar")

leak() { catches "$1" "$LIMIT" "$2"; }

# healthy COLLECTOR CLASS KIND: with more and more live data, until the control fails.
healthy() {
  local percent
  for percent in 33 50 60 70 80; do
    does_no_harm "$LIMIT" "-XX:+Use$1GC" "${SIZED[@]}" "$2" "$3:$((LIMIT * percent / 100))"
    [[ $control == finished ]] || break
  done
  [[ $percent != 33 ]] || fail "the control failed at once: $control"
}

# Its live data is fixed, so the limit decides how near it comes.
javac() { does_no_harm "$LIMIT" "-XX:+Use$1GC" "${SIZED[@]}" Programs javac:java.net.http; }

for kind in {arrays,linked,map,hashset,strings,buffers}{,:16}; do for_each_collector leak "$kind"; done
for_each_collector healthy Workloads steady
for_each_collector healthy Workloads cache
for_each_collector healthy Programs h2
for_each_collector javac
