# shellcheck shell=bash
# QuickJS with the heap guard, as edits for examples/edit. Each runtime, and so each worker, has its own guard.

in_file quickjs.c
before '#include "cutils.h"' '#include <oslimits.h>
#include <sys/mman.h>
#include <unistd.h>
'
before 'struct list_head weakref_list;' '    oslimits_heap_guard guard;'
replace_body 'JSRuntime *JS_NewRuntime(void)' '    /* Until it is started, a guard admits everything. */
    oslimits_heap_guard guard = { .size = sizeof(guard),
        .mode = OSLIMITS_HEAP_GUARD_CONTAINER, .collect = js_guard_trim };
    JSRuntime *rt = JS_NewRuntime2(&def_malloc_funcs, &guard);
    if (rt) {
        guard.vm = rt;
        rt->guard = guard;
        rt->malloc_state.opaque = &rt->guard;
        oslimits_heap_guard_start(&rt->guard);
    }
    return rt;'
before 'JSMallocState ms = rt->malloc_state;' '        oslimits_heap_guard_release(&rt->guard);'

# The allocator. Small blocks are charged. Large ones are added as blocks, so that they count before they
# are written. glibc's realloc can hold a block twice, so near the limit a large block is moved in pieces.
first_in 'static void *js_def_malloc(' '    size_t usable;'
before 's->malloc_count++;' '    usable = js_def_malloc_usable_size(ptr);
    if (!(usable < OSLIMITS_LARGE_BLOCK ?
          oslimits_heap_guard_charge(s->opaque, usable + MALLOC_OVERHEAD) :
          oslimits_heap_guard_add_block(s->opaque, ptr, usable))) {
        free(ptr);
        return NULL;
    }
' 'static void *js_def_malloc('
change 's->malloc_size += js_def_malloc_usable_size(ptr) + MALLOC_OVERHEAD' 'js_def_malloc_usable_size(ptr)' usable
change 's->malloc_size -= js_def_malloc_usable_size(ptr)' 'js_def_malloc_usable_size(ptr)' usable
before 's->malloc_count--;' '    size_t usable = js_def_malloc_usable_size(ptr);
    if (unlikely(usable >= OSLIMITS_LARGE_BLOCK))
        oslimits_heap_guard_remove_block(ptr, usable);' 'static void js_def_free('
before 's->malloc_count--;' '        oslimits_heap_guard_remove_block(ptr, old_size);' 'static void *js_def_realloc('
replace '    ptr = realloc(ptr, size);' 'if (!ptr)' '    if (old_size < OSLIMITS_LARGE_BLOCK && size < OSLIMITS_LARGE_BLOCK &&
        oslimits_heap_guard_try_charge(s->opaque, size))
        ptr = realloc(ptr, size);
    else
        ptr = oslimits_heap_guard_resize_block(s->opaque, ptr, old_size, size,
                  old_size > JS_MOVE_PIECE &&
                  old_size > oslimits_heap_guard_collect_after(s->opaque) ?
                  js_realloc_in_pieces : realloc);'
before 'static void *js_def_realloc(' '#define JS_MOVE_PIECE (1 << 20)

/* realloc() for when there is no room to hold the block twice. A block that
   ends with its page has a mapping of its own, and moves without a copy. */
static void *js_realloc_in_pieces(void *ptr, size_t size)
{
    uintptr_t mask = getpagesize() - 1, start = (uintptr_t)ptr, from, to;
    uintptr_t end = start + js_def_malloc_usable_size(ptr);
    char *moved;

    if (size <= end - start || !(end & mask))
        return realloc(ptr, size);
    if (!(moved = malloc(size)))
        return NULL;
    for (from = start; from < end; from = to) {
        to = min_int64(end, (from & ~mask) + JS_MOVE_PIECE);
        memcpy(moved + (from - start), (void *)from, to - from);
        if (from > start)
            madvise((void *)from, (to - from) & ~mask, MADV_DONTNEED);
    }
    free(ptr);
    return moved;
}
'
before 'abuf->data = rt->sab_funcs.sab_alloc(' '            if (!oslimits_heap_guard_charge(&rt->guard, len)) {
                JS_ThrowOutOfMemory(ctx);
                goto fail;
            }'

# Collect cycles before they fill the limit. Near the limit, also grow arrays and strings in smaller steps,
# as their unused capacity counts.
before 'BOOL force_gc;' '    js_guard_poll(rt);'
before 'if (rt->interrupt_handler) {' '    js_guard_poll(rt);' 'int __js_poll_interrupts('
change 'max_int(new_len, s->size * 3 / 2)' 's->size * 3 / 2' 'js_grown(s->ctx->rt, s->size, 1 << s->is_wide_char)'
change 'p->u.array.u1.size * 3 / 2' 'p->u.array.u1.size * 3 / 2' 'js_grown(ctx->rt, p->u.array.u1.size, sizeof(JSValue))'
before 'static void js_trigger_gc(' 'static void js_trigger_gc(JSRuntime *rt, size_t size);

static void js_guard_trim(void *rt)
{
    malloc_trim(0);
}

static void js_guard_run_gc(void *rt)
{
    JS_SetGCThreshold(rt, 0);
    js_trigger_gc(rt, 0);
}

/* The cycle collector cannot run inside the allocator, so it runs from here.
   It must not run while the error for a refusal is being made. */
static inline void js_guard_poll(JSRuntime *rt)
{
    if (unlikely(rt->guard.may_be_due) && !rt->in_out_of_memory &&
        rt->malloc_gc_threshold != -1)
        oslimits_heap_guard_collect_if_due(&rt->guard, js_guard_run_gc);
}

/* The next capacity of a full buffer. The guard counts its unused part too,
   so large buffers grow by less once the heap passes half of the headroom. */
static inline size_t js_grown(JSRuntime *rt, size_t len, size_t elem_size)
{
    BOOL is_tight = len * elem_size >= OSLIMITS_LARGE_BLOCK &&
        rt->malloc_state.malloc_size > oslimits_memory_headroom() / 2;
    return len + (is_tight ? len / 8 : len / 2);
}
'
