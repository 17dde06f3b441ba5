//! Figures that no one file holds: they come from other processes and cgroups, or from system calls.
//!
//! A capture keeps the figures, but none of the names behind them. A figure is `None` if it cannot be
//! had, or if no finding could depend on it.

mod members;
mod tmpfs;
mod user;

use super::levels::{self, Level, tightest_memory_level};
use crate::target::{View, is_java, number, stand_in_root, value};
use std::cell::LazyCell;
use std::path::PathBuf;

/// Sizes are in bytes.
#[derive(Default)]
pub struct Survey {
    /// The process, or the largest one in its cgroup, is a JVM.
    pub is_jvm: bool,
    /// What the cgroup's processes gave back with `MADV_FREE`, and have not written since.
    pub still_given_back: Option<u64>,
    /// The shared memory under the tightest limit that belongs to no cgroup with a process.
    pub left_behind: Option<u64>,
    /// The files in every tmpfs that the process sees.
    pub in_tmpfs: Option<u64>,
    pub dev_shm_size: Option<u64>,
    pub dev_shm_used: Option<u64>,
    /// The threads that count against the process's `RLIMIT_NPROC`, if that binds it.
    pub user_tasks: Option<u64>,
}

impl Survey {
    /// `memory` are the memory controller's levels.
    pub fn read(view: &View, memory: &[Level], process_limit: Option<u64>) -> Self {
        let text = view.survey(|| Self::take(view, memory, process_limit).into_text());
        let mut survey = Self { is_jvm: number(&text, "jvm ") == Some(1), ..Self::default() };
        for (key, figure) in survey.figures() {
            *figure = number(&text, key);
        }
        survey
    }

    fn figures(&mut self) -> [(&'static str, &mut Option<u64>); 6] {
        [
            ("still_given_back ", &mut self.still_given_back),
            ("left_behind ", &mut self.left_behind),
            ("in_tmpfs ", &mut self.in_tmpfs),
            ("dev_shm_size ", &mut self.dev_shm_size),
            ("dev_shm_used ", &mut self.dev_shm_used),
            ("user_tasks ", &mut self.user_tasks),
        ]
    }

    fn into_text(mut self) -> String {
        let jvm = self.is_jvm.then(|| "jvm 1\n".to_owned());
        let lines = self.figures().map(|(key, figure)| figure.map(|it| format!("{key}{it}\n")));
        jvm.into_iter().chain(lines.into_iter().flatten()).collect()
    }

    fn take(view: &View, memory: &[Level], process_limit: Option<u64>) -> Self {
        let status = view.text_of_process("status").unwrap_or_default();
        let is_jvm = value(&status, "Name:").is_some_and(|name| is_java(name.as_bytes()));
        if stand_in_root().is_some() {
            let dev_shm_size = tmpfs::dev_shm_size(&view.mounts());
            return Self { is_jvm, dev_shm_size, ..Self::default() };
        }

        let own = levels::own(memory);
        let ids = LazyCell::new(|| own.map(|it| members::under(&it.path)).unwrap_or_default());
        let largest = LazyCell::new(|| members::largest(&ids));
        let process = view.process_directory().map(PathBuf::from);
        let process = process.or_else(|| Some(format!("/proc/{}", largest.as_ref()?.0).into()));
        let mounts = process.as_deref().and_then(tmpfs::Mounts::of);
        let (dev_shm_size, dev_shm_used) = mounts.as_ref().map_or((None, None), |it| it.dev_shm());
        let mut survey = Self {
            is_jvm,
            dev_shm_size,
            dev_shm_used,
            user_tasks: process.zip(process_limit).and_then(|(it, limit)| user::tasks(&it, limit)),
            ..Self::default()
        };

        let limits = memory.iter().flat_map(|it| [it.memory.limit.known(), it.memory.high]);
        let Some((own, least_limit)) = own.zip(limits.flatten().min()) else { return survey };
        let matters = |bytes: u64| bytes >= least_limit / 10;
        let contents = &own.memory.contents;
        survey.is_jvm |= largest.as_ref().is_some_and(|(_, stat)| is_java(&stat.name));
        if matters(contents.given_back) {
            survey.still_given_back = members::given_back(&ids);
        }
        if matters(contents.shared) {
            survey.in_tmpfs = mounts.as_ref().and_then(tmpfs::Mounts::used);
        }
        survey.left_behind = tightest_memory_level(memory)
            .filter(|it| matters(it.memory.contents.shared.saturating_sub(contents.shared)))
            .and_then(|shared| members::left_behind(&shared.path, &own.path));
        survey
    }
}
