//! The keys and types in the JSON of every command that has `--json`, over all layouts.

use super::Facts;
use crate::packaging::support::*;
use serde_json::{Value, json};

pub fn facts() -> Facts {
    let mut facts = Facts::new();
    for subcommand in subcommands() {
        let has = |flag: &str| subcommand.flags.iter().any(|it| it == flag);
        if !has("--json") {
            continue;
        }
        // Rates start with the second sample.
        let samples: &[_] = if has("--interval") { &["--count=2", "--interval=10ms"] } else { &[] };
        for layout in Layout::all() {
            let mut run = tool();
            run.args([&subcommand.name, "--json"]).args(samples).arg("--replay").arg(layout.file);
            for value in serde_json::Deserializer::from_str(&run.stdout_text()).into_iter() {
                add(&mut facts, &format!("json {} $", subcommand.name), &value.unwrap());
            }
        }
    }
    facts
}

fn add(facts: &mut Facts, path: &str, value: &Value) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a fraction",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(items) => {
            items.iter().for_each(|item| add(facts, &format!("{path}[]"), item));
            "an array"
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| add(facts, &format!("{path}.{key}"), member));
            "an object"
        }
    };
    facts.insert(format!("{path} can be {kind}"));
}

#[test]
fn a_nested_key_that_goes_or_changes_its_type_loses_a_fact() {
    let facts_of = |value| {
        let mut facts = Facts::new();
        add(&mut facts, "$", &value);
        facts
    };
    let before = facts_of(json!({"list": [{"key": 1}]}));
    assert!(before.is_subset(&facts_of(json!({"list": [{"key": 2, "added": 3}]}))));
    for member in [json!({"renamed": 1}), json!({"key": "1"}), json!({"key": 1.5})] {
        assert!(!before.is_subset(&facts_of(json!({"list": [member]}))));
    }
}
