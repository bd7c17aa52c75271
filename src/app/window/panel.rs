//! The tuning panel: the settings that change in place.

use egui::{Color32, Slider, SliderClamping, Ui};
use toml::Value;

use super::tuning::Tuning;

pub(super) fn show(ui: &mut Ui, tuning: &mut Tuning) {
    let (tiers, wind, graphics) = (tuning.config.tiers, tuning.config.wind, tuning.config.graphics.clone());
    let mut rows = Rows { ui, tuning };
    rows.number("tiers.full_radius", tiers.full_radius, 0.0..=tiers.simplified_radius);
    rows.number("tiers.simplified_radius", tiers.simplified_radius, tiers.full_radius..=tiers.full_radius.max(200.0));
    rows.number("tiers.hysteresis", tiers.hysteresis, 0.0..=20.0);
    rows.number("tiers.pool_size", tiers.pool_size, 0..=4096);
    rows.number("tiers.promotions_per_tick", tiers.promotions_per_tick, 0..=512);
    rows.ui.separator();
    rows.number("wind.strength", wind.strength, 0.0..=4.0);
    rows.number("wind.direction", wind.direction, 0.0..=360.0);
    rows.number("wind.gust_strength", wind.gust_strength, 0.0..=4.0);
    rows.ui.separator();
    rows.number("graphics.view_distance", graphics.view_distance, 50.0..=2000.0);
    rows.number("graphics.min_rock_pixels", graphics.min_rock_pixels, 0.0..=4.0);
    rows.choice("graphics.quality", &graphics.quality, &["auto", "low", "medium", "high"]);
    rows.choice("graphics.present_mode", &graphics.present_mode, &["vsync", "mailbox", "immediate"]);
    let mut shadows = graphics.shadows;
    rows.row("graphics.shadows", |ui, label| ui.checkbox(&mut shadows, label).changed().then_some(shadows.into()));

    if let Some(warning) = tuning.config.pool_warning() {
        ui.colored_label(Color32::YELLOW, warning);
    }
    ui.separator();
    ui.horizontal(|ui| {
        if ui.add_enabled(!tuning.edits.is_empty(), egui::Button::new("Save")).clicked() {
            let outcome = tuning.save();
            tuning.report(outcome);
        }
        ui.weak(format!("{} unsaved", tuning.edits.len()));
    });
}

struct Rows<'a> {
    ui: &'a mut Ui,
    tuning: &'a mut Tuning,
}

impl Rows<'_> {
    fn row(&mut self, key: &'static str, widget: impl FnOnce(&mut Ui, String) -> Option<Value>) {
        let pinned = self.tuning.stack.pins(key);
        let label = if pinned { format!("{key} (--set)") } else { key.to_owned() };
        if let Some(value) = self.ui.add_enabled_ui(!pinned, |ui| widget(ui, label)).inner {
            let outcome = self.tuning.edit(key, value);
            self.tuning.report(outcome);
        }
    }

    fn number<T: egui::emath::Numeric>(&mut self, key: &'static str, mut value: T, range: std::ops::RangeInclusive<T>) {
        self.row(key, |ui, label| {
            let changed = ui.add(Slider::new(&mut value, range).clamping(SliderClamping::Never).text(label)).changed();
            // To the hundredth, so that the file gets 12.3 and not an f32's 12.300000190734863.
            changed.then(|| {
                if T::INTEGRAL {
                    (value.to_f64() as i64).into()
                } else {
                    ((value.to_f64() * 100.0).round() / 100.0).into()
                }
            })
        });
    }

    fn choice(&mut self, key: &'static str, current: &impl serde::Serialize, names: &[&'static str]) {
        let current = Value::try_from(current).ok();
        self.row(key, |ui, label| {
            let buttons = ui.horizontal(|ui| {
                let clicked = names
                    .iter()
                    .filter(|&&name| ui.selectable_label(current == Some(name.into()), name).clicked())
                    .last();
                ui.label(label);
                clicked
            });
            buttons.inner.map(|&name| name.into())
        });
    }
}

#[cfg(test)]
mod tests {
    use egui::accesskit::Role;
    use egui_kittest::{
        Harness,
        kittest::{NodeT, Queryable},
    };

    use super::*;
    use crate::config::Stack;

    fn panel(file: &std::path::Path, text: &str, pins: &[&str]) -> Harness<'static, Tuning> {
        std::fs::write(file, text).unwrap();
        let stack = Stack::new(None, pins).unwrap().with_file(Some(file));
        let mut harness = Harness::new_ui_state(show, Tuning::new(stack.clone(), stack.load().unwrap()));
        harness.run();
        harness
    }

    #[test]
    fn a_slider_changes_its_setting_and_save_keeps_the_file_s_comments() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("my.toml");
        let mut harness = panel(&file, "[tiers]\npool_size = 512 # tight\n", &[]);
        harness.get_by_role_and_label(Role::Slider, "tiers.pool_size").click();
        harness.run();
        let pool_size = harness.state().config.tiers.pool_size;
        assert!((1800..2300).contains(&pool_size), "a click in the middle gave {pool_size}");
        assert!(harness.state_mut().poll());

        harness.get_by_label("Save").click();
        harness.run();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), format!("[tiers]\npool_size = {pool_size} # tight\n"));
        harness.get_by_label("0 unsaved");
    }

    #[test]
    fn a_pinned_setting_is_marked_and_disabled_and_a_small_pool_is_warned_of() {
        let folder = tempfile::tempdir().unwrap();
        let harness = panel(&folder.path().join("my.toml"), "", &["tiers.full_radius=29"]);
        assert!(
            harness.get_by_role_and_label(Role::Slider, "tiers.full_radius (--set)").accesskit_node().is_disabled()
        );
        harness.get_by_label_contains("try tiers.pool_size = 1024");
    }
}
