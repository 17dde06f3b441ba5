package jdk.internal.platform;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The counters that only cgroup v1 has. Only the JDK's tests ask for them, so this class
 * simply reads their files, in the directories that oslimits has found.
 */
final class OslimitsV1Metrics extends OslimitsMetrics implements CgroupV1Metrics {
    /** The values of oslimits_controller. */
    private static final int MEMORY = 0, CPUACCT = 2, CPUSET = 3;

    static Metrics create() { return new OslimitsV1Metrics(); }

    @Override public long getMemoryMaxUsage() { return number(MEMORY, "memory.max_usage_in_bytes"); }
    @Override public long getKernelMemoryFailCount() { return number(MEMORY, "memory.kmem.failcnt"); }
    @Override public long getKernelMemoryMaxUsage() { return number(MEMORY, "memory.kmem.max_usage_in_bytes"); }
    @Override public long getKernelMemoryUsage() { return number(MEMORY, "memory.kmem.usage_in_bytes"); }
    @Override public long getTcpMemoryFailCount() { return number(MEMORY, "memory.kmem.tcp.failcnt"); }
    @Override public long getTcpMemoryMaxUsage() { return number(MEMORY, "memory.kmem.tcp.max_usage_in_bytes"); }
    @Override public long getMemoryAndSwapFailCount() { return number(MEMORY, "memory.memsw.failcnt"); }
    @Override public long getMemoryAndSwapMaxUsage() { return number(MEMORY, "memory.memsw.max_usage_in_bytes"); }
    @Override public double getCpuSetMemoryPressure() { return number(CPUSET, "cpuset.memory_pressure"); }

    /** Only the hierarchy's root has the file. */
    @Override public Boolean isCpuSetMemoryPressureEnabled() { return number(CPUSET, "cpuset.memory_pressure_enabled") == 1; }

    @Override
    public Boolean isMemoryOOMKillEnabled() {
        String control = text(MEMORY, "memory.oom_control");
        return control == null ? null : control.contains("oom_kill_disable 0");
    }

    @Override
    public long[] getPerCpuUsage() {
        String times = text(CPUACCT, "cpuacct.usage_percpu");
        return times == null ? null : Arrays.stream(times.split(" ")).mapToLong(Long::parseLong).toArray();
    }

    private static long number(int controller, String file) {
        String text = text(controller, file);
        return text == null ? -1 : Long.parseLong(text);
    }

    private static String text(int controller, String file) {
        byte[] directory = directory(controller);
        if (directory == null) return null;
        try {
            return Files.readString(Path.of(new String(directory, StandardCharsets.UTF_8), file)).strip();
        } catch (IOException missing) {
            return null;
        }
    }
}
