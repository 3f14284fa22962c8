//! Giving each piece its address, and each instruction its operands.

use super::Refusal;
use super::assemble::{Piece, RA, Section, Unit};
use super::encode::Word;
use super::libc::FUNCTIONS;
use super::machine::STACK;
use super::operands::{Parsed, Value, split};
use crate::decode::{Inst, decode};
use crate::memory::PAGE;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each function of the C library takes a word, and the program's text follows them.
pub(super) const LIBC: u32 = 0x10000;
pub(super) const TEXT: u32 = LIBC + 4 * FUNCTIONS.len() as u32;
/// A call becomes `jal` within this distance, which is a quarter of what that reaches.
const NEAR: Range<i32> = -(1 << 18)..1 << 18;
const T1: u8 = 6;
const FENCE: u8 = 0x0f;

/// Assembly that REIMU would start.
pub struct Program {
    /// One for each word from `TEXT` on. `None` is no instruction.
    pub(super) text: Vec<Option<Inst>>,
    /// All that is not text. Read-only data can be written too.
    pub(super) data: Range<u32>,
    /// The addresses and bytes of what does not start as zero.
    pub(super) contents: Vec<(u32, Vec<u8>)>,
    pub(super) main: u32,
}

struct File<'a> {
    name: &'a str,
    unit: Unit<'a>,
    /// The address of each piece before it is aligned, and then the end of the last.
    addresses: Vec<u32>,
}

struct Linker<'a> {
    files: Vec<File<'a>>,
    /// The file that defines each.
    globals: FxHashMap<&'a str, usize>,
}

impl Program {
    /// Assembles and links files, each a name and a text.
    pub fn link(files: &[(&str, &str)]) -> Result<Program, Refusal> {
        let mut linker = Linker { files: Vec::new(), globals: FxHashMap::default() };
        for &(name, text) in files {
            let unit =
                Unit::of(text).map_err(|(line, why)| Refusal(format!("{name}:{line}: {why}")))?;
            linker.files.push(File { name, addresses: vec![0; unit.pieces.len() + 1], unit });
        }
        linker.link().map_err(|why| {
            let skipped = linker.files.iter().flat_map(|file| &file.unit.skipped);
            let skipped = skipped.copied().collect::<Vec<_>>().join(" ");
            Refusal(if skipped.is_empty() { why } else { format!("{why}\nREIMU skips {skipped}") })
        })
    }
}

impl File<'_> {
    /// The pieces of a section. Those before the first section push all later ones back.
    fn pieces_of(&self, section: Section) -> Vec<usize> {
        let Unit { sections, pieces, .. } = &self.unit;
        let starts = || sections.iter().map(|(start, _)| start - sections[0].0);
        let runs = starts().zip(starts().skip(1).chain([pieces.len()])).zip(sections);
        runs.filter(|(_, it)| it.1 == section).flat_map(|((start, end), _)| start..end).collect()
    }
}

impl<'a> Linker<'a> {
    fn link(&mut self) -> Parsed<Program> {
        self.gather_globals()?;
        self.lay_out()?;
        self.relax();
        let [text, data @ ..] = self.lay_out()?;
        let main = self.globals.get("main").ok_or("there is no global `main`")?;
        let main = self.symbol(*main, "main", 0)?;
        if !text.end.is_multiple_of(4) {
            return Err("the text does not end with a whole word".into());
        }
        // A section without bytes starts where the one before it ends.
        let start = if data[0].is_empty() { text.end } else { data[0].start };
        let end = data.iter().rfind(|it| !it.is_empty()).map_or(text.end, |it| it.end);
        let (mut code, mut contents) = (vec![0; text.len()], Vec::new());
        for (number, file) in
            self.files.iter().enumerate().filter(|it| !it.1.unit.sections.is_empty())
        {
            for ((line, piece), &at) in file.unit.pieces.iter().zip(&file.addresses) {
                let bytes = self
                    .encode(number, piece, at)
                    .map_err(|why| format!("{}:{line}: {why}", file.name))?;
                if text.contains(&at) {
                    code[(at - TEXT) as usize..][..bytes.len()].copy_from_slice(&bytes);
                } else {
                    contents.push((at, bytes));
                }
            }
        }
        let isa = "rv32im".parse().expect("an ISA");
        let known = |&word: &[u8; 4]| {
            decode(u32::from_le_bytes(word), isa).filter(|_| word[0] & 0x7f != FENCE)
        };
        Ok(Program {
            text: code.as_chunks().0.iter().map(known).collect(),
            data: start..end,
            contents,
            main,
        })
    }

    fn gather_globals(&mut self) -> Parsed<()> {
        let mut undefined = Vec::new();
        for (number, File { name: file, unit, .. }) in self.files.iter().enumerate() {
            let has_names = !unit.labels.is_empty() || !unit.globals.is_empty();
            if has_names && (unit.pieces.is_empty() || unit.sections.is_empty()) {
                return Err(format!("{file} has names, but no contents"));
            }
            for &name in &unit.globals {
                if !unit.labels.contains_key(name) {
                    undefined.push(name);
                } else if FUNCTIONS.iter().any(|function| function.0 == name) {
                    return Err(format!("the global symbol `{name}` conflicts with the C library"));
                } else if self.globals.insert(name, number).is_some() {
                    return Err(format!("duplicate global symbol `{name}`"));
                }
            }
        }
        match undefined[..] {
            [first, second, ..] => Err(format!(
                "`.globl` may name one symbol that its file does not define, not both `{first}` and `{second}`"
            )),
            _ => Ok(()),
        }
    }

    /// Returns the range of each section.
    fn lay_out(&mut self) -> Parsed<[Range<u32>; 4]> {
        let (mut at, mut ranges) = (TEXT, [const { 0..0 }; 4]);
        let sections = [Section::Text, Section::Data, Section::ReadOnly, Section::Zeroed];
        for (section, range) in sections.into_iter().zip(&mut ranges) {
            at = at.next_multiple_of(if section == Section::Data { PAGE as u32 } else { 1 });
            range.start = at;
            for file in &mut self.files {
                for position in file.pieces_of(section) {
                    let (alignment, size) = extent(&file.unit.pieces[position].1);
                    file.addresses[position] = at;
                    at = at.next_multiple_of(alignment).saturating_add(size);
                    if at >= STACK.start - PAGE as u32 {
                        return Err("the program does not fit into memory".into());
                    }
                    if position + 1 == file.unit.pieces.len() {
                        file.addresses[position + 1] = at;
                    }
                }
            }
            range.end = at;
        }
        Ok(ranges)
    }

    fn relax(&mut self) {
        let one = |name, rd, value| Piece::Instruction(Word::of(name, rd, 0), value);
        for number in 0..self.files.len() {
            for position in 0..self.files[number].unit.pieces.len() {
                let File { unit, addresses, .. } = &self.files[number];
                let (piece, at) = (&unit.pieces[position].1, addresses[position]);
                let shorter = match piece {
                    Piece::Call { link, target } => {
                        let distance =
                            self.evaluate(number, target, at).map(|it| it.wrapping_sub(at));
                        distance
                            .is_ok_and(|it| NEAR.contains(&(it as i32)))
                            .then(|| one("jal", *link, target.clone()))
                    }
                    Piece::Constant { rd, value } => {
                        match value.evaluate(&|_| Err(())).map(split) {
                            Ok((0, low)) => Some(one("addi", *rd, Value::Number(low))),
                            Ok((high, 0)) => Some(one("lui", *rd, Value::Number(high))),
                            _ => None,
                        }
                    }
                    _ => None,
                };
                if let Some(shorter) = shorter {
                    self.files[number].unit.pieces[position].1 = shorter;
                }
            }
        }
    }

    fn symbol(&self, file: usize, name: &str, at: u32) -> Parsed<u32> {
        let defined_in = |&file: &usize| {
            let File { unit, addresses, .. } = &self.files[file];
            unit.labels.get(name).map(|&position| addresses[position])
        };
        let in_libc =
            || FUNCTIONS.iter().position(|it| it.0 == name).map(|it| LIBC + 4 * it as u32);
        let found =
            defined_in(&file).or_else(|| defined_in(self.globals.get(name)?)).or_else(in_libc);
        found.or((name == ".").then_some(at)).ok_or_else(|| format!("unknown symbol `{name}`"))
    }

    fn evaluate(&self, file: usize, value: &Value, at: u32) -> Parsed<u32> {
        value.evaluate(&|name| name.map_or(Ok(at), |name| self.symbol(file, name, at)))
    }

    /// The bytes of a piece, unless they are zeros.
    fn encode(&self, file: usize, piece: &Piece, at: u32) -> Parsed<Vec<u8>> {
        let alignment = extent(piece).0;
        if !matches!(piece, Piece::Align(_)) && !at.is_multiple_of(alignment) {
            return Err(format!("this is not aligned to {alignment} bytes"));
        }
        let evaluate = |value| self.evaluate(file, value, at);
        let pair = |upper: Word, lower: Word, value| {
            let (high, low) = split(value);
            Ok([upper.encode(high, at)?, lower.encode(low, at)?].concat())
        };
        match piece {
            Piece::Instruction(word, value) => Ok(word.encode(evaluate(value)?, at)?.into()),
            Piece::Call { link, target } => {
                let through = if *link == RA { RA } else { T1 };
                pair(
                    Word::of("auipc", through, 0),
                    Word::of("jalr", *link, through),
                    evaluate(target)?.wrapping_sub(at),
                )
            }
            Piece::Constant { rd, value } => {
                pair(Word::of("lui", *rd, 0), Word::of("addi", *rd, *rd), evaluate(value)?)
            }
            Piece::Integer { bytes, value } => {
                Ok(evaluate(value)?.to_le_bytes()[..*bytes as usize].into())
            }
            Piece::Bytes(bytes) => Ok(bytes.clone()),
            Piece::Zeros(_) | Piece::Align(_) => Ok(Vec::new()),
        }
    }
}

/// A piece's alignment and size.
fn extent(piece: &Piece) -> (u32, u32) {
    match piece {
        Piece::Instruction(..) => (4, 4),
        Piece::Call { .. } | Piece::Constant { .. } => (4, 8),
        Piece::Integer { bytes, .. } => (*bytes, *bytes),
        Piece::Bytes(bytes) => (1, bytes.len() as u32),
        Piece::Zeros(count) => (1, *count),
        Piece::Align(alignment) => (*alignment, 0),
    }
}
