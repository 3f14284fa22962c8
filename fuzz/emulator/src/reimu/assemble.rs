//! From the text of one file to its labels and pieces.

use super::encode::{Format, Word};
use super::operands::{Parsed, Value, address, is_name, register, string, value, words};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const RA: u8 = 1;

/// In the order of their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    Text,
    Data,
    ReadOnly,
    Zeroed,
}

#[derive(Clone, Debug)]
pub(super) enum Piece<'a> {
    Instruction(Word, Value<'a>),
    /// `call` or `tail`: two instructions, unless the linker finds the target near.
    Call {
        link: u8,
        target: Value<'a>,
    },
    /// `li` or `la`: two instructions, unless the linker finds a constant that fits one.
    Constant {
        rd: u8,
        value: Value<'a>,
    },
    Integer {
        bytes: u32,
        value: Value<'a>,
    },
    Bytes(Vec<u8>),
    Zeros(u32),
    Align(u32),
}

#[derive(Default)]
pub(super) struct Unit<'a> {
    /// Each with the number of its line.
    pub pieces: Vec<(usize, Piece<'a>)>,
    /// Each change of section, and the number of pieces before it.
    pub sections: Vec<(usize, Section)>,
    /// A label belongs to the next piece of the file, in whichever section that is.
    pub labels: BTreeMap<&'a str, usize>,
    pub globals: BTreeSet<&'a str>,
    pub skipped: BTreeSet<&'a str>,
}

impl<'a> Unit<'a> {
    /// Fails with the number of a line, and what is wrong there.
    pub fn of(text: &'a str) -> Result<Unit<'a>, (usize, String)> {
        let mut unit = Unit::default();
        for (number, line) in (1..).zip(text.split('\n')) {
            let pieces = unit.line(line).map_err(|error| (number, error))?;
            unit.pieces.extend(pieces.into_iter().map(|piece| (number, piece)));
        }
        Ok(unit)
    }

    fn line(&mut self, line: &'a str) -> Parsed<Vec<Piece<'a>>> {
        let words = words(line)?;
        let Some((&head, rest)) = words.split_first() else { return Ok(Vec::new()) };
        let operands: Vec<&[&str]> =
            rest.split(|&word| word == ",").filter(|_| !rest.is_empty()).collect();
        match rest {
            _ if !is_name(head) => Err(format!("a line cannot start with `{head}`")),
            [":"] if self.sections.is_empty() => Err("a label must be in a section".into()),
            [":"] => match self.labels.insert(head, self.pieces.len()) {
                Some(_) => Err(format!("the label `{head}` exists already")),
                None => Ok(Vec::new()),
            },
            _ if head.starts_with('.') => self.directive(head, &operands),
            [":", ..] => Err("a label must have its line to itself".into()),
            _ => instruction(head, &operands),
        }
    }

    fn directive(&mut self, head: &'a str, operands: &[&[&'a str]]) -> Parsed<Vec<Piece<'a>>> {
        use Section::*;
        let sections = [
            (".text", Text),
            (".data", Data),
            (".sdata", Data),
            (".rodata", ReadOnly),
            (".bss", Zeroed),
            (".sbss", Zeroed),
        ];
        let named = match (head, operands) {
            (".section", []) => return Err("the section has no name".into()),
            (".section", [[name, ..], ..]) if is_name(name) && !name.starts_with('.') => {
                return Err("a section's name must start with `.`".into());
            }
            (".section", [[name, ..], ..]) => sections.iter().find(|it| name.starts_with(it.0)),
            _ => sections.iter().find(|it| head == it.0),
        };
        let below = |word: &str, bound: u32| {
            let number = word.parse().ok().filter(|&number| number < bound);
            number.ok_or_else(|| format!("`{head}` takes a decimal number below {bound}"))
        };
        let integers = |bytes| {
            operands
                .iter()
                .map(|words| Ok(Piece::Integer { bytes, value: value(words)? }))
                .collect()
        };
        match (head, operands) {
            _ if let Some(&(_, section)) = named => {
                self.sections.push((self.pieces.len(), section))
            }
            (".globl", [[name]]) if is_name(name) => drop(self.globals.insert(name)),
            (".align" | ".p2align", [[power]]) => {
                return Ok(vec![Piece::Align(1u32 << below(power, 20)?)]);
            }
            (".align" | ".p2align", [[power], [fill]]) if is_name(fill) => {
                return Ok(vec![Piece::Align(1u32 << below(power, 20)?)]);
            }
            (".align" | ".p2align", [] | [_, _, _, ..]) => return Ok(vec![Piece::Align(1)]),
            (".zero", [[count]]) => return Ok(vec![Piece::Zeros(below(count, 1 << 20)?)]),
            (".string" | ".asciz", [[text]]) => return Ok(vec![Piece::Bytes(string(text)?)]),
            (".byte", [_, ..]) => return integers(1),
            (".half" | ".short" | ".2byte", [_, ..]) => return integers(2),
            (".word" | ".long" | ".4byte", [_, ..]) => return integers(4),
            (
                ".globl" | ".align" | ".p2align" | ".zero" | ".string" | ".asciz" | ".byte"
                | ".half" | ".short" | ".2byte" | ".word" | ".long" | ".4byte",
                _,
            ) => return Err(format!("wrong operands of `{head}`")),
            _ => drop(self.skipped.insert(head)),
        }
        Ok(Vec::new())
    }
}

fn instruction<'a>(name: &str, operands: &[&[&'a str]]) -> Parsed<Vec<Piece<'a>>> {
    let (zero, ra): (&[&str], &[&str]) = (&["zero"], &["ra"]);
    let piece = match (name, operands) {
        ("nop", []) => return instruction("addi", &[zero, zero, &["0"]]),
        ("mv", &[rd, rs]) => return instruction("addi", &[rd, rs, &["0"]]),
        ("not", &[rd, rs]) => return instruction("xori", &[rd, rs, &["-", "1"]]),
        ("neg", &[rd, rs]) => return instruction("sub", &[rd, zero, rs]),
        ("seqz", &[rd, rs]) => return instruction("sltiu", &[rd, rs, &["1"]]),
        ("snez", &[rd, rs]) => return instruction("sltu", &[rd, zero, rs]),
        ("sltz", &[rd, rs]) => return instruction("slt", &[rd, rs, zero]),
        ("sgtz", &[rd, rs]) => return instruction("slt", &[rd, zero, rs]),
        ("beqz" | "bnez" | "bltz" | "bgez" | "bgtz" | "blez", &[rs, to]) => {
            return instruction(&name[..3], &[rs, zero, to]);
        }
        ("bgt" | "bgtu", &[a, b, to]) => {
            return instruction(&name.replace("gt", "lt"), &[b, a, to]);
        }
        ("ble" | "bleu", &[a, b, to]) => {
            return instruction(&name.replace("le", "ge"), &[b, a, to]);
        }
        ("j", &[to]) => return instruction("jal", &[zero, to]),
        ("jal", &[to]) => return instruction("jal", &[ra, to]),
        ("ret", []) => return instruction("jr", &[ra]),
        ("jr", [rs]) => Piece::Instruction(Word::of("jalr", 0, register(rs)?), Value::Number(0)),
        ("jalr", [rs]) => Piece::Instruction(Word::of("jalr", RA, register(rs)?), Value::Number(0)),
        ("call", [to]) => Piece::Call { link: RA, target: value(to)? },
        ("tail", [to]) => Piece::Call { link: 0, target: value(to)? },
        ("li" | "la" | "lla", [rd, it]) => Piece::Constant { rd: register(rd)?, value: value(it)? },
        _ => return base_instruction(name, operands),
    };
    Ok(vec![piece])
}

fn base_instruction<'a>(name: &str, operands: &[&[&'a str]]) -> Parsed<Vec<Piece<'a>>> {
    let wrong = || format!("unknown instruction, or wrong operands: `{name}`");
    let word = Word::named(name).ok_or_else(wrong)?;
    let make = |rd, rs1, rs2, value| Piece::Instruction(word.with(rd, rs1, rs2), value);
    // An access by name is `lui` into a register, and then an access through that.
    let by_name = |rd, rs2, through, name: Value<'a>| {
        let upper = Piece::Instruction(Word::of("lui", through, 0), name.clone().part(true));
        Ok(vec![upper, make(rd, through, rs2, name.part(false))])
    };
    Ok(vec![match (word.format, operands) {
        (Format::Registers, [rd, a, b]) => {
            make(register(rd)?, register(a)?, register(b)?, Value::Number(0))
        }
        (Format::Immediate | Format::Shift, [rd, a, b]) => {
            make(register(rd)?, register(a)?, 0, value(b)?)
        }
        (Format::Upper | Format::Jump, [rd, it]) => make(register(rd)?, 0, 0, value(it)?),
        (Format::Branch, [a, b, to]) => make(0, register(a)?, register(b)?, value(to)?),
        (Format::Load, [rd, from]) => match (register(rd)?, address(from).transpose()?) {
            (rd, Some((offset, base))) => make(rd, base, 0, offset),
            (rd, None) if name != "jalr" => return by_name(rd, 0, rd, value(from)?),
            _ => return Err(wrong()),
        },
        (Format::Store, [rs, to]) => {
            let (offset, base) = address(to).ok_or_else(wrong)??;
            make(0, base, register(rs)?, offset)
        }
        (Format::Store, [rs, to, through]) => {
            return by_name(0, register(rs)?, register(through)?, value(to)?);
        }
        _ => return Err(wrong()),
    }])
}
