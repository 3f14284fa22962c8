//! Assembly from real compilers: random Rx, and random C that calls all of REIMU's library.

use crate::mutants::pick;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

const RUNTIME: &str = include_str!("../../../../compiler/src/llvm/reimu.s");
const CLANG: &str = "clang-19 --target=riscv32";
const GCC: &str = "riscv64-linux-gnu-gcc -fno-section-anchors";
const RV32: &str = "-march=rv32im -mabi=ilp32 -fno-pic -w -S -o -";

const C_START: &str = r#"
int printf(const char *, ...), sprintf(char *, const char *, ...), puts(const char *), putchar(int);
int scanf(const char *, ...), sscanf(const char *, const char *, ...), getchar(void);
void *malloc(unsigned), *calloc(unsigned, unsigned), *realloc(void *, unsigned), free(void *);
void *memset(void *, int, unsigned), *memcpy(void *, const void *, unsigned);
void *memmove(void *, const void *, unsigned);
int memcmp(const void *, const void *, unsigned), strcmp(const char *, const char *);
char *strcpy(char *, const char *), *strcat(char *, const char *);
unsigned strlen(const char *);
int n = 5, zero; short halves[] = {1, -2, 3}; char text[300]; const int table[] = {4, 8, 15};
int main(void) { char word[64] = "start", *heap = malloc(40); int x = 3;
"#;
/// One to a line. Each `N` becomes a number.
const C_STATEMENTS: &str = r#"printf("%d %u %x %c %s%%\n", x - N, -n, x * N, 'a' + N % 26, word);
x += scanf("%d", &n);
x += scanf("%u %c", &zero, word);
x += scanf("%s", word);
x += sscanf("N,-N x", "%d,%d", &n, &zero);
putchar(getchar()); puts(word);
sprintf(text, "%d:%p", x, heap); strcat(text, word); puts(text);
heap = realloc(heap, 40 + N); memset(heap, x, 30);
free(heap); heap = calloc(N + 40, 2);
memcpy(heap, word, N % 40); memmove(word + 1, word, N % 9);
x += memcmp(heap, word, N % 20) + strcmp(word, text) + strlen(strcpy(text, word));
for (int i = 0; i < N % 7; i++) x += halves[i % 3] * table[(unsigned)x % 3] / (n | 1);
switch (x & 7) { case 0: n++; case 1: x ^= N; break; case 2: zero--; case 3: n *= 3; case 4: x >>= 2; }
x += (long long)x * N * n >> 32;"#;
const INPUTS: &str = "7 -12 word +3 99999999999 - \n";

#[derive(Clone)]
pub struct Original {
    pub maker: &'static str,
    pub assembly: String,
    pub runtime: &'static str,
    pub input: String,
}

pub fn all(folder: &Path, seed: u64, count: u32) -> Result<Vec<Original>> {
    let run = |command: String| output_of(&command, folder);
    let settings = "--edition=2026 --target=rv32im";
    let mut all = Vec::new();
    run(format!("rxfuzz gen {settings} --size=300 --seed={seed} --count={count} --out=cases"))?;
    let mut cases: Vec<_> =
        fs::read_dir(folder.join("cases"))?.flatten().map(|it| it.path()).collect();
    cases.retain(|it| it.extension() == Some("rx".as_ref()));
    cases.sort();
    for case in cases {
        let level = pick("-O0 -O2", ' ');
        let input = fs::read_to_string(case.with_extension("in"))?;
        fs::copy(case, folder.join("a.rx"))?;
        let assembly = run(format!("rxc {settings} a.rx {level} --emit=reimu -o -"))?;
        all.push(Original { maker: "rxc", assembly, runtime: "", input: input.clone() });
        run(format!("rxc {settings} a.rx --emit=llvm -o a.ll"))?;
        let assembly = run(format!("{CLANG} {RV32} {level} a.ll"))?;
        all.push(Original { maker: "clang", assembly, runtime: RUNTIME, input });

        fs::write(folder.join("a.c"), c_program())?;
        let input = Vec::from_iter((0..fastrand::u8(..8)).map(|_| pick(INPUTS, ' '))).join(" ");
        for (maker, command) in [("clang", CLANG), ("gcc", GCC)] {
            let assembly = run(format!("{command} {RV32} {level} a.c"))?;
            all.push(Original { maker, assembly, runtime: "", input: input.clone() });
        }
    }
    Ok(all)
}

fn c_program() -> String {
    let statements = (0..8).flat_map(|_| pick(C_STATEMENTS, '\n').chars());
    let filled = |c: char| if c == 'N' { fastrand::u8(..200).to_string() } else { c.into() };
    format!("{C_START}{} return x; }}", statements.map(filled).collect::<String>())
}

fn output_of(command: &str, folder: &Path) -> Result<String> {
    let words: Vec<&str> = command.split(' ').collect();
    let ran = Command::new(words[0]).args(&words[1..]).current_dir(folder).output();
    let ran = ran.with_context(|| format!("cannot run {}", words[0]))?;
    ensure!(ran.status.success(), "{command}: {}", String::from_utf8_lossy(&ran.stderr));
    Ok(String::from_utf8(ran.stdout)?)
}
