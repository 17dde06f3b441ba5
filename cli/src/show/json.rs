//! A status as JSON. Every key is always there, so that a program need not test for it.

use super::Status;
use oslimits::report::{Controller, Pressure, Source, Stall, Value};
use serde_json::{Map, Value as Json, json};

impl Status {
    pub fn to_json(&self) -> Json {
        let snapshot = &self.snapshot;
        let mut status = json!({
            "physical_memory": snapshot.physical_memory,
            "available_memory": snapshot.available_memory,
            "processor_count": snapshot.processor_count,
            "available_memory_with_cache": snapshot.available_memory_with_cache,
            "memory_headroom": snapshot.memory_headroom,
            "detected_processor_count": snapshot.detected_processor_count,
            "sources": {
                "physical_memory": self.source(snapshot.physical_memory_source, Controller::Memory),
                "available_memory": self.source(snapshot.available_memory_source, Controller::Memory),
                "processor_count": self.source(snapshot.processor_count_source, Controller::Cpu),
            },
            "containerized": snapshot.is_containerized,
            "memory_limited": snapshot.is_memory_limited(),
            "host": {
                "physical_memory": snapshot.host.physical_memory,
                "available_memory": snapshot.host.available_memory,
                "processor_count": snapshot.host.processor_count,
            },
            "cgroups": self.cgroups(),
            "quota_cpus": snapshot.quota_cpus().map_or(figure(snapshot.figures.cpu_quota), Json::from),
        });
        for (name, _, value) in snapshot.figures.iter() {
            status[name] = figure(value);
        }
        for (name, list) in &self.lists {
            status[name] = list.as_deref().map_or(figure(Value::Unsupported), Json::from);
        }
        status["pressure"] = json!({
            "cpu": pressure(snapshot.cpu_pressure),
            "memory": pressure(snapshot.memory_pressure),
            "io": pressure(snapshot.io_pressure),
        });
        status
    }

    fn source(&self, source: Source, controller: Controller) -> Json {
        let (kind, place) = match source {
            Source::Cgroup { level, file } => ("cgroup", Some((level, file))),
            Source::HiddenAncestor => ("hidden_ancestor", Some((0, "memory.stat"))),
            Source::Affinity => ("affinity", None),
            Source::Override => ("override", None),
            Source::Nodes => ("nodes", None),
            // The tool does not run on Windows.
            Source::Host | Source::Job | _ => ("host", None),
        };
        let (level, file) = place.unzip();
        let directory = level.and_then(|level| self.directory(controller, level));
        json!({ "kind": kind, "level": level, "directory": directory, "file": file })
    }

    fn cgroups(&self) -> Map<String, Json> {
        let describe = |(controller, path, directories): &(Controller, _, Vec<String>)| {
            let hierarchy = self.snapshot.hierarchy(*controller);
            let cgroup = json!({
                "version": hierarchy.map(|it| it.version as u8),
                "path": path,
                "directory": directories.first(),
                "visible_levels": directories.len(),
                "read_only": hierarchy.is_some_and(|it| it.is_read_only),
            });
            (controller.name().to_owned(), cgroup)
        };
        self.cgroups.iter().map(describe).collect()
    }
}

fn figure(value: Value) -> Json {
    match value {
        Value::Known(number) => number.into(),
        Value::Unlimited => "unlimited".into(),
        Value::Unsupported => "unsupported".into(),
    }
}

fn pressure(pressure: Pressure) -> Json {
    let stall = |stall: Option<Stall>| {
        let percent = |index: usize| {
            stall.map_or(figure(Value::Unsupported), |it| {
                (f64::from(it.averages[index]) / 100.0).into()
            })
        };
        let total = figure(stall.map(|it| it.total_micros).into());
        json!({ "average_10": percent(0), "average_60": percent(1), "average_300": percent(2), "total": total })
    };
    json!({ "some": stall(pressure.some), "full": stall(pressure.full) })
}
