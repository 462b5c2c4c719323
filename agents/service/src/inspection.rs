//! What the service finds with its own environment, which may not be what a shell finds.

use std::{collections::BTreeMap, env};

use bridge_providers::Provider;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

pub const HTTP_PROXY_VARIABLES: [&str; 8] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "http_proxy",
    "no_proxy",
];

#[derive(Serialize, Deserialize)]
pub struct Inspection {
    /// For each CLI that was asked about, by its program: what keeps it from working, if anything.
    pub clis: BTreeMap<String, Option<String>>,
    pub has_git: bool,
    pub proxy_variables: BTreeMap<String, String>,
}

pub(crate) async fn inspect(programs: Vec<String>) -> Inspection {
    let providers = programs.iter().filter_map(|program| Provider::named(program));
    let findings = providers.map(async |it| (it.program().to_owned(), problem_of(it).await));
    let with_value = |name: &str| Some((name.to_owned(), env::var(name).ok()?));
    Inspection {
        clis: join_all(findings).await.into_iter().collect(),
        has_git: which::which("git").is_ok(),
        proxy_variables: HTTP_PROXY_VARIABLES.into_iter().filter_map(with_value).collect(),
    }
}

async fn problem_of(provider: Provider) -> Option<String> {
    match tokio::join!(provider.check_version(), provider.is_signed_out()) {
        (Err(error), _) => Some(error.to_string()),
        (Ok(_), is_signed_out) => is_signed_out.then(|| provider.signed_out_advice()),
    }
}
