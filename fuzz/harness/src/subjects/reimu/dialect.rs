//! The assembly that REIMU understands, which is far less than GNU as does.

const DIRECTIVES: &str = ".text .data .sdata .rodata .bss .sbss .section .globl .align .p2align \
    .byte .half .short .word .long .zero .string .asciz";

/// Those that GNU as knows only as the name after `.section`.
const SECTIONS: [&str; 3] = [".sdata", ".rodata", ".sbss"];

const MNEMONICS: &str = "lui auipc jal jalr beq bne blt bge bltu bgeu lb lh lw lbu lhu sb sh sw \
    addi slti sltiu xori ori andi slli srli srai add sub sll slt sltu xor srl sra or and \
    mul mulh mulhsu mulhu div divu rem remu li la lla mv neg not nop seqz snez sltz sgtz \
    beqz bnez bltz bgtz blez bgez bgt ble bgtu bleu j jr call tail ret";

/// A file as REIMU reads it.
pub(super) struct Reading {
    /// The same for GNU as, line for line.
    pub text: String,
    /// The directives that REIMU skips, and that the text lacks.
    pub skipped: Vec<String>,
}

/// Fails with what REIMU would refuse.
pub(super) fn read(assembly: &str) -> Result<Reading, String> {
    let is_in = |list: &str, word| list.split(' ').any(|known| known == word);
    let mut reading = Reading { text: String::new(), skipped: Vec::new() };
    for line in assembly.lines() {
        let mut rest = line.trim_start();
        while let Some((label, after)) = rest.split_once(':').filter(|(label, _)| is_name(label)) {
            if label.starts_with(|first: char| first.is_ascii_digit()) {
                return Err("numeric labels".to_owned());
            }
            reading.text.extend([label, ":"]);
            rest = after.trim_start();
        }
        let code = rest.split('#').next().unwrap_or_default();
        match code.split_whitespace().next() {
            None => {}
            Some(head) if SECTIONS.contains(&head) => reading.text.extend([".section ", head]),
            Some(head) if is_in(DIRECTIVES, head) => reading.text += rest,
            Some(head) if head.starts_with('.') => reading.skipped.push(head.to_owned()),
            Some(_) if code.contains("@plt") => return Err("`@plt`".to_owned()),
            Some(head) if is_in(MNEMONICS, head) => reading.text += rest,
            Some(head) => return Err(format!("`{head}`")),
        }
        reading.text.push('\n');
    }
    Ok(reading)
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
}
