//! The servers that a connection's parameters name.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use super::parameters::{ParameterError, Parameters};

/// PostgreSQL's own.
pub const DEFAULT_PORT: u16 = 5432;
/// Where the builds of libpq look for a socket: Linux distributions', then PostgreSQL's own.
pub(super) const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// One server of a target.
pub(super) struct Host {
    /// A host name, an IP address, or the folder of a Unix socket.
    pub name: String,
    /// `hostaddr`: connects here, and uses `name` only for the certificate and `.pgpass`.
    pub address: Option<IpAddr>,
    pub port: u16,
}

pub(super) fn hosts(parameters: &Parameters) -> Result<Vec<Host>, ParameterError> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|key| parameters.list(key));
    let count = names.len().max(addresses.len()).max(1);
    if ![0, count].contains(&names.len()) || ![0, count].contains(&addresses.len()) {
        return Err(ParameterError::new("`host` and `hostaddr` must list as many items"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(ParameterError::new("give one port for all hosts, or one port for each"));
    }
    let item = |list: &[&str], index: usize| {
        list.get(index).filter(|item| !item.is_empty()).map(|item| (*item).to_owned())
    };
    (0..count)
        .map(|index| {
            let port = match item(&ports, if ports.len() == 1 { 0 } else { index }) {
                Some(port) => port.parse().ok().filter(|port| *port > 0).ok_or_else(|| {
                    ParameterError::new("the port must be a number from 1 to 65535")
                })?,
                None => DEFAULT_PORT,
            };
            let address: Option<IpAddr> = item(&addresses, index)
                .map(|address| address.parse())
                .transpose()
                .map_err(|_| ParameterError::new("`hostaddr` must be an IP address"))?;
            let name = item(&names, index)
                .or_else(|| address.map(|address| address.to_string()))
                .unwrap_or_else(|| default_socket_folder(port).to_owned());
            Ok(Host { name, address, port })
        })
        .collect()
}

fn default_socket_folder(port: u16) -> &'static str {
    let [packaged, upstream] = SOCKET_FOLDERS;
    let has_socket = |folder| socket_file(folder, port).exists();
    let is_packaged = has_socket(packaged) || !has_socket(upstream) && Path::new(packaged).is_dir();
    if is_packaged { packaged } else { upstream }
}

fn socket_file(folder: &str, port: u16) -> PathBuf {
    Path::new(folder).join(format!(".s.PGSQL.{port}"))
}

impl Host {
    /// The socket's path, unless this host is reached over TCP.
    pub fn socket_file(&self) -> Option<PathBuf> {
        if self.address.is_some() {
            return None;
        }
        match self.name.strip_prefix('@') {
            Some(abstract_name) => Some(socket_file(&format!("\0{abstract_name}"), self.port)),
            None => self.name.starts_with('/').then(|| socket_file(&self.name, self.port)),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, port, .. } = self;
        if name.contains(':') { write!(f, "[{name}]:{port}") } else { write!(f, "{name}:{port}") }
    }
}

/// A host without the brackets that a URL puts around an IPv6 address.
pub fn unbracketed(host: &str) -> &str {
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host)
}
