//! The two functions of a proof, made ready to run: some calls inlined, and the live values and the
//! targets of addresses worked out.

use super::inline::{Treatment, inline};
use super::pointers::Pointers;
use super::{Modules, tail_calls};
use crate::{Side, Stuck};
use fixedbitset::FixedBitSet;
use rxc::ir::{Block, FuncId, Function, Value};

/// The tables of a function with more blocks times values would take too much room.
const MOST_AREA: usize = 1 << 31;

/// How to prepare two functions. Any plan is safe.
pub struct Plan<'a> {
    /// Gets a callee, and the activations that enclose the call, outermost first.
    pub treat: &'a dyn Fn(Side, FuncId, &[FuncId]) -> Treatment,
    /// Whether the new function's loop stands for the old one's recursion.
    pub as_recursion: bool,
    /// Whether the allocations and the output of the bodies themselves are spelled out, and not
    /// taken as calls.
    pub spells_out: bool,
}

pub struct Body {
    function: Function,
    pub(crate) pointers: Pointers,
    /// How often each value is an operand.
    pub(crate) uses: Vec<u32>,
    live: Vec<Vec<Value>>,
}

impl Body {
    /// Its blocks are in reverse postorder.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The values that a block starts with and that may be used, in order.
    pub fn live(&self, block: Block) -> &[Value] {
        &self.live[block.index()]
    }
}

/// If the new body refines the old one, the function that it was made from does too.
pub struct Bodies<'a> {
    pub(crate) modules: &'a Modules<'a>,
    /// The function, in the new module.
    pub(crate) id: FuncId,
    sides: [Body; 2],
    /// Whether runs of the old function have been left out.
    pub(crate) is_cut: bool,
    pub(crate) is_restated: bool,
    pub(crate) spells_out: bool,
}

impl<'a> Bodies<'a> {
    pub fn new(modules: &'a Modules<'a>, name: &str, plan: &Plan) -> Result<Bodies<'a>, Stuck> {
        let unlike =
            |name: &str| Stuck::Unsupported(format!("`{name}` has no like in the old module"));
        let ids = modules.ids(name).ok_or_else(|| unlike(name))?;
        let restated = plan.as_recursion.then(|| tail_calls::as_recursion(modules, ids));
        let restated = restated
            .map(|it| it.ok_or(Stuck::Unsupported("no loop stands for a recursion".into())))
            .transpose()?;
        let [(old, is_cut), (new, _)] = Side::BOTH.map(|side| {
            let (module, id) = (modules.module(side), ids[side as usize]);
            let root = restated.as_ref().map_or(&module.functions[id], |it| &it[side as usize]);
            inline(module, (id, root), &|callee, chain| match (plan.treat)(side, callee, chain) {
                treatment if side == Side::Before => treatment,
                _ if plan.as_recursion && callee == id => Treatment::Keep,
                // An inlined slot never dies, which would hide a use after its function's return.
                _ if modules.effects(side, callee).leaks => Treatment::Keep,
                Treatment::Inline { .. } => Treatment::Inline { renewed: true },
                treatment => treatment,
            })
        });
        let name_of = |id: FuncId| modules.module(Side::After).functions[id].name.as_str();
        if let Some(name) = new.callees().map(name_of).find(|it| modules.ids(it).is_none()) {
            return Err(unlike(name));
        }
        if [&old, &new].iter().any(|it| it.blocks.len() * it.value_count() > MOST_AREA) {
            return Err(Stuck::TooLarge);
        }
        let sides = [(Side::Before, old), (Side::After, new)].map(|(side, function)| Body {
            pointers: Pointers::new(&function, modules.callees(side)),
            uses: function.use_counts().raw,
            live: find_live_values(&function),
            function,
        });
        Ok(Bodies {
            modules,
            id: ids[1],
            sides,
            is_cut,
            is_restated: plan.as_recursion,
            spells_out: plan.spells_out,
        })
    }

    pub fn side(&self, side: Side) -> &Body {
        &self.sides[side as usize]
    }
}

fn find_live_values(function: &Function) -> Vec<Vec<Value>> {
    let none = FixedBitSet::with_capacity(function.value_count());
    let mut live = vec![none.clone(); function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, data) in function.blocks.iter_enumerated().rev() {
            let mut now = none.clone();
            for edge in data.end.edges() {
                let mut onward = live[edge.block.index()].clone();
                function[edge.block].params.iter().for_each(|param| onward.remove(param.index()));
                now.union_with(&onward);
            }
            function
                .each_use(block, |value| now.set(value.index(), !function[value].is_floating()));
            for &inst in &data.insts {
                now.remove(inst.index());
                function.second_result(inst).into_iter().for_each(|it| now.remove(it.index()));
            }
            changed |= now != live[block.index()];
            live[block.index()] = now;
        }
    }
    live.iter().map(|values| values.ones().map(Value::new).collect()).collect()
}
