//! The version of a JVM, and what it knows of cgroups.

use oslimits::ergonomics::Jdk;
use oslimits::report;
use std::fmt;

/// 17.0.18 has the release 17 and the update 18, and 1.8.0_472 has 8 and 472.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Version {
    pub release: u32,
    update: u32,
    /// Its library has the string `cgroup.controllers`, which is surer evidence than the update's
    /// number.
    names_controllers_file: bool,
}

/// The update that plans were compared with, or else the first.
impl From<Jdk> for Version {
    fn from(jdk: Jdk) -> Self {
        let updates = [(8, 472), (11, 30), (17, 18), (21, 10), (25, 2)];
        let known = updates.into_iter().find(|&(release, _)| release == jdk.number());
        let (release, update) = known.unwrap_or((jdk.number(), 0));
        Self { release, update, names_controllers_file: false }
    }
}

impl Version {
    /// Searches the C strings of a `libjvm.so`.
    pub fn in_library(library: &[u8]) -> Option<Self> {
        let texts = library.split(|&byte| byte == 0);
        let names_controllers_file =
            texts.clone().any(|text| text.ends_with(b"/cgroup.controllers"));
        let mut texts = texts.filter(|text| text.len() > 40);
        let (release, update) =
            texts.find_map(|text| release_and_update(str::from_utf8(text).ok()?))?;
        Some(Self { release, update, names_controllers_file })
    }

    /// The next release that can be planned, or else the latest.
    pub fn nearest_jdk(self) -> Jdk {
        let next = Jdk::ALL.iter().find(|jdk| jdk.number() >= self.release);
        next.or(Jdk::ALL.last()).copied().unwrap_or_default()
    }

    /// Whether it has a feature that came with the release `first`, and was backported to these
    /// updates.
    fn has(self, first: u32, backports: &[(u32, u32)]) -> bool {
        let is_backported = |&(release, update)| self.release == release && self.update >= update;
        self.release >= first || backports.iter().any(is_backported)
    }

    pub fn reads(self, cgroups: report::Version) -> bool {
        match cgroups {
            report::Version::V1 => self.has(10, &[(8, 191)]),
            report::Version::V2 => self.has(15, &[(8, 372), (11, 16)]),
        }
    }

    /// Whether it looks for limits above its own cgroup.
    pub fn reads_ancestors(self) -> bool {
        self.has(24, &[(21, 9)])
    }

    /// Whether on v2 it looks for the controllers in `cgroup.controllers`, not in `/proc/cgroups`.
    pub fn reads_controllers_file(self) -> bool {
        self.names_controllers_file || self.has(25, &[(21, 10)])
    }

    /// Whether it gives up without the cpuset controller (JDK-8347129).
    pub fn needs_cpuset(self) -> bool {
        !self.names_controllers_file && !self.has(25, &[(11, 30), (17, 18), (21, 7), (24, 1)])
    }
}

/// From `... for linux-amd64 JRE (17.0.18+8), built on ...`. A vendor's name may come before the version.
fn release_and_update(text: &str) -> Option<(u32, u32)> {
    let (_, runtime) = text.split_once("), built on")?.0.split_once(" JRE ")?;
    let version = runtime.rsplit('(').next()?;
    let version = version.split(|it: char| !it.is_ascii_digit() && !"._".contains(it)).next()?;
    let version = version.strip_prefix("1.").unwrap_or(version);
    let mut numbers = version.split(['.', '_']).map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.nth(1).flatten().unwrap_or(0)))
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.release, self.update) {
            (release, 0) => write!(f, "{release}"),
            (release @ ..=8, update) => write!(f, "{release}u{update}"),
            (release, update) => write!(f, "{release}.0.{update}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn the_version_is_found_however_a_vendor_spells_it() {
        for (runtime, expected) in [
            ("(1.8.0_112-b16)", "8u112"),
            ("(Zulu 8.90.0.19-CA-linux64) (1.8.0_472-b08)", "8u472"),
            ("(11.0.16.1+1)", "11.0.16"),
            ("(17.0.15+6-Debian-1deb12u1)", "17.0.15"),
            ("(25+36-LTS)", "25"),
        ] {
            let library =
                format!("x\0Server VM (25.4-b08) for linux-amd64 JRE {runtime}, built on Monday\0");
            assert_eq!(Version::in_library(library.as_bytes()).unwrap().to_string(), expected);
        }
        assert_eq!(Version::in_library(b"\x7fELF\0"), None);
    }
}
