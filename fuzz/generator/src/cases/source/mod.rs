//! Near misses in Rx: each edit breaks one thing that a transformation could have relied on.
//!
//! An edit puts text of the right type where its variables are in scope. The front end has the last
//! word on the result.

mod splice;
mod survey;

use super::Case;
use crate::choices::Choices;
use crate::numbers;
use rxc::tree::{Program, Ty, TyKind};
use std::ops::Range;
use survey::{Form, Piece, Survey};

const OPERATORS: [&[&str]; 5] = [
    &["<", "<=", ">", ">=", "==", "!="],
    &["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"],
    &["+", "-"],
    &["=", "+=", "-=", "*=", "^=", "/="],
    &["&&", "||", "&", "|"],
];

/// Texts, each with the range that it replaces, in order.
type Changes = Vec<(Range<usize>, String)>;
type Edit = fn(&mut Editor) -> Option<Changes>;

const EDITS: [(u32, Edit); 14] = [
    (14, alias),
    (14, write),
    (6, effect),
    (12, touch_element),
    (10, call),
    (9, renumber),
    (8, reoperate),
    (7, nudge),
    (5, outlive),
    (7, leave),
    (5, guard),
    (6, delete),
    (9, repeat),
    (6, splice::splice),
];

struct Editor<'a, 'b> {
    choose: &'a mut Choices<'b>,
    case: &'a Case,
    program: &'a Program,
    survey: &'a Survey,
    donors: &'a [Case],
}

/// The source of `case` after one edit. It may be invalid, or fault.
pub(super) fn edit(
    choose: &mut Choices,
    case: &Case,
    program: &Program,
    donors: &[Case],
) -> Option<String> {
    let survey = &Survey::of(&case.source, program);
    let mut editor = Editor { choose, case, program, survey, donors };
    let changes = (0..4).find_map(|_| {
        let chosen = editor.choose.weighted(EDITS.iter().map(|it| it.0))?;
        EDITS[chosen].1(&mut editor)
    })?;
    let (mut source, mut done) = (String::new(), 0);
    for (range, text) in changes {
        source += case.source.get(done..range.start)?;
        source += &text;
        done = range.end;
    }
    Some(source + case.source.get(done..)?)
}

/// The source of `case` without some statements. Those that print stay, so that a mistake still shows.
pub(super) fn trim(choose: &mut Choices, case: &Case, program: &Program) -> Option<String> {
    let survey = Survey::of(&case.source, program);
    let runs = survey.gaps.iter().flat_map(|gap| gap.ends.iter().take(4).map(|&end| gap.at..end));
    let can_go = |run: &Range<usize>| {
        let Some(text) = case.source.get(run.clone()) else { return false };
        let declared = text.split("let ").skip(1).filter_map(|it| it.split(':').next());
        let mut names = declared.map(|it| it.trim_start_matches("mut "));
        !text.contains("print") && !names.any(|it| case.source[run.end..].contains(it))
    };
    let runs = Vec::from_iter(runs.filter(can_go));
    let run = &runs[choose.weighted(runs.iter().map(|it| it.len() as u32))?];
    Some([&case.source[..run.start], &case.source[run.end..]].concat())
}

impl<'a> Editor<'a, '_> {
    fn is_int(&self, ty: Ty) -> bool {
        matches!(self.program.types[ty], TyKind::Int(_))
    }

    fn integer_near(&mut self, at: usize) -> Option<&'a Piece> {
        let types = &self.program.types;
        let is_fit = |it: &Piece| {
            matches!(types[it.ty], TyKind::Int(_)) && !matches!(it.form, Form::Literal(_))
        };
        self.survey.near(self.choose, at, is_fit)
    }

    /// Something of type `ty` that can be written at `at`.
    fn value_near(&mut self, at: usize, ty: Ty) -> Option<String> {
        if self.is_int(ty) && self.choose.chance(40) {
            return Some(format!(
                "({} as {})",
                self.integer_near(at)?.text,
                self.program.types.name(ty)
            ));
        }
        match self.program.types[ty] {
            TyKind::Ref(is_mutable, target) if self.choose.chance(50) => {
                let place = self
                    .survey
                    .near(self.choose, at, |it| it.ty == target && it.form == Form::Place)?;
                Some(format!("(&{}{})", if is_mutable { "mut " } else { "" }, place.text))
            }
            _ => Some(format!("({})", self.survey.near(self.choose, at, |it| it.ty == ty)?.text)),
        }
    }

    fn condition_near(&mut self, at: usize) -> Option<String> {
        if self.choose.chance(25) {
            return self.value_near(at, Ty::BOOL);
        }
        let operator = self.choose.pick(OPERATORS[0]);
        Some(format!("({}) {operator} {}", self.integer_near(at)?.text, self.choose.below(5)))
    }

    /// Inserts a statement, which at times runs only under a condition.
    fn insert(&mut self, at: usize, statement: String) -> Option<Changes> {
        let condition = self.choose.chance(25).then(|| self.condition_near(at)).flatten();
        let text = condition
            .map_or(format!("{statement}\n"), |it| format!("if ({it}) {{ {statement} }}\n"));
        Some(vec![(at..at, text)])
    }

    /// One to three statements in a row.
    fn run_of_statements(&mut self) -> Option<Range<usize>> {
        let gap = self.survey.gap(self.choose)?;
        let most = self.choose.pick(&[1, 1, 2, 3]).min(gap.ends.len());
        Some(gap.at..*gap.ends[..most].last()?)
    }
}

/// Puts another expression of its type in the place of one, so that references or indices meet.
fn alias(editor: &mut Editor) -> Option<Changes> {
    let (types, only_memory) = (&editor.program.types, editor.choose.chance(40));
    let is_fit = |it: &Piece| match types[it.ty] {
        TyKind::Unit | TyKind::Never => false,
        TyKind::Int(_) | TyKind::Bool => !only_memory,
        _ => true,
    };
    let old = editor.survey.piece(editor.choose, is_fit)?;
    let new = match old.form {
        Form::Place => {
            let is_other =
                |it: &Piece| it.ty == old.ty && it.form == Form::Place && it.text != old.text;
            format!("({})", editor.survey.near(editor.choose, old.at.start, is_other)?.text)
        }
        _ => editor.value_near(old.at.start, old.ty)?,
    };
    Some(vec![(old.at.clone(), new)])
}

/// Writes a place that the code nearby reads or writes.
fn write(editor: &mut Editor) -> Option<Changes> {
    let at = editor.survey.gap(editor.choose)?.at;
    let place = editor.survey.near(editor.choose, at, |it| it.form == Form::Place)?;
    let statement = match place.ty {
        ty if editor.is_int(ty) && editor.choose.chance(60) => {
            format!(
                "{} {};",
                place.text,
                editor.choose.pick(&["+= 1", "+= 1", "-= 1", "^= 1", "= 0", "= 1"])
            )
        }
        Ty::BOOL if editor.choose.chance(60) => format!("{0} = !{0};", place.text),
        ty => format!("{} = {};", place.text, editor.value_near(at, ty)?),
    };
    editor.insert(at, statement)
}

/// Prints a value, which also keeps it alive.
fn effect(editor: &mut Editor) -> Option<Changes> {
    let at = editor.survey.gap(editor.choose)?.at;
    let statement = format!("printlnInt(({}) as i32);", editor.integer_near(at)?.text);
    editor.insert(at, statement)
}

/// Reads or writes an element of an array that is near, by an integer that is near, such as a counter.
fn touch_element(editor: &mut Editor) -> Option<Changes> {
    let (at, types) = (editor.survey.gap(editor.choose)?.at, &editor.program.types);
    let holds_integers = |it: &Piece| {
        it.form == Form::Place
            && matches!(types[it.ty], TyKind::Array(ty, _) if matches!(types[ty], TyKind::Int(_)))
    };
    let array = editor.survey.near(editor.choose, at, holds_integers)?;
    let is_counter = |it: &Piece| {
        matches!(types[it.ty], TyKind::Int(_))
            && editor.case.source.contains(&format!("while ({} ", it.text))
    };
    let counter =
        editor.survey.near(editor.choose, at, is_counter).filter(|_| editor.choose.chance(85));
    let index = &counter.or_else(|| editor.integer_near(at))?.text;
    let shift = editor.choose.pick(&["", "", "", " + 1usize", " - 1usize"]);
    let (element, ty) =
        (format!("({})[({index}) as usize{shift}]", array.text), types.content(array.ty)?);
    let statement = match editor.choose.below(6) {
        0..=2 => format!(
            "{element} = ({index}) as {0} + {1}{0};",
            types.name(ty),
            editor.choose.below(50)
        ),
        3 => format!("{element} += {};", editor.value_near(at, ty)?),
        _ => {
            let is_fit =
                |it: &Piece| it.form == Form::Place && matches!(types[it.ty], TyKind::Int(_));
            let sum = editor.survey.near(editor.choose, at, is_fit)?;
            format!("{} += {element} as {};", sum.text, types.name(sum.ty))
        }
    };
    Some(vec![(at..at, format!("{statement}\n"))])
}

/// Hides a read, a write or an effect in a new function.
fn call(editor: &mut Editor) -> Option<Changes> {
    let (types, end) = (&editor.program.types, editor.case.source.len());
    let is_fit = |it: &Piece| matches!(types[it.ty], TyKind::Int(_)) && it.form == Form::Place;
    let (at, kind) = (editor.survey.gap(editor.choose)?.at, editor.choose.below(6));
    let place = match kind {
        0..=2 => editor.survey.near(editor.choose, at, is_fit)?,
        _ => editor.survey.piece(editor.choose, is_fit)?,
    };
    let (name, ty, text) = (format!("hidden{end}"), types.name(place.ty), &place.text);
    let (function, change) = match kind {
        0..=2 => (
            format!("(p: &mut {ty}) {{ *p += 1{ty}; }}"),
            (at..at, format!("{name}(&mut {text});\n")),
        ),
        3 => {
            (format!("(p: &{ty}) -> {ty} {{ *p }}"), (place.at.clone(), format!("{name}(&{text})")))
        }
        _ => {
            let effect = editor.choose.pick(&["printlnInt(x as i32);", "getInt();"]);
            (
                format!("(x: {ty}) -> {ty} {{ {effect} x }}"),
                (place.at.clone(), format!("{name}({text})")),
            )
        }
    };
    Some(vec![change, (end..end, format!("\nfn {name}{function}\n"))])
}

/// Moves a number: to its neighbour, to zero, to where a counter wraps, or out of the compiler's sight.
fn renumber(editor: &mut Editor) -> Option<Changes> {
    let types = &editor.program.types;
    let is_number =
        |it: &Piece| matches!((&it.form, types[it.ty]), (Form::Literal(_), TyKind::Int(_)));
    let Piece { at, ty, form: Form::Literal(old), .. } =
        editor.survey.piece(editor.choose, is_number)?
    else {
        return None;
    };
    let integer = types.integer(*ty);
    let new = match editor.choose.below(10) {
        0..=3 => old.wrapping_add(editor.choose.pick(&[-1, 1])),
        4 => 0,
        5 => old
            .wrapping_add(i64::MAX >> (64 - integer.bits))
            .wrapping_sub(editor.choose.below(4).into()),
        6 => numbers::interesting(editor.choose, integer.bits),
        7 => old.wrapping_neg(),
        _ => return Some(vec![(at.clone(), editor.value_near(at.start, *ty)?)]),
    };
    let (spare, name) = (64 - integer.bits, types.name(*ty));
    let text = match integer.signed {
        true => format!("({}{name})", new << spare >> spare),
        false => format!("{}{name}", (new as u64) << spare >> spare),
    };
    Some(vec![(at.clone(), text)])
}

/// Changes an operator to one of its kind.
fn reoperate(editor: &mut Editor) -> Option<Changes> {
    let piece = editor.survey.piece(editor.choose, |it| matches!(it.form, Form::Operator(_)))?;
    let Form::Operator(between) = &piece.form else { return None };
    let old = editor.case.source.get(between.clone())?.trim();
    let kind = editor.choose.rotation(OPERATORS.len()).find(|&it| OPERATORS[it].contains(&old))?;
    Some(vec![(between.clone(), format!(" {} ", editor.choose.pick(OPERATORS[kind])))])
}

/// Makes an integer a little other than it was, or able to fault.
fn nudge(editor: &mut Editor) -> Option<Changes> {
    let types = &editor.program.types;
    let Piece { at, ty, .. } =
        editor.survey.piece(editor.choose, |it| matches!(types[it.ty], TyKind::Int(_)))?;
    let after = match editor.choose.below(8) {
        0..=2 => "+ 1".to_owned(),
        3 | 4 => "- 1".to_owned(),
        5 => format!("as {} as {}", editor.choose.pick(&["i32", "u32"]), types.name(*ty)),
        _ => format!(
            "{} {}",
            editor.choose.pick(&["/", "+", "*"]),
            editor.value_near(at.start, *ty)?
        ),
    };
    Some(vec![(at.start..at.start, "((".to_owned()), (at.end..at.end, format!(") {after})"))])
}

/// Keeps a value of a loop alive after it.
fn outlive(editor: &mut Editor) -> Option<Changes> {
    let gap = editor.survey.gap(editor.choose)?;
    let (Range { start, end }, at) = (gap.in_loop.clone()?, gap.at);
    let name = format!("kept{}", editor.case.source.len());
    Some(vec![
        (start..start, format!("let mut {name}: i32 = 77;\n")),
        (at..at, format!("{name} = ({}) as i32;\n", editor.integer_near(at)?.text)),
        (end..end, format!("\nprintlnInt({name});")),
    ])
}

/// Adds a way out of a loop or a function.
fn leave(editor: &mut Editor) -> Option<Changes> {
    let gap = editor.survey.gap(editor.choose)?;
    let jump = match gap.result {
        _ if gap.in_loop.is_some() && editor.choose.chance(75) => {
            editor.choose.pick(&["break", "break", "continue"]).to_owned()
        }
        Some(Ty::UNIT) => "return".to_owned(),
        result => format!("return {}", editor.value_near(gap.at, result?)?),
    };
    Some(vec![(gap.at..gap.at, format!("if ({}) {{ {jump}; }}\n", editor.condition_near(gap.at)?))])
}

/// Makes statements run only sometimes, or in a loop that may have no trip.
fn guard(editor: &mut Editor) -> Option<Changes> {
    let Range { start, end } = editor.run_of_statements()?;
    let (before, after) = if editor.choose.chance(70) {
        (format!("if ({}) {{\n", editor.condition_near(start)?), "\n}".to_owned())
    } else {
        let (name, bound) =
            (format!("lap{}", editor.case.source.len()), &editor.integer_near(start)?.text);
        let head =
            format!("let mut {name}: i32 = 0;\nwhile ({name} < (({bound}) as i32 & 3)) {{\n");
        (head, format!("\n{name} += 1;\n}}"))
    };
    Some(vec![(start..start, before), (end..end, after)])
}

fn delete(editor: &mut Editor) -> Option<Changes> {
    Some(vec![(editor.run_of_statements()?, String::new())])
}

/// Copies or moves statements, mostly to right after themselves or their neighbour.
fn repeat(editor: &mut Editor) -> Option<Changes> {
    let run = editor.run_of_statements()?;
    let text = format!("\n{}\n", editor.case.source.get(run.clone())?);
    let mut gaps: Vec<usize> = editor.survey.gaps.iter().map(|it| it.at).collect();
    gaps.retain(|at| !run.contains(at));
    gaps.sort_by_key(|&at| std::cmp::Reverse(at.abs_diff(run.end).min(at.abs_diff(run.start))));
    let at = *editor.choose.recent(&gaps[gaps.len().saturating_sub(8)..])?;
    let mut changes = vec![(at..at, text)];
    changes.extend(editor.choose.chance(40).then(|| (run, String::new())));
    changes.sort_by_key(|(range, _)| range.start);
    Some(changes)
}
