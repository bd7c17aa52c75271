//! The samples of a TIFF as they are stored, whatever colours they stand for.

use std::{
    fs::{self, File},
    io::{BufReader, Cursor, Read, Seek},
    path::Path,
};

use anyhow::{Context, ensure};
use tiff::{
    decoder::{ChunkType, Decoder, DecodingResult, Limits},
    tags::{ByteOrder, Tag},
};

use super::grid::{MAX_SIDE, check_size};

pub(super) const DAMAGED: &str = "the TIFF is cut off or damaged";

pub(super) type Tiff = Decoder<Cursor<Vec<u8>>>;

/// The tiff crate inverts a MinIsWhite image, and refuses a palette or a mask. GDAL gives the stored
/// values of all three. So the crate gets a copy of the file in which every image is MinIsBlack.
pub(super) fn open(path: &Path) -> anyhow::Result<Tiff> {
    let mut original = Decoder::new(BufReader::new(File::open(path)?))?;
    size(&mut original)?;
    let mut bytes = fs::read(path)?;
    loop {
        let directory = original.ifd_pointer().context(DAMAGED)?.0 as usize;
        set_min_is_black(&mut bytes, directory, original.byte_order()).context(DAMAGED)?;
        if !original.more_images() {
            break;
        }
        original.next_image()?;
    }
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_SIDE * MAX_SIDE * size_of::<f64>();
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    Ok(Decoder::new(Cursor::new(bytes))?.with_limits(limits))
}

fn set_min_is_black(file: &mut [u8], directory: usize, order: ByteOrder) -> Option<()> {
    const BIG_TIFF: u16 = 43;
    let encode = |short: u16| if order == ByteOrder::BigEndian { short.to_be_bytes() } else { short.to_le_bytes() };
    // A directory is a count and then entries. An entry is a tag, a type, a count and a value.
    let (header_bytes, value_bytes) = if file.get(2..4)? == encode(BIG_TIFF) { (8, 8) } else { (2, 4) };
    let mut entries = file.get_mut(directory + header_bytes..)?.chunks_exact_mut(4 + 2 * value_bytes);
    let entry = entries.find(|entry| entry[..2] == encode(Tag::PhotometricInterpretation.to_u16()))?;
    entry[2..4].copy_from_slice(&encode(tiff::tags::Type::SHORT.to_u16()));
    entry[4 + value_bytes..][..2].copy_from_slice(&encode(1));
    Some(())
}

/// The columns and rows of the current image.
pub(super) fn size(tiff: &mut Decoder<impl Read + Seek>) -> anyhow::Result<(usize, usize)> {
    let (columns, rows) = tiff.dimensions()?;
    check_size(columns as usize, rows as usize)?;
    Ok((columns as usize, rows as usize))
}

/// The first value of a tag of the current image.
pub(super) fn first(tiff: &mut Tiff, tag: Tag) -> anyhow::Result<Option<usize>> {
    Ok(tiff.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()))
}

/// One band of the current image. A sparse file leaves out the strips or tiles that hold only `absent`.
pub(super) fn read(tiff: &mut Tiff, band: usize, absent: f32) -> anyhow::Result<Vec<f32>> {
    const SEPARATE_PLANES: usize = 2;
    let (columns, rows) = size(tiff)?;
    let bits = first(tiff, Tag::BitsPerSample)?.unwrap_or(1);
    ensure!(bits.is_power_of_two(), "its samples have {bits} bits: save it with 8, 16, 32 or 64");
    let (chunk_columns, chunk_rows) = tiff.chunk_dimensions();
    let (chunk_columns, chunk_rows) = (chunk_columns as usize, chunk_rows as usize);
    ensure!(chunk_columns.min(chunk_rows) > 0, DAMAGED);
    let chunks_across = columns.div_ceil(chunk_columns);
    let chunks = chunks_across * rows.div_ceil(chunk_rows);
    let (first_chunk, first_sample, samples_per_pixel) = match first(tiff, Tag::PlanarConfiguration)? {
        Some(SEPARATE_PLANES) => (band * chunks, 0, 1),
        _ => (0, band, first(tiff, Tag::SamplesPerPixel)?.unwrap_or(1)),
    };
    let byte_counts = tiff.get_tag_u64_vec(match tiff.get_chunk_type() {
        ChunkType::Strip => Tag::StripByteCounts,
        ChunkType::Tile => Tag::TileByteCounts,
    })?;

    let mut values = vec![absent; columns * rows];
    for chunk in 0..chunks {
        if *byte_counts.get(first_chunk + chunk).context(DAMAGED)? == 0 {
            continue;
        }
        let (left, top) = (chunk % chunks_across * chunk_columns, chunk / chunks_across * chunk_rows);
        let width = chunk_columns.min(columns - left);
        let samples = floats(tiff.read_chunk((first_chunk + chunk) as u32)?, bits);
        // A row ends on a whole byte.
        let row_samples = (width * samples_per_pixel * bits).next_multiple_of(8) / bits;
        for (row, stored) in values.chunks_mut(columns).skip(top).take(chunk_rows).zip(samples.chunks(row_samples)) {
            let stored = stored.iter().skip(first_sample).step_by(samples_per_pixel);
            row[left..left + width].iter_mut().zip(stored).for_each(|(value, &sample)| *value = sample);
        }
    }
    Ok(values)
}

fn floats(samples: DecodingResult, bits: usize) -> Vec<f32> {
    let unpack = |byte: u8| (0..8 / bits).map(move |index| f32::from(byte << (index * bits) >> (8 - bits)));
    macro_rules! convert {
        ($($kind:ident)*) => {
            match samples {
                DecodingResult::U8(bytes) if bits < 8 => bytes.into_iter().flat_map(unpack).collect(),
                DecodingResult::F32(values) => values,
                DecodingResult::F16(values) => values.into_iter().map(f32::from).collect(),
                $(DecodingResult::$kind(values) => values.into_iter().map(|value| value as f32).collect(),)*
            }
        };
    }
    convert!(U8 U16 U32 U64 I8 I16 I32 I64 F64)
}
