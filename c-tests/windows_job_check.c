/* Checks the three answers in a real Windows job object; docs/windows.md says how to build it.
 * It makes a job, starts itself inside it, and changes the job's limits from there. */

#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { RIGHT = 0, WRONG = 1, NOT_CHECKED = 77 };

#define MIB(count) ((uint64_t)(count) << 20)
/* What two small processes may have committed before they allocate. */
#define OVERHEAD MIB(48)

static int verdict = RIGHT;

static void require(BOOL holds, const char *failure) {
  if (holds) return;
  printf("NOT CHECKED: %s. This says nothing about oslimits.\n", failure);
  exit(verdict == WRONG ? WRONG : NOT_CHECKED);
}

static void expect(const char *what, uint64_t answer, uint64_t least, uint64_t most) {
  BOOL is_right = least <= answer && answer <= most;
  printf("%s %s: %llu", is_right ? "ok   " : "WRONG", what, (unsigned long long)answer);
  if (!is_right) printf(", not %llu to %llu", (unsigned long long)least, (unsigned long long)most);
  puts("");
  if (!is_right) verdict = WRONG;
}

static BOOL commit(uint64_t bytes) {
  return VirtualAlloc(NULL, (SIZE_T)bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) != NULL;
}

/* Sleeps for longer than an answer may be cached. */
static void wait_for_fresh_answers(void) { Sleep(100); }

/* Starts this program in `role`, suspended, and hands it `handle`. */
static PROCESS_INFORMATION start(const char *role, HANDLE handle) {
  wchar_t program[4096], line[64];
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  swprintf(line, 64, L"check %hs %lu", role, HandleToULong(handle));
  fflush(stdout);
  require(GetModuleFileNameW(NULL, program, 4096) &&
              SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
              CreateProcessW(program, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup, &child),
          "this program could not start itself");
  return child;
}

/* `process_bytes` is 0 for no limit on each process. */
static void limit_memory(HANDLE job, uint64_t job_bytes, uint64_t process_bytes) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
      .BasicLimitInformation.LimitFlags =
          JOB_OBJECT_LIMIT_JOB_MEMORY | (process_bytes ? JOB_OBJECT_LIMIT_PROCESS_MEMORY : 0),
      .JobMemoryLimit = (SIZE_T)job_bytes,
      .ProcessMemoryLimit = (SIZE_T)process_bytes};
  require(SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
              !commit(process_bytes ? process_bytes : job_bytes),
          "the system did not apply the memory limit");
  wait_for_fresh_answers();
}

/* Depending on `flags`, `value` is a rate, a weight, or a minimum and a maximum rate in its two halves. */
static void limit_cpus(HANDLE job, DWORD flags, DWORD value) {
  const JOBOBJECTINFOCLASS rate_control = (JOBOBJECTINFOCLASS)15;
  DWORD off[2] = {0}, wanted[2] = {flags | 1, value}, found[2] = {0};
  /* One kind of control cannot replace another directly. This fails harmlessly if there is none. */
  SetInformationJobObject(job, rate_control, off, sizeof off);
  require(SetInformationJobObject(job, rate_control, wanted, sizeof wanted) &&
              QueryInformationJobObject(job, rate_control, found, sizeof found, NULL) && found[1] == value,
          "the system did not apply the CPU rate");
  wait_for_fresh_answers();
}

static void check_memory(HANDLE job) {
  MEMORYSTATUSEX host = {.dwLength = sizeof host};
  require(GlobalMemoryStatusEx(&host) && host.ullAvailPhys > MIB(768) && host.ullAvailPageFile > MIB(768),
          "less than 768 MiB is free");
  limit_memory(job, MIB(512), 0);
  expect("physical memory in a job of 512 MiB", os_physical_memory(), MIB(512), MIB(512));
  expect("available memory", os_available_memory(), MIB(512) - OVERHEAD, MIB(512) - 1);

  require(commit(MIB(64)), "64 MiB could not be committed");
  wait_for_fresh_answers();
  expect("after this process commits 64 MiB", os_available_memory(), MIB(448) - OVERHEAD, MIB(448));

  HANDLE has_committed = CreateEventW(NULL, FALSE, FALSE, NULL);
  PROCESS_INFORMATION sibling = start("sibling", has_committed);
  ResumeThread(sibling.hThread);
  require(WaitForSingleObject(has_committed, 60000) == WAIT_OBJECT_0, "another process could not commit");
  wait_for_fresh_answers();
  expect("after another commits 128 MiB", os_available_memory(), MIB(320) - OVERHEAD, MIB(320));

  limit_memory(job, MIB(512), MIB(256));
  expect("physical memory with 256 MiB for each process", os_physical_memory(), MIB(256), MIB(256));
  expect("available memory", os_available_memory(), MIB(192) - OVERHEAD, MIB(192));
}

static void check_cpus(HANDLE job) {
  enum { WEIGHT_BASED = 0x2, HARD_CAP = 0x4, MIN_MAX_RATE = 0x10 };
  DWORD machine = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  DWORD uncapped = (DWORD)os_active_processor_count(), two = min(2, uncapped);
  expect("CPUs without a cap", uncapped, 1, machine);
  limit_cpus(job, HARD_CAP, 10000 / machine);
  expect("CPUs under a hard cap of one", os_active_processor_count(), 1, 1);
  limit_cpus(job, MIN_MAX_RATE, (10000 * two / machine) << 16);
  expect("CPUs under a maximum rate of two", os_active_processor_count(), two, two);
  limit_cpus(job, WEIGHT_BASED, 2);
  expect("CPUs under a weight", os_active_processor_count(), uncapped, uncapped);
}

static int run_in_a_new_job(void) {
  HANDLE job = CreateJobObjectW(NULL, NULL);
  require(job != NULL, "no job could be made");
  PROCESS_INFORMATION child = start("inside", job);
  BOOL is_inside = AssignProcessToJobObject(job, child.hProcess);
  if (!is_inside) TerminateProcess(child.hProcess, NOT_CHECKED);
  require(is_inside, "the system did not put the process in the job");
  ResumeThread(child.hThread);
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = WRONG;
  GetExitCodeProcess(child.hProcess, &status);
  TerminateJobObject(job, 0);
  if (status != NOT_CHECKED) puts(status == RIGHT ? "All answers are right." : "Some answers are WRONG.");
  return (int)status;
}

int main(int argc, char **argv) {
  if (argc != 3) return run_in_a_new_job();
  HANDLE handle = ULongToHandle(strtoul(argv[2], NULL, 10));
  if (strcmp(argv[1], "sibling") == 0) {
    if (commit(MIB(128))) SetEvent(handle);
    /* Stay alive until the job is ended. */
    Sleep(120000);
    return 0;
  }
  check_memory(handle);
  check_cpus(handle);
  return verdict;
}
