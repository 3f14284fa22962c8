//! Assembly with a few lines changed, towards what assemblers treat differently.

const WORDS: &str = "0 1 -1 3 31 32 2047 2048 -2048 -2049 4096 0xfffff 0x100000 0X1 010 09 0b11 \
    4294967295 4294967296 -2147483648 1048575 1048576 'a' '\\n' 1+2 --1 +1 (4) 2*3 . .+8 main \
    nowhere puts@plt 1b %lo(main) %hi(main) %pcrel_hi(main) %pcrel_lo(main) %got(main) zero ra sp \
    fp x5 x32 a0 a8 t3 A0 (sp) 0(sp) 2(sp) 0(zero) \"a\" \"\\x41\"";
const HEADS: &str = "add addi sub sll slli srai sltu sltiu mulh mulhsu div divu rem remu lb lhu \
    lw ld sb sh sw beq bgtu ble blez bnez j jal jalr jr call tail ret li la lla lui auipc mv not \
    neg seqz sgtz nop addw ecall unimp sext.w .word .half .byte .2byte .4byte .dword .zero .space \
    .align .p2align .balign .string .ascii .globl .global .comm .set";
const LINES: &str = ".text|.data|.bss|.rodata|.sdata|.section .srodata|.section .text.a|\
    .section a|1:|here:|here: nop|.La: nop|.byte 1|.align 3|.zero 5000|.globl puts|.globl other|\
    .word 0x00150513|nop; nop|// a|# é|call getchar|call malloc|call realloc|lw a0, main|\
    sw a0, main, t0|.type main, %function|li a0, -2147483648\nli a1, -1\ndiv a0, a0, a1";

pub fn pick(list: &str, separator: char) -> &str {
    fastrand::choice(Vec::from_iter(list.split(separator))).unwrap_or_default()
}

pub fn of(assembly: &str) -> String {
    let mut lines: Vec<String> = assembly.lines().map(String::from).collect();
    for _ in 0..fastrand::u8(0..4).max(1) {
        let (at, other) = (fastrand::usize(..lines.len()), fastrand::usize(..lines.len()));
        lines[at] = changed(&lines[at], &lines[other]);
    }
    lines.join("\n")
}

fn changed(line: &str, other: &str) -> String {
    let mut words = line.split([' ', '\t', ',']).filter(|it| !it.is_empty());
    let (head, mut operands) = (words.next().unwrap_or_default(), Vec::from_iter(words));
    match fastrand::u8(..7) {
        0 => String::new(),
        1 => format!("{line}\n{line}"),
        2 => format!("{other}\n{line}"),
        3 => format!("{}\n{line}", pick(LINES, '|')),
        4 => format!("{} {}", pick(HEADS, ' '), operands.join(", ")),
        5 => {
            let at = fastrand::usize(..=operands.len());
            let word = (fastrand::u8(..5) > 0).then(|| pick(WORDS, ' '));
            operands.splice(at..operands.len().min(at + 1), word);
            format!("{head} {}", operands.join(", "))
        }
        _ => {
            let operands = Vec::from_iter((0..fastrand::u8(..4)).map(|_| pick(WORDS, ' ')));
            format!("{} {}\n{line}", pick(HEADS, ' '), operands.join(", "))
        }
    }
}
