//! Tests of the emulator through its library and its command.

mod instructions;
mod programs;
mod reimu;
