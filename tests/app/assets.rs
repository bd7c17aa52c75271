//! Heightmaps and models, as files that the tests make.

use image::{DynamicImage, ImageBuffer, ImageFormat, Luma};
use serde_json::{Value, json};

use crate::{Folder, SMALL};

/// Two rows of two. The last differs from its 8-bit neighbours in the low byte.
const SAMPLES: [u16; 4] = [0, 65535, 13107, 30000];

fn png(picture: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn grey() -> DynamicImage {
    ImageBuffer::<Luma<u16>, _>::from_raw(2, 2, SAMPLES.to_vec()).unwrap().into()
}

/// The ground's y at the corners, where observers stand, in the order of [`SAMPLES`].
fn corner_heights(folder: &Folder, file: &str) -> Vec<f32> {
    let observers =
        [(-20, -20), (20, -20), (-20, 20), (20, 20)].map(|(x, z)| format!("{{ path = [[{x}, {z}]], speed = 0 }}"));
    let settings = format!(
        "world.size = 40\nplayer.enabled = false\nrocks.count = 0\nterrain = {{ height = 655.35, heightmap = {file:?} }}\nobservers = [{}]",
        observers.join(",")
    );
    folder.write("maps/my.toml", settings).simulate("--config maps/my.toml --ticks 1 --trace t.csv");
    folder.rows("t.csv").iter().map(|row| row[4].parse().unwrap()).collect()
}

#[test]
fn every_kind_of_heightmap_gives_the_same_ground_to_the_last_bit() {
    let folder = Folder::new();
    let raw: Vec<u8> = SAMPLES.into_iter().flat_map(u16::to_le_bytes).collect();
    folder.write("maps/a.r16", &raw).write("maps/a.RAW", &raw).write("maps/é a.PNG", png(grey()));
    folder.write("maps/rgb.png", png(grey().into_rgb16())).write("maps/alpha.png", png(grey().into_luma_alpha16()));
    exr::prelude::write_rgb_file(folder.path("maps/a.exr"), 2, 2, |x, y| {
        <(f32, f32, f32)>::from([f32::from(SAMPLES[y * 2 + x]) / 65535.0; 3])
    })
    .unwrap();
    for file in ["a.r16", "a.RAW", "é a.PNG", "rgb.png", "alpha.png", "a.exr"] {
        let steps: Vec<u16> =
            corner_heights(&folder, file).iter().map(|height| (height * 100.0).round() as u16).collect();
        assert_eq!(steps, SAMPLES, "{file}");
    }
    folder.write("maps/wide.png", png(image::GrayImage::from_raw(3, 2, vec![0, 9, 255, 51, 9, 0]).unwrap()));
    assert_eq!(
        corner_heights(&folder, "wide.png").iter().map(|height| height.round()).collect::<Vec<_>>(),
        [0.0, 655.0, 131.0, 0.0]
    );
}

#[test]
fn a_big_endian_heightmap_needs_its_setting_and_then_gives_the_same_ground() {
    let folder = Folder::new();
    let ramp = || (0..64 * 64u16).map(|index| 20_000 + index % 64 * 37 + index / 64 * 11);
    folder.write("little.raw", ramp().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.write("big.raw", ramp().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    folder.refuses("config --set terrain.heightmap=big.raw", &["big.raw", "byte order", "terrain.byte_order"]);
    let hash =
        |rest| folder.simulate(&format!("{SMALL} --ticks 0 --set terrain.heightmap={rest}"))["state_hash"].clone();
    assert_eq!(hash("big.raw --set terrain.byte_order=big"), hash("little.raw"));
    assert_ne!(hash("big.raw --set terrain.byte_order=little"), hash("little.raw"));
}

#[test]
fn a_render_with_layers_gives_the_heights_of_its_picture() {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};

    let folder = Folder::new();
    let channel = |name: &str, values: [f32; 4]| AnyChannel::new(name, FlatSamples::F32(values.to_vec()));
    let heights = SAMPLES.map(|sample| f32::from(sample) / 65535.0);
    let channels =
        [channel("View.Combined.R", heights), channel("View.Normal.X", [0.0; 4]), channel("View.Normal.Y", [0.5; 4])];
    let image = Image::from_channels((2, 2), AnyChannels::sort(channels.into_iter().collect()));
    image.write().to_file(folder.write("maps/a.exr", "").path("maps/a.exr")).unwrap();
    assert!(corner_heights(&folder, "a.exr").iter().map(|height| (height * 100.0).round() as u16).eq(SAMPLES));
}

#[test]
fn a_bad_heightmap_is_refused_with_its_file_and_cause() {
    let faults = [
        ("empty.png", Vec::new(), "empty"),
        ("cut.png", png(grey())[..45].to_vec(), "cut off"),
        ("wide.png", png(image::GrayImage::new(8194, 1)), "8193"),
        ("red.png", png(image::RgbImage::from_pixel(2, 2, image::Rgb([255, 0, 0]))), "colour"),
        ("cut.r16", vec![0; 7], "cut off"),
        ("cut.exr", vec![0x76, 0x2f, 0x31, 0x01], "cut off"),
        ("photo.jpg", vec![1], ".png"),
    ];
    for (file, bytes, cause) in faults {
        Folder::new().write(file, bytes).refuses(&format!("simulate --set terrain.heightmap={file}"), &[file, cause]);
    }
    Folder::new().refuses("config --set terrain.heightmap=missing.png", &["missing.png"]);
}

/// A pyramid with neither normals nor indices, in two primitives, of which a node flattens the height.
fn pyramid(height: f32) -> (Value, Vec<u8>) {
    let (top, base) = ([0.0, 1.0, 0.0], [[-1f32, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]]);
    let sides = (0..4).flat_map(|side| [base[side], base[(side + 1) % 4], top]);
    let bytes: Vec<u8> =
        sides.chain([0, 2, 1, 0, 3, 2].map(|corner| base[corner])).flatten().flat_map(f32::to_le_bytes).collect();
    let accessor = |first: usize, count: usize| json!({ "bufferView": 0, "byteOffset": first * 12, "count": count, "componentType": 5126, "type": "VEC3", "min": [-1, 0, -1], "max": [1, 1, 1] });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1], "translation": [500, 20, 0] }, { "mesh": 0, "scale": [1, height, 1] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }, { "attributes": { "POSITION": 1 } }] }],
        "accessors": [accessor(0, 12), accessor(12, 6)],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": "rock.bin", "byteLength": bytes.len() }],
    });
    (document, bytes)
}

const ONE_MODEL: &str = "--scene flat --set player.enabled=false --set rocks.count=0 --set rocks.meshes=['rock.gltf']";

#[test]
fn a_model_is_transformed_centred_and_scaled_to_its_rock() {
    let ((document, bytes), folder) = (pyramid(0.4), Folder::new());
    folder.write("rock.gltf", document.to_string()).write("rock.bin", bytes);
    folder.write("rockfield.toml", "rocks.placed = [{ position = [0, 0.5, 0], radius = 2 }]");
    folder.simulate(&format!("{ONE_MODEL} --ticks 120 --dump d.csv"));
    // The centre of mass is a quarter of the way up, and the corners are at the radius. A squash may lower it.
    let (height, unsquashed) = (folder.rows("d.csv")[0][4].parse::<f32>().unwrap(), 0.1 * 2.0 / 2.01f32.sqrt());
    assert!((unsquashed * 0.6..unsquashed + 0.005).contains(&height), "{height}");
}

#[test]
fn what_a_model_holds_besides_its_triangles_changes_nothing() {
    let (plain, bytes) = pyramid(1.0);
    let changes: [fn(&mut Value); 12] = [
        |_| (),
        |model| model["meshes"][0]["primitives"][0]["attributes"]["_BATCHID"] = json!(0),
        |model| model["scenes"] = json!([{ "nodes": [0] }, { "name": "no nodes" }]),
        |model| {
            model["accessors"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "count": 12, "componentType": 5126, "type": "VEC3" }));
            model["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 2 }]);
        },
        |model| model["animations"] = json!([{ "channels": [{ "sampler": 0, "target": { "path": "pointer" } }] }]),
        |model| {
            model["meshes"][0]["primitives"].as_array_mut().unwrap().push(json!({ "attributes": { "COLOR_0": 0 } }))
        },
        |model| model["buffers"][0]["uri"] = json!("50%decimated.bin"),
        |model| model["buffers"][0]["uri"] = json!("50%25decimated.bin"),
        |model| model["buffers"].as_array_mut().unwrap().push(json!({ "uri": "animation.bin", "byteLength": 8 })),
        |model| model["nodes"][0]["translation"] = json!([500_000, 1200, -5_000_000]),
        |model| {
            let text = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, pyramid(1.0).1);
            model["buffers"][0]["uri"] = json!(format!("data:application/octet-stream;base64,{text}"));
        },
        |model| {
            model["skins"] = json!([{ "joints": [0] }]);
            model["nodes"][1] = json!({ "mesh": 0, "skin": 0, "scale": [5, 1, 1] });
        },
    ];
    let hashes = changes.map(|change| {
        let (mut model, folder) = (plain.clone(), Folder::new());
        change(&mut model);
        folder.write("rock.gltf", model.to_string()).write("rock.bin", &bytes).write("50%decimated.bin", &bytes);
        folder.simulate(&format!("{ONE_MODEL} --set rocks.count=20 --ticks 0"))["state_hash"].clone()
    });
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}

#[test]
fn a_skinned_model_takes_the_shape_that_its_joints_give_it() {
    let ((plain, mut bytes), (mut skinned, _)) = (pyramid(0.5), pyramid(3.0));
    // Every vertex is bound to the first joint alone.
    bytes.extend([[0; 4]; 12].into_iter().chain([[255, 0, 0, 0]; 12]).flatten());
    let accessor = |offset: usize| json!({ "bufferView": 0, "byteOffset": offset, "count": 12, "componentType": 5121, "type": "VEC4" });
    skinned["accessors"].as_array_mut().unwrap().extend([accessor(216), accessor(264)]);
    for primitive in skinned["meshes"][0]["primitives"].as_array_mut().unwrap() {
        primitive["attributes"]["JOINTS_0"] = json!(2);
        primitive["attributes"]["WEIGHTS_0"] = json!(3);
    }
    skinned["bufferViews"][0]["byteLength"] = json!(bytes.len());
    skinned["buffers"][0]["byteLength"] = json!(bytes.len());
    skinned["nodes"][0]["scale"] = json!([1, 0.5, 1]);
    skinned["nodes"][1]["skin"] = json!(0);
    skinned["skins"] = json!([{ "joints": [0] }]);
    let [plain, skinned] = [plain, skinned].map(|model| {
        let folder = Folder::new();
        folder.write("rock.gltf", model.to_string()).write("rock.bin", &bytes);
        folder.simulate(&format!("{ONE_MODEL} --set rocks.count=20 --ticks 0"))["state_hash"].clone()
    });
    assert_eq!(skinned, plain);
}

#[test]
fn a_bad_model_is_refused_with_its_file_and_cause() {
    let (sound, bytes) = pyramid(1.0);
    let with = |pointer: &str, value: Value| {
        let mut document = sound.clone();
        document["extensionsRequired"] = json!([]);
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string()
    };
    let faults = [
        (String::new(), "empty"),
        (sound.to_string()[..90].to_owned(), "cut off"),
        ("glTF\u{2}\0\0\0\u{4}\0\0\0".to_owned(), "cut off"),
        (pyramid(0.0).0.to_string(), "flat"),
        (with("/scenes/0/nodes", json!([])), "empty"),
        (with("/nodes/0/children", json!([0])), "inside itself"),
        (with("/buffers/0/uri", json!("missing.bin")), "missing"),
        (with("/accessors/0/count", json!(6_000_003)), "2,000,000"),
        (with("/accessors/0/count", json!(600)), "damaged"),
        (with("/extensionsRequired", json!(["KHR_draco_mesh_compression"])), "KHR_draco_mesh_compression"),
    ];
    for (text, cause) in faults {
        Folder::new()
            .write("rock.gltf", text)
            .write("rock.bin", &bytes)
            .refuses(&format!("simulate {ONE_MODEL}"), &["rock.gltf", cause]);
    }
}
