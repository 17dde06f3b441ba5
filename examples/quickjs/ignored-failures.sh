# shellcheck shell=bash
# QuickJS ignores some failed allocations, also under its own --memory-limit. These edits report them. Otherwise a
# script would use up the room that is meant for its handler, or ask for a larger table again at each insertion.

in_file quickjs.c
replace 'XXX: should generate an exception' '}' '    int count = rt->atom_count;
    n = __JS_NewAtom(rt, p, JS_ATOM_TYPE_STRING);
    if (n == JS_ATOM_NULL) {
        JS_ThrowOutOfMemory(ctx);
    } else if (rt->atom_count > count && rt->atom_count >= rt->atom_count_resize) {
        rt->atom_count_resize *= 2; /* the table could not grow */
        JS_ThrowOutOfMemory(ctx);
    }
    return n;'
replace 'resize_shape_hash(rt, rt->shape_hash_bits + 1);' '}' '        if (resize_shape_hash(rt, rt->shape_hash_bits + 1)) {
            JS_ThrowOutOfMemory(ctx);
            return NULL;
        }'

before 'struct JSStackFrame *current_stack_frame;' '    BOOL threw_out_of_memory : 8; /* since the last poll for interrupts */'
before 'rt->in_out_of_memory = FALSE;' '        rt->threw_out_of_memory = TRUE;
        ctx->interrupt_counter = 0;'
before 'if (rt->interrupt_handler) {' '    if (rt->threw_out_of_memory) {
        rt->threw_out_of_memory = FALSE;
        /* Still pending, so it was ignored, as by Map.set() and closures. */
        if (JS_HasException(ctx))
            return -1;
    }' 'int __js_poll_interrupts('
