//! The `rxfuzz` command, as its users run it.

mod campaigns;
mod cases;
mod findings;
mod references;
mod workspace;
