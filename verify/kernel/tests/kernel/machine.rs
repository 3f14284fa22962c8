//! The rules for executables, on wrong maps, wrong guides, wrong bytes and wrong annotations.

use super::*;
use rxc::context::Context;
use rxc::ir::{FuncId, Function};
use rxc::riscv::{Home, Map, Options, compile_with_map, whole_runtime};
use rxc::target::{Target, Xlen};
use rxkernel::formula::{Answer, Products};
use rxkernel::machine::{
    Annotation, Cut, Guide, Image, Instruction, Linked, Obligations, Point, simulate,
};
use rxkernel::term::Terms;

/// `g` moves two cells at once, which needs its callers' alignment. `main` keeps `x` in a register that `g` spares.
const PROGRAM: &str = "rxir 1 rv64; data @t = size 4 {0: 7i32}; \
    fn g(p: ptr, q: ptr) {; a: i32 = load p; b: i32 = load p+4; store q, a; store q+4, b; return; }; \
    fn main() {; slot s, size 8, align 4; slot t, size 8, align 4; x: i32 = builtin getInt(); k: i32 = load @t; \
    store s, x; store s+4, k; jump lap(0i32, x); lap(i: i32, sum: i32):; call g(s, t); y: i32 = load t+4; \
    more: i32 = add sum, y; j: i32 = add i, 1i32; c: bool = slt j, x; branch c, lap(j, more), done; \
    done:; builtin printInt(more); return; }";
const G: FuncId = FuncId::from_raw_unchecked(0);
const MAIN: FuncId = FuncId::from_raw_unchecked(1);

/// Offers whatever the IR has computed last, and any address.
#[derive(Default)]
struct Careless(Option<Term>);

impl Guide for Careless {
    fn expect(&mut self, _: &Terms, results: &[Term]) {
        self.0 = results.last().copied();
    }

    fn rename(&mut self, _: &mut Solver, term: Term) -> Term {
        self.0.unwrap_or(term)
    }

    fn rank(&mut self, _: &Terms, _: Term, candidates: &[Term]) -> Vec<usize> {
        (0..=candidates.len()).rev().collect()
    }
}

/// The functions that are proved once the bytes or the map are spoiled.
fn proved(spoil: impl FnOnce(&mut [u8], &mut Map)) -> Vec<String> {
    proved_of(PROGRAM, spoil)
}

fn proved_of(program: &str, spoil: impl FnOnce(&mut [u8], &mut Map)) -> Vec<String> {
    let (module, rules) = (
        rxc::ir::parse(&(program.replace("; ", "\n") + "\n")).unwrap(),
        rxc::rules::RuleSet::builtin(),
    );
    let options = Options { optimize: true, check_allocation: false };
    let (program, mut map) =
        compile_with_map(&module, &mut Context::new(Target::RV64IM, &rules), options).unwrap();
    let mut bytes = program.elf();
    spoil(&mut bytes, &mut map);
    let Ok(image) = Image::new(&bytes, Target::RV64IM) else { return Vec::new() };
    let Ok(linked) = Linked::new(&module, &image, &map) else { return Vec::new() };
    let translations = [G, MAIN].map(|id| {
        simulate(&linked, id, (&mut Careless::default(), Box::new(Frank)), Duration::MAX)
    });
    linked
        .conclude(&Vec::from_iter(translations.iter().flatten()))
        .into_iter()
        .map(|it| it.name().to_owned())
        .collect()
}

fn flip(bytes: &mut [u8], address: u64, bit: usize) {
    bytes[address as usize - 0x1_0000 + bit / 8] ^= 1 << (bit % 8);
}

#[test]
fn no_hint_is_believed() {
    assert_eq!(proved(|_, _| {}), ["g", "main"]);
    let of_main: [fn(&mut Map); 10] = [
        |map| map.functions[MAIN].slots[0].1 = map.functions[MAIN].slots[1].1,
        |map| map.functions[MAIN].slots[0].1 += 2,
        |map| _ = map.functions[MAIN].slots.pop(),
        |map| map.functions[MAIN].frame -= 16,
        |map| map.functions[MAIN].frame = u32::MAX,
        |map| map.functions[MAIN].homes.iter_mut().for_each(|it| it.1 = Home::Register(0)),
        |map| map.functions[MAIN].homes.clear(),
        |map| map.functions[MAIN].starts.iter_mut().for_each(|it| it.1 = Function::ENTRY),
        |map| map.functions[MAIN].clobbers = 0,
        |map| map.functions[G].clobbers = u32::MAX,
    ];
    for (nth, spoil) in of_main.into_iter().enumerate() {
        assert_eq!(proved(|_, map| spoil(map)), ["g"], "{nth}");
    }
    let of_all: [fn(&mut Map); 6] = [
        |map| map.functions[G].clobbers = 0,
        |map| map.functions[G].residues.clear(),
        |map| map.functions[G].residues[0].1 = 4,
        |map| map.data[0] += 8,
        |map| map.routines.iter_mut().for_each(|it| it.clobbers = 0),
        |map| map.routines.swap_remove(0).code.start += 4,
    ];
    for (nth, spoil) in of_all.into_iter().enumerate() {
        assert!(proved(|_, map| spoil(map)).is_empty(), "{nth}");
    }
}

#[test]
fn an_anchor_binds_the_caller_and_the_callee() {
    const RECURSION: &str = "rxir 1 rv64; \
        fn g(k: i32, n: i32) -> i32 {; c: bool = slt n, 1i32; branch c, last, more; last:; return k; \
        more:; m: i32 = sub n, 1i32; r: i32 = call g(k, m); s: i32 = sub k, r; return s; }; \
        fn main() {; x: i32 = builtin getInt(); y: i32 = call g(7i32, x); builtin printInt(y); return; }";
    let anchored = |anchors: &[(usize, usize)]| {
        proved_of(RECURSION, |_, map| {
            assert_eq!(map.functions[G].anchors, [(0, 27)]);
            map.functions[G].anchors = anchors.to_vec();
        })
    };
    assert_eq!(anchored(&[(0, 27)]), ["g", "main"]);
    let wrong: [&[_]; 6] =
        [&[], &[(0, 26)], &[(1, 27)], &[(0, 27), (1, 27)], &[(0, 2)], &[(0, usize::MAX)]];
    for anchors in wrong {
        assert!(anchored(anchors).is_empty(), "{anchors:?}");
    }
    assert!(proved_of(RECURSION, |_, map| map.functions[G].clobbers |= 1 << 27).is_empty());
}

#[test]
fn a_caller_is_not_proved_with_a_wrong_callee_constant_or_runtime() {
    assert!(proved(|bytes, map| flip(bytes, map.functions[G].code.start, 23)).is_empty());
    assert!(proved(|bytes, map| flip(bytes, map.data[0] - 0x1000, 0)).is_empty());
    assert!(proved(|bytes, map| flip(bytes, map.routines[1].code.start, 20)).is_empty());
    // A fourth program header, which names an interpreter.
    let dynamic = |bytes: &mut [u8], _: &mut Map| (bytes[56], bytes[64 + 3 * 56]) = (4, 3);
    assert!(proved(dynamic).is_empty());
    // The entry point, and the permissions of the code.
    assert!([24, 68].into_iter().all(|at| proved(|bytes, _| bytes[at] ^= 4).is_empty()));
}

#[test]
fn each_instruction_of_a_function_matters() {
    let mut code = 0..0;
    proved(|_, map| code = map.functions[G].code.start..map.functions[MAIN].code.end);
    for address in code.step_by(4) {
        let dropped = |bytes: &mut [u8], _: &mut Map| {
            bytes[address as usize - 0x1_0000..][..4].copy_from_slice(&0x13_u32.to_le_bytes())
        };
        assert!(proved(dropped).len() < 2, "{address:#x}");
    }
}

/// For the loop of `mul`, at this address.
struct Product(u64, for<'a> fn(&Point<'a>, &mut Cut<'a>));

impl Annotation for Product {
    fn cut<'a>(&self, address: u64, point: &Point<'a>) -> Option<Cut<'a>> {
        let (Point { entry, now, ghosts, .. }, mut registers) = (*point, point.entry);
        [11, 12, 31].into_iter().for_each(|it| registers[it] = now[it]);
        registers[10] = entry[10] * entry[11] - now[12] * now[11];
        let mut cut =
            Cut { registers, conditions: Vec::new(), rank: (0, now[11]), ghosts: [ghosts; 2] };
        self.1(point, &mut cut);
        (address == self.0).then_some(cut)
    }
}

#[test]
fn a_routine_needs_an_invariant_that_holds_and_a_rank_that_falls() {
    let target = Target::base(Xlen::X32);
    let (program, map) = whole_runtime(target);
    let (bytes, named) =
        (program.elf(), |name| map.routines.iter().find(|it| it.name == name).unwrap());
    let (image, mul) = (Image::new(&bytes, target).unwrap(), named("mul"));
    let Some(Instruction::Branch { to: head, .. }) = image.instruction(mul.code.end - 8) else {
        panic!()
    };
    let valid = |claim| {
        [Products::FewLemmas, Products::ManyLemmas]
            .map(Encoding::Integers)
            .into_iter()
            .chain([Encoding::BitVectors])
            .find_map(|encoding| {
                let mut exam = Exam::new(claim, encoding)?;
                while let Some(Answer::Unsatisfiable) = exam.ask(Duration::from_secs(20)) {}
                exam.finish()
            })
    };
    let right = Obligations::new(&image, &map, mul, &Product(head, |_, _| {})).unwrap();
    let proofs = Vec::from_iter(right.claims().iter().map(|it| valid(&it.1).unwrap()));
    assert!(right.finish(&proofs, &[]).is_some() && right.finish(&proofs[1..], &[]).is_none());
    let mistakes: [for<'a> fn(&Point<'a>, &mut Cut<'a>); 4] = [
        |point, cut| cut.conditions.push(point.is_written),
        |point, cut| cut.rank.1 = point.now[12],
        |point, cut| cut.registers[10] = point.entry[10] * point.entry[11],
        |point, cut| cut.registers[10] = point.now[10],
    ];
    let mut random = rxkernel::random::Random(0);
    for (nth, mistake) in mistakes.into_iter().enumerate() {
        let wrong = Obligations::new(&image, &map, mul, &Product(head, mistake)).unwrap();
        let claims = wrong.claims().iter().cycle().take(2000);
        assert!(
            claims.into_iter().any(|it| it.1.broken_by(|_, _| random.below(3) as i64).is_some()),
            "{nth}"
        );
        assert!(wrong.finish(&proofs, &[]).is_none(), "{nth}");
    }
    let uncut = Product(0, |_, _| {});
    assert!(Obligations::new(&image, &map, mul, &uncut).is_none());
    let caller = Obligations::new(&image, &map, named("urem"), &uncut).unwrap();
    let proofs = Vec::from_iter(caller.claims().iter().map(|it| valid(&it.1).unwrap()));
    assert!(caller.finish(&proofs, &[]).is_none());
}
