//! Single instructions at their edges. The words come from LLVM's assembler.

use rxemu::{Fault, Isa, execute_word};

/// A name, its word with operands `a0, a1, a2`, then `a1`, `a2` and the expected `a0`.
type Row = (&'static str, u32, i64, i64, i64);

const RV64: &[Row] = &[
    ("add", 0x00c5_8533, i64::MAX, 1, i64::MIN),
    ("sub", 0x40c5_8533, 3, 5, -2),
    ("sll", 0x00c5_9533, 1, 65, 2),
    ("srl", 0x00c5_d533, -1, 60, 15),
    ("sra", 0x40c5_d533, -16, 2, -4),
    ("slt", 0x00c5_a533, -1, 0, 1),
    ("sltu", 0x00c5_b533, -1, 0, 0),
    ("xor", 0x00c5_c533, 6, 3, 5),
    ("or", 0x00c5_e533, 6, 3, 7),
    ("and", 0x00c5_f533, 6, 3, 2),
    ("addw", 0x00c5_853b, 0x7fff_ffff, 1, -0x8000_0000),
    ("subw", 0x40c5_853b, 0x1_0000_0000, 1, -1),
    ("sllw", 0x00c5_953b, 1, 63, -0x8000_0000),
    ("srlw", 0x00c5_d53b, -1, 28, 15),
    ("sraw", 0x40c5_d53b, 0x8000_0000, 31, -1),
    ("addi -2048", 0x8005_8513, 0, 0, -2048),
    ("sltiu -1", 0xfff5_b513, 5, 0, 1),
    ("srai 33", 0x4215_d513, i64::MIN, 0, -0x4000_0000),
    ("slli 63", 0x03f5_9513, 1, 0, i64::MIN),
    ("sraiw 4", 0x4045_d51b, 0xffff_ff00, 0, -16),
    ("mul", 0x02c5_8533, -3, 5, -15),
    ("mulh", 0x02c5_9533, i64::MIN, 2, -1),
    ("mulhu", 0x02c5_b533, -1, -1, -2),
    ("mulhsu", 0x02c5_a533, -1, -1, -1),
    ("mulw", 0x02c5_853b, 0x1_0000, 0x8000, -0x8000_0000),
    ("div", 0x02c5_c533, -7, 2, -3),
    ("div", 0x02c5_c533, 7, 0, -1),
    ("div", 0x02c5_c533, i64::MIN, -1, i64::MIN),
    ("divu", 0x02c5_d533, -1, 2, i64::MAX),
    ("divu", 0x02c5_d533, 7, 0, -1),
    ("rem", 0x02c5_e533, -7, 2, -1),
    ("rem", 0x02c5_e533, 7, 0, 7),
    ("rem", 0x02c5_e533, i64::MIN, -1, 0),
    ("remu", 0x02c5_f533, -1, 10, 5),
    ("divw", 0x02c5_c53b, -0x8000_0000, -1, -0x8000_0000),
    ("divw", 0x02c5_c53b, 7, 0x1_0000_0000, -1),
    ("divuw", 0x02c5_d53b, -1, 1, -1),
    ("remw", 0x02c5_e53b, 0x8000_0000, 0, -0x8000_0000),
    ("remuw", 0x02c5_f53b, -1, 10, 5),
    ("sh1add", 0x20c5_a533, 3, 1, 7),
    ("sh2add", 0x20c5_c533, 3, 1, 13),
    ("sh3add", 0x20c5_e533, 3, 1, 25),
    ("add.uw", 0x08c5_853b, -1, 1, 0x1_0000_0000),
    ("sh1add.uw", 0x20c5_a53b, -1, 2, 0x2_0000_0000),
    ("sh2add.uw", 0x20c5_c53b, -1, 4, 0x4_0000_0000),
    ("sh3add.uw", 0x20c5_e53b, -1, 8, 0x8_0000_0000),
    ("slli.uw 32", 0x0a05_951b, -1, 0, -0x1_0000_0000),
    ("andn", 0x40c5_f533, 6, 3, 4),
    ("orn", 0x40c5_e533, 0, 1, -2),
    ("xnor", 0x40c5_c533, 6, 3, -6),
    ("min", 0x0ac5_c533, -1, 1, -1),
    ("minu", 0x0ac5_d533, -1, 1, 1),
    ("max", 0x0ac5_e533, -1, 1, 1),
    ("maxu", 0x0ac5_f533, -1, 1, -1),
    ("rol", 0x60c5_9533, i64::MIN, 65, 1),
    ("ror", 0x60c5_d533, 1, 1, i64::MIN),
    ("rori 33", 0x6215_d513, 2, 0, 0x1_0000_0000),
    ("rolw", 0x60c5_953b, -0x8000_0000, 1, 1),
    ("rorw", 0x60c5_d53b, 1, 1, -0x8000_0000),
    ("roriw 1", 0x6015_d51b, 1, 0, -0x8000_0000),
    ("clz", 0x6005_9513, 1, 0, 63),
    ("ctz", 0x6015_9513, 0, 0, 64),
    ("cpop", 0x6025_9513, -1, 0, 64),
    ("clzw", 0x6005_951b, 1, 0, 31),
    ("ctzw", 0x6015_951b, 0x4_0000_0000, 0, 32),
    ("cpopw", 0x6025_951b, -1, 0, 32),
    ("sext.b", 0x6045_9513, 0x80, 0, -128),
    ("sext.h", 0x6055_9513, 0x8000, 0, -32768),
    ("zext.h", 0x0805_c53b, -1, 0, 0xffff),
    ("orc.b", 0x2875_d513, 0x1_0002, 0, 0xff_00ff),
    ("rev8", 0x6b85_d513, 0x80, 0, i64::MIN),
    ("czero.eqz", 0x0ec5_d533, 5, 0, 0),
    ("czero.eqz", 0x0ec5_d533, 5, 2, 5),
    ("czero.nez", 0x0ec5_f533, 5, 0, 5),
    ("czero.nez", 0x0ec5_f533, 5, 2, 0),
];

const RV32: &[Row] = &[
    ("add", 0x00c5_8533, 0x7fff_ffff, 1, -0x8000_0000),
    ("sll", 0x00c5_9533, 1, 33, 2),
    ("srl", 0x00c5_d533, -1, 28, 15),
    ("srai 31", 0x41f5_d513, -0x8000_0000, 0, -1),
    ("sltu", 0x00c5_b533, 1, -0x8000_0000, 1),
    ("slt", 0x00c5_a533, 1, -0x8000_0000, 0),
    ("mulh", 0x02c5_9533, -0x8000_0000, 2, -1),
    ("mulhu", 0x02c5_b533, -1, -1, -2),
    ("mulhsu", 0x02c5_a533, -1, -1, -1),
    ("div", 0x02c5_c533, -0x8000_0000, -1, -0x8000_0000),
    ("divu", 0x02c5_d533, -1, 2, 0x7fff_ffff),
    ("remu", 0x02c5_f533, -1, 10, 5),
    ("sh3add", 0x20c5_e533, 0x1000_0000, 0, -0x8000_0000),
    ("ror", 0x60c5_d533, 1, 1, -0x8000_0000),
    ("rori 1", 0x6015_d513, 1, 0, -0x8000_0000),
    ("clz", 0x6005_9513, 1, 0, 31),
    ("ctz", 0x6015_9513, 0, 0, 32),
    ("cpop", 0x6025_9513, -1, 0, 32),
    ("zext.h", 0x0805_c533, -1, 0, 0xffff),
    ("orc.b", 0x2875_d513, 0x100_0000, 0, -0x100_0000),
    ("rev8", 0x6985_d513, 0x80, 0, -0x8000_0000),
];

fn execute(isa: Isa, word: u32, a: i64, b: i64) -> Result<([u64; 32], u64), Fault> {
    let mut x = [0; 32];
    (x[11], x[12]) = (a as u64, b as u64);
    execute_word(isa, word, 0x1_0000, &mut x).map(|next| (x, next))
}

#[test]
fn computations_give_the_specified_results() {
    for (isa, rows) in [(Isa::FULL_64, RV64), (Isa::FULL_32, RV32)] {
        for &(name, word, a, b, expected) in rows {
            let (x, next) = execute(isa, word, a, b).unwrap();
            let expected = expected as u64 & (u64::MAX >> (64 - isa.xlen()));
            assert_eq!((x[10], next), (expected, 0x1_0004), "{isa} {name} on {a}, {b}");
        }
    }
}

#[test]
fn jumps_reach_the_ends_of_their_ranges() {
    let next = |word, a, b| execute(Isa::FULL_64, word, a, b).unwrap().1;
    assert_eq!(next(0x80c5_8063, 1, 1), 0xf000, "beq a1, a2, -4096");
    assert_eq!(next(0x7ec5_9fe3, 1, 2), 0x1_0ffe, "bne a1, a2, 4094");
    assert_eq!(next(0x00c5_c463, -1, 1), 0x1_0008, "blt a1, a2, 8");
    assert_eq!(next(0x00c5_e463, -1, 1), 0x1_0004, "bltu a1, a2, 8");
    assert_eq!(next(0x00c5_d463, 1, 1), 0x1_0008, "bge a1, a2, 8");
    assert_eq!(next(0x00c5_f463, 1, -1), 0x1_0004, "bgeu a1, a2, 8");
    assert_eq!(next(0x7fff_f56f, 0, 0), 0x10_fffe, "jal a0, 1048574");
    assert_eq!(next(0xffdf_f56f, 0, 0), 0xfffc, "jal a0, -4");
    assert_eq!(next(0x0035_85e7, 64, 0), 66, "jalr a1, 3(a1)");
}

#[test]
fn zero_stays_zero() {
    let (x, _) = execute(Isa::FULL_64, 0x0015_8013, 5, 0).unwrap();
    assert_eq!(x[0], 0);
}

#[test]
fn instructions_outside_the_isa_are_rejected() {
    let rows = [
        ("rv64i_zba_zbb_zicond", 0x02c5_8533, "mul a0, a1, a2"),
        ("rv64im_zbb_zicond", 0x20c5_a533, "sh1add a0, a1, a2"),
        ("rv64im_zba_zicond", 0x6005_9513, "clz a0, a1"),
        ("rv64im_zba_zbb", 0x0ec5_d533, "czero.eqz a0, a1, a2"),
        ("rv32im", 0x00c5_853b, "addw a0, a1, a2"),
        ("rv32im", 0x0005_b503, "ld a0, 0(a1)"),
        ("rv32im", 0x00a5_b023, "sd a0, 0(a1)"),
        ("rv32im", 0x0205_9513, "slli a0, a1, 32"),
        ("rv64im", 0x0001_0001, "two compressed nops"),
        ("rv64im", 0, "zeros"),
    ];
    for (isa, word, name) in rows {
        let isa: Isa = isa.parse().unwrap();
        assert_eq!(execute(isa, word, 0, 0), Err(Fault::IllegalInstruction(word, isa)), "{name}");
    }
}
