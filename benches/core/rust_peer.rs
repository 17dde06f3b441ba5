//! Rust's own count, for `peers.cpp`.

#[unsafe(no_mangle)]
extern "C" fn rust_available_parallelism() -> usize {
    std::thread::available_parallelism().map_or(0, usize::from)
}
