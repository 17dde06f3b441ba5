//! From limits to a plan for the heap and the threads.
