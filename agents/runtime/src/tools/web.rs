//! The tool that fetches a web page, from the public internet only.

use std::{
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use ip_network::{Ipv4Network, Ipv6Network};
use regex::bytes::Regex;
use reqwest::{
    Client, Response,
    header::{CONTENT_TYPE, LOCATION},
    redirect::Policy,
};
use url::Url;

use super::{PAGE_BYTES, fit};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;
/// The rest of a longer page is not read.
const MAX_BODY_BYTES: usize = 2 << 20;
/// HTML requires a page to declare its charset within this many bytes.
const HEAD_BYTES: usize = 1024;
/// The converter recurses once for each level of nesting, so this bounds its stack and its time.
const MAX_TAGS: usize = 20_000;
const CONVERTER_STACK_BYTES: usize = 256 << 20;

pub(crate) async fn fetch(mut url: Url, allows_private: bool) -> anyhow::Result<String> {
    for _ in 0..=MAX_REDIRECTS {
        let addresses = checked_addresses(&url, allows_private).await?;
        // The client goes straight to the addresses that were checked, whatever the name resolves
        // to next.
        let client = Client::builder()
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses)
            .no_proxy()
            .redirect(Policy::none())
            .timeout(REQUEST_TIMEOUT)
            .user_agent(concat!("agent-bridge/", env!("CARGO_PKG_VERSION")));
        let response = client.build()?.get(url.clone()).send().await?.error_for_status()?;
        let location =
            response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
        let Some(location) = location else { return read(response).await };
        let next = url.join(location.to_str()?)?;
        // Permission was given for one site.
        if next.host() != url.host() {
            return Ok(format!("It redirects to another site, {next}. Fetch that if you want it."));
        }
        url = next;
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}

/// Resolves the URL's host, and fails if the agent may not go to any of its addresses.
async fn checked_addresses(url: &Url, allows_private: bool) -> anyhow::Result<Vec<SocketAddr>> {
    ensure!(matches!(url.scheme(), "http" | "https"), "only http and https are fetched");
    let host = format!(
        "{}:{}",
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or(80)
    );
    let found =
        tokio::net::lookup_host(&host).await.with_context(|| format!("cannot find {host}"))?;
    let found: Vec<_> = found.collect();
    ensure!(
        allows_private || found.iter().all(|address| is_public(address.ip())),
        "{host} is refused: it is a private or loopback address (see allow_private_addresses)"
    );
    Ok(found)
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => Ipv4Network::from(address).is_global() && !address.is_multicast(),
        // Only 2000::/3 is routed, and 6to4 within it can stand for any IPv4 address.
        IpAddr::V6(address) => {
            matches!(address.segments()[0], 0x2000..=0x2001 | 0x2003..=0x3fff)
                && Ipv6Network::from(address).is_global()
        }
    }
}

async fn read(mut response: Response) -> anyhow::Result<String> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is_html = kind.is_some_and(|kind| kind.contains("html"));
    let in_header = kind.and_then(|kind| charset_in(kind.as_bytes()));
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    let head = &body[..body.len().min(HEAD_BYTES)];
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    let in_page = charset_in(head).filter(|_| is_html).map(Encoding::output_encoding);
    let text = in_header.or(in_page).unwrap_or(UTF_8).decode(&body).0.into_owned();
    ensure!(!text.contains('\0'), "it is not text");
    let text = if is_html { to_markdown(text).await? } else { text };
    Ok(fit(&text, PAGE_BYTES))
}

/// Reads a `Content-Type`, or either form of the `<meta>` that stands for one.
fn charset_in(text: &[u8]) -> Option<&'static Encoding> {
    static CHARSET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)(?:^[^<]*;|<meta[^>]*)\s*charset\s*=\s*["']?([\w:.-]+)"#)
            .expect("a valid pattern")
    });
    Encoding::for_label(&CHARSET.captures(text)?[1])
}

/// Runs the converter on a thread of its own, whose stack is large enough for [`MAX_TAGS`] levels.
async fn to_markdown(mut html: String) -> anyhow::Result<String> {
    if let Some((end, _)) = html.match_indices('<').nth(MAX_TAGS) {
        html.truncate(end);
    }
    let (sender, converted) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().stack_size(CONVERTER_STACK_BYTES).spawn(move || {
        let skipped = vec!["script", "style", "noscript", "svg", "template"];
        let converter = htmd::HtmlToMarkdown::builder().skip_tags(skipped).build();
        // The receiver is gone if the turn was cancelled.
        let _ = sender.send(converter.convert(&html));
    })?;
    Ok(converted.await??)
}

#[cfg(test)]
mod tests {
    use super::is_public;

    #[test]
    fn only_routed_addresses_are_public() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 \
                       224.0.0.1 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        assert!(
            is_public("1.1.1.1".parse().unwrap()) && is_public("2606:4700::1".parse().unwrap())
        );
    }
}
