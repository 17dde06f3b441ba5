//! The policy, for a program whose room the test sets.

#![allow(clippy::unwrap_used)]

use super::*;
use oslimits::internal::Left;
use oslimits::ledger::rule;

const MIB: u64 = 1 << 20;
const LIMIT: u64 = 256 * MIB;

fn block(bytes: u64) -> Ask {
    Ask { kind: Kind::Block, bytes }
}

fn mapping(bytes: u64) -> Ask {
    Ask { kind: Kind::Mapping, bytes }
}

/// One thread that has no credit, in a process that keeps all that it gets.
struct Program {
    standing: Standing,
    record: Record,
    room: i64,
}

impl Program {
    fn with_room(bytes: u64) -> Self {
        Self { standing: Standing::default(), record: Record::default(), room: bytes.cast_signed() }
    }

    fn gets(&mut self, ask: Ask) -> bool {
        let plan = self.standing.plan(ask);
        let (bytes, floor, headroom) = (plan.bytes, plan.floor(), self.room.max(0).cast_unsigned());
        let left = Left { bytes: headroom, limit: LIMIT, used: LIMIT - headroom };
        let shortage = Shortage { left, promised: 0, is_hopeless: false };
        let shortage = Some(shortage).filter(|_| !rule::fits(bytes, 0, headroom, floor));
        let finding = Finding { room: self.room, shortage, has_grown: true };
        let is_admitted = match plan.check {
            Check::Never => true,
            Check::IfReadingIsOld if shortage.is_some() => false,
            Check::IfReadingIsOld | Check::WithoutCredit | Check::Always => {
                self.standing.admits(&mut self.record, ask, plan, finding)
            }
        };
        self.room -= if is_admitted { ask.bytes.cast_signed() } else { 0 };
        is_admitted
    }

    /// How often it is refused before it is killed, if that is less than a thousand times.
    fn refusals_until_killed(&mut self, mut step: impl FnMut(&mut Self) -> bool) -> Option<u64> {
        let mut refusals = 0;
        while self.room >= 0 && refusals < 1000 {
            refusals += u64::from(!step(self));
        }
        (self.room < 0).then_some(refusals)
    }
}

#[test]
fn a_leak_of_small_blocks_is_refused_at_each_floor_and_then_killed() {
    let (mut program, mut rooms) = (Program::with_room(LIMIT), Vec::new());
    let refusals = program.refusals_until_killed(|it| {
        it.gets(block(500)) || {
            rooms.push(it.room >> 20);
            false
        }
    });
    // Each has its retry.
    assert_eq!((refusals, rooms), (Some(6), vec![8, 8, 4, 4, 2, 2]));
}

#[test]
fn a_leak_of_any_size_and_kind_is_given_way_to() {
    for bytes in [64 << 10, MODEST, MODEST + 1, MIB, 4 * MIB, 20 * MIB, 100 * MIB, 130 * MIB] {
        for ask in [block(bytes), mapping(bytes)] {
            let refusals = Program::with_room(LIMIT).refusals_until_killed(|it| it.gets(ask));
            assert!(
                refusals.is_some_and(|it| (3..=2 * MOST_REFUSALS).contains(&it)),
                "{ask:?}: {refusals:?}"
            );
        }
    }
}

#[test]
fn a_leaking_table_that_doubles_is_given_way_to() {
    let (mut program, mut held) = (Program::with_room(LIMIT), 3 * MIB);
    let step = |it: &mut Program| {
        it.gets(block(2 * held)) && {
            it.room += if it.room < 0 { 0 } else { held.cast_signed() };
            held *= 2;
            true
        }
    };
    assert!(program.refusals_until_killed(step).is_some());
}

#[test]
fn a_leak_with_a_new_thread_for_each_request_is_given_way_to() {
    let refusals = Program::with_room(LIMIT).refusals_until_killed(|it| {
        it.standing = Standing::default();
        it.gets(block(100_000))
    });
    assert_eq!(refusals, Some(MOST_REFUSALS));
}

#[test]
fn a_leak_that_frees_its_unfinished_request_is_given_way_to() {
    let request = |it: &mut Program| {
        let pieces = (0..20).take_while(|_| it.gets(block(MIB))).count() as i64;
        it.room += if pieces < 20 { pieces << 20 } else { 0 };
        pieces == 20
    };
    assert!(Program::with_room(LIMIT - 10 * MIB).refusals_until_killed(request).is_some());
}

#[test]
fn oversized_requests_are_refused_for_ever_unless_memory_is_short() {
    for (room, bytes) in [(250, 1024), (250, 249), (100, 120), (13, 20), (12, 20)] {
        let mut program = Program::with_room(room * MIB + 100);
        assert!(program.gets(block(100)));
        assert_eq!(program.refusals_until_killed(|it| it.gets(block(bytes * MIB))), None);
        assert_eq!(program.standing.floor.bytes(), RESERVE);
    }
    assert!(
        Program::with_room(9 * MIB)
            .refusals_until_killed(|it| it.gets(block(1024 * MIB)))
            .is_some()
    );
}

#[test]
fn a_request_is_oversized_above_three_times_the_largest_that_has_fitted() {
    for (bytes, refusals) in [(210 * MIB, 1), (210 * MIB + 1, 0)] {
        let mut program = Program::with_room(LIMIT);
        assert!(program.gets(block(70 * MIB)) && !program.gets(block(bytes)));
        assert_eq!(program.record.refusals, refusals);
        assert_eq!(program.record.would_recover(i64::MAX), refusals > 0);
    }
}

#[test]
fn a_handler_gets_half_of_the_reserve_in_requests_of_up_to_512_kib() {
    let mut program = Program::with_room(RESERVE);
    assert!(!program.gets(block(MIB)) && !program.gets(block((512 << 10) + 1)));
    assert_eq!(program.standing.floor.bytes(), 4 * MIB);
    assert!(program.gets(block(512 << 10)));
}

#[test]
fn it_guards_again_once_memory_has_been_freed() {
    for bytes in [500, 20 * MIB] {
        let mut program = Program::with_room(LIMIT);
        let first = program.refusals_until_killed(|it| it.gets(block(bytes))).unwrap();
        for _ in 0..200 {
            program.room = LIMIT.cast_signed();
            while program.gets(block(bytes.max(100_000))) {
                assert!(program.room >= RESERVE.cast_signed());
            }
        }
        program.room = LIMIT.cast_signed();
        assert_eq!(program.refusals_until_killed(|it| it.gets(block(bytes))), Some(first));
    }
}

#[test]
fn a_retry_meets_the_old_floor_even_after_a_collectors_requests() {
    for of_collector in [TINY, 4000] {
        let mut program = Program::with_room(RESERVE);
        let outcomes = [200, of_collector, 200, 200].map(|bytes| program.gets(block(bytes)));
        assert_eq!(outcomes, [false, true, false, true]);
    }

    let mut program = Program::with_room(RESERVE);
    assert_eq!([200, 24, 200].map(|bytes| program.gets(block(bytes))), [false, true, true]);
}

#[test]
fn a_retry_meets_the_whole_reserve_if_that_was_restored_meanwhile() {
    let mut program = Program::with_room(HANDLER_RESERVE);
    assert!(!program.gets(block(100)) && !program.gets(block(200)));
    program.room = SHORT;
    assert!(program.gets(block(4000)));
    program.room = RESERVE.cast_signed();
    assert!(!program.gets(block(200)));
}

#[test]
fn the_retry_of_a_modest_arena_meets_the_old_floor_and_is_not_counted() {
    for retry in [mapping(BATCH), block(64)] {
        let mut program = Program::with_room(RESERVE);
        let outcomes = [mapping(BATCH), retry, retry].map(|ask| program.gets(ask));
        assert_eq!((outcomes, program.record.refusals), ([false, false, true], 1), "{retry:?}");
    }
}

#[test]
fn a_retry_is_checked_afresh_unless_the_thread_has_only_turned_to_malloc() {
    let next_check = |program: &Program, ask| { program.standing }.plan(ask).check;
    let mut program = Program::with_room(RESERVE);
    assert!(!program.gets(block(200)));
    assert_eq!(next_check(&program, block(200)), Check::Always);

    let (mut program, arena) = (Program::with_room(RESERVE), mapping(MIB));
    assert!(!program.gets(arena) && !program.gets(block(64)));
    let mut standing = program.standing;
    let checks = [arena; 2].map(|ask| standing.plan(ask).check);
    assert_eq!(checks, [Check::IfReadingIsOld, Check::WithoutCredit]);
    program.standing.note_release();
    assert_eq!(next_check(&program, arena), Check::Always);

    // With room to spare, a refused mapping was no arena.
    let (mut program, huge) = (Program::with_room(LIMIT), mapping(2 * LIMIT));
    assert!(!program.gets(huge) && program.gets(block(64)));
    assert_eq!(next_check(&program, huge), Check::WithoutCredit);
}

#[test]
fn a_retry_that_fits_gets_the_old_floor_back() {
    let mut program = Program::with_room(RESERVE);
    assert!(!program.gets(block(200)));
    program.room += 1 << 20;
    assert!(program.gets(block(200)));
    assert_eq!(program.standing.floor.bytes(), RESERVE);
}

#[test]
fn malloc_in_place_of_an_arena_is_refused_and_a_handler_gets_no_arena() {
    let mut program = Program::with_room(RESERVE + MIB / 2);
    assert!(!program.gets(mapping(MIB)) && !program.gets(block(64)));
    for _ in 0..10_000 {
        assert!(!program.gets(mapping(MIB)) && program.gets(block(64)));
    }
    assert_eq!(program.record.refusals, 1);
    program.standing.note_release();
    program.room = LIMIT.cast_signed();
    assert!(program.gets(mapping(MIB)));
}

#[test]
fn the_refusal_of_a_piece_and_its_header_waits_for_another_request() {
    let mut program = Program::with_room(RESERVE);
    let outcomes = [mapping(32768), block(344), mapping(32768), block(344), block(344)];
    assert_eq!(outcomes.map(|ask| program.gets(ask)), [true, true, true, true, false]);

    let mut program = Program::with_room(RESERVE);
    assert!(program.gets(mapping(32768)) && !program.gets(block(TINY)));
}

#[test]
fn a_thread_that_is_not_known_to_have_grown_is_admitted() {
    let (mut standing, mut record) = (Standing::default(), Record::default());
    let shortage = Shortage {
        left: Left { bytes: 0, limit: LIMIT, used: LIMIT },
        promised: 0,
        is_hopeless: false,
    };
    let finding = Finding { room: 0, shortage: Some(shortage), has_grown: false };
    let plan = standing.plan(block(100));
    assert!(standing.admits(&mut record, block(100), plan, finding));
    assert_eq!((standing, record), Default::default());
}
