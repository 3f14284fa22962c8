//! Many small programs in each compilation, for a compiler whose bugs are rare.

use super::{Hunt, State, Suspect};
use crate::check::{Tally, count_tokens};
use crate::reduce::fewest_flags;
use crate::subjects::LITERAL;
use crate::trial::{Engine, Expect, Failure, Kind, Remark, Trial, Verdict};
use anyhow::Result;
use fastrand::Rng;
use rxgen::{Case, Cases, Feature, Features, Kept, Language, Member, Settings, Signal};

/// At most this share of a batch are near misses of programs on which the subject has remarked.
const GUIDED_PERCENT: u32 = 30;
/// One batch in this many is valid Rust as it stands, and is not rendered for a compiler of Rust.
const LITERAL_PERIOD: u32 = 4;
/// How many programs to draw for each place, before the batch stays short.
const DRAWS: u32 = 20;

struct Entry {
    case: Case,
    parent: Option<Kept<Case>>,
}

impl Hunt<'_, '_> {
    pub(super) fn search_batch(&self, position: u64) -> Result<()> {
        let recipe = self.state().runner.recipe(position);
        let random = &mut Rng::with_seed(recipe.plan.seed ^ recipe.index.rotate_left(32)).fork();
        let subject = random.choice(Vec::from_iter(self.subject.all())).unwrap_or(self.subject);
        let flags = subject.optimizer.draw(random).map(|it| self.state().steer(it, random));
        let is_literal =
            subject.language() == Some(Language::Rust) && random.u32(..LITERAL_PERIOD) == 0;
        let (entries, members) =
            self.draw_batch(subject.optimizer.batch.into(), is_literal, random);
        let model = Trial {
            edition: self.plan.edition,
            flags,
            choices: is_literal.then(|| vec![LITERAL.to_owned()]),
            engines: vec![Engine::Subject],
            ..Trial::new(String::new(), Expect::Runs { output: None, exit: Some(0) }, self.target())
        };
        let (trial, checked) = self.ask(&joined(&members, &model))?;
        self.state().runner.summary.position += 1;
        let failure = match checked.verdict {
            Verdict::Failed(failure) => failure,
            Verdict::Unfit(reason) => anyhow::bail!("a batch is no fit program: {reason}"),
            Verdict::Passed => {
                self.count(&members);
                self.state().take_feedback(entries, &members, &checked.remarks);
                return Ok(());
            }
        };
        let mut suspect =
            Suspect { trial, failure, forms: None, origin: Some(recipe), sightings: 1 };
        if self.recognise(&mut self.state(), &mut suspect) {
            self.count(&members[..1]);
            return Ok(());
        }
        match self.unless_interrupted(self.are_flags_refused(&suspect))? {
            Some(true) => Ok(()),
            _ => self.isolate(&members, suspect),
        }
    }

    fn draw_batch(
        &self,
        size: u32,
        is_literal: bool,
        random: &mut Rng,
    ) -> (Vec<Entry>, Vec<Member>) {
        let (plan, target) = (&self.plan, self.target());
        let settings = &Settings {
            edition: plan.edition,
            features: plan.features.without(Feature::ExitCode).without(Feature::StringInput),
            xlen: Some(target.xlen),
            size: if is_literal { plan.size.min(300) } else { plan.size },
            rule_shapes: self.settings.rule_shapes.clone().filter(|_| plan.rule_shapes),
        };
        let (cases, first) =
            (Cases { settings, seeds: &[], with_ir: false }, random.u32(1000..9000));
        let draw = |number: u32| {
            let (seed, is_guided) = (random.u64(..), random.u32(..100) < GUIDED_PERCENT);
            let parent = is_guided.then(|| self.state().guide.parent(seed).cloned()).flatten();
            let case = match &parent {
                // Only the builder keeps to a size, to some features, or to Rust's rules.
                _ if is_literal || !plan.allows_all_of(Features::portable()) => {
                    let rxgen::Program { source, edition, input, .. } =
                        rxgen::generate_seeded(seed, 0, settings);
                    Case { source, edition, target, inputs: vec![input] }
                }
                Some(parent) => cases.near_miss(&parent.program, seed)?,
                None => cases.draw_for_optimizer(seed, target),
            };
            Member::new(&case, first + number).map(|member| (Entry { case, parent }, member))
        };
        (0..DRAWS * size).filter_map(draw).take(size as usize).unzip()
    }

    fn count(&self, members: &[Member]) {
        let tokens = count_tokens(&Member::join(members, self.plan.edition).0);
        let tally = Tally { programs: members.len() as u64, tokens, ..Tally::default() };
        self.state().runner.summary.tally.add(tally);
    }

    /// Whether a trial fails as `like` does.
    pub(super) fn fails_like(&self, trial: &Trial, like: &Failure) -> Result<bool> {
        Ok(self
            .pool
            .check(&self.hasty(trial))?
            .verdict
            .into_failure()
            .is_some_and(|it| it.resembles(like)))
    }

    /// Flags that this version lacks, or that do not go together, are left out from now on.
    fn are_flags_refused(&self, Suspect { trial, failure, .. }: &Suspect) -> Result<bool> {
        let trivial = joined(&[], trial);
        let fails = |it: &Trial| self.fails_like(it, failure);
        if failure.kind() != Kind::RejectsValid || !fails(&trivial)? {
            return Ok(false);
        }
        let fewest = fewest_flags(&self.subject.asked_by(trial).optimizer, &trivial, fails)?;
        let flags = fewest.flags.unwrap_or_default();
        let Some(flags @ [_, ..]) = flags.get(1..) else { return Ok(false) };
        let reason = format!(
            "a trivial program fails: {}\n{}",
            failure.symptom.gist(""),
            failure.symptom.detail
        );
        self.state().runner.summary.unsupported.insert(flags.join(", "), reason);
        Ok(true)
    }

    /// Halves a batch for as long as a half fails alone, and leaves what remains to be examined. Once the
    /// first half has the batch's failure, the second is not tried.
    fn isolate(&self, members: &[Member], suspect: Suspect) -> Result<()> {
        let (first, second) = members.split_at(members.len() / 2);
        let mut passed = Vec::new();
        for half in [first, second].into_iter().filter(|_| members.len() > 1) {
            let trial = joined(half, &suspect.trial);
            let Some(checked) = self.unless_interrupted(self.pool.check(&self.hasty(&trial)))?
            else {
                break;
            };
            let Some(failure) = checked.verdict.into_failure() else {
                passed.push(half);
                continue;
            };
            // Whether wrong code prints, dies or hangs depends on its neighbours.
            let is_same = failure.resembles(&suspect.failure)
                || failure.kind().is_at_run_time() && suspect.failure.kind().is_at_run_time();
            self.isolate(
                half,
                Suspect {
                    trial,
                    failure,
                    forms: None,
                    origin: suspect.origin.clone(),
                    sightings: 1,
                },
            )?;
            if is_same {
                passed.into_iter().for_each(|it| self.count(it));
                return Ok(());
            }
        }
        self.count(members.get(..1).unwrap_or_default());
        self.state().add_suspect(suspect);
        Ok(())
    }
}

fn joined(members: &[Member], model: &Trial) -> Trial {
    let (source, input) = Member::join(members, model.edition);
    Trial { source, input, ..model.clone() }
}

impl State<'_, '_> {
    /// Leaves out what is refused, and more and more often a flag that a known bug needs.
    fn steer(&self, mut flags: Vec<String>, random: &mut Rng) -> Vec<String> {
        let summary = &self.runner.summary;
        let refused =
            summary.unsupported.keys().map(|it| it.split(", ").map(String::from).collect());
        let worn = summary.findings.iter().filter(|it| random.u64(..it.count.pow(2).max(1)) > 0);
        let shunned: Vec<Vec<String>> = refused
            .chain(worn.map(|it| it.marks.flags.iter().skip(1).cloned().collect()))
            .collect();
        for set in shunned {
            if let Some(one) =
                random.choice(&set).filter(|_| set.iter().all(|it| flags.contains(it)))
            {
                flags.retain(|it| it != one);
            }
        }
        flags
    }

    fn take_feedback(&mut self, entries: Vec<Entry>, members: &[Member], remarks: &[Remark]) {
        for (Entry { case, parent }, member) in entries.into_iter().zip(members) {
            let name = format!("{}_f", member.suffix);
            let own = remarks.iter().filter(|it| it.header.contains(&name)).map(|it| &*it.words);
            let size = case.source.len();
            self.guide.offer(case, size, parent.as_ref(), Signal::of_remarks(own));
        }
    }
}
