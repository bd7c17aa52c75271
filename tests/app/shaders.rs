use naga::{
    back::{hlsl, msl},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use rockfield::render::{SHADERS, compose};

fn validate(name: &str, source: &str) -> (naga::Module, ModuleInfo) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32)
            .validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source))))
}

#[test]
fn every_pass_validates_and_translates_to_hlsl_and_msl() {
    let passes: Vec<_> =
        SHADERS.iter().filter(|(_, text)| text.contains("@vertex") || text.contains("@compute")).collect();
    assert_eq!(passes.len(), 15);
    for (&(name, text), multisampled) in passes.into_iter().flat_map(|pass| [(pass, false), (pass, true)]) {
        let (module, info) = validate(name, &compose(text, multisampled).unwrap());
        let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), hlsl::PipelineOptions::default());
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
        assert!(written.entry_point_names.iter().all(Result::is_ok), "{name} in HLSL");
        let options = msl::Options { lang_version: (2, 3), ..msl::Options::default() };
        let (_, written) = msl::write_string(&module, &info, &options, &msl::PipelineOptions::default()).unwrap();
        assert!(written.entry_point_names.iter().all(Result::is_ok), "{name} in MSL");
    }
}

#[test]
fn every_import_names_what_its_module_declares() {
    for (shader, text) in SHADERS {
        for (module, names) in text.lines().filter_map(|line| line.strip_prefix("import package::")?.split_once("::")) {
            let constants = compose("import package::constants::{SUN};", false).unwrap();
            let source = SHADERS.iter().find(|(name, _)| *name == module).map_or(&*constants, |(_, text)| text);
            for name in names.trim_matches(['{', '}', ';']).split(", ") {
                let forms =
                    [format!("fn {name}("), format!("struct {name} "), format!(" {name}:"), format!("const {name} ")];
                assert!(forms.iter().any(|form| source.contains(form)), "{shader} imports {name} from {module}");
            }
        }
    }
}

#[test]
fn the_wind_compiles_alone() {
    let (module, _) = validate("wind", include_str!("../../shaders/wind.wgsl"));
    assert!(module.functions.iter().any(|(_, function)| function.name.as_deref() == Some("wind_at")));
}
