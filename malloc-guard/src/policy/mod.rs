//! Whether to refuse a request that does not fit, as pure functions.
//!
//! A refusal is of use only if the program can handle it, and it must never keep alive a program that
//! cannot work. So:
//!
//! - **A refusal halves the thread's floor,** which opens a part of the reserve to the error's handler. A
//!   large request never gets that part, as one would take it all.
//! - **A retry meets the old floor.** Runtimes answer a refusal by collecting and asking again, or by
//!   turning from `mmap` to `malloc`. If that passed, the program would use up the handler's part before
//!   it has seen any error.
//! - **The guard gives way** to a thread that has used up its halvings, and to a process that has been
//!   refused many times without freeing much. The program then ends as it would have without us.

use oslimits::ledger::Shortage;
use oslimits::ledger::rule::{BATCH, Floor, HANDLER_RESERVE, RESERVE, SHORT, THREADS};

/// The largest request that may use the handler's part of the reserve. Eight of them fit in it.
pub const MODEST: u64 = HANDLER_RESERVE / 8;
/// A floor is the reserve, then a half and a quarter of it. A lower one would not cover what other
/// threads may take between their checks.
const MOST_HALVINGS: u8 = 3;
/// The guard gives way to a process after this many refusals: one for each thread that the reserve covers.
const MOST_REFUSALS: u64 = THREADS;
/// A process has recovered once it has freed this part of the limit. A server that leaks frees a little
/// after each error too, and must still be given way to.
const RECOVERY: u64 = 8;
/// After a refusal, a request below this size is for an object: the handler's, or one that found no arena.
/// A larger one may be for a collector's stack or table, and then the retry is still to come.
const TINY: u64 = 1 << 10;
/// The most that an array or a hash table grows by at once. They double, or grow by a little more.
const GROWTH: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From the allocator.
    Block,
    /// From the kernel.
    Mapping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ask {
    pub kind: Kind,
    pub bytes: u64,
}

/// What the thread's last requests mean for its next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
enum Last {
    #[default]
    Nothing,
    /// It mapped a small piece of a heap. A runtime does that under a lock, allocates a header for the
    /// piece, and cannot recover if either fails. So a refusal waits for the request after those two.
    Piece,
    /// A block of this size was refused, under a floor with so many halvings.
    NoBlock(u64, u8),
    /// A mapping was refused while memory was short.
    NoArena(Arena),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Arena {
    bytes: u64,
    /// The floor's halvings before the refusal. A retry must meet that floor.
    halvings: u8,
    awaits_retry: bool,
    /// The thread has since called `malloc`, as Python does for each object that finds no arena.
    has_turned: bool,
    /// It has since returned memory to the kernel.
    has_released: bool,
}

/// What is kept for each thread. All zeros are the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub floor: Floor,
    last: Last,
}

/// What is kept for the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The refusals for full memory since it last recovered, without retries.
    pub refusals: u64,
    /// The room that would show that it has recovered.
    pub recovered_at: u64,
    /// The largest request that has fitted.
    pub largest: u64,
}

impl Record {
    /// Whether a process that has been refused would count as recovered with this much room.
    pub fn would_recover(&self, room: i64) -> bool {
        self.refusals > 0 && room >= self.recovered_at.cast_signed()
    }
}

/// How a request is to be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub check: Check,
    /// The size that must fit, which may be that of an earlier request.
    pub bytes: u64,
    /// The halvings of the floor that it must leave.
    halvings: u8,
    is_retry: bool,
}

/// When the ledger is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Never,
    /// Only if the thread's credit does not pay for it.
    WithoutCredit,
    Always,
    /// While the last reading is fresh, it is refused again without a new one.
    IfReadingIsOld,
}

impl Plan {
    /// What the request must leave.
    pub fn floor(&self) -> u64 {
        if self.bytes > MODEST {
            RESERVE
        } else {
            Floor { halvings: self.halvings, granted: 0 }.bytes()
        }
    }

    /// Whether the request passes even if it does not fit.
    pub fn is_given_way(&self, record: &Record) -> bool {
        self.halvings >= MOST_HALVINGS || record.refusals >= MOST_REFUSALS
    }
}

/// What a check found.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub room: i64,
    /// `None` if the request fits.
    pub shortage: Option<Shortage>,
    /// Whether the thread is known to have grown. Far from the limit, what it frees is not counted.
    pub has_grown: bool,
}

impl Standing {
    /// Plans a request, and notes it.
    pub fn plan(&mut self, ask: Ask) -> Plan {
        let is_piece = ask.kind == Kind::Mapping && ask.bytes < BATCH;
        let is_tiny = ask.kind == Kind::Block && ask.bytes < TINY;
        let (is_block, halvings) = (ask.kind == Kind::Block, self.floor.halvings);
        let usual =
            Plan { check: Check::WithoutCredit, bytes: ask.bytes, halvings, is_retry: false };
        let (plan, last) = match self.last {
            Last::NoBlock(bytes, halvings) if is_block && ask.bytes == bytes => {
                (Plan { check: Check::Always, halvings, is_retry: true, ..usual }, Last::Nothing)
            }
            Last::NoArena(arena) if is_block => {
                let Arena { bytes, halvings, awaits_retry, .. } = arena;
                // A thread that needs only a few objects gets them on its credit.
                let in_its_place = Plan { bytes, halvings, is_retry: true, ..usual };
                let last = Last::NoArena(Arena { has_turned: true, ..arena });
                (if awaits_retry && is_tiny { in_its_place } else { usual }, last)
            }
            Last::NoArena(arena)
                if ask.bytes == arena.bytes && (arena.awaits_retry || arena.has_turned) =>
            {
                let check = if arena.has_turned && !arena.has_released {
                    Check::IfReadingIsOld
                } else {
                    Check::Always
                };
                let halvings = if arena.awaits_retry { arena.halvings } else { halvings };
                let last = Last::NoArena(Arena { has_turned: false, ..arena });
                (Plan { check, halvings, is_retry: !arena.has_turned, ..usual }, last)
            }
            // A program that maps piece after piece would otherwise never be refused.
            Last::Piece if is_piece => (usual, Last::Piece),
            _ if is_piece => (Plan { check: Check::Never, ..usual }, Last::Piece),
            Last::Piece if is_tiny => (Plan { check: Check::Never, ..usual }, Last::Nothing),
            Last::NoBlock(..) if !is_tiny => (usual, self.last),
            Last::Nothing | Last::Piece | Last::NoBlock(..) | Last::NoArena(_) => {
                (usual, Last::Nothing)
            }
        };
        self.last = last;
        Plan { halvings: plan.halvings.min(halvings), ..plan }
    }

    /// The thread has returned memory to the kernel, so the next refusal needs a new reading.
    pub fn note_release(&mut self) {
        if let Last::NoArena(arena) = &mut self.last {
            arena.has_released = true;
        }
    }

    /// Whether a request that has been checked is admitted. It also notes the outcome.
    pub fn admits(&mut self, record: &mut Record, ask: Ask, plan: Plan, finding: Finding) -> bool {
        let Finding { room, shortage, has_grown } = finding;
        if record.would_recover(room) {
            record.refusals = 0;
        }
        self.floor = self.floor.after_check(0, room);
        let plan = Plan { halvings: plan.halvings.min(self.floor.halvings), ..plan };
        if let Last::NoArena(arena) = &mut self.last {
            arena.awaits_retry &= !plan.is_retry;
        }
        let Some(shortage) = shortage else {
            record.largest = record.largest.max(ask.bytes);
            // If a retry fits, the program has seen no error, so the old floor comes back.
            self.floor.halvings = plan.halvings;
            return true;
        };
        let is_short = room < SHORT;
        if plan.is_given_way(record) {
            // Keep the floor lowered, as only then is the allocator trimmed now and then, which shows a recovery.
            self.floor.halvings = self.floor.halvings.max(is_short.into());
            return true;
        }
        if !has_grown || plan.is_retry {
            return !has_grown;
        }

        if is_short || !is_oversized(ask.bytes, record.largest, &shortage) {
            record.refusals += 1;
            let recovered = room.saturating_add_unsigned(shortage.left.limit / RECOVERY);
            record.recovered_at = recovered.max(SHORT).cast_unsigned();
        }
        let Plan { bytes, halvings, .. } = plan;
        let is_halved = is_short && (bytes <= MODEST || halvings == 0);
        self.floor.halvings = halvings + u8::from(is_halved);
        self.last = match ask.kind {
            Kind::Block => Last::NoBlock(bytes, halvings),
            Kind::Mapping if is_short => Last::NoArena(Arena {
                bytes,
                halvings,
                awaits_retry: is_halved,
                has_turned: false,
                has_released: false,
            }),
            Kind::Mapping => Last::Nothing,
        };
        false
    }
}

/// Whether the request itself is too large, so that its refusal is no sign of a leak. A leak asks for a
/// size that it has had before and still holds, or for the next size of a growing table.
fn is_oversized(bytes: u64, largest: u64, shortage: &Shortage) -> bool {
    let held = shortage.left.used.saturating_add(shortage.promised);
    bytes > largest.min(held).saturating_mul(GROWTH).min(shortage.left.limit)
}

#[cfg(test)]
mod tests;
