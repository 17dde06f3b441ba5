//! Enums whose variants each come with a fact, such as a name, written beside the variant.

/// Defines the enum, its list `ALL`, and the method that gives each variant's fact.
///
/// The C API numbers the variants in this order, so a new one goes at the end.
macro_rules! listed_enum {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident => $fact:expr,)+ }
        $(#[$method_doc:meta])*
        $visibility:vis fn $method:ident(self) -> $type:ty;
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $name {
            /// All of them, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            $(#[$method_doc])*
            $visibility fn $method(self) -> $type {
                match self { $(Self::$variant => $fact,)+ }
            }
        }
    };
}
pub(crate) use listed_enum;
