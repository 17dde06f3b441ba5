//! For a JVM: plans of its collector, heap and threads

use crate::boundary::{
    Growable, bits, c_string, c_strings, decode, read_struct, shared_size, write_struct,
};
use crate::jvm_options::bad_option;
use crate::options::SWITCHES;
use crate::status::*;
use core::ffi::{c_char, c_int};
use oslimits::ergonomics::{
    self, Collector, CommandLine, HeapReason, Jdk, Machine, Options, Plan, Policy,
};

/// How the maximum heap is chosen where no -Xmx sets it.
#[repr(C)]
pub enum oslimits_policy {
    /// Exactly as the OpenJDK release that the request names would choose it.
    OSLIMITS_POLICY_HOTSPOT = 0,
    /// Like OSLIMITS_POLICY_HOTSPOT, but under a memory limit MaxRAMPercentage defaults to 75.
    OSLIMITS_POLICY_CONTAINER = 1,
    /// For VMs that commit eagerly: a quarter of memory, at least 256 MiB and at most `heap_cap`.
    OSLIMITS_POLICY_CAPPED = 2,
    /// For a VM inside another program: like OSLIMITS_POLICY_CAPPED under a memory limit, and
    /// otherwise 256 MiB.
    OSLIMITS_POLICY_EMBEDDED = 3,
}

/// A garbage collector.
#[repr(C)]
pub enum oslimits_collector {
    /// One thread collects, in a pause.
    OSLIMITS_COLLECTOR_SERIAL = 0,
    /// Several threads collect, partly while the program runs.
    OSLIMITS_COLLECTOR_G1 = 1,
    /// Several threads collect, in a pause. JDK 8 chooses it where later releases choose G1.
    /// Since 0.1.1.
    OSLIMITS_COLLECTOR_PARALLEL = 2,
    /// Collects while the program runs.
    /// Since 0.1.1.
    OSLIMITS_COLLECTOR_ZGC = 3,
    /// Collects while the program runs.
    /// Since 0.1.1.
    OSLIMITS_COLLECTOR_SHENANDOAH = 4,
}

/// The rule that set the maximum heap.
#[repr(C)]
pub enum oslimits_heap_reason {
    /// -Xmx set the maximum heap.
    OSLIMITS_HEAP_REASON_GIVEN = 0,
    /// It is MaxRAMPercentage of memory.
    OSLIMITS_HEAP_REASON_MAX_RAM_PERCENTAGE = 1,
    /// It is MinRAMPercentage of memory, because memory is so small that this share is below
    /// HotSpot's floor of about 125 MiB.
    OSLIMITS_HEAP_REASON_MIN_RAM_PERCENTAGE = 2,
    /// It was raised to the policy's floor: about 125 MiB for the hotspot and container policies,
    /// and 256 MiB for the others.
    OSLIMITS_HEAP_REASON_FLOOR = 3,
    /// It was lowered to the cap of the capped and embedded policies.
    OSLIMITS_HEAP_REASON_CAP = 4,
    /// It is a fixed 256 MiB, because heap sizing is off, memory is unknown, or the embedded policy
    /// found no memory limit.
    OSLIMITS_HEAP_REASON_FIXED = 5,
    /// It was lowered to ErgoHeapSizeLimit.
    OSLIMITS_HEAP_REASON_ERGO_HEAP_SIZE_LIMIT = 6,
    /// It was lowered to half the address-space limit.
    OSLIMITS_HEAP_REASON_ADDRESS_SPACE = 7,
    /// It was lowered to what compressed pointers can reach.
    OSLIMITS_HEAP_REASON_COMPRESSED_OOPS = 8,
    /// It was raised to the initial or minimum heap that an option gave.
    OSLIMITS_HEAP_REASON_INITIAL_HEAP = 9,
}

/// The bits of a plan's `warnings`.
#[repr(C)]
pub enum oslimits_plan_warning {
    /// The policy's floor is above physical memory, so a full heap gets the process killed.
    OSLIMITS_PLAN_FLOOR_EXCEEDS_LIMIT = 1,
    /// The maximum heap is above physical memory, whatever set it.
    OSLIMITS_PLAN_HEAP_EXCEEDS_LIMIT = 2,
    /// No -Xmx was given, and the heap leaves at least three quarters of the memory limit unused.
    OSLIMITS_PLAN_LIMIT_MOSTLY_UNUSED = 4,
    /// The collector is Serial only because the machine is small.
    OSLIMITS_PLAN_SERIAL_BY_DEFAULT = 8,
    /// There are more GC threads than the CPU quota can run at once.
    OSLIMITS_PLAN_GC_THREADS_EXCEED_QUOTA = 16,
    /// An option such as -Xmn or an options file may change HotSpot's figures, and was skipped.
    OSLIMITS_PLAN_UNMODELLED_OPTION = 32,
    /// `max_heap` and `outside_heap` are together above physical memory.
    /// Since 0.1.1.
    OSLIMITS_PLAN_TOTAL_EXCEEDS_LIMIT = 64,
}

/// Limits to plan for in place of this process's. Zero the struct and set `size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_machine {
    /// sizeof(oslimits_machine).
    pub size: usize,
    /// In bytes, or 0 if it is unknown.
    pub physical_memory: u64,
    /// RLIMIT_AS in bytes, or 0 for none.
    pub address_space_limit: u64,
    /// The CPU quota in CPUs, or 0 for none. It affects only the plan's warnings.
    pub cpu_quota: f64,
    /// The CPUs that the VM counts, at least 1.
    pub processor_count: i32,
    /// Not 0 if a limit sets the physical memory.
    pub is_memory_limited: i32,
}

/// What to plan. Zero the struct and set `size`. With no other member set, it asks for the plan
/// that HotSpot would make for this process.
///
/// Options are in HotSpot's syntax, and those that do not affect sizing are skipped. Each of these
/// sources overrides those before it: `options`, JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, `argv`,
/// _JAVA_OPTIONS. Arguments after `-jar FILE` belong to the program, and are ignored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_plan_request {
    /// sizeof(oslimits_plan_request).
    pub size: usize,
    /// The limits to plan for, or NULL for those of this process. With NULL, overrides among the
    /// options affect the plan, but are not applied to the process. With a machine, the call reads
    /// neither the system nor any OSLIMITS_ variable.
    pub machine: *const oslimits_machine,
    /// Options in one string, or NULL. White space separates options, except inside single or
    /// double quotes.
    pub options: *const c_char,
    /// `argc` options that are already split.
    pub argv: *const *const c_char,
    /// The length of `argv`, or 0 for none.
    pub argc: c_int,
    /// Not 0 to read JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS.
    pub read_java_variables: i32,
    /// An oslimits_policy.
    pub policy: i32,
    /// An oslimits_switch. When it is off, the capped and embedded policies choose 256 MiB. When it
    /// is unset, OSLIMITS_HEAP_SIZING decides, and the default is on.
    pub heap_sizing: i32,
    /// The largest heap that the capped and embedded policies choose, in bytes. If it is 0,
    /// OSLIMITS_HEAP_CAP decides, and the default is 4 GiB.
    pub heap_cap: u64,
    /// The OpenJDK whose rules to follow: 8, 11, 17, 21, 25, 26 or 27. 0 means 25.
    /// Since 0.1.1.
    pub jdk: u32,
    /// Not 0 if `argv` holds the arguments of a `java` command. The options then end at the main
    /// class.
    /// Since 0.1.1.
    pub is_java_command: i32,
}

/// How to size a VM. Set `size` before the call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_plan {
    /// sizeof(oslimits_plan).
    pub size: usize,
    /// `heap_reason` as an English phrase. The text is static.
    pub heap_reason_text: *const c_char,
    /// The maximum heap, in bytes.
    pub max_heap: u64,
    /// The initial heap, in bytes.
    pub initial_heap: u64,
    /// The physical memory that was planned for, in bytes.
    pub physical_memory: u64,
    /// The CPUs that were planned for, at least 1.
    pub processor_count: u32,
    /// An oslimits_collector.
    pub collector: i32,
    /// An oslimits_heap_reason.
    pub heap_reason: i32,
    /// Threads for collecting in a pause. Under Serial it is 0, unless an option gives it.
    pub parallel_gc_threads: u32,
    /// Threads for collecting while the program runs. Under Serial it is 0, unless an option gives
    /// it.
    pub conc_gc_threads: u32,
    /// Threads for the JIT compilers. It is 0 only where an option switches them off.
    pub compiler_threads: u32,
    /// Bits of oslimits_plan_warning.
    pub warnings: u64,
    /// An estimate of the bytes that a JVM needs in addition to a full heap, with a trivial
    /// program.
    /// Since 0.1.1.
    pub outside_heap: u64,
    /// The largest heap, in bytes, that fits in physical memory together with the memory outside
    /// the heap and a margin. It is 0 if none does. In a plan for this process, all that must also
    /// fit under `memory.high`.
    /// Since 0.1.1.
    pub advised_max_heap: u64,
}

// SAFETY: it is `repr(C)`, starts with its size and holds only numbers.
unsafe impl Growable for oslimits_machine {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, is_memory_limited) + size_of::<i32>();
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers and raw pointers.
unsafe impl Growable for oslimits_plan_request {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, heap_cap) + size_of::<u64>();
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers and a raw pointer.
unsafe impl Growable for oslimits_plan {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, warnings) + size_of::<u64>();
}

/// What the values of `oslimits_policy` stand for, in order.
const POLICIES: [Policy; 4] =
    [Policy::Hotspot, Policy::Container, Policy::Capped, Policy::Embedded];

// These two are converted by a cast, so a variant inserted in Rust would renumber them.
const _: () = {
    use {oslimits_collector::*, oslimits_heap_reason::*};
    assert!(Collector::Shenandoah as i32 == OSLIMITS_COLLECTOR_SHENANDOAH as i32);
    assert!(HeapReason::InitialHeap as i32 == OSLIMITS_HEAP_REASON_INITIAL_HEAP as i32);
};

impl oslimits_machine {
    fn to_machine(self) -> Outcome<Machine> {
        if self.processor_count < 1 || !(0.0..).contains(&self.cpu_quota) {
            return Err(OSLIMITS_ERROR_BAD_VALUE);
        }
        let mut machine = Machine::host(self.physical_memory, self.processor_count.unsigned_abs());
        machine.is_memory_limited = self.is_memory_limited != 0;
        machine.cpu_quota = Some(self.cpu_quota).filter(|&quota| quota > 0.0);
        machine.address_space_limit = Some(self.address_space_limit).filter(|&limit| limit > 0);
        Ok(machine)
    }
}

impl oslimits_plan {
    fn from_plan(plan: &Plan) -> Self {
        let warnings = [
            plan.warnings.floor_exceeds_limit,
            plan.warnings.heap_exceeds_limit,
            plan.warnings.limit_mostly_unused,
            plan.warnings.serial_by_default,
            plan.warnings.gc_threads_exceed_quota,
            plan.warnings.unmodelled_option,
            plan.warnings.total_exceeds_limit,
        ];
        Self {
            size: size_of::<Self>(),
            heap_reason_text: plan.heap_reason.name_and_phrase().1.as_ptr(),
            max_heap: plan.max_heap,
            initial_heap: plan.initial_heap,
            physical_memory: plan.physical_memory,
            processor_count: plan.processor_count,
            collector: plan.collector as i32,
            heap_reason: plan.heap_reason as i32,
            parallel_gc_threads: plan.parallel_gc_threads,
            conc_gc_threads: plan.conc_gc_threads,
            compiler_threads: plan.compiler_threads,
            warnings: bits(&warnings).into(),
            outside_heap: plan.outside_heap,
            advised_max_heap: plan.advised_max_heap(plan.usable_memory).unwrap_or(0),
        }
    }
}

/// Chooses a VM's collector, heap sizes and thread counts. It changes nothing in the process.
///
/// Returns OSLIMITS_ERROR_BAD_OPTION if HotSpot would refuse the options, or if they select a
/// collector that is not an oslimits_collector. `message`, unless it is NULL, then gets a sentence
/// that names the option, cut to fit `message_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_plan_make(
    plan: *mut oslimits_plan,
    request: *const oslimits_plan_request,
    message: *mut c_char,
    message_size: usize,
) -> oslimits_status {
    // SAFETY: each pointer, in the request too, is null or as the header describes it.
    status_of(|| unsafe {
        shared_size(plan)?;
        let request = read_struct(request)?;
        let has_machine = !request.machine.is_null();
        let machine =
            has_machine.then(|| read_struct(request.machine)?.to_machine()).transpose()?;
        let policy = decode(&POLICIES, request.policy)?;
        let arguments = c_strings(request.argc, request.argv)?;
        let mut options = Options::default();
        options.heap_sizing = decode(&SWITCHES, request.heap_sizing)?;
        options.heap_cap = Some(request.heap_cap).filter(|&cap| cap > 0);
        if request.jdk != 0 {
            options.jdk = Jdk::from_number(request.jdk).ok_or(OSLIMITS_ERROR_BAD_VALUE)?;
        }
        let command_line = CommandLine {
            text: c_string(request.options).unwrap_or_default(),
            variables: (request.read_java_variables != 0).then_some(CommandLine::ENVIRONMENT),
            is_java: request.is_java_command != 0,
        };

        let make = || {
            command_line.parse(&mut options, arguments)?;
            match machine {
                Some(machine) => ergonomics::plan(&machine, &options, policy),
                None => ergonomics::plan_for_process(&options, policy),
            }
        };
        let made = make().map_err(|error| bad_option(message, message_size, &error))?;
        write_struct(plan, &oslimits_plan::from_plan(&made))
    })
}
