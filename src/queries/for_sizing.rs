//! The figures that ergonomics and the heap guard decide from.
