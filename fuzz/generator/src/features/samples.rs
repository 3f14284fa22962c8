//! Small programs that go through the language form by form: valid ones in `valid.txt`, and ones
//! with a mistake in `mistakes.txt`. Random programs meet a rare form late, and inside much else.
//!
//! | Notation | Meaning |
//! |---|---|
//! | `[arrays 2025]` | The programs below are about this feature, need any others, and keep to this edition |
//! | `ITEMS ==> BODY`, or `BODY` | One program. An indented line goes on with the line above |
//! | `∅` as the body | The items are the whole program |
//! | `«a¦b»` | One program for each choice. All the choices of a line go in step |
//! | `«3× v#»` | `v1 v2 v3` |
//! | `⏎` | A line break |
//! | `x`, `put`, `P`, `say`, `bump`, `make` | 7 from the input, `printlnInt`, and the `HELPERS` |

use super::{Feature, Features};
use rxc::Edition;
use rxc::target::Xlen;

const HELPERS: [(&str, &str); 4] = [
    ("say", "fn say(a: i32) -> i32 { put(a); a }"),
    ("bump", "fn bump(r: &mut i32) -> i32 { *r = *r + 1; *r }"),
    ("make", "fn make(b: i32) -> P { P { a: 1, b: b } }"),
    ("P", "struct P { a: i32, b: i32 }"),
];

/// Text that shows a program to need a feature, whatever it is about.
const TRACES: [(Feature, &[&str]); 19] = [
    (Feature::Unsigned, &["u32"]),
    (Feature::PointerSized, &["isize", ": usize"]),
    (Feature::Division, &[" / ", " % ", " /= ", " %= "]),
    (Feature::Shifts, &[" <<", " >>"]),
    (Feature::CompoundAssignment, &["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", " >>="]),
    (Feature::Loops, &["while "]),
    (Feature::Break, &["loop ", "break"]),
    (Feature::Continue, &["continue"]),
    (Feature::Functions, &["fn f", "fn say", "fn bump"]),
    (Feature::Return, &["return"]),
    (Feature::Arrays, &[" [", "(["]),
    (Feature::Structs, &["struct "]),
    (Feature::AggregateResults, &["-> P", "-> ["]),
    (Feature::References, &[": &", "&mut "]),
    (Feature::Methods, &["impl "]),
    (Feature::Constants, &["const "]),
    (Feature::Strings, &["(\""]),
    (Feature::Boxes, &["Box"]),
    (Feature::Vectors, &["Vec"]),
];

/// A small program about one form of the language.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The Rx source.
    pub source: String,
    /// Its standard input, all of which it reads.
    pub input: String,
    /// The feature that it is about, unless every program may have that form.
    pub feature: Option<Feature>,
    /// All the features that it needs.
    pub needs: Features,
}

/// A rule of the language, and programs that break it and no other.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prohibition {
    /// What it forbids, such as "an unknown variable".
    pub mistake: &'static str,
    /// The mistake of the earlier rule that this is a special case of.
    pub within: Option<&'static str>,
    /// The programs.
    pub samples: Vec<Sample>,
}

impl Sample {
    /// The valid programs of an edition, with each feature's [`Feature::probe`] among them.
    pub fn all(edition: Edition) -> Vec<Sample> {
        let probe = |feature: Feature| {
            let probe = feature.probe(edition);
            let mut sample = Sample::new(probe.source, &[feature]);
            sample.input.insert_str(0, probe.input.split('7').next().unwrap_or_default());
            sample
        };
        let is_owed = |sample: &Sample| {
            let ast = rxc::syntax::parse_as(&sample.source, edition);
            edition == Edition::E2025
                || ast.is_ok_and(|ast| rxc::sema::check_portable(&ast, Xlen::X32).is_ok())
        };
        let written =
            read(include_str!("valid.txt"), edition).into_iter().flat_map(|it| it.samples);
        let mut all: Vec<Sample> = written.filter(is_owed).collect();
        all.extend(Features::portable().within(edition).iter().map(probe));
        all.sort_by_key(|sample| sample.feature);
        all
    }

    fn new(source: String, features: &[Feature]) -> Sample {
        let shown = TRACES.iter().filter(|(_, texts)| texts.iter().any(|it| source.contains(it)));
        let needs = features.iter().copied().chain(shown.map(|it| it.0)).collect();
        let reads = source.matches("getInt").chain(source.matches("get_i32")).count();
        let input = ["7\n", "3\n", "5\n"].into_iter().cycle().take(reads).collect();
        Sample { source, input, feature: features.first().copied(), needs }
    }
}

impl Prohibition {
    /// Those of an edition.
    pub fn all(edition: Edition) -> Vec<Prohibition> {
        let mut all = read(include_str!("mistakes.txt"), edition);
        all.retain(|it| !it.samples.is_empty());
        all
    }
}

fn read(text: &'static str, edition: Edition) -> Vec<Prohibition> {
    let rule = |mistake, within| Prohibition { mistake, within, samples: Vec::new() };
    let (mut rules, mut general) = (vec![rule("", None)], None);
    let (mut features, mut applies) = (Vec::new(), true);
    let mut lines = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# ") && *line != "#")
        .peekable();
    while let Some(line) = lines.next() {
        if let Some(words) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            let (editions, names): (Vec<&str>, _) =
                words.split_whitespace().partition(|it| it.starts_with("20"));
            features = names.iter().map(|name| name.parse().expect("a feature")).collect();
            applies = editions.iter().all(|it| *it == edition.to_string())
                && features.iter().all(|it: &Feature| it.is_in(edition));
        } else if let Some(mistake) = line.strip_prefix("= ") {
            general = Some(mistake);
            rules.push(rule(mistake, None));
        } else if let Some(mistake) = line.strip_prefix("== ") {
            rules.push(rule(mistake, general));
        } else {
            let entry =
                [line, lines.next_if(|next| next.starts_with(' ')).unwrap_or_default()].concat();
            let samples =
                expand(&entry).into_iter().map(|it| Sample::new(program(&it, edition), &features));
            rules
                .last_mut()
                .expect("it starts with one")
                .samples
                .extend(samples.filter(|_| applies));
        }
    }
    rules
}

fn expand(entry: &str) -> Vec<String> {
    let parts: Vec<&str> = entry.split(['«', '»']).collect();
    let choices = parts.iter().map(|part| part.split('¦').count()).max().unwrap_or(1);
    let chosen = |part: &str, choice: usize| match part.split_once('×') {
        Some((count, text)) => {
            let numbers = 1..=count.parse().expect("a count");
            numbers.map(|number: u32| text.replace('#', &number.to_string())).collect()
        }
        None => part.split('¦').nth(choice).unwrap_or(part).to_owned(),
    };
    (0..choices).map(|choice| parts.iter().map(|part| chosen(part, choice)).collect()).collect()
}

fn program(entry: &str, edition: Edition) -> String {
    let mentions =
        |text: &str, name| text.split(|c: char| !c.is_alphanumeric()).any(|it| it == name);
    let (items, body) =
        entry.split_once("==>").map_or(("", entry), |it| (it.0.trim(), it.1.trim()));
    let read = if mentions(body, "x") { "    let x: i32 = getInt();\n" } else { "" };
    let mut source = match body {
        "∅" => format!("{items}\n"),
        _ => format!("{items}\nfn main() {{\n{read}    {body}\n    exit(0);\n}}\n"),
    };
    for (name, helper) in HELPERS {
        if mentions(&source, name) {
            source = format!("{helper}\n{}", source.trim_start());
        }
    }
    let source = source.trim_start().replace("put(", "printlnInt(").replace('⏎', "\n   ");
    match edition {
        Edition::E2025 => source,
        Edition::E2026 => super::probes::in_2026(
            &source.replace("struct P ", "#[derive(Clone, Copy)]\nstruct P "),
        ),
    }
}
