//! Fuzzes the validator: spoils what a pass has made, and sees whether it is still proved.

use super::identical::are_identical;
use super::modules::{Change, Comparison};
use super::passes::{Sample, Step};
use super::problem::callees;
use super::witness::differ_in_tests;
use super::{Means, Validator};
use crate::Verdict;
use crate::prover::sample::Random;
use rxc::ir::{Block, Def, FuncId, Function, Module, Op, Terminator, Type, Value};
use rxc::opt::PASSES;
use rxc::rules::RuleSet;
use serde::Serialize;

/// How many mutations to try for each mutant that is wanted.
const TRIES: usize = 30;

/// The output of a pass with one change that the interpreter can tell from the pass's input.
#[derive(Serialize)]
pub struct Mutant {
    /// The function that was changed.
    pub name: String,
    /// The pass.
    pub pass: &'static str,
    /// What was changed.
    pub change: &'static str,
    /// The validator's verdict, reached without testing. `proved` is a bug in the validator.
    pub verdict: Verdict,
    /// The text of the two modules, if the verdict is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modules: Option<[String; 2]>,
}

impl Validator {
    /// Up to `count` wrong mutants of what the built-in passes make of a program.
    pub fn mutants(
        &self,
        sample: &Sample,
        rules: &RuleSet,
        seed: u64,
        count: usize,
    ) -> Vec<Mutant> {
        let steps = sample.steps(PASSES, rules);
        let mut sites: Vec<(&Step, &Module, FuncId)> = Vec::new();
        for (step, after) in steps.iter().filter_map(|step| Some((step, step.after.as_ref().ok()?)))
        {
            let is_changed = |&id: &FuncId| {
                let old = step
                    .before
                    .find(&after.functions[id].name)
                    .map(|it| &step.before.functions[it]);
                old.is_some_and(|old| {
                    !are_identical([&step.before, after], [old, &after.functions[id]])
                })
            };
            sites.extend(after.functions.indices().filter(is_changed).map(|id| (step, after, id)));
        }
        let mut random = Random(seed);
        let mutant = |_| {
            let &(step, after, id) = sites.get(random.below(sites.len().max(1)))?;
            let mut spoiled = after.clone();
            let change = mutate(&mut spoiled.functions[id], &mut random)?;
            rxc::ir::check(&spoiled).ok()?;
            self.judge(sample, step, &spoiled, id).map(|mutant| Mutant { change, ..mutant })
        };
        (0..count * TRIES).filter_map(mutant).take(count).collect()
    }

    fn judge(&self, sample: &Sample, step: &Step, spoiled: &Module, id: FuncId) -> Option<Mutant> {
        let (modules, name) = ([&step.before, spoiled], spoiled.functions[id].name.as_str());
        let (signatures, input) = (&sample.code.signatures, sample.input.as_deref());
        // A difference that only the whole program shows must keep `main` from being proved.
        let is_called =
            spoiled.functions.iter().any(|it| callees(spoiled, it).any(|callee| callee == name));
        let mut suspects = [name].into_iter().chain(is_called.then_some("main"));
        let name = suspects.find(|&it| {
            differ_in_tests(modules, it, signatures.get(it), input.filter(|_| it == "main"))
        })?;
        let change = Change { modules, signatures, hints: &step.hints, input: None };
        let verdict =
            Comparison::new(self, change, &[name], Means::Proofs).entry(name, false).verdict;
        let is_wrong = matches!(verdict, Verdict::Proved | Verdict::Vacuous);
        let modules = is_wrong.then(|| modules.map(Module::to_string));
        Some(Mutant { name: name.to_owned(), pass: step.pass, change: "", verdict, modules })
    }
}

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> Option<T> {
    items.get(random.below(items.len().max(1))).copied()
}

/// Makes one change, which may leave the function ill formed, and names it.
fn mutate(function: &mut Function, random: &mut Random) -> Option<&'static str> {
    let places = function.blocks.iter_enumerated();
    let places: Vec<(Block, usize)> = places
        .flat_map(|(block, data)| (0..=data.insts.len()).map(move |nth| (block, nth)))
        .collect();
    let (block, position) = pick(random, &places)?;
    let Some(&inst) = function[block].insts.get(position) else {
        return mutate_end(function, block, random);
    };
    match random.below(6) {
        0 if function.ty(inst) == Type::Void => {
            function[block].insts.remove(position);
            Some("an effect is dropped")
        }
        1 => {
            let insts = &mut function[block].insts;
            insts.remove(position);
            insts.insert(random.below(insts.len() + 1), inst);
            Some("an instruction is moved within its block")
        }
        2 => {
            let earlier = Block::new(block.index().checked_sub(1 + random.below(3))?);
            function[block].insts.remove(position);
            function[earlier].insts.push(inst);
            Some("an instruction is hoisted")
        }
        3 => {
            let mut def = function[inst].clone();
            let change = replace_operand(function, random, |image| def.map_operands(image));
            function[inst] = def;
            change
        }
        _ => mutate_instruction(&mut function[inst], random),
    }
}

fn mutate_instruction(def: &mut Def, random: &mut Random) -> Option<&'static str> {
    let shorter = |count: &mut u32| *count = count.saturating_sub(1);
    match def {
        Def::Op(op, args) if random.below(3) == 0 => {
            args.swap(op.arity().checked_sub(2)?, op.arity() - 1);
            *def = Def::op(*op, &args[..op.arity()]);
            return Some("two operands are swapped");
        }
        Def::Op(op, _) => {
            let is_alike =
                |it: &Op| (it.arity(), it.is_comparison()) == (op.arity(), op.is_comparison());
            *op = pick(random, &Op::ALL.iter().copied().filter(is_alike).collect::<Vec<_>>())?;
            return Some("an operator is replaced");
        }
        Def::Load { offset, .. } | Def::Store { offset, .. } => {
            *offset += pick(random, &[-8, -4, -1, 1, 4, 8])?
        }
        Def::Element { stride, .. } if random.below(2) == 0 => *stride *= 2,
        Def::Element { count, .. } | Def::Fill { count, .. } => shorter(count),
        Def::Copy(copy) if random.below(2) == 0 => std::mem::swap(&mut copy.to, &mut copy.from),
        Def::Copy(copy) if copy.cells.is_empty() => copy.size -= copy.align,
        Def::Copy(copy) => drop(copy.cells.remove(random.below(copy.cells.len()))),
        _ => return None,
    }
    Some("an access is changed")
}

fn mutate_end(function: &mut Function, block: Block, random: &mut Random) -> Option<&'static str> {
    let mut end = function[block].end.clone();
    let change = match (&mut end, random.below(4)) {
        (Terminator::Branch(_, edges), 0) => {
            edges.swap(0, 1);
            Some("a branch is inverted")
        }
        (Terminator::Branch(_, edges), 1) => {
            end = Terminator::Jump(edges[random.below(2)].clone());
            Some("a branch is folded")
        }
        _ => replace_operand(function, random, |image| end.map_operands(image)),
    };
    function[block].end = end;
    change
}

/// `visit` maps each operand of something.
fn replace_operand(
    function: &mut Function,
    random: &mut Random,
    mut visit: impl FnMut(&mut dyn FnMut(Value) -> Value),
) -> Option<&'static str> {
    let mut operands = Vec::new();
    visit(&mut |operand| {
        operands.push(operand);
        operand
    });
    let chosen = random.below(operands.len().max(1));
    let (old, ty) = operands.get(chosen).map(|&old| (old, function.ty(old)))?;
    let (new, change) = match function.as_constant(old).filter(|_| ty != Type::Ptr) {
        Some(number) => (
            function.constant(ty, number.wrapping_add(pick(random, &[-1, 1])?)),
            "a constant is off by one",
        ),
        None => {
            let near = (old.index().saturating_sub(12)
                ..function.value_count().min(old.index() + 12))
                .map(Value::new);
            let alike: Vec<Value> = near.filter(|&it| it != old && function.ty(it) == ty).collect();
            (pick(random, &alike)?, "an operand is replaced")
        }
    };
    operands[chosen] = new;
    let mut operands = operands.into_iter();
    visit(&mut |operand| operands.next().unwrap_or(operand));
    Some(change)
}
