//! An optimizing compiler from Rx to RISC-V.

pub mod context;

pub mod ir;

pub mod target;
