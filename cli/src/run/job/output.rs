//! The report: a few lines on standard error, or JSON in a file.

use super::advice::{Advice, Job};
use super::kills::Victim;
use anyhow::Context;
use oslimits::internal::text::{Escaped, Size};
use serde_json::{Value, json};
use std::fmt::Write as _;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

/// A job can lose hundreds of workers. The JSON has them all.
const MOST_VICTIMS_SHOWN: usize = 3;

pub enum Output {
    Text,
    /// Kept up to date, as Kubernetes kills all of a container's processes at once.
    File(File),
    /// A pipe, a device, or a file that the command writes to as well.
    Stream(File),
}

impl Output {
    /// Opens the file now, so that a bad path is reported before a long job and not after it.
    pub fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path else { return Ok(Self::Text) };
        let identity = |it: Metadata| (it.dev(), it.ino());
        let named = fs::metadata(path).map(identity).ok();
        // If it is our standard output or error, share that descriptor. A new one would have its own
        // offset, and the command and the report would overwrite each other.
        for standard in [io::stdout().as_fd(), io::stderr().as_fd()] {
            let copy = File::from(standard.try_clone_to_owned()?);
            if named == Some(identity(copy.metadata()?)) {
                return Ok(Self::Stream(copy));
            }
        }
        let file =
            File::create(path).with_context(|| format!("cannot write the report to {path:?}"))?;
        Ok(if file.metadata()?.is_file() { Self::File(file) } else { Self::Stream(file) })
    }

    pub fn descriptor(&self) -> Option<RawFd> {
        match self {
            Self::Text => None,
            Self::File(file) | Self::Stream(file) => Some(file.as_raw_fd()),
        }
    }

    pub fn write_so_far(&self, job: &Job) {
        if let (Self::File(file), None) = (self, job.status) {
            let _ = replace(file, job);
        }
    }

    /// A failure does not change the exit status, which is the command's.
    pub fn write(&mut self, job: &Job) {
        let written = match self {
            Self::Text => io::stderr().write_all(text(job).as_bytes()),
            Self::File(file) => replace(file, job),
            Self::Stream(file) => file.write_all(format!("{}\n", to_json(job)).as_bytes()),
        };
        if let Err(error) = written {
            let _ =
                write!(io::stderr(), "oslimits: cannot write the report: {error}\n{}", text(job));
        }
    }
}

fn replace(file: &File, job: &Job) -> io::Result<()> {
    let line = format!("{}\n", to_json(job));
    // Spaces cover the end of a longer report, in case a kill comes between the two calls.
    file.write_all_at(format!("{line:0$}", file.metadata()?.len() as usize).as_bytes(), 0)?;
    file.set_len(line.len() as u64)
}

fn text(job: &Job) -> String {
    let status = job.status.unwrap_or_default();
    let ending = match status.signal() {
        Some(signal) => format!("was ended by signal {signal}"),
        None => format!("ended with status {}", status.code().unwrap_or(0)),
    };
    let mut text =
        format!("oslimits: the command {ending} after {:.1} s\n", job.elapsed.as_secs_f64());
    let mut row = |label: &str, line: String| _ = writeln!(text, "  {label:12}{line}");

    let left_out =
        if job.memory.is_alone() { "file cache" } else { "file cache and unmapped files in tmpfs" };
    row("memory", format!("{} at its peak, without {left_out}", Size(job.memory.peak())));
    let (average, peak) = (job.cpus.average, job.cpus.peak());
    row("CPUs", format!("{average:.2} busy on average, and {peak:.2} in the busiest second"));
    let throttled = job.throttled_percent();
    row("throttled", format!("{throttled:.0}% of the time in which it had work to do"));
    let for_memory = job.waits.memory_percent(job.elapsed);
    let for_memory =
        for_memory.map_or("not counted here".into(), |it| format!("{it:.0}% of the time"));
    row("memory wait", for_memory);

    let shown = &job.kills.victims[..job.kills.victims.len().min(MOST_VICTIMS_SHOWN)];
    for Victim { id, name, memory } in shown {
        let (name, memory) = (Escaped(name), Size(*memory));
        row(
            "killed",
            format!("{name} (process {id}), for lack of memory; it held {memory} when last seen"),
        );
    }
    if let rest @ 1.. = job.kills.count - shown.len() as u64 {
        let more = if shown.is_empty() { "of its processes" } else { "more" };
        row("killed", format!("{rest} {more}, for lack of memory"));
    }

    let (memory, cpus) = (job.memory_advice(), job.cpu_advice());
    let or_more = |is_too_little| if is_too_little { "more than " } else { "" };
    let mebibytes = format!("{}{}", or_more(memory.is_too_little), memory.limit >> 20);
    let cpu = format!("{}{}", or_more(cpus.is_too_little), (cpus.limit * 1000.0).round() / 1000.0);
    row("Kubernetes", format!("limits: {{ memory: {mebibytes}Mi, cpu: {cpu} }}"));
    row("Docker", format!("--memory {mebibytes}m --cpus {cpu}"));
    row("rule", format!("memory: {}. CPUs: {}.", memory.rule, cpus.rule));
    job.cautions().for_each(|caution| row("caution", caution.into()));
    text
}

fn to_json(job: &Job) -> Value {
    fn split<T: Copy>(advice: &Advice<T>) -> [Option<T>; 2] {
        [false, true].map(|it| (advice.is_too_little == it).then_some(advice.limit))
    }
    let (memory, cpus) = (job.memory_advice(), job.cpu_advice());
    let ([memory_limit, memory_above], [cpu_limit, cpus_above]) = (split(&memory), split(&cpus));
    let victim = |it: &Victim| json!({ "pid": it.id, "name": Escaped(&it.name).to_string(), "memory": it.memory });
    json!({
        "ended": job.status.is_some(),
        "exit_status": job.status.and_then(|it| it.code()),
        "signal": job.status.and_then(|it| it.signal()),
        "elapsed_time": job.elapsed.as_micros() as u64,
        "peak_memory": job.memory.peak(),
        "counted_by_cgroup": job.memory.is_alone(),
        "cpus_used": job.cpus.average,
        "peak_cpus_used": job.cpus.peak(),
        "throttled_time_percent": job.throttled_percent(),
        "memory_wait_percent": job.waits.memory_percent(job.elapsed),
        "oom_kills": job.kills.count,
        "killed": job.kills.victims.iter().map(victim).collect::<Value>(),
        "suggested_memory_limit": memory_limit,
        "needs_more_memory_than": memory_above,
        "memory_rule": memory.rule,
        "suggested_cpu_limit": cpu_limit,
        "needs_more_cpus_than": cpus_above,
        "cpu_rule": cpus.rule,
        "cautions": job.cautions().collect::<Value>(),
    })
}
