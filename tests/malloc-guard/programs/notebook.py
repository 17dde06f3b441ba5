"""notebook.py ROUNDS LAUNCHER...: starts a Jupyter kernel through the launcher. In each round one cell fills
its memory, and later ones free it and go on. Prints how many rounds the kernel lived through."""

import queue
import sys
import time

from jupyter_client.manager import KernelManager

FILLS = [
    "while True: held.append((len(held), str(len(held))))",
    "while True: held.append(b'x' * 1000000)",
    "while True: held.append(b'x' * 3000)",
]

manager = KernelManager(transport="ipc", ip=f"/run/notebook-{time.time_ns()}")
manager.kernel_spec.argv = [*sys.argv[2:], sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
manager.start_kernel()
client = manager.client()
client.wait_for_ready(timeout=200)


def outcome(cell):
    sent = client.execute(cell)
    for _ in range(200):
        try:
            reply = client.get_shell_msg(timeout=1)
        except queue.Empty:
            if not manager.is_alive():
                return "died"
            continue
        if reply["parent_header"]["msg_id"] == sent:
            status = reply["content"].get("ename", reply["content"]["status"])
            # A cell that comes too soon after an error is not run.
            return outcome(cell) if status == "aborted" else status
    return "hung"


rounds = 0
while rounds < int(sys.argv[1]):
    cells = [("held = []\n" + FILLS[rounds % 3], "MemoryError"), ("del held", "ok"), ("len(b'x' * (20 << 20))", "ok")]
    wrong = next((f"{cell!r}: {seen}" for cell, right in cells if (seen := outcome(cell)) != right), None)
    if wrong:
        print(wrong, file=sys.stderr)
        break
    rounds += 1
client.stop_channels()
manager.shutdown_kernel(now=True)
print(rounds)
