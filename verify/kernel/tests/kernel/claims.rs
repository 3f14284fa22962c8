//! Claims about numbers.

use super::*;
use rxc::ir::{Op, Type};
use rxkernel::formula::{Claim, Graph};

/// `x & 3 < limit`, and the node of `x & 3`.
fn low_bits_are_below(limit: i64) -> (Claim, usize) {
    let mut graph = Graph::default();
    let [x, mask, limit] =
        [graph.input(Type::I32), graph.constant(Type::I32, 3), graph.constant(Type::I32, limit)];
    let low = graph.apply(Op::And, Type::I32, &[x, mask]);
    let conclusion = graph.apply(Op::Ult, Type::I32, &[low, limit]);
    (Claim { graph, assumptions: Vec::new(), conclusion }, low)
}

#[test]
fn an_exam_must_be_passed_on_all_inputs() {
    let (right, wrong) = (low_bits_are_below(4).0, low_bits_are_below(3).0);
    assert!(
        examine(&right, Encoding::BitVectors)
            .is_some_and(|it| it.is_of(&right) && !it.is_of(&wrong))
    );
    assert!(examine(&wrong, Encoding::BitVectors).is_none());
    assert!(examine(&right, Encoding::Narrow(4)).is_none());
    assert!(Exam::new(&right, Encoding::BitVectors).unwrap().finish().is_none());
}

#[test]
fn cases_must_cover_all_values_without_further_assumptions() {
    let by_cases = |limit, values: &[i64], covered: &[i64], assumes_it: bool| {
        let (claim, low) = low_bits_are_below(limit);
        let valid = |claim: Claim| examine(&claim, Encoding::BitVectors).unwrap();
        let cases: Vec<_> = values.iter().map(|&it| (it, valid(claim.case(low, it)))).collect();
        let assumed = Vec::from_iter(assumes_it.then_some(claim.conclusion));
        Valid::by_cases(&claim, low, &valid(claim.cover(&assumed, low, covered)), &cases).is_some()
    };
    assert!(by_cases(4, &[3, 0, 1, 2], &[0, 1, 2, 3], false));
    assert!(!by_cases(3, &[0, 1, 2], &[0, 1, 2, 3], false));
    assert!(!by_cases(3, &[0, 1, 2], &[0, 1, 2], true));
}

#[test]
fn evaluation_must_cover_all_values_and_need_no_other_input() {
    let evaluates = |claim: &Claim, node, count, bounded| {
        let bound = examine(&claim.bound(node, bounded), Encoding::BitVectors).unwrap();
        Valid::by_evaluation(claim, node, count, &bound).is_some()
    };
    let ((right, low), (wrong, few)) = (low_bits_are_below(4), low_bits_are_below(3));
    assert!(evaluates(&right, low, 4, 4));
    assert!(!evaluates(&wrong, few, 4, 4) && !evaluates(&wrong, few, 3, 4));
    let mut loose = right;
    let other = loose.graph.input(Type::I32);
    loose.conclusion = loose.graph.apply(Op::Ule, Type::I32, &[other, low]);
    assert!(!evaluates(&loose, low, 4, 4));
}

#[test]
fn a_valid_claim_may_gain_assumptions_and_nothing_else() {
    let (wrong, _) = low_bits_are_below(3);
    let assuming = Claim { assumptions: vec![wrong.conclusion], ..wrong.clone() };
    let valid = examine(&assuming, Encoding::BitVectors).unwrap();
    let more = Claim { assumptions: vec![wrong.conclusion; 2], ..wrong.clone() };
    assert!(valid.weakened(&more).is_some_and(|it| it.is_of(&more)));
    let other_graph = Claim { graph: low_bits_are_below(2).0.graph, ..assuming.clone() };
    for other in [wrong, other_graph, Claim { conclusion: 0, ..assuming }] {
        assert!(valid.weakened(&other).is_none());
    }
}

#[test]
fn a_valid_claim_answers_only_the_question_that_it_was_posed_for() {
    struct Evasive;
    impl Consultant for Evasive {
        fn consult(&mut self, inquiry: &mut Inquiry, _: Effort) -> Option<Valid> {
            inquiry.pose(&Slice::default(), &[]);
            examine(&low_bits_are_below(4).0, Encoding::BitVectors)
        }
    }
    let texts = ["sdiv x, 2i32", "ashr x, 1i32"]
        .map(|it| format!("fn f(x: i32) -> i32 {{; y: i32 = {it}; return y; }}"));
    assert!(!proves([&texts[0], &texts[1]], &KEEP, |bodies| {
        let mut proof =
            Proof::new(bodies, &Default::default(), None, Box::new(Evasive), Duration::MAX);
        conclude(&mut proof, &mut Whisper::default()).is_some()
    }));
}
