//! Rows of Markdown, printed as they are measured.

pub fn header() {
    println!("{} threads\n\n| Measured | Figures | Result | Target |\n|---|---|---|---|", rayon::current_num_threads());
}

pub fn note(name: &str, figures: String) {
    println!("| {name} | {figures} | | |");
}

pub fn at_least(name: &str, figures: String, result: f64, target: f64) {
    row(name, figures, result, format!("≥ {target}"), result >= target);
}

pub fn at_most(name: &str, figures: String, result: f64, target: f64) {
    row(name, figures, result, format!("≤ {target}"), result <= target);
}

fn row(name: &str, figures: String, result: f64, target: String, met: bool) {
    let decimals = if result.fract() == 0.0 {
        0
    } else if result < 10.0 {
        2
    } else {
        1
    };
    println!("| {name} | {figures} | {result:.decimals$} | {target}{} |", if met { "" } else { ", **missed**" });
}

/// Two times in milliseconds.
pub fn against(first: f64, second: f64) -> String {
    format!("{first:.3} against {second:.3} ms")
}
