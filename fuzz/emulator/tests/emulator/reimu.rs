//! The stand-in for REIMU. Each verdict and count here is that of REIMU at 77c31ee.

use rxemu::reimu::{Limits, Program, Run};

fn run(text: &str, input: &[u8]) -> Run {
    Program::link(&[("a.s", text)]).unwrap().run(input, Limits::default())
}

/// A `main` of these lines, which `;` separates. `s0` points to 64 bytes, and `{TEXT}` is a string.
fn in_main(lines: &str) -> String {
    let (mut code, mut data) = (String::new(), String::new());
    for (number, line) in lines.split(';').enumerate() {
        match line.split_once('{') {
            Some((start, text)) => {
                code += &format!("{start} text{number}\n");
                data += &format!("text{number}:\n.string \"{}\"\n", text.trim_end_matches('}'));
            }
            None => code += &format!("{line}\n"),
        }
    }
    format!(
        ".text\n.globl main\nmain:\nmv s11, ra\naddi sp, sp, -64\nmv s0, sp\n{code}jr s11\n.data\n{data}"
    )
}

#[test]
fn the_c_library_does_what_its_names_say() {
    let show = "mv a1, a0; la a0, {%d}; call printf";
    for (lines, output) in [
        (
            "la a0, {%d %u %c%s%%}; li a1, -5; li a2, -1; li a3, 65; la a4, {b}; call printf",
            "-5 4294967295 Ab%",
        ),
        ("mv a0, s0; la a1, {<%d>}; li a2, 12; call sprintf; mv a0, s0; call puts", "<12>\n"),
        (
            "call getchar; call putchar; la a0, {%d%s}; mv a1, s0; addi a2, s0, 4; call scanf; \
          la a0, {%d%s}; lw a1, 0(s0); addi a2, s0, 4; call printf",
            "x-12word",
        ),
        (
            &format!(
                "la a0, {{7,8}}; la a1, {{%u,%c}}; mv a2, s0; addi a3, s0, 4; call sscanf; {show}"
            ),
            "2",
        ),
        (
            "mv a0, s0; la a1, {ab}; call strcpy; la a1, {cd}; call strcat; addi a0, s0, 1; mv a1, s0; \
          li a2, 5; call memmove; li a1, 45; li a2, 2; call memset; mv a0, s0; call puts",
            "a--cd\n",
        ),
        (
            "li a0, 2; li a1, 2; call calloc; la a1, {abc}; li a2, 3; call memcpy; li a1, 99; \
          call realloc; call puts",
            "abc\n",
        ),
        (&format!("la a0, {{abc}}; call strlen; {show}"), "3"),
        (&format!("la a0, {{abc}}; la a1, {{abd}}; call strcmp; {show}"), "-1"),
        (&format!("la a0, {{abc}}; la a1, {{abd}}; li a2, 2; call memcmp; {show}"), "0"),
        (&format!("li t3, 0; call free; seqz a0, t3; {show}"), "0"),
    ] {
        let answer = run(&in_main(lines), b"x -12 word");
        assert!(answer.end.is_ok(), "{lines}: {answer:?}");
        assert_eq!(String::from_utf8_lossy(&answer.output), output, "{lines}");
    }
}

#[test]
fn the_stack_has_one_mebibyte() {
    let reaching =
        |bytes: u32| run(&in_main(&format!("li t0, {bytes}; sub t0, sp, t0; sw t0, 0(t0)")), b"");
    assert!(reaching(1_000_000).end.is_ok() && reaching(1_049_000).end.is_err());
}

#[test]
fn what_gnu_as_takes_may_be_refused() {
    let far = format!("beq a0, zero, far; {} far:", "nop;".repeat(1024));
    for (lines, cause) in [
        (far.as_str(), "distance out of range"),
        ("add a0, a0, 0", "invalid register `0`"),
        ("lw a1, (sp)", "unknown symbol `sp`"),
        ("jalr zero, t0, 0", "`jalr`"),
        (".bss; .zero 1048576", "below 1048576"),
        ("ecall", "`ecall`"),
        ("1:; j 1b", "invalid immediate"),
        ("here: nop", "line to itself"),
        ("call puts@plt", "unknown symbol"),
        (".data; .byte 1; .word 2; .text", "not aligned"),
        (".set n, 1; li a0, n", "REIMU skips .set"),
        (".globl puts; puts:", "conflicts"),
    ] {
        let refusal = Program::link(&[("a.s", &in_main(lines))]).err().expect(lines).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn what_hardware_tolerates_may_stop_a_program() {
    for (lines, stops) in [
        ("div a0, a0, zero", true),
        ("li a0, 8; call malloc; sw a0, 28(a0)", false),
        ("li a0, 8; call malloc; sw a0, 32(a0)", true),
        ("lw a0, main", true),
        ("lw a0, 2(s0)", true),
        ("la a0, {%5d}; call printf", true),
        (".rodata; fixed:; .4byte 7; .text; sw a0, fixed, t0", false),
    ] {
        assert_eq!(run(&in_main(lines), b"").end.is_err(), stops, "{lines}");
    }
}

#[test]
fn cycles_follow_relaxation_and_the_prices_of_the_library() {
    let cycles = |lines| run(&in_main(lines), b"").cycles - run(&in_main(""), b"").cycles;
    assert_eq!(["li a0, 4096", "li a0, 4097", "la a0, main"].map(cycles), [1, 2, 2]);
    assert_eq!(cycles("li a0, 100; call malloc"), 2 + 32 + 80);
    assert_eq!(cycles("la a0, {%x}; li a1, 255; call printf"), 4 + 32 + 16 + 2);
}
