//! Reads a call in Rx out of the cells of an experiment.
//!
//! Any experiment gives a call that a caller can make: what is missing gets a default, what is out
//! of range is brought into it, and references that overlap as Rx forbids come apart.

use rustc_hash::{FxHashMap, FxHashSet};
use rxc::interp::{Call, Datum, Experiment, Selector, Value};
use rxc::lower::MAX_ARGUMENT_CELLS;
use rxc::tree::{Function, Ty, TyKind, Types};
use std::cmp::Reverse;

/// A type that leads back to itself through references or boxes has no value.
const MOST_DEPTH: u32 = 40;
const MOST_ELEMENTS: u64 = 100_000;

pub(in crate::validate) struct Decoded {
    pub call: Call,
    /// Whether a number was changed or an object was taken twice. Then the lowered function may do
    /// something else on the experiment than the source does on the call.
    pub is_mended: bool,
}

/// `types` are laid out as the experiment is. `room` is for so many values.
pub(in crate::validate) fn decode(
    types: &Types,
    function: &Function,
    experiment: &Experiment,
    room: usize,
) -> Option<Decoded> {
    let objects = experiment.objects.iter().enumerate();
    let cells = objects
        .flat_map(|(nth, it)| it.cells.iter().map(move |cell| ((nth, cell.0.into()), &cell.1)));
    let (args, cells) = (&experiment.args[..], cells.collect());
    let (variables, homes, taken) = Default::default();
    let mut decoder =
        Decoder { types, cells, args, variables, homes, taken, is_mended: false, room };
    let width = |ty| Some(types.layout(ty).cells).filter(|&it| it <= MAX_ARGUMENT_CELLS);
    let (mut end, mut parameters) = (args.len(), Vec::new());
    for (nth, local) in function.locals.iter().take(function.param_count).enumerate().rev() {
        end -= width(local.ty).unwrap_or(1) as usize;
        parameters.push((nth, local.ty, end));
    }
    // A variable must exist before a part of it can be borrowed.
    parameters
        .sort_by_key(|&(nth, ty, _)| (Reverse(types.content(ty).map(|it| decoder.size(it))), nth));
    let mut values = vec![Value::Empty; parameters.len()];
    for (nth, ty, first) in parameters {
        decoder.args = &args[first..];
        let at = if width(ty).is_some() { At::Arguments } else { decoder.owned(At::Arguments) };
        values[nth] = decoder.value(ty, at, MOST_DEPTH)?;
    }
    let call = Call { variables: decoder.variables, args: values };
    Some(Decoded { call, is_mended: decoder.is_mended })
}

/// Where the scalars of a value come from.
#[derive(Clone, Copy)]
enum At {
    Arguments,
    Memory(usize, i64),
    Nowhere,
}

impl At {
    fn plus(self, bytes: impl Into<i64>) -> At {
        if let At::Memory(object, offset) = self {
            At::Memory(object, offset.wrapping_add(bytes.into()))
        } else {
            self
        }
    }
}

struct Decoder<'a> {
    types: &'a Types,
    cells: FxHashMap<(usize, i64), &'a Datum>,
    /// Those that have not been taken yet.
    args: &'a [Datum],
    variables: Vec<(Ty, Value)>,
    /// For each object, the variables that come from it, with their offsets.
    homes: FxHashMap<usize, Vec<(usize, i64)>>,
    /// The objects that a variable, a box or a vector has come from.
    taken: FxHashSet<usize>,
    is_mended: bool,
    room: usize,
}

impl<'a> Decoder<'a> {
    fn size(&self, ty: Ty) -> u32 {
        if self.types.is_laid_out(ty) { self.types.layout(ty).size } else { 0 }
    }

    fn datum(&mut self, at: At) -> Option<&'a Datum> {
        match at {
            At::Arguments => self.args.split_off_first(),
            At::Memory(object, offset) => self.cells.get(&(object, offset)).copied(),
            At::Nowhere => None,
        }
    }

    fn number(&mut self, at: At) -> i64 {
        if let Some(&Datum::Number(_, number)) = self.datum(at) { number } else { 0 }
    }

    fn address(&mut self, at: At) -> At {
        if let Some(&Datum::Address(object, offset)) = self.datum(at) {
            At::Memory(object, offset)
        } else {
            At::Nowhere
        }
    }

    /// The address of something that nothing else may share.
    fn owned(&mut self, at: At) -> At {
        let at = self.address(at);
        self.take(at)
    }

    fn take(&mut self, at: At) -> At {
        self.is_mended |= matches!(at, At::Memory(object, _) if !self.taken.insert(object));
        at
    }

    /// A number, as `mend` brings it into range.
    fn mended(&mut self, at: At, mend: impl FnOnce(i64) -> Option<i64>) -> Option<i64> {
        let number = self.number(at);
        mend(number).inspect(|&it| self.is_mended |= it != number)
    }

    fn value(&mut self, ty: Ty, at: At, depth: u32) -> Option<Value> {
        let (types, depth) = (self.types, depth.checked_sub(1)?);
        self.room = self.room.checked_sub(1)?;
        Some(match types[ty] {
            TyKind::Bool => Value::Scalar(self.mended(at, |it| Some(it & 1))?),
            TyKind::Char => Value::Scalar(
                self.mended(at, |it| Some(char::from_u32(it as u32).map_or(0, |it| it as i64)))?,
            ),
            TyKind::Int(_) => {
                let (integer, number) = (types.integer(ty), self.number(at));
                Value::Scalar(if integer.signed || integer.bits == 64 {
                    number
                } else {
                    (number as u32).into()
                })
            }
            TyKind::Enum(id) => {
                let variants = &types.enums[id].variants;
                let nth = self.mended(at, |it| it.checked_rem_euclid(variants.len() as i64))?;
                Value::Variant(variants[nth as usize].clone())
            }
            TyKind::String | TyKind::Ref(_, Ty::STR) => {
                Value::Text(if let Some(Datum::Text(text)) = self.datum(at) {
                    text.clone()
                } else {
                    Vec::new()
                })
            }
            TyKind::Array(element, length) => self.elements(element, at, length.into(), depth)?,
            TyKind::Vec(element) => {
                let (buffer, word) = (self.owned(at), types.xlen.bytes());
                let length =
                    self.mended(at.plus(word), |it| Some((it as u64).min(MOST_ELEMENTS) as i64))?;
                let _capacity = self.number(at.plus(2 * word));
                self.elements(element, buffer, length as u64, depth)?
            }
            TyKind::Struct(_) => {
                let field = |it: &rxc::tree::Field| {
                    Some((it.name.clone(), self.value(it.ty, at.plus(it.offset), depth)?))
                };
                Value::Fields(types.fields(ty).iter().map(field).collect::<Option<_>>()?)
            }
            TyKind::Box(content) => {
                let at = self.owned(at);
                Value::Address(self.value(content, at, depth)?.into())
            }
            TyKind::Ref(_, target) => {
                let at = self.address(at);
                self.borrow(target, at, depth)?
            }
            TyKind::Unit => Value::Empty,
            _ => return None,
        })
    }

    fn elements(&mut self, ty: Ty, first: At, count: u64, depth: u32) -> Option<Value> {
        let stride = i64::from(self.size(ty));
        let elements = (0..count as i64).map(|nth| self.value(ty, first.plus(nth * stride), depth));
        elements.collect::<Option<_>>().map(Value::Elements)
    }

    fn borrow(&mut self, ty: Ty, at: At, depth: u32) -> Option<Value> {
        let place = if let At::Memory(object, offset) = at { Some((object, offset)) } else { None };
        let known = place.and_then(|(object, offset)| {
            self.homes.get(&object)?.iter().find_map(|&(nth, start)| {
                let distance = u32::try_from(offset.wrapping_sub(start)).ok()?;
                Some(Value::Borrow(nth, self.path(self.variables[nth].0, distance, ty)?))
            })
        });
        known.or_else(|| {
            let at = self.take(at);
            let (value, nth) = (self.value(ty, at, depth)?, self.variables.len());
            self.variables.push((ty, value));
            if let Some((object, offset)) = place {
                self.homes.entry(object).or_default().push((nth, offset));
            }
            Some(Value::Borrow(nth, Vec::new()))
        })
    }

    /// The way to the part of this type that lies at an offset.
    fn path(&self, outer: Ty, offset: u32, inner: Ty) -> Option<Vec<Selector>> {
        let (selector, part, start) = match self.types[outer] {
            _ if offset >= self.size(outer) => return None,
            _ if outer == inner => return (offset == 0).then(Vec::new),
            TyKind::Array(element, _) => {
                let nth = offset / self.size(element);
                (Selector::Element(nth), element, nth * self.size(element))
            }
            _ => {
                let field = self
                    .types
                    .fields(outer)
                    .iter()
                    .rfind(|it| it.offset <= offset && self.size(it.ty) > 0)?;
                (Selector::Field(field.name.clone()), field.ty, field.offset)
            }
        };
        Some([vec![selector], self.path(part, offset - start, inner)?].concat())
    }
}
