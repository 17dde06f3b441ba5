//! Pure parsers for the kernel's text files. They see bytes through a [`Scanner`],
//! so a line may have any length and arrive in any pieces.

pub mod cpu_list;
pub mod membership;
pub mod mountinfo;
pub mod pressure;
mod scanner;
#[cfg(test)]
mod tests;
pub mod values;

pub use scanner::Scanner;
