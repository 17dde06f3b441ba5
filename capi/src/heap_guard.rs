//! The heap guard

use crate::boundary::{Growable, decode, read_struct, shared_size, write_struct};
use crate::status::*;
use core::ffi::c_void;
use core::ops::Range;
use core::ptr::null_mut;
use oslimits::heap_guard::{self, HeapGuard, Vm};
use oslimits::internal::sanitizers::mark_arguments;

/// Which limit a heap guard enforces.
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
/// oslimits_heap_guard_charge() or, if its address is known, with oslimits_heap_guard_add_block().
///
/// A guard is not atomic. Either give each thread its own, or charge whole allocation buffers to
/// one guard, under the lock that hands out those buffers. In container mode, all guards of a
/// process share one figure, the room: the memory that can still be used, less what was granted and
/// is not yet written. A guard then refuses a request only if it would leave less room than a
/// reserve of 8 MiB. Copy a guard only before its first charge, or after
/// oslimits_heap_guard_release().
///
/// The callbacks must return: no longjmp and no exception. The guard admits anything that they
/// allocate.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_heap_guard {
    /// sizeof(oslimits_heap_guard).
    pub size: usize,
    /// Private: the bytes that may still be charged without measuring.
    pub budget: usize,
    /// Private.
    pub state: [u64; 8],
    /// In cap mode, how many bytes the heap may grow by. 0 means no cap, and nothing is checked.
    pub cap: u64,
    /// An oslimits_heap_guard_mode.
    pub mode: i32,
    /// Not 0 if the VM answers a refusal by collecting and asking once more, as Lua does.
    /// Only the second refusal in a row is then final.
    pub retries: i32,
    /// Passed to the callbacks.
    pub vm: *mut c_void,
    /// Returns the bytes that the heap holds now, including uncollected garbage. It is required if
    /// there is a cap. If the VM cannot tell at the moment, it returns UINT64_MAX. The guard then
    /// asks again at each charge, and refuses once the charges made since the last real answer
    /// exceed the cap.
    pub live_heap: Option<unsafe extern "C" fn(vm: *mut c_void) -> u64>,
    /// Collects garbage and, in container mode, returns freed memory to the kernel. It may be NULL.
    /// Cap mode then calls `live_heap` only when the charges have used up what was left of the cap.
    pub collect: Option<unsafe extern "C" fn(vm: *mut c_void)>,
    /// The guard sets it. While it is 0, oslimits_heap_guard_collect_if_due() need not be called.
    ///
    /// Since 0.3.0.
    pub may_be_due: usize,
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers and nullable pointers.
unsafe impl Growable for oslimits_heap_guard {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, collect) + size_of::<usize>();
}

/// A copy of the caller's struct, whose callbacks may be called with its `vm`.
struct Callbacks(oslimits_heap_guard);

impl Vm for Callbacks {
    fn live_heap(&mut self) -> Option<u64> {
        mark_arguments(1);
        // SAFETY: whoever set the callback vouches for it.
        Some(unsafe { self.0.live_heap?(self.0.vm) }).filter(|&bytes| bytes != u64::MAX)
    }

    fn collect(&mut self) {
        if let Some(collect) = self.0.collect {
            mark_arguments(1);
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

/// Runs `change` on a copy of the guard, and stores the result. Meanwhile the caller's guard admits
/// everything, because the callbacks may allocate and so call it again.
///
/// # Safety
///
/// `theirs` is null, or as large as it says and writable.
unsafe fn update<T>(
    theirs: *mut oslimits_heap_guard,
    mut change: impl FnMut(&mut HeapGuard, &mut Callbacks) -> T,
) -> Outcome<T> {
    let mut outcome = None;
    // SAFETY: by this function's contract.
    unsafe { with_copy(theirs, &mut |guard, vm| outcome = Some(change(guard, vm))) }?;
    outcome.ok_or(OSLIMITS_ERROR_BAD_VALUE)
}

/// The part of [`update`] that is not generic, so that the library has one copy of it.
#[inline(never)]
unsafe fn with_copy(
    theirs: *mut oslimits_heap_guard,
    change: &mut dyn FnMut(&mut HeapGuard, &mut Callbacks),
) -> Outcome {
    // SAFETY: by the contract of `update`. No reference to it lives across a callback.
    unsafe {
        let store = |guard: HeapGuard| {
            let may_be_due = guard.may_be_due().into();
            // It must not be dropped, which would release the budget that the words still hold.
            let (budget, state) = core::mem::ManuallyDrop::new(guard).to_words();
            let rest = read_struct(theirs)?;
            write_struct(theirs, &oslimits_heap_guard { budget, state, may_be_due, ..rest })
        };
        let mut vm = Callbacks(read_struct(theirs)?);
        let mut guard = HeapGuard::from_words(vm.0.budget, vm.0.state);
        store(HeapGuard::default())?;
        change(&mut guard, &mut vm);
        store(guard)
    }
}

/// Starts the guard, or starts it afresh after `mode` or `cap` has changed. In cap mode, what
/// `live_heap` returns now is the baseline, which does not count against the cap.
///
/// Returns OSLIMITS_ERROR_NULL_POINTER if there is a cap but no `live_heap`, and
/// OSLIMITS_ERROR_BAD_VALUE if `mode` is outside its enum.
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

// The header defines the next two inline. Their symbols are for callers that use `dlsym`.

/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_try_charge(
    guard: *mut oslimits_heap_guard,
    bytes: usize,
) -> bool {
    // This skips `update`, as it runs for each allocation and makes no callback.
    // SAFETY: the pointer is null or as the header describes it, and every valid size has the budget.
    let Ok(budget) = (unsafe { shared_size(guard).map(|_| &mut (*guard).budget) }) else {
        return true;
    };
    budget.checked_sub(bytes).map(|left| *budget = left).is_some()
}

/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_charge(
    guard: *mut oslimits_heap_guard,
    bytes: usize,
) -> bool {
    // SAFETY: the pointer is null or as the header describes it.
    unsafe {
        oslimits_heap_guard_try_charge(guard, bytes) || oslimits_heap_guard_check(guard, bytes)
    }
}

/// The slow path of oslimits_heap_guard_charge(). It measures the memory that is left. If `bytes`
/// do not fit, it calls `collect` and measures again. Returns false to refuse.
///
/// In container mode, it skips the first measurement if a recent one showed ample room. It always
/// measures if `bytes` is 0 or fits in the guard's budget. It assumes that the allocation needs new
/// pages. Other checks see those only once they are written.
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

/// Gives the guard's unspent budget back for other guards to use, and returns its size in bytes.
/// Call it when a thread ends or starts to idle. The guard stays usable. Budgets come from a shared
/// pool of 2 MiB, and while that is empty each guard must check after every 2 KiB.
///
/// It cannot fail: the result is 0 for a guard that is NULL or not in container mode.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_release(guard: *mut oslimits_heap_guard) -> usize {
    // SAFETY: the pointer is null or as the header describes it.
    unsafe { update(guard, |guard, _| guard.release()) }.unwrap_or(0)
}

/// From this size up, oslimits_heap_guard_add_block() keeps track of a block's pages. For a smaller
/// block it is the same as oslimits_heap_guard_charge(), which is inline.
///
/// Since 0.2.0.
pub const OSLIMITS_LARGE_BLOCK: usize = 65536;
const _: () = assert!(OSLIMITS_LARGE_BLOCK == heap_guard::LARGE_BLOCK);

/// For an allocator: charges a block that it has obtained and not yet handed out. Returns false to
/// refuse, and the allocator should then free the block. `collect` must not free or move it.
///
/// In container mode, a block of OSLIMITS_LARGE_BLOCK bytes or more needs room only for its
/// unwritten pages. Every guard counts those pages as used until they are written or the block is
/// passed to oslimits_heap_guard_remove_block(). The guard neither reads nor writes them.
///
/// It cannot fail: a guard that is NULL or was never started admits everything, and a NULL `address`
/// is admitted too.
///
/// Since 0.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_add_block(
    guard: *mut oslimits_heap_guard,
    address: *mut c_void,
    bytes: usize,
) -> bool {
    if address.is_null() {
        return true;
    }
    // SAFETY: the pointer to the guard is as the header describes it.
    unsafe { update(guard, |guard, vm| guard.add_block_at(address.addr(), bytes, vm).is_ok()) }
        .unwrap_or(true)
}

/// For an allocator: guards realloc() of a block of `old_bytes`, which may be NULL. Only the added
/// bytes are charged, and shrinking is never refused. If they fit, it returns `resize(address,
/// bytes)`, so `resize` can be realloc itself. It returns NULL to refuse, and the block then stays
/// as it was. `collect` must not free or move the block. To free a block, use
/// oslimits_heap_guard_remove_block() and not a `bytes` of 0.
///
/// The resized block is counted as after oslimits_heap_guard_add_block(). If `resize` copies the
/// block, the guard does not count the moment in which both copies exist.
///
/// A guard that is NULL or was never started admits everything. The result is NULL if `resize` is.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_resize_block(
    guard: *mut oslimits_heap_guard,
    address: *mut c_void,
    old_bytes: usize,
    bytes: usize,
    resize: Option<unsafe extern "C" fn(address: *mut c_void, bytes: usize) -> *mut c_void>,
) -> *mut c_void {
    let Some(resize) = resize else { return null_mut() };
    let old = range(address, if address.is_null() { 0 } else { old_bytes });
    let mut resized = None;
    // SAFETY: the pointers are as the header describes them, and whoever passed `resize` vouches for it.
    unsafe {
        let call = || {
            mark_arguments(2);
            resize(address, bytes)
        };
        let mut resize = || *resized.get_or_insert_with(call);
        let outcome = update(guard, |guard, vm| {
            // With a size of 0, `realloc` frees the block and returns null.
            let moved = || Some(resize().addr()).filter(|&moved| moved != 0 || bytes == 0);
            guard.resize_block(old.clone(), bytes, vm, moved)
        });
        match outcome {
            Ok(Ok(_)) => resize(),
            Ok(Err(_)) => null_mut(),
            Err(_) => {
                heap_guard::remove_block(old);
                resize()
            }
        }
    }
}

/// Stops counting a block that was passed to oslimits_heap_guard_add_block(). Call it before the
/// allocator can reuse, move or unmap the block. Any thread may call it. It does nothing for a
/// block smaller than OSLIMITS_LARGE_BLOCK.
///
/// Since 0.2.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_heap_guard_remove_block(address: *const c_void, bytes: usize) {
    heap_guard::remove_block(range(address, bytes));
}

/// Like oslimits_heap_guard_check(), for pages that are committed now and written later, if ever.
/// In container mode, every guard counts them as used until they are written or passed to
/// oslimits_heap_guard_uncommit(). They must be mapped, but a reservation is enough. The guard
/// neither reads nor writes them.
///
/// If `guard` is NULL, the call records the pages without checking for room, and returns true. Any
/// thread may call it that way.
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

/// Stops counting pages that were passed to oslimits_heap_guard_commit(). The range may cover part
/// of one commit, several commits, or none. Any thread may call it.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_heap_guard_uncommit(address: *const c_void, bytes: usize) {
    heap_guard::uncommit(range(address, bytes));
}

/// How many bytes a guard in container mode would admit now: the room, less the reserve. The room
/// is the headroom (see oslimits_memory_headroom()) with all memory that the kernel may be able to
/// free, less the unwritten pages of commits and large blocks. The result is negative if the room
/// is below the reserve, as after a limit was lowered. It is not cached.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_heap_guard_room() -> i64 {
    heap_guard::room()
}

/// For a VM that cannot collect garbage inside its allocator: call it wherever the VM can collect,
/// if the guard's `may_be_due` is not 0. In container mode, a collection is due after a refusal,
/// and when the guard would admit only a quarter of what it would after the last collection. It
/// then calls `collector(vm)`.
///
/// `collect` should return freed memory to the kernel. It is called first, and if it frees enough,
/// `collector` is not called. Otherwise it is called again after `collector`.
///
/// It cannot fail: it does nothing if `collector` or the guard is NULL, or outside container mode.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_collect_if_due(
    guard: *mut oslimits_heap_guard,
    collector: Option<unsafe extern "C" fn(vm: *mut c_void)>,
) {
    let Some(collector) = collector else { return };
    let collector = |vm: &mut Callbacks| {
        mark_arguments(1);
        // SAFETY: whoever passed `collector` vouches for it.
        unsafe { collector(vm.0.vm) }
    };
    // SAFETY: the pointer is null or as the header describes it.
    let _ = unsafe { update(guard, |guard, vm| guard.collect_if_due(vm, collector)) };
}

/// Half of the bytes that the guard would still admit. A VM can raise the threshold of its next
/// collection, or grow a buffer, by at most that much. Its steps then get smaller as the limit
/// nears.
///
/// In container mode it reads the kernel only if the last reading is too old or too rough. In cap
/// mode it calls `live_heap`.
///
/// It cannot fail: the result is SIZE_MAX for a guard that is NULL, has no cap or was never started.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_heap_guard_collect_after(
    guard: *mut oslimits_heap_guard,
) -> usize {
    // SAFETY: the pointer is null or as the header describes it.
    unsafe { update(guard, |guard, vm| guard.collect_after(vm)) }.unwrap_or(usize::MAX)
}

fn range(address: *const c_void, bytes: usize) -> Range<usize> {
    address.addr()..address.addr().saturating_add(bytes)
}
