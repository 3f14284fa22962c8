//! Boxes and vectors for the reference interpreter.
//!
//! A box is a reference to cells of the heap. A vector is a reference to its buffer, its length
//! and its capacity. Cells are never used again, and a buffer that has been outgrown loses its
//! owner, so whatever still points into it dangles.

use super::run::{FOR_EVER, HEAP_START, Heap, Machine, NOBODY, require};
use crate::interp::outcome::Halt;
use crate::interp::{FaultKind, Limit};
use crate::tree::HeapOp;

const LENGTH: usize = 1;
const CAPACITY: usize = 2;

pub(super) fn address(reference: u64) -> usize {
    reference as u32 as usize
}

impl Machine<'_> {
    /// The arguments start at `at`, and the result goes there.
    pub(super) fn heap_operation(
        &mut self,
        op: HeapOp,
        at: usize,
        stride: u32,
        longest: u32,
    ) -> Result<(), Halt> {
        match op {
            HeapOp::NewBox => {
                let content = self.allocate(stride.into())?;
                self.copy(address(content), at, stride);
                self.memory[at] = content;
            }
            HeapOp::NewVec => self.memory[at..at + 3].fill(0),
            HeapOp::Length => self.memory[at] = self.read(self.vector(at)? + LENGTH),
            HeapOp::Push => self.push(self.vector(at)?, at + 1, stride, longest)?,
            HeapOp::Remove => {
                let (vector, index) = (self.vector(at)?, self.memory[at + 1]);
                let removed = address(self.vector_element(vector, index, stride)?);
                let length = self.read(vector + LENGTH) - 1;
                self.copy(at, removed, stride);
                self.copy(removed, removed + stride as usize, (length - index) as u32 * stride);
                self.write(vector + LENGTH, length);
            }
            HeapOp::CopyVec => {
                let vector = self.vector(at)?;
                let length = self.read(vector + LENGTH);
                let buffer = self.copy_of_buffer(vector, length, stride)?;
                self.memory[at..at + 3].copy_from_slice(&[buffer, length, length]);
            }
        }
        Ok(())
    }

    /// A reference to an element of the vector at this address.
    #[inline]
    pub(super) fn vector_element(
        &self,
        vector: usize,
        index: u64,
        stride: u32,
    ) -> Result<u64, Halt> {
        require(index < self.read(vector + LENGTH), FaultKind::IndexOutOfRange)?;
        let element = self.read(vector) + index * u64::from(stride);
        if stride > 0 {
            self.require_alive(element)?;
        }
        Ok(element)
    }

    /// The address of the vector that the reference at `at` leads to.
    fn vector(&self, at: usize) -> Result<usize, Halt> {
        self.require_alive(self.memory[at]).map(|()| address(self.memory[at]))
    }

    fn push(&mut self, vector: usize, value: usize, stride: u32, longest: u32) -> Result<(), Halt> {
        let length = self.read(vector + LENGTH);
        if length == longest.into() {
            return Err(Limit::Memory.into());
        }
        if length == self.read(vector + CAPACITY) {
            let capacity = if length == 0 { HeapOp::FIRST_CAPACITY.into() } else { 2 * length };
            let buffer = self.copy_of_buffer(vector, capacity, stride)?;
            if let Some(old) = address(self.read(vector)).checked_sub(HEAP_START) {
                self.heap.owners[old..][..length as usize * stride as usize].fill(NOBODY);
            }
            self.write(vector, buffer);
            self.write(vector + CAPACITY, capacity);
        }
        self.write(vector + LENGTH, length + 1);
        let element = self.vector_element(vector, length, stride)?;
        self.copy(address(element), value, stride);
        Ok(())
    }

    /// Room for `capacity` elements that starts with those of the vector.
    fn copy_of_buffer(&mut self, vector: usize, capacity: u64, stride: u32) -> Result<u64, Halt> {
        let buffer = self.allocate(capacity * u64::from(stride))?;
        let length = self.read(vector + LENGTH);
        if length > 0 {
            let old = self.vector_element(vector, 0, stride)?;
            self.copy(address(buffer), address(old), length as u32 * stride);
        }
        Ok(buffer)
    }

    /// A reference to so many new cells.
    pub(super) fn allocate(&mut self, count: u64) -> Result<u64, Limit> {
        let Heap { cells, owners } = &mut self.heap;
        let (start, allowed) = (cells.len(), self.limits.memory / size_of::<u64>() as u64);
        if start as u64 + count >= allowed.min(HEAP_START as u64)
            || cells.try_reserve(count as usize).is_err()
            || owners.try_reserve(count as usize).is_err()
        {
            return Err(Limit::Memory);
        }
        cells.resize(start + count as usize, 0);
        owners.resize(cells.len(), FOR_EVER);
        Ok(u64::from(FOR_EVER) << 32 | (HEAP_START + start) as u64)
    }
}
