//! Why the heap has its size.

use core::ffi::CStr;
use core::fmt;

/// The rule that set the maximum heap. It displays as a phrase for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeapReason {
    /// `-Xmx` gave it.
    Given,
    /// It is `MaxRAMPercentage` of memory.
    MaxRamPercentage,
    /// It is `MinRAMPercentage` of memory, as that is under HotSpot's floor.
    MinRamPercentage,
    /// It was raised to the policy's floor: about 125 MiB for HotSpot's rules, or else 256 MiB.
    Floor,
    /// It was lowered to the cap of the capped and embedded policies.
    Cap,
    /// It is 256 MiB, as the policy does not size it from memory here.
    Fixed,
    /// It was lowered to `ErgoHeapSizeLimit`.
    ErgoHeapSizeLimit,
    /// It was lowered to half the address-space limit.
    AddressSpace,
    /// It was lowered to what compressed pointers can reach.
    CompressedOops,
    /// It was raised to the initial or minimum heap that an option gave.
    InitialHeap,
}

impl HeapReason {
    /// A name for programs, such as `max_ram_percentage`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "given",
            Self::MaxRamPercentage => "max_ram_percentage",
            Self::MinRamPercentage => "min_ram_percentage",
            Self::Floor => "floor",
            Self::Cap => "cap",
            Self::Fixed => "fixed",
            Self::ErgoHeapSizeLimit => "ergo_heap_size_limit",
            Self::AddressSpace => "address_space",
            Self::CompressedOops => "compressed_oops",
            Self::InitialHeap => "initial_heap",
        }
    }

    /// What it displays as, for the C API.
    #[doc(hidden)]
    pub fn phrase(self) -> &'static CStr {
        match self {
            Self::Given => c"given by -Xmx",
            Self::MaxRamPercentage => c"MaxRAMPercentage of memory",
            Self::MinRamPercentage => c"MinRAMPercentage of memory, which rules small heaps",
            Self::Floor => c"raised to the policy's floor",
            Self::Cap => c"lowered to the policy's cap",
            Self::Fixed => c"the policy's fixed size",
            Self::ErgoHeapSizeLimit => c"lowered to ErgoHeapSizeLimit",
            Self::AddressSpace => c"lowered to half the address-space limit",
            Self::CompressedOops => c"lowered to keep compressed pointers",
            Self::InitialHeap => c"raised to the initial heap",
        }
    }
}

impl fmt::Display for HeapReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.phrase().to_str().map_err(|_| fmt::Error)?)
    }
}
