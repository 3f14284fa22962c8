//! Validates the last step of a compilation: from the final IR to the bytes of the executable.

mod guide;
mod mutants;
mod routines;
mod witness;

pub(crate) use routines::prove_runtime;

use super::consult::Counsel;
use super::function::describe;
use super::{Form, Means, Sample, Validator};
use crate::{Entry, Obstacle, Verdict};
use guide::Likeness;
use rayon::prelude::*;
use rxc::context::Context;
use rxc::ir::{FuncId, Module};
use rxc::opt::Pipeline;
use rxc::riscv::{self, Map};
use rxc::rules::RuleSet;
use rxkernel::machine::{Flaw, Image, Linked, Rift, simulate};
use rxkernel::{Doubt, Stuck, cpu_time};

/// The name of this step among the passes.
const STEP: &str = "backend";
/// So many instructions are shown before the one in question, and a third as many after it.
const SHOWN: u64 = 6;

/// What `rxc` makes of a program.
#[derive(Clone)]
pub(crate) struct Executable {
    pub(super) is_optimized: bool,
    pub(super) module: Module,
    map: Map,
    pub bytes: Vec<u8>,
}

impl Executable {
    pub fn new(sample: &Sample, is_optimized: bool, rules: &RuleSet) -> anyhow::Result<Executable> {
        let pipeline = if is_optimized { sample.pipeline() } else { Pipeline::none() };
        let context = &mut Context::new(sample.target, rules);
        let module = match &sample.code.0 {
            Form::Source(program) => pipeline.run(program, context, &mut ())?,
            Form::Ir(module) => {
                let mut module = module.clone();
                pipeline.run_ir(&mut module, context, &mut ())?;
                module
            }
        };
        let options = riscv::Options { optimize: is_optimized, check_allocation: false };
        let (program, map) = riscv::compile_with_map(&module, context, options)?;
        Ok(Executable { is_optimized, module, map, bytes: program.elf() })
    }
}

impl Validator {
    /// An entry for each function of the final IR.
    pub(super) fn backend(
        &self,
        sample: &Sample,
        executable: &Executable,
        means: Means,
    ) -> Vec<Entry> {
        let Executable { module, map, bytes, .. } = executable;
        let entry = |name: &str| Entry {
            file: Some(sample.name.clone()),
            pass: Some(STEP),
            reason: Some("a callee is not proved".to_owned()),
            ..Entry::new(name.to_owned())
        };
        let mut entries = Vec::from_iter(module.functions.iter().map(|it| entry(&it.name)));
        let image = Image::new(bytes, sample.target);
        let suspects = match image
            .as_ref()
            .map_err(Flaw::clone)
            .and_then(|it| Ok((it, Linked::new(module, it, map)?)))
        {
            Ok((image, linked)) => self.functions(executable, (image, &linked), &mut entries),
            Err(Flaw { problem, address }) => {
                let reason = format!(
                    "nothing is proved of the executable, since {problem}; was it made with these -O, --target and --rules?"
                );
                entries.iter_mut().for_each(|it| it.reason = Some(reason.clone()));
                let main = module.find("main").map_or(0, FuncId::index);
                let shown = image.as_ref().ok().zip(address);
                entries[main].disassembly =
                    shown.map_or(Vec::new(), |it| disassemble(it.0, it.1 + 4 * SHOWN, None));
                vec![(main, true)]
            }
        };
        if means == Means::All && suspects.iter().any(|it| it.1) {
            let suspects = Vec::from_iter(suspects.into_iter().map(|it| it.0));
            witness::refute(sample, executable, self.timeout, &suspects, &mut entries);
        }
        entries
    }

    /// Gives the positions of the functions whose own code is not shown to be right, each with whether
    /// that is for more than a lack of time.
    fn functions(
        &self,
        executable: &Executable,
        (image, linked): (&Image, &Linked),
        entries: &mut [Entry],
    ) -> Vec<(usize, bool)> {
        let translate = |(nth, entry): (usize, &mut Entry)| {
            let (started, counsel) = (cpu_time(), Counsel::new(&self.oracle, self.timeout));
            let helpers = (&mut Likeness::default() as _, Box::new(counsel) as _);
            let result =
                simulate(linked, FuncId::new(nth), helpers, started.saturating_add(self.timeout));
            entry.seconds = (cpu_time() - started).as_secs_f64();
            result.inspect_err(|rift| explain(entry, (executable, image), FuncId::new(nth), rift))
        };
        let translations: Vec<_> =
            entries.par_iter_mut().enumerate().with_max_len(1).map(translate).collect();
        for faithful in linked.conclude(&Vec::from_iter(translations.iter().flatten())) {
            let id = executable.module.find(faithful.name());
            id.into_iter().for_each(|id| entries[id.index()].prove_code(faithful));
        }
        let rifts =
            translations.iter().enumerate().filter_map(|(nth, it)| Some((nth, it.as_ref().err()?)));
        rifts.map(|(nth, rift)| (nth, matches!(rift.stuck, Stuck::Unproved(_)))).collect()
    }
}

fn explain(entry: &mut Entry, (executable, image): (&Executable, &Image), id: FuncId, rift: &Rift) {
    let (module, function) = (&executable.module, &executable.module.functions[id]);
    (entry.verdict, entry.reason) = (Verdict::Unknown, Some(describe(&rift.stuck)));
    entry.disassembly = disassemble(image, rift.address, Some(&executable.map.functions[id].code));
    let (fact, advice, inst) = match rift.stuck {
        Stuck::Unproved(Doubt { claim, inst, .. }) => {
            (claim, "compare the code with what `rxc --emit ir` and `rxc --emit asm` print", inst)
        }
        _ => ("the proof came this far", "give it a longer `--timeout`", None),
    };
    let legend = module.legend(function);
    let before = inst.and_then(|it| legend.place(it)).map(|it| format!("the IR at {it}"));
    let after = Some(format!("the instruction at {:#x}", rift.address));
    entry.obstacle =
        Some(Obstacle { before, after, fact: fact.to_owned(), advice: advice.to_owned() });
}

/// Within a function, the instruction at the address is marked.
fn disassemble(
    image: &Image,
    address: u64,
    function: Option<&std::ops::Range<u64>>,
) -> Vec<String> {
    let line = |at: u64| {
        let word = image.word(at).filter(|_| function.is_none_or(|it| it.contains(&at)))?;
        let text = image.instruction(at).map_or(format!(".word {word:#010x}"), |it| it.to_string());
        Some(format!(
            "{} {at:#x}  {text}",
            if at == address && function.is_some() { '>' } else { ' ' }
        ))
    };
    (address.saturating_sub(4 * SHOWN)..=address.saturating_add(4 * SHOWN / 3))
        .step_by(4)
        .filter_map(line)
        .collect()
}
