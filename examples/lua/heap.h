/* A Lua state whose scripts get "not enough memory" instead of being killed. */

#ifndef HEAP_H
#define HEAP_H

#include <lua.h>
#include <oslimits.h>

/* One for each state. It must outlive the state, and must not move. */
typedef struct heap {
  oslimits_heap_guard guard;
  lua_State *state;
  /* The coroutine whose string buffer is about to be resized. */
  lua_State *buffer_owner;
  /* Whether the last request was to grow a block, and was refused. */
  bool resize_refused;
  /* How many strings in a row have each followed such a refusal. */
  int crawl;
} heap;

/* Guards a booted state from luaL_newstate(): in cap mode or, if `cap` is 0, in container mode. */
oslimits_status heap_guard(heap *self, lua_State *state, uint64_t cap);

#endif
