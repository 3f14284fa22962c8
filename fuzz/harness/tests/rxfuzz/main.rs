//! The `rxfuzz` command, as its users run it.

mod aims;
mod campaigns;
mod cases;
mod editions;
mod findings;
mod lasting;
mod outputs;
mod references;
mod report;
mod scripts;
mod stored;
mod subjects;
mod workspace;
