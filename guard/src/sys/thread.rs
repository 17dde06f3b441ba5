//! Each thread's state, in storage that is there from the thread's start and takes no allocation.

use super::Next;
use crate::applicant::{Applicant, CREDIT};
use crate::request::Request;
use core::arch::{asm, global_asm};
use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_int, c_void};
use core::mem::{MaybeUninit, transmute};
use core::num::NonZeroUsize;
use core::sync::atomic::{Ordering::SeqCst, compiler_fence};
use libc::pthread_key_t;
use once_cell::race::OnceNonZeroUsize;
use oslimits::internal::KeepErrno;

/// It starts as zeros.
pub struct Thread {
    /// What it may allocate before it asks again.
    credit: Cell<usize>,
    /// It is in the allocator or the guard. What it calls from there passes through.
    is_inside: Cell<bool>,
    has_applicant: Cell<bool>,
    applicant: UnsafeCell<MaybeUninit<Applicant>>,
}

// Stable Rust has thread-local variables only with `std`, and those can call `malloc`.
global_asm!(
    ".pushsection .tbss, \"awT\", %nobits",
    ".balign {align}",
    ".globl oslimits_thread",
    ".hidden oslimits_thread",
    "oslimits_thread: .zero {size}",
    ".popsection",
    align = const align_of::<Thread>(),
    size = const size_of::<Thread>(),
);

impl Thread {
    /// The reference cannot leave the thread, as `Thread` is not `Sync`.
    #[inline(always)]
    pub fn current() -> &'static Self {
        let thread: *const Self;
        // SAFETY: these are the ABI's instructions for the address of an initial-exec variable,
        // which has the size and the alignment of a `Thread`.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov {0}, qword ptr fs:[0]",
                "add {0}, qword ptr [rip + oslimits_thread@GOTTPOFF]",
                out(reg) thread,
                options(pure, nomem, nostack),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "adrp {0}, :gottprel:oslimits_thread",
                "ldr {0}, [{0}, :gottprel_lo12:oslimits_thread]",
                "mrs {1}, tpidr_el0",
                "add {0}, {0}, {1}",
                out(reg) thread,
                out(reg) _,
                options(pure, nomem, nostack),
            );
            &*thread
        }
    }

    pub fn is_inside(&self) -> bool {
        self.is_inside.get()
    }

    /// Runs `call`, which may come back to our wrappers, as may a signal handler.
    #[inline(always)]
    pub fn inside<T>(&self, call: impl FnOnce() -> T) -> T {
        let before = self.is_inside.replace(true);
        compiler_fence(SeqCst);
        let result = call();
        compiler_fence(SeqCst);
        self.is_inside.set(before);
        result
    }

    #[inline(always)]
    pub fn pays_from_credit(&self, bytes: usize) -> bool {
        self.credit.get().checked_sub(bytes).map(|left| self.credit.set(left)).is_some()
    }

    #[inline(never)]
    pub fn is_admitted(&self, request: &Request) -> bool {
        let is_new = !self.has_applicant.get();
        // A thread starts with some credit, so that one which does little never measures.
        let first = CREDIT.checked_sub(request.bytes()).filter(|_| is_new);
        self.with_applicant(|applicant| {
            if applicant.must_do_without(request) {
                return false;
            }
            let credit = first.or_else(|| applicant.ask(request));
            self.credit.set(credit.unwrap_or(0));
            credit.is_some()
        })
        .unwrap_or(true)
    }

    fn with_applicant<T>(&self, take: impl FnOnce(&mut Applicant) -> T) -> Option<T> {
        if self.is_inside() {
            return None;
        }
        let _errno = KeepErrno::save();
        // SAFETY: only this thread gets here, and not again while it is inside. The flag says
        // whether the value has been written.
        Some(self.inside(|| unsafe {
            let place = &mut *self.applicant.get();
            if !self.has_applicant.replace(true) {
                place.write(Applicant::NEW);
            }
            take(place.assume_init_mut())
        }))
    }
}

/// Has the calling thread give its budget back when it ends. Other threads would otherwise be left
/// with small ones, and ask more often.
pub fn release_at_exit() {
    type Create = unsafe extern "C" fn(*mut pthread_key_t, extern "C" fn(*mut c_void)) -> c_int;
    type Set = extern "C" fn(pthread_key_t, *const c_void) -> c_int;
    /// For a later key, glibc would call `calloc`.
    const KEYS_IN_PLACE: pthread_key_t = 32;
    static CREATE: Next = Next::new();
    static SET: Next = Next::new();
    static KEY_PLUS_ONE: OnceNonZeroUsize = OnceNonZeroUsize::new();
    extern "C" fn release(_: *mut c_void) {
        Thread::current().with_applicant(|applicant| *applicant = Applicant::NEW);
    }

    // Before glibc 2.34, a program without threads lacks both.
    let (Some(create), Some(set)) =
        (CREATE.get("pthread_key_create"), SET.get("pthread_setspecific"))
    else {
        return;
    };
    // SAFETY: the functions have these signatures, and the key is writable.
    unsafe {
        let key = KEY_PLUS_ONE.get_or_init(|| {
            let mut key = KEYS_IN_PLACE;
            transmute::<NonZeroUsize, Create>(create)(&raw mut key, release);
            NonZeroUsize::MIN.saturating_add(key as usize)
        });
        let key = (key.get() - 1) as pthread_key_t;
        if key < KEYS_IN_PLACE {
            transmute::<NonZeroUsize, Set>(set)(key, core::ptr::dangling());
        }
    }
}
