//! Units, projections and missing data in elevation files. The right values are GDAL's.

use rockfield::{
    Ground,
    app::{Backend, Scene},
    config::Stack,
};

use crate::Folder;

/// Samples a side. Each file is a ramp that rises eastwards by 2 units a cell, in cells of 4 units.
const SIDE: usize = 9;
const FOOT: f32 = 0.3048;
const MIDDLE: usize = SIDE * SIDE / 2;

fn ramp() -> Vec<f32> {
    (0..SIDE * SIDE).map(|index| 100.0 + (index % SIDE * 2) as f32).collect()
}

/// One image of a little-endian TIFF, with a strip for each row.
#[derive(Clone)]
struct Image {
    /// By tag: the field type, the count and the bytes.
    tags: std::collections::BTreeMap<u16, (u16, usize, Vec<u8>)>,
    strips: Vec<Vec<u8>>,
}

impl Image {
    /// `format` is 1 for unsigned and 3 for floats.
    fn plain(bits: u16, format: u16, bytes: Vec<u8>) -> Self {
        let strips = bytes.chunks(bytes.len() / SIDE).map(<[u8]>::to_vec).collect();
        let tags = [(256, SIDE as u16), (257, SIDE as u16), (258, bits), (262, 1), (278, 1), (339, format)];
        let image = Self { tags: Default::default(), strips };
        tags.into_iter().fold(image, |image, (tag, value)| image.shorts(tag, &[value]))
    }

    fn floats(values: &[f32]) -> Self {
        Self::plain(32, 3, values.iter().flat_map(|value| value.to_le_bytes()).collect()).placed(4.0, [500_000.0, 4e6])
    }

    fn words(values: impl IntoIterator<Item = u16>) -> Self {
        Self::plain(16, 1, values.into_iter().flat_map(u16::to_le_bytes).collect())
    }

    fn placed(self, cell: f64, [x, y]: [f64; 2]) -> Self {
        self.doubles(33550, &[cell, cell, 0.0]).doubles(33922, &[0.0, 0.0, 0.0, x, y, 0.0])
    }

    fn keys(self, keys: &[[u16; 2]]) -> Self {
        let entries = keys.iter().flat_map(|&[id, value]| [id, 0, 1, value]);
        self.shorts(34735, &[1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect::<Vec<_>>())
    }

    fn band_says(self, role: &str, value: &str) -> Self {
        self.text(
            42112,
            &format!("<GDALMetadata><Item name='X' sample='0' role='{role}'>{value}</Item></GDALMetadata>"),
        )
    }

    fn no_data(self, value: &str) -> Self {
        self.text(42113, value)
    }

    fn shorts(self, tag: u16, values: &[u16]) -> Self {
        self.with(tag, 3, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn longs(self, tag: u16, values: &[usize]) -> Self {
        self.with(tag, 4, values.len(), values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect())
    }

    fn doubles(self, tag: u16, values: &[f64]) -> Self {
        self.with(tag, 12, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn text(self, tag: u16, text: &str) -> Self {
        self.with(tag, 2, text.len() + 1, format!("{text}\0").into())
    }

    fn with(mut self, tag: u16, kind: u16, count: usize, bytes: Vec<u8>) -> Self {
        self.tags.insert(tag, (kind, count, bytes));
        self
    }
}

/// The tiff crate's encoder writes no sparse file, palette or mask.
fn tiff(images: impl IntoIterator<Item = Image>) -> Vec<u8> {
    let mut file = b"II*\0\0\0\0\0".to_vec();
    let store = |file: &mut Vec<u8>, bytes: &[u8]| {
        file.extend(bytes);
        file.len() - bytes.len()
    };
    for image in images {
        let link = file.len() - 4;
        let offsets: Vec<_> = image.strips.iter().map(|strip| store(&mut file, strip)).collect();
        let lengths: Vec<_> = image.strips.iter().map(Vec::len).collect();
        let tags = image.longs(273, &offsets).longs(279, &lengths).tags;
        let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
        for (tag, (kind, count, mut bytes)) in tags {
            if bytes.len() > 4 {
                bytes = (store(&mut file, &bytes) as u32).to_le_bytes().into();
            }
            bytes.resize(4, 0);
            directory
                .extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(count as u32).to_le_bytes(), &bytes].concat());
        }
        directory.extend([0; 4]);
        let offset = store(&mut file, &directory) as u32;
        file[link..link + 4].copy_from_slice(&offset.to_le_bytes());
    }
    file
}

/// An Esri grid of the ramp. `header` follows its size, and `first` stands for its first sample.
fn esri(header: &str, first: &str) -> String {
    let rest: Vec<_> = ramp()[1..].iter().map(f32::to_string).collect();
    format!("ncols {SIDE}\nnrows {SIDE}\n{header}\n{first} {}", rest.join(" "))
}

fn png(values: &[u16], transparent: Option<u16>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIDE as u32, SIDE as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    if let Some(value) = transparent {
        encoder.set_trns(value.to_be_bytes().to_vec());
    }
    let samples: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    bytes
}

fn word_ramp() -> Vec<u16> {
    ramp().iter().map(|&value| value as u16).collect()
}

fn scene(folder: &Folder, settings: &str) -> Scene {
    let world = "world.size = 48\nplayer.enabled = false\ngrass.enabled = false\nterrain.cell_size = 0.5\n";
    let stack = Stack::new(None, &[""; 0]).unwrap();
    let stack = stack.with_file(Some(&folder.write("my.toml", format!("{world}{settings}")).path("my.toml")));
    Scene::build(stack.load().unwrap(), Backend::Stub, &|_| ()).unwrap()
}

fn ground(folder: &Folder, file: &str, settings: &str) -> Ground {
    let settings = format!("rocks.count = 0\nterrain.heightmap = '{file}'\n{settings}");
    scene(folder, &settings).simulation.environment().ground.clone().unwrap()
}

/// Checks, in metres, what a unit of the ramp's cells and a unit of its heights have become.
#[track_caller]
fn assert_units(folder: &Folder, file: &str, settings: &str, [across, up]: [f32; 2]) {
    let ground = ground(folder, file, &format!("terrain.fit = 'metres'\n{settings}"));
    let (width, rise) = (32.0 * across, 16.0 * up);
    for x in [-23.0, -2.0, 0.0, 3.0, 23.0] {
        let (height, expected) = (ground.height(x, 0.0), (x / width + 0.5).clamp(0.0, 1.0) * rise);
        assert!((height - expected).abs() < 0.003 * rise, "{file} is {height} m high at x = {x}, not {expected}");
    }
}

#[test]
fn a_geotiff_keeps_its_shape_in_any_unit_and_projection() {
    let projected = |code| Image::floats(&ramp()).keys(&[[1024, 1], [3072, code]]);
    let compound = |code, vertical| projected(code).keys(&[[1024, 1], [3072, code], [4096, vertical]]);
    let at_60_north = [0.0, 8_399_738.0];
    let cases = [
        ("utm", projected(32633), [1.0, 1.0]),
        ("scaled", projected(32633).band_says("scale", "0.1"), [1.0, 0.1]),
        ("z-scale", compound(32633, 5703).doubles(33550, &[4.0, 4.0, 0.25]), [1.0, 0.25]),
        ("band-in-feet", projected(32633).band_says("unittype", "ft"), [1.0, FOOT]),
        ("vertical-feet", compound(26918, 6360), [1.0, FOOT]),
        ("all-feet", compound(2263, 6360).placed(4.0, [1e6, 2e5]), [FOOT, FOOT]),
        ("web-mercator", projected(3857).placed(4.0, at_60_north), [0.501, 1.0]),
        ("own-mercator", projected(0).keys(&[[1024, 1], [3075, 7]]).placed(4.0, [0.0, 8_362_699.0]), [0.501, 1.0]),
        ("arc-seconds", projected(0).keys(&[[1024, 2], [2054, 9104]]).placed(4.0 / 15.5, [0.0, 216e3]), [1.0, 1.0]),
        ("min-is-white", projected(32633).shorts(262, &[0]), [1.0, 1.0]),
        ("palette", Image::words(word_ramp()).placed(4.0, [5e5, 4e6]).shorts(262, &[3]), [1.0, 1.0]),
        ("high", Image::words(word_ramp().iter().map(|value| value + 60_000)).placed(4.0, [5e5, 4e6]), [1.0, 1.0]),
    ];
    let folder = Folder::new();
    for (name, image, units) in cases {
        let file = format!("{name}.tif");
        assert_units(folder.write(&file, tiff([image])), &file, "", units);
    }
}

#[test]
fn the_files_beside_a_raster_give_its_units() {
    let globe = r#"GEOGCS["g",DATUM["d",SPHEROID["s",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;
    let feet = format!(
        r#"PROJCS["p",{globe},PROJECTION["Transverse_Mercator"],PARAMETER["Central_Meridian",-74.0],PARAMETER["Scale_Factor",1.0],UNIT["Foot_US",0.3048006096012192]]"#
    );
    let with_heights = format!(r#"{feet},VERTCS["v",VDATUM["d"],PARAMETER["Direction",1.0],UNIT["Foot",0.3048]]"#);
    // On a globe a thousandth of the earth's size, these cells are far too large to be taken for degrees.
    let small_globe = globe.replace("6378137.0", "6378.137");
    let cases = [
        ("cellsize 4", feet.as_str(), [FOOT, 1.0]),
        ("cellsize 4", &with_heights, [FOOT, FOOT]),
        ("cellsize 4", "Projection STATEPLANE\r\nZunits FEET\r\nUnits FEET\r\n", [FOOT, FOOT]),
        ("xllcorner 10\nyllcorner 0\ncellsize 0.0359326", &small_globe, [1.0, 1.0]),
    ];
    for (header, projection, units) in cases {
        assert_units(Folder::new().write("a.asc", esri(header, "100")).write("a.prj", projection), "a.asc", "", units);
    }

    let folder = Folder::new();
    folder.write("a.png", png(&word_ramp(), None)).write("a.pgw", "4\n0\n0\n-4\n500000\n4000000\n");
    let band = "<PAMRasterBand band='1'><Scale>0.5</Scale><UnitType>Feet</UnitType></PAMRasterBand>";
    folder.write("a.png.aux.xml", format!("<PAMDataset>{band}</PAMDataset>"));
    assert_units(&folder, "a.png", "", [1.0, 0.5 * FOOT]);
    folder.refuses("simulate --set terrain.heightmap=a.png --dump a.pgw", &["would overwrite"]);
}

#[test]
fn every_way_of_marking_no_data_is_filled() {
    let holed = |marker: f32| {
        let mut values = ramp();
        values[MIDDLE] = marker;
        values
    };
    let holed_words: Vec<u16> = holed(0.0).iter().map(|&value| value as u16).collect();
    let is_data = |index: usize| if index == MIDDLE { 0 } else { u8::MAX };
    let mut sparse = Image::floats(&ramp()).no_data("-9999");
    sparse.strips[1].clear();
    // A row of a 1-bit mask takes two bytes.
    let mut mask = Image::plain(1, 1, vec![0xff; 2 * SIDE]).longs(254, &[4]).shorts(262, &[4]);
    mask.strips[SIDE / 2][0] = 0b1111_0111;
    let with_alpha = holed_words.iter().enumerate().flat_map(|(index, &value)| [value, is_data(index).into()]);
    let with_alpha =
        Image::words(with_alpha).shorts(258, &[16; 2]).shorts(277, &[2]).shorts(338, &[2]).shorts(339, &[1; 2]);

    let folder = Folder::new();
    folder.write("beside.tif.msk", tiff([Image::plain(8, 1, (0..SIDE * SIDE).map(is_data).collect())]));
    let files = [
        ("declared.tif", tiff([Image::floats(&holed(7.0)).no_data("7")])),
        ("nan.tif", tiff([Image::floats(&holed(f32::NAN)).no_data("nan")])),
        ("largest.tif", tiff([Image::floats(&holed(f32::MIN)).no_data("-3.40282e+38")])),
        ("sparse.tif", tiff([sparse])),
        ("masked.tif", tiff([Image::floats(&holed(0.0)), mask])),
        ("beside.tif", tiff([Image::floats(&holed(0.0))])),
        ("alpha.tif", tiff([with_alpha])),
        ("picture.tif", tiff([Image::words(holed_words.clone()).no_data("0")])),
        ("transparent.png", png(&holed_words, Some(0))),
    ];
    let scales = "terrain.vertical_scale = 1\nterrain.horizontal_scale = 4";
    for (file, bytes) in files {
        assert_units(folder.write(file, bytes), file, scales, [1.0, 1.0]);
    }
    for word in ["null", "NaN", "-nan", "-nan(ind)", "1.#QNAN", "-1.#INF", "-inf", "*", "-3.4028234663852886e+38"] {
        folder.write("a.asc", esri(&format!("cellsize 4\nNODATA_value {word}"), word));
        assert_units(&folder, "a.asc", "", [1.0, 1.0]);
    }
}

#[test]
fn no_height_is_too_large_to_be_stretched() {
    let folder = Folder::new();
    let full_range = |column: usize| (column * 65535 / (SIDE - 1)) as u16;
    let words = Image::words((0..SIDE * SIDE).map(|index| full_range(index % SIDE)));
    folder.write("a.tif", tiff([words.placed(4.0, [5e5, 4e6])]));
    let grey = |x, _| <(f32, f32, f32)>::from([f32::from(full_range(x)); 3]);
    exr::prelude::write_rgb_file(folder.path("a.exr"), SIDE, SIDE, grey).unwrap();
    for file in ["a.tif", "a.exr"] {
        let ground = ground(&folder, file, "terrain.height = 8");
        assert_eq!([-24.0, 0.0, 12.0, 24.0].map(|x| ground.height(x, 0.0).round()), [0.0, 4.0, 6.0, 8.0], "{file}");
    }
}

#[test]
fn a_file_whose_scale_cannot_be_known_is_refused_until_its_key_is_set() {
    let utm = || Image::floats(&ramp()).keys(&[[1024, 1], [3072, 32633]]);
    let folder = Folder::new();
    folder.write("broken.prj", "PROJCS[".repeat(100_000));
    let cases = [
        ("greys.png", png(&word_ramp(), None), "vertical_scale"),
        ("cubits.tif", tiff([utm().band_says("unittype", "cubit")]), "vertical_scale"),
        ("depths.tif", tiff([utm().keys(&[[1024, 1], [3072, 32633], [4096, 5715]])]), "vertical_scale"),
        ("tall.tif", tiff([utm().band_says("scale", "1000")]), "vertical_scale"),
        ("unlisted.tif", tiff([utm().keys(&[[1024, 1], [3072, 1]])]), "horizontal_scale"),
        ("either.asc", esri("xllcorner 10\nyllcorner 45\ncellsize 0.5", "100").into(), "horizontal_scale"),
        ("broken.asc", esri("cellsize 4", "100").into(), "horizontal_scale"),
    ];
    for (file, bytes, key) in cases {
        let command = format!("config --set terrain.fit=metres --set terrain.heightmap={file}");
        folder.write(file, bytes).refuses(&command, &[file, &format!("terrain.{key}")]);
        assert_units(&folder, file, "terrain.vertical_scale = 0.5\nterrain.horizontal_scale = 2", [0.5, 0.5]);
    }

    let settings = r#"terrain = { heightmap = \"either.asc\", fit = \"metres\" }\nrocks.count = 0"#;
    let recording = format!("{{\"format\":\"rockfield recording\",\"version\":1,\"settings\":\"{settings}\"}}\n");
    let (_, stderr) = folder.write("old.jsonl", recording).expect(0, "simulate --replay old.jsonl");
    assert!(stderr.contains("warning") && stderr.contains("terrain.horizontal_scale"), "{stderr}");
}

#[test]
fn a_crop_and_a_guess_are_warned_of() {
    let cases: [(_, &[&str]); 4] = [
        (esri("cellsize 100", "100"), &["800 x 800 m", "600 m"]),
        (esri("xllcorner 10\nyllcorner 45\ncellsize 0.0001", "100"), &["degrees", "terrain.horizontal_scale"]),
        (esri("cellsize 4\nNODATA_value -1", "-9999"), &["-9999", "no data"]),
        (esri("cellsize 4", "100"), &[]),
    ];
    for (text, words) in cases {
        let command = "config --set terrain.fit=metres --set terrain.vertical_scale=0.5 --set terrain.heightmap=a.asc";
        let (_, stderr) = Folder::new().write("a.asc", text).expect(0, command);
        assert!(words.iter().all(|word| stderr.contains(word)) && stderr.is_empty() == words.is_empty(), "{stderr}");
    }
}

#[test]
fn an_exr_is_its_display_window_and_names_a_compression_that_cannot_be_read() {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, IntegerBounds, Vec2, WritableImage};

    let folder = Folder::new();
    let write = |name: &str, corner: (i32, i32), side: usize, values: Vec<f32>| {
        let channels = AnyChannels::sort([AnyChannel::new("Y", FlatSamples::F32(values))].into_iter().collect());
        let mut image = Image::from_channels((side, side), channels);
        image.layer_data.attributes.layer_position = Vec2::from(corner);
        image.attributes.display_window = IntegerBounds::from_dimensions((8, 8));
        image.write().to_file(folder.path(name)).unwrap();
    };
    write("whole.exr", (0, 0), 8, (0..64).map(|index| f32::from(index % 8 >= 4 && index / 8 < 4)).collect());
    write("cropped.exr", (4, 0), 4, vec![1.0; 16]);
    let hash = |file: &str| {
        let scene = scene(&folder, &format!("rocks = {{ count = 100, mask = '{file}' }}"));
        scene.simulation.state_hash(&scene.world)
    };
    assert_eq!(hash("cropped.exr"), hash("whole.exr"));

    let mut bytes = std::fs::read(folder.path("whole.exr")).unwrap();
    let attribute = b"compression\0compression\0\x01\0\0\0";
    let value = bytes.windows(attribute.len()).position(|window| window == attribute).unwrap() + attribute.len();
    bytes[value] = 13;
    folder.write("new.exr", bytes).refuses("config --set terrain.heightmap=new.exr", &["new.exr", "ZSTD"]);
}
