//! How much swap a process may use.

use super::Value;

/// A limit as the system sets it.
#[derive(Clone, Copy, Debug)]
pub enum SwapLimit {
    Alone(Value),
    WithMemory(Value),
}

/// One limit on swap, expressed both without memory and with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swap {
    /// Bytes of swap on top of the memory limit.
    pub alone: Value,
    /// Bytes of memory and swap together.
    pub with_memory: Value,
}

impl Swap {
    /// Where swap is not accounted, only memory counts.
    pub(crate) fn new(memory_limit: Value, limit: SwapLimit) -> Self {
        use Value::{Known, Unlimited, Unsupported};
        let (alone, with_memory) = match (memory_limit, limit) {
            (_, SwapLimit::Alone(Unsupported) | SwapLimit::WithMemory(Unsupported)) => {
                (Unsupported, memory_limit)
            }
            (Known(memory), SwapLimit::Alone(Known(swap))) => {
                (Known(swap), Known(memory.saturating_add(swap)))
            }
            (Known(_), SwapLimit::Alone(Unlimited)) => (Unlimited, Unlimited),
            (Unlimited | Unsupported, SwapLimit::Alone(swap)) => (swap, memory_limit),
            (Known(memory), SwapLimit::WithMemory(Known(both))) => {
                (Known(both.saturating_sub(memory)), Known(both))
            }
            (_, SwapLimit::WithMemory(both)) => (Unlimited, both),
        };
        Self { alone, with_memory }
    }

    /// With a swappiness of 0 a process is killed at its memory limit, not swapped.
    pub(crate) fn given_swappiness(self, memory_limit: Value, swappiness: Value) -> Self {
        match (memory_limit, swappiness) {
            (Value::Known(_), Value::Known(0)) => {
                Self { alone: swappiness, with_memory: memory_limit }
            }
            _ => self,
        }
    }
}
