//! Shrinks a failing program in IR by edits that keep it well formed. What is left, such as unused
//! slots, goes line by line in the reducer.

use crate::pool::{Interrupted, Pool};
use crate::trial::{Expect, Failure, Trial};
use anyhow::Result;
use rxc::interp::{Limits, run_ir};
use rxc::ir::{self, Block, Def, Function, Module, Terminator, Type, Value};
use std::time::{Duration, Instant};

/// Edits a function in the way with this number. `None` once the numbers are used up.
type Step = fn(&mut Function, usize) -> Option<()>;

const STEPS: [Step; 6] =
    [end_early, decide_branch, empty_block, remove_instruction, remove_parameter, merge_blocks];

/// A trial in Rx stays as it is.
pub(crate) fn shrink_ir(
    pool: &Pool,
    trial: &Trial,
    failure: &Failure,
    patience: Duration,
    deadline: Instant,
) -> Result<Trial> {
    let parsed = rxgen::is_ir(&trial.source).then(|| ir::parse(&trial.source).ok()).flatten();
    let Some(module) = parsed else { return Ok(trial.clone()) };
    let steps = 2 * run_ir(&module, &trial.input, Limits::with_steps(trial.steps)).steps + 2000;
    let engines = failure.engine.with_prerequisites();
    let best = Trial {
        expect: Expect::Unknown,
        steps,
        engines,
        patience: Some(patience),
        ..trial.clone()
    };
    let mut search = Search { pool, failure, deadline, best, module };
    match search.run() {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(Trial { engines: trial.engines.clone(), patience: trial.patience, ..search.best }),
    }
}

struct Search<'a> {
    pool: &'a Pool,
    failure: &'a Failure,
    deadline: Instant,
    best: Trial,
    module: Module,
}

impl Search<'_> {
    fn run(&mut self) -> Result<()> {
        loop {
            let before = self.best.source.clone();
            for step in STEPS {
                self.drop_items()?;
                for id in self.module.functions.indices().rev() {
                    let mut number = 0;
                    while Instant::now() < self.deadline {
                        let mut module = self.module.clone();
                        let Some(()) = step(&mut module.functions[id], number) else { break };
                        module.functions[id].tidy();
                        let is_taken =
                            ir::check(&module).is_ok() && self.attempt(module.to_string())?;
                        number += usize::from(!is_taken);
                    }
                }
            }
            if self.best.source == before {
                return self.shorten_input();
            }
        }
    }

    fn shorten_input(&mut self) -> Result<()> {
        let lines: Vec<&[u8]> = self.best.input.split_inclusive(|&byte| byte == b'\n').collect();
        for kept in 0..lines.len().min(32) {
            let trial = Trial { input: lines[..kept].concat(), ..self.best.clone() };
            if self.fails(&trial)? {
                self.best = trial;
                break;
            }
        }
        Ok(())
    }

    fn fails(&self, trial: &Trial) -> Result<bool> {
        let found = self.pool.check(trial)?.verdict.into_failure();
        Ok(found.is_some_and(|it| it.resembles(self.failure)))
    }

    /// The printer sets each function apart by an empty line.
    fn drop_items(&mut self) -> Result<()> {
        for nth in (1..self.best.source.split("\n\n").count()).rev() {
            let mut items: Vec<&str> = self.best.source.split("\n\n").collect();
            items.remove(nth);
            self.attempt(items.join("\n\n"))?;
        }
        Ok(())
    }

    fn attempt(&mut self, source: String) -> Result<bool> {
        // Constants are longer than names, so each line counts for more than any such change.
        let weight = |text: &str| (text.lines().count(), text.split_whitespace().count());
        let Some(module) =
            ir::parse(&source).ok().filter(|_| weight(&source) < weight(&self.best.source))
        else {
            return Ok(false);
        };
        let trial = Trial { source, ..self.best.clone() };
        let fails = self.fails(&trial)?;
        if fails {
            (self.best, self.module) = (trial, module);
        }
        Ok(fails)
    }
}

fn nth_block(function: &Function, nth: usize) -> Option<Block> {
    function.blocks.indices().nth(nth)
}

/// Replaces a value by a constant, or removes it if it is void.
fn fix(function: &mut Function, value: Value, number: i64) {
    for value in [value].into_iter().chain(function.second_result(value)) {
        match function.ty(value) {
            Type::Void => function[value] = Def::Removed,
            ty => {
                let constant = function.constant(ty, if ty == Type::Ptr { 0 } else { number });
                function.replace(value, constant);
            }
        }
    }
}

fn end_early(function: &mut Function, nth: usize) -> Option<()> {
    let block = nth_block(function, nth)?;
    let results = function.results.clone().into_iter().map(|ty| function.constant(ty, 0)).collect();
    function[block].end = Terminator::Return(results);
    Some(())
}

fn decide_branch(function: &mut Function, nth: usize) -> Option<()> {
    let block = nth_block(function, nth / 2)?;
    if let Terminator::Branch(_, edges) = &function[block].end {
        function[block].end = Terminator::Jump(edges[nth % 2].clone());
    }
    Some(())
}

fn empty_block(function: &mut Function, nth: usize) -> Option<()> {
    function[nth_block(function, nth)?]
        .insts
        .clone()
        .into_iter()
        .for_each(|inst| fix(function, inst, 0));
    Some(())
}

/// From the last. It becomes 0, 1, or its first or last operand of its own type.
fn remove_instruction(function: &mut Function, nth: usize) -> Option<()> {
    let inst = function.insts().collect::<Vec<_>>().into_iter().rev().nth(nth / 4)?;
    let mut alike = Vec::new();
    function[inst]
        .each_operand(|it| alike.extend((function.ty(it) == function.ty(inst)).then_some(it)));
    match (nth % 4, &alike[..]) {
        (2, &[operand, ..]) | (3, &[_, .., operand]) => function.replace(inst, operand),
        (number @ (0 | 1), _) if number == 0 || function.ty(inst) != Type::Void => {
            fix(function, inst, number as i64)
        }
        _ => {}
    }
    Some(())
}

/// It becomes 0, or what the first edge to its block passes.
fn remove_parameter(function: &mut Function, nth: usize) -> Option<()> {
    let blocks = function.blocks.iter_enumerated().skip(1);
    let (block, position) =
        blocks.flat_map(|(id, it)| (0..it.params.len()).map(move |at| (id, at))).nth(nth / 2)?;
    let param = function[block].params[position];
    let mut edges = function.blocks.iter().flat_map(|it| it.end.edges());
    match edges.find(|it| it.block == block).map(|edge| edge.args[position]) {
        Some(passed) if nth % 2 == 1 && passed != param => function.replace(param, passed),
        _ => fix(function, param, 0),
    }
    Some(())
}

/// Takes in the block that this one jumps to, and leaves that empty.
fn merge_blocks(function: &mut Function, nth: usize) -> Option<()> {
    let block = nth_block(function, nth)?;
    if let Terminator::Jump(edge) = &function[block].end
        && edge.args.is_empty()
        && edge.block != block
    {
        let next = edge.block;
        let (insts, end) = (std::mem::take(&mut function[next].insts), function[next].end.clone());
        function[block].insts.extend(insts);
        function[block].end = end;
    }
    Some(())
}
