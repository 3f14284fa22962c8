use super::*;
use crate::ir::{Module, Type, check, parse};

fn module(items: &str) -> Module {
    let module = parse(&format!("rxir 1 rv64\n{items}")).unwrap();
    check(&module).unwrap();
    module
}

fn run(body: &str, input: &str, limits: Limits) -> Outcome {
    let items = format!(
        "data @text = text \"ab\"
        data @table = size 8 {{0: 1i32, 4: 2i32}}
        fn main() {{
            slot a, size 32, align 8
            slot b, size 32, align 4
            {body}
            return
        }}
        fn leak() -> ptr {{
            slot local, size 1000000, align 4
            store local, 1i32
            return local
        }}
        fn depth(n: i32) -> i32, i32 {{
            done: bool = eq n, 0i32
            branch done, base, step
        base:
            return 0i32, 7i32
        step:
            m: i32 = sub n, 1i32
            d: i32, e: i32 = call depth(m)
            sum: i32 = add d, 1i32
            return sum, e
        }}"
    );
    run_ir(&module(&items), input.as_bytes(), limits)
}

#[test]
fn every_fault_is_noticed() {
    use FaultKind::*;
    for (body, expected) in [
        ("x: i32 = udiv 1i32, 0i32", DivisionByZero),
        ("x: i32 = srem -2147483648i32, -1i32", DivisionOverflow),
        ("p: ptr = element a, -1i64, stride 4, count 8", IndexOutOfRange),
        ("x: i32 = load a", Uninitialized),
        ("store a, 1i64\nx: i32 = load a", Uninitialized),
        ("store a, 1i32\nstore a+3, true\nx: i32 = load a", Uninitialized),
        ("store b, 1i32\ncopy b, a, size 4, align 4\nx: i32 = load b", Uninitialized),
        (
            "fill a, 1i64, count 2\np: ptr = offset a, 8i64
            copy a, p, size 4, align 4\nx: i64 = load a",
            Uninitialized,
        ),
        ("copy a, @table, size 8, align 4 {0: i32}\nx: i32 = load a+4", Uninitialized),
        ("copy b, a, size 4, align 4 {0: i32}", Uninitialized),
        ("p: ptr = call leak()\nx: i32 = load p", Dangling),
        ("store a+32, true", OutOfBounds),
        ("store a-4, 1i32", OutOfBounds),
        ("store null, true", OutOfBounds),
        ("fill a, 0i32, count 9", OutOfBounds),
        ("x: bool = load @text", OutOfBounds),
        ("store a+2, 1i32", Misaligned),
        ("store b, 1i64", Misaligned),
        ("store @table, 1i32", ReadOnly),
        ("p: ptr = offset a, 4i64\ncopy a, p, size 8, align 4", Overlap),
        ("c: bool = same_address a, b", UnrelatedAddresses),
        ("builtin print(a)", NotText),
        ("x: i32 = builtin getInt()", BadInput),
        ("unreachable\nafter:", Unreachable),
    ] {
        let fault = Fault { kind: expected, site: Site::Function("main".to_owned()) };
        assert_eq!(run(body, " x", Limits::default()).stop, Stop::Fault(fault), "{body}");
    }
}

#[test]
fn addresses_and_texts_survive_copies() {
    let body = "store a, @text
        store a+8, @table
        half: ptr = offset a, 16i64
        copy half, a, size 16, align 8
        text: ptr = load half
        table: ptr = load half+8
        two: i32 = load table+4
        read: i32 = builtin getInt()
        rest: ptr = builtin getString()
        joined: ptr = builtin concat(text, rest)
        twice: ptr = builtin concat(joined, joined)
        builtin println(twice)
        builtin print(joined)
        builtin printInt(two)
        builtin exit(read)";
    let outcome = run(body, "\n -1 c\nd", Limits::default());
    assert_eq!((&outcome.output[..], outcome.stop), (&b"ab cab c\nab c2"[..], Stop::Exit(255)));
}

#[test]
fn recursion_goes_deep() {
    let body = "d: i32, e: i32 = call depth(100000i32)\nbuiltin printInt(d)\nbuiltin exit(e)";
    let outcome = run(body, "", Limits::default());
    assert_eq!((&outcome.output[..], outcome.stop), (&b"100000"[..], Stop::Exit(7)));
}

#[test]
fn every_limit_stops_a_run() {
    let limits = Limits { steps: 1000, depth: 10, memory: 100_000, output: 5 };
    for (body, limit) in [
        ("jump again\nagain:\njump again\nafter:", Limit::Steps),
        ("d: i32, e: i32 = call depth(10i32)", Limit::Depth),
        ("p: ptr = call leak()", Limit::Memory),
        ("builtin printInt(123456i32)", Limit::Output),
    ] {
        assert_eq!(run(body, "", limits).stop, Stop::Limit(limit));
    }
}

#[test]
fn an_experiment_reports_events_results_and_memory() {
    let module = module(
        "fn f(p: ptr) -> ptr {
            x: i32 = builtin getInt()
            y: i32 = load p
            builtin printlnInt(y)
            store p-4, x
            return p
        }",
    );
    let number = |number| Datum::Number(Type::I32, number);
    let experiment = Experiment {
        args: vec![Datum::Address(0, 4)],
        objects: vec![Object { size: 8, cells: vec![(4, number(5))] }],
        input: b"9".to_vec(),
    };
    let expected = Observation {
        events: vec![Event::ReadInt(9), Event::Wrote(b"5\n".to_vec())],
        results: Ok(vec![Datum::Address(0, 4)]),
        objects: vec![Object { size: 8, cells: vec![(0, number(9)), (4, number(5))] }],
    };
    let function = module.functions.first().unwrap();
    assert_eq!(run_function(&module, function, &experiment, Limits::default()), expected);
}
