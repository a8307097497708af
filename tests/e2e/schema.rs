//! The published JSON Schema is the one that the configuration's types give, and a real validator agrees with `check`.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};
use wardpost_model::config::Config;
use wardpost_sdk::Configure;

use crate::peers::installed::python;
use crate::support::Project;

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// TOML has no null: an optional key is left out.
fn remove_null(schema: &mut Schema) {
    let is_null = |value: &Value| value.is_null() || value == "null" || value["type"] == "null";
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !is_null(choice));
        }
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}

/// Editors of TOML know draft 7 best.
fn generator() -> SchemaGenerator {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(RecursiveTransform(remove_null)).into_generator()
}

/// The clause that gives the bundled plugin `name` its own settings.
fn settings_of<P: Configure<Settings: JsonSchema>>(name: &str) -> Value {
    let mut settings = generator().into_root_schema_for::<P::Settings>();
    settings.remove("$schema");
    settings.remove("title");
    json!({
        "if": {"properties": {"source": {"const": format!("builtin:{name}")}}, "required": ["source"]},
        "then": {"properties": {"settings": settings}},
    })
}

fn generated() -> String {
    let mut schema = Config::schema(generator()).to_value();
    schema["title"] = "wardpost.toml".into();
    schema["properties"]["plugins"]["items"]["allOf"] = json!([
        settings_of::<wardpost_rules::Rules>("rules"),
        settings_of::<wardpost_injection_guard::Guard>("injection-guard"),
        settings_of::<wardpost_dlp::Dlp>("dlp"),
        settings_of::<wardpost_delegation_rules::Rules>("delegation-rules"),
        settings_of::<wardpost_threat_feed::Feeds>("threat-feed"),
    ]);
    format!("{schema:#}\n")
}

/// Where each of `files` breaks the schema that the binary prints.
async fn faults(project: &Project, files: &[PathBuf]) -> Vec<Value> {
    let schema = project.write("schema.json", project.run(&["schema"]).await.exits(0).stdout);
    let output = python("schema")
        .args(files)
        .stdin(fs::File::open(schema).unwrap())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let output = output.wait_with_output().await.unwrap();
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_published_schema_is_current() {
    let path = in_checkout("docs/wardpost.schema.json");
    let (published, generated) = (fs::read_to_string(&path).unwrap(), generated());
    if published != generated {
        fs::write(&path, generated).unwrap();
        panic!("docs/wardpost.schema.json was out of date and has been rewritten; review and commit it");
    }
}

#[tokio::test]
async fn every_ready_policy_and_the_first_configuration_fit_it() {
    let project = Project::new();
    project.run(&["init"]).await.exits(0);
    let files = fs::read_dir(in_checkout("policies")).unwrap().map(|file| file.unwrap().path());
    let is_policy = |file: &PathBuf| {
        file.extension().is_some_and(|it| it == "toml") && !file.to_str().unwrap().ends_with(".cases.toml")
    };
    let files: Vec<_> = files.filter(is_policy).chain([project.path("wardpost.toml")]).collect();

    assert_eq!(faults(&project, &files).await, vec![json!([]); files.len()], "{files:?}");
}

#[tokio::test]
async fn it_finds_mistakes_where_they_are() {
    let project = Project::new();
    let rule = "[[plugins]]\nname = 'r'\nsource = 'builtin:rules'\n[[plugins.settings.rule]]\nname = 'a'\n";
    let mistakes = [
        ("version = 1".to_owned(), "$"),
        ("version = 2\nplugins = []".to_owned(), "$.version"),
        ("plugins = []\ngroups.a.may_cal = []".to_owned(), "$.groups.a"),
        ("plugins = []\nagents.a.groups = 'a'".to_owned(), "$.agents.a.groups"),
        ("plugins = []\nupstreams.a.operations.get = 'reads'".to_owned(), "$.upstreams.a.operations.get"),
        (format!("{rule}action = 'block'"), "$.plugins[0].settings.rule[0].action"),
        (format!("{rule}action = 'deny'\nwhen = true"), "$.plugins[0].settings.rule[0].when"),
    ];
    let files: Vec<_> = mistakes
        .iter()
        .enumerate()
        .map(|(index, (text, _))| project.write(&format!("{index}.toml"), text))
        .collect();

    assert_eq!(faults(&project, &files).await, mistakes.map(|(_, place)| json!([place])));
}
