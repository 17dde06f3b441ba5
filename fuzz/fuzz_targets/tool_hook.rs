//! The container's configuration, as Podman passes it to the hook.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only a part of each module is called")]

#[path = "../../cli/src/container.rs"]
mod container;
#[path = "../../cli/src/libraries.rs"]
mod libraries;
#[path = "../../cli/src/hook/precreate.rs"]
mod precreate;
#[path = "../../cli/src/target/mod.rs"]
mod target;

use serde_json::{Value, json};

fn edited(input: &[u8]) -> anyhow::Result<Option<Value>> {
    precreate::edited(input, |_, library, _| Ok(library.file_name().into()))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of the `LD_PRELOAD` that counts, which is the last.
fn preloads(config: &Value) -> Vec<&str> {
    let mut variables = list(&config["process"]["env"]).iter().rev();
    let value = variables.find_map(|it| it.as_str()?.strip_prefix("LD_PRELOAD="));
    value.unwrap_or_default().split([' ', ':']).filter(|it| !it.is_empty()).collect()
}

/// A configuration that can be served. Each line of `text` replaces one of its parts.
fn configuration(text: &str) -> Value {
    let mut config = json!({
        "annotations": { "oslimits.preload": "on", "oslimits.guard": "on" },
        "mounts": [{ "destination": "/dev", "type": "tmpfs" }, { "destination": "/a" }],
        "process": { "env": ["A=b", "LD_PRELOAD=a.so"] },
        "root": { "path": "/root" },
        "linux": { "namespaces": [{ "type": "pid" }] },
    });
    let parts = [
        "/process/env/0",
        "/process/env/1",
        "/annotations/oslimits.guard",
        "/annotations/oslimits.preload",
        "/mounts/1/destination",
        "/mounts/1",
        "/linux/namespaces",
        "/process/env",
        "/process",
        "/annotations",
        "/mounts",
        "/root",
    ];
    for (part, line) in parts.into_iter().zip(text.lines()).filter(|it| !it.1.is_empty()) {
        *config.pointer_mut(part).unwrap() = serde_json::from_str(line).unwrap_or(line.into());
    }
    config
}

fn check(input: &[u8]) {
    let Ok(before) = serde_json::from_slice::<Value>(input) else {
        return assert!(edited(input).is_err() && precreate::explained(input, "").is_none());
    };
    match edited(input) {
        Ok(None) => {}
        Ok(Some(after)) => check_change(&before, after),
        // A container that cannot be served gets one annotation, and nothing else.
        Err(error) => {
            let Some(after) = precreate::explained(input, &error.to_string()) else { return };
            let (mut expected, cause) = (before, &after["annotations"]["oslimits.unchanged"]);
            assert!(!cause.as_str().unwrap().contains(char::is_control));
            expected["annotations"]["oslimits.unchanged"] = cause.clone();
            assert_eq!(after, expected);
        }
    }
}

fn check_change(before: &Value, mut after: Value) {
    assert!(edited(after.to_string().as_bytes()).unwrap().is_none(), "it is served only once");
    let added = list(&after["mounts"]).strip_prefix(list(&before["mounts"])).unwrap();
    let added: Vec<_> = added.iter().map(|it| it["destination"].as_str().unwrap()).collect();
    assert!(!added.is_empty() && added.iter().all(|it| preloads(&after).contains(it)));
    let own = |config| preloads(config).into_iter().filter(|it| !added.contains(it));
    assert!(own(before).eq(own(&after)), "its own libraries keep their order");

    let is_ours = |it: &&Value| it.as_str().is_some_and(|it| it.starts_with("LD_PRELOAD="));
    let others = |config: &Value| -> Vec<_> {
        list(&config["process"]["env"]).iter().filter(|it| !is_ours(it)).cloned().collect()
    };
    assert!(others(&after).starts_with(&others(before)));
    assert_eq!(list(&after["process"]["env"]).iter().filter(is_ours).count(), 1);

    let mut before = before.clone();
    for config in [&mut before, &mut after] {
        config["mounts"].take();
        config["process"]["env"].take();
    }
    assert_eq!(before, after, "nothing else changes");
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
    check(configuration(&String::from_utf8_lossy(input)).to_string().as_bytes());
});
