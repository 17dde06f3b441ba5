//! When a request fits, as pure functions of plain figures.

/// The room that is kept free. Half is for the handler of a refusal. The rest is for what threads
/// take between their checks, and for what no guard sees, such as stacks and the kernel's own use.
pub const RESERVE: u64 = 8 << 20;
/// The part of the reserve that a refusal lets a thread use.
pub const HANDLER_RESERVE: u64 = RESERVE / 2;
/// With less room than this, memory is short. With this much, a thread's floor can return to the
/// whole reserve and still leave a handler's room above it.
pub const SHORT: i64 = (RESERVE + HANDLER_RESERVE) as i64;
/// How many threads the reserve is meant for.
pub const THREADS: u64 = 64;
/// What a thread may grow by between two checks. Blocks of this size and more are tracked in the
/// table.
pub const STEP: u64 = (RESERVE - HANDLER_RESERVE) / THREADS;
/// Between two readings a process is granted a 16th of the spare room, so 16 processes can grow at once.
pub const SHARE: u64 = 16;
/// The least share. The kernel charges in batches of this size, so it could show no smaller change.
pub const BATCH: u64 = 256 << 10;
/// Other processes grow meanwhile, so a reading lasts only as long as a cached limit does.
pub const FRESH_MILLIS: u64 = 20;

/// The room: what would be left of the `headroom` once `unwritten` bytes are written. Their page
/// tables take a 512th more.
pub fn room(headroom: u64, unwritten: u64) -> i64 {
    let needed = unwritten.saturating_add(unwritten / 512);
    i64::try_from(headroom).unwrap_or(i64::MAX).saturating_sub_unsigned(needed)
}

/// Whether `bytes` fit above the `floor`, beside what is `promised`.
pub fn fits(bytes: u64, promised: u64, headroom: u64, floor: u64) -> bool {
    room(headroom, bytes.saturating_add(promised)) >= floor.cast_signed()
}

/// The most that may be granted before the next reading.
pub fn share(room: i64, floor: u64) -> u64 {
    u64::try_from(room.saturating_sub_unsigned(floor)).map_or(0, |spare| (spare / SHARE).max(BATCH))
}

/// The pace: an estimate of how much can be granted before the room falls by a `share`.
///
/// The room can fall by more than was granted: other processes grow, and the first write to a huge
/// page takes all of it. So the pace starts at twice the first request, doubles with use, and is cut when
/// the `fall` since the last reading is more than was `granted` since.
pub fn pace(last: u64, bytes: u64, granted: u64, fall: u64, share: u64) -> u64 {
    let doubled = last.max(granted.saturating_add(bytes).saturating_mul(2));
    match fall / granted.max(bytes).max(1) {
        0 => doubled,
        times => doubled.min(share / times),
    }
}

/// What one thread or VM must leave free: the reserve, halved for each refusal that it has to handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Floor {
    /// How often the reserve has been halved.
    pub halvings: u8,
    /// What was granted under a lowered floor since freed memory was last returned to the kernel.
    pub granted: u64,
}

impl Floor {
    /// How much must be left.
    pub fn bytes(self) -> u64 {
        RESERVE.checked_shr(self.halvings.into()).unwrap_or(0)
    }

    /// How much of the `room` is above it.
    pub fn spare(self, room: i64) -> u64 {
        room.saturating_sub_unsigned(self.bytes()).max(0).cast_unsigned()
    }

    /// After a check that granted `bytes` and left `room`. The floor is restored once memory has been freed.
    pub fn after_check(self, bytes: u64, room: i64) -> Self {
        if self.halvings == 0 || room >= SHORT {
            return Self::default();
        }
        Self { granted: self.granted.saturating_add(bytes), ..self }
    }

    /// Whether the VM should return freed memory to the kernel now. A program that was granted more
    /// than a handler's room must be reusing memory that it has freed. Until that is returned, the
    /// floor stays low and the next handler has no room.
    pub fn take_need_to_collect(&mut self) -> bool {
        let is_due = self.granted > HANDLER_RESERVE;
        if is_due {
            self.granted = 0;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn a_request_fits_if_it_leaves_the_floor_beside_promises_and_page_tables() {
        let headroom = 512 * MIB + MIB + RESERVE;
        assert!(
            fits(512 * MIB, 0, headroom, RESERVE) && fits(12 * MIB, 500 * MIB, headroom, RESERVE)
        );
        assert!(
            !fits(512 * MIB + 1, 0, headroom, RESERVE) && !fits(1, 512 * MIB, headroom, RESERVE)
        );
        assert!(fits(515 * MIB, 0, headroom, HANDLER_RESERVE));
        assert!(
            !fits(u64::MAX, u64::MAX, u64::MAX, RESERVE) && fits(1 << 60, 0, u64::MAX, RESERVE)
        );
    }

    #[test]
    fn the_share_is_a_16th_of_the_spare_room_and_nothing_below_the_floor() {
        let shares = [168, 9, 8, 7, -1].map(|mebibytes| share(mebibytes << 20, RESERVE));
        assert_eq!(shares, [10 * MIB, BATCH, BATCH, 0, 0]);
    }

    #[test]
    fn the_pace_doubles_with_use_and_is_cut_when_the_room_falls_faster() {
        assert_eq!(pace(0, 1000, 0, 0, MIB), 2000);
        assert_eq!(pace(1000, 10, 1000, 900, MIB), 2020);
        assert_eq!(pace(8 * MIB, 10, 0, 0, MIB), 8 * MIB);
        assert_eq!(pace(MIB, 10, 1024, 2 * MIB, MIB), 512);
    }

    #[test]
    fn a_floor_is_restored_only_with_a_handlers_room_above_the_reserve() {
        let lowered = Floor { halvings: 2, granted: 5 };
        assert_eq!(lowered.bytes(), 2 * MIB);
        assert_eq!(lowered.after_check(10, SHORT - 1), Floor { halvings: 2, granted: 15 });
        assert_eq!(lowered.after_check(10, SHORT).bytes(), RESERVE);
    }

    #[test]
    fn a_collection_is_due_once_for_each_handlers_room_that_is_granted() {
        let mut floor = Floor { halvings: 1, granted: 0 }.after_check(HANDLER_RESERVE, 0);
        assert!(!floor.take_need_to_collect());
        floor = floor.after_check(1, 0);
        assert!(floor.take_need_to_collect() && !floor.take_need_to_collect());
        assert!(!Floor::default().after_check(u64::MAX, 0).take_need_to_collect());
    }
}
