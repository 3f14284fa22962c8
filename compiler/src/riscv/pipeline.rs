//! The stages of the back end, in order, for each function of a module.

use super::alignment::{self, Residue};
use super::code::{Code, End, Instr};
use super::convention::{Convention, Conventions};
use super::frame::{Frame, Slots};
use super::layout::{Exit, Piece, lay_out};
use super::located::{Located, Step};
use super::map::{FunctionMap, Map, Stages};
use super::platform::Platform;
use super::prepare::prepare;
use super::select::{Environment, select};
use super::shrink_wrap::Parts;
use super::{Helper, Inst, Program, Reg, Routine, Symbol, allocate, checker, data};
use crate::context::Context;
use crate::ir::{CallGraph, FuncId, Function, Module};
use crate::limits::SIZE_BOUND;
use crate::target::{Target, Xlen};
use index_vec::{IndexVec, index_vec};

/// No frame may be larger: offsets from `sp` have 32 bits.
const FRAME_LIMIT: u64 = (1 << 31) - 4096;

/// How to generate code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to spend time on better code. The optional steps cost fuel.
    pub optimize: bool,
    /// Whether to prove, for each function, that every use reads the right value.
    pub check_allocation: bool,
}

/// Why a module has no machine code.
#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    /// There is nowhere to start.
    #[error("the program has no function `main` without parameters")]
    NoMain,
    /// The module was lowered for another target.
    #[error("the IR is for RV{module} but the target is RV{target}")]
    WrongWidth {
        /// The module's XLEN.
        module: u32,
        /// The target's.
        target: u32,
    },
    /// REIMU was asked for, and lacks something.
    #[error("there is no assembly for REIMU with {0}")]
    NotOnReimu(&'static str),
    /// REIMU was asked for with an ISA that it lacks.
    #[error("there is no assembly for REIMU with an ISA other than rv32im or rv32i")]
    IsaNotOnReimu,
    /// A function's variables take 2 GiB or more.
    #[error("the stack frame of `{0}` is larger than the limit of 2 GiB")]
    FrameTooLarge(String),
    /// The constant objects together are too large to be given addresses.
    #[error("the constant data must be below the limit of {SIZE_BOUND} bytes")]
    DataTooLarge,
    /// A user's selection rule has built what cannot be encoded.
    #[error("{0}; `rxverify rules` checks a rule file")]
    WrongRule(String),
    /// The checker has found a bug in the register allocator.
    #[error("wrong register allocation in `{function}`: {problem}")]
    WrongAllocation {
        /// The function's name.
        function: String,
        /// What the checker found.
        problem: String,
    },
}

/// Compiles a well-formed module, and links it with the runtime.
pub fn compile(
    module: &Module,
    context: &mut Context,
    options: Options,
) -> Result<Program, BackendError> {
    compile_on(Platform::Linux(context.target.xlen), module, context, options, None)
}

/// The same program, and where everything lies in its executable.
pub fn compile_with_map(
    module: &Module,
    context: &mut Context,
    options: Options,
) -> Result<(Program, Map), BackendError> {
    let mut maps = index_vec![FunctionMap::default(); module.functions.len()];
    let platform = Platform::Linux(context.target.xlen);
    let program = compile_on(platform, module, context, options, Some(&mut maps))?;
    let map = Map::new(&program, maps);
    Ok((program, map))
}

/// A program that does nothing, with every routine that compiled code may call.
pub fn whole_runtime(target: Target) -> (Program, Map) {
    let main = Routine { name: "main".to_owned(), insts: vec![Inst::Return] };
    let program = Program::new(Platform::Linux(target.xlen), target, vec![main], &IndexVec::new())
        .link(Helper::all(target.xlen).filter(|helper| helper.c_name().is_none()));
    let map = Map::new(&program, index_vec![FunctionMap::default()]);
    (program, map)
}

pub(super) fn compile_on(
    platform: Platform,
    module: &Module,
    context: &mut Context,
    options: Options,
    mut maps: Option<&mut IndexVec<FuncId, FunctionMap>>,
) -> Result<Program, BackendError> {
    if module.xlen != context.target.xlen {
        return Err(BackendError::WrongWidth {
            module: module.xlen.bits(),
            target: context.target.xlen.bits(),
        });
    }
    module
        .find("main")
        .filter(|&main| module.functions[main].params().is_empty())
        .ok_or(BackendError::NoMain)?;
    if module.data.iter().map(|object| data::size(object, module.xlen)).sum::<u64>() >= SIZE_BOUND {
        return Err(BackendError::DataTooLarge);
    }
    let mut conventions = Conventions::standard(module);
    let mut routines: IndexVec<FuncId, Routine> = module
        .functions
        .iter()
        .map(|function| Routine { name: function.name.clone(), insts: Vec::new() })
        .collect();
    let widens = options.optimize && module.xlen == Xlen::X64;
    let residues = widens.then(|| alignment::of_parameters(module));
    // Callees first, so that a caller can keep values in the registers that they leave alone.
    let graph = CallGraph::new(module);
    for group in &graph.groups {
        let meets_outside_code = |&id: &FuncId| {
            let name = &module.functions[id].name;
            name == "main" || Helper::standing_in_for(name, platform).is_some()
        };
        if options.optimize && !group.iter().any(meets_outside_code) {
            context.enter_pass("convention");
            conventions.tailor(module, &graph, group, context);
        }
        for &id in group {
            let parameters = residues.as_ref().map(|residues| &residues[id][..]);
            let (function, mut map) = (&module.functions[id], maps.as_mut().map(|it| &mut it[id]));
            routines[id].insts = match Helper::standing_in_for(&function.name, platform) {
                Some(helper) => vec![Inst::TailCall(Symbol::Helper(helper))],
                None => compile_function(
                    function,
                    parameters,
                    (&conventions, &conventions[id]),
                    platform,
                    options,
                    map.as_deref_mut(),
                    context,
                )?,
            };
            conventions.narrow(id, &routines[id].insts);
            map.into_iter().for_each(|it| it.follow(&conventions[id]));
        }
    }
    context.enter_pass("link");
    Ok(Program::new(platform, context.target, routines.raw, &module.data))
}

fn compile_function(
    function: &Function,
    parameters: Option<&[Residue]>,
    (conventions, own): (&Conventions, &Convention),
    platform: Platform,
    options: Options,
    map: Option<&mut FunctionMap>,
    context: &mut Context,
) -> Result<Vec<Inst>, BackendError> {
    let (optimize, xlen) = (options.optimize, context.target.xlen);
    context.enter_pass("select");
    let prepared = prepare(function, optimize, parameters, context);
    let nest = &prepared.nest;
    let slots = Slots::new(&prepared.function, xlen);
    let mut code = select(
        &prepared,
        &Environment { slots: &slots, conventions, own, platform, optimize },
        context,
    )
    .map_err(|error| BackendError::WrongRule(error.to_string()))?;
    // A function that never returns owes its caller nothing.
    let returns = code.blocks.iter().any(|block| matches!(block.end, End::Leave(..)));

    context.enter_pass("shrink-wrap");
    let parts = (optimize && returns).then(|| Parts::find(&code, &nest.cfg)).flatten();
    let parts = parts.filter(|_| context.spend("delay the prologue"));
    let frameless = parts.as_ref().map_or(Vec::new(), |parts| parts.separate(&mut code));

    context.enter_pass("allocate");
    let frames = parts.as_ref().map_or(f32::from(returns), |parts| parts.frequency(&code));
    let save_cost = 2.0 * frames;
    let saved = Reg::CALLEE_SAVED & !own.clobbers | Reg::RA.mask();
    let request = allocate::Request { nest, frameless, saved, save_cost, optimize };
    let located = allocate::allocate(&mut code, &request, context);
    if options.check_allocation {
        let wrong =
            |problem| BackendError::WrongAllocation { function: function.name.clone(), problem };
        checker::check(&code, &located).map_err(wrong)?;
    }

    context.enter_pass("frame");
    let parts = parts.filter(|parts| parts.have_held(&located, saved));
    let parts = parts.unwrap_or_else(|| Parts::whole(&code));
    let frame = Frame::new(
        slots,
        if returns { changed_registers(&code, &located) & saved } else { 0 },
        located.spills,
        xlen,
    );
    if frame.size > FRAME_LIMIT {
        return Err(BackendError::FrameTooLarge(function.name.clone()));
    }
    let (insts, pieces) = finish_blocks(&code, &located, &frame, &parts);

    context.enter_pass("layout");
    let wanted = map.map(|map| (map, pieces.clone()));
    let (insts, starts) = lay_out(&insts, pieces, optimize, context);
    if let Some((map, pieces)) = wanted {
        let (prepared, located, frame) = (&prepared.function, &located, &frame);
        let (pieces, starts) = (&pieces, &starts);
        *map = FunctionMap::new(&Stages {
            function,
            prepared,
            parameters,
            located,
            frame,
            pieces,
            starts,
        });
    }
    Ok(insts)
}

fn changed_registers(code: &Code, located: &Located) -> u32 {
    let by_calls = code.blocks.iter().flat_map(|block| &block.instrs).map(|instr| match instr {
        Instr::Call(call) => call.clobbers,
        _ => 0,
    });
    let steps = located.blocks.iter().flat_map(|block| block.all_steps());
    steps.map(Step::written).chain(by_calls).fold(0, |all, mask| all | mask)
}

/// One piece for each block, in order, then one for each branch edge that has moves.
fn finish_blocks(
    code: &Code,
    located: &Located,
    frame: &Frame,
    parts: &Parts,
) -> (Vec<Inst>, Vec<Piece>) {
    let mut insts =
        Vec::with_capacity(located.blocks.iter().map(|block| block.steps.len() + 2).sum());
    let (mut pieces, mut edge_pieces) = (Vec::with_capacity(code.blocks.len()), Vec::new());
    let expand = |steps: &[Step], insts: &mut Vec<Inst>| {
        steps.iter().for_each(|&step| frame.expand(step, insts))
    };
    for ((id, block), located) in code.blocks.iter_enumerated().zip(&located.blocks) {
        let target = |nth: usize| {
            (block.end.successors()[nth].block.index(), block.end.successors()[nth].frequency)
        };
        let mut branch_target = |nth: usize| {
            if located.edges[nth].is_empty() {
                return target(nth);
            }
            let first = insts.len();
            expand(&located.edges[nth], &mut insts);
            edge_pieces.push(Piece { insts: first..insts.len(), exit: Exit::Jump(target(nth)) });
            (code.blocks.len() + edge_pieces.len() - 1, target(nth).1)
        };
        let exit = match (&block.end, located.compared) {
            (End::Branch(condition, ..), Some(compared)) => {
                Exit::Branch(*condition, compared, [0, 1].map(&mut branch_target))
            }
            (End::Jump(_), _) => Exit::Jump(target(0)),
            _ => Exit::None,
        };
        let first = insts.len();
        if parts.starts_at(id) {
            frame.prologue(&mut insts);
        }
        expand(&located.steps, &mut insts);
        match block.end {
            End::Jump(_) => expand(&located.edges[0], &mut insts),
            End::Branch(..) => {}
            End::Leave(ref callee, _) => {
                if parts.has_frame(id) {
                    frame.epilogue(&mut insts);
                }
                insts.push(callee.as_ref().map_or(Inst::Return, |it| Inst::TailCall(it.0)));
            }
            End::Trap => insts.push(Inst::Trap),
        }
        pieces.push(Piece { insts: first..insts.len(), exit });
    }
    pieces.append(&mut edge_pieces);
    (insts, pieces)
}
