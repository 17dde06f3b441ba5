//! The calls that read and write affinity masks, and that tell which CPU a thread is on.

use crate::cpu_set::CpuSet;
use crate::fold::{self, Fold};
use crate::{masks, sandbox, sys};
use core::ffi::{c_int, c_long, c_uint, c_void};
use core::slice;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use libc::{EINVAL, ENOSYS, pid_t, pthread_t};
use oslimits::internal::KeepErrno;

wrap! {
    fn sched_getaffinity(id: pid_t, size: usize, mask: *mut u8) -> c_int
        = |real| read(size, mask, &|size, mask| real(id, size, mask));

    fn sched_setaffinity(id: pid_t, size: usize, mask: *mut u8) -> c_int
        = |real| write(size, mask, Some(&of_task(id)), &|size, mask| real(id, size, mask));

    // Without libpthread, an old glibc has none of these, and no thread but the caller.
    fn pthread_getaffinity_np(thread: pthread_t, size: usize, mask: *mut u8) -> c_int
        = |real| read(size, mask, &|size, mask| real(thread, size, mask)),
        else error_number(sched_getaffinity(0, size, mask));

    fn pthread_setaffinity_np(thread: pthread_t, size: usize, mask: *mut u8) -> c_int
        = |real| write(size, mask, Some(&of_thread(thread)), &|size, mask| real(thread, size, mask)),
        else error_number(sched_setaffinity(0, size, mask));

    fn pthread_attr_getaffinity_np(attributes: *mut c_void, size: usize, mask: *mut u8) -> c_int
        = |real| read(size, mask, &|size, mask| real(attributes, size, mask)),
        else ENOSYS;

    fn pthread_attr_setaffinity_np(attributes: *mut c_void, size: usize, mask: *mut u8) -> c_int
        = |real| write(size, mask, None, &|size, mask| real(attributes, size, mask)),
        else ENOSYS;

    fn sched_getcpu() -> c_int = |real| {
        let cpu = real();
        usize::try_from(cpu).ok().and_then(fold::id_of_running).map_or(cpu, |id| id as c_int)
    };
}

/// A real function, with its first argument filled in.
type Call<'a> = &'a dyn Fn(usize, *mut u8) -> c_int;

fn error_number(status: c_int) -> c_int {
    if status == 0 { 0 } else { sys::errno() }
}

/// A [`Call`] that reads a task's real mask.
pub fn of_task(id: pid_t) -> impl Fn(usize, *mut u8) -> c_int {
    let call = libc::SYS_sched_getaffinity;
    // SAFETY: a `Call` is given a mask of that size.
    move |size, mask| unsafe {
        libc::syscall(call, c_long::from(id), size, mask, sys::asks_for_the_real(mask)).min(0) as _
    }
}

/// A [`Call`] that reads a thread's real mask.
fn of_thread(thread: pthread_t) -> impl Fn(usize, *mut u8) -> c_int {
    static NEXT: sys::Next = sys::Next::new();
    type Real = unsafe extern "C" fn(pthread_t, usize, *mut u8) -> c_int;
    move |size, mask| {
        // SAFETY: the function has this signature, and a `Call` is given a mask of that size.
        NEXT.get("pthread_getaffinity_np").map_or(ENOSYS, |real| unsafe {
            core::mem::transmute::<usize, Real>(real.get())(thread, size, mask)
        })
    }
}

/// The size and the mask that the caller means.
///
/// Version `GLIBC_2.3.3` of these functions has no size, and takes a `cpu_set_t` in its place. Our
/// symbols have no version, as they must stand in for all the others, so its callers come here too.
/// We know such a caller by its "size", which is larger than any mask and is a mapped address.
fn as_meant(size: usize, mask: *mut u8) -> (usize, *mut u8) {
    const LOWEST_ADDRESS: usize = 0x1_0000;
    let had_that_version = cfg!(any(target_arch = "x86", target_arch = "x86_64"));
    if had_that_version && size >= LOWEST_ADDRESS && (sandbox::is_closed() || sys::is_mapped(size))
    {
        return (size_of::<libc::cpu_set_t>(), size as *mut u8);
    }
    (size, mask)
}

/// Puts ids in place of the real CPUs that `get` reads.
///
/// # Safety
///
/// `mask` must hold `size` bytes, which `get` must fill when it returns 0.
#[inline(never)]
unsafe fn read(size: usize, mask: *mut u8, get: Call) -> c_int {
    let ((size, mask), errno) = (as_meant(size, mask), sys::errno());
    let status = get(size, mask);
    if status == 0 {
        // SAFETY: `get` has just written those bytes.
        show(unsafe { slice::from_raw_parts_mut(mask, size) });
        return 0;
    }
    // A mask that was sized by our count may be too small for the machine's CPUs.
    if (status == EINVAL || status < 0 && sys::errno() == EINVAL)
        && !mask.is_null()
        && size.is_multiple_of(size_of::<c_long>())
        && let Some(fold) = Fold::get().filter(|fold| fold.groups().div_ceil(8) <= size)
        && let Some(real) = whole_mask(get)
        && let Some(ids) = if real.end().div_ceil(8) <= size {
            masks::shown(fold, &real).or(Some(real))
        } else {
            fold.ids_of(&real)
        }
    {
        // SAFETY: the caller vouches for the size.
        ids.copy_to(unsafe { slice::from_raw_parts_mut(mask, size) });
        sys::set_errno(errno);
        return 0;
    }
    status
}

fn whole_mask(get: Call) -> Option<CpuSet> {
    let (_errno, mut real) = (KeepErrno::save(), CpuSet::empty()?);
    let mask = real.as_mask_mut();
    (get(mask.len(), mask.as_mut_ptr()) == 0).then_some(real)
}

/// Puts ids in place of the real CPUs in `mask`.
#[inline(never)]
pub fn show(mask: &mut [u8]) -> Option<()> {
    masks::shown(Fold::get()?, &CpuSet::from_mask(mask)?).map(|ids| ids.copy_to(mask))
}

/// # Safety
///
/// `status` must be the result of a `getcpu` that was given `cpu`.
pub unsafe fn show_running(cpu: *mut c_uint, status: c_int) -> c_int {
    if status == 0
        // SAFETY: the pointer is followed only after the kernel has written there.
        && let Some(cpu) = unsafe { cpu.as_mut() }
        && let Some(id) = fold::id_of_running(*cpu as usize)
    {
        *cpu = id as c_uint;
    }
    status
}

/// Calls `set` with the real CPUs that `mask` stands for. `get` reads the mask that it replaces.
///
/// # Safety
///
/// `mask` must be null or hold `size` bytes.
#[inline(never)]
pub unsafe fn write(size: usize, mask: *mut u8, get: Option<Call>, set: Call) -> c_int {
    let (size, mask) = as_meant(size, mask);
    let Some(fold) = (!mask.is_null()).then(Fold::get).flatten() else { return set(size, mask) };
    // SAFETY: the caller vouches for the size.
    let Some(ids) = CpuSet::from_mask(unsafe { slice::from_raw_parts(mask, size) }) else {
        return set(size, mask);
    };
    let mut real = real_cpus(fold, &ids, get);
    let status = match &mut real {
        None => set(size, mask),
        Some(real) => {
            // The mask is as long as the caller's, or longer only if its CPUs need that, because
            // `pthread_attr_getaffinity_np` and old C libraries look at the whole size.
            let needed = real.end().div_ceil(64) * 8;
            let real = real.as_mask_mut();
            set(needed.max(size).min(real.len()), real.as_mut_ptr())
        }
    };
    if status == 0 {
        masks::note_written(fold, &ids, real.as_ref());
    }
    status
}

/// The CPUs to give the kernel for `ids`. `None` if the program has written real CPUs.
#[inline(never)]
fn real_cpus(fold: Fold, ids: &CpuSet, get: Option<Call>) -> Option<CpuSet> {
    static HAS_USED_REAL_IDS: AtomicBool = AtomicBool::new(false);
    let Some(groups) = fold.cpus_of(ids) else {
        HAS_USED_REAL_IDS.store(true, Relaxed);
        return None;
    };
    // An operator may have pinned the thread to a part of a group. If the program only writes back the
    // ids that it has read, that pin stays. Once it has used real ids, such a pin may be its own.
    let get = get.filter(|_| !HAS_USED_REAL_IDS.load(Relaxed) && !sandbox::is_closed());
    let shows_the_same =
        |real: &CpuSet| fold.ids_of(real).is_some_and(|it| it.words() == ids.words());
    get.and_then(whole_mask).filter(shows_the_same).or(Some(groups))
}
