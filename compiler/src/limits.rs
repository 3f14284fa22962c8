//! The stated limits on programs. Past one, the answer is an error message.

/// The most bytes in a source file.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// The most bytes in a file of IR.
pub const MAX_IR_BYTES: usize = 64 << 20;

/// The deepest nesting of expressions, types, patterns and items. Each operator of a chain such as
/// `a + b + c` is a level; the arms of an `else if` chain are not.
pub const MAX_DEPTH: u32 = 10_000;

/// The most layers in a type that is inferred, cloned or compared field by field.
pub const MAX_TYPE_DEPTH: usize = 256;

/// Every type, array length, vector and stack frame stays below this many bytes or elements.
pub(crate) const SIZE_BOUND: u64 = 1 << 30;

/// The most scalars in all constants of a program together.
pub(crate) const MAX_CONSTANT_CELLS: usize = 1 << 21;

/// The most errors that one run reports.
pub const MAX_ERRORS: usize = 20;

/// The stack that a thread needs to compile any program within [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a thread with [`STACK_BYTES`] of stack. A panic continues in the caller.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
