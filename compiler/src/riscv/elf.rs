//! Writes a program as a static Linux executable.

use super::encode::encode;
use super::program::Output;
use super::runtime::Runtime;
use super::{Helper, Program, Symbol};
use crate::target::{Capability, Target, Xlen};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

const PAGE: u32 = 0x1000;
const IMAGE_BASE: u32 = 0x1_0000;
/// Room for the file header and three program headers.
const HEADERS: u32 = 0x100;
const TEXT_ADDRESS: u32 = IMAGE_BASE + HEADERS;
const SECTION_ALIGN: u32 = 8;

/// A part of the executable that is loaded into memory.
#[derive(Clone, Debug)]
pub struct Section {
    /// `.text`, `.rodata` or `.bss`.
    pub name: &'static str,
    /// Where it is loaded.
    pub address: u32,
    /// Its contents. The `.bss` has none.
    pub bytes: Vec<u8>,
    size: u32,
    file_offset: u32,
    permissions: u32,
}

impl Program {
    /// The code, the constants and the runtime's variables. When GNU ld places the sections of
    /// `assembly()` at these addresses, it arrives at the same bytes.
    pub fn sections(&self) -> [Section; 3] {
        let text_size = self.offsets[self.insts.len()];
        let rodata_offset = (HEADERS + text_size).next_multiple_of(SECTION_ALIGN);
        // The extra page keeps code and constants from sharing one in memory.
        let rodata = IMAGE_BASE + PAGE + rodata_offset;
        let bss = (rodata + self.constants.bytes.len() as u32).next_multiple_of(PAGE);
        let code = encode(self, |symbol| match symbol {
            Symbol::Data(id) => rodata + self.constants.starts[id],
            Symbol::Variable(offset) => bss + offset,
            _ => self.code_address(symbol),
        });
        let section = |name: &'static str, address, file_offset, permissions, bytes: Vec<u8>| {
            Section { name, address, size: bytes.len() as u32, bytes, file_offset, permissions }
        };
        let size = Runtime::of(self.platform).variable_bytes;
        [
            section(".text", TEXT_ADDRESS, HEADERS, elf::PF_R | elf::PF_X, code),
            section(".rodata", rodata, rodata_offset, elf::PF_R, self.constants.placed_at(rodata)),
            Section { size, ..section(".bss", bss, 0, elf::PF_R | elf::PF_W, Vec::new()) },
        ]
    }

    /// The executable. Its symbol table has `main` and the I/O builtins under their Rx names.
    pub fn elf(&self) -> Vec<u8> {
        let sections = self.sections();
        let names = self.pieces.iter().map(|piece| piece.owner.name(Output::Executable));
        let names: Vec<String> = names.map(|(prefix, name)| [prefix, name].concat()).collect();
        let mut file = Vec::<u8>::new();
        let mut writer = Writer::new(Endianness::Little, self.target.xlen == Xlen::X64, &mut file);
        self.write_elf(&mut writer, &sections, &names);
        file
    }

    /// The writer wants every part reserved first, and then written in the same order.
    fn write_elf<'a>(&self, writer: &mut Writer<'a>, sections: &[Section], names: &'a [String]) {
        let segments = || sections.iter().filter(|section| section.size > 0);
        let stored = || sections.iter().filter(|section| !section.bytes.is_empty());
        writer.reserve_file_header();
        writer.reserve_program_headers(segments().count() as u32);
        for section in stored() {
            writer.reserve_until(section.file_offset as usize + section.bytes.len());
        }
        let attributes = attributes(writer, self.target);
        let attributes_offset = writer.reserve(attributes.len(), 1);
        writer.reserve_null_section_index();
        let headers: Vec<_> = segments()
            .map(|section| {
                let name = writer.add_section_name(section.name.as_bytes());
                (writer.reserve_section_index(), name)
            })
            .collect();
        let attributes_name = writer.add_section_name(b".riscv.attributes");
        writer.reserve_section_index();
        let text = Some(headers[0].0);
        writer.reserve_null_symbol_index();
        let mut symbols = Vec::with_capacity(names.len());
        for (piece, name) in self.pieces.iter().zip(names) {
            writer.reserve_symbol_index(text);
            let (start, end) = (self.offsets[piece.insts.start], self.offsets[piece.insts.end]);
            symbols.push(Sym {
                name: Some(writer.add_string(name.as_bytes())),
                section: text,
                st_info: (elf::STB_GLOBAL << 4) | elf::STT_FUNC,
                st_other: elf::STV_DEFAULT,
                st_shndx: 0,
                st_value: u64::from(TEXT_ADDRESS + start),
                st_size: u64::from(end - start),
            });
        }
        reserve_tables(writer);

        writer.write_file_header(&self.file_header()).expect("a vector can grow");
        writer.write_align_program_headers();
        for section in segments() {
            writer.write_program_header(&section.program_header());
        }
        for section in stored() {
            writer.pad_until(section.file_offset as usize);
            writer.write(&section.bytes);
        }
        let headers = segments().zip(headers).map(|(section, (_, name))| SectionHeader {
            name: Some(name),
            ..section.unnamed_header()
        });
        writer.write(&attributes);
        let attributes_header = SectionHeader {
            name: Some(attributes_name),
            sh_type: elf::SHT_RISCV_ATTRIBUTES,
            sh_flags: 0,
            sh_addr: 0,
            sh_offset: attributes_offset as u64,
            sh_size: attributes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1,
            sh_entsize: 0,
        };
        write_tables(writer, &symbols, headers.chain([attributes_header]));
    }

    fn file_header(&self) -> FileHeader {
        FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine: elf::EM_RISCV,
            e_entry: u64::from(self.code_address(Symbol::Helper(Helper::start(self.target.xlen)))),
            e_flags: 0,
        }
    }

    fn code_address(&self, symbol: Symbol) -> u32 {
        let piece = self.piece(symbol).expect("the symbol names linked code");
        TEXT_ADDRESS + self.offsets[piece.insts.start]
    }
}

/// The contents of `.riscv.attributes`, from which a disassembler learns the ISA.
fn attributes(writer: &Writer, target: Target) -> Vec<u8> {
    const TAG_RISCV_ARCH: u64 = 5;
    let mut isa = format!("rv{}i2p1", target.xlen.bits());
    // Zicond stands last, since binutils 2.40 gives up at the first name that it does not know.
    for capability in Capability::ALL.into_iter().filter(|&it| target.has(it)) {
        let major_version = if capability == Capability::M { 2 } else { 1 };
        isa += &format!("_{}{major_version}p0", capability.name());
    }
    let mut attributes = writer.attributes_writer();
    attributes.start_subsection(b"riscv");
    attributes.start_subsubsection(elf::Tag_File);
    attributes.write_attribute_tag(TAG_RISCV_ARCH);
    attributes.write_attribute_string(isa.as_bytes());
    attributes.end_subsubsection();
    attributes.end_subsection();
    attributes.data()
}

fn reserve_tables(writer: &mut Writer) {
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();
}

fn write_tables(writer: &mut Writer, symbols: &[Sym], others: impl Iterator<Item = SectionHeader>) {
    writer.write_null_symbol();
    for symbol in symbols {
        writer.write_symbol(symbol);
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for header in others {
        writer.write_section_header(&header);
    }
    // Only the null symbol is local.
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
}

impl Section {
    fn program_header(&self) -> ProgramHeader {
        ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: self.permissions,
            p_offset: u64::from(self.file_offset),
            p_vaddr: u64::from(self.address),
            p_paddr: u64::from(self.address),
            p_filesz: self.bytes.len() as u64,
            p_memsz: u64::from(self.size),
            p_align: u64::from(PAGE),
        }
    }

    fn unnamed_header(&self) -> SectionHeader {
        let flag_if =
            |permission: u32, flag: u32| if self.permissions & permission != 0 { flag } else { 0 };
        let access = flag_if(elf::PF_W, elf::SHF_WRITE) | flag_if(elf::PF_X, elf::SHF_EXECINSTR);
        SectionHeader {
            name: None,
            sh_type: if self.bytes.is_empty() { elf::SHT_NOBITS } else { elf::SHT_PROGBITS },
            sh_flags: u64::from(elf::SHF_ALLOC | access),
            sh_addr: u64::from(self.address),
            sh_offset: u64::from(self.file_offset),
            sh_size: u64::from(self.size),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: u64::from(SECTION_ALIGN),
            sh_entsize: 0,
        }
    }
}
