//! Formulas over the IR's operators: the one language that every claim is stated in.
//!
//! Rules, the model of RISC-V and the transfer functions all become graphs, so each encoding and
//! the evaluator are written once. A division that faults has an unspecified value here; a claim
//! says through [`Graph::is_defined`] which divisions may fault and which may not.

use rustc_hash::FxHashMap;
use rxc::ir::facts::{Arithmetic, Number};
use rxc::ir::{Op, Type};
use rxc::rules::Helper;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Index;

/// The position of a node. Operands come before their users.
pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// Any value. The number tells inputs apart.
    Input(usize),
    /// Any value too, as far as a proof goes. The helper only suggests one to try.
    Suggested(Helper, [NodeId; 3]),
    Const(i64),
    /// With the type that `Op::eval` takes. Operands past the arity repeat the first.
    Op(Op, Type, [NodeId; 3]),
}

/// Distinct nodes, each with its type. Operators on constants are folded.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<(Node, Type)>,
    known: FxHashMap<(Node, Type), NodeId>,
}

impl PartialEq for Graph {
    fn eq(&self, other: &Graph) -> bool {
        self.nodes == other.nodes
    }
}

impl Eq for Graph {}

impl Hash for Graph {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.nodes.hash(state);
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id].0
    }
}

#[expect(clippy::len_without_is_empty)]
impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ty(&self, id: NodeId) -> Type {
        self.nodes[id].1
    }

    pub fn is_free(&self, id: NodeId) -> bool {
        matches!(self[id], Node::Input(_) | Node::Suggested(..))
    }

    pub fn as_constant(&self, id: NodeId) -> Option<i64> {
        match self[id] {
            Node::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn operands(&self, id: NodeId) -> &[NodeId] {
        match &self[id] {
            Node::Op(op, _, args) => &args[..op.arity()],
            _ => &[],
        }
    }

    pub fn find(&self, node: Node, ty: Type) -> Option<NodeId> {
        self.known.get(&(node, ty)).copied()
    }

    pub fn add(&mut self, node: Node, ty: Type) -> NodeId {
        *self.known.entry((node, ty)).or_insert_with(|| {
            self.nodes.push((node, ty));
            self.nodes.len() - 1
        })
    }

    pub fn input(&mut self, ty: Type) -> NodeId {
        self.add(Node::Input(self.len()), ty)
    }

    pub fn constant(&mut self, ty: Type, value: i64) -> NodeId {
        self.add(Node::Const(ty.wrap(value)), ty)
    }

    pub fn apply(&mut self, op: Op, ty: Type, args: &[NodeId]) -> NodeId {
        let mut args = std::array::from_fn(|i| args[if i < op.arity() { i } else { 0 }]);
        let result = if op.is_comparison() { Type::Bool } else { ty };
        match (op, args.map(|arg| self.as_constant(arg))) {
            (_, [Some(a), Some(b), Some(c)]) => {
                return self.constant(result, op.eval(ty, [a, b, c]).unwrap_or(0));
            }
            (Op::Select, [Some(condition), ..]) => return args[if condition == 1 { 1 } else { 2 }],
            // A node for the masked count gives the prover something with few values to split on.
            (Op::Shl | Op::Lshr | Op::Ashr, _) => args[1] = self.masked_count(args[1]),
            _ => {}
        }
        self.add(Node::Op(op, ty, args), result)
    }

    fn masked_count(&mut self, count: NodeId) -> NodeId {
        let ty = self.ty(count);
        let mask = self.constant(ty, i64::from(ty.bits()) - 1);
        match self[count] {
            Node::Op(Op::And, _, [_, second, _]) if second == mask => count,
            _ => self.apply(Op::And, ty, &[count, mask]),
        }
    }

    /// The condition under which `op` does not fault on these operands.
    pub fn is_defined(&mut self, op: Op, ty: Type, [a, b]: [NodeId; 2]) -> NodeId {
        if !op.is_division() {
            return self.constant(Type::Bool, 1);
        }
        let mut differs = |operand, value| {
            let value = self.constant(ty, value);
            self.apply(Op::Ne, ty, &[operand, value])
        };
        let nonzero = differs(b, 0);
        if matches!(op, Op::Udiv | Op::Urem) {
            return nonzero;
        }
        let either = [differs(a, ty.min_value()), differs(b, -1)];
        let in_range = self.apply(Op::Or, Type::Bool, &either);
        self.apply(Op::And, Type::Bool, &[nonzero, in_range])
    }

    /// The nodes that the roots depend on, in order.
    pub fn cone(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut needed = vec![false; self.len()];
        roots.into_iter().for_each(|root| needed[root] = true);
        for id in (0..self.len()).rev() {
            if needed[id] {
                self.operands(id).iter().for_each(|&operand| needed[operand] = true);
            }
        }
        (0..self.len()).filter(|&id| needed[id]).collect()
    }

    /// The value of every node. `free` gets each free node and the values before it.
    pub fn evaluate(&self, mut free: impl FnMut(NodeId, &[i64]) -> i64) -> Vec<i64> {
        let mut values = Vec::with_capacity(self.len());
        for (id, &(node, ty)) in self.nodes.iter().enumerate() {
            values.push(match node {
                Node::Const(value) => value,
                Node::Op(op, ty, args) => op.eval(ty, args.map(|arg| values[arg])).unwrap_or(0),
                Node::Input(_) | Node::Suggested(..) => ty.wrap(free(id, &values)),
            });
        }
        values
    }
}

/// Builds a graph out of formulas written in Rust.
#[derive(Default)]
pub struct Builder(pub RefCell<Graph>);

pub type Symbol<'a> = Number<&'a Builder>;

impl Builder {
    pub fn symbol(&self, id: NodeId) -> Symbol<'_> {
        Number::new(self, self.0.borrow().ty(id), id)
    }

    pub fn input(&self, ty: Type) -> Symbol<'_> {
        Number::new(self, ty, self.0.borrow_mut().input(ty))
    }

    pub fn number(&self, ty: Type, value: i64) -> Symbol<'_> {
        Number::new(self, ty, self.constant(ty, value))
    }

    pub fn is_defined<'a>(&'a self, op: Op, a: Symbol, b: Symbol) -> Symbol<'a> {
        Number::new(self, Type::Bool, self.0.borrow_mut().is_defined(op, a.ty, [a.word, b.word]))
    }
}

impl Arithmetic for &Builder {
    type Word = NodeId;

    fn constant(self, ty: Type, value: i64) -> NodeId {
        self.0.borrow_mut().constant(ty, value)
    }

    fn apply(self, op: Op, ty: Type, args: [NodeId; 3]) -> NodeId {
        self.0.borrow_mut().apply(op, ty, &args)
    }
}
