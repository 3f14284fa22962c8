//! Holds the linker, both writers and the runtime against qemu-user and GNU binutils.

use super::platform::Platform;
use super::{Helper, Inst, Label, Program, Reg, Routine, Symbol, Width, load_constant};
use crate::ir::{Builtin, Data, DataId, FuncId, Op, Type};
use crate::isa::{Condition, Format, Opcode};
use crate::target::{Capability, Target, Xlen};
use index_vec::IndexVec;
use std::fs;
use std::path::Path;
use std::process::Command;

const WIDTHS: [Xlen; 2] = [Xlen::X32, Xlen::X64];

/// A `main` under construction.
struct Main {
    xlen: Xlen,
    insts: Vec<Inst>,
    data: IndexVec<DataId, Data>,
}

impl Main {
    fn new(xlen: Xlen) -> Main {
        Main { xlen, insts: vec![Inst::mv(Reg::S11, Reg::RA)], data: IndexVec::new() }
    }

    fn set(&mut self, rd: Reg, value: i64) {
        self.insts.extend(load_constant(rd, value, self.xlen));
    }

    fn text(&mut self, rd: Reg, bytes: &[u8]) {
        let symbol = Symbol::Data(self.data.push(Data::Text(bytes.into())));
        self.insts.push(Inst::Address { rd, symbol });
    }

    fn call(&mut self, helper: Helper) {
        self.insts.push(Inst::Call(Symbol::Helper(helper)));
    }

    fn builtins(&mut self, builtins: &[Builtin]) {
        for &builtin in builtins {
            self.call(Helper::builtin(builtin, self.xlen));
        }
    }

    fn link(mut self, target: Target, others: Vec<Routine>) -> Program {
        self.insts.extend([Inst::mv(Reg::RA, Reg::S11), Inst::Return]);
        let main = Routine { name: "main".to_owned(), insts: self.insts };
        Program::new(
            Platform::Linux(target.xlen),
            target,
            [vec![main], others].concat(),
            &self.data,
        )
    }

    fn output(self, input: &[u8]) -> Vec<u8> {
        let target = Target::base(self.xlen);
        run(&self.link(target, Vec::new()), input)
    }
}

/// The output of a shell command that must succeed.
fn shell(folder: &Path, command: &str) -> Vec<u8> {
    let result = Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap();
    assert!(result.status.success(), "{command}: {}", String::from_utf8_lossy(&result.stderr));
    result.stdout
}

fn run(program: &Program, input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("image"), program.elf()).unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let bits = program.target.xlen.bits();
    shell(folder.path(), &format!("chmod +x image && qemu-riscv{bits} ./image < input"))
}

#[test]
fn arithmetic_routines_compute_their_operators() {
    for (ty, xlen) in [(Type::I32, Xlen::X32), (Type::I32, Xlen::X64), (Type::I64, Xlen::X64)] {
        let edges = [0, 1, -1, 10, -7, 1 << 20, ty.min_value(), ty.max_value()];
        let values = [&edges[..], &[ty.wrap(0x1234_5678_9abc_def0)][..]].concat();
        let (mut main, mut expected) = (Main::new(xlen), String::new());
        for &op in Op::ALL {
            let Some(helper) = Helper::arithmetic(op, ty, xlen) else { continue };
            for (a, b) in values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))) {
                let Some(result) = op.eval(ty, [a, b, 0]) else { continue };
                main.set(Reg::A0, a);
                main.set(Reg::A1, b);
                main.call(helper);
                main.builtins(&[Builtin::SignedText, Builtin::Println]);
                expected += &format!("{result}\n");
            }
        }
        assert_eq!(String::from_utf8(main.output(b"")).unwrap(), expected, "{ty:?} {xlen:?}");
    }
}

#[test]
fn block_routines_write_exactly_their_block() {
    const SIZE: usize = 1200;
    let source: Vec<u8> = (0..SIZE).map(|at| (at % 251 + 1) as u8).collect();
    for xlen in WIDTHS {
        let (mut main, mut expected) = (Main::new(xlen), Vec::<u8>::new());
        let (width, word) = (Width::register(xlen), xlen.bytes() as usize);
        // The fresh stack holds a text whose bytes, at s0, are the destination.
        main.insts.push(Inst::addi(Reg::SP, Reg::SP, -2048));
        main.insts.push(Inst::addi(Reg::S0, Reg::SP, 32));
        main.insts.push(Inst::Store { width, rs: Reg::S0, base: Reg::SP, offset: 0 });
        main.set(Reg::A0, SIZE as i64);
        main.insts.push(Inst::Store { width, rs: Reg::A0, base: Reg::SP, offset: word as i32 });
        main.text(Reg::S1, &source);
        main.insts.push(Inst::Load { width, rd: Reg::S1, base: Reg::S1, offset: 0 });
        let mut memory = vec![0_u8; SIZE];
        for (round, align) in [1, 4, word].repeat(400).into_iter().enumerate() {
            let (to, from) = (round % 8 * align, round / 8 % 5 * align);
            let bytes = (round * 37 % [13, 1100][round % 7 / 4] / align + 1) * align;
            main.insts.push(Inst::addi(Reg::A0, Reg::S0, to as i32));
            main.set(Reg::A2, bytes as i64);
            if round % 11 < 7 {
                main.insts.push(Inst::addi(Reg::A1, Reg::S1, from as i32));
                main.call(Helper::copy(align as u32, xlen));
                memory[to..to + bytes].copy_from_slice(&source[from..from + bytes]);
            } else {
                main.set(Reg::A1, i64::from_le_bytes([round as u8; 8]));
                main.call(Helper::fill(align as u32, xlen));
                memory[to..to + bytes].fill(round as u8);
            }
            main.insts.push(Inst::mv(Reg::A0, Reg::SP));
            main.builtins(&[Builtin::Print]);
            expected.extend_from_slice(&memory);
        }
        assert!(main.output(b"") == expected, "{xlen:?}");
    }
}

#[test]
fn input_is_read_across_refills() {
    let long = "x".repeat(10_000);
    let input = format!("{}-2147483648\r\n+17 rest\n{long}\nlast", " ".repeat(4090));
    for xlen in WIDTHS {
        let mut main = Main::new(xlen);
        main.builtins(&[Builtin::GetInt, Builtin::PrintlnInt, Builtin::GetInt, Builtin::PrintInt]);
        main.builtins(&[Builtin::GetString, Builtin::Println].repeat(4));
        let output = String::from_utf8(main.output(input.as_bytes())).unwrap();
        assert_eq!(output, format!("-2147483648\n17 rest\n{long}\nlast\n\n"));
    }
}

#[test]
fn appending_in_place_changes_no_other_text() {
    for xlen in WIDTHS {
        let mut main = Main::new(xlen);
        main.set(Reg::A0, 1234);
        main.builtins(&[Builtin::UnsignedText]);
        main.insts.push(Inst::mv(Reg::S0, Reg::A0));
        for (result, ending) in [(Reg::S1, b"b"), (Reg::S2, b"a")] {
            main.insts.push(Inst::mv(Reg::A0, Reg::S0));
            main.text(Reg::A1, ending);
            main.builtins(&[Builtin::Concat]);
            main.insts.push(Inst::mv(result, Reg::A0));
        }
        for text in [Reg::S0, Reg::S1, Reg::S2] {
            main.insts.push(Inst::mv(Reg::A0, text));
            main.builtins(&[Builtin::Println]);
            main.insts.extend([Inst::mv(Reg::A0, text), Inst::mv(Reg::A1, Reg::S2)]);
            main.builtins(&[Builtin::CompareTexts, Builtin::PrintlnInt]);
        }
        assert_eq!(main.output(b""), b"1234\n-1\n1234b\n1\n1234a\n0\n");
    }
}

/// Every opcode of the target. None is executed.
fn every_opcode(target: Target) -> Vec<Inst> {
    let (rd, rs1, rs2) = (Reg::S3, Reg::A1, Reg::T5);
    let sample = |op: Opcode| match op.immediate_range(target.xlen) {
        Some(range) => Inst::Immediate { op, rd, rs1, imm: *range.end() as i32 },
        None if op.format() == Format::Unary => Inst::Unary { op, rd, rs1 },
        None => Inst::Binary { op, rd, rs1, rs2 },
    };
    Opcode::ALL.iter().copied().filter(|op| op.is_available(target)).map(sample).collect()
}

/// Prints "far" by way of branches, jumps and calls that cross `gap` instructions.
fn distant_program(target: Target, gap: usize) -> Program {
    let (xlen, over, back, end) = (target.xlen, Label(0), Label(1), Label(2));
    let (condition, rs1, rs2) = (Condition::Eq, Reg::ZERO, Reg::ZERO);
    let mut main = Main::new(xlen);
    main.insts.push(Inst::Branch { condition: condition.inverse(), rs1, rs2, label: end });
    main.insts.extend([Inst::Branch { condition, rs1, rs2, label: over }, Inst::Label(back)]);
    main.text(Reg::A0, b"far");
    main.insts.push(Inst::Call(Symbol::Function(FuncId::new(1))));
    main.insts.push(Inst::Jump(end));
    main.insts.extend(every_opcode(target));
    main.insts.extend(vec![Inst::Trap; gap]);
    main.insts.extend([Inst::Label(over), Inst::Jump(back), Inst::Label(end)]);
    let print = Inst::TailCall(Symbol::Helper(Helper::builtin(Builtin::Print, xlen)));
    let insts = [vec![print], vec![Inst::Trap; gap]].concat();
    main.link(target, vec![Routine { name: "print".to_owned(), insts }])
}

#[test]
fn transfers_of_any_length_arrive_and_gnu_tools_agree_on_every_byte() {
    for (xlen, gap) in WIDTHS.into_iter().flat_map(|xlen| [0, 2000, 270_000].map(|n| (xlen, n))) {
        let target = Capability::ALL.into_iter().fold(Target::base(xlen), Target::with);
        let program = distant_program(target, gap);
        assert_eq!(run(&program, b""), b"far");

        let folder = tempfile::tempdir().unwrap();
        let tool = |line: String| shell(folder.path(), &format!("riscv64-linux-gnu-{line}"));
        fs::write(folder.path().join("p.s"), program.assembly()).unwrap();
        let (bits, sections) = (xlen.bits(), program.sections());
        let starts =
            sections.each_ref().map(|s| format!("--section-start={}={:x}", s.name, s.address));
        tool(format!("as -march=rv{bits}i p.s -o p.o"));
        tool(format!("ld -m elf{bits}lriscv -e main {} p.o -o p", starts.join(" ")));
        for section in &sections[..2] {
            tool(format!("objcopy -O binary -j {} p section", section.name));
            let theirs = fs::read(folder.path().join("section")).unwrap();
            assert!(theirs == section.bytes, "{} of {target} across {gap}", section.name);
        }
    }
}
