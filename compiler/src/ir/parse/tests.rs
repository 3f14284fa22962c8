use crate::ir::{check, parse};

const EVERYTHING: &str = r#"rxir 1 rv64

data @0 = text "a \"b\"; // \xc3\xa9\n"
data @1 = size 16 {0: -5i32, 4: true, 8: @0}

fn main() {
    slot s0, size 16, align 8
    copy s0, @1, size 16, align 8 {0: i32, 8: ptr}
    v0: ptr = load s0+8
    builtin print(v0)
    v1: i32, v2: bool = call pair.1(s0, 3i64)
    branch v2, b1(v1), b2
b1(v3: i32):
    builtin exit(v3)
    unreachable
b2:
    return
}

fn pair.1(v0: ptr, v1: i64) -> i32, bool {
    v2: ptr = element v0, v1, stride 4, count 4
    v3: ptr = offset v2, -4i64
    fill v0, 7i32, count 4
    store v2-4, 1i32
    copy v0, v0, size 4, align 4
    v4: bool = same_address v2, v3
    v5: ptr = select v4, null, v3
    v6: i32 = trunc v1
    jump b1
b1:
    return v6, v4
}
"#;

#[test]
fn every_construct_round_trips() {
    let module = parse(EVERYTHING).unwrap();
    check(&module).unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let saved = EVERYTHING.trim_end().replace('\n', " ; é\r\n").replace("    ", "\t");
    assert_eq!(parse(&format!("\u{feff}{saved}")).unwrap().to_string(), EVERYTHING);
}

#[test]
fn names_are_free_and_may_come_before_their_definition() {
    let text = "rxir 1 rv32
        fn f(load: i32) -> i32 { // any name will do
            jump slot
        done:
            return jump
        slot:
            jump: i32 = and load, 0xffffffffi32
            jump done
        }";
    let printed = parse(text).unwrap().to_string();
    assert!(
        printed.contains("b1:\n    return v1\nb2:\n    v1: i32 = and v0, -1i32\n"),
        "{printed}"
    );
}

#[test]
fn an_error_points_at_its_cause() {
    let error = parse("rxir 1 rv64\nfn f() {\n  x: i32 = add 1i32, y\n  return\n}").unwrap_err();
    let expected = "line 3, column 22: expected a value that this function defines, found `y`
  |   x: i32 = add 1i32, y
  |                      ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn mistakes_are_named() {
    for (right, wrong, message) in [
        ("rxir 1", "rxir 2", "format version 1"),
        ("rxir 1 rv64", "", "a header"),
        ("7i32", "7", "fits its suffix"),
        ("7i32", "4294967296i32", "fits its suffix"),
        ("v6: i32 =", "v5: i32 =", "defined twice"),
        ("v6: i32 =", "v6 =", "`:` and a type"),
        ("v6: i32 =", "v6: i32, v7: i32 =", "only a call"),
        ("trunc v1", "trunc v1, v1", "takes 1"),
        ("jump b1\n", "", "`jump`"),
        ("jump b1", "jump b9", "a label"),
        ("\\xc3", "\\q", "unknown escape"),
        ("fn pair.1", "fn main", "same name"),
    ] {
        let error = parse(&EVERYTHING.replace(right, wrong)).unwrap_err();
        assert!(error.message.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    for at in 0..EVERYTHING.len() {
        let (head, tail) = (&EVERYTHING[..at], &EVERYTHING[at + 1..]);
        let patched = ["", "é", "\n", "0", ",", "\""].map(|patch| format!("{head}{patch}{tail}"));
        for text in patched.iter().map(String::as_str).chain([head]) {
            if let Ok(module) = parse(text)
                && check(&module).is_ok()
            {
                let printed = module.to_string();
                assert_eq!(parse(&printed).unwrap().to_string(), printed);
            }
        }
    }
}
