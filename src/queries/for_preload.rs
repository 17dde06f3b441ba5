//! The figures that the preload builds its views from.
