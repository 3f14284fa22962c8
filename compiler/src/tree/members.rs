//! Puts fields and variants in the order of their names, without changing what a program does.
//!
//! Two programs that declare a type in different orders then lay it out alike.

use super::visit::{self, VisitorMut};
use super::{
    ConstId, Constant, EnumId, Expr, ExprKind, Layout, Program, StructId, Ty, TyKind, Types,
};
use index_vec::IndexVec;

impl Program {
    /// Does that for the structs and enums whose names are picked. Types keep their handles.
    pub fn sort_members(&mut self, picks: impl Fn(&str) -> bool) {
        let order = |name: &str, members: Vec<&String>| {
            let mut order: Vec<usize> = (0..members.len()).collect();
            order.sort_by_key(|&it| picks(name).then_some(members[it]));
            order
        };
        let Program { types, constants, functions, .. } = self;
        let fields = types
            .structs
            .iter()
            .map(|it| order(&it.name, it.fields.iter().map(|it| &it.name).collect()));
        let variants = types.enums.iter().map(|it| order(&it.name, it.variants.iter().collect()));
        let mut sorter =
            Sorter { fields: fields.collect(), variants: variants.collect(), types, constants };
        for id in sorter.constants.indices() {
            let (Constant { ty, cells, .. }, mut sorted) = (&sorter.constants[id], Vec::new());
            sorter.collect(*ty, cells, &mut sorted);
            sorter.constants[id].cells = sorted;
        }
        functions.iter_mut().for_each(|function| sorter.expr(&mut function.body));
        sorter.finish();
    }
}

struct Sorter<'a> {
    /// The old position of each member, in the new order.
    fields: IndexVec<StructId, Vec<usize>>,
    variants: IndexVec<EnumId, Vec<usize>>,
    types: &'a mut Types,
    constants: &'a mut IndexVec<ConstId, Constant>,
}

fn moved(order: &[usize], old: usize) -> usize {
    order.iter().position(|&it| it == old).expect("an order has every member")
}

impl Sorter<'_> {
    /// `cells` starts with those of a value of this type.
    fn collect(&self, ty: Ty, cells: &[i64], sorted: &mut Vec<i64>) {
        match self.types[ty] {
            _ if self.types.layout(ty).cells == 0 => {}
            TyKind::Array(element, length) => {
                let elements = cells.chunks(self.types.layout(element).cells as usize);
                elements.take(length as usize).for_each(|it| self.collect(element, it, sorted));
            }
            TyKind::Struct(id) => {
                for field in self.fields[id].iter().map(|&old| &self.types.fields(ty)[old]) {
                    self.collect(field.ty, &cells[field.first_cell as usize..], sorted);
                }
            }
            TyKind::Enum(id) => sorted.push(moved(&self.variants[id], cells[0] as usize) as i64),
            _ => sorted.push(cells[0]),
        }
    }

    /// The cast of a variant looks its old position up in a table.
    fn cast(&mut self, id: EnumId, variant: Expr, to: Ty) -> ExprKind {
        let cells: Vec<i64> = self.variants[id].iter().map(|&old| old as i64).collect();
        let ty = self.types.intern(TyKind::Array(to, cells.len() as u32));
        self.types.layouts[ty] = Some(self.types.layout(to));
        let table = self.constants.push(Constant { name: String::new(), ty, cells });
        let table = Expr { kind: ExprKind::Const(table), ty, span: variant.span };
        ExprKind::Index(table.into(), variant.wrap(Ty::USIZE, ExprKind::Cast).into())
    }

    fn finish(self) {
        let types = self.types;
        for (def, order) in types.structs.iter_mut().zip(&self.fields) {
            def.fields = order.iter().map(|&old| def.fields[old].clone()).collect();
        }
        for (def, order) in types.enums.iter_mut().zip(&self.variants) {
            def.variants = order.iter().map(|&old| def.variants[old].clone()).collect();
        }
        let is_compound = |ty: &Ty| matches!(types[*ty], TyKind::Array(..) | TyKind::Struct(_));
        let stale: Vec<Ty> =
            types.kinds.indices().filter(|&ty| types.is_laid_out(ty)).filter(is_compound).collect();
        stale.iter().for_each(|&ty| types.layouts[ty] = None);
        stale.iter().for_each(|&ty| _ = lay_out(types, ty));
    }
}

fn lay_out(types: &mut Types, ty: Ty) -> Layout {
    let layout = match (types.layouts[ty], types[ty]) {
        (Some(known), _) => known,
        (_, TyKind::Array(element, length)) => {
            let Layout { size, align, cells } = lay_out(types, element);
            Layout { size: size * length, align, cells: cells * length }
        }
        (_, kind) => {
            let TyKind::Struct(id) = kind else { unreachable!("other types keep their layout") };
            let mut whole = Layout { size: 0, align: 1, cells: 0 };
            for nth in 0..types.structs[id].fields.len() {
                let inner = lay_out(types, types.structs[id].fields[nth].ty);
                whole = whole.place(&mut types.structs[id].fields[nth], inner);
            }
            Layout { size: whole.size.next_multiple_of(whole.align), ..whole }
        }
    };
    *types.layouts[ty].insert(layout)
}

impl VisitorMut for Sorter<'_> {
    fn expr(&mut self, node: &mut Expr) {
        visit::expr(self, node);
        match (&mut node.kind, self.types[node.ty]) {
            (ExprKind::Literal(old), TyKind::Enum(id)) => {
                *old = moved(&self.variants[id], *old as usize) as i64
            }
            (ExprKind::Struct(fields), TyKind::Struct(id)) => {
                fields.iter_mut().for_each(|(old, _)| *old = moved(&self.fields[id], *old));
            }
            (ExprKind::Field(base, old), _) => {
                if let TyKind::Struct(id) = self.types[base.ty] {
                    *old = moved(&self.fields[id], *old);
                }
            }
            (ExprKind::Cast(operand), _) => {
                if let TyKind::Enum(id) = self.types[operand.ty]
                    && !self.variants[id].is_sorted()
                {
                    node.kind = self.cast(id, operand.take(), node.ty);
                }
            }
            _ => {}
        }
    }
}
