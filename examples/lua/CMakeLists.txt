find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 REQUIRED)
# heap.c wraps a call inside Lua. The linker can do that only with Lua's static library.
find_library(LUA_ARCHIVE NAMES liblua5.4.a liblua.a REQUIRED)

add_executable(lua-vm main.c heap.c)
target_compile_features(lua-vm PRIVATE c_std_99)
target_include_directories(lua-vm SYSTEM PRIVATE "${LUA_INCLUDE_DIR}")
target_link_libraries(lua-vm PRIVATE oslimits::static "${LUA_ARCHIVE}" m ${CMAKE_DL_LIBS})
target_link_options(lua-vm PRIVATE LINKER:--wrap=lua_getallocf)
