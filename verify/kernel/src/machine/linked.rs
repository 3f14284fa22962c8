//! A module beside its executable: the checks of the whole, and the rule of calls.

use super::{Contract, Flaw, Image, runtime};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{Data, FuncId, Initial, Module, Type};
use rxc::riscv::Map;
use std::ptr;

/// An executable that starts at `main` by way of the expected runtime, and has the module's constants.
pub struct Linked<'a> {
    pub(super) module: &'a Module,
    pub(super) image: &'a Image<'a>,
    pub(super) map: &'a Map,
    /// What may be called at each address, and the registers that it may change.
    pub(super) entries: FxHashMap<u64, (Routine, u32)>,
}

#[derive(Clone, Copy)]
pub(super) enum Routine {
    Function(FuncId),
    Runtime(Contract),
}

/// The code of a function refines its IR, if that of its callees does.
pub struct Translation<'a> {
    pub(super) linked: &'a Linked<'a>,
    pub(super) id: FuncId,
    pub(super) callees: Vec<FuncId>,
}

/// Wherever a function of the IR ends without a fault, its code does too, with the same results,
/// input, output and exit status, and with the bytes of every cell that the IR leaves. It keeps `sp`,
/// its caller's private words and the registers that the map says, and returns to `ra`.
#[derive(Clone, Copy)]
pub struct Faithful<'a>(&'a str);

impl<'a> Faithful<'a> {
    pub fn name(self) -> &'a str {
        self.0
    }
}

impl<'a> Linked<'a> {
    pub fn new(module: &'a Module, image: &'a Image<'a>, map: &'a Map) -> Result<Self, Flaw> {
        rxc::ir::check(module)?;
        let main = module.find("main").filter(|&it| module.functions[it].params().is_empty());
        let fits = (map.functions.len(), map.data.len(), image.target.xlen)
            == (module.functions.len(), module.data.len(), module.xlen);
        let main = main.filter(|_| fits).ok_or("it stands for another program")?;
        runtime::check(image, map, map.functions[main].code.start)?;
        let functions = map.functions.iter_enumerated();
        let functions =
            functions.map(|(id, it)| (it.code.start, (Routine::Function(id), it.clobbers)));
        let routines = map.routines.iter().filter_map(|it| {
            let contract = Contract::of(it.name, module.xlen)?;
            Some((it.code.start, (Routine::Runtime(contract), it.clobbers)))
        });
        let linked = Linked { module, image, map, entries: functions.chain(routines).collect() };
        match module.data.iter().zip(&map.data).position(|(data, &at)| !linked.holds(data, at)) {
            Some(nth) => Err(format!("it does not hold the constant @{nth}").into()),
            None => Ok(linked),
        }
    }

    /// A text is three words: the address of its bytes, their number, and that no more may follow.
    fn holds(&self, data: &Data, at: u64) -> bool {
        let (xlen, constants) = (self.module.xlen, self.image.constants);
        let read = |offset: u32, ty: Type| {
            let bytes = constants.get(at.checked_add(offset.into())?, ty.size(xlen) as usize)?;
            Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
        };
        let is_whole = match data {
            Data::Text(text) => {
                let [bytes, length, spare] = [0, 1, 2].map(|it| read(it * xlen.bytes(), Type::Ptr));
                (length, spare) == (Some(text.len() as u64), Some(0))
                    && bytes.and_then(|it| constants.get(it, text.len())) == Some(text)
            }
            Data::Cells { size, cells } => {
                let has = |&(offset, initial): &(u32, Initial)| match initial {
                    Initial::Scalar(ty, number) => read(offset, ty) == Some(ty.unsigned(number)),
                    Initial::Address(id) => read(offset, Type::Ptr) == Some(self.map.data[id]),
                };
                (*size == 0 || constants.get(at, *size as usize).is_some()) && cells.iter().all(has)
            }
        };
        is_whole && at.is_multiple_of(xlen.bytes().into())
    }

    /// The rule of calls, by induction on their depth in the IR: the functions among these that
    /// lean only on each other.
    pub fn conclude(&self, translations: &[&Translation]) -> Vec<Faithful<'a>> {
        let mut founded = translations.to_vec();
        founded.retain(|it| ptr::addr_eq(it.linked, self));
        loop {
            let (mut assumed, count) =
                (FixedBitSet::with_capacity(self.map.functions.len()), founded.len());
            assumed.extend(founded.iter().map(|it| it.id.index()));
            founded.retain(|it| it.callees.iter().all(|callee| assumed[callee.index()]));
            if founded.len() == count {
                return founded
                    .iter()
                    .map(|it| Faithful(&self.module.functions[it.id].name))
                    .collect();
            }
        }
    }
}
