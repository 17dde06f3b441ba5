//! Refusing an allocation before the kernel would kill.
