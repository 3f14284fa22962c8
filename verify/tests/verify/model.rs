//! Holds the kernel's meaning of the IR against the interpreter, on calls of random functions.

use rxc::interp::{Datum, Experiment, Limits, Stop, run_function};
use rxc::ir::{Call, Callee, Def, FuncId, Function, Module, Terminator, Type};
use rxkernel::random::Random;
use rxverify::Verdict;
use rxverify::validate::{Code, Validator};
use std::time::Duration;

/// The module with a function `probe` that returns the result of a call, or else a number.
fn with_probe(module: &Module, id: FuncId, args: &[Datum], number: Option<i64>) -> Code {
    let (mut module, ty) = (module.clone(), module.functions[id].results[0]);
    let mut probe = Function::new("probe".into(), &[], &[ty]);
    let constant = |arg: &Datum| {
        if let &Datum::Number(ty, it) = arg { probe.constant(ty, it) } else { unreachable!() }
    };
    let call = Call {
        callee: Callee::Function(id),
        args: args.iter().map(constant).collect(),
        second: None,
    };
    let result = match number {
        Some(number) => probe.constant(ty, number),
        None => probe.append(Function::ENTRY, Def::Call(call.into()), ty),
    };
    probe[Function::ENTRY].end = Terminator::Return([result].into_iter().collect());
    module.functions.push(probe);
    Code::from_ir(module).unwrap()
}

#[test]
fn a_call_is_proved_equal_to_what_the_interpreter_returns_and_to_nothing_else() {
    let (validator, mut random, mut proved) =
        (Validator::new(Duration::from_secs(1)), Random(1), 0);
    for index in 0..30 {
        let edition = [rxc::Edition::E2025, rxc::Edition::E2026][index as usize % 2];
        let xlen = edition.default_target().xlen;
        let settings =
            rxgen::Settings { edition, xlen: Some(xlen), size: 900, ..Default::default() };
        let source = rxgen::generate_seeded(5, index, &settings).source;
        let [module] =
            rxc::lower::lower_exactly([&rxc::analyze_as(&source, edition, xlen).unwrap()]);
        for (id, function) in module.functions.iter_enumerated() {
            let types = || function.params().iter().map(|&it| function.ty(it));
            if function.results.len() != 1
                || types().chain([function.results[0]]).any(|it| it == Type::Ptr)
            {
                continue;
            }
            let args: Vec<Datum> =
                types().map(|ty| Datum::Number(ty, ty.wrap(random.below(7) as i64 - 1))).collect();
            let experiment = Experiment { args: args.clone(), ..Default::default() };
            let seen = run_function(&module, function, &experiment, Limits::with_steps(5000));
            let verdict = |old, new| {
                let [old, new] = [old, new].map(|number| with_probe(&module, id, &args, number));
                validator.equivalence(&old, &new, Some("probe")).unwrap().results[0].verdict
            };
            let place = format!("{} of program {index}", function.name);
            match seen.results.as_deref() {
                Ok(&[Datum::Number(_, number)]) if seen.events.is_empty() => {
                    let right = verdict(None, Some(number));
                    assert!(!matches!(right, Verdict::Refuted | Verdict::Vacuous), "{place}");
                    assert_eq!(verdict(None, Some(number ^ 1)), Verdict::Refuted, "{place}");
                    proved += usize::from(right == Verdict::Proved);
                }
                Err(Stop::Fault(_)) if seen.events.is_empty() => {
                    assert_ne!(verdict(Some(0), None), Verdict::Proved, "{place}")
                }
                _ => {}
            }
        }
    }
    assert!(proved >= 10, "{proved}");
}
