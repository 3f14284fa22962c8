//! The `rxfuzz` command, as its users run it.

mod campaigns;
mod cases;
mod editions;
mod findings;
mod lasting;
mod references;
mod report;
mod subjects;
mod workspace;
