//! A square of 16-bit samples, with no header.

use std::{fs, path::Path};

use anyhow::ensure;

use super::grid::{Grid, check_size};
use crate::config::ByteOrder;

pub(super) fn read(path: &Path, byte_order: Option<ByteOrder>) -> anyhow::Result<Grid> {
    let bytes = fs::metadata(path)?.len() as usize;
    let side = (bytes / 2).isqrt();
    check_size(side, side)?;
    ensure!(
        side * side * 2 == bytes,
        "{bytes} bytes is not a square of 16-bit samples: the file is cut off, 8-bit or not square"
    );
    let file = fs::read(path)?;
    let samples = file.as_chunks().0;
    // Swapped bytes turn the finest detail into the coarsest, so neighbours differ far more.
    let roughness = |decode: fn([u8; 2]) -> u16| -> u64 {
        samples.windows(2).map(|pair| u64::from(decode(pair[0]).abs_diff(decode(pair[1])))).sum()
    };
    ensure!(
        byte_order.is_some() || roughness(u16::from_le_bytes) <= 4 * roughness(u16::from_be_bytes),
        "it is far smoother in big-endian byte order than in the usual one: set terrain.byte_order to \"big\" or \"little\""
    );
    let decode = if byte_order == Some(ByteOrder::Big) { u16::from_be_bytes } else { u16::from_le_bytes };
    let values = samples.iter().map(|&sample| decode(sample).into()).collect();
    Ok(Grid { columns: side, values, white: Some(u16::MAX.into()) })
}
