//! An executable as the system loads it.

use super::{Instruction, decode};
use object::elf::{PF_R, PF_W, PF_X, SHF_WRITE};
use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSegment, SectionFlags, SegmentFlags,
};
use rxc::target::{Target, Xlen};
use std::ops::Range;

const PAGE: u64 = 0x1000;
/// The heap and the stack get the addresses from here on.
const END: u64 = 0x6000_0000;

/// Why nothing can be proved of an executable.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub problem: String,
    /// The instruction that it is about, if any.
    pub address: Option<u64>,
}

impl<T: ToString> From<T> for Flaw {
    fn from(problem: T) -> Flaw {
        Flaw { problem: problem.to_string(), address: None }
    }
}

/// Bytes that nothing can write, at an address.
#[derive(Clone, Copy, Default)]
pub(super) struct Segment<'a>(u64, &'a [u8]);

impl<'a> Segment<'a> {
    pub fn get(self, address: u64, length: usize) -> Option<&'a [u8]> {
        self.1.get(usize::try_from(address.checked_sub(self.0)?).ok()?..)?.get(..length)
    }
}

pub struct Image<'a> {
    pub(super) target: Target,
    pub(super) entry: u64,
    code: Segment<'a>,
    pub(super) constants: Segment<'a>,
    /// Writable, and zero at first.
    pub(super) variables: Range<u64>,
}

impl<'a> Image<'a> {
    /// There may be one segment of each kind, on pages of its own, and no other program header.
    pub fn new(bytes: &'a [u8], target: Target) -> Result<Image<'a>, Flaw> {
        let file = object::File::parse(bytes).map_err(|it| format!("it is no ELF file: {it}"))?;
        let expected = match target.xlen {
            Xlen::X32 => Architecture::Riscv32,
            Xlen::X64 => Architecture::Riscv64,
        };
        let headers = match &file {
            object::File::Elf32(it) => it.elf_program_headers().len(),
            object::File::Elf64(it) => it.elf_program_headers().len(),
            _ => usize::MAX,
        };
        let is_static = file.kind() == ObjectKind::Executable
            && headers == file.segments().count()
            && file.section_by_name(".interp").is_none();
        if file.architecture() != expected || !file.is_little_endian() || !is_static {
            return Err(format!("it is no static executable for {target}").into());
        }
        let (code, constants, variables) = Default::default();
        let mut image = Image { target, entry: file.entry(), code, constants, variables };
        let (mut free, mut kinds) = (PAGE, [PF_R | PF_X, PF_R, PF_R | PF_W].into_iter());
        for segment in file.segments() {
            let (start, size, data) = (segment.address(), segment.size(), segment.data()?);
            let kind = kinds.find(|&p_flags| segment.flags() == SegmentFlags::Elf { p_flags });
            let is_mapped = segment.file_range().0 % PAGE == start % PAGE;
            let is_apart = start >= free && start.saturating_add(size) <= END;
            match kind.filter(|_| is_mapped && is_apart) {
                Some(PF_R) if data.len() as u64 == size => image.constants = Segment(start, data),
                Some(kind) if kind & PF_X != 0 && data.len() as u64 == size => {
                    image.code = Segment(start, data)
                }
                Some(kind) if kind & PF_W != 0 && data.is_empty() => {
                    image.variables = start..start + size
                }
                _ => return Err(format!("its segment at {start:#x} is out of place").into()),
            }
            free = (start + size).next_multiple_of(PAGE);
        }
        // Some loaders go by the sections.
        let is_stray = |section: object::Section| {
            matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_WRITE) != 0)
                && image.code.get(section.address(), 1).is_some()
        };
        if file.sections().any(is_stray) {
            return Err("its code is in a writable section".into());
        }
        Ok(image)
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn word(&self, address: u64) -> Option<u32> {
        let bytes = self.code.get(address, 4).filter(|_| address.is_multiple_of(4))?;
        Some(u32::from_le_bytes(bytes.try_into().ok()?))
    }

    pub fn instruction(&self, address: u64) -> Option<Instruction> {
        decode(self.word(address)?, address, self.target)
    }
}
