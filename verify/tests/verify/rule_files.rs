//! Mistakes in rule files, their limits, and the ways that editors save them.

use crate::check_rules;
use rxc::rules::{MAX_FILE_BYTES, RuleSet};

fn error(text: &str) -> String {
    RuleSet::empty().add_file("mine.rules", text).expect_err(text).to_string()
}

#[test]
fn a_mistake_has_a_caret_and_a_hint() {
    let expected = "\
error: unknown operator `mull`
 --> règles.rules:2:9
  |
2 | rule r: mull(x, 1) => x
  |         ^^^^
  |
  = help: did you mean `mul`?
";
    let run = check_rules("\nrule r: mull(x, 1) => x\n", &[]);
    assert_eq!((run.status, &run.stderr[..]), (2, expected));
}

#[test]
fn each_kind_of_mistake_is_named() {
    let cases = [
        ("rule r: add(x) => x", "takes 2, not 1"),
        ("rule r: add(x, 0) => y", "`y` is not bound"),
        ("rule r: add(x, 0) -> x", "the arrow of a rule is `=>`"),
        ("rule r: x + 0 => x", "operators are written as calls"),
        ("rule r: add(x, 0 => x", "every `(` needs its `)`"),
        ("rule r: add(x, 0) =>", "found the end of the file"),
        ("rule r: eq(x, x) => 1", "expected a boolean"),
        ("rule r: add(x, C) => x if C", "expected a boolean"),
        ("rule r for i16: add(x, 0) => x", "`i16` cannot stand here"),
        ("rule r for i32: add(x, 0x100000000) => x", "does not fit in 32 bits"),
        ("rule r: add(x, 0x1G) => x", "is not a number"),
        ("rule r: add(x, 0) => x\nrule r: sub(x, 0) => x", "line 1 has a rule named `r`"),
        ("rule r: add(x, é) => x", "unexpected character 'é'"),
        ("emit r: add(x, y) => add(y, x)", "operators compute only constants"),
        ("emit r: add(x, y) => rv.addi(x, y)", "expected a constant"),
    ];
    for (text, expected) in cases {
        let message = error(text);
        let is_whole = [expected, "^", "= help: "].iter().all(|part| message.contains(part));
        assert!(is_whole, "{message}");
    }
}

#[test]
fn a_rule_past_a_limit_is_refused() {
    let nested = |depth| format!("rule r: {}x{} => x", "neg(".repeat(depth), ")".repeat(depth));
    assert!(error(&nested(100_000)).contains("terms nest at most 64 deep"));
    assert!(error(&nested(60)).contains("a left side has at most"));
    let doubling = (1..60).map(|n| format!("def d{n}(x) = d{0}(d{0}(x))\n", n - 1));
    let doubling: String = doubling.collect();
    let text = format!("def d0(x) = add(x, x)\n{doubling}rule r: neg(x) => d59(x)");
    assert!(error(&text).contains("at most 1024 terms"));
    let run = check_rules(" ".repeat(MAX_FILE_BYTES + 1), &[]);
    assert!(run.status == 2 && run.stderr.contains("larger than the limit"), "{}", run.stderr);
}

#[test]
fn no_prefix_of_a_file_crashes_the_parser() {
    let text =
        "def f(a) = neg(a) # é\nlate rule r for i32, !m: add(x, C) with D = f(C) => sub(x, D)";
    let prefixes = text.char_indices().map(|(end, _)| &text[..end]);
    let errors = prefixes.filter_map(|prefix| RuleSet::empty().add_file("f", prefix).err());
    assert!(errors.inspect(|error| assert!(error.to_string().contains("help"))).count() > 50);
}

#[test]
fn files_from_windows_editors_give_the_same_result() {
    let clean = "# Déjà vu\nrule good: add(x, 0) => x\nrule bad: add(x, 1)\n\t=> x\n";
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    let [clean_run, saved_run] = [clean, &saved].map(|text| check_rules(text, &[]));
    assert_eq!((saved_run.status, saved_run.stdout), (1, clean_run.stdout));
    let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let run = check_rules(wide, &[]);
    assert!(run.status == 2 && run.stderr.contains("UTF-16"), "{}", run.stderr);
}

#[test]
fn every_built_in_rule_prints_as_text_that_parses_back() {
    for rule in RuleSet::builtin().iter() {
        let mut set = RuleSet::empty();
        set.add_file("printed", &rule.to_string()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(set.iter().next().unwrap().to_string(), rule.to_string());
    }
}
