//! loom's atomics behind the `const` constructors that our statics need and loom lacks.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
pub use std::sync::atomic::Ordering;

thread_local! {
    /// By address. loom runs all the threads of a model on one real thread.
    static MODELS: RefCell<HashMap<usize, Rc<loom::sync::atomic::AtomicU64>>> = RefCell::default();
    /// A model with many loads would never end if each could also give an old value.
    pub static LOADS_ARE_CURRENT: Cell<bool> = const { Cell::new(false) };
}

/// Starts an execution. It must then use each atomic once before it starts a thread.
pub fn forget_all() {
    MODELS.take();
}

/// Does that for a value whose words are all atomics that start as 0, or padding.
pub fn use_all_in<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(8) {
        let model = Rc::new(loom::sync::atomic::AtomicU64::new(0));
        MODELS.with_borrow_mut(|all| all.insert(std::ptr::from_ref(value).addr() + offset, model));
    }
}

macro_rules! atomic {
    ($name:ident, $integer:ty) => {
        pub struct $name(u64);

        impl $name {
            pub const fn new(initial: $integer) -> Self {
                Self(initial as _)
            }

            fn model(&self) -> Rc<loom::sync::atomic::AtomicU64> {
                let new = || Rc::new(loom::sync::atomic::AtomicU64::new(self.0));
                MODELS.with_borrow_mut(|all| {
                    all.entry(&raw const *self as _).or_insert_with(new).clone()
                })
            }

            pub fn load(&self, order: Ordering) -> $integer {
                match LOADS_ARE_CURRENT.get() {
                    true => self.fetch_add(0, order),
                    false => self.model().load(order) as _,
                }
            }

            /// A swap, as loom leaves two plain stores unordered, which no processor does.
            pub fn store(&self, value: $integer, order: Ordering) {
                self.model().swap(value as _, order);
            }

            pub fn fetch_add(&self, value: $integer, order: Ordering) -> $integer {
                self.model().fetch_add(value as _, order) as _
            }

            pub fn fetch_sub(&self, value: $integer, order: Ordering) -> $integer {
                self.model().fetch_sub(value as _, order) as _
            }

            pub fn fetch_or(&self, value: $integer, order: Ordering) -> $integer {
                self.model().fetch_or(value as _, order) as _
            }

            pub fn fetch_max(&self, value: $integer, order: Ordering) -> $integer {
                self.model().fetch_max(value as _, order) as _
            }

            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($integer) -> Option<$integer>,
            ) -> Result<$integer, $integer> {
                let mut old = self.load(failure);
                while let Err(now) =
                    self.compare_exchange(old, change(old).ok_or(old)?, success, failure)
                {
                    old = now;
                }
                Ok(old)
            }

            pub fn compare_exchange(
                &self,
                old: $integer,
                new: $integer,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$integer, $integer> {
                let outcome = self.model().compare_exchange(old as _, new as _, success, failure);
                outcome.map(|it| it as _).map_err(|it| it as _)
            }
        }
    };
}

atomic!(AtomicU32, u32);
atomic!(AtomicU64, u64);
