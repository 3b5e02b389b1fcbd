//! Fills in the files of `templates/`. Whatever goes into one is escaped for its format.

use std::sync::LazyLock;

use anyhow::Result;
use minijinja::value::{Serde, Value};
use minijinja::{AutoEscape, Environment, Output, State};
use serde::Serialize;

use super::words::{counted, grouped, printable, xml_text};
use crate::math::snap;
use crate::scenario::number::Number;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    // A template takes its escaping as it is added.
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    for (name, text) in
        files!["base.html", "dashboard.html", "viewer.html", "tree.html", "parts.html", "picture.svg", "summary.md"]
    {
        templates.add_template(name, text).expect("the built-in templates are valid");
    }
    let assets = files![
        "style.css",
        "commands.js",
        "level.js",
        "map.js",
        "labels.js",
        "bodies.js",
        "plot.js",
        "edges.js",
        "viewer.js",
        "tree.js",
        "dashboard.js"
    ];
    templates.add_global(
        "assets",
        Value::from_pairs(assets.map(|(name, text)| (name, Value::from_safe_string(text.into())))),
    );
    templates.add_filter("grouped", |count: f64| grouped(count.round() as u64));
    templates.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
    templates.add_filter("rounded", |value: f64| Number(snap(value, 0.01)).to_string());
    templates.set_formatter(write_value);
    templates
});

fn write_value(output: &mut Output, state: &mut State, value: &Value) -> Result<(), minijinja::Error> {
    match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) if state.name().ends_with(".md") => Ok(output.write_str(&markdown_text(text))?),
        Some(text) => minijinja::escape_formatter(output, state, &xml_text(text).into()),
        None => minijinja::escape_formatter(output, state, value),
    }
}

fn markdown_text(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\n' => " ".into(),
        _ if "\\`*_[]|~#!$@:".contains(letter) => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    printable(text).chars().map(escaped).collect()
}

pub(super) fn render(name: &str, content: &impl Serialize) -> Result<String> {
    render_value(name, Serde(content).into())
}

pub(super) fn render_value(name: &str, content: Value) -> Result<String> {
    Ok(TEMPLATES.get_template(name)?.render(content)? + "\n")
}

/// JSON that can stand inside a `<script>` element. The templates' own filter is far slower.
pub(super) fn script_json(content: &impl Serialize) -> Result<Value> {
    Ok(Value::from_safe_string(serde_json::to_string(content)?.replace('<', "\\u003c")))
}
