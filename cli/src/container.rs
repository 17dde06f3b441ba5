//! Which libraries a container gets, and how: the choice that `oslimits hook` and `oslimits nri` share.

use crate::libraries::{GUARD_VARIABLES, Library, VARIABLE};
use crate::target::is_initial_user_namespace;
use crate::target::overrides::value_in;
use anyhow::{Context, bail, ensure};
use oslimits::internal::parse_switch;
use rustix::fs::{StatVfsMountFlags, statvfs};
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

/// Where the container finds the libraries. `/dev` is the one place that is never the image's.
const DIRECTORY: &str = "/dev/.oslimits";

/// Each library is mounted as a single file, so the container keeps it even if the host's is deleted.
pub const MOUNT_OPTIONS: [&str; 4] = ["bind", "ro", "nosuid", "nodev"];

/// The kernel starts no program with a longer variable: `MAX_ARG_STRLEN`, less the final NUL.
const LONGEST_VARIABLE: usize = (128 << 10) - 1;

impl Library {
    fn annotation(self) -> &'static str {
        match self {
            Self::Guard => "oslimits.guard",
            Self::Preload => "oslimits.preload",
        }
    }

    pub fn path_in_container(self) -> String {
        format!("{DIRECTORY}/{}", self.file_name())
    }
}

/// The parts of a container's configuration that decide which libraries it gets.
pub struct Container<'a> {
    /// Its name in its pod, if it has one.
    pub name: Option<&'a str>,
    pub annotations: Vec<(&'a str, &'a str)>,
    /// The destination and the type of each, in order.
    pub mounts: Vec<(&'a str, &'a str)>,
    /// Each is `NAME=VALUE`.
    pub variables: Vec<&'a [u8]>,
    /// The type of each namespace that it does not share with its runtime.
    pub namespaces: Vec<&'a str>,
}

pub struct Change {
    /// To be mounted.
    pub libraries: Vec<Library>,
    /// To be set, each in place of any of that name.
    pub variables: Vec<(&'static str, String)>,
    is_in_user_namespace: bool,
}

impl Change {
    /// `source` is any path on the mount that holds the libraries. The runtime clears `noexec` when it
    /// applies [`MOUNT_OPTIONS`], but in a user namespace the kernel forbids that.
    pub fn ensure_it_can_load_from(&self, source: &Path) -> anyhow::Result<()> {
        if self.is_in_user_namespace {
            let mount = statvfs(source.as_os_str().as_encoded_bytes()).map_err(os_error);
            let mount = mount
                .with_context(|| format!("cannot tell how {} is mounted", source.display()))?;
            ensure!(
                !mount.f_flag.contains(StatVfsMountFlags::NOEXEC),
                "it is in a user namespace, and the libraries are on a noexec mount"
            );
        }
        Ok(())
    }
}

impl Container<'_> {
    /// `by_default` says whether a container without annotations gets the preload.
    pub fn change(&self, by_default: bool) -> anyhow::Result<Option<Change>> {
        let guard = self.asks_for(Library::Guard)?.unwrap_or(false);
        let preload = self.asks_for(Library::Preload)?.unwrap_or(guard || by_default);
        let own = self.variable(VARIABLE).unwrap_or_default();
        let wanted = Library::ALL.into_iter().zip([guard, preload]);
        // A second copy would do the same work again.
        let has_own = |it: Library| it.has_another_copy(own, it.path_in_container().as_bytes());
        let libraries: Vec<_> = wanted
            .filter(|&(library, is_wanted)| is_wanted && !has_own(library))
            .map(|(library, _)| library)
            .collect();
        // During an upgrade, two plugins see each container.
        let is_served = self.mounts.iter().any(|mount| Path::new(mount.0).starts_with(DIRECTORY));
        if libraries.is_empty() || is_served {
            return Ok(None);
        }
        // The last mount there covers the others.
        let dev = self.mounts.iter().rfind(|mount| Path::new(mount.0) == Path::new("/dev"));
        ensure!(
            dev.is_some_and(|mount| mount.1 == "tmpfs"),
            "it has no /dev of its own, to hold the library"
        );
        let add =
            |list: Vec<u8>, it: &Library| it.added_to(&list, it.path_in_container().as_bytes());
        let Ok(preloads) = String::from_utf8(libraries.iter().fold(own.into(), add)) else {
            bail!("its {VARIABLE} is not UTF-8")
        };
        ensure!(
            VARIABLE.len() + "=".len() + preloads.len() <= LONGEST_VARIABLE,
            "its {VARIABLE} is too long to add to"
        );
        let mut variables = vec![(VARIABLE, preloads)];
        if libraries.contains(&Library::Guard) {
            let unset = GUARD_VARIABLES.into_iter().filter(|it| self.variable(it.0).is_none());
            variables.extend(unset.map(|(name, value)| (name, value.into())));
        }
        let is_in_user_namespace = self.namespaces.contains(&"user") || *IS_ROOTLESS;
        Ok(Some(Change { libraries, variables, is_in_user_namespace }))
    }

    fn variable(&self, name: &str) -> Option<&[u8]> {
        self.variables.iter().rev().find_map(|variable| value_in(variable, name))
    }

    /// An annotation that names this container overrides the one for its whole pod.
    fn asks_for(&self, library: Library) -> anyhow::Result<Option<bool>> {
        let for_pod = library.annotation();
        let for_container = self.name.map(|name| format!("{for_pod}/{name}"));
        for key in for_container.as_deref().into_iter().chain([for_pod]) {
            let word = self.annotations.iter().find(|it| it.0 == key).map_or("", |it| it.1);
            match parse_switch(word.trim().as_bytes()) {
                Some(is_on) => return Ok(Some(is_on)),
                None if word.trim().is_empty() => {}
                None if Some(word) == self.name => {
                    bail!("to name one container, write the annotation {for_pod}/{word}: \"on\"")
                }
                None => bail!("the annotation {key} is '{word:.64}', and not on or off"),
            }
        }
        Ok(None)
    }
}

/// Whether we are in a user namespace ourselves, as a rootless engine and all its containers are.
static IS_ROOTLESS: LazyLock<bool> = LazyLock::new(|| {
    let map = fs::read_to_string("/proc/self/uid_map");
    map.is_ok_and(|map| !is_initial_user_namespace(&map))
});

/// rustix is built without `std`, and so lacks this conversion.
pub fn os_error(error: rustix::io::Errno) -> io::Error {
    io::Error::from_raw_os_error(error.raw_os_error())
}
