//! The preload's verdict on a seccomp filter, against running that filter.

#![no_main]
#![allow(dead_code, reason = "no filter is installed")]

#[path = "../../preload/src/sandbox.rs"]
mod sandbox;

use libc::*;

const LOAD: u32 = BPF_LD | BPF_W | BPF_ABS;
const CONSTANT: u32 = BPF_LD | BPF_IMM;
const AND: u32 = BPF_ALU | BPF_AND | BPF_K;
const TO_X: u32 = BPF_MISC;
const FROM_X: u32 = BPF_MISC | 0x80;
const JUMP: u32 = BPF_JMP | BPF_JA;
const RETURN_A: u32 = BPF_RET | 0x10;

/// Some of the calls that the preload makes.
const CALLS: [c_long; 4] = [SYS_close, SYS_memfd_create, SYS_openat, SYS_read];
/// The fields of `seccomp_data`, as words: the call, the architecture, an address and six arguments.
type Data = [u32; 16];

/// Makes a step that the kernel would accept, with `left` steps after it.
fn step([kind, first, second, k]: [u8; 4], left: usize) -> sock_filter {
    let verdicts = [
        SECCOMP_RET_ALLOW,
        SECCOMP_RET_LOG,
        SECCOMP_RET_ERRNO | 1,
        SECCOMP_RET_ERRNO,
        SECCOMP_RET_TRAP,
        SECCOMP_RET_KILL_PROCESS,
        SECCOMP_RET_KILL_THREAD,
    ];
    let skip = |byte: u8| (usize::from(byte) % left.max(1)) as u8;
    let constant =
        if k == 255 { sandbox::ARCHITECTURE } else { u32::from(k) * 2 + u32::from(kind >> 7) };
    let test = [BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET][usize::from(kind >> 4 & 3)];
    let (code, k) = match if left == 0 { 0 } else { kind % 16 } {
        0..=2 => (BPF_RET, verdicts[usize::from(k) % verdicts.len()]),
        3..=5 => (LOAD, u32::from(k % 16) * 4),
        6 => (CONSTANT, constant),
        7 => (AND, constant),
        8 => (TO_X, 0),
        9 => (FROM_X, 0),
        10 => (JUMP, skip(k).into()),
        11 => (RETURN_A, 0),
        12 => (BPF_JMP | test | BPF_X, 0),
        _ => (BPF_JMP | test, constant),
    };
    sock_filter { code: code as u16, jt: skip(first), jf: skip(second), k }
}

fn run(filter: &[sock_filter], data: &Data) -> u32 {
    let (mut at, mut a, mut x) = (0, 0, 0);
    loop {
        let sock_filter { code, jt, jf, k } = filter[at];
        at += 1;
        match u32::from(code) {
            BPF_RET => return k,
            RETURN_A => return a,
            LOAD => a = data[k as usize / 4],
            CONSTANT => a = k,
            AND => a &= k,
            TO_X => x = a,
            FROM_X => a = x,
            JUMP => at += k as usize,
            code => {
                let other = if code & BPF_X == 0 { k } else { x };
                let is_true = match code & 0xf0 {
                    BPF_JEQ => a == other,
                    BPF_JGT => a > other,
                    BPF_JGE => a >= other,
                    _ => a & other != 0,
                };
                at += usize::from(if is_true { jt } else { jf });
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let steps = input[..input.len().min(256)].as_chunks().0;
    let filter = steps.iter().enumerate().map(|(at, &bytes)| step(bytes, steps.len() - at - 1));
    let filter: Vec<_> = filter.collect();
    if filter.is_empty() || !sandbox::is_harmless(&filter) {
        return;
    }
    for call in CALLS {
        for argument in filter.iter().map(|step| step.k).chain([0, u32::MAX]) {
            let mut data = [argument; 16];
            (data[0], data[1]) = (call as u32, sandbox::ARCHITECTURE);
            let verdict = run(&filter, &data);
            let spared = [SECCOMP_RET_ALLOW, SECCOMP_RET_LOG, SECCOMP_RET_ERRNO | 1];
            assert!(spared.contains(&verdict), "call {call} gets {verdict:#x}");
        }
    }
});
