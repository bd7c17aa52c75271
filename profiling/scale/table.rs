//! Rows of Markdown, printed as they are measured.

pub fn header() {
    println!("{} threads\n\n| Measured | Figures |\n|---|---|", rayon::current_num_threads());
}

pub fn note(name: &str, figures: String) {
    println!("| {name} | {figures} |");
}

/// A result, and the figures that it comes from.
pub fn result(name: &str, figures: String, result: f64) {
    let decimals = if result < 10.0 { 2 } else { 0 };
    note(name, format!("{result:.decimals$}: {figures}"));
}

/// Two times in milliseconds.
pub fn against(first: f64, second: f64) -> String {
    format!("{first:.3} against {second:.3} ms")
}
