//! The note that tells a linker that this code works with CET. `.cargo/config.toml` makes it true.

core::arch::global_asm!(
    ".pushsection .note.gnu.property, \"a\", @note",
    ".p2align 3",
    // The sizes of the name and the property, and NT_GNU_PROPERTY_TYPE_0.
    ".long 4, 16, 5",
    ".asciz \"GNU\"",
    // GNU_PROPERTY_X86_FEATURE_1_AND, its size, IBT | SHSTK, and padding.
    ".long 0xc0000002, 4, 3, 0",
    ".popsection",
);
