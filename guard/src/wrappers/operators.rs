//! C++'s `new` and `delete`.
//!
//! The C++ runtime's operators call `malloc` and `free`, and so are guarded already. But jemalloc,
//! tcmalloc and mimalloc replace them with ones that do not. Ours only choose where a call goes, and
//! send it past the allocator's to the runtime's. They jump there, so no exception passes through us.
//!
//! A C program may load a runtime later, and unload it again, so its functions cannot be remembered.
//! There ours call `malloc` and `free` themselves, and look for the runtime only after a failure.

use super::malloc::{aligned_alloc, free, malloc};
use super::real::Pointer;
use crate::sys::{Versions, allocator, find_later};
use core::hint::black_box;
use core::num::NonZeroUsize;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use once_cell::race::OnceBool;

/// Only a C++ runtime defines `std::set_new_handler`.
const OF_A_RUNTIME: &[u8] = b"_ZSt15set_new_handlerPFvvE";

enum Job {
    New,
    AlignedNew,
    Delete,
    /// It calls the operator with this address, which the program may have replaced.
    Like(fn() -> usize),
}

#[repr(C)]
struct Operator {
    /// Where every call goes, or 0 if [`route`] must say.
    target: AtomicUsize,
    name: &'static str,
    job: Job,
}

/// Returned in two registers.
#[repr(C)]
struct Route {
    first_argument: usize,
    target: usize,
}

/// Asked at load, before the program can open any library.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() -> bool = starts_with_runtime;

extern "C" fn starts_with_runtime() -> bool {
    static ANSWER: OnceBool = OnceBool::new();
    ANSWER.get_or_init(|| find_later(OF_A_RUNTIME, Versions::Default).is_some())
}

/// The definition that ours hides, or the runtime's if that is the allocator's.
fn next(name: &str) -> Option<NonZeroUsize> {
    let (_, hidden) = find_later(name.as_bytes(), Versions::Default)?;
    let is_allocators = allocator::function(name) == Some(hidden);
    let runtime = find_later(OF_A_RUNTIME, Versions::Default).filter(|_| is_allocators);
    runtime.and_then(|(it, _)| it.function(name.as_bytes(), Versions::Default)).or(Some(hidden))
}

/// The address of the first definition of an exported function, which may be the program's own. The
/// compiler must not take it to be ours.
macro_rules! first {
    ($function:ident) => {
        black_box($function as *const () as usize)
    };
}

extern "C" fn route(argument: usize, second: usize, _: usize, operator: &Operator) -> Route {
    extern "C" fn identity(block: usize) -> usize {
        block
    }
    let to = |target| Route { first_argument: argument, target };
    let for_good = |target| {
        operator.target.store(target, Relaxed);
        to(target)
    };
    if let Some(target) = starts_with_runtime().then(|| next(operator.name)).flatten() {
        return for_good(target.get());
    }
    type Malloc = unsafe extern "C" fn(usize) -> Pointer;
    type AlignedAlloc = unsafe extern "C" fn(usize, usize) -> Pointer;
    // SAFETY: any size may be asked for, and the second argument of an aligned `new` is a power of 2.
    let block = unsafe {
        match operator.job {
            Job::Like(base) => return for_good(base()),
            Job::Delete => return for_good(first!(free)),
            Job::New => black_box(malloc as Malloc)(argument.max(1)),
            Job::AlignedNew => {
                let bytes = argument.max(1).checked_next_multiple_of(second).unwrap_or(usize::MAX);
                black_box(aligned_alloc as AlignedAlloc)(second, bytes)
            }
        }
    };
    // The runtime tries once more, and then calls the handler, throws or returns null.
    match block.is_null().then(|| next(operator.name)).flatten() {
        Some(target) => to(target.get()),
        None => Route { first_argument: block.addr(), target: identity as *const () as usize },
    }
}

/// Calls [`route`], with the operator as the fourth argument, and jumps where that says.
#[unsafe(naked)]
unsafe extern "C" fn by_route() {
    #[cfg(target_arch = "x86_64")]
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rsi",
        "push rdx",
        "push rdx",
        ".cfi_adjust_cfa_offset 24",
        "call {route}",
        "mov rdi, rax",
        "mov rax, rdx",
        "pop rdx",
        "pop rdx",
        "pop rsi",
        ".cfi_adjust_cfa_offset -24",
        "jmp rax",
        ".cfi_endproc",
        route = sym route,
    );
    #[cfg(target_arch = "aarch64")]
    core::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -32]!",
        ".cfi_def_cfa_offset 32",
        ".cfi_offset x30, -24",
        "stp x1, x2, [sp, 16]",
        "bl {route}",
        "mov x16, x1",
        "ldp x1, x2, [sp, 16]",
        "ldp x29, x30, [sp], 32",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x30",
        "br x16",
        ".cfi_endproc",
        route = sym route,
    );
}

/// No operator has more than three parameters, so the fourth register is free.
macro_rules! operators {
    ($($job:expr => $($name:ident)+;)+) => {$($(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            static OPERATOR: Operator =
                Operator { target: AtomicUsize::new(0), name: stringify!($name), job: $job };
            #[cfg(target_arch = "x86_64")]
            core::arch::naked_asm!(
                "lea rcx, [rip + {operator}]",
                "mov rax, [rcx]",
                "test rax, rax",
                "jz {by_route}",
                "jmp rax",
                operator = sym OPERATOR,
                by_route = sym by_route,
            );
            #[cfg(target_arch = "aarch64")]
            core::arch::naked_asm!(
                "adrp x3, {operator}",
                "add x3, x3, :lo12:{operator}",
                "ldr x16, [x3]",
                "cbz x16, {by_route}",
                "br x16",
                operator = sym OPERATOR,
                by_route = sym by_route,
            );
        }
    )+)+};
}

// `nw` and `dl` are for an object and `na` and `da` for an array. Then come the parameters: `m` is a size.
operators! {
    Job::New => _Znwm _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t;
    Job::Like(|| first!(_Znwm)) => _Znam;
    Job::Delete => _ZdlPv _ZdlPvSt11align_val_t;
    Job::Like(|| first!(_ZdlPv)) =>
        _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t;
    Job::AlignedNew =>
        _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t;
    Job::Like(|| first!(_ZnwmSt11align_val_t)) => _ZnamSt11align_val_t;
    Job::Like(|| first!(_ZdlPvSt11align_val_t)) =>
        _ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t
        _ZdlPvSt11align_val_tRKSt9nothrow_t _ZdaPvSt11align_val_tRKSt9nothrow_t;
}
