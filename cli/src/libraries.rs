//! The two libraries that are loaded into other programs, and their places in `LD_PRELOAD`.

pub const VARIABLE: &str = "LD_PRELOAD";

/// Each of these makes a library call `malloc` in place of its own allocator, which the malloc guard
/// cannot see. They are set along with the guard, unless the user has set them.
///
/// PHP's `USE_ZEND_ALLOC=0` must not be here: it turns off `memory_limit`, and makes php-fpm's workers
/// leak. The guard checks PHP's own mappings instead.
pub const GUARD_VARIABLES: [(&str, &str); 1] = [("ARROW_DEFAULT_MEMORY_POOL", "system")];

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Library {
    Guard,
    Preload,
}

impl Library {
    pub const ALL: [Self; 2] = [Self::Guard, Self::Preload];

    pub const fn file_name(self) -> &'static str {
        match self {
            Self::Guard => "liboslimits_guard.so",
            Self::Preload => "liboslimits_preload.so",
        }
    }

    /// Whether `list` has this library from another path than `path`.
    pub fn has_another_copy(self, list: &[u8], path: &[u8]) -> bool {
        list.split(is_separator).any(|entry| self.is(entry) && entry != path)
    }

    /// `list` with this library in it at `path`, once. The user's entries keep their spelling.
    ///
    /// The guard goes first, because it cannot see the calls of an allocator that is listed before it.
    /// It replaces any other copy of itself, which would count each block again. The preload goes last,
    /// because a sanitizer must be first.
    pub fn added_to(self, list: &[u8], path: &[u8]) -> Vec<u8> {
        let join = |first: &[u8], last: &[u8]| {
            let separator: &[u8] = if first.is_empty() || last.is_empty() { b"" } else { b":" };
            [first, separator, last].concat()
        };
        match self {
            Self::Guard => {
                // Each piece is a separator and the entry after it.
                let all = join(path, list);
                let entries = all[path.len()..].chunk_by(|_, next| !is_separator(next));
                let others = entries.filter(|entry| !self.is(&entry[1..]));
                [path].into_iter().chain(others).collect::<Vec<_>>().concat()
            }
            Self::Preload if list.split(is_separator).any(|entry| entry == path) => list.into(),
            Self::Preload => join(list, path),
        }
    }

    /// Whether an entry is this library, from whatever directory.
    fn is(self, entry: &[u8]) -> bool {
        entry.rsplit(|&byte| byte == b'/').next() == Some(self.file_name().as_bytes())
    }
}

fn is_separator(byte: &u8) -> bool {
    b" :".contains(byte)
}
