//! The memory of the IR interpreter: a stack and a heap of objects that hold typed cells.
//!
//! Every byte has a tag that gives the type of its cell and its position in it. A cell is intact
//! while all its tags are. An object's vectors grow only as far as it has been written, and are
//! reused by the next object at its height, so neither large slots nor many calls cost much.

use super::FaultKind;
use crate::ir::{Cell, Type};
use crate::target::Xlen;
use std::ops::Range;

/// A height in the stack of objects, and which of the objects that have lived there.
/// Texts and the objects of the heap never die, and have a generation of their own each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ObjectId {
    index: u32,
    generation: u32,
}

impl ObjectId {
    /// The object of the null address and of numbers.
    pub(super) const NONE: ObjectId = ObjectId { index: 0, generation: 0 };
    const TEXT_GENERATION: u32 = u32::MAX;
    const HEAP_GENERATION: u32 = u32::MAX - 1;

    pub(super) fn text(index: usize) -> ObjectId {
        ObjectId { index: index as u32, generation: Self::TEXT_GENERATION }
    }

    pub(super) fn is_text(self) -> bool {
        self.generation == Self::TEXT_GENERATION
    }

    fn is_on_heap(self) -> bool {
        self.generation == Self::HEAP_GENERATION
    }

    pub(super) fn index(self) -> usize {
        self.index as usize
    }
}

/// A value of any type: a canonical number, or an offset into an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scalar {
    pub(super) bits: i64,
    pub(super) object: ObjectId,
}

impl Scalar {
    pub(super) fn number(bits: i64) -> Scalar {
        Scalar { bits, object: ObjectId::NONE }
    }

    pub(super) fn start_of(object: ObjectId) -> Scalar {
        Scalar { bits: 0, object }
    }
}

/// Room for this many spares a short run the growth of the stack.
const USUAL_OBJECTS: usize = 128;
const UNWRITTEN: u8 = 0;
const CELL_TYPES: [Type; 4] = [Type::Bool, Type::I32, Type::I64, Type::Ptr];

/// The tags of a cell, of which a narrow one uses the first few.
fn tags_of(ty: Type) -> [u8; 8] {
    (0x0706_0504_0302_0100 + 0x0808_0808_0808_0808 * (ty as u64 + 1)).to_le_bytes()
}

/// The type of the cell that a byte belongs to, and the byte's position in it.
fn decode(tag: u8) -> Option<(Type, usize)> {
    let ty = CELL_TYPES.get(usize::from(tag / 8).checked_sub(1)?)?;
    Some((*ty, usize::from(tag % 8)))
}

/// The written prefix of an object. `targets` holds the object of each address cell.
#[derive(Clone, Default, PartialEq)]
struct Contents {
    tags: Vec<u8>,
    bytes: Vec<u8>,
    targets: Vec<ObjectId>,
}

impl Contents {
    fn clear(&mut self) {
        self.tags.clear();
        self.bytes.clear();
        self.targets.clear();
    }

    #[inline]
    fn reach(&mut self, end: usize) {
        if self.tags.len() < end {
            self.tags.resize(end, UNWRITTEN);
            self.bytes.resize(end, 0);
        }
    }

    #[inline]
    fn read(&self, at: usize, ty: Type, size: usize) -> Option<Scalar> {
        let bits = match size {
            1 => self.read_bytes::<1>(at, ty).map(|bytes| i64::from(bytes[0])),
            4 => self.read_bytes(at, ty).map(|bytes| i64::from(i32::from_le_bytes(bytes))),
            _ => self.read_bytes(at, ty).map(i64::from_le_bytes),
        }?;
        let object = if ty == Type::Ptr { self.targets[at / 4] } else { ObjectId::NONE };
        Some(Scalar { bits, object })
    }

    #[inline]
    fn read_bytes<const N: usize>(&self, at: usize, ty: Type) -> Option<[u8; N]> {
        if self.tags.get(at..at + N)? != &tags_of(ty)[..N] {
            return None;
        }
        self.bytes[at..at + N].try_into().ok()
    }

    #[inline]
    fn write(&mut self, at: usize, ty: Type, size: usize, value: Scalar) {
        self.reach(at + size);
        match size {
            1 => self.write_bytes::<1>(at, ty, value.bits),
            4 => self.write_bytes::<4>(at, ty, value.bits),
            _ => self.write_bytes::<8>(at, ty, value.bits),
        }
        if ty == Type::Ptr {
            self.set_target(at, value.object);
        }
    }

    #[inline]
    fn write_bytes<const N: usize>(&mut self, at: usize, ty: Type, bits: i64) {
        self.tags[at..at + N].copy_from_slice(&tags_of(ty)[..N]);
        self.bytes[at..at + N].copy_from_slice(&bits.to_le_bytes()[..N]);
    }

    fn set_target(&mut self, at: usize, object: ObjectId) {
        if self.targets.len() <= at / 4 {
            self.targets.resize(at / 4 + 1, ObjectId::NONE);
        }
        self.targets[at / 4] = object;
    }

    /// Copies the bytes of `range` to `at` in `destination`.
    fn copy_to(&self, range: Range<usize>, destination: &mut Contents, at: usize) {
        let end = at + range.len();
        destination.reach(end);
        let written = range.start.min(self.tags.len())..range.end.min(self.tags.len());
        let middle = at + written.len();
        destination.tags[at..middle].copy_from_slice(&self.tags[written.clone()]);
        destination.bytes[at..middle].copy_from_slice(&self.bytes[written.clone()]);
        destination.tags[middle..end].fill(UNWRITTEN);
        if !self.targets.is_empty() {
            let first_tag = tags_of(Type::Ptr)[0];
            for from in written.filter(|&from| self.tags[from] == first_tag) {
                destination.set_target(at + from - range.start, self.targets[from / 4]);
            }
        }
    }

    /// Unwrites the cells that a copy with this alignment could misalign.
    fn drop_wider_than(&mut self, align: u32, xlen: Xlen) {
        for ty in CELL_TYPES.into_iter().filter(|ty| ty.size(xlen) > align) {
            let first = tags_of(ty)[0];
            self.tags
                .iter_mut()
                .for_each(|tag| *tag = if *tag & !7 == first { UNWRITTEN } else { *tag });
        }
    }

    /// Unwrites the bytes of the cells that do not lie wholly inside.
    fn trim(&mut self, xlen: Xlen) {
        let length = self.tags.len();
        for at in (0..length.min(7)).chain(length.saturating_sub(7)..length) {
            if let Some((ty, position)) = decode(self.tags[at])
                && (position > at || at - position + ty.size(xlen) as usize > length)
            {
                self.tags[at] = UNWRITTEN;
            }
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Storage {
    generation: u32,
    size: u32,
    align: u32,
    read_only: bool,
    is_gone: bool,
    contents: Contents,
}

pub(super) struct Memory {
    xlen: Xlen,
    objects: Vec<Storage>,
    heap: Vec<Storage>,
    live: usize,
    live_bytes: u64,
    in_transit: Contents,
}

impl Memory {
    pub(super) fn new(xlen: Xlen) -> Memory {
        let in_transit = Contents::default();
        Memory {
            xlen,
            objects: Vec::with_capacity(USUAL_OBJECTS),
            heap: Vec::new(),
            live: 0,
            live_bytes: 0,
            in_transit,
        }
    }

    /// The number of live objects.
    pub(super) fn height(&self) -> usize {
        self.live
    }

    /// A copy of every live object.
    pub(super) fn contents(&self) -> Vec<Storage> {
        [&self.objects[..self.live], &self.heap].concat()
    }

    /// The bytes that the live objects are entitled to.
    pub(super) fn footprint(&self) -> u64 {
        self.live_bytes + ((self.live + self.heap.len()) * size_of::<Storage>()) as u64
    }

    /// Creates an unwritten object, and gives its address.
    pub(super) fn push(&mut self, size: u32, align: u32) -> Scalar {
        if self.live == self.objects.len() {
            self.objects.push(Storage::default());
        }
        let object = &mut self.objects[self.live];
        object.generation = object.generation % (ObjectId::HEAP_GENERATION - 1) + 1;
        (object.size, object.align) = (size, align);
        object.contents.clear();
        self.live_bytes += u64::from(size);
        self.live += 1;
        self.address(self.live - 1)
    }

    /// Creates an object that never dies, and that starts with the `kept` bytes at `from`.
    pub(super) fn allocate(
        &mut self,
        size: u32,
        from: Scalar,
        kept: u32,
    ) -> Result<Scalar, FaultKind> {
        let (generation, align) = (ObjectId::HEAP_GENERATION, self.xlen.bytes());
        let address = Scalar::start_of(ObjectId { index: self.heap.len() as u32, generation });
        self.heap.push(Storage { generation, size, align, ..Storage::default() });
        self.live_bytes += u64::from(size);
        if kept > 0 {
            self.copy([address, from], kept, align, &[])?;
        }
        Ok(address)
    }

    /// Does what `Builtin::Forget` does.
    pub(super) fn forget(&mut self, id: ObjectId) {
        if self.locate_writable(Scalar::start_of(id), 0, 1).is_ok() {
            let object = self.storage_mut(id);
            object.contents.clear();
            object.is_gone = id.is_on_heap();
        }
    }

    pub(super) fn is_gone(&self, id: ObjectId) -> bool {
        id.is_on_heap() && self.storage(id).is_gone
    }

    /// Ends the life of every object at `height` and above.
    pub(super) fn truncate(&mut self, height: usize) {
        for object in &self.objects[height..self.live] {
            self.live_bytes -= u64::from(object.size);
        }
        self.live = height;
    }

    /// The start of the live object at a height.
    #[inline]
    pub(super) fn address(&self, index: usize) -> Scalar {
        let generation = self.objects[index].generation;
        Scalar::start_of(ObjectId { index: index as u32, generation })
    }

    /// Makes every object so far read-only.
    pub(super) fn freeze(&mut self) {
        self.objects.iter_mut().for_each(|object| object.read_only = true);
    }

    #[inline]
    pub(super) fn offset(&self, address: Scalar, bytes: i64) -> Scalar {
        Scalar { bits: self.xlen.word().wrap(address.bits.wrapping_add(bytes)), ..address }
    }

    #[inline]
    pub(super) fn load(&self, address: Scalar, ty: Type) -> Result<Scalar, FaultKind> {
        let size = ty.size(self.xlen);
        let at = self.locate(address, size.into(), size)?;
        let contents = &self.storage(address.object).contents;
        contents.read(at, ty, size as usize).ok_or(FaultKind::Uninitialized)
    }

    /// Writes `count` adjacent cells.
    #[inline]
    pub(super) fn fill(
        &mut self,
        address: Scalar,
        ty: Type,
        value: Scalar,
        count: u32,
    ) -> Result<(), FaultKind> {
        let size = ty.size(self.xlen);
        let at = self.locate_writable(address, u64::from(size) * u64::from(count), size)?;
        let (size, count) = (size as usize, count as usize);
        let contents = &mut self.storage_mut(address.object).contents;
        contents.reach(at + size * count);
        (0..count).for_each(|cell| contents.write(at + cell * size, ty, size, value));
        Ok(())
    }

    /// Does what a `BlockCopy` of this size, alignment and list of cells does.
    pub(super) fn copy(
        &mut self,
        [to, from]: [Scalar; 2],
        size: u32,
        align: u32,
        cells: &[Cell],
    ) -> Result<(), FaultKind> {
        let source = self.locate(from, size.into(), align)?;
        let destination = self.locate_writable(to, size.into(), align)?;
        let size = size as usize;
        if to.object == from.object && (1..size).contains(&source.abs_diff(destination)) {
            return Err(FaultKind::Overlap);
        }
        let mut in_transit = std::mem::take(&mut self.in_transit);
        in_transit.clear();
        if cells.is_empty() {
            self.storage(from.object).contents.copy_to(source..source + size, &mut in_transit, 0);
            in_transit.trim(self.xlen);
            in_transit.drop_wider_than(align, self.xlen);
        }
        for cell in cells {
            let value = self.load(self.offset(from, cell.offset.into()), cell.ty)?;
            let cell_size = cell.ty.size(self.xlen) as usize;
            in_transit.write(cell.offset as usize, cell.ty, cell_size, value);
        }
        in_transit.copy_to(0..size, &mut self.storage_mut(to.object).contents, destination);
        self.in_transit = in_transit;
        Ok(())
    }

    /// An object that is known to be alive.
    #[inline]
    fn storage(&self, id: ObjectId) -> &Storage {
        &(if id.is_on_heap() { &self.heap } else { &self.objects })[id.index()]
    }

    #[inline]
    fn storage_mut(&mut self, id: ObjectId) -> &mut Storage {
        &mut (if id.is_on_heap() { &mut self.heap } else { &mut self.objects })[id.index()]
    }

    /// The intact cells of the live object at a height, with their offsets.
    pub(super) fn cells(&self, index: usize) -> impl Iterator<Item = (u32, Type, Scalar)> {
        let (contents, xlen) = (&self.objects[index].contents, self.xlen);
        (0..contents.tags.len()).filter_map(move |at| {
            let (ty, _) = decode(contents.tags[at])?;
            Some((at as u32, ty, contents.read(at, ty, ty.size(xlen) as usize)?))
        })
    }

    /// The offset of an access, once it is known to be aligned and inside a live object.
    #[inline]
    fn locate(&self, address: Scalar, size: u64, align: u32) -> Result<usize, FaultKind> {
        let id = address.object;
        let live =
            if id.is_on_heap() { &self.heap } else { &self.objects[..self.live] }.get(id.index());
        let Some(object) = live.filter(|object| object.generation == id.generation) else {
            let never_lived = id == ObjectId::NONE || id.is_text();
            return Err(if never_lived { FaultKind::OutOfBounds } else { FaultKind::Dangling });
        };
        let at = self.xlen.word().unsigned(address.bits);
        if at.saturating_add(size) > u64::from(object.size) {
            Err(FaultKind::OutOfBounds)
        } else if align > object.align || at & u64::from(align - 1) != 0 {
            Err(FaultKind::Misaligned)
        } else {
            Ok(at as usize)
        }
    }

    #[inline]
    fn locate_writable(&self, address: Scalar, size: u64, align: u32) -> Result<usize, FaultKind> {
        let at = self.locate(address, size, align)?;
        if self.storage(address.object).read_only {
            return Err(FaultKind::ReadOnly);
        }
        Ok(at)
    }
}
