"""job_signals.py NAME [PREFIX...]: treats a command as shells and supervisors do, and prints what comes of it."""

import os
import pty
import signal
import subprocess
import sys
import time

PREFIX = sys.argv[2:]
# Prints each signal that it gets, and ends at the first SIGTERM. Waiting takes them one by one.
LISTENER = [sys.executable, "-uc", """
import signal
wanted = {signal.Signals[name] for name in "SIGINT SIGHUP SIGUSR1 SIGWINCH SIGRTMIN SIGTERM".split()}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready")
while (got := signal.sigwait(wanted)) != signal.SIGTERM:
    print("got", got.name)
print("done")
"""]


class Terminal:
    def __init__(self, command):
        self.pid, self.master = pty.fork()
        if not self.pid:
            os.execvp(command[0], command)
        self.seen = ""

    def type(self, keys):
        os.write(self.master, keys.encode())

    def until(self, text):
        while text not in self.seen:
            self.seen += os.read(self.master, 4096).decode()
        before, _, self.seen = self.seen.partition(text)
        return before


def listening():
    process = subprocess.Popen(PREFIX + LISTENER, stdout=subprocess.PIPE, text=True)
    process.stdout.readline()
    return process


def signals_arrive():
    process = listening()
    for number in [signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGWINCH, signal.SIGRTMIN, signal.SIGTERM]:
        process.send_signal(number)
        print(process.stdout.readline().strip())
    print(process.wait())


def sigkill_ends_the_command():
    process = listening()
    process.kill()
    print(repr(process.stdout.read()), process.wait())


def the_status_is_the_commands():
    for script in ["exit 0", "exit 42", "kill -TERM $$", "kill -PIPE $$", "ulimit -c 0; kill -SEGV $$"]:
        print(subprocess.call(PREFIX + ["sh", "-c", script]))


def ignored_and_blocked_signals_are_inherited():
    for setting in ["--default-signal", "--ignore-signal=PIPE,HUP,CHLD", "--block-signal=USR1"]:
        print(subprocess.call(["env", setting, *PREFIX, "grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"]))


def a_closed_pipe_is_seen_at_once():
    process = subprocess.Popen(PREFIX + ["sh", "-c", "exec >&-; read line"], stdin=-1, stdout=-1)
    print(process.stdout.read(), process.poll())
    process.stdin.close()
    print(process.wait())


def control_c_arrives_once():
    terminal = Terminal(PREFIX + LISTENER)
    terminal.until("ready")
    for _ in range(10):
        terminal.type("\x03")
        terminal.until("got SIGINT")
    time.sleep(0.2)
    os.kill(terminal.pid, signal.SIGTERM)
    print("more" if "got" in terminal.until("done") else "no more")


def a_hang_up_arrives():
    terminal = Terminal(PREFIX + ["sh", "-c", "echo ready; exec sleep 100"])
    terminal.until("ready")
    os.close(terminal.master)
    print(os.waitstatus_to_exitcode(os.waitpid(terminal.pid, 0)[1]))


def in_a_shell(command):
    terminal = Terminal(["env", "PS1=>", "bash", "--norc", "--noediting", "+o", "history", "-i"])
    terminal.type(" ".join(PREFIX + [command]) + "\n")
    terminal.until("42")
    return terminal


def a_shell_stops_and_continues_it():
    terminal = in_a_shell("sh -c 'echo $((6 * 7)); read a; kill -TSTP $$; read b; exit $((a + b))'")
    for keys, line in [("\x1a", "3\n"), ("", "4\n")]:
        terminal.type(keys)
        terminal.until("Stopped")
        terminal.type("fg\n" + line)
    terminal.type("echo status $?.\n")
    terminal.until("status 7.")
    print("continued twice")


def each_fg_continues_it_once():
    count = "$n++ while kill(TSTP => $$) && $n < 19; exit $c"
    terminal = in_a_shell(f"perl -e '$SIG{{CONT}} = sub {{ $c++ }}; print 6 * 7, $/; {count}'")
    for _ in range(20):
        terminal.until("Stopped")
        terminal.type("fg\n")
    terminal.type("echo status $?.\n")
    terminal.until("status 20.")
    print("continued 20 times")


def a_stopped_command_is_continued_through_us():
    process = subprocess.Popen(PREFIX + ["sh", "-c", "echo; exec cat"], stdin=-1, stdout=-1, process_group=0)
    process.stdout.readline()
    process.send_signal(signal.SIGTSTP)
    print(os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]))
    process.send_signal(signal.SIGCONT)
    print(process.communicate(b"awake")[0], process.returncode)


def control_c_reaches_a_group_of_its_own():
    terminal = in_a_shell("timeout 100 sh -c 'echo $((6 * 7)); exec sleep 100'")
    terminal.type("\x03")
    terminal.until("^C")
    terminal.type("echo status $?.\n")
    terminal.until("status 130.")
    print("interrupted")


def a_pause_by_someone_else_ends():
    process = subprocess.Popen(PREFIX + ["sh", "-c", "echo $$; exec sleep 0.5"], stdout=subprocess.PIPE)
    command = int(process.stdout.readline())
    os.kill(command, signal.SIGSTOP)
    time.sleep(0.2)
    os.kill(command, signal.SIGCONT)
    print(process.wait())


signal.alarm(60)
globals()[sys.argv[1]]()
