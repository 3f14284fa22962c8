//! Our assembly keeps to REIMU's dialect, and the stand-in for REIMU behaves like it.

use super::*;
use crate::cases::Case;
use crate::host::Shell;
use crate::trial::Expect;
use rxc::Edition;
use rxc::context::Context;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;
use std::path::Path;

fn answer(program: &str, input: &[u8]) -> Answer {
    let shell = Shell::default();
    emulate([program, ""], input, Duration::from_secs(10), &shell.scratch().unwrap()).unwrap()
}

/// Our own assembly for REIMU, which must lose nothing there.
fn compiled(source: &str, edition: Edition, pipeline: &Pipeline) -> String {
    let program = rxc::analyze_as(source, edition, Target::RV32IM.xlen).unwrap();
    let rules = RuleSet::builtin();
    let context = &mut Context::new(Target::RV32IM, &rules);
    let module = pipeline.run(&program, context, &mut ()).unwrap();
    let options =
        rxc::riscv::Options { optimize: !pipeline.passes().is_empty(), check_allocation: true };
    let assembly = rxc::riscv::compile_for_reimu(&module, context, options).unwrap();
    assert_eq!(dialect::read(&assembly).unwrap().skipped, [""; 0]);
    assembly
}

#[test]
fn our_assembly_keeps_to_the_dialect_and_runs() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/run/2026");
    for path in Case::find(&corpus).unwrap() {
        let case = Case::load(&path, Edition::E2026).unwrap();
        let Expect::Runs { output: Some(output), .. } = case.expect else { panic!("no output") };
        for pipeline in [Pipeline::none(), Pipeline::standard(), Pipeline::for_reimu()] {
            let assembly = compiled(&case.source, case.edition, &pipeline);
            assert_eq!(
                answer(&assembly, &case.input),
                Answer::exited(output.clone(), 0),
                "{path:?}"
            );
        }
    }
}

#[test]
fn far_branches_constants_large_frames_and_exit_work_too() {
    let source = format!(
        "const T: [i32; 3] = [1, 2, 3];
         fn main() {{
             let a: [i32; 500000] = [258; 500000];
             let mut n: i32 = getInt();
             while (n > 0) {{ {} n -= 1; }}
             exit(T[getInt() as usize] + a[getInt() as usize] % 256);
         }}",
        "if (n == 9) { printInt(n); }".repeat(400)
    );
    let assembly = compiled(&source, Edition::E2025, &Pipeline::none());
    assert!(assembly.contains(".Lpast") && !assembly.contains(" . "));
    assert_eq!(answer(&assembly, b"2 2 499999"), Answer::exited(Vec::new(), 5));
}

#[test]
fn what_reimu_lacks_is_refused_or_skipped() {
    for line in ["ecall", "1: j 1b", "call puts@plt", "sh1add a0, a0, a0"] {
        assert!(dialect::read(line).is_err(), "{line}");
    }
    let reading = dialect::read("a: .space 4 # b: ecall\n.rodata\n.asciz \"c: #\"").unwrap();
    assert_eq!(reading.text, "a:\n.section .rodata\n.asciz \"c: #\"\n");
    assert_eq!(reading.skipped, [".space"]);
}

/// A `main` of these lines, which `;` separates. `s0` points to 64 bytes, and `{TEXT}` is a string.
fn in_main(lines: &str) -> String {
    let (mut code, mut data) = (String::new(), String::new());
    for (number, line) in lines.split(';').enumerate() {
        match line.split_once('{') {
            Some((start, text)) => {
                code += &format!("{start} text{number}\n");
                data += &format!("text{number}: .string \"{}\"\n", text.trim_end_matches('}'));
            }
            None => code += &format!("{line}\n"),
        }
    }
    format!(
        ".globl main\nmain:\nmv s11, ra\naddi sp, sp, -64\nmv s0, sp\n{code}jr s11\n.data\n{data}"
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
        let answer = answer(&in_main(lines), b"x -12 word");
        assert!(answer.end.is_ok(), "{lines}: {answer:?}");
        assert_eq!(String::from_utf8_lossy(&answer.output), output, "{lines}");
    }
}

#[test]
fn the_stack_has_one_mebibyte() {
    let reaching = |bytes: u32| {
        answer(&in_main(&format!("li t0, {bytes}; sub t0, sp, t0; sw t0, 0(t0)")), b"")
    };
    assert!(reaching(1_000_000).end.is_ok() && reaching(1_049_000).end.is_err());
}
