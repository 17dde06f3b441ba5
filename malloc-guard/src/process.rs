//! Loading, forking and the first thread: the moments at which the guard's files are best opened.

use crate::credit::LEDGER;
use crate::sys::is_on;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::num::NonZeroUsize;
use core::ptr::null;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use oslimits::internal::KeepErrno;
use oslimits::ledger::Kernel;
use oslimits_interpose::{Next, Versions, find_first, find_later};

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

static FORKS: AtomicUsize = AtomicUsize::new(0);
/// The address of glibc's `__libc_single_threaded`, until it has been found false. Otherwise 0.
static IS_SINGLE_THREADED: AtomicUsize = AtomicUsize::new(0);
static IS_PHP: AtomicBool = AtomicBool::new(false);

extern "C" fn at_load() {
    type Handler = Option<extern "C" fn()>;
    type Register = extern "C" fn(Handler, Handler, Handler, *const c_void) -> c_int;
    static OF_GLIBC: Next = Next::new();
    static OF_MUSL: Next = Next::new();
    let _errno = KeepErrno::save();
    if !is_on() {
        return;
    }
    LEDGER.kernel.adopt();
    IS_SINGLE_THREADED
        .store(find_first(b"__libc_single_threaded").map_or(0, NonZeroUsize::get), Relaxed);
    // PHP as a library does not count, as another runtime in that program may reserve address space.
    let of_php = b"zend_mm_startup";
    IS_PHP.store(
        find_first(of_php).is_some() && find_later(of_php, Versions::Any).is_none(),
        Relaxed,
    );
    if let Some(register) =
        OF_GLIBC.get("__register_atfork").or_else(|| OF_MUSL.get("pthread_atfork"))
    {
        // SAFETY: glibc's function has this signature, and musl's ignores the last argument.
        let register = unsafe { transmute::<NonZeroUsize, Register>(register) };
        register(Some(before_fork), None, Some(in_child), null());
    }
}

/// A child's first reading costs twice as much as the fork itself, and a reading by the parent only a tenth
/// as much. So a process that forks often reads ahead, and a short-lived child needs no reading of its own.
extern "C" fn before_fork() {
    const OFTEN: usize = 8;
    if FORKS.fetch_add(1, Relaxed) >= OFTEN {
        let _errno = KeepErrno::save();
        LEDGER.measure_ahead();
    }
}

extern "C" fn in_child() {
    FORKS.store(0, Relaxed);
    LEDGER.kernel.adopt();
}

/// Whether the program itself has PHP's allocator, as `php` and `php-fpm` do.
pub fn is_php() -> bool {
    IS_PHP.load(Relaxed)
}

/// Whether [`read_before_threads`] is due. glibc's `pthread_create` calls `calloc` after it has cleared
/// the variable, and before the thread exists.
#[inline(always)]
pub fn is_starting_threads() -> bool {
    let address = IS_SINGLE_THREADED.load(Relaxed);
    // SAFETY: the variable is a byte that lasts as long as the process, and any thread may read it.
    address != 0 && unsafe { AtomicU8::from_ptr(address as *mut u8) }.load(Relaxed) == 0
}

/// Opens the guard's files while no other thread can be using descriptors.
#[cold]
pub fn read_before_threads() {
    let _errno = KeepErrno::save();
    IS_SINGLE_THREADED.store(0, Relaxed);
    LEDGER.kernel.read();
}
