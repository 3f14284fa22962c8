//! Relates the types of two programs. Structs, enums, fields and variants correspond by name.

use rustc_hash::{FxHashMap, FxHashSet};
use rxc::tree::{FnId, Program, Ty, TyKind, Types};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// Both programs, with the members of a type in one order wherever they disagree on it.
pub(super) fn arrange(programs: [&Program; 2]) -> [Cow<'_, Program>; 2] {
    let mut orders: FxHashMap<&str, BTreeSet<Vec<&String>>> = FxHashMap::default();
    for Program { types, .. } in programs {
        let fields = types
            .structs
            .iter()
            .map(|it| (&it.name, it.fields.iter().map(|it| &it.name).collect()));
        let variants = types.enums.iter().map(|it| (&it.name, it.variants.iter().collect()));
        fields
            .chain(variants)
            .for_each(|(name, order)| _ = orders.entry(name).or_default().insert(order));
    }
    orders.retain(|_, orders| orders.len() > 1);
    programs.map(|program| {
        let mut program = Cow::Borrowed(program);
        if !orders.is_empty() {
            program.to_mut().sort_members(|name| orders.contains_key(name));
        }
        program
    })
}

/// The first difference between the types that two functions take and give.
pub(super) fn mismatch(programs: [&Program; 2], ids: [FnId; 2]) -> Option<String> {
    let [old, new] = [0, 1].map(|side| &programs[side].functions[ids[side]]);
    if old.param_count != new.param_count {
        return Some(format!("it had {} parameters and has {}", old.param_count, new.param_count));
    }
    let parameters = old.locals.iter().zip(&new.locals).take(old.param_count);
    let mut pending: Vec<(String, [Ty; 2])> =
        parameters.map(|(a, b)| (format!("the parameter `{}`", a.name), [a.ty, b.ty])).collect();
    pending.push(("the result".to_owned(), [old.body.ty, new.body.ty]));
    pending.reverse();
    let (types, mut seen) = (programs.map(|it| &it.types), FxHashSet::default());
    while let Some((place, pair)) = pending.pop() {
        let names = [0, 1].map(|side| types[side].name(pair[side]));
        if names[0] != names[1] {
            return Some(format!("{place} was `{}` and is `{}`", names[0], names[1]));
        }
        let [old, new] = [0, 1].map(|side| innermost(types[side], pair[side]));
        if !seen.insert([old, new]) {
            continue;
        }
        let (name, members) =
            (types[0].name(old), [members(types[0], old), members(types[1], new)]);
        if let Some(member) = members[0].symmetric_difference(&members[1]).next() {
            let side = if members[0].contains(member) { "old" } else { "new" };
            return Some(format!("only the {side} `{name}` has the {} `{}`", member.0, member.1));
        }
        for field in types[0].fields(old) {
            let twin = types[1].fields(new).iter().find(|it| it.name == field.name)?;
            pending.push((format!("the field `{name}.{}`", field.name), [field.ty, twin.ty]));
        }
    }
    None
}

/// What is left without references, arrays, boxes and vectors.
fn innermost(types: &Types, ty: Ty) -> Ty {
    types.content(ty).map_or(ty, |content| innermost(types, content))
}

fn members(types: &Types, ty: Ty) -> BTreeSet<(&'static str, &String)> {
    match types[ty] {
        TyKind::Enum(id) => types.enums[id].variants.iter().map(|it| ("variant", it)).collect(),
        _ => types.fields(ty).iter().map(|it| ("field", &it.name)).collect(),
    }
}
