use crate::boundary::{Growable, decode, read_struct, write_struct};
use crate::status::*;
use core::ffi::c_void;
use core::num::NonZeroUsize;
use core::ops::Range;
use oslimits::heap_guard::{self, HeapGuard, Vm};

/// What a heap guard keeps to.
#[repr(C)]
pub enum oslimits_heap_guard_mode {
    /// The heap may grow by `cap` bytes, as with -Xmx.
    OSLIMITS_HEAP_GUARD_CAP = 0,
    /// Refuse shortly before the kernel would kill or stall the process.
    OSLIMITS_HEAP_GUARD_CONTAINER = 1,
}

/// Turns running out of memory into an error that a VM can throw. Each VM owns one.
///
/// Zero it, set `size` and the members that the mode needs, and call oslimits_heap_guard_start()
/// after boot. Until then it admits everything. Charge each allocation with
/// oslimits_heap_guard_charge().
///
/// It is not atomic. Threads either have one each, or charge whole allocation buffers to one
/// guard under the lock that hands those out. In container mode all guards draw on one account,
/// which knows each by its address: move or copy a guard only before its first charge, or after
/// oslimits_heap_guard_release().
///
/// The callbacks must return: no longjmp and no exception. What they allocate is admitted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_heap_guard {
    /// sizeof(oslimits_heap_guard).
    pub size: usize,
    /// Private: what may still be charged without measuring.
    pub budget: usize,
    /// Private.
    pub state: [u64; 8],
    /// In cap mode, how many bytes the heap may grow by. 0 is no cap, and nothing is checked.
    pub cap: u64,
    /// An oslimits_heap_guard_mode.
    pub mode: i32,
    /// Not 0 if the VM answers a refusal by collecting and asking once more, as Lua does.
    /// Only the second refusal in a row is then final.
    pub retries: i32,
    /// Passed to the callbacks.
    pub vm: *mut c_void,
    /// The bytes that the heap holds now, uncollected garbage included. A cap needs it. If the VM
    /// cannot tell just now it returns UINT64_MAX, and the guard asks again at each charge. It
    /// refuses once those charges alone exceed the cap.
    pub live_heap: Option<unsafe extern "C" fn(vm: *mut c_void) -> u64>,
    /// Collects garbage and, in container mode, returns freed memory to the kernel. If it is NULL,
    /// cap mode measures only once the charges have passed the cap.
    pub collect: Option<unsafe extern "C" fn(vm: *mut c_void)>,
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers and nullable pointers.
unsafe impl Growable for oslimits_heap_guard {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, collect) + size_of::<usize>();
}

/// A copy of the caller's struct, whose callbacks may be called with its `vm`.
struct Callbacks(oslimits_heap_guard);

impl Vm for Callbacks {
    fn live_heap(&mut self) -> Option<u64> {
        // SAFETY: whoever set the callback vouches for it.
        Some(unsafe { self.0.live_heap?(self.0.vm) }).filter(|&bytes| bytes != u64::MAX)
    }

    fn collect(&mut self) {
        if let Some(collect) = self.0.collect {
            // SAFETY: whoever set the callback vouches for it.
            unsafe { collect(self.0.vm) }
        }
    }

    fn can_collect(&self) -> bool {
        self.0.collect.is_some()
    }

    fn retries(&self) -> bool {
        self.0.retries != 0
    }
}

/// Has `change` work on a copy of the guard, and leaves one that admits everything in its place
/// meanwhile: the callbacks may allocate, and so come back here.
///
/// # Safety
///
/// `theirs` is null, or as large as it says and writable.
unsafe fn update<T>(
    theirs: *mut oslimits_heap_guard,
    change: impl FnOnce(&mut HeapGuard, &mut Callbacks) -> T,
) -> Outcome<T> {
    // SAFETY: by this function's contract. No reference to it lives across a callback.
    unsafe {
        let store = |guard: HeapGuard| {
            // The guard lives on in the words.
            let (budget, state) = core::mem::ManuallyDrop::new(guard).to_words();
            write_struct(theirs, &oslimits_heap_guard { budget, state, ..read_struct(theirs)? })
        };
        let mut vm = Callbacks(read_struct(theirs)?);
        let address = NonZeroUsize::new(theirs.addr()).ok_or(OSLIMITS_ERROR_NULL_POINTER)?;
        let mut guard = HeapGuard::from_words_at(address, vm.0.budget, vm.0.state);
        store(HeapGuard::default())?;
        let outcome = change(&mut guard, &mut vm);
        store(guard).map(|()| outcome)
    }
}

/// Starts the guard, or starts it afresh after `mode` or `cap` has changed. In cap mode, what
/// `live_heap` returns now is the baseline, which does not count against the cap.
///
/// A cap without `live_heap` is OSLIMITS_ERROR_NULL_POINTER, and a mode outside its enum is
/// OSLIMITS_ERROR_BAD_VALUE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_start(
    guard: *mut oslimits_heap_guard,
) -> oslimits_status {
    // SAFETY: the pointer is null or as the header describes it.
    status_of(|| unsafe {
        update(guard, |guard, vm| {
            let has_cap_mode = decode(&[true, false], vm.0.mode)?;
            *guard = match vm.0.cap {
                _ if !has_cap_mode => HeapGuard::for_container(),
                1.. if vm.0.live_heap.is_none() => return Err(OSLIMITS_ERROR_NULL_POINTER),
                cap => HeapGuard::with_cap(cap, vm),
            };
            Ok(())
        })?
    })
}

/// The rest of oslimits_heap_guard_charge(): measures, and if there is no room for `bytes`,
/// calls `collect` and measures again. Returns false to refuse. In container mode, a recent
/// measurement with ample room stands in for the first, unless `bytes` is 0 or within the budget.
/// Where slab holds the room, the kernel is made to reclaim that before `collect` is called.
///
/// It cannot fail: a guard that is NULL or was never started admits everything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_check(
    guard: *mut oslimits_heap_guard,
    bytes: usize,
) -> bool {
    // SAFETY: the pointer is null or as the header describes it.
    unsafe { update(guard, |guard, vm| guard.check(bytes, vm).is_ok()) }.unwrap_or(true)
}

/// Gives the guard's unspent budget back to the process, and returns it. Call it when a thread ends
/// or starts to idle, once what it charged has been touched or freed. The guard stays usable.
///
/// It cannot fail: the result is 0 for a guard that is NULL or not in container mode.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_release(guard: *mut oslimits_heap_guard) -> usize {
    // SAFETY: the pointer is null or as the header describes it.
    unsafe { update(guard, |guard, _| guard.release()) }.unwrap_or(0)
}

/// Like oslimits_heap_guard_check(), for pages that are committed now and touched later. In
/// container mode, those that are not resident then count as taken, for every guard, until they are
/// touched or passed to oslimits_heap_guard_uncommit(). They must be mapped, if only as a
/// reservation, and are never read.
///
/// With a `guard` of NULL they are recorded whether there is room or not. That makes no system
/// call, and any thread may do it.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_commit(
    guard: *mut oslimits_heap_guard,
    address: *const c_void,
    bytes: usize,
) -> bool {
    if guard.is_null() {
        heap_guard::commit(range(address, bytes));
        return true;
    }
    // SAFETY: the pointer to the guard is as the header describes it.
    unsafe { update(guard, |guard, vm| guard.commit(range(address, bytes), vm).is_ok()) }
        .unwrap_or(true)
}

/// Ends the promise of oslimits_heap_guard_commit() for these pages. They may be part of one commit
/// or of several, or of none. Any thread may call it.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_heap_guard_uncommit(address: *const c_void, bytes: usize) {
    heap_guard::uncommit(range(address, bytes));
}

/// What a guard in container mode would admit now: the headroom, less the reserve and all that is
/// promised and untouched. It is negative if more is promised than is left, as after a limit was
/// lowered. It is not cached. It counts slab that looks reclaimable, which is safe for several
/// threads to take only after a check has had it reclaimed.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_heap_guard_room() -> i64 {
    heap_guard::room()
}

fn range(address: *const c_void, bytes: usize) -> Range<usize> {
    address.addr()..address.addr().saturating_add(bytes)
}
