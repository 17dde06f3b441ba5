//! `oslimits run --report`: staying beside a command, to tell what it and its descendants needed.

mod advice;
mod charged;
mod child;
mod cpus;
mod kills;
mod memory;
mod output;
mod pace;
mod pages;
mod processes;
mod sum;
mod waits;

pub use output::Output;

use crate::target::Target;
use crate::watch::Follower;
use advice::Job;
use anyhow::Context;
use charged::Charged;
use child::Child;
use cpus::Cpus;
use kills::Kills;
use memory::Memory;
use oslimits::internal::{Question, Reader};
use oslimits::report::Controller;
use pace::Pace;
use processes::Processes;
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};
use waits::Waits;

/// Runs the command, writes the report, and ends as the command did. The result is why the command
/// could not be started.
pub fn run(command: &mut Command, mut output: Output) -> anyhow::Result<io::Error> {
    let (reader, own) = (Reader::new(Question::Own), Target::of_process(None));
    let cgroup = reader.cgroup(Controller::Memory).ok();
    let cgroup = cgroup.as_ref().and_then(|cgroup| cgroup.level(0));
    // The starting figures are read now, before the command can change them.
    let follower = Follower::start(&own)?;
    let mut job = Job {
        status: None,
        elapsed: Duration::ZERO,
        processes: Processes::new().context("--report needs /proc, and its lists of children")?,
        memory: Memory::new(cgroup.as_ref()),
        cpus: Cpus::new(),
        waits: Waits::new(follower.status()),
        kills: Kills::default(),
    };

    let started = Instant::now();
    let mut child = match Child::spawn(command, output.descriptor()) {
        Ok(child) => child,
        Err(error) => return Ok(error),
    };
    let target = Target::of_process((child.id as u32).try_into().ok());
    let mut follower = follower.turned_to(&target);
    let (mut samples, mut cgroup_samples) = (Pace::of_samples(), Pace::of_cgroup_samples());
    let status = loop {
        let due = samples.due();
        let reaped = samples.charge(|| child.wait_until(due));
        (job.status, job.elapsed) = (child.status, started.elapsed());

        let cgroup_is_due = job.status.is_some() || cgroup_samples.is_due();
        samples.charge(|| {
            let charged = cgroup.as_ref().and_then(|it| Charged::read(it, job.memory.is_alone()));
            let ended = job.processes.sample(&reaped);
            job.memory.sample(&job.processes, !ended.is_empty(), charged);
            job.cpus.sample(&job.processes, job.elapsed);
            // A victim is recognised because it ends just when the kernel counts a kill.
            if cgroup_is_due || !ended.is_empty() {
                let running = job.processes.running.len();
                job.kills.note(follower.news().kills, ended, running, &job.memory);
            }
        });
        job.memory.count_shared_pages(&job.processes);
        if cgroup_is_due {
            cgroup_samples.charge(|| {
                job.waits.sample(follower.status());
                job.kills.find_limit(&follower);
                output.write_so_far(&job);
            });
        }
        if let Some(status) = job.status {
            break status;
        }
    };
    output.write(&job);
    child::end_as(status)
}
