//! Runs one IR function on chosen arguments and memory, and reports all that its caller could see.

use super::machine::Machine;
use super::memory::{ObjectId, Scalar};
use super::{Event, Limits, Stop};
use crate::ir::{DataId, Function, Module, Type};

/// A value, described without reference to one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A canonical boolean or integer.
    Number(Type, i64),
    /// An offset into the experiment's object of this index.
    Address(usize, i64),
    /// An offset into constant cells of the module.
    Constant(DataId, i64),
    /// A text with these bytes.
    Text(Vec<u8>),
    /// An address that nothing can be done with: null, dangling, or inside a text.
    Nowhere,
}

impl Datum {
    /// The type of the value.
    pub fn ty(&self) -> Type {
        match self {
            Datum::Number(ty, _) => *ty,
            _ => Type::Ptr,
        }
    }
}

/// A writable object of the caller, aligned to 8.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    /// The size in bytes.
    pub size: u32,
    /// The written cells with their offsets. A later one overwrites an earlier one.
    pub cells: Vec<(u32, Datum)>,
}

/// The state in which a function is called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Experiment {
    /// One for each parameter, of its type.
    pub args: Vec<Datum>,
    /// What the addresses point into.
    pub objects: Vec<Object>,
    /// Standard input.
    pub input: Vec<u8>,
}

/// What a call did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    /// Its input and output, in order.
    pub events: Vec<Event>,
    /// Its results, or why it did not return.
    pub results: Result<Vec<Datum>, Stop>,
    /// The experiment's objects afterwards, with their cells in ascending order.
    pub objects: Vec<Object>,
}

/// Calls `function`, whose callees and data are those of `module`. Both must be well formed.
/// An initial cell that is misaligned or outside its object is left out.
pub fn run_function(
    module: &Module,
    function: &Function,
    experiment: &Experiment,
    limits: Limits,
) -> Observation {
    let (mut caller, args) = Caller::new(module, experiment, limits);
    let results = caller.machine.run(function, &args).map(|results| {
        function.results.iter().zip(results).map(|(&ty, value)| caller.datum(ty, value)).collect()
    });
    let objects = experiment.objects.iter().zip(&caller.objects).map(|(object, address)| {
        let cells = caller.machine.memory.cells(address.object.index());
        let cells = cells.map(|(offset, ty, value)| (offset, caller.datum(ty, value))).collect();
        Object { size: object.size, cells }
    });
    let objects = objects.collect();
    Observation { events: caller.machine.console.events.unwrap_or_default(), results, objects }
}

/// Whether the call is certain never to end: at the limits, it goes round a cycle of states.
pub fn never_ends(
    module: &Module,
    function: &Function,
    experiment: &Experiment,
    limits: Limits,
) -> bool {
    let (mut caller, args) = Caller::new(module, experiment, limits);
    caller.machine.never_ends(function, &args)
}

/// A machine, and the addresses of the experiment's objects in it.
struct Caller<'a> {
    machine: Machine<'a>,
    objects: Vec<Scalar>,
}

impl<'a> Caller<'a> {
    /// With the arguments of the call.
    fn new(module: &'a Module, experiment: &'a Experiment, limits: Limits) -> (Self, Vec<Scalar>) {
        let mut machine = Machine::new(module, &experiment.input, limits);
        machine.console.events = Some(Vec::new());
        let objects = experiment.objects.iter().map(|o| machine.memory.push(o.size, 8)).collect();
        let mut caller = Caller { machine, objects };
        for (index, object) in experiment.objects.iter().enumerate() {
            for (offset, datum) in &object.cells {
                let address = caller.scalar(&Datum::Address(index, i64::from(*offset)));
                let value = caller.scalar(datum);
                caller.machine.memory.fill(address, datum.ty(), value, 1).ok();
            }
        }
        let args = experiment.args.iter().map(|arg| caller.scalar(arg)).collect();
        (caller, args)
    }

    fn scalar(&mut self, datum: &Datum) -> Scalar {
        let machine = &mut self.machine;
        match datum {
            Datum::Number(_, number) => Scalar::number(*number),
            Datum::Address(index, offset) => machine.memory.offset(self.objects[*index], *offset),
            Datum::Constant(data, offset) => machine.memory.offset(machine.data[*data], *offset),
            Datum::Text(text) => machine.texts.add(text),
            Datum::Nowhere => Scalar::start_of(ObjectId::NONE),
        }
    }

    fn datum(&self, ty: Type, value: Scalar) -> Datum {
        let same_object = |start: &Scalar| start.object == value.object;
        if ty != Type::Ptr {
            Datum::Number(ty, value.bits)
        } else if value.object.is_text() {
            self.machine.texts.get(value).map_or(Datum::Nowhere, |text| Datum::Text(text.to_vec()))
        } else if let Some(index) = self.objects.iter().position(same_object) {
            Datum::Address(index, value.bits)
        } else {
            let data = self.machine.data.position(same_object);
            data.map_or(Datum::Nowhere, |data| Datum::Constant(data, value.bits))
        }
    }
}
