"""job.py NAME: a job whose need is known. Each holds its memory for long enough to be sampled."""

import ctypes
import mmap
import os
import subprocess
import sys
import threading
import time

MIB = 1 << 20


def take(mebibytes):
    return bytearray(b"x") * (mebibytes * MIB)


def hold():
    time.sleep(float(os.environ.get("HOLD", 1.5)))


def in_forks(count, work):
    """No fork ends before all have done their work."""
    done, tell = os.pipe()
    for _ in range(count):
        if not os.fork():
            kept = work()
            os.close(tell)
            os.read(done, 1)
            hold()
            os._exit(kept is NotImplemented)
    os.close(tell)
    for _ in range(count):
        os.wait()


def write_every_page(memory):
    memory[::mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)


def holds_nothing():
    hold()


def reads_a_file():
    held = take(60)
    with open("data", "w+b") as file:
        for _ in range(100):
            file.write(bytes(MIB))
        file.flush()
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            mapped[::mmap.PAGESIZE]
            hold()
    return held


def forks_share_a_heap():
    held = take(100)
    in_forks(4, lambda: None)
    return held


def forks_copy_a_heap():
    held = take(40)
    in_forks(3, lambda: write_every_page(held))


def forks_take_their_own():
    in_forks(4, lambda: take(40))


def forks_share_a_mapping():
    shared = mmap.mmap(-1, 100 * MIB)
    in_forks(4, lambda: write_every_page(shared))


def has_a_short_peak():
    hold()
    mmap.mmap(-1, 100 * MIB, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def leaves_an_orphan():
    done, tell = os.pipe()
    if not os.fork():
        if not os.fork():
            held = take(100)
            hold()
            os._exit(not held)
        os._exit(0)
    os.close(tell)
    os.read(done, 1)


def starts_programs():
    """A child of vfork shows its parent's memory. Opening a FIFO keeps this one from its exec."""
    held = take(100)
    os.mkfifo("fifo")
    subprocess.Popen(["sh", "-c", "sleep 1; : >fifo"])
    wait_for_fifo = [(os.POSIX_SPAWN_OPEN, 0, "fifo", os.O_RDONLY, 0)]
    os.waitpid(os.posix_spawn("/bin/true", ["true"], {}, file_actions=wait_for_fifo), 0)
    return held


def ends_its_main_thread():
    def go_on():
        time.sleep(0.5)
        held = take(50)
        subprocess.run([sys.executable, "-c", "import time; held = b'x' * (50 << 20); time.sleep(1.5)"])
        os._exit(not held)
    threading.Thread(target=go_on).start()
    ctypes.CDLL(None).pthread_exit(None)


def computes():
    def spin():
        while time.process_time() < 0.35:
            pass
    in_forks(2, spin)


globals()[sys.argv[1]]()
