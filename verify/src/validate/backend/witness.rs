//! Looks for an input on which the emulator and the IR interpreter disagree.

use super::Executable;
use crate::validate::Sample;
use crate::{Difference, Entry, Verdict};
use rxc::interp::{Limits, Stop, run_ir};
use rxc::ir::{Def, Value};
use rxemu::{Fault, Options};
use rxkernel::cpu_time;
use rxkernel::machine::{Image, Instruction, Operand};
use rxkernel::random::Random;
use std::time::Duration;

const MOST_INPUTS: usize = 400;
const MOST_NUMBERS: usize = 64;
/// For an input that is drawn. The one that came with the program gets what the time allows.
const STEPS: u64 = 300_000;
const STEPS_PER_MILLISECOND: u64 = 10_000;
/// So many bytes of output are shown on each side of the first that differs.
const SHOWN: usize = 24;

/// What a run has written, and how it has ended.
pub(super) type Behaviour = (Vec<u8>, Result<u8, String>);

/// `None` if the run is cut short, which tells nothing.
pub(super) fn emulate(
    sample: &Sample,
    bytes: &[u8],
    input: &[u8],
    options: Options,
) -> Option<Behaviour> {
    let (run, output) =
        match rxemu::Executable::parse(bytes, sample.target.to_string().parse().ok()) {
            Ok(executable) => executable.run_captured(input, options),
            Err(error) => return Some((Vec::new(), Err(format!("cannot be loaded: {error}")))),
        };
    let is_cut =
        run.end.is_err_and(|it| matches!(it.fault, Fault::InstructionLimit | Fault::MemoryLimit));
    (!is_cut).then(|| (output, run.end.map_err(|trap| format!("traps: {trap}"))))
}

/// A run shows `main` to be wrong. If only one function is in doubt, that one is too.
pub(super) fn refute(
    sample: &Sample,
    executable: &Executable,
    limit: Duration,
    suspects: &[usize],
    entries: &mut [Entry],
) {
    let (deadline, mut random) = (cpu_time().saturating_add(limit), Random(0));
    let numbers = notable_numbers(sample, executable, suspects);
    let drawn = (0..MOST_INPUTS).map(|round| {
        let number = |_| match random.below(if round % 2 == 0 { 2 } else { 3 }) {
            0 | 1 if round % 4 < 3 => random.below(2 + round / 8) as i64,
            _ => random.value(rxc::ir::Type::I32, &numbers),
        };
        Vec::from_iter((0..MOST_NUMBERS).map(number))
    });
    let differs = |input: &[u8], steps| difference(sample, executable, input, steps);
    let text = |numbers: &[i64]| Vec::from_iter(numbers.iter().map(i64::to_string)).join(" ");
    let mut drawn = drawn.take_while(|_| cpu_time() < deadline);
    let shortest =
        drawn.find(|it| differs(text(it).as_bytes(), STEPS).is_some()).and_then(|numbers| {
            (0..=MOST_NUMBERS).find_map(|count| differs(text(&numbers[..count]).as_bytes(), STEPS))
        });
    let milliseconds = deadline.saturating_sub(cpu_time()).as_millis().min(1 << 20) as u64;
    let own = || {
        differs(sample.input.as_deref().unwrap_or_default(), milliseconds * STEPS_PER_MILLISECOND)
    };
    let Some(found) = shortest.or_else(own) else { return };
    let culprit = if let &[only] = suspects { Some(only) } else { None };
    for (nth, entry) in entries.iter_mut().enumerate() {
        if entry.name == "main" || Some(nth) == culprit {
            (entry.verdict, entry.difference, entry.obstacle) =
                (Verdict::Refuted, Some(found.clone()), None);
        }
    }
}

/// Those of the suspects' IR and of their code, which may differ.
fn notable_numbers(sample: &Sample, executable: &Executable, suspects: &[usize]) -> Vec<i64> {
    let (image, mut numbers) = (Image::new(&executable.bytes, sample.target).ok(), Vec::new());
    for &nth in suspects {
        let function = &executable.module.functions[nth];
        let defs = (0..function.value_count()).map(|it| &function[Value::new(it)]);
        numbers.extend(
            defs.filter_map(|it| if let &Def::Const(number) = it { Some(number) } else { None }),
        );
        let code = executable.map.functions[nth].code.clone().step_by(4);
        numbers.extend(code.filter_map(|at| match image.as_ref()?.instruction(at)? {
            Instruction::Compute { second: Operand::Immediate(number), .. } => Some(number),
            _ => None,
        }));
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

fn difference(
    sample: &Sample,
    executable: &Executable,
    input: &[u8],
    steps: u64,
) -> Option<Difference> {
    // A run that might use up the executable's stack shows nothing.
    let limits = Limits { depth: 10_000, memory: 128 << 20, ..Limits::with_steps(steps) };
    let meant = run_ir(&executable.module, input, limits);
    let Stop::Exit(status) = meant.stop else { return None };
    let (instructions, output) =
        (20 * meant.steps + 1_000_000, meant.output.len() as u64 + 0x1_0000);
    let found = emulate(
        sample,
        &executable.bytes,
        input,
        Options { instructions, output, ..Options::default() },
    )?;
    let meant: Behaviour = (meant.output, Ok(status));
    let common = meant.0.iter().zip(&found.0).take_while(|(a, b)| a == b).count();
    let trace = |(output, end): &Behaviour| {
        let (start, stop) = (common.saturating_sub(SHOWN), output.len().min(common + SHOWN));
        let [head, tail] =
            [start > 0, stop < output.len()].map(|is_cut| if is_cut { "..." } else { "" });
        let written =
            format!("writes {head}{:?}{tail}", String::from_utf8_lossy(&output[start..stop]));
        vec![
            written,
            end.clone().map_or_else(|it| it, |status| format!("exits with status {status}")),
        ]
    };
    (meant != found).then(|| Difference {
        mismatch: "the program and its executable differ",
        arguments: Vec::new(),
        input: String::from_utf8_lossy(input).into_owned(),
        before: trace(&meant),
        after: trace(&found),
        caller: None,
    })
}
