# libnode exports V8. Its file has a version after the suffix, so find_library cannot see it.
file(GLOB libnode "${NODE_PREFIX}/lib/libnode.so*")
if(NOT libnode)
  message(FATAL_ERROR "There is no lib/libnode.so* in NODE_PREFIX, ${NODE_PREFIX}")
endif()

add_executable(v8-vm main.cpp)
target_compile_features(v8-vm PRIVATE cxx_std_17)
target_compile_options(v8-vm PRIVATE -fno-rtti)
target_include_directories(v8-vm SYSTEM PRIVATE "${NODE_PREFIX}/include/node")
# libnode needs the C++ runtime that it was packaged with.
target_link_directories(v8-vm PRIVATE "${NODE_PREFIX}/lib")
target_link_libraries(v8-vm PRIVATE oslimits::static ${libnode})
