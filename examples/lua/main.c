/* lua-vm [-XmxSIZE] SCRIPT [ARGUMENT...]
 *
 * Runs a Lua 5.4 script that can catch running out of memory: at the cap with -Xmx, and otherwise
 * shortly before the kernel would kill it. */

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "heap.h"

static int fail(const char *message) {
  fprintf(stderr, "lua-vm: %s\n", message);
  return 1;
}

/* Runs protected, as any step may run out of memory. Takes the script and its arguments. */
static int run_script(lua_State *state) {
  char **words = lua_touserdata(state, 1);
  if (luaL_loadfile(state, words[0]) != LUA_OK) return lua_error(state);
  lua_newtable(state);
  int count = 0;
  for (; words[count] != NULL; count++) {
    lua_pushstring(state, words[count]);
    lua_rawseti(state, -2, count);
  }
  lua_setglobal(state, "arg");
  luaL_checkstack(state, count, "too many arguments");
  for (int index = 1; index < count; index++) lua_pushstring(state, words[index]);
  lua_call(state, count - 1, 0);
  return 0;
}

int main(int argc, char **argv) {
  int script = 1;
  while (script < argc && strncmp(argv[script], "-Xmx", 4) == 0) script++;
  if (script >= argc || argv[script][0] == '-') {
    fputs("usage: lua-vm [-XmxSIZE] SCRIPT [ARGUMENT...]\n", stderr);
    return 2;
  }

  oslimits_plan_request request = {.size = sizeof request,
                                   .policy = OSLIMITS_POLICY_EMBEDDED,
                                   .argc = script - 1,
                                   .argv = (const char *const *)argv + 1};
  oslimits_plan plan = {.size = sizeof plan};
  char message[256] = "";
  if (oslimits_plan_make(&plan, &request, message, sizeof message) != OSLIMITS_OK) {
    return fail(message);
  }
  uint64_t cap = plan.heap_reason == OSLIMITS_HEAP_REASON_GIVEN ? plan.max_heap : 0;

  lua_State *state = luaL_newstate();
  if (state == NULL) return fail("not enough memory");
  luaL_openlibs(state);
  heap guarded;
  oslimits_status status = heap_guard(&guarded, state, cap);
  if (status != OSLIMITS_OK) return fail(oslimits_status_message(status));

  lua_pushcfunction(state, run_script);
  lua_pushlightuserdata(state, argv + script);
  int exit_code = 0;
  if (lua_pcall(state, 1, 0, 0) != LUA_OK) {
    bool is_text = lua_type(state, -1) == LUA_TSTRING;
    exit_code = fail(is_text ? lua_tostring(state, -1) : "the script's error is not a string");
  }
  lua_close(state);
  return exit_code;
}
