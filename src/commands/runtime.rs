//! `agent-bridge runtime`

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Context;
use bridge_access::{Secret, SingleToken, Site};
use bridge_runtime::{api, pipeline::Pipeline};
use clap::builder::BoolishValueParser;
use url::Url;

use crate::{
    hub_args::HubArgs,
    listener,
    model_args::{ModelArgs, ProjectArgs},
    own_token,
    settings::Settings,
    shutdown,
    terminal::say,
    values::{period, web_url},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on
    #[arg(long, env = "RUNTIME_HOST", default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free one
    #[arg(long, env = "RUNTIME_PORT", default_value = "8001")]
    port: u16,
    /// The address behind a reverse proxy
    #[arg(long, env = "RUNTIME_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    public_url: Option<Url>,
    /// Let other machines come without TLS, on a network that you trust
    #[arg(long, env = "RUNTIME_PLAIN_HTTP", value_parser = BoolishValueParser::new())]
    plain_http: bool,
    /// Only print a link that signs a browser in to the chat page, once and within 10 minutes
    #[arg(long)]
    link: bool,
    /// No answer in this time is a no
    #[arg(long, env = "RUNTIME_ANSWER_TIMEOUT", default_value = "2m", value_name = "DURATION", value_parser = period)]
    answer_timeout: Duration,
    /// Answer each message with this pipeline of the project
    #[arg(long, env = "RUNTIME_PIPELINE", value_name = "NAME")]
    pipeline: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    hub: HubArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    if args.link {
        let data_dir = args.hub.data_dir()?;
        let (token, _) = own_token::find_or_make("runtime", settings, &data_dir)?;
        say(sign_in_link(args.public_url.as_ref(), &args.host, args.port, &token, &data_dir)?)?;
        return Ok(());
    }
    let shutdown = shutdown::signal()?;
    let listener = listener::bind(&args.host, args.port, "RUNTIME").await?;
    let mut config = args.model.config(args.project, args.hub.data_dir()?, settings)?;
    config.model()?;
    config.answer_timeout = args.answer_timeout;
    if let Some(name) = &args.pipeline {
        Pipeline::named(name, &config)?;
    }
    let hub = args.hub.endpoint(settings)?;
    let (token, is_new) = own_token::find_or_make("runtime", settings, &config.data_dir)?;
    config.secrets.0.push(("RUNTIME_TOKEN".into(), token.reveal().into()));

    let address = listener.local_addr()?;
    say(format!("The built-in agent is at http://{address}"))?;
    let (public_url, data_dir) = (args.public_url, &config.data_dir);
    if is_new {
        let link = sign_in_link(public_url.as_ref(), &args.host, address.port(), &token, data_dir)?;
        say(format!(
            "Sign in to its chat page with this link, once and within 10 minutes:\n  {link}"
        ))?;
    }
    say(format!(
        "`agent-bridge runtime --link` makes a sign-in link. Its token is RUNTIME_TOKEN, or else in {}",
        data_dir.join("runtime-token").display()
    ))?;
    let site = Site::guarded(address.ip(), public_url, args.plain_http);
    let token = SingleToken::new("runtime", token, data_dir, site);
    Ok(api::serve(listener, token, Arc::new(config), hub, args.pipeline, shutdown).await?)
}

fn sign_in_link(
    public_url: Option<&Url>,
    host: &str,
    port: u16,
    token: &Secret,
    data_dir: &Path,
) -> anyhow::Result<String> {
    let code = SingleToken::link("runtime", token, data_dir)
        .with_context(|| format!("cannot write to {}", data_dir.display()))?;
    let page = match public_url {
        Some(url) => url.as_str().trim_end_matches('/').into(),
        None => local_url(host, port),
    };
    Ok(format!("{page}/#token={}", code.reveal()))
}

/// Where a browser on this machine finds a server that listens on `host`.
fn local_url(host: &str, port: u16) -> String {
    match host.trim_matches(['[', ']']) {
        "0.0.0.0" | "::" => format!("http://localhost:{port}"),
        ipv6 if ipv6.contains(':') => format!("http://[{ipv6}]:{port}"),
        host => format!("http://{host}:{port}"),
    }
}
