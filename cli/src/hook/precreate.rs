//! Podman's `precreate` stage, which may edit the container's configuration.

use crate::container::{Change, Container, MOUNT_OPTIONS};
use crate::libraries::Library;
use crate::target::overrides::value_in;
use anyhow::{Context, ensure};
use oslimits::internal::text::Escaped;
use serde_json::{Value, json};

/// The new configuration, or `None` if the container needs no change. `source` is given the
/// container's root, and returns the file to mount for a library.
pub fn edited(
    input: &[u8],
    source: impl Fn(&str, Library, &Change) -> anyhow::Result<String>,
) -> anyhow::Result<Option<Value>> {
    let mut config: Value = serde_json::from_slice(input)?;
    // The other stages are handed the container's state in place of its configuration.
    ensure!(
        config["bundle"].is_null(),
        "this hook works only at Podman's precreate stage. For containerd and CRI-O, use `oslimits nri`"
    );
    let Some(change) = describe(&config).change(true)? else { return Ok(None) };

    let root = config["root"]["path"].as_str().context("its configuration has no root.path")?;
    let root = root.to_owned();
    let mounts = config["mounts"].as_array_mut().context("it has no mounts")?;
    for library in &change.libraries {
        mounts.push(json!({
            "destination": library.path_in_container(),
            "type": "bind",
            "source": source(&root, *library, &change)?,
            "options": MOUNT_OPTIONS,
        }));
    }

    let process = config["process"].as_object_mut().context("it has no process")?;
    let variables = process.entry("env").or_insert(json!([]));
    let variables = variables.as_array_mut().context("its process.env is not a list")?;
    for (name, value) in change.variables {
        variables.retain(|variable| value_in(text(variable).as_bytes(), name).is_none());
        variables.push(format!("{name}={value}").into());
    }
    Ok(Some(config))
}

/// The configuration with the cause as an annotation, since Podman discards our standard error.
pub fn explained(input: &[u8], cause: &str) -> Option<Value> {
    let mut config: Value = serde_json::from_slice(input).ok()?;
    let annotations = config.as_object_mut()?.entry("annotations").or_insert(json!({}));
    let cause = Escaped(cause.as_bytes()).to_string();
    annotations.as_object_mut()?.insert("oslimits.unchanged".into(), cause.into());
    Some(config)
}

fn describe(config: &Value) -> Container<'_> {
    let annotations = config["annotations"].as_object().into_iter().flatten();
    let mounts = config["mounts"].as_array().into_iter().flatten();
    let variables = config["process"]["env"].as_array().into_iter().flatten();
    let namespaces = config["linux"]["namespaces"].as_array().into_iter().flatten();
    Container {
        name: None,
        annotations: annotations.map(|(key, value)| (key.as_str(), text(value))).collect(),
        mounts: mounts.map(|mount| (text(&mount["destination"]), text(&mount["type"]))).collect(),
        variables: variables.map(|variable| text(variable).as_bytes()).collect(),
        namespaces: namespaces.map(|namespace| text(&namespace["type"])).collect(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
