//! The command line.

use super::Failure;
use crate::Edition;
use crate::opt::{Pass, Pipeline, Position, Runs};
use crate::target::Target;
use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  rxc -O2 sort.rx -o sort                  an executable, for rxemu or qemu-riscv64
  rxc --run sort.rx < input.txt            interpret it, and report any fault
  rxc -O2 --target rv32im --emit asm sort.rx
  rxc -O2 --edition 2026 --emit reimu sort.rx
  rxc --passes mem2reg,combine --print-after-all --ir sort.rx
  rxc -O2 --insert sccp --after licm:2 --print-before sccp --print-after sccp sort.rx

Exit status: 0; 1 if the program is rejected; 2 for wrong usage or an unreadable file.
With --run it is the program's own, 125 after a fault or a limit, or 141 if its pipe closes.";

/// Compiles Rx to RISC-V.
#[derive(Parser)]
#[command(name = "rxc", version, after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// The source, IR if its name ends in .ir, or - for standard input
    #[arg(required_unless_present_any = ["completions", "print_passes"])]
    pub file: Option<PathBuf>,
    /// Where to write, or - for standard output [default: a.out; standard output for text]
    #[arg(short, value_name = "OUT", conflicts_with_all = ["check", "run"])]
    pub output: Option<PathBuf>,
    /// The optimization level; -O alone means -O2
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0")]
    #[arg(value_parser = PossibleValuesParser::new(["0", "2"]))]
    level: String,
    /// rv32i or rv64i, then optionally m, _zba, _zbb, _zicond [default: rv64im; rv32im in 2026]
    #[arg(long, value_name = "ISA")]
    pub target: Option<Target>,
    /// The edition of the language: 2025 or 2026
    #[arg(long, default_value_t)]
    pub edition: Edition,
    /// Only accept or reject the program
    #[arg(long, group = "goal")]
    pub check: bool,
    /// Interpret the typed tree, or with -O2 or --passes the optimized IR
    #[arg(long, group = "goal")]
    pub run: bool,
    /// What to write [default: exe]
    #[arg(long, group = "goal", value_name = "FORM")]
    emit: Option<Form>,
    /// Short for --emit ir
    #[arg(long, group = "goal")]
    ir: bool,
    /// Run these passes instead of those of the level
    #[arg(long, value_name = "A,B,C")]
    passes: Option<String>,
    /// Also run these passes, after each simplify-cfg unless --before or --after says where
    #[arg(long, value_name = "A,B")]
    insert: Option<String>,
    /// Insert before each run of this pass, or before its Nth
    #[arg(long, value_name = "PASS[:N]", requires = "insert", conflicts_with = "after")]
    before: Option<Runs>,
    /// Insert after each run of this pass, or after its Nth
    #[arg(long, value_name = "PASS[:N]", requires = "insert")]
    after: Option<Runs>,
    /// Only print the passes that would run, as --passes takes them
    #[arg(long)]
    pub print_passes: bool,
    /// Try the rules of this file before the built-in ones
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Make only the first N transformations
    #[arg(long, value_name = "N")]
    pub fuel: Option<u64>,
    /// Print the program on standard error after each pass
    #[arg(long)]
    pub print_after_all: bool,
    /// Print the program on standard error before each run of these passes, or before the Nth
    #[arg(long, value_name = "PASS[:N],..", value_delimiter = ',')]
    pub print_before: Vec<Runs>,
    /// The same after them
    #[arg(long, value_name = "PASS[:N],..", value_delimiter = ',')]
    pub print_after: Vec<Runs>,
    /// Print the time and the transformations of each pass on standard error
    #[arg(long)]
    pub time_passes: bool,
    /// Check the IR after each pass, and the register allocation
    #[arg(long)]
    pub verify: bool,
    /// Print a completion script for this shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<clap_complete::Shell>,
}

/// What the compiler can write.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Form {
    /// One token a line
    Tokens,
    /// The typed tree, as source text
    Ast,
    /// The SSA IR
    Ir,
    /// LLVM IR
    Llvm,
    /// A whole program for GNU as and gcc -static
    Asm,
    /// RV32IM assembly for the REIMU simulator
    Reimu,
    /// A static Linux executable
    Exe,
}

impl Arguments {
    /// Reads the process's arguments, and exits on a wrong one.
    pub fn of_process() -> Arguments {
        // An optional value would swallow the file in `-O file.rx`.
        let spelled_out = |word| if word == "-O" { "-O2".into() } else { word };
        Arguments::parse_from(std::env::args_os().map(spelled_out))
    }

    pub fn optimizes(&self) -> bool {
        self.level == "2"
    }

    pub fn form(&self) -> Form {
        self.emit.unwrap_or(if self.ir { Form::Ir } else { Form::Exe })
    }

    /// The passes to run, where `own` are those from outside the compiler.
    pub fn pipeline(&self, own: &[Pass]) -> Result<Pipeline, Failure> {
        let named = |names| Pipeline::from_names_among(names, own).map_err(Failure::usage);
        let mut pipeline = match &self.passes {
            Some(names) => named(names)?,
            None if self.optimizes() && self.form() == Form::Reimu => Pipeline::for_reimu(),
            None if self.optimizes() => Pipeline::standard(),
            None => Pipeline::none(),
        };
        if let Some(names) = &self.insert {
            let position = self.before.clone().map(Position::Before);
            let position = position.or(self.after.clone().map(Position::After)).unwrap_or_default();
            pipeline = pipeline.with(named(names)?.passes(), &position).map_err(Failure::usage)?;
        }
        for runs in self.print_before.iter().chain(&self.print_after) {
            pipeline.find(runs).map_err(Failure::usage)?;
        }
        Ok(pipeline)
    }
}
