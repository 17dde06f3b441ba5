# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# Programs that finish without the JVM's heap guard must finish with it.
# guests: 6.12-v2
# machine: --cpus 2

# shellcheck source=tests/hotspot/lib.sh
. tests/hotspot/lib.sh

# finishes COLLECTOR MIB WORKLOAD: with a heap that is far too large.
finishes() {
  does_no_harm "$2" "-XX:+Use$1GC" Workloads "$3"
  expect_equal 'the outcome' "$outcome" finished
}

# There is no room to copy the array, nor to save all those headers. Parallel saves none.
for_each_collector finishes 144 large:90
test_short_lived_hashes_under_serial() { finishes Serial 88 hashes:5; }
test_short_lived_hashes_under_g1() { finishes G1 88 hashes:5; }

# both_finish COLLECTOR MIB CLASS ARGUMENT: with a heap as users size it, the limit less what the rest of the VM takes.
both_finish() {
  does_no_harm "$2" "-XX:+Use$1GC" "-Xmx$(($2 - 24))m" -cp "$CLASSES/ours:/usr/share/java/h2.jar" "${@:3}"
  expect_equal "the control's outcome" "$control" finished
}

test_a_cache_under_serial() { both_finish Serial 88 Workloads cache:44; }
test_a_cache_under_parallel() { both_finish Parallel 88 Workloads cache:32; }
test_a_cache_under_g1() { both_finish G1 144 Workloads cache:48; }
test_h2_under_serial() { both_finish Serial 144 Programs h2:48; }
test_javac_under_serial() { both_finish Serial 144 Programs javac:java.net.http; }
