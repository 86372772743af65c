//! Keeps fetches off the owner's own machine and network. A request reaches only addresses that were checked here.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{RequestBuilder, header::HOST};
use url::{Host, Position, Url};

use crate::{config::Network, http};

pub async fn checked_addresses(url: &Url, allowed_hosts: &[String]) -> Result<Vec<SocketAddr>> {
    ensure!(matches!(url.scheme(), "http" | "https"), "only http and https addresses can be fetched");
    let host = url.host().context("the address names no host")?;
    let port = url.port_or_known_default().context("the address names no port")?;
    let addresses = match host {
        Host::Ipv4(address) => vec![(address, port).into()],
        Host::Ipv6(address) => vec![(address, port).into()],
        Host::Domain(name) => tokio::net::lookup_host((name, port))
            .await
            .map_err(|_| anyhow!("can't find the host {name}; check its spelling"))?
            .collect::<Vec<_>>(),
    };
    ensure!(
        addresses.iter().all(|address| is_public(address.ip()))
            || allowed_hosts.iter().any(|entry| entry_allows(entry, url)),
        "{host} has a private address; the owner can allow it for their own chat under web.allowed_hosts in examen.yaml"
    );
    Ok(addresses)
}

/// A GET for `url`, whose host has the checked `addresses`. An allowed host on the owner's network needs no proxy.
pub fn pinned_request(network: &Network, url: &Url, addresses: &[SocketAddr]) -> Result<RequestBuilder> {
    let proxy = http::proxy_for(network, url).filter(|_| addresses.iter().all(|address| is_public(address.ip())));
    pinned_request_via(network, proxy.cloned(), url, addresses)
}

/// A second look-up of the name, ours or a proxy's, could end at an address that was never checked.
fn pinned_request_via(
    network: &Network,
    mut proxy: Option<Url>,
    url: &Url,
    addresses: &[SocketAddr],
) -> Result<RequestBuilder> {
    // A proxy is given one address, and not every proxy has IPv6.
    let first = addresses.iter().min_by_key(|address| address.is_ipv6()).context("the host has no address")?;
    let addresses = if proxy.is_some() { std::slice::from_ref(first) } else { addresses };
    let mut target = url.clone();
    if let Some(proxy) = &mut proxy {
        // Neither setter fails on an address that has a host.
        let _ = match (proxy.scheme(), url.scheme()) {
            // These two take an address where their variants take a name.
            ("socks5" | "socks5h", _) => proxy.set_scheme("socks5"),
            ("socks4" | "socks4a", _) => proxy.set_scheme("socks4"),
            (_, "http") => target.set_ip_host(first.ip()),
            // A tunnel goes by name, but nothing is sent into it unless its end has that name's certificate.
            _ => Ok(()),
        };
    }
    let builder = http::client_builder_via(network, proxy.as_ref())?;
    let client = builder.resolve_to_addrs(url.host_str().unwrap_or_default(), addresses).build()?;
    Ok(client.get(target).header(HOST, &url[Position::BeforeHost..Position::AfterPort]))
}

/// An entry is a host, with a port if it allows only that one. A pasted URL stands for its host and port.
fn entry_allows(entry: &str, url: &Url) -> bool {
    let entry = entry.trim();
    let authority = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    // A scheme without a default port keeps an explicit `:80`.
    let parsed = Url::parse(&format!("any://{authority}")).or_else(|_| Url::parse(&format!("any://[{authority}]")));
    let host = |url: &Url| Host::parse(url.host_str()?.trim_end_matches('.')).ok();
    parsed.is_ok_and(|entry| {
        host(&entry).is_some_and(|allowed| Some(allowed) == host(url))
            && entry.port().is_none_or(|port| Some(port) == url.port_or_known_default())
    })
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let special = matches!(
        address.octets(),
        [0, ..] // this network
            | [100, 64..=127, ..] // carrier-grade NAT, and Tailscale
            | [168, 63, 129, 16] // Azure's host agent
            | [192, 0, 0, _] // protocol assignments
            | [192, 88, 99, _] // 6to4 relays
            | [198, 18..=19, ..] // benchmarking
            | [224..=255, ..] // multicast, reserved and broadcast
    );
    !(special || address.is_private() || address.is_loopback() || address.is_link_local() || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 is how a host without IPv4 reaches most of the web.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        // Teredo and other assignments, documentation, and 6to4.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
    };

    use super::*;

    /// What a proxy is asked for when `page.test` was checked as 127.0.0.1. It passes nothing on.
    async fn asked_of_proxy(scheme: &str) -> (Vec<u8>, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let proxy = format!("{scheme}://{address}").parse().unwrap();
        let url = format!("http://page.test:{}/a", address.port()).parse().unwrap();
        tokio::spawn(pinned_request_via(&Network::default(), Some(proxy), &url, &[address]).unwrap().send());
        let (mut stream, _) = listener.accept().await.unwrap();
        let mut asked = Vec::with_capacity(1024);
        stream.read_buf(&mut asked).await.unwrap();
        if scheme == "socks5h" {
            stream.write_all(&[5, 0]).await.unwrap();
            asked.clear();
            stream.read_buf(&mut asked).await.unwrap();
        }
        (asked, address.port())
    }

    #[tokio::test]
    async fn a_proxy_is_given_the_checked_address_and_not_the_name() {
        assert!(asked_of_proxy("socks5h").await.0.starts_with(&[5, 1, 0, 1, 127, 0, 0, 1]));
        assert_eq!(asked_of_proxy("socks4a").await.0[4..8], [127, 0, 0, 1]);
        let (request, port) = asked_of_proxy("http").await;
        let request = String::from_utf8(request).unwrap();
        assert!(request.starts_with(&format!("GET http://127.0.0.1:{port}/a ")), "{request}");
        assert!(request.contains(&format!("host: page.test:{port}")), "{request}");
    }

    #[test]
    fn special_addresses_are_not_public() {
        let special = "0.0.0.0 10.1.2.3 100.64.0.0 100.127.255.255 127.9.9.9 169.254.1.1 172.16.0.0 172.31.255.255 \
            192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 \
            64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        for address in special.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn their_neighbours_are_public() {
        let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
            2001:200::1 2a00::1 64:ff9b::11.0.0.1";
        for address in public.split_whitespace() {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn an_entry_allows_its_own_host_and_port_only() {
        for (entry, url, allowed) in [
            ("Wiki.lan", "http://wiki.lan.:8080/a", true),
            ("http://wiki.lan/start", "https://wiki.lan", true),
            ("wiki.lan:80", "http://wiki.lan", true),
            ("bücher.lan", "http://BÜCHER.lan", true),
            ("fd12::1", "http://[fd12:0::1]", true),
            ("10.0.0.1", "http://0xa000001", true),
            ("wiki.lan:80", "http://wiki.lan:81", false),
            ("wiki.lan", "http://wiki.lan@other.lan", false),
            ("wiki.lan", "http://my.wiki.lan", false),
            ("", "http://wiki.lan", false),
        ] {
            assert_eq!(entry_allows(entry, &url.parse().unwrap()), allowed, "{entry} for {url}");
        }
    }
}
