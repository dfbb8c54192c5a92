//! Rows that must be read at once, so that no chunk is decompressed twice, but are too large for memory.
//!
//! They are read in tiles of whole chunks, which lie one after another in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::dataset::product;

/// Tiles are made of chunks until they have this size.
const TILE_LEN: u64 = 8 << 20;

pub(super) struct Spool {
    /// Where its part of the file begins.
    pub(super) offset: u64,
    /// The rows that it holds, and how many of those have been taken.
    pub(super) rows: u64,
    pub(super) taken: u64,
    /// The shapes of the dataset and of a tile, and the size of a value.
    shape: Vec<u64>,
    tile: Vec<u64>,
    size: u64,
}

impl Spool {
    /// `tile` is at first a chunk's shape, but with the most rows that the spool will hold.
    pub(super) fn new(offset: u64, shape: &[u64], mut tile: Vec<u64>, size: u64) -> Self {
        tile.iter_mut().zip(shape).for_each(|(len, &all)| *len = all.min(*len).max(1));
        for axis in (1..tile.len()).rev() {
            let times = (TILE_LEN / (product(&tile) * size)).max(1);
            tile[axis] = shape[axis].min(tile[axis] * times);
        }
        Self { offset, rows: 0, taken: 0, shape: shape.to_vec(), tile, size }
    }

    /// The start and the shape of each tile of so many rows.
    pub(super) fn tiles(&self, rows: u64) -> Vec<(Vec<u64>, Vec<u64>)> {
        let mut tiles = vec![(vec![0], vec![rows])];
        for (&all, &step) in self.shape.iter().zip(&self.tile).skip(1) {
            let parts = (0..all).step_by(step as usize).map(|at| (at, step.min(all - at)));
            let along = |(start, shape): (Vec<u64>, Vec<u64>)| {
                let with = |all: &[u64], last| [all, &[last]].concat();
                parts.clone().map(move |(at, len)| (with(&start, at), with(&shape, len)))
            };
            tiles = tiles.into_iter().flat_map(along).collect();
        }
        tiles
    }

    /// Up to so many of the next rows, in row-major order.
    pub(super) fn take(&mut self, rows: u64, mut file: &File) -> io::Result<Vec<u8>> {
        let stride = |shape: &[u64], axis: usize| product(&shape[axis + 1..]) * self.size;
        let (rows, last) = (rows.min(self.rows - self.taken), self.shape.len() - 1);
        let (mut out, mut offset) =
            (vec![0; (rows * stride(&self.shape, 0)) as usize], self.offset);
        for (start, shape) in self.tiles(rows) {
            let mut part = vec![0; (rows * stride(&shape, 0)) as usize];
            file.seek(SeekFrom::Start(offset + self.taken * stride(&shape, 0)))?;
            file.read_exact(&mut part)?;
            offset += self.rows * stride(&shape, 0);
            // A line is what lies together both in the tile and in the rows.
            let mut lines = vec![start[last] * self.size];
            for (axis, step) in (0..last).map(|axis| (axis, stride(&self.shape, axis))) {
                let along =
                    |at| (start[axis]..).take(shape[axis] as usize).map(move |n| at + n * step);
                lines = lines.into_iter().flat_map(along).collect();
            }
            for (&at, line) in lines.iter().zip(part.chunks((shape[last] * self.size) as usize)) {
                out[at as usize..][..line.len()].copy_from_slice(line);
            }
        }
        self.taken += rows;
        Ok(out)
    }
}
