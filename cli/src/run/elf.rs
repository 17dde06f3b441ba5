//! Reading ELF files of this machine's word size.

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, ReadRef, elf};

#[cfg(target_pointer_width = "32")]
type Header = elf::FileHeader32<Endianness>;
#[cfg(target_pointer_width = "64")]
type Header = elf::FileHeader64<Endianness>;

/// glibc defines under a hundred. The bound keeps a damaged file from using up our memory.
const MOST_VERSIONS: usize = 1000;

pub struct Elf<'a, R> {
    data: R,
    header: &'a Header,
    endian: Endianness,
}

impl<'a, R: ReadRef<'a>> Elf<'a, R> {
    /// `None` also for another word size.
    pub fn parse(data: R) -> Option<Self> {
        let header = Header::parse(data).ok()?;
        Some(Self { data, header, endian: header.endian().ok()? })
    }

    /// The processor and the byte order.
    pub fn target(&self) -> (u16, Endianness) {
        (self.header.e_machine(self.endian), self.endian)
    }

    pub fn has_dynamic_linker(&self) -> Option<bool> {
        let segments = self.header.program_headers(self.endian, self.data).ok()?;
        Some(segments.iter().any(|segment| segment.p_type(self.endian) == elf::PT_INTERP))
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        let sections = self.header.sections(self.endian, self.data).ok()?;
        sections.section_by_name(self.endian, name.as_bytes())?.1.data(self.endian, self.data).ok()
    }

    /// The symbol versions that it asks of other libraries, such as `GLIBC_2.17`.
    pub fn needed_versions(&self) -> Option<Vec<&'a [u8]>> {
        let sections = self.header.sections(self.endian, self.data).ok()?;
        let mut names = Vec::new();
        if let Some((libraries, link)) = sections.gnu_verneed(self.endian, self.data).ok()? {
            let strings = sections.strings(self.endian, self.data, link).ok()?;
            for library in libraries {
                for version in library.ok()?.1 {
                    names.push(version.ok()?.name(self.endian, strings).ok()?);
                }
            }
        }
        Some(names)
    }

    /// The symbol versions that it offers.
    pub fn defined_versions(&self) -> Option<Vec<&'a [u8]>> {
        let sections = self.header.sections(self.endian, self.data).ok()?;
        let (versions, link) = sections.gnu_verdef(self.endian, self.data).ok()??;
        let strings = sections.strings(self.endian, self.data, link).ok()?;
        let versions = versions.take(MOST_VERSIONS);
        versions
            .map(|version| version.ok()?.1.next().ok()??.name(self.endian, strings).ok())
            .collect()
    }
}
