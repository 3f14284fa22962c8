//! One worker, from the inside.

use super::{Reply, Request, Setup};
use crate::check::{Checker, Fuzzed};
use crate::draw::Supply;
use crate::engines::{Activity, Announcer, Stage, catch_panic, remember_panics};
use crate::host::Shell;
use crate::references::is_rust;
use crate::trial::{Engine, Verdict};
use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rxc::opt::Pass;
use rxgen::Focus;
use std::cell::LazyCell;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Answers requests on standard input until it is closed.
pub(crate) fn serve(extra_passes: &[Pass]) -> Result<()> {
    remember_panics();
    let shell = Shell::new(end_with_parent());
    let mut lines = io::stdin().lines();
    let setup: Setup = serde_json::from_str(&lines.next().context("no setup")??)?;
    let rules = setup.rule_set()?;
    let traced = if let Some(Focus::Pass(name)) = &setup.focus { Some(&**name) } else { None };
    let checker = Checker {
        extra_passes,
        traced,
        subject: setup.subject.as_ref(),
        shell,
        ..Checker::new(&rules)
    };
    let supply =
        LazyCell::new(|| Supply::new(&rules, extra_passes, setup.focus.as_ref(), &setup.seeds));
    let announce = |stage: Stage| drop(send(&Reply::Entered(stage)));
    for line in lines {
        let reply = match serde_json::from_str(&line?)? {
            Request::Draw(recipe) => Ok(Reply::Drawn(recipe.draw(&supply))),
            Request::Check { trial, explain } => {
                checker.check_announcing(&trial, explain, &announce).map(Reply::Checked)
            }
            Request::Decode(aim, input) => {
                Ok(Reply::Decoded(aim.trial(&input, &supply.shaped, extra_passes)))
            }
            Request::CheckText(reading, text) => {
                let stage = Stage::text();
                announce(stage.clone());
                let crash = catch_panic(|| reading.check(&text, &rules)).err();
                let verdict = crash.map_or(Verdict::Passed, |it| Verdict::Failed(stage.blame(it)));
                Ok(Reply::Checked(verdict.into()))
            }
            Request::IsRust(trial) => {
                Announcer(Some(&announce)).enter(Engine::Rustc, "reference", false);
                is_rust(&trial, &checker.shell).map(Reply::IsRust)
            }
            Request::Fuzz(recipe) => {
                let mut activity = Activity::default();
                let (drawn, mut code) = recipe.draw_analyzed(&supply);
                let check = |trial: &_| checker.check_analyzed(trial, code.take(), &mut activity);
                Fuzzed::of(&drawn, check).map(|mut fuzzed| {
                    fuzzed.tally.count(&activity, &rules);
                    fuzzed.feedback = setup.focus.as_ref().map(|focus| {
                        let signal = focus.signal(
                            &activity.steps,
                            &activity.selections,
                            &rules,
                            activity.marks,
                        );
                        Box::new((drawn.trials[0].clone(), signal))
                    });
                    Reply::Fuzzed(fuzzed)
                })
            }
        };
        send(&reply.unwrap_or_else(|error| Reply::Error(format!("{error:#}"))))?;
    }
    Ok(())
}

fn send(reply: &Reply) -> io::Result<()> {
    // A pass's debugging output may have left a line open.
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, reply)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Ends this process once its parent has closed the pipe or died, whatever it is doing. The flag
/// is raised a moment earlier, which gives a running subject's processes the time to be ended.
fn end_with_parent() -> Arc<AtomicBool> {
    let abandoned = Arc::new(AtomicBool::new(false));
    let flag = abandoned.clone();
    std::thread::spawn(move || {
        let input = io::stdin();
        // With no events asked for, only a hang-up is reported.
        while poll(&mut [PollFd::new(&input, PollFlags::empty())], None).is_err() {}
        flag.store(true, Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(500));
        std::process::exit(0);
    });
    abandoned
}
