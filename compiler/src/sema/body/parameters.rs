//! Step 4: declares the parameters of each function, as the first locals of its frame.

use super::{Body, Frame};
use crate::sema::Sema;
use crate::sema::symbols::{FnInfo, FnSymbol};
use crate::syntax::ast::{self, Ident, Pattern};
use crate::tree::{Expr, ExprKind, LocalId, Ty};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

impl<'a> Sema<'a> {
    pub(in crate::sema) fn declare_parameters(&mut self) -> IndexVec<FnSymbol, Frame<'a>> {
        let count = self.symbols.functions.len();
        let frame = |symbol: FnSymbol| {
            let FnInfo { syntax, env, .. } = self.symbols.functions[symbol];
            let types = self.symbols.signatures[symbol].params.clone();
            let mut body = Body::new(self, env, Frame::default(), Some(symbol));
            body.parameters(syntax, &types);
            body.frame
        };
        (0..count).map(FnSymbol::new).map(frame).collect()
    }
}

fn bound_name(pattern: &Pattern) -> Option<&Ident> {
    match pattern {
        Pattern::Wildcard => None,
        Pattern::Binding { name, .. } => Some(name),
        Pattern::Reference(_, inner) => bound_name(inner),
    }
}

impl<'a> Body<'_, 'a> {
    fn parameters(&mut self, syntax: &'a ast::Function, types: &[Ty]) {
        if let Some(receiver) = &syntax.receiver {
            self.declare("self", types[0], receiver.mutable && !receiver.by_reference);
        }
        let mut seen = FxHashMap::default();
        let mut destructured: Vec<(&ast::Param, LocalId)> = Vec::new();
        for (param, &ty) in syntax.params.iter().zip(&types[self.frame.locals.len()..]) {
            if let Some(name) = bound_name(&param.pattern)
                && let Some(first) = seen.insert(&name.text, name.span)
            {
                self.sema.report_duplicate(name, first);
            }
            match &param.pattern {
                Pattern::Binding { by_reference: false, mutable, name } => {
                    self.declare_variable(name, ty, *mutable);
                }
                _ => destructured.push((param, self.frame.add("", ty, true))),
            }
        }
        for (param, local) in destructured {
            let (ty, span) = (self.frame.locals[local].ty, param.ty.span);
            let argument = Expr { kind: ExprKind::Local(local), ty, span };
            let stmt = self.bind(&param.pattern, ty, Some(argument), span);
            self.frame.prologue.extend(stmt);
        }
    }
}
