/* One of the three queries, as a member of its own in the static library. See seal-archive. */

#pragma GCC visibility push(hidden)

TYPE TARGET(void);

/* Weak, so that a program can define this name too, even if it links the whole archive. */
__attribute__((weak)) TYPE NAME(void) { return TARGET(); }
