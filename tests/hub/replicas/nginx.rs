//! Real nginx with the example's configuration, and a DNS server in place of Docker's.

use std::net::Ipv4Addr;

use reqwest::Method;
use tokio::{net::UdpSocket, process::Child, sync::watch};

use crate::harness::*;

const EXAMPLE: &str = include_str!("../../../examples/replicas/nginx.conf");

pub(super) struct Nginx {
    /// Stands for nginx's address, and runs nothing.
    front: Hub,
    /// What every name resolves to.
    address: watch::Sender<Ipv4Addr>,
    answered: watch::Receiver<bool>,
    _process: Child,
}

impl Nginx {
    /// At first the replicas' names lead to an address where none listens.
    pub(super) async fn start(port: u16, [one, other]: [&Hub; 2]) -> Self {
        let dns = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|it| format!("{it}_temp_path {it};"))
            .concat();
        let example = EXAMPLE
            .replace("127.0.0.11", &dns.local_addr().unwrap().to_string())
            .replace("hub-1:8000", &format!("hub-1:{}", one.port))
            .replace("hub-2:8000", &format!("hub-2:{}", other.port))
            .replace("listen 8000", &format!("listen 127.0.0.1:{port}"))
            .replace("http {", &format!("http {{ {scratch}"));
        let (address, current) = watch::channel(Ipv4Addr::new(127, 0, 0, 2));
        let (has_answered, answered) = watch::channel(false);
        tokio::spawn(resolve(dns, current, has_answered));

        let mut front = Hub::stopped(Machine::new());
        front.port = port;
        // Only root heeds `user`, whose default names a group that not every system has.
        let alone = "user root; daemon off; master_process off; pid nginx.pid;";
        front.machine.write("nginx.conf", format!("{alone}\n{example}"));
        let mut nginx = front.machine.command("nginx");
        nginx.args(["-p", ".", "-c", "nginx.conf", "-e", "error.log"]);
        Self { _process: nginx.spawn().unwrap(), front, address, answered }
    }

    /// Moves the names to where the replicas are, once nginx has had the old address.
    pub(super) async fn finds_the_replicas(&mut self) {
        soon("a lookup by nginx 1.27.3 or later", self.answered.wait_for(|it| *it)).await.unwrap();
        self.address.send_replace(Ipv4Addr::LOCALHOST);
        for path in ["/api/stats", "/sse"] {
            let status = async || self.front.send(self.front.anonymous(Method::GET, path)).await.0;
            eventually("a replica's answer", async || status().await == 401).await;
        }
    }
}

/// Answers each question for an IPv4 address with the current one, and any other with nothing.
async fn resolve(
    dns: UdpSocket,
    address: watch::Receiver<Ipv4Addr>,
    answered: watch::Sender<bool>,
) {
    let mut bytes = [0; 512];
    while let Ok((length, asker)) = dns.recv_from(&mut bytes).await {
        let mut reply = bytes[..length].to_vec();
        reply[2..4].copy_from_slice(&[0x81, 0x80]);
        if reply.ends_with(&[0, 1, 0, 1]) {
            // One answer: the question's name, type A, class IN, a day to live, and four bytes.
            reply[7] = 1;
            reply.extend([0xc0, 12, 0, 1, 0, 1, 0, 1, 0x51, 0x80, 0, 4]);
            reply.extend(address.borrow().octets());
            answered.send_replace(true);
        }
        dns.send_to(&reply, asker).await.unwrap();
    }
}

#[test]
fn the_example_has_room_for_all_the_connections_of_both_replicas() {
    for directive in ["worker_connections ", "worker_rlimit_nofile "] {
        let value = EXAMPLE.split_once(directive).unwrap().1.split(';').next().unwrap();
        assert!(value.parse::<usize>().unwrap() >= 2 * 2 * bridge_server::Config::MAX_CONNECTIONS);
    }
}
