//! Elevation files, masks and craters.

use std::io::Cursor;

use tiff::{
    encoder::{Compression, DeflateLevel, Predictor, TiffEncoder, TiffValue, colortype},
    tags::Tag,
};

use crate::Folder;

/// Three rows of three, from the north-west. The middle has no data.
const HEIGHTS: [f32; 9] = [310.0, 320.0, 330.0, 340.0, -9999.0, 360.0, 370.0, 380.0, 390.0];
const GRID: &str = "ncols 3\nnrows 3\nxllcorner 7000\nyllcorner 4000\ncellsize 10\nNODATA_value -9999\n\
    310 320 330\n340 -9999 360\n370 380 390\n";

/// `keys` are GeoTIFF's, as pairs of an id and a value.
fn geotiff<C: colortype::ColorType>(
    samples: &[C::Inner],
    compression: Compression,
    step: [f64; 2],
    keys: &[[u16; 2]],
) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut bytes = Cursor::new(Vec::new());
    let predictor = if compression == Compression::Lzw { Predictor::Horizontal } else { Predictor::None };
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap().with_compression(compression).with_predictor(predictor);
    let mut image = encoder.new_image::<C>(3, 3).unwrap();
    image.rows_per_strip(2).unwrap();
    let entries = keys.iter().flat_map(|&[id, value]| [id, 0, 1, value]);
    let directory: Vec<u16> = [1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect();
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[step[0], step[1], 0.0][..]).unwrap();
    image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 10.0, 60.0, 0.0][..]).unwrap();
    image.encoder().write_tag(Tag::GeoKeyDirectoryTag, &directory[..]).unwrap();
    image.encoder().write_tag(Tag::GdalNodata, "-9999").unwrap();
    image.write_data(samples).unwrap();
    bytes.into_inner()
}

fn floats(compression: Compression, step: [f64; 2], keys: &[[u16; 2]]) -> Vec<u8> {
    geotiff::<colortype::Gray32Float>(&HEIGHTS, compression, step, keys)
}

/// The ground's y at some points, after a second.
fn heights(folder: &Folder, settings: &str, points: &[[f32; 2]]) -> Vec<f32> {
    let observers: Vec<_> = points.iter().map(|point| format!("{{ path = [{point:?}], speed = 0 }}")).collect();
    let world =
        format!("world.size = 40\nplayer.enabled = false\nrocks.count = 0\nobservers = [{}]\n", observers.join(","));
    folder.write("rockfield.toml", world + settings).simulate("--ticks 60 --trace t.csv");
    let rows = folder.rows("t.csv");
    rows.iter().filter(|row| row[0] == "60").map(|row| (row[4].parse::<f32>().unwrap() * 10.0).round() / 10.0).collect()
}

#[test]
fn every_elevation_file_gives_the_same_ground_stretched_or_in_metres() {
    let folder = Folder::new();
    // At 60 degrees north, as metres.
    let degrees = [10.0 / 55_800.0, 10.0 / 111_412.0];
    let shorts = HEIGHTS.map(|height| height as i16);
    let feet = HEIGHTS.map(|height| if height < 0.0 { -9999.0 } else { f64::from(height) / 0.3048 });
    let upside_down = [6, 7, 8, 3, 4, 5, 0, 1, 2].map(|index| shorts[index]);
    let files = [
        ("plain.asc", GRID.into()),
        ("windows.ASC", format!("\u{feff}{}", GRID.to_uppercase().replace('\n', " \r\n").replace("20", "20,0")).into()),
        (
            "degrees.asc",
            GRID.replace("4000", "60").replace("cellsize 10", &format!("dx {}\ndy {}", degrees[0], degrees[1])).into(),
        ),
        ("plain.tif", floats(Compression::Uncompressed, [10.0; 2], &[[1024, 1]])),
        ("deflated.TIFF", floats(Compression::Deflate(DeflateLevel::Best), [10.0; 2], &[])),
        ("degrees.tif", floats(Compression::Packbits, degrees, &[[1024, 2]])),
        ("shorts.tif", geotiff::<colortype::GrayI16>(&shorts, Compression::Lzw, [10.0; 2], &[])),
        ("south-up.tif", geotiff::<colortype::GrayI16>(&upside_down, Compression::Lzw, [10.0, -10.0], &[])),
        (
            "feet.tif",
            geotiff::<colortype::Gray64Float>(
                &feet,
                Compression::Uncompressed,
                [10.0 / 0.3048; 2],
                &[[3076, 9003], [4099, 9002]],
            ),
        ),
    ];
    let points = [[-20.0, -20.0], [10.0, -10.0], [0.0, 0.0], [-4.0, 6.0], [20.0, 20.0]];
    for (file, bytes) in files {
        folder.write(file, bytes);
        let fitted = |fit| {
            heights(&folder, &format!("terrain = {{ heightmap = '{file}', height = 8, fit = '{fit}' }}"), &points)
        };
        assert_eq!(fitted("stretch"), [0.0, 3.0, 4.0, 4.7, 8.0], "{file}");
        assert_eq!(fitted("metres"), [0.0, 20.0, 40.0, 54.0, 80.0], "{file}");
    }

    exr::prelude::write_rgb_file(folder.path("a.exr"), 2, 2, |x, y| {
        <(f32, f32, f32)>::from([(x * 10 + y * 70 + 300) as f32; 3])
    })
    .unwrap();
    let fitted = |fit| {
        heights(
            &folder,
            &format!("terrain = {{ heightmap = 'a.exr', height = 8, fit = '{fit}' }}"),
            &[[20.0, -20.0], [20.0, 20.0]],
        )
    };
    assert_eq!([fitted("stretch"), fitted("Meters")], [[1.0, 8.0], [10.0, 80.0]]);
}

#[test]
fn a_bad_elevation_file_is_refused_with_its_cause() {
    let whole = floats(Compression::Uncompressed, [10.0; 2], &[]);
    let mut wide = Cursor::new(Vec::new());
    TiffEncoder::new(&mut wide).unwrap().write_image::<colortype::Gray8>(8194, 1, &[0; 8194]).unwrap();
    let faults = [
        ("empty.tif", Vec::new(), "empty"),
        ("cut.tif", whole[..whole.len() / 2].to_vec(), "cut off"),
        ("wide.tif", wide.into_inner(), "8193"),
        ("colour.tif", geotiff::<colortype::RGB8>(&[0; 27], Compression::Uncompressed, [1.0; 2], &[]), "colour"),
        ("flat-cells.tif", floats(Compression::Uncompressed, [0.0; 2], &[]), "cells"),
        ("cut.asc", GRID[..GRID.len() - 9].into(), "cut off"),
        ("headless.asc", GRID[..20].into(), "cut off"),
        ("long.asc", format!("{GRID} 5").into(), "more than"),
        ("wide.asc", GRID.replace("ncols 3", "ncols 900000").into(), "8193"),
        ("word.asc", GRID.replace("360", "36O").into(), "36O"),
        ("void.asc", "ncols 1 nrows 1 cellsize 1 -9999".into(), "no data"),
    ];
    for (file, bytes, cause) in faults {
        Folder::new().write(file, bytes).refuses(&format!("simulate --set terrain.heightmap={file}"), &[file, cause]);
    }
    let greys = "config --set terrain.heightmap=a.raw --set terrain.fit=metres";
    Folder::new().write("a.raw", [0; 8]).refuses(greys, &["a.raw", "terrain.fit"]);
}

#[test]
fn fine_cells_keep_a_heightmaps_detail_and_coarse_ones_say_that_they_lose_it() {
    let folder = Folder::new();
    let ridges = (0..161 * 161).map(|index| if index % 161 == 83 { u16::MAX } else { 0 });
    folder.write("fine.r16", ridges.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for (cell_size, expected, warns) in [(0.25, 2.0, false), (2.0, 0.0, true)] {
        let settings = format!("terrain = {{ heightmap = 'fine.r16', height = 2, cell_size = {cell_size} }}");
        assert_eq!(heights(&folder, &settings, &[[0.75, 0.0]]), [expected]);
        assert_eq!(folder.expect(0, "config").1.contains("terrain.cell_size = 0.25"), warns);
    }
    folder.refuses("config --set terrain.cell_size=0.2", &["terrain.cell_size", "0.25"]);
    folder.refuses("config --set terrain.cell_size=0.25 --set world.size=2000", &["terrain.cell_size", "4097"]);
}

#[test]
fn craters_are_dug_at_their_time() {
    let crater = |time, x, depth| format!("{{ time = {time}, position = [{x}, 0], radius = 4, depth = {depth} }}");
    let settings = format!(
        "terrain.height = 0\ncraters = [{}, {}, {}]",
        crater(0.5, -10, 3),
        crater(0.0, 0, -2),
        crater(1.1, 10, 3)
    );
    let points = [[-10.0, 0.0], [-10.0, 4.0], [0.0, 0.0], [10.0, 0.0]];
    assert_eq!(heights(&Folder::new(), &settings, &points), [-3.0, 0.0, 2.0, 0.0]);
}

#[test]
fn a_mask_and_walls_decide_where_rocks_lie_and_too_small_a_mask_says_so() {
    let folder = Folder::new();
    let north_east = image::GrayImage::from_fn(64, 64, |x, y| image::Luma([if x > 32 && y < 31 { 255 } else { 0 }]));
    north_east.save(folder.write("maps/mask.png", "").path("maps/mask.png")).unwrap();
    let settings = "world.size = 100\nterrain.height = 0\nrocks = { count = 1000, mask = 'mask.png' }\n\
        walls = [{ position = [25, 0, -25], size = [20, 2, 20] }]";
    folder.write("maps/my.toml", settings).simulate("--config maps/my.toml --ticks 0 --dump d.csv");
    let places: Vec<[f32; 2]> =
        folder.rows("d.csv").iter().map(|row| [3, 5].map(|at| row[at].parse().unwrap())).collect();
    let belongs = |&[x, z]: &[f32; 2]| x > 0.0 && z < 0.0 && (x - 25.0).abs().max((z + 25.0).abs()) > 10.0;
    assert!(places.len() == 1000 && places.iter().all(belongs));
    folder.refuses("simulate --config maps/my.toml --set rocks.count=4000", &["rocks.count", "mask"]);
}
