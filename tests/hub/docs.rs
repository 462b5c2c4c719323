//! The manual against the programs.

mod commands;
mod help;
mod interfaces;
mod links;
mod page;
mod reader;
mod readme;
mod settings;
mod tutorial;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use self::page::Page;
use crate::harness::*;

type Names = BTreeSet<String>;

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), name].iter().collect()
}

/// The files with this extension in a directory and below it, except what build tools put there.
fn files(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let name = entry.file_name().unwrap().to_string_lossy();
        if entry.is_dir() && !name.starts_with('.') && name != "target" && name != "node_modules" {
            found.extend(files(&entry, extension));
        } else if entry.extension().is_some_and(|it| it == extension) {
            found.push(entry);
        }
    }
    found
}

/// All the Rust in a directory, as one text.
fn code(dir: &str) -> String {
    let without_tests = |file| {
        let code = fs::read_to_string(file).unwrap();
        code.split("\nmod tests {").next().unwrap().to_owned()
    };
    files(&path(dir), "rs").into_iter().map(without_tests).collect()
}

/// The text of the pattern's first group at each match.
fn found<T: FromIterator<String>>(pattern: &str, text: &str) -> T {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
}

#[track_caller]
fn assert_documented(what: &str, real: &Names, documented: &Names) {
    assert!(!real.is_empty(), "found no {what}");
    let (missing, unknown) = (real - documented, documented - real);
    assert!(real == documented, "{what}: the manual lacks {missing:?}, and makes up {unknown:?}");
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn the_curl_walk_through_works_as_written() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "3s").await;
    // The port and the length of the silence are the only changes.
    let script =
        Page::read("docs/curl.md").blocks().concat().replace(":8000", &format!(":{}", hub.port));
    let output = hub.machine.shell(&script.replace("sleep 65", "sleep 5")).await;

    let mut rest = output.as_str();
    let expected = [
        r#""name":"frontend""#,
        r#""status":"ok""#,
        "event: task.assigned",
        r#""status":"IN_PROGRESS""#,
        r#""status":"DONE""#,
        "event: task.result",
        "Added GET /orders",
        "frontend OFFLINE",
    ];
    for text in expected {
        rest =
            rest.split_once(text).unwrap_or_else(|| panic!("no {text} in its place in {output}")).1;
    }
}

#[tokio::test]
async fn the_committed_openapi_document_is_the_served_one() {
    let served = format!("{:#}\n", Hub::open().await.get("/api/openapi.json").await);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path("docs/openapi.json"), &served).unwrap();
    }
    let committed = std::fs::read_to_string(path("docs/openapi.json")).unwrap();
    assert!(committed == served, "docs/openapi.json is stale; run `UPDATE_DOCS=1 cargo test docs`");
}
