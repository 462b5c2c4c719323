//! `agent-bridge gateway`

mod chats;
mod windows;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use bridge_access::{SingleToken, Site};
use bridge_client::Rest;
use bridge_gateway::{Config, Gateway, Tmux, api, chat};
use clap::builder::BoolishValueParser;

use self::chats::ChatArgs;
use super::{proxy, setup};
use crate::{
    hub_args::HubArgs,
    listener, own_token,
    settings::{
        Settings, variable_of,
        variables::{self, VARIABLES},
    },
    shutdown,
    terminal::say,
};

/// A window inherits neither these nor any credential. Its proxy reads the hub's address and token
/// from a file.
const HIDDEN: [&str; 2] = ["AGENT_API_KEY", "BRIDGE_URL"];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<windows::Command>,
    /// The address to listen on
    #[arg(long, global = true, env = "GATEWAY_HOST", default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free one
    #[arg(long, global = true, env = "GATEWAY_PORT", default_value = "8900")]
    port: u16,
    /// Let other machines come without TLS, on a network that you trust
    #[arg(long, env = "GATEWAY_PLAIN_HTTP", value_parser = BoolishValueParser::new())]
    plain_http: bool,
    /// A directory in which windows may start. Repeat it, or separate several by : or commas
    #[arg(long = "root", env = "GATEWAY_ROOTS", default_value = "~", value_name = "DIR")]
    roots: Vec<String>,
    /// A path, or a name as for `tmux -L` [default: gateway/tmux in the data directory]
    #[arg(long, global = true, env = "GATEWAY_TMUX_SOCKET", value_name = "SOCKET")]
    tmux_socket: Option<PathBuf>,
    #[command(flatten)]
    chats: ChatArgs,
    #[command(flatten)]
    hub: HubArgs,
}

pub(crate) async fn run(mut args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    match args.command.take() {
        Some(command) => command.run(&args, settings).await,
        None => serve(args, settings).await.map(|()| ExitCode::SUCCESS),
    }
}

async fn serve(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let shutdown = shutdown::signal()?;
    let listener = listener::bind(&args.host, args.port, "GATEWAY").await?;
    let roots = args.roots.iter().flat_map(|list| list.split([':', ',']).map(str::trim));
    let config = Config {
        dir: args.dir()?,
        roots: roots.filter(|root| !root.is_empty()).map(PathBuf::from).collect(),
        tmux: args.tmux()?,
        proxy: setup::proxy_path()?,
        proxy_settings: args.hub.export(&shared_proxy_settings(), settings)?,
        chats: args.chats.services(settings)?,
    };
    let data_dir = args.hub.data_dir()?;
    let (token, _) = own_token::find_or_make("gateway", settings, &data_dir)?;
    let site = Site::guarded(listener.local_addr()?.ip(), None, args.plain_http);
    let token = SingleToken::new("gateway", token, &data_dir, site);
    // The windows' proxies share BRIDGE_TOKEN, so the chats get a token of their own for approving.
    let chats_token = settings.value("GATEWAY_OPERATOR_TOKEN").or_else(|| args.hub.token(settings));
    let hub = Rest::new(args.hub.endpoint_with(chats_token, settings)?)?;
    let gateway = Arc::new(Gateway::open(config).await?);

    say(format!("The gateway is at http://{}", listener.local_addr()?))?;
    say(format!(
        "Its token is GATEWAY_TOKEN, or else in {}",
        data_dir.join("gateway-token").display()
    ))?;
    tokio::select! {
        served = api::serve(listener, token, gateway.clone()) => Ok(served?),
        refused = chat::serve(&gateway, hub) => refused,
        () = shutdown => Ok(()),
    }
}

/// The settings that the windows' proxies get from the gateway: all that a proxy reads, except the
/// agent's name, which each window has for itself.
fn shared_proxy_settings() -> Vec<String> {
    let command = <proxy::Args as clap::Args>::augment_args(clap::Command::default());
    let with_flag = command.get_arguments().filter_map(variable_of);
    let without_flag = VARIABLES.iter().filter(|it| it.is_read_by_proxy).map(|it| it.name.into());
    with_flag.chain(without_flag).filter(|name| name != "BRIDGE_AGENT_NAME").collect()
}

impl Args {
    /// The gateway's directory. The path is absolute, because programs in other directories use it.
    fn dir(&self) -> anyhow::Result<PathBuf> {
        Ok(std::path::absolute(self.hub.data_dir()?.join("gateway"))?)
    }

    fn tmux(&self) -> anyhow::Result<Tmux> {
        let socket = match &self.tmux_socket {
            Some(name) if name.parent() == Some(Path::new("")) => name.clone(),
            Some(path) => std::path::absolute(path)?,
            None => self.dir()?.join("tmux"),
        };
        let hidden = HIDDEN.into_iter().chain(variables::credentials());
        Ok(Tmux::new(socket, hidden.map(String::from).collect()))
    }
}
