//! The figures drawn over the picture.

use egui::{Align2, Color32, Context, Grid, Rect, RichText, Ui, ecolor::Hsva, vec2};

use super::{
    controls::HELP,
    history::{Bound, History, RECENT_FRAMES},
    play::Play,
    tuning::Tuning,
};
use crate::{
    Steps,
    app::{STAGES, stages::WORKING_STAGES},
    config::SCENES,
};

/// Points.
const WIDTH: f32 = 300.0;
const MARGIN: f32 = 8.0;
const CHART_HEIGHT: f32 = 64.0;
/// The same hues as the tint on the rocks.
const TIERS: [(&str, Color32); 3] = [
    ("full", Color32::from_rgb(255, 110, 95)),
    ("simplified", Color32::from_rgb(245, 210, 80)),
    ("dormant", Color32::from_rgb(130, 170, 255)),
];
const SLOWED: Color32 = Color32::from_rgb(220, 140, 255);

pub(super) struct Facts<'a> {
    pub play: &'a Play,
    pub history: &'a History,
    pub adapter: &'a str,
    /// The display's period, with vsync on.
    pub refresh_ms: Option<f32>,
}

/// A box at an edge of the window. Returns what it covers.
pub(super) fn card(context: &Context, name: &str, anchor: Align2, contents: impl FnOnce(&mut Ui)) -> Rect {
    let area = egui::Area::new(egui::Id::unique(name)).anchor(anchor, anchor.to_sign() * -MARGIN).fade_in(false).show(
        context,
        |ui| {
            egui::Frame::new()
                .fill(Color32::from_rgba_unmultiplied(14, 16, 20, 222))
                .corner_radius(5)
                .inner_margin(MARGIN)
                .show(ui, contents);
        },
    );
    area.response.rect
}

/// It scrolls where it would run past the bottom of the window.
pub(super) fn scrolling(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let room = (ui.ctx().content_rect().bottom() - ui.cursor().top() - 2.0 * MARGIN).max(0.0);
    egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, contents);
}

/// One column at the left, within the `room` in points that the panel leaves. With no `facts` it shows only an error.
pub(super) fn show(context: &Context, facts: Option<&Facts>, tuning: &mut Tuning, room: f32) {
    if facts.is_none() && tuning.error.is_none() {
        return;
    }
    card(context, "figures", Align2::LEFT_TOP, |ui| {
        ui.set_width((room - 4.0 * MARGIN).clamp(WIDTH / 3.0, WIDTH));
        scrolling(ui, |ui| {
            if let Some(error) = &tuning.error {
                ui.colored_label(Color32::from_rgb(255, 130, 115), error);
                ui.label("The last good settings are still running.");
            }
            let Some(facts) = facts else { return };
            frame_rate(ui, facts);
            pool(ui, facts.play);
            scene_menu(ui, tuning);
            ui.collapsing("Keys", keys);
            ui.collapsing("Counts", |ui| counts(ui, facts));
            ui.collapsing("Stages", |ui| stages(ui, facts.history));
            ui.collapsing("Worst frames", |ui| worst_frames(ui, facts.history));
            ui.collapsing("Adapter and settings", |ui| {
                ui.label(facts.adapter);
                let file = tuning.stack.editable_file();
                ui.label(file.map_or("settings from the replay".into(), |file| format!("watching {}", file.display())));
            });
        });
    });
}

fn scene_menu(ui: &mut Ui, tuning: &mut Tuning) {
    let current = tuning.stack.scene().unwrap_or("replay").to_owned();
    egui::ComboBox::from_label("scene").selected_text(&current).height(400.0).show_ui(ui, |ui| {
        for &(name, _) in SCENES {
            if ui.selectable_label(name == current, name).clicked() {
                let outcome = tuning.choose_scene(name);
                tuning.report(outcome);
            }
        }
    });
}

fn keys(ui: &mut Ui) {
    Grid::new("keys").min_row_height(0.0).show(ui, |ui| {
        for (keys, meaning) in HELP {
            ui.strong(keys);
            ui.label(meaning);
            ui.end_row();
        }
    });
}

fn pool(ui: &mut Ui, Play { scene, .. }: &Play) {
    let (counts, pool_size) = (scene.simulation.report().counts, scene.simulation.settings().tiers.pool_size);
    let pool = format!("pool {} of {pool_size}, {} denied, {} moving", counts.full, counts.denied, counts.moving);
    let colour = if counts.denied > 0 { Color32::from_rgb(150, 60, 40) } else { Color32::from_rgb(40, 90, 120) };
    ui.add(
        egui::ProgressBar::new(counts.full as f32 / pool_size.max(1) as f32).text(pool).fill(colour).corner_radius(2),
    );
    let Steps { near, far, slowest_pace, .. } = scene.simulation.report().steps;
    if far > 0 {
        ui.colored_label(SLOWED, format!("steps: {near} near, {far} far; slowest pace {slowest_pace:.2}"));
    }
}

fn frame_rate(ui: &mut Ui, Facts { play, history, refresh_ms, .. }: &Facts) {
    let frame_ms = history.mean(|frame_ms, _| frame_ms).max(1e-3);
    let bound = match history.bound(*refresh_ms) {
        Bound::Cpu => "the CPU",
        Bound::Gpu => "the GPU",
        Bound::Vsync => "vsync",
    };
    ui.label(RichText::new(format!("{:.0} fps, bound by {bound}", 1e3 / frame_ms)).size(16.0).strong());
    let gpu = history.measured.gpu_ms().map_or("untimed".into(), |ms| format!("{ms:.2} ms"));
    ui.label(format!("frame {frame_ms:.2} ms   CPU {:.2} ms   GPU {gpu}", history.mean(|_, stages| stages.working())));
    let diverged = play.replay.as_ref().is_some_and(|replay| replay.diverged_at.is_some());
    let states = [
        (play.paused, "paused"),
        (play.by_hand, "by hand"),
        (play.recorder.is_some(), "recording"),
        (play.replay.is_some(), "replay"),
        (diverged, "diverged"),
    ];
    let states: String = states.iter().filter(|(on, _)| *on).flat_map(|&(_, state)| [", ", state]).collect();
    ui.label(format!("tick {}{states}.   P tunes, H hides", play.scene.simulation.ticks()));
}

fn counts(ui: &mut Ui, Facts { play, history, .. }: &Facts) {
    let (scene, drawn) = (&play.scene, history.measured.counts);
    let counts = scene.simulation.report().counts;
    let chunks = scene.meadow.as_ref().map_or([0; 3], |meadow| meadow.counts(&scene.world));
    Grid::new("tiers").min_col_width(58.0).show(ui, |ui| {
        ui.label("");
        for (name, colour) in TIERS {
            ui.colored_label(colour, name);
        }
        ui.end_row();
        for (name, row) in [("rocks", [counts.full, counts.simplified, counts.dormant]), ("grass chunks", chunks)] {
            ui.label(name);
            for count in row {
                ui.strong(count.to_string());
            }
            ui.end_row();
        }
    });
    let [promoted, demoted, woken, slept] = play.tier_changes;
    ui.label(format!("a tick: {promoted} promoted, {demoted} demoted, {woken} woken, {slept} slept"));
    ui.label(format!("drawn: {} rocks, {} blades", drawn.rocks_drawn, drawn.blades_drawn));
    ui.label(format!(
        "{} draw calls, {:.2} M triangles, {} bytes sent",
        drawn.draw_calls,
        drawn.triangles as f32 / 1e6,
        drawn.uploaded_bytes
    ));
}

fn stage_colour(stage: usize) -> Color32 {
    // Steps of the golden ratio keep neighbours apart in hue.
    Hsva::new((stage as f32 * 0.618).fract(), 0.72, 0.85, 1.0).into()
}

fn stages(ui: &mut Ui, history: &History) {
    let tallest = history.recent.iter().map(|(_, stages)| stages.working()).fold(1.0, f32::max);
    ui.label(format!("CPU ms by stage, up to {tallest:.1}"));
    let (_, chart) = ui.allocate_space(vec2(ui.available_width(), CHART_HEIGHT));
    ui.painter().rect_filled(chart, 2, ui.visuals().extreme_bg_color);
    let (bar_width, points_per_ms) = (chart.width() / RECENT_FRAMES as f32, chart.height() / tallest);
    for (frame, (_, stages)) in history.recent.iter().enumerate() {
        let mut corner = chart.left_bottom() + vec2(frame as f32 * bar_width, 0.0);
        for (stage, &ms) in stages.0[..WORKING_STAGES].iter().enumerate() {
            let size = vec2(bar_width, ms * points_per_ms);
            corner.y -= size.y;
            // Most stages are thinner than a pixel.
            if size.y > 0.5 {
                ui.painter().rect_filled(Rect::from_min_size(corner, size), 0, stage_colour(stage));
            }
        }
    }
    Grid::new("stages").min_col_width(0.0).min_row_height(0.0).show(ui, |ui| {
        for (stage, &name) in STAGES[..WORKING_STAGES].iter().enumerate() {
            ui.colored_label(stage_colour(stage), name);
            ui.label(format!("{:.2}", history.mean(|_, stages| stages.0[stage])));
            if stage % 2 == 1 {
                ui.end_row();
            }
        }
    });
}

fn worst_frames(ui: &mut Ui, history: &History) {
    Grid::new("worst").min_col_width(0.0).min_row_height(0.0).show(ui, |ui| {
        ["worst ms", "tick", "slowest stage", "full", "moving"]
            .into_iter()
            .for_each(|heading| drop(ui.strong(heading)));
        ui.end_row();
        for spike in &history.worst {
            let cells = [
                format!("{:.1}", spike.cpu_ms),
                spike.tick.to_string(),
                spike.slowest_stage.into(),
                spike.full.to_string(),
                spike.moving.to_string(),
            ];
            for cell in cells {
                ui.label(cell);
            }
            ui.end_row();
        }
    });
}
