//! Tests that run over the whole table, through the API that other crates use.

pub(crate) mod drivers;
mod hooks;
mod screens;
mod terminal;
mod transcripts;

use std::fs;

use crate::{Capability, Provider};

/// A file from `samples/`, which holds what the real CLIs showed and wrote.
fn sample(provider: Provider, name: &str) -> String {
    let path = format!("{}/samples/{}/{name}", env!("CARGO_MANIFEST_DIR"), provider.program());
    fs::read_to_string(&path).expect(&path)
}

fn providers_with(capability: Capability) -> Vec<Provider> {
    capability.providers().collect()
}

#[test]
fn a_cli_is_offered_only_for_what_it_can_do() {
    assert_eq!(Capability::Setup.parse_provider("Gemini-CLI"), Ok(Provider::Gemini));
    let refusal = Capability::Headless.parse_provider("pi").unwrap_err();
    assert_eq!(refusal, "the providers are claude, codex, gemini, opencode, qwen and copilot");
    assert!(Provider::Pi.plan_setup(None, None).is_err());
    assert_eq!(Provider::of_mcp_client("pi"), None);
}

/// The gateway keeps these words on disk.
#[test]
fn a_provider_is_serialized_as_its_programs_name() {
    for provider in Provider::ALL {
        assert_eq!(serde_json::json!(provider), provider.program());
    }
}
