//! Measures generated programs: `cargo run --release -p rxgen --example survey -- [COUNT]`.

use rxc::interp::{Limits, run_tree};
use rxc::rules::RuleSet;
use rxc::target::Xlen;
use rxgen::Settings;
use std::error::Error;
use std::time::Instant;

fn main() -> Result<(), Box<dyn Error>> {
    let count: u64 = std::env::args().nth(1).map_or(Ok(5000), |text| text.parse())?;
    let settings = Settings { xlen: Some(Xlen::X64), ..Settings::default() };
    let settings = settings.with_rules(&RuleSet::builtin());
    let mut columns =
        ["tokens", "% of statements run", "steps", "input bytes", "output bytes", "microseconds"]
            .map(|name| (name, Vec::new()));
    for index in 0..count {
        let start = Instant::now();
        let program = rxgen::generate_seeded(1, index, &settings);
        let elapsed = start.elapsed();
        let tree = rxc::analyze(&program.source, Xlen::X64)?;
        let row = [
            rxc::syntax::tokenize(&program.source)?.len() as u64,
            u64::from(100 * program.executed_statements / program.statements),
            run_tree(&tree, &program.input, Limits::default()).steps,
            program.input.len() as u64,
            program.output.len() as u64,
            elapsed.as_micros() as u64,
        ];
        columns.iter_mut().zip(row).for_each(|((_, column), value)| column.push(value));
    }
    println!("{:20} {:>8} {:>8} {:>8} {:>8}", "", "mean", "median", "99%", "most");
    for (name, mut column) in columns.into_iter().filter(|_| count > 0) {
        column.sort_unstable();
        let mean = column.iter().sum::<u64>() / count;
        let [median, high, most] =
            [50, 99, 100].map(|percent| column[(column.len() - 1) * percent / 100]);
        println!("{name:20} {mean:>8} {median:>8} {high:>8} {most:>8}");
    }
    Ok(())
}
