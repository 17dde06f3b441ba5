//! `oslimits nri`

#[cfg(target_os = "linux")]
mod api;
#[cfg(target_os = "linux")]
mod connection;
#[cfg(target_os = "linux")]
mod plugin;
#[cfg(target_os = "linux")]
mod selinux;
#[cfg(target_os = "linux")]
mod shelf;

use std::path::PathBuf;

/// Give Kubernetes pods the preload, as a plugin of containerd or CRI-O
///
/// A pod asks with the annotation oslimits.preload: "on", and for the malloc guard too with
/// oslimits.guard: "on". With /NAME after it, an annotation is for that container alone. The plugin
/// waits for the runtime, registers again when it restarts, and runs until SIGTERM.
#[derive(clap::Args)]
#[command(after_help = "A container that cannot be served starts unchanged.")]
pub struct Nri {
    /// Serve every pod that does not say oslimits.preload: "off"
    #[arg(long)]
    all: bool,
    /// The runtime's socket for the node resource interface
    #[arg(long, value_name = "PATH", default_value = "/var/run/nri/nri.sock")]
    socket: PathBuf,
    /// Serve copies of the libraries from this directory, which must have the same path on the node
    #[arg(long, value_name = "DIRECTORY")]
    copy_to: Option<PathBuf>,
    /// Another mount of that directory, which shows whether the node has it noexec
    #[arg(long, value_name = "DIRECTORY", requires = "copy_to")]
    node_view: Option<PathBuf>,
}
