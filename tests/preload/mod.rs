//! `liboslimits_preload.so` and `oslimits run`. Limits come from trees; the guests have real ones.

mod affinity;
mod container;
mod cpus;
mod files;
mod hazards;
mod library;
mod memory;
mod ordinary_work;
mod programs;
mod run;
mod runtimes;
mod settings;
mod views;
