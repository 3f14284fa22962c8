//! SSA construction (Cytron et al.): turns variables with many definitions into block parameters.
//!
//! A caller asks `Construction::place` to give each variable its parameters, then `rename` walks the
//! dominator tree and lets the caller read and write the variables as each block does.

use crate::ir::{Block, Cfg, Def, EdgeId, Function, Type, Value};
use index_vec::IndexVec;
use smallvec::SmallVec;

/// The variables of one function on their way into SSA form.
pub struct Construction<'a> {
    cfg: &'a Cfg,
    frontiers: IndexVec<Block, SmallVec<[Block; 2]>>,
    /// The variables that each block gets a parameter for.
    merges: IndexVec<Block, SmallVec<[u32; 4]>>,
    types: Vec<Type>,
    /// How many arguments the edges will get for all those.
    pub arguments: usize,
}

/// The value that each variable has at one point.
pub struct Reaching {
    types: Vec<Type>,
    current: Vec<Option<Value>>,
    overwritten: Vec<(u32, Option<Value>)>,
}

impl<'a> Construction<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg) -> Construction<'a> {
        let mut frontiers = function.block_table(SmallVec::<[Block; 2]>::new());
        for join in function.blocks.indices().filter(|&block| cfg.preds(block).len() > 1) {
            for edge in cfg.preds(join) {
                let mut runner = edge.from;
                while runner != cfg.idom(join) && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = cfg.idom(runner);
                }
            }
        }
        let merges = function.block_table(SmallVec::new());
        Construction { cfg, frontiers, merges, types: Vec::new(), arguments: 0 }
    }

    /// Declares the next variable. `may_be_live` keeps it from joins where nothing can read it.
    pub fn place(
        &mut self,
        ty: Type,
        mut definitions: Vec<Block>,
        may_be_live: impl Fn(Block) -> bool,
    ) -> u32 {
        let variable = self.types.len() as u32;
        self.types.push(ty);
        while let Some(block) = definitions.pop() {
            for &join in &self.frontiers[block] {
                if self.merges[join].last() != Some(&variable) && may_be_live(join) {
                    self.merges[join].push(variable);
                    self.arguments += self.cfg.preds(join).len();
                    definitions.push(join);
                }
            }
        }
        variable
    }

    /// Adds the parameters and their arguments, and has `rewrite` do the body of each block.
    pub fn rename(
        self,
        function: &mut Function,
        mut rewrite: impl FnMut(&mut Function, Block, &mut Reaching),
    ) {
        let current = vec![None; self.types.len()];
        let mut reaching = Reaching { types: self.types, current, overwritten: Vec::new() };
        let mut scopes: Vec<(Block, usize)> = Vec::new();
        for &block in self.cfg.preorder() {
            while let Some((_, mark)) = scopes.pop_if(|(open, _)| !self.cfg.dominates(*open, block))
            {
                for (variable, value) in reaching.overwritten.drain(mark..).rev() {
                    reaching.current[variable as usize] = value;
                }
            }
            scopes.push((block, reaching.overwritten.len()));
            for &variable in &self.merges[block] {
                let param = function.add_param(block, reaching.types[variable as usize]);
                reaching.write(variable, param);
            }
            rewrite(function, block, &mut reaching);
            for edge in function.edges_from(block) {
                for &variable in &self.merges[function[edge].block] {
                    let value = reaching.read(function, variable);
                    function[edge].args.push(value);
                }
            }
        }
    }
}

impl Reaching {
    /// Reading a variable that was never written would fault, so any value will do for it.
    pub fn read(&self, function: &mut Function, variable: u32) -> Value {
        let variable = variable as usize;
        self.current[variable].unwrap_or_else(|| function.constant(self.types[variable], 0))
    }

    pub fn write(&mut self, variable: u32, value: Value) {
        let old = self.current[variable as usize].replace(value);
        self.overwritten.push((variable, old));
    }
}

/// The one value that the nth parameter of a block receives, apart from itself.
pub fn sole_argument(function: &Function, incoming: &[EdgeId], nth: usize) -> Option<Value> {
    let param = function[function[*incoming.first()?].block].params[nth];
    if function[param] != Def::Param {
        return None;
    }
    let arguments = incoming.iter().map(|&edge| function.resolve(function[edge].args[nth]));
    let mut others = arguments.filter(|&argument| argument != param);
    let first = others.next()?;
    others.all(|argument| argument == first).then_some(first)
}
