//! A stand-in for containerd, on a socket in a scratch directory.

use super::protobuf::*;
use crate::support::*;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub const PRELOAD: &str = "/dev/.oslimits/liboslimits_preload.so";
pub const GUARD: &str = "/dev/.oslimits/liboslimits_guard.so";

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "it never happened");
        sleep(Duration::from_millis(5));
    }
}

/// A prefix with the tool, and stand-ins for the libraries, which the plugin never looks into.
pub struct Node(Scratch);

impl Node {
    pub fn new() -> Self {
        let node = Self(scratch());
        // A copy made by this process could still be open in a child when it is run.
        let mut install = command("install");
        install.arg("-D").arg(artefact("oslimits")).arg(node.path("bin/oslimits")).stdout_text();
        fs::create_dir(node.path("lib")).unwrap();
        fs::write(node.path("lib/liboslimits_preload.so"), "preload").unwrap();
        fs::write(node.path("lib/liboslimits_guard.so"), "guard").unwrap();
        node
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn plugin(&self, flags: &[&str]) -> Command {
        let mut plugin = command(self.path("bin/oslimits"));
        plugin.args(["nri", "--socket", "nri.sock"]).args(flags).current_dir(self.0.path());
        plugin
    }

    pub fn start_plugin(&self, flags: &[&str]) -> Plugin {
        let log = self.path("log");
        let process = self.plugin(flags).stderr(File::create(&log).unwrap()).spawn().unwrap();
        Plugin { process, log }
    }

    /// Makes the socket anew, as a runtime does when it starts.
    pub fn listen(&self) -> UnixListener {
        let _ = fs::remove_file(self.path("nri.sock"));
        UnixListener::bind(self.path("nri.sock")).unwrap()
    }

    pub fn serve(&self, flags: &[&str]) -> (Plugin, Runtime) {
        let (listener, plugin) = (self.listen(), self.start_plugin(flags));
        (plugin, Runtime::register(&listener))
    }
}

pub struct Plugin {
    pub process: Child,
    log: PathBuf,
}

impl Plugin {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn frame(channel: u32, part: &[u8]) -> Vec<u8> {
    [&channel.to_be_bytes(), &(part.len() as u32).to_be_bytes(), part].concat()
}

pub fn message(stream: u32, kind: u8, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes()[..], &stream.to_be_bytes(), &[kind, 0], body].concat()
}

pub fn request(method: &str, payload: &[u8]) -> Vec<u8> {
    let timeout = number(4, 2_000_000_000);
    [field(1, "nri.pkg.api.v1alpha1.Plugin"), field(2, method), field(3, payload), timeout].concat()
}

pub struct Runtime {
    socket: UnixStream,
    stream: u32,
}

impl Runtime {
    /// Takes the plugin's connection and its registration, and has not answered yet.
    pub fn accept(listener: &UnixListener) -> Self {
        listener.set_nonblocking(true).unwrap();
        let (socket, _) = wait_for(|| listener.accept().ok());
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut runtime = Self { socket, stream: 1 };
        let call = runtime.receive(2, 1, 1);
        assert_eq!(text(&call, 1), "nri.pkg.api.v1alpha1.Runtime");
        assert_eq!(text(&call, 2), "RegisterPlugin");
        assert_eq!(value(&call, 3), [field(1, "oslimits"), field(2, "99")].concat());
        runtime
    }

    pub fn register(listener: &UnixListener) -> Self {
        let mut runtime = Self::accept(listener);
        // containerd's first call may overtake its reply.
        let events = runtime.call("Configure", &[field(2, "stand-in"), field(3, "1.0")].concat());
        assert_eq!(events, number(2, 8));
        runtime.send(&frame(2, &message(1, 2, &field(1, ""))));
        assert_eq!(runtime.call("Synchronize", &[]), b"");
        runtime
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.socket.write_all(bytes).unwrap();
    }

    fn receive(&mut self, channel: u32, stream: u32, kind: u8) -> Vec<u8> {
        let length = |bytes: &[u8]| u32::from_be_bytes(bytes[..4].try_into().unwrap()) as usize;
        let mut whole = Vec::new();
        while whole.len() < 10 || whole.len() < 10 + length(&whole) {
            let mut header = [0; 8];
            self.socket.read_exact(&mut header).unwrap();
            assert_eq!(header[..4], channel.to_be_bytes());
            let mut part = vec![0; length(&header[4..])];
            assert!(part.len() <= 4096, "containerd has no room for this frame");
            self.socket.read_exact(&mut part).unwrap();
            whole.extend(part);
        }
        assert_eq!(whole, message(stream, kind, &whole[10..]));
        whole.split_off(10)
    }

    /// The payload of the answer on that stream, which must be no error.
    pub fn answer(&mut self, stream: u32) -> Vec<u8> {
        let response = self.receive(1, stream, 2);
        assert_eq!(value(&response, 1), b"", "an error would fail the container");
        value(&response, 2).into()
    }

    pub fn call_with_body(&mut self, body: &[u8]) -> Vec<u8> {
        self.stream += 2;
        self.send(&frame(1, &message(self.stream, 1, body)));
        self.answer(self.stream)
    }

    pub fn call(&mut self, method: &str, payload: &[u8]) -> Vec<u8> {
        self.call_with_body(&request(method, payload))
    }

    pub fn create(&mut self, container: &Container) -> Option<Change> {
        Change::of(&self.call("CreateContainer", &container.encode()))
    }

    pub fn assert_closed(&mut self) {
        let outcome = self.socket.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(outcome, Ok(0) | Err(ErrorKind::ConnectionReset)), "{outcome:?}");
    }
}

/// `app`, of the pod `web` in the namespace `shop`.
pub struct Container {
    annotations: Vec<u8>,
    fields: Vec<u8>,
}

impl Container {
    pub fn new(annotations: &[(&str, &str)]) -> Self {
        let empty = Self { annotations: Vec::new(), fields: Vec::new() };
        let usual = empty.variable("PATH=/bin").mount("/proc", "proc").mount("/dev", "tmpfs");
        annotations.iter().fold(usual, |container, (key, value)| container.annotation(key, value))
    }

    pub fn that_asks() -> Self {
        Self::new(&[("oslimits.preload", "on")])
    }

    pub fn annotation(mut self, key: &str, value: impl AsRef<[u8]>) -> Self {
        self.annotations.extend(field(6, [field(1, key), field(2, value)].concat()));
        self
    }

    pub fn variable(mut self, variable: impl AsRef<[u8]>) -> Self {
        self.fields.extend(field(8, variable));
        self
    }

    pub fn mount(mut self, destination: &str, kind: &str) -> Self {
        self.fields.extend(field(9, [field(1, destination), field(2, kind)].concat()));
        self
    }

    pub fn namespace(mut self, kind: &str) -> Self {
        self.fields.extend(field(11, field(1, field(1, kind))));
        self
    }

    pub fn encode(&self) -> Vec<u8> {
        let pod = [field(1, "id"), field(2, "web"), field(4, "shop"), self.annotations.clone()];
        let container = [field(3, "app"), number(4, 1), self.fields.clone()];
        [field(1, pod.concat()), field(2, container.concat())].concat()
    }
}

#[derive(Debug, PartialEq)]
pub struct Change {
    pub destinations: Vec<String>,
    pub sources: Vec<PathBuf>,
    pub preloads: String,
    /// The others, each as `NAME=VALUE`.
    pub variables: Vec<String>,
}

impl Change {
    /// An answer may hold read-only mounts and variables, and nothing else. It must remove each variable
    /// before it sets it, or the runtime fails a container in which another plugin has touched that.
    pub fn of(answer: &[u8]) -> Option<Self> {
        let adjustment = *values(answer, 1).first()?;
        let mounts = values(adjustment, 3);
        let set = values(adjustment, 4).into_iter().skip(1).step_by(2);
        let set: Vec<_> = set.map(|it| (text(it, 1), text(it, 2))).collect();
        let mut expected = Vec::new();
        for mount in &mounts {
            let options = ["bind", "ro", "nosuid", "nodev"].map(|it| field(4, it)).concat();
            let (destination, source) = (field(1, value(mount, 1)), field(3, value(mount, 3)));
            expected.extend(field(3, [destination, field(2, "bind"), source, options].concat()));
        }
        for (name, value) in &set {
            expected.extend(field(4, field(1, format!("-{name}"))));
            expected.extend(field(4, [field(1, name), field(2, value)].concat()));
        }
        assert_eq!(answer, field(1, expected));
        assert_eq!(set[0].0, "LD_PRELOAD");
        Some(Self {
            destinations: mounts.iter().map(|mount| text(mount, 1)).collect(),
            sources: mounts.iter().map(|mount| text(mount, 3).into()).collect(),
            preloads: set[0].1.clone(),
            variables: set[1..].iter().map(|(name, value)| format!("{name}={value}")).collect(),
        })
    }
}
