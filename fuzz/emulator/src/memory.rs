//! Guest memory, paged lazily: mapping costs nothing, and a page exists once it is touched.
//!
//! Two direct-mapped caches, one for loads and one for stores, translate addresses. An entry is
//! there only if the access is allowed, and its tag has the low bits clear, so a single comparison
//! checks presence, permission and alignment. As on Linux, permissions cover whole pages.

use crate::Fault;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(crate) const PAGE: u64 = 4096;
const CACHE_ENTRIES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Execute,
}

struct Region {
    bytes: Range<u64>,
    access: Access,
}

impl Region {
    fn touches(&self, page: u64) -> bool {
        self.bytes.start < page.saturating_add(PAGE) && page < self.bytes.end
    }
}

#[derive(Clone, Copy)]
struct Translation {
    page: u64,
    frame: usize,
}

type Cache = [Translation; CACHE_ENTRIES];

pub(crate) struct Memory {
    regions: Vec<Region>,
    /// Where each touched page starts in `frames`.
    pages: FxHashMap<u64, usize>,
    frames: Vec<u8>,
    limit: u64,
    loads: Cache,
    stores: Cache,
}

impl Memory {
    /// An empty address space in which at most `limit` bytes may be touched.
    pub fn new(limit: u64) -> Memory {
        let empty = [Translation { page: u64::MAX, frame: 0 }; CACHE_ENTRIES];
        Memory {
            regions: Vec::new(),
            pages: FxHashMap::default(),
            frames: Vec::with_capacity(16 * PAGE as usize),
            limit,
            loads: empty,
            stores: empty,
        }
    }

    pub fn map(&mut self, bytes: Range<u64>, access: Access) {
        match self.regions.last_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.access == access && last.bytes.end == bytes.start => {
                last.bytes.end = bytes.end;
            }
            _ => self.regions.push(Region { bytes, access }),
        }
    }

    /// Copies in part of the executable, whatever the permissions.
    pub fn initialize(&mut self, mut address: u64, mut data: &[u8]) -> Result<(), Fault> {
        while !data.is_empty() {
            let offset = address % PAGE;
            let (chunk, rest) = data.split_at(data.len().min((PAGE - offset) as usize));
            let start = self.frame(address - offset)? + offset as usize;
            self.frames[start..start + chunk.len()].copy_from_slice(chunk);
            address += chunk.len() as u64;
            data = rest;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn load<const N: usize>(&mut self, address: u64) -> Result<[u8; N], Fault> {
        let start = match cached::<N>(&self.loads, address) {
            Some(start) => start,
            None => self.translate_load(address, N as u64)?,
        };
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.frames[start..start + N]);
        Ok(bytes)
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u64, bytes: [u8; N]) -> Result<(), Fault> {
        let start = match cached::<N>(&self.stores, address) {
            Some(start) => start,
            None => self.translate_store(address, N as u64)?,
        };
        self.frames[start..start + N].copy_from_slice(&bytes);
        Ok(())
    }

    #[cold]
    fn translate_load(&mut self, address: u64, size: u64) -> Result<usize, Fault> {
        let page = aligned_page(address, size)?;
        if !self.regions.iter().any(|region| region.touches(page)) {
            return Err(Fault::WildLoad(address));
        }
        let frame = self.frame(page)?;
        self.loads[slot(address)] = Translation { page, frame };
        Ok(frame + (address - page) as usize)
    }

    #[cold]
    fn translate_store(&mut self, address: u64, size: u64) -> Result<usize, Fault> {
        let page = aligned_page(address, size)?;
        let on_page = |access| {
            self.regions.iter().find(|region| region.access == access && region.touches(page))
        };
        let code = on_page(Access::Execute);
        if code.is_some_and(|code| code.bytes.contains(&address)) {
            return Err(Fault::StoreToCode(address));
        }
        on_page(Access::Write).ok_or(Fault::WildStore(address))?;
        // A page that data shares with code must be checked at every store.
        let cacheable = code.is_none();
        let frame = self.frame(page)?;
        if cacheable {
            self.stores[slot(address)] = Translation { page, frame };
        }
        Ok(frame + (address - page) as usize)
    }

    fn frame(&mut self, page: u64) -> Result<usize, Fault> {
        if let Some(&frame) = self.pages.get(&page) {
            return Ok(frame);
        }
        let frame = self.frames.len();
        if frame as u64 + PAGE > self.limit || self.frames.try_reserve(PAGE as usize).is_err() {
            return Err(Fault::MemoryLimit);
        }
        self.frames.extend_from_slice(&[0; PAGE as usize]);
        self.pages.insert(page, frame);
        Ok(frame)
    }
}

#[inline(always)]
fn slot(address: u64) -> usize {
    (address / PAGE) as usize % CACHE_ENTRIES
}

#[inline(always)]
fn cached<const N: usize>(cache: &Cache, address: u64) -> Option<usize> {
    let entry = cache[slot(address)];
    let tag = address & (!(PAGE - 1) | (N as u64 - 1));
    (tag == entry.page).then_some(entry.frame + (address % PAGE) as usize)
}

fn aligned_page(address: u64, size: u64) -> Result<u64, Fault> {
    if address.is_multiple_of(size) {
        Ok(address - address % PAGE)
    } else {
        Err(Fault::Misaligned(address))
    }
}
