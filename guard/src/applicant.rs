//! One thread's dealings with the heap guard.
//!
//! The guard says whether the container has room. After its first no, it lets the thread use half
//! of the reserve, which is meant for a handler. Three things that it cannot know are decided here:
//!
//! - **Who is to blame.** The room is gone for every process at once, and most of them are only
//!   reusing memory that they have. So a thread is spared the refusal, and lives on the handler's
//!   room, for as long as its process hardly grows or it has itself taken next to nothing.
//! - **What is a retry.** Runtimes answer a refusal by collecting and asking again, or by turning
//!   from `mmap` to `malloc`. That must not succeed on the handler's room, or the program would use
//!   it up before it has seen any error. A thread that can do without its arenas, as Python's can,
//!   gets none while memory is short: other threads would fill them, and a few are all that room.
//! - **Where a refusal can be handled.** A runtime maps its smallest pieces of heap under a lock, and
//!   allocates a header for each. Ruby spins or exits if either fails. So the refusal of such a piece
//!   waits for the thread's next request after those two.

use crate::request::Request;
use crate::{message, sys};
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use oslimits::heap_guard::{self, HeapGuard, RESERVE};

/// What a thread pays ahead, so that most calls only subtract from it.
pub const CREDIT: usize = 4 << 10;
/// Without a limit, a thread looks for one again after this much.
const CREDIT_WITHOUT_LIMIT: usize = 1 << 20;
/// How much a process may grow unnoticed: the kernel charges memory in batches of this size.
pub const GRACE: usize = 256 << 10;
/// What a thread may take, or grow by, after others have used that. The handler's room has 64 of these.
const OWN_GRACE: usize = heap_guard::LARGE_BLOCK;
/// No process that is smaller than this is to blame, so a shell and its commands still run.
const SMALL_PROCESS: u64 = 2 << 20;
/// Before a retry, a collector allocates stacks and tables. A handler begins with smaller things.
const OF_A_COLLECTOR: usize = 1 << 10;
/// A thread that goes on after so many refused arenas surely does not need them.
const MEASURED_ARENAS: u32 = 16;

/// What the process may still take before it first looks for a limit. Most commands never do.
static AT_START: AtomicUsize = AtomicUsize::new(GRACE);
/// The size beyond which the process is to blame, or 0 until memory is short.
static BLAMELESS_SIZE: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Usual,
    /// Memory is short. The thread is refused once its process has outgrown `most`, and it has itself
    /// `taken` more than [`OWN_GRACE`].
    Spared {
        most: u64,
        taken: usize,
    },
    /// A block of this size was refused, and may be asked for again.
    RefusedBlock(usize),
    /// The same for a mapping.
    RefusedMapping(usize),
    /// After that it has called `malloc`, as a handler would, or in the mapping's place.
    TurnedToMalloc(usize),
    /// It has been refused, has allocated this much since, and memory is still short.
    Handling(usize),
}

pub struct Applicant {
    /// Made at the first request under a limit.
    guard: Option<HeapGuard>,
    standing: Standing,
    /// Memory is short, and its last request was for a small mapping.
    awaits_header: bool,
    /// Memory is short, and it uses `malloc` in place of mappings of this size. It has asked for so many since.
    optional_arena: Option<(usize, u32)>,
}

/// Whether the process is still so small that `bytes` more need no look at the limit.
pub fn is_starting(bytes: usize) -> bool {
    bytes.saturating_add(CREDIT) <= AT_START.load(Relaxed)
}

fn is_paid_by_start(bytes: usize) -> bool {
    AT_START.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
}

/// How large the process may get before a thread that now finds memory short is to blame. The
/// process has one [`GRACE`], or many threads would use up the handler's room with theirs.
fn size_and_grace() -> u64 {
    let size = sys::anonymous_size().unwrap_or(0);
    let with_grace = SMALL_PROCESS.max(size + GRACE as u64);
    let earlier = BLAMELESS_SIZE.compare_exchange(0, with_grace, Relaxed, Relaxed).err();
    earlier.unwrap_or(with_grace).max(size + OWN_GRACE as u64)
}

fn forget_blame() {
    // Most calls need not write to what all threads share.
    if BLAMELESS_SIZE.load(Relaxed) != 0 {
        BLAMELESS_SIZE.store(0, Relaxed);
    }
}

impl Applicant {
    pub const NEW: Self =
        Self { guard: None, standing: Standing::Usual, awaits_header: false, optional_arena: None };

    /// Whether the request is for an arena that the thread is to do without.
    pub fn must_do_without(&mut self, request: &Request) -> bool {
        let (Some((size, times)), &Request::Mapping(bytes @ GRACE..)) =
            (&mut self.optional_arena, request)
        else {
            return false;
        };
        *times = times.wrapping_add(1);
        // Python asks before each object, so the room is measured ever more rarely. Its calls of
        // `malloc` also show when there is room again.
        let measures = *times < MEASURED_ARENAS || times.is_power_of_two();
        // With room for less than two, it might be let through only to be refused.
        bytes == *size && (!measures || heap_guard::room() / 2 < bytes as i64)
    }

    /// If the request is admitted, what the thread may allocate before it asks again.
    pub fn ask(&mut self, request: &Request) -> Option<usize> {
        let with_credit = request.bytes().saturating_add(CREDIT);
        let has_budget =
            |guard: &mut HeapGuard| request.is_charge() && guard.try_charge(with_credit);
        if self.standing == Standing::Usual
            && (self.guard.as_mut().is_some_and(has_budget) || is_paid_by_start(with_credit))
        {
            return Some(CREDIT);
        }
        if oslimits::memory_limit().is_none() {
            return Some(CREDIT_WITHOUT_LIMIT);
        }
        let awaited_header = core::mem::take(&mut self.awaits_header);
        if awaited_header && matches!(request, Request::Bytes(..CREDIT)) {
            return Some(0);
        }
        let is_piece = matches!(request, Request::Mapping(..GRACE));
        if !self.decide(request) {
            // A program that maps piece after piece would otherwise never be refused.
            if !is_piece || awaited_header {
                message::explain_first_refusal(request.bytes());
                return None;
            }
            self.standing = Standing::Spared { most: 0, taken: usize::MAX };
        }
        self.awaits_header = is_piece && self.standing != Standing::Usual;
        Some(match self.standing {
            _ if self.awaits_header || !request.is_charge() => 0,
            // The very next request decides.
            Standing::RefusedBlock(_) | Standing::RefusedMapping(_) => 0,
            Standing::Usual
            | Standing::Spared { .. }
            | Standing::TurnedToMalloc(_)
            | Standing::Handling(_) => CREDIT,
        })
    }

    /// Asks the guard, and sets the standing for the next request.
    fn decide(&mut self, request: &Request) -> bool {
        let guard = self.guard.get_or_insert_with(|| {
            sys::thread::release_at_exit();
            HeapGuard::for_container()
        });
        let bytes = request.bytes();
        let more_than = |taken: usize| taken.saturating_add(bytes).saturating_add(CREDIT);
        let is_spared = |most, taken| {
            more_than(taken) <= OWN_GRACE
                || sys::anonymous_size().is_some_and(|it| it.saturating_add(bytes as u64) <= most)
        };
        let newly_spared = || Standing::Spared { most: size_and_grace(), taken: 0 };
        let ask = |guard: &mut HeapGuard| request.is_admitted(guard);
        // A new guard keeps the whole reserve.
        let ask_anew = |guard: &mut HeapGuard| {
            *guard = HeapGuard::for_container();
            ask(guard)
        };
        let refused = match request.is_of_allocator() {
            // For this thread, `malloc` was the retry.
            true if self.optional_arena.is_some() => Standing::Handling(0),
            true => Standing::RefusedBlock(bytes),
            false => Standing::RefusedMapping(bytes),
        };
        let then =
            |standing, is_admitted| (is_admitted, if is_admitted { standing } else { refused });

        let (is_admitted, standing) = match self.standing {
            Standing::Usual if ask(guard) => {
                forget_blame();
                return true;
            }
            Standing::Usual => {
                let (most, taken) = (size_and_grace(), more_than(0));
                then(Standing::Spared { most, taken }, is_spared(most, 0) && ask(guard))
            }
            Standing::Spared { most, taken } if is_spared(most, taken) => {
                then(Standing::Spared { most, taken: more_than(taken) }, ask(guard))
            }
            Standing::Spared { .. } => then(Standing::Usual, ask_anew(guard)),
            Standing::RefusedBlock(_) | Standing::RefusedMapping(_) if self.standing == refused => {
                (ask_anew(guard), Standing::Handling(0))
            }
            Standing::RefusedBlock(_) if bytes >= OF_A_COLLECTOR => then(self.standing, ask(guard)),
            Standing::RefusedMapping(before) | Standing::TurnedToMalloc(before)
                if request.is_of_allocator() =>
            {
                then(Standing::TurnedToMalloc(before), ask(guard))
            }
            Standing::TurnedToMalloc(before) if before == bytes => {
                self.optional_arena = Some((bytes, 0));
                (ask_anew(guard), newly_spared())
            }
            Standing::RefusedBlock(_)
            | Standing::RefusedMapping(_)
            | Standing::TurnedToMalloc(_) => then(Standing::Handling(0), ask(guard)),
            Standing::Handling(taken @ ..RESERVE) => {
                then(Standing::Handling(more_than(taken)), ask(guard))
            }
            // It is back at work, in freed memory that the allocator could not return.
            Standing::Handling(_) => {
                forget_blame();
                then(newly_spared(), ask(guard))
            }
        };
        self.standing = standing;
        if !guard.has_handlers_room() {
            (self.standing, self.optional_arena) = (Standing::Usual, None);
            forget_blame();
        }
        is_admitted
    }
}
