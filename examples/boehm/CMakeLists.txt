find_path(GC_INCLUDE_DIR gc.h REQUIRED)
find_library(GC_LIBRARY gc REQUIRED)

add_executable(boehm-vm main.c)
target_compile_features(boehm-vm PRIVATE c_std_99)
target_include_directories(boehm-vm SYSTEM PRIVATE "${GC_INCLUDE_DIR}")
target_link_libraries(boehm-vm PRIVATE oslimits::static "${GC_LIBRARY}")
