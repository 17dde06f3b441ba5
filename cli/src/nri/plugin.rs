//! Staying registered with the runtime, and answering its calls.
//!
//! An error reply would fail the container. So every call succeeds, if need be with an empty
//! answer, which changes nothing. A runtime that loses the connection goes on without us.

use super::Nri;
use super::api::{self, KeyValue};
use super::connection::{Connection, Received};
use super::selinux;
use super::shelf::Shelf;
use crate::container::{Change, Container, MOUNT_OPTIONS};
use crate::libraries::Library;
use crate::output::log;
use anyhow::{Context, anyhow, ensure};
use prost::Message;
use prost::bytes::Bytes;
use std::convert::Infallible;
use std::ffi::c_int;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

/// Plugins are called in the order of their indexes. We come last, to see what the others did to the
/// variables. If a later plugin set one of ours, the runtime would fail the container.
const INDEX: &str = "99";

/// This is short, because pods go unserved from when the runtime is back until we have connected.
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(100);
/// Each registration makes the runtime list all its containers, so one that fails is retried later.
const LEAST_TIME_BETWEEN_REGISTRATIONS: Duration = Duration::from_secs(1);

impl Nri {
    pub fn run(&self) -> anyhow::Result<()> {
        end_on_signals();
        // Found only once, as this program's path is lost when an upgrade replaces the file.
        let installed = crate::run::library::directory()?;
        let libraries = match &self.copy_to {
            Some(parent) => Libraries::Copied(Shelf::fill(&installed, parent)?),
            None => Libraries::Installed(installed),
        };
        let mut plugin = Plugin { flags: self, libraries, last_trouble: String::new() };
        loop {
            let started = Instant::now();
            let (Err(error), period) = match UnixStream::connect(&self.socket) {
                Ok(socket) => {
                    (plugin.serve(Connection::new(socket)), LEAST_TIME_BETWEEN_REGISTRATIONS)
                }
                Err(error) => {
                    let failure = format!("cannot reach NRI at {}", self.socket.display());
                    (Err(error).context(failure), PAUSE_BETWEEN_TRIES)
                }
            };
            let trouble = format!("{error:#}");
            if trouble != plugin.last_trouble {
                log(format_args!("{trouble}; trying again"));
                plugin.last_trouble = trouble;
            }
            thread::sleep(period.saturating_sub(started.elapsed()));
        }
    }
}

/// The first process of a container gets only the signals that it handles.
fn end_on_signals() {
    extern "C" fn end(_: c_int) {
        // SAFETY: `_exit` is async-signal-safe. Nothing is buffered, and an unfinished copy is never
        // served.
        unsafe { libc::_exit(0) }
    }
    for signal in [libc::SIGTERM, libc::SIGINT] {
        // SAFETY: the handler has the signature of one, and never returns.
        unsafe { libc::signal(signal, end as extern "C" fn(c_int) as libc::sighandler_t) };
    }
}

enum Libraries {
    Installed(PathBuf),
    Copied(Shelf),
}

struct Plugin<'a> {
    flags: &'a Nri,
    libraries: Libraries,
    /// Logged once, however often it recurs before the next registration.
    last_trouble: String,
}

impl Plugin<'_> {
    fn serve(&mut self, mut connection: Connection<UnixStream>) -> anyhow::Result<Infallible> {
        let plugin = api::RegisterPluginRequest { name: "oslimits".into(), index: INDEX.into() };
        connection.call(&api::Request {
            service: api::RUNTIME_SERVICE.into(),
            method: "RegisterPlugin".into(),
            payload: plugin.encode_to_vec().into(),
        })?;
        loop {
            match connection.receive()? {
                Received::Reply(body) => {
                    let api::Status { code, message } = api::Response::decode(body)?.status;
                    ensure!(code == 0, "the runtime refused the plugin: {message:.200}");
                }
                Received::Call { stream, body } => {
                    let payload = self.answer(body).unwrap_or_else(|error| {
                        log(format_args!("a call of the runtime changes nothing: {error:#}"));
                        Vec::new()
                    });
                    connection.reply(stream, &api::Response { payload, ..Default::default() })?;
                }
            }
        }
    }

    fn answer(&mut self, body: Bytes) -> anyhow::Result<Vec<u8>> {
        let api::Request { method, payload, .. } = api::Request::decode(body)?;
        Ok(match method.as_str() {
            "Configure" => {
                let api::ConfigureRequest { runtime_name, runtime_version } =
                    Message::decode(payload)?;
                log(format_args!("registered with {runtime_name:.64} {runtime_version:.64}"));
                self.last_trouble.clear();
                api::ConfigureResponse { events: api::CREATE_CONTAINER }.encode_to_vec()
            }
            "Synchronize" => {
                let api::SynchronizeRequest { more } = Message::decode(payload)?;
                api::SynchronizeResponse { more }.encode_to_vec()
            }
            "CreateContainer" => {
                let api::CreateContainerRequest { pod, container } = Message::decode(payload)?;
                let name = format!("{}/{}/{}", pod.namespace, pod.name, container.name);
                let adjust = self.adjustment(&name, &pod, &container).unwrap_or_else(|error| {
                    log(format_args!("{name:.400} starts unchanged: {error:#}"));
                    None
                });
                api::CreateContainerResponse { adjust }.encode_to_vec()
            }
            _ => Vec::new(),
        })
    }

    fn adjustment(
        &self,
        name: &str,
        pod: &api::Pod,
        container: &api::Container,
    ) -> anyhow::Result<Option<api::Adjustment>> {
        let described = Container {
            name: Some(&container.name),
            annotations: (pod.annotations.iter())
                .map(|it| (&*it.key, str::from_utf8(&it.value).unwrap_or("\u{fffd}")))
                .collect(),
            mounts: container.mounts.iter().map(|it| (&*it.destination, &*it.kind)).collect(),
            variables: container.env.iter().map(Vec::as_slice).collect(),
            namespaces: container.linux.namespaces.iter().map(|it| &*it.kind).collect(),
        };
        let Some(change) = described.change(self.flags.all)? else { return Ok(None) };

        let mounts = change.libraries.iter().map(|&library| self.mount(library, &change));
        let mounts = mounts.collect::<anyhow::Result<Vec<_>>>()?;
        let mut env = Vec::new();
        for (name, value) in change.variables {
            // Removing it first takes the variable over from any plugin that has set or removed it.
            env.push(KeyValue { key: format!("-{name}"), value: Vec::new() });
            env.push(KeyValue { key: name.into(), value: value.into() });
        }
        let files: Vec<_> = change.libraries.iter().map(|it| it.file_name()).collect();
        let files = files.join(" and ");
        // Copies are labelled for each container, as the node may have been relabelled since the last.
        let mut copies = mounts.iter().filter(|_| self.flags.copy_to.is_some());
        match copies.try_for_each(|mount| selinux::share(mount.source.as_ref())) {
            Ok(()) => log(format_args!("{name:.400} gets {files}")),
            // Some policies forbid the label and need none, as Bottlerocket's does.
            Err(error) => log(format_args!(
                "{name:.400} is offered {files}, which SELinux may refuse: cannot set the label: {error}"
            )),
        }
        Ok(Some(api::Adjustment { mounts, env }))
    }

    fn mount(&self, library: Library, change: &Change) -> anyhow::Result<api::Mount> {
        let file = match &self.libraries {
            Libraries::Installed(directory) => library.file_in(directory)?,
            Libraries::Copied(shelf) => shelf.file(library)?,
        };
        change.ensure_it_can_load_from(self.flags.node_view.as_ref().unwrap_or(&file))?;
        let source = file.into_os_string().into_string();
        Ok(api::Mount {
            destination: library.path_in_container(),
            kind: "bind".into(),
            source: source.map_err(|path| anyhow!("{} is not UTF-8", path.display()))?,
            options: MOUNT_OPTIONS.map(String::from).into(),
        })
    }
}
