//! Why the heap has its size.

use crate::base::listed_enum;
use core::ffi::CStr;
use core::fmt;

listed_enum! {
    /// The rule that set the maximum heap. It displays as a phrase for people.
    #[non_exhaustive]
    pub enum HeapReason {
        /// `-Xmx` gave it.
        Given => ("given", c"given by -Xmx"),
        /// It is `MaxRAMPercentage` of memory.
        MaxRamPercentage => ("max_ram_percentage", c"MaxRAMPercentage of memory"),
        /// It is `MinRAMPercentage` of memory, as that is under HotSpot's floor.
        MinRamPercentage =>
            ("min_ram_percentage", c"MinRAMPercentage of memory, which rules small heaps"),
        /// It was raised to the policy's floor: about 125 MiB for HotSpot's rules, or else 256 MiB.
        Floor => ("floor", c"raised to the policy's floor"),
        /// It was lowered to the cap of the capped and embedded policies.
        Cap => ("cap", c"lowered to the policy's cap"),
        /// It is 256 MiB, as the policy does not size it from memory here.
        Fixed => ("fixed", c"the policy's fixed size"),
        /// It was lowered to `ErgoHeapSizeLimit`.
        ErgoHeapSizeLimit => ("ergo_heap_size_limit", c"lowered to ErgoHeapSizeLimit"),
        /// It was lowered to half the address-space limit.
        AddressSpace => ("address_space", c"lowered to half the address-space limit"),
        /// It was lowered to what compressed pointers can reach.
        CompressedOops => ("compressed_oops", c"lowered to keep compressed pointers"),
        /// It was raised to the initial or minimum heap that an option gave.
        InitialHeap => ("initial_heap", c"raised to the initial heap"),
    }
    #[doc(hidden)]
    pub fn name_and_phrase(self) -> (&'static str, &'static CStr);
}

impl HeapReason {
    /// A name for programs, such as `max_ram_percentage`.
    pub fn name(self) -> &'static str {
        self.name_and_phrase().0
    }
}

impl fmt::Display for HeapReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name_and_phrase().1.to_str().map_err(|_| fmt::Error)?)
    }
}
