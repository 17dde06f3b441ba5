//! Being a command's parent without getting in its way.
//!
//! The command stays in our process group, so the terminal and a pipeline treat it as they would
//! without us. We block every signal, take each in turn, and pass on those that the command did not
//! get.

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGWINCH, c_int, pid_t};
use libc::{SIGTSTP, SIGTTIN, SIGTTOU};
use std::fs::{self, File};
use std::os::fd::RawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

const STOPS: [c_int; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];

pub struct Child {
    pub id: pid_t,
    /// How the command ended, if it has.
    pub status: Option<ExitStatus>,
    /// We have had a signal to stop, and none to continue since.
    is_asked_to_stop: bool,
    /// The signal that the command is stopped by.
    stopped_by: Option<c_int>,
}

impl Child {
    /// Starts the command, and then closes our descriptors but for standard error and `kept`. The
    /// other end of a pipe must see when the command closes its own.
    pub fn spawn(command: &mut Command, kept: Option<RawFd>) -> io::Result<Self> {
        let (parent, mut mask) = (process::id() as pid_t, signals(None));
        // SAFETY: the sets are valid, and no handler is installed. This program has one thread, and
        // the hook makes only system calls.
        unsafe {
            libc::sigprocmask(libc::SIG_BLOCK, &signals(None), &raw mut mask);
            // While this is ignored, the kernel discards exit statuses.
            let on_child = libc::signal(SIGCHLD, libc::SIG_DFL);
            // Orphans become our children, and so are still found.
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize);
            command.pre_exec(move || {
                // SIGKILL cannot be passed on in any other way.
                libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL as usize);
                if libc::getppid() != parent {
                    libc::raise(SIGKILL);
                }
                libc::signal(SIGCHLD, on_child);
                libc::sigprocmask(libc::SIG_SETMASK, &raw const mask, ptr::null_mut());
                Ok(())
            });
        }
        let id = command.spawn()?.id() as pid_t;
        close_inherited(kept);
        Ok(Self { id, status: None, is_asked_to_stop: false, stopped_by: None })
    }

    /// Passes on signals until `due`, or until the command ends. Returns the children that ended.
    pub fn wait_until(&mut self, due: Instant) -> Vec<(u32, ExitStatus)> {
        let mut reaped = Vec::new();
        while self.status.is_none()
            && let Some(left) = due.checked_duration_since(Instant::now())
        {
            let (signal, info) = take_signal(None, left);
            match signal {
                ..=0 => {}
                SIGCHLD => _ = self.reap(&mut reaped),
                _ => self.pass_on(signal, &info),
            }
            self.stop_with_command(&mut reaped);
        }
        reaped
    }

    /// Returns whether the command has stopped, continued or ended.
    fn reap(&mut self, reaped: &mut Vec<(u32, ExitStatus)>) -> bool {
        let mut has_changed = false;
        let (changes, mut raw) = (libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED, 0);
        // SAFETY: the call writes only `raw`.
        while let id @ 1.. = unsafe { libc::waitpid(-1, &raw mut raw, changes) } {
            let status = ExitStatus::from_raw(raw);
            let has_ended = status.stopped_signal().is_none() && !status.continued();
            reaped.extend(has_ended.then_some((id as u32, status)));
            if id == self.id {
                (self.status, self.stopped_by) =
                    (has_ended.then_some(status), status.stopped_signal());
                has_changed = true;
            }
        }
        has_changed
    }

    fn pass_on(&mut self, signal: c_int, info: &libc::siginfo_t) {
        if STOPS.contains(&signal) || signal == SIGCONT {
            self.is_asked_to_stop = signal != SIGCONT;
        }
        // SAFETY: these calls take no pointer, and a signal from `kill` has a sender.
        unsafe {
            // A terminal signals a whole group, but tells only the session's leader of a hang-up.
            let is_for_the_group = info.si_code == libc::SI_KERNEL
                && match signal {
                    SIGINT | SIGQUIT | SIGWINCH | SIGTSTP | SIGTTIN | SIGTTOU => true,
                    SIGHUP | SIGCONT => libc::getsid(0) != libc::getpid(),
                    _ => false,
                };
            let is_commands_own = info.si_code == libc::SI_USER && info.si_pid() == self.id;
            match (is_for_the_group, libc::getpgid(self.id) == self.id) {
                // It has made a group of its own, as `timeout` does.
                (true, true) => _ = libc::killpg(self.id, signal),
                (false, _) if !is_commands_own => _ = libc::kill(self.id, signal),
                _ => {}
            }
        }
    }

    /// Stops this process when the command has stopped, as a shell takes the terminal back only then.
    /// If someone else stopped the command, such as a debugger, we keep running: nobody would continue
    /// us.
    fn stop_with_command(&mut self, reaped: &mut Vec<(u32, ExitStatus)>) {
        let has_suspended_itself = |signal| signal == SIGTSTP && File::open("/dev/tty").is_ok();
        if let Some(signal) = self.stopped_by
            && (self.is_asked_to_stop || has_suspended_itself(signal))
        {
            (self.stopped_by, self.is_asked_to_stop) = (None, false);
            take_default_action(signal);
            // A shell continues the whole group. A second SIGCONT could undo the command's next stop.
            if self.reap(reaped) {
                take_signal(Some(SIGCONT), Duration::ZERO);
            }
        }
    }
}

/// Ends this process with the command's status, or by its signal.
pub fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // SAFETY: it takes no pointer. A core dump of ours would replace the command's.
        unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0usize) };
        take_default_action(signal);
    }
    // A container's first process survives its own signal, so it exits with 128 plus the number.
    process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}

/// Waits for one blocked signal, or for any. The number is -1 if none came in that time.
fn take_signal(only: Option<c_int>, wait: Duration) -> (c_int, libc::siginfo_t) {
    // SAFETY: all zeroes is valid for both structs, and the call writes only `info`.
    unsafe {
        let (mut info, mut time): (_, libc::timespec) = mem::zeroed();
        (time.tv_sec, time.tv_nsec) = (wait.as_secs() as _, wait.subsec_nanos() as _);
        (libc::sigtimedwait(&signals(only), &raw mut info, &raw const time), info)
    }
}

fn take_default_action(signal: c_int) {
    let only = signals(Some(signal));
    // SAFETY: the set is valid, and no handler is installed.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &raw const only, ptr::null_mut());
        libc::sigprocmask(libc::SIG_BLOCK, &raw const only, ptr::null_mut());
    }
}

/// One signal, or all.
fn signals(only: Option<c_int>) -> libc::sigset_t {
    // SAFETY: all zeroes is an empty set, and the calls write only that.
    unsafe {
        let mut set = mem::zeroed();
        match only {
            Some(signal) => libc::sigaddset(&raw mut set, signal),
            None => libc::sigfillset(&raw mut set),
        };
        set
    }
}

fn close_inherited(kept: Option<RawFd>) {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&it| it != libc::STDERR_FILENO && Some(it) != kept) {
        // SAFETY: nothing in this program owns the descriptor, or uses standard input or output again.
        unsafe { libc::close(descriptor) };
    }
}
