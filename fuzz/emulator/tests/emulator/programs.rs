//! Whole programs, in a minimal ELF file made here.

use assert_cmd::Command;
use rxemu::{Counts, Executable, Fault, LoadError, Options, Run};

const ECALL: u32 = 0x0000_0073;
const RET: u32 = 0x0000_8067;
const SPIN: u32 = 0x0000_006f;
const MUL_A0_A0: u32 = 0x02a5_0533;
const A1_GETS_A0: u32 = 0x0005_0593;
const A1_GETS_SP: u32 = 0x0001_0593;
const A2_GETS_A0: u32 = 0x0005_0613;
const A1_GETS_PC: u32 = 0x0000_0597;
const A1_GETS_512_MIB: u32 = 0x2000_05b7;
const A0_GROWS: u32 = 0x0405_0513;
const LOAD_A0_AT_A1: u32 = 0x0005_a503;
const LOAD_A0_PAST_A1: u32 = 0x0025_a503;
const STORE_A2_AT_A1: u32 = 0x00c5_a023;
const STORE_A2_BELOW_A1: u32 = 0xfec5_ae23;
const CALL_3_AHEAD: u32 = 0x00c0_00ef;

const CODE: u64 = 0x1_0000;

/// `li aN, value`
fn set(n: u32, value: u32) -> u32 {
    (value << 20) | ((10 + n) << 7) | 0x13
}

/// An RV64 executable that runs `words` and then exits with `a0`.
fn elf(words: &[u32]) -> Vec<u8> {
    let words = [words, &[set(7, 93), ECALL]].concat();
    let size = 4 * words.len() as u64;
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend([2u16, 243, 1, 0].into_iter().flat_map(u16::to_le_bytes));
    file.extend([CODE, 64, 0].into_iter().flat_map(u64::to_le_bytes));
    file.extend([0u16, 0, 64, 56, 1, 0, 0, 0].into_iter().flat_map(u16::to_le_bytes));
    file.extend([1u32, 5].into_iter().flat_map(u32::to_le_bytes));
    file.extend([120, CODE, CODE, size, size, 4].into_iter().flat_map(u64::to_le_bytes));
    file.extend(words.into_iter().flat_map(u32::to_le_bytes));
    file
}

fn run_with(words: &[u32], input: &[u8], options: Options) -> (Run, Vec<u8>) {
    Executable::parse(&elf(words), None).unwrap().run_captured(input, options)
}

fn end_of(words: &[u32]) -> Result<u8, Fault> {
    let options = Options { instructions: 1000, memory: 1 << 20, ..Options::default() };
    run_with(words, b"", options).0.end.map_err(|trap| trap.fault)
}

fn echo() -> Vec<u32> {
    let read = [set(0, 0), A1_GETS_SP, set(2, 16), set(7, 63), ECALL];
    [read.as_slice(), &[A2_GETS_A0, set(0, 1), set(7, 64), ECALL]].concat()
}

#[test]
fn input_reaches_output() {
    let (run, output) = run_with(&echo(), b"hello", Options::default());
    assert_eq!((run.end, output.as_slice()), (Ok(5), b"hello".as_slice()));
}

#[test]
fn output_stops_at_the_cap() {
    let (run, output) = run_with(&echo(), b"hello", Options { output: 3, ..Options::default() });
    assert_eq!(run.end.unwrap_err().fault, Fault::OutputLimit);
    assert_eq!(output, b"hel");
}

#[test]
fn a_huge_mapping_costs_only_the_pages_touched() {
    let mmap = [A1_GETS_512_MIB, set(2, 3), set(3, 0x22), set(7, 222), ECALL, A1_GETS_A0];
    assert_eq!(end_of(&[mmap.as_slice(), &[STORE_A2_AT_A1, LOAD_A0_AT_A1]].concat()), Ok(3));
    let below = end_of(&[mmap.as_slice(), &[STORE_A2_BELOW_A1]].concat());
    assert!(matches!(below, Err(Fault::WildStore(_))), "{below:?}");
}

#[test]
fn the_heap_exists_once_brk_has_grown_it() {
    let ask = [set(2, 9), set(7, 214), ECALL, A1_GETS_A0];
    let touch = [STORE_A2_AT_A1, LOAD_A0_AT_A1];
    assert_eq!(end_of(&[ask.as_slice(), &[A0_GROWS, ECALL], &touch].concat()), Ok(9));
    assert_eq!(end_of(&[ask.as_slice(), &touch].concat()), Err(Fault::WildStore(CODE + 4096)));
}

#[test]
fn misbehaviour_is_stopped() {
    assert_eq!(end_of(&[LOAD_A0_AT_A1]), Err(Fault::WildLoad(0)));
    assert_eq!(end_of(&[A1_GETS_PC, STORE_A2_AT_A1]), Err(Fault::StoreToCode(CODE)));
    assert_eq!(end_of(&[A1_GETS_PC, LOAD_A0_PAST_A1]), Err(Fault::Misaligned(CODE + 2)));
    assert_eq!(end_of(&[RET]), Err(Fault::WildJump));
    assert_eq!(end_of(&[CALL_3_AHEAD]), Err(Fault::WildJump));
    assert_eq!(end_of(&[SPIN]), Err(Fault::InstructionLimit));
    assert_eq!(end_of(&[set(7, 57), ECALL]), Err(Fault::UnsupportedSystemCall(57)));
}

#[test]
fn cycles_follow_the_weights() {
    let options = Options { stats: true, ..Options::default() };
    let (run, _) = run_with(&[A1_GETS_SP, LOAD_A0_AT_A1, MUL_A0_A0], b"", options);
    assert_eq!(run.stats.unwrap().total, Counts { instructions: 5, cycles: 1 + 64 + 4 + 2 });
}

#[test]
fn bad_files_are_refused() {
    let mut file = elf(&echo());
    for length in 0..file.len() {
        assert!(Executable::parse(&file[..length], None).is_err(), "cut to {length} bytes");
    }
    let narrow = Executable::parse(&file, "rv32im".parse().ok()).err();
    assert!(matches!(narrow, Some(LoadError::WrongWidth(64, _))));
    file[18] = 62;
    assert!(matches!(Executable::parse(&file, None).err(), Some(LoadError::Foreign(_))));
}

#[test]
fn the_command_passes_on_the_exit_code_or_names_the_problem() {
    let folder = tempfile::tempdir().unwrap();
    let rxemu = |file: &[u8], flags: &[&str]| {
        let path = folder.path().join("a.out");
        std::fs::write(&path, file).unwrap();
        let run = Command::new(env!("CARGO_BIN_EXE_rxemu")).arg(path).args(flags).output().unwrap();
        (run.status.code().unwrap(), String::from_utf8(run.stderr).unwrap())
    };
    let square = elf(&[set(0, 7), MUL_A0_A0]);
    for (file, flags, status, message) in [
        (square.as_slice(), ["--stats"].as_slice(), 49, "instructions: 4\ncycles: 7\n"),
        (square.as_slice(), ["--isa", "rv64i"].as_slice(), 125, "not an instruction of rv64i"),
        (square.as_slice(), ["--limit", "3"].as_slice(), 125, "instruction limit"),
        (b"fn main() {}".as_slice(), [].as_slice(), 2, "not an ELF file"),
    ] {
        let (code, errors) = rxemu(file, flags);
        assert!(code == status && errors.contains(message), "{flags:?}: {code}, {errors}");
    }
}

#[test]
fn the_command_prints_completions() {
    let run = Command::new(env!("CARGO_BIN_EXE_rxemu")).arg("--completions=bash").output().unwrap();
    assert!(run.status.success() && String::from_utf8(run.stdout).unwrap().contains("--isa"));
}

#[test]
fn variables_may_share_a_segment_with_code() {
    let end_after_storing_to = |symbol: &str| {
        let folder = tempfile::tempdir().unwrap();
        let text = format!(
            ".globl _start\n_start: la a1, {symbol}\nsw zero, 0(a1)\nlw a0, 4(a1)\nli a7, 93\necall\n\
             .data\nvariable: .word 1, 7\n"
        );
        let script =
            "riscv64-linux-gnu-as -march=rv64i && riscv64-linux-gnu-ld -N --no-relax a.out -o a";
        Command::new("sh")
            .args(["-c", script])
            .current_dir(&folder)
            .write_stdin(text)
            .assert()
            .success();
        let file = std::fs::read(folder.path().join("a")).unwrap();
        Executable::parse(&file, None).unwrap().run_captured(b"", Options::default()).0.end
    };
    assert_eq!(end_after_storing_to("variable"), Ok(7));
    assert!(matches!(end_after_storing_to("_start").unwrap_err().fault, Fault::StoreToCode(_)));
}
