"""A server whose requests leak. It must end, by finishing or by a kill, and never spin.

While CPython 3.11 unwinds from a long function it allocates an integer, and retries for as long as that fails."""

leaked = []


def leak():
    for i in range(50_000):
        leaked.append({"a": i, "b": str(i)})


names = {"leak": leak}
exec("def handle():\n" + "    x = 1\n" * 150 + "    try:\n        leak()\n    except KeyError:\n        pass\n", names)
for _ in range(15):
    try:
        names["handle"]()
        print("ok", flush=True)
    except MemoryError:
        print("MemoryError", flush=True)
