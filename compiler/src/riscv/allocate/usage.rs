//! What one pass over the code tells of each virtual register.

use crate::ir::{Block, Function};
use crate::isa::IMMEDIATE_RANGE;
use crate::riscv::Reg;
use crate::riscv::code::{Code, CodeBlock, Constant, End, Instr, Source};

/// What computing the constant costs, in loads.
pub fn recomputation(constant: Constant) -> f32 {
    let instructions = match constant {
        Constant::Number(small) | Constant::Stack(small) if IMMEDIATE_RANGE.contains(&small) => 1.0,
        Constant::Number(_) | Constant::Data(_) => 2.0,
        Constant::Stack(_) => 3.0,
    };
    0.25 * instructions
}

#[derive(Clone, Copy)]
pub struct Register {
    pub home: Block,
    /// The positions of its definition and its last use, counting through the blocks in order.
    pub first: u32,
    pub last: u32,
    pub is_used: bool,
    /// Only the instruction or the comparison right after its definition reads it.
    pub is_fleeting: bool,
    /// What spilling it would cost, in loads and stores. Moves on edges are not counted.
    pub cost: f32,
    pub constant: Option<Constant>,
}

/// A move that is saved if two registers get one colour. The second may be physical.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub between: [Reg; 2],
    pub frequency: f32,
    /// It is an `Instr::Copy`, which was put there to keep the two apart.
    pub is_split: bool,
}

pub struct Usage {
    pub registers: Vec<Register>,
    pub affinities: Vec<Affinity>,
}

impl Usage {
    pub fn new(code: &Code) -> Usage {
        let blank = Register {
            home: Function::ENTRY,
            first: 0,
            last: 0,
            is_used: false,
            is_fleeting: false,
            cost: 0.0,
            constant: None,
        };
        let mut usage = Usage { registers: code.table(blank), affinities: Vec::new() };
        let entry = &code.blocks[Function::ENTRY];
        entry
            .params
            .iter()
            .take(Reg::ARGUMENTS.len())
            .for_each(|param| usage.registers[param.index()].cost = 1.0);
        usage.note_convention(entry.params.iter().copied().map(Source::Reg), 1.0);
        let mut position = 0;
        for (id, block) in code.blocks.iter_enumerated() {
            let frequency = block.frequency;
            position += 1;
            block.params.iter().for_each(|&param| usage.note_definition(param, id, position, 0.0));
            for instr in &block.instrs {
                position += 1;
                instr.each_use(|reg| usage.note_use(reg, position, frequency));
                instr.each_result(|reg| usage.note_definition(reg, id, position, frequency));
                usage.note_moves(instr, frequency);
            }
            position += 1;
            block.end.each_use(|reg| usage.note_use(reg, position, 0.0));
            match &block.end {
                End::Branch(_, compared, _) => {
                    compared.iter().for_each(|reg| usage.registers[reg.index()].cost += frequency)
                }
                End::Leave(_, sources) => {
                    block.end.each_use(|reg| usage.note_use(reg, position, frequency));
                    usage.note_convention(sources.iter().copied(), frequency);
                }
                _ => {}
            }
            for next in block.end.successors() {
                for (&param, argument) in code.blocks[next.block].params.iter().zip(&next.args) {
                    match *argument {
                        Source::Reg(reg) => usage.affinities.push(Affinity {
                            between: [param, reg],
                            frequency: next.frequency,
                            is_split: false,
                        }),
                        Source::Constant(_) => {
                            usage.registers[param.index()].cost += next.frequency
                        }
                    }
                }
            }
        }
        code.blocks.iter().for_each(|block| usage.note_fleeting(block));
        for register in &mut usage.registers {
            if let Some(constant) = register.constant {
                let saved = register.cost - 2.0 * code.blocks[register.home].frequency;
                register.cost = saved.max(0.0) * recomputation(constant);
            }
        }
        usage.affinities.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        usage
    }

    fn note_fleeting(&mut self, block: &CodeBlock) {
        for (position, instr) in block.instrs.iter().enumerate() {
            let Instr::Machine(inst) = instr else { continue };
            let Some(result) = inst.written() else { continue };
            let register = &mut self.registers[result.index()];
            register.is_fleeting = register.last == register.first + 1
                && match (block.instrs.get(position + 1), &block.end) {
                    (None, End::Branch(_, _, ways)) => {
                        !ways.iter().any(|way| way.args.contains(&Source::Reg(result)))
                    }
                    (next, _) => matches!(next, Some(Instr::Machine(_))),
                };
        }
    }

    fn note_definition(&mut self, reg: Reg, home: Block, position: u32, cost: f32) {
        let register = &mut self.registers[reg.index()];
        *register = Register {
            home,
            first: position,
            last: position,
            cost: register.cost + cost,
            ..*register
        };
    }

    fn note_use(&mut self, reg: Reg, position: u32, cost: f32) {
        let register = &mut self.registers[reg.index()];
        *register =
            Register { last: position, is_used: true, cost: register.cost + cost, ..*register };
    }

    fn note_moves(&mut self, instr: &Instr, frequency: f32) {
        match instr {
            Instr::Machine(_) => {}
            Instr::Copy(to, Source::Constant(constant)) => {
                self.registers[to.index()].constant = Some(*constant)
            }
            Instr::Copy(to, Source::Reg(from)) => {
                self.affinities.push(Affinity { between: [*to, *from], frequency, is_split: true })
            }
            Instr::Call(call) => {
                self.note_convention(call.args.iter().copied(), frequency);
                self.note_convention(call.results.iter().copied().map(Source::Reg), frequency);
            }
        }
    }

    /// Values that arrive in, or must go to, the argument registers.
    fn note_convention(&mut self, sources: impl Iterator<Item = Source>, frequency: f32) {
        let pairs = sources
            .zip(Reg::ARGUMENTS)
            .filter_map(|(source, physical)| Some([source.reg()?, physical]));
        self.affinities.extend(pairs.map(|between| Affinity {
            between,
            frequency,
            is_split: false,
        }));
    }
}
