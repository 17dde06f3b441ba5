// The natives of jdk.internal.platform.OslimitsMetrics.

#include "precompiled.hpp"

#include "jni.h"
#include "osContainer_linux.hpp"
#include "oslimits/oslimitsContainer.hpp"

// Java has one marker, -1, for a figure that is unlimited or unsupported.
static jlong or_unknown(jlong value) { return MAX2<jlong>(value, -1); }

template <int figure, uint32_t level = OSLIMITS_LEVEL_LIMITING>
static jlong JNICALL number(JNIEnv*, jobject) {
  return or_unknown(Oslimits::figure(figure, level));
}

template <int figure>
static jlong JNICALL nanoseconds(JNIEnv*, jobject) {
  jlong microseconds = Oslimits::figure(figure);
  return microseconds < 0 ? -1 : microseconds * 1000;
}

template <typename Result, Result (*function)()>
static jlong JNICALL call(JNIEnv*, jobject) {
  return or_unknown(function());
}

// Returns bytes and not a string, as a cgroup's name need not be valid in the encoding that JNI expects.
static jbyteArray to_java(JNIEnv* env, char* text) {
  if (text == nullptr) return nullptr;
  jsize length = strlen(text);
  jbyteArray bytes = env->NewByteArray(length);
  if (bytes != nullptr) env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<jbyte*>(text));
  ::free(text);
  return bytes;
}

static jstring JNICALL provider(JNIEnv* env, jclass) {
  return OSContainer::is_containerized() ? env->NewStringUTF(OSContainer::container_type()) : nullptr;
}

static jbyteArray JNICALL cpuset(JNIEnv* env, jclass, jint list) { return to_java(env, Oslimits::cpuset(list)); }

static jbyteArray JNICALL directory(JNIEnv* env, jclass, jint controller) {
  return to_java(env, Oslimits::text([controller](char* buffer, size_t size, size_t* needed) {
    return oslimits_cgroup_directory(controller, 0, buffer, size, needed);
  }));
}

template <typename Function>
static JNINativeMethod method(const char* name, Function* function, const char* signature = "()J") {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

// libjava links libjvm, so Java finds this name here.
extern "C" JNIEXPORT void JNICALL Java_jdk_internal_platform_OslimitsMetrics_registerNatives(JNIEnv* env,
                                                                                             jclass metrics) {
  const JNINativeMethod methods[] = {
      method("physicalMemory", call<julong, Oslimits::physical_memory>),
      method("availableMemory", call<julong, Oslimits::available_memory>),
      method("provider", provider, "()Ljava/lang/String;"),
      method("cpuset", cpuset, "(I)[B"),
      method("directory", directory, "(I)[B"),
      method("getCpuUsage", nanoseconds<OSLIMITS_FIGURE_CPU_TIME>),
      method("getCpuUserUsage", nanoseconds<OSLIMITS_FIGURE_CPU_USER_TIME>),
      method("getCpuSystemUsage", nanoseconds<OSLIMITS_FIGURE_CPU_SYSTEM_TIME>),
      method("getCpuPeriod", number<OSLIMITS_FIGURE_CPU_PERIOD>),
      method("getCpuQuota", number<OSLIMITS_FIGURE_CPU_QUOTA>),
      method("getCpuShares", call<int, OSContainer::cpu_shares>),
      method("getCpuNumPeriods", number<OSLIMITS_FIGURE_CPU_PERIODS>),
      method("getCpuNumThrottled", number<OSLIMITS_FIGURE_CPU_THROTTLED_PERIODS>),
      method("getCpuThrottledTime", nanoseconds<OSLIMITS_FIGURE_CPU_THROTTLED_TIME>),
      method("getMemoryFailCount", number<OSLIMITS_FIGURE_MEMORY_LIMIT_HITS>),
      method("getMemoryLimit", call<jlong, OSContainer::memory_limit_in_bytes>),
      method("getMemoryUsage", number<OSLIMITS_FIGURE_MEMORY_USAGE>),
      method("getTcpMemoryUsage", number<OSLIMITS_FIGURE_SOCKET_MEMORY_USAGE>),
      method("getMemoryAndSwapLimit", call<jlong, OSContainer::memory_and_swap_limit_in_bytes>),
      method("getMemoryAndSwapUsage", number<OSLIMITS_FIGURE_MEMORY_AND_SWAP_USAGE>),
      method("getMemorySoftLimit", call<jlong, OSContainer::memory_soft_limit_in_bytes>),
      method("getPidsMax", number<OSLIMITS_FIGURE_TASK_LIMIT>),
      method("getPidsCurrent", number<OSLIMITS_FIGURE_TASKS>),
      method("getBlkIOServiceCount", number<OSLIMITS_FIGURE_IO_OPERATIONS, 0>),
      method("getBlkIOServiced", number<OSLIMITS_FIGURE_IO_BYTES, 0>),
  };
  env->RegisterNatives(metrics, methods, ARRAY_SIZE(methods));
}
