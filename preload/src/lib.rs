#![no_std]

oslimits::define_panic_handler!();
