//! `liboslimits_preload.so` and `oslimits run`. Limits come from trees; the guests have real ones.

mod affinity;
pub mod container;
mod cpus;
mod files;
mod go;
mod hazards;
mod library;
mod load;
mod memory;
mod ordinary_work;
mod programs;
mod run;
mod runtimes;
mod sandbox;
mod settings;
mod stack;
mod times;
mod views;
