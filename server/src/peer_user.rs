//! Asks the system which user holds the other end of a loopback connection.

use std::net::SocketAddr;

/// Whether the user who runs the hub holds the socket at `peer` that is connected to `hub`. If the
/// system does not say, the answer is no.
pub(crate) async fn is_own(peer: SocketAddr, hub: SocketAddr) -> bool {
    system::is_own(peer, hub).await.unwrap_or_else(|error| {
        tracing::debug!("cannot tell which user connects from {peer}: {error:#}");
        false
    })
}

/// Netlink looks up a single socket in microseconds, where `netstat2` would list every socket and
/// every process's files.
#[cfg(target_os = "linux")]
mod system {
    use std::net::SocketAddr;

    use anyhow::{bail, ensure};
    use netlink_packet_core::{NLM_F_REQUEST, NetlinkHeader, NetlinkMessage, NetlinkPayload};
    use netlink_packet_sock_diag::{
        SockDiagMessage,
        constants::{AF_INET, AF_INET6, IPPROTO_TCP},
        inet::{ExtensionFlags, InetRequest, SocketId, StateFlags},
    };
    use netlink_sys::{Socket, protocols::NETLINK_SOCK_DIAG};

    /// Asks for the socket by its addresses alone.
    const NO_COOKIE: [u8; 8] = [0xff; 8];

    pub(super) async fn is_own(peer: SocketAddr, hub: SocketAddr) -> anyhow::Result<bool> {
        let request = InetRequest {
            family: if peer.is_ipv4() { AF_INET } else { AF_INET6 },
            protocol: IPPROTO_TCP,
            extensions: ExtensionFlags::empty(),
            states: StateFlags::all(),
            socket_id: SocketId {
                source_address: peer.ip(),
                source_port: peer.port(),
                destination_address: hub.ip(),
                destination_port: hub.port(),
                interface_id: 0,
                cookie: NO_COOKIE,
            },
        };
        let answer = ask(SockDiagMessage::InetRequest(request))?;
        let NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(response)) = answer else {
            bail!("the kernel answers {answer:?}");
        };
        let found = response.header;
        // A closed socket has no inode and is reported as root's. For a socket that is gone
        // altogether, the kernel reports the listener on its port.
        let is_held = found.inode != 0 && found.socket_id.destination_port == hub.port();
        ensure!(is_held, "the socket has been closed");
        Ok(found.uid == rustix::process::geteuid().as_raw())
    }

    /// The kernel has answered by the time that `send` returns, so this never waits.
    fn ask(question: SockDiagMessage) -> anyhow::Result<NetlinkPayload<SockDiagMessage>> {
        let mut header = NetlinkHeader::default();
        header.flags = NLM_F_REQUEST;
        let mut message = NetlinkMessage::new(header, question.into());
        message.finalize();
        let mut bytes = vec![0; message.buffer_len()];
        message.serialize(&mut bytes);

        let socket = Socket::new(NETLINK_SOCK_DIAG)?;
        socket.set_non_blocking(true)?;
        socket.send(&bytes, 0)?;
        let (reply, _) = socket.recv_from_full()?;
        Ok(NetlinkMessage::deserialize(&reply)?.payload)
    }
}

/// These systems name the process that holds a socket, and then that process's user.
#[cfg(any(target_os = "macos", windows))]
mod system {
    use std::net::SocketAddr;

    use anyhow::Context;
    use netstat2::{AddressFamilyFlags, ProtocolFlags, ProtocolSocketInfo, get_sockets_info};
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    pub(super) async fn is_own(peer: SocketAddr, hub: SocketAddr) -> anyhow::Result<bool> {
        tokio::task::spawn_blocking(move || look_up(peer, hub)).await?
    }

    fn look_up(peer: SocketAddr, hub: SocketAddr) -> anyhow::Result<bool> {
        let families = AddressFamilyFlags::IPV4 | AddressFamilyFlags::IPV6;
        let sockets = get_sockets_info(families, ProtocolFlags::TCP)?;
        let socket = sockets.iter().find(|socket| match &socket.protocol_socket_info {
            ProtocolSocketInfo::Tcp(tcp) => {
                SocketAddr::new(tcp.local_addr.to_canonical(), tcp.local_port) == peer
                    && SocketAddr::new(tcp.remote_addr.to_canonical(), tcp.remote_port) == hub
            }
            ProtocolSocketInfo::Udp(_) => false,
        });
        let holder = socket.and_then(|socket| socket.associated_pids.first());
        let holder = *holder.context("no process is seen to hold the socket")?;
        let user = |pid| {
            let (mut system, pid) = (System::new()?, Pid::from_u32(pid));
            let wanted = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
            let user = system.process(pid).and_then(|process| process.user_id().cloned());
            user.with_context(|| format!("the user of process {pid} is hidden"))
        };
        Ok(user(holder)? == user(std::process::id())?)
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod system {
    use std::net::SocketAddr;

    pub(super) async fn is_own(_: SocketAddr, _: SocketAddr) -> anyhow::Result<bool> {
        anyhow::bail!("this system does not say")
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[tokio::test]
    async fn a_socket_is_ours_only_while_we_hold_it() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = listener.local_addr().unwrap();
        let client = TcpStream::connect(hub).unwrap();
        let (_accepted, peer) = listener.accept().unwrap();
        assert!(is_own(peer, hub).await);
        drop(client);
        assert!(!is_own(peer, hub).await);
        assert!(!is_own(hub, SocketAddr::new(hub.ip(), 1)).await, "a listener is no peer");
    }
}
