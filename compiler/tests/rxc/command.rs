//! The `rxc` command: its arguments, files and exit statuses.

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;
use tempfile::TempDir;

const PROGRAM: &str = "// größe\nfn main() {\n\tprintlnInt(getInt() / 4);\n\texit(3);\n}\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        Folder(folder)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = cargo_bin_cmd!("rxc");
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    fn rxc(&self, arguments: &str, status: i32) -> [String; 2] {
        let output = self.command(arguments).write_stdin("-7").output().unwrap();
        let streams = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
        assert_eq!(output.status.code(), Some(status), "{arguments}: {streams:?}");
        streams
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn the_default_output_runs_under_qemu() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    for (arguments, qemu) in [("a.rx", "qemu-riscv64"), ("-O a.rx --target rv32i", "qemu-riscv32")]
    {
        folder.rxc(arguments, 0);
        let mut run = Command::new(qemu);
        run.arg(folder.0.path().join("a.out")).write_stdin("-7").assert().code(3).stdout("-1\n");
    }
}

#[test]
fn assembly_links_with_gcc() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    folder.rxc("-O2 a.rx --emit asm -o a.s", 0);
    let mut shell = Command::new("sh");
    shell.args(["-c", "riscv64-linux-gnu-gcc -static a.s -o a && qemu-riscv64 a"]);
    shell.current_dir(folder.0.path()).write_stdin("9").assert().code(3).stdout("2\n");
}

#[test]
fn printed_ir_reads_back_and_runs() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    folder.rxc("-O2 a.rx --ir -o a.ir", 0);
    assert_eq!(folder.rxc("a.ir --ir", 0)[0].as_bytes(), folder.read("a.ir"));
    assert_eq!(folder.rxc("a.ir --run", 3)[0], "-1\n");
    assert!(folder.rxc("a.ir --target rv32im", 2)[1].contains("is for RV64"));
}

#[test]
fn a_rule_file_changes_the_code() {
    let wrong = b"\xef\xbb\xbfrule quarter: sdiv(x, 4) => ashr(x, 2)\r\n";
    let files =
        [("a.rx", PROGRAM.as_bytes()), ("w.rules", wrong), ("b.rules", b"rule b: foo(x) => x")];
    let folder = Folder::with(&files);
    assert_eq!(folder.rxc("-O2 a.rx --run --rules w.rules", 3)[0], "-2\n");
    assert!(folder.rxc("-O2 a.rx --run --rules b.rules", 2)[1].contains("b.rules:1"));
}

#[test]
fn a_rule_that_selects_an_impossible_immediate_is_named() {
    let rule = b"emit far for i32: sdiv(x, C) => rv.addiw(x, shl(C, 20))";
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes()), ("far.rules", rule)]);
    let message = &folder.rxc("-O0 a.rx -o a --rules far.rules", 2)[1];
    assert!(message.contains("rule `far` gives `addiw` the immediate 4194304"), "{message}");
}

#[test]
fn the_way_a_source_is_saved_makes_no_difference() {
    let windows = format!("\u{feff}{}", PROGRAM.trim_end().replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [("a.rx", PROGRAM.as_bytes()), ("é.rx", windows.as_bytes()), ("wide.rx", &wide)];
    let folder = Folder::with(&files);
    assert_eq!(folder.rxc("-O2 é.rx --emit asm", 0), folder.rxc("-O2 a.rx --emit asm", 0));
    assert!(folder.rxc("wide.rx", 2)[1].contains("UTF-16"));
    let old_mac = Folder::with(&[("a.rx", PROGRAM.replace('\n', "\r").as_bytes())]);
    assert!(old_mac.rxc("a.rx", 2)[1].contains("bare CR"));
}

#[test]
fn a_failure_leaves_the_files_as_they_were() {
    let files = [("a.rx", PROGRAM.as_bytes()), ("bad.rx", b"fn main() { x }"), ("a.out", b"old")];
    let folder = Folder::with(&files);
    for (arguments, status, message) in [
        ("bad.rx", 1, "bad.rx:1:13"),
        ("missing.rx", 2, "cannot read missing.rx"),
        (".", 2, "directory"),
        ("a.rx -o nowhere/a", 2, "cannot write nowhere/a"),
        ("a.rx -o /dev/full", 2, "cannot write /dev/full"),
        ("a.rx -o ./a.rx", 2, "is also an input"),
        ("a.rx --passes gvm", 2, "unknown pass `gvm`"),
        ("a.rx --target rv64gc", 2, "rv64gc"),
    ] {
        let errors = &folder.rxc(arguments, status)[1];
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
    assert_eq!(folder.read("a.out"), b"old");
    assert_eq!(folder.read("a.rx"), PROGRAM.as_bytes());
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let folder = Folder::with(&[("bad.rx", b"fn main() { x }")]);
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = folder.command("bad.rx");
        command.env_clear().envs(variables.iter().copied()).output().unwrap().stderr.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rxc"));
    command.current_dir(folder.0.path()).args(["a.rx", "--emit", "asm"]);
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn it_describes_itself_and_its_work() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    assert!(folder.rxc("--help", 0)[0].contains("Examples:"));
    assert!(folder.rxc("--version", 0)[0].contains(env!("CARGO_PKG_VERSION")));
    assert!(folder.rxc("--completions bash", 0)[0].contains("--print-after-all"));
    assert!(folder.rxc("a.rx --emit tokens", 0)[0].contains("printlnInt"));
    let [_, errors] = folder.rxc("-O2 a.rx --time-passes --print-after-all", 0);
    assert!(errors.contains("// after mem2reg") && errors.contains("(back end)"), "{errors}");
}

#[test]
fn endless_rewriting_gets_a_warning_and_right_code() {
    let rule = b"\nrule twice: add(x, y) => or(add(x, y), add(x, y))";
    let program = b"fn main() { printlnInt(getInt() + 2); exit(0); }";
    let folder = Folder::with(&[("a.rx", program), ("a.rules", rule)]);
    let [output, messages] = folder.rxc("-O2 a.rx --rules a.rules --run", 0);
    assert_eq!(output, "-5\n");
    assert!(messages.starts_with("warning: endless rewriting"), "{messages}");
    assert_eq!(messages.matches("`twice` (a.rules:2)").count(), 1, "{messages}");
}

#[test]
fn a_run_converses_and_stops_when_nobody_listens() {
    let program = b"fn main() {
        print(\"n? \");
        let n: i32 = getInt();
        while (n != 0) { printlnInt(n); }
        exit(0);
    }";
    let folder = Folder::with(&[("a.rx", program)]);
    for level in ["-O0", "-O2"] {
        // `timeout` turns a run that waits or goes on into a failure.
        let mut run = std::process::Command::new("timeout");
        run.args(["60", env!("CARGO_BIN_EXE_rxc"), level, "--run", "a.rx"]);
        run.current_dir(folder.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut run = run.spawn().unwrap();
        let (mut input, mut output) = (run.stdin.take().unwrap(), run.stdout.take().unwrap());
        let mut heard = [0; 3];
        output.read_exact(&mut heard).unwrap();
        assert_eq!(&heard, b"n? ");
        input.write_all(b"42\n").unwrap();
        output.read_exact(&mut heard).unwrap();
        assert_eq!(&heard, b"42\n");
        drop(output);
        assert_eq!(run.wait().unwrap().code(), Some(141));
    }
}

#[test]
fn objdump_decodes_the_extensions() {
    let program = b"fn main() {
        let n: usize = getInt() as usize;
        printlnInt(((n * n + (((getInt() as usize) & !n) << 2)) / n) as i32);
        exit(0);
    }";
    let folder = Folder::with(&[("a.rx", program)]);
    for target in ["rv32im_zba_zbb", "rv64im_zba_zbb", "rv64im_zba_zbb_zicond"] {
        folder.rxc(&format!("-O2 a.rx --target {target}"), 0);
        let mut objdump = Command::new("riscv64-linux-gnu-objdump");
        let dump = objdump.arg("-d").arg(folder.0.path().join("a.out")).unwrap();
        let listing = String::from_utf8(dump.stdout).unwrap();
        for mnemonic in ["\tandn\t", "\tsh2add\t", "\tmul"] {
            assert!(listing.contains(mnemonic), "{target} lacks {mnemonic}");
        }
    }
}

#[test]
fn passes_can_be_placed_and_printed_around() {
    let folder = Folder::with(&[("a.rx", PROGRAM.as_bytes())]);
    let listed =
        |flags: &str| folder.rxc(&format!("--print-passes --passes dce,gvn,dce {flags}"), 0);
    assert_eq!(listed("--insert sccp --after dce")[0], "dce,sccp,gvn,dce,sccp\n");
    assert_eq!(listed("--insert sccp,sink --before dce:2")[0], "dce,gvn,sccp,sink,dce\n");
    for wrong in ["--insert sccp --after licm:9", "--print-after sccp"] {
        assert!(folder.rxc(&format!("-O2 a.rx {wrong}"), 2)[1].contains("is not in the pipeline"));
    }
    let [_, dump] = folder.rxc("-O2 a.rx --print-before expand", 0);
    assert!(dump.starts_with("// before expand:1\n") && dump.contains("sdiv"), "{dump}");
    let [_, dump] = folder.rxc("-O2 a.rx --print-after expand:1", 0);
    assert!(!dump.contains("sdiv"), "{dump}");
    fs::write(folder.0.path().join("dump.ir"), dump).unwrap();
    assert_eq!(folder.rxc("dump.ir --run", 3)[0], "-1\n");
}
