/* Lua cannot collect from inside its allocator. Instead it answers a refusal with an emergency
 * collection and asks again, so the guard is told that this VM retries. */

#include "heap.h"

#include <malloc.h>
#include <stdlib.h>

/* Moving a block of this size leaves a hole that is worth returning at once. */
#define LARGE_BLOCK (1 << 20)
/* must_stop_crawl lets this many strings through, so that an error handler can still print a message. */
#define LONGEST_CRAWL 16

static uint64_t live_heap(void *vm) {
  const heap *self = vm;
  /* Inside a finalizer, Lua does not report the heap's size. */
  int kibibytes = lua_gc(self->state, LUA_GCCOUNT);
  if (kibibytes < 0) return UINT64_MAX;
  return (uint64_t)kibibytes * 1024 + (uint64_t)lua_gc(self->state, LUA_GCCOUNTB);
}

static void return_freed_memory(void *vm) {
  (void)vm;
  malloc_trim(0);
}

/* Lua carries on when its table of short strings cannot grow, but then tries again for each new
 * string, with a full collection every time. We call that a crawl, and recognise it by a new string
 * that follows a refused resize. After a run of those, we refuse one string and its retry, so that the
 * script gets an error. */
static bool must_stop_crawl(heap *self, const void *block, size_t type) {
  if (block != NULL) return false;
  self->crawl = self->resize_refused && type == LUA_TSTRING ? self->crawl + 1 : 0;
  bool must_stop = self->crawl > LONGEST_CRAWL;
  self->resize_refused = self->crawl == LONGEST_CRAWL + 1;
  if (self->crawl > LONGEST_CRAWL + 1) self->crawl = 0;
  return must_stop;
}

/* Not inlined, so that the usual path saves no registers. */
__attribute__((noinline)) static void *check_and_allocate(heap *self, void *block, size_t old_size,
                                                          size_t size) {
  /* For a new block, Lua passes its type in place of the old size. */
  if (must_stop_crawl(self, block, old_size)) return NULL;
  if (block == NULL) old_size = 0;
  if (size <= old_size) return realloc(block, size);

  /* realloc may hold the old bytes twice for a moment, and Lua writes the added bytes only after that.
   * So the larger of the two amounts is enough. */
  size_t growth = size - old_size;
  bool admitted = oslimits_heap_guard_check(&self->guard, growth > old_size ? growth : old_size);
  self->resize_refused = block != NULL && !admitted;
  if (!admitted) return NULL;
  if (block != NULL) self->crawl = 0;
  void *grown = realloc(block, size);
  if (old_size >= LARGE_BLOCK) return_freed_memory(self);
  return grown;
}

static void *allocate(void *vm, void *block, size_t old_size, size_t size) {
  heap *self = vm;
  if (size == 0) {
    free(block);
    return NULL;
  }
  /* This overcharges a resized block, which only makes the next check come sooner. */
  if (oslimits_heap_guard_try_charge(&self->guard, size)) return realloc(block, size);
  return check_and_allocate(self, block, old_size, size);
}

/* The buffers of string.rep, table.concat and the like do not retry, so garbage alone could make
 * them fail. But they run outside Lua's core, where collecting is safe. */
static void *allocate_buffer(void *vm, void *block, size_t old_size, size_t size) {
  heap *self = vm;
  if (size == 0) return allocate(vm, block, old_size, size);
  if (!oslimits_heap_guard_charge(&self->guard, size)) {
    lua_gc(self->buffer_owner, LUA_GCCOLLECT);
    if (!oslimits_heap_guard_charge(&self->guard, size)) return NULL;
  }
  return realloc(block, size);
}

/* Those buffers call lua_getallocf before each allocation, and Lua's core never does. The linker's
 * --wrap sends that call here, so that the buffers get an allocator of their own. */
lua_Alloc __real_lua_getallocf(lua_State *state, void **vm);
lua_Alloc __wrap_lua_getallocf(lua_State *state, void **vm) {
  lua_Alloc allocator = __real_lua_getallocf(state, vm);
  if (allocator != allocate || vm == NULL) return allocator;
  heap *self = *vm;
  self->buffer_owner = state;
  return allocate_buffer;
}

oslimits_status heap_guard(heap *self, lua_State *state, uint64_t cap) {
  *self = (heap){.guard = {.size = sizeof self->guard, .vm = self, .retries = 1}, .state = state};
  if (cap > 0) {
    self->guard.mode = OSLIMITS_HEAP_GUARD_CAP;
    self->guard.cap = cap;
    self->guard.live_heap = live_heap;
  } else {
    self->guard.mode = OSLIMITS_HEAP_GUARD_CONTAINER;
    self->guard.collect = return_freed_memory;
  }
  /* Lua's own allocator uses realloc and free too, so ours can take over its blocks. */
  lua_setallocf(state, allocate, self);
  return oslimits_heap_guard_start(&self->guard);
}
