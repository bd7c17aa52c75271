//! The tuning panel: the settings that change in place.

use egui::{Color32, Slider, SliderClamping, Ui};
use toml::Value;

use super::{overlay::scrolling, step_cost::StepCost, tuning::Tuning};
use crate::config::Config;

/// Points.
const WIDTH: f32 = 360.0;

/// Save comes first and the warning last, so that nothing moves under the pointer.
pub(super) fn show(ui: &mut Ui, tuning: &mut Tuning, step_cost: StepCost) {
    ui.set_width(WIDTH);
    ui.horizontal(|ui| {
        if ui.add_enabled(!tuning.edits.is_empty(), egui::Button::new("Save")).clicked() {
            let outcome = tuning.save();
            tuning.report(outcome);
        }
        ui.weak(format!("{} unsaved", tuning.edits.len()));
    });
    ui.separator();
    scrolling(ui, |ui| {
        Rows { ui, tuning }.all(step_cost);
        if let Some(warning) = tuning.config.pool_warning() {
            ui.colored_label(Color32::YELLOW, warning);
        }
    });
}

struct Rows<'a> {
    ui: &'a mut Ui,
    tuning: &'a mut Tuning,
}

impl Rows<'_> {
    fn all(&mut self, step_cost: StepCost) {
        let Config { tiers, wind, graphics, rocks, click, .. } = self.tuning.config.clone();
        self.number("tiers.full_radius", tiers.full_radius, 0.0..=tiers.simplified_radius);
        self.number(
            "tiers.simplified_radius",
            tiers.simplified_radius,
            tiers.full_radius..=tiers.full_radius.max(200.0),
        );
        self.number("tiers.hysteresis", tiers.hysteresis, 0.0..=20.0);
        self.number("tiers.pool_size", tiers.pool_size, 0..=4096);
        self.number("tiers.promotions_per_tick", tiers.promotions_per_tick, 0..=512);
        self.ui.horizontal(|ui| {
            Rows { ui, tuning: self.tuning }.number("tiers.motion_budget", tiers.motion_budget, 0..=20_000);
            if let Some(ms) = step_cost.of(tiers.motion_budget).filter(|_| tiers.motion_budget > 0) {
                ui.weak(format!("about {ms:.1} ms"));
            }
        });
        self.ui.separator();
        self.number("rocks.friction", rocks.friction, 0.0..=2.0);
        self.number("rocks.restitution", rocks.restitution, 0.0..=1.0);
        self.number("click.radius", click.radius, 1.0..=60.0);
        self.number("click.speed", click.speed, 0.0..=40.0);
        self.number("click.crater_depth", click.crater_depth, 0.0..=8.0);
        self.ui.separator();
        self.number("wind.strength", wind.strength, 0.0..=4.0);
        self.number("wind.direction", wind.direction, 0.0..=360.0);
        self.number("wind.gust_strength", wind.gust_strength, 0.0..=4.0);
        self.ui.separator();
        self.number("graphics.view_distance", graphics.view_distance, 50.0..=2000.0);
        self.number("graphics.min_rock_pixels", graphics.min_rock_pixels, 0.0..=4.0);
        self.choice("graphics.quality", &graphics.quality, &["auto", "low", "medium", "high"]);
        self.choice("graphics.present_mode", &graphics.present_mode, &["vsync", "mailbox", "immediate"]);
        self.switches([
            ("graphics.shadows", graphics.shadows),
            ("graphics.ambient_occlusion", graphics.ambient_occlusion),
        ]);
        self.switches([("graphics.dust", graphics.dust), ("graphics.reflections", graphics.reflections)]);
        self.switches([("graphics.horizon", graphics.horizon), ("graphics.occlusion", graphics.occlusion)]);
    }

    fn switches(&mut self, pair: [(&'static str, bool); 2]) {
        self.ui.columns(2, |columns| {
            for (ui, (key, mut is_on)) in columns.iter_mut().zip(pair) {
                Rows { ui, tuning: self.tuning }
                    .row(key, |ui, label| ui.checkbox(&mut is_on, label).changed().then_some(is_on.into()));
            }
        });
    }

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
    use crate::{
        app::window::{gui, overlay},
        config::Stack,
    };

    fn panel(file: &std::path::Path, text: &str, pins: &[&str]) -> Harness<'static, Tuning> {
        std::fs::write(file, text).unwrap();
        let stack = Stack::new(None, pins).unwrap().with_file(Some(file));
        let (mut step_cost, mut steps) = (StepCost::default(), crate::Steps::default());
        steps.far = 2000;
        step_cost.add(std::time::Duration::from_millis(3), steps);
        let show = move |ui: &mut Ui, tuning: &mut Tuning| show(ui, tuning, step_cost);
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
    fn in_a_small_window_the_cards_stay_apart_and_save_stays_put() {
        let folder = tempfile::tempdir().unwrap();
        let stack = Stack::new(None, &[""; 0]).unwrap().with_file(Some(&folder.path().join("my.toml")));
        std::fs::write(folder.path().join("my.toml"), "").unwrap();
        let both = |ui: &mut Ui, tuning: &mut Tuning| {
            let panel =
                overlay::card(ui.ctx(), "panel", egui::Align2::RIGHT_TOP, |ui| show(ui, tuning, StepCost::default()));
            overlay::show(ui.ctx(), None, tuning, panel.left());
        };
        let tuning = Tuning::new(stack.clone(), stack.load().unwrap());
        let mut harness = Harness::builder().with_size([640.0, 540.0]).build_ui_state(both, tuning);
        gui::set_style(&harness.ctx);
        harness.run();
        let save = harness.get_by_label("Save").rect();
        assert!(harness.get_by_label("graphics.occlusion").rect().bottom() < 540.0);

        harness.state_mut().edit("tiers.full_radius", 29.into()).unwrap();
        harness.state_mut().error = Some("a long complaint ".repeat(30));
        harness.run();
        assert_eq!(harness.get_by_label("Save").rect(), save);
        assert!(harness.get_by_label_contains("a long complaint").rect().right() < save.left());

        harness.state_mut().choose_scene("pour").unwrap();
        let Tuning { config, stack, .. } = harness.state();
        assert_eq!((config.pours.len(), config.tiers.full_radius, stack.scene()), (1, 29.0, Some("pour")));
    }

    #[test]
    fn the_motion_budget_is_shown_in_milliseconds() {
        let folder = tempfile::tempdir().unwrap();
        panel(&folder.path().join("my.toml"), "tiers.motion_budget = 5000", &[]).get_by_label_contains("about 7.5 ms");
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
