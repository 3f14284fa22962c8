//! Loops in IR, with their test first or last.

use super::cursor::Cursor;
use super::edits::Cut;
use rxc::ir::{Def, Edge, Op, Terminator, Type, Value};

/// A loop with a counter, and perhaps a pointer that walks and a value that is carried around.
pub(super) fn counted(cut: &mut Cut) -> Option<()> {
    let (ty, word, carried) = (cut.at.int_type(), cut.at.word(), cut.any_type());
    let at = &mut cut.at;
    let small = |at: &mut Cursor, options| {
        if at.choose.chance(30) { at.existing(ty) } else { at.number(ty, options) }
    };
    let mut ends =
        [small(at, &[0, 0, 0, 1]), small(at, &[1, 2, 3, 4, 4, 6, 7, 8, 10, 12, 15, 16, 20])];
    let direction = at.choose.pick(&[1, 1, 1, -1]);
    ends.rotate_left(usize::from(direction < 0));
    let step = at.number(ty, &[direction, direction, direction, direction, 2 * direction]);
    let (bases, invariant) = ([(); 2].map(|()| at.value(Type::Ptr, 1)), at.value(Type::I32, 0));
    let (walks, carries) = (at.choose.chance(35), at.choose.chance(45));
    let mut first = vec![ends[0]];
    first
        .extend(carries.then(|| at.value(carried, 0)).into_iter().chain(walks.then_some(bases[0])));
    let [header, exit] = [(); 2].map(|()| at.function.add_block());
    cut.go_on(Terminator::Jump(Edge::new(header, &first)), header);
    let params: Vec<Value> =
        first.iter().map(|&it| cut.add_param(header, cut.at.function.ty(it))).collect();

    let op =
        cut.at.choose.pick(&[Op::Slt, Op::Slt, Op::Ult, Op::Ult, Op::Ne, Op::Ne, Op::Sle, Op::Ule]);
    let test = |cut: &mut Cut, counter, onward: Edge, next| {
        let args = if direction < 0 { [ends[1], counter] } else { [counter, ends[1]] };
        let goes_on = cut.at.op(op, &args, Type::Bool);
        cut.go_on(Terminator::Branch(goes_on, [onward, Edge::new(exit, &[])]), next);
    };
    let tests_first = cut.at.choose.chance(35);
    if tests_first {
        let body = cut.at.function.add_block();
        test(cut, params[0], Edge::new(body, &[]), body);
    }
    let at = &mut cut.at;
    let known = at.available.len();
    for _ in 0..at.choose.pick(&[0, 1, 1, 1, 1, 2, 2]) {
        if at.choose.chance(55) { sweep(at, params[0], bases, invariant) } else { at.effect() }
    }
    let mut next = Vec::from_iter(carries.then(|| at.value(carried, 2)));
    next.insert(0, at.op(Op::Add, &[params[0], step], ty));
    if walks {
        let stride = at.number(word, &[4, 4, 4, 4, 8, -4, 0]);
        next.push(at.emit(Def::Offset([params[params.len() - 1], stride]), Type::Ptr));
    }
    if tests_first {
        cut.go_on(Terminator::Jump(Edge::new(header, &next)), exit);
        cut.at.available.truncate(known);
    } else {
        let tested = cut.at.choose.pick(&[next[0], next[0], next[0], next[0], params[0]]);
        test(cut, tested, Edge::new(header, &next), exit);
    }
    if cut.at.choose.chance(if carries { 90 } else { 25 }) {
        let last = if tests_first || cut.at.choose.chance(40) { &params } else { &next };
        cut.consume(last[usize::from(carries)]);
    }
    Some(())
}

/// Sets or copies the element that the counter has come to, or one beside it.
fn sweep(at: &mut Cursor, counter: Value, mut bases: [Value; 2], invariant: Value) {
    let word = at.word();
    let index = at.converted(counter, word);
    bases.rotate_left(at.choose.index(2));
    let element = |at: &mut Cursor, base| {
        let ahead = at.choose.chance(20).then(|| at.number(word, &[1, 1, 2, -1]));
        let index = ahead.map_or(index, |ahead| at.op(Op::Add, &[index, ahead], word));
        (at.element(base, index), at.choose.pick(&[0, 0, 0, 0, 0, 4]))
    };
    let (to, offset) = element(at, bases[0]);
    let value = match at.choose.below(8) {
        0 => invariant,
        1 | 2 => at.number(Type::I32, &[0, 0, -1, 1]),
        3 => {
            let ((from, _), count) = (element(at, bases[1]), at.choose.between(1, 2));
            return at.copy(to, from, count);
        }
        _ => {
            let (address, offset) = element(at, bases[1]);
            at.emit(Def::Load { address, offset }, Type::I32)
        }
    };
    at.store(to, offset, value);
}
