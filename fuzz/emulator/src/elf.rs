//! Reading a static ELF executable.

use crate::Isa;
use crate::decode::Inst;
use crate::memory::Access;
use object::elf::{PF_W, PF_X};
use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind,
    SegmentFlags,
};
use std::ops::Range;
use std::sync::Mutex;

/// Segments must end below this address, which leaves the rest for the heap and the stacks.
const IMAGE_END: u64 = 0x6000_0000;

/// Why a file cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The file does not start like an ELF file.
    #[error("not an ELF file")]
    NotElf,
    /// A header or a segment is cut short or contradicts itself.
    #[error("truncated or damaged ELF file: {0}")]
    Damaged(#[from] object::Error),
    /// The file is for another processor.
    #[error("not a little-endian RISC-V executable (its architecture is {0:?})")]
    Foreign(Architecture),
    /// The file is an object file or needs a dynamic loader.
    #[error("not a static executable: link it with -static and without -pie")]
    NotStatic,
    /// A segment lies too high, or is smaller than its contents.
    #[error("the segment at {0:#x} does not fit in memory")]
    BadSegment(u64),
    /// The entry point is in no executable segment.
    #[error("the entry point {0:#x} is not in an executable segment")]
    BadEntry(u64),
    /// The declared ISA has another width than the file.
    #[error("this is an RV{0} executable, but the ISA is {1}")]
    WrongWidth(u32, Isa),
}

pub(crate) struct Segment<'file> {
    pub addresses: Range<u64>,
    pub data: &'file [u8],
    pub access: Access,
}

/// A program that is ready to run, any number of times.
pub struct Executable<'file> {
    file: object::File<'file>,
    pub(crate) isa: Isa,
    pub(crate) entry: u64,
    pub(crate) segments: Vec<Segment<'file>>,
    /// The addresses of the segment that holds the entry point. No other segment can run.
    pub(crate) code: Range<u64>,
    /// What earlier runs have decoded of it, which none can have changed.
    pub(crate) decoded: Mutex<Vec<Inst>>,
}

impl<'file> Executable<'file> {
    /// Reads an executable that is held to `isa`, or else to every extension at its width.
    pub fn parse(bytes: &'file [u8], isa: Option<Isa>) -> Result<Executable<'file>, LoadError> {
        if !bytes.starts_with(b"\x7fELF") {
            return Err(LoadError::NotElf);
        }
        let file = object::File::parse(bytes)?;
        let full = match file.architecture() {
            Architecture::Riscv32 if file.is_little_endian() => Isa::FULL_32,
            Architecture::Riscv64 if file.is_little_endian() => Isa::FULL_64,
            other => return Err(LoadError::Foreign(other)),
        };
        let isa = isa.unwrap_or(full);
        if isa.is_64 != full.is_64 {
            return Err(LoadError::WrongWidth(full.xlen(), isa));
        }
        if file.kind() != ObjectKind::Executable || file.section_by_name(".interp").is_some() {
            return Err(LoadError::NotStatic);
        }
        let mut segments = file.segments().map(read_segment).collect::<Result<Vec<_>, _>>()?;
        separate_variables(&file, &mut segments);
        let entry = file.entry();
        let code = segments
            .iter()
            .filter(|segment| segment.access == Access::Execute)
            .map(|segment| (segment.addresses.start, segment.data.len() as u64))
            .map(|(start, length)| start.next_multiple_of(4)..start + length)
            .find(|code| code.contains(&entry))
            .ok_or(LoadError::BadEntry(entry))?;
        Ok(Executable { file, isa, entry, segments, code, decoded: Mutex::default() })
    }

    /// The addresses of those symbols that have one of `names`.
    pub(crate) fn addresses_of(&self, names: &[&str]) -> Vec<u64> {
        self.file
            .symbols()
            .filter(|symbol| symbol.name().is_ok_and(|name| names.contains(&name)))
            .map(|symbol| symbol.address())
            .collect()
    }
}

/// GNU ld sometimes puts code and variables in one segment. Its sections tell them apart.
fn separate_variables(file: &object::File, segments: &mut Vec<Segment>) {
    let is_variable = |kind| matches!(kind, SectionKind::Data | SectionKind::UninitializedData);
    let variables = file.sections().filter(|section| is_variable(section.kind()));
    let Some(start) = variables.map(|section| section.address()).min() else { return };
    let is_mixed =
        |it: &&mut Segment| it.access == Access::Execute && it.addresses.contains(&start);
    if let Some(mixed) = segments.iter_mut().find(is_mixed) {
        let length = mixed.data.len().min((start - mixed.addresses.start) as usize);
        let (code, data) = mixed.data.split_at(length);
        let rest = Segment { addresses: start..mixed.addresses.end, data, access: Access::Write };
        (mixed.addresses.end, mixed.data) = (start, code);
        segments.push(rest);
    }
}

fn read_segment<'file>(segment: impl ObjectSegment<'file>) -> Result<Segment<'file>, LoadError> {
    let (start, size, data) = (segment.address(), segment.size(), segment.data()?);
    if start.saturating_add(size) > IMAGE_END || data.len() as u64 > size {
        return Err(LoadError::BadSegment(start));
    }
    let access = match segment.flags() {
        SegmentFlags::Elf { p_flags } if p_flags & PF_X != 0 => Access::Execute,
        SegmentFlags::Elf { p_flags } if p_flags & PF_W != 0 => Access::Write,
        _ => Access::Read,
    };
    Ok(Segment { addresses: start..start + size, data, access })
}
