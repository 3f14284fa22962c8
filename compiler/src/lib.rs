//! An optimizing compiler from Rx to RISC-V.

pub mod context;

pub mod diagnostic;

pub mod interp;

pub mod ir;

pub mod isa;

pub mod limits;

pub mod source;

pub mod syntax;

pub mod opt;

pub mod rules;

pub mod target;

pub mod tree;
