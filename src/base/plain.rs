//! Structs that are nothing but bytes. bytemuck can derive this, but a VM that vendors the library
//! would then have to build a procedural macro.

/// Defines a `Copy` struct with C's layout that is `Pod`, or fails to compile.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_data {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        #[allow(unsafe_code)]
        const _: () = {
            const fn size_of_pod<T: bytemuck::Pod>() -> usize {
                size_of::<T>()
            }
            assert!(size_of::<$name>() == 0 $(+ size_of_pod::<$type>())*, "the struct has padding");
            // SAFETY: as checked above, every field is `Pod`, and so may be all zeroes.
            unsafe impl bytemuck::Zeroable for $name {}
            // SAFETY: the fields also fill the struct, which has C's layout.
            unsafe impl bytemuck::Pod for $name {}
        };
    };
}
