/* One of the three queries, as a member of its own in the static library. See seal-archive. */

#pragma GCC visibility push(hidden)

TYPE TARGET(void);

/* Weak, for a program that has this name and links the whole archive. */
__attribute__((weak)) TYPE NAME(void) { return TARGET(); }
