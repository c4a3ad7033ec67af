//! The plugin's speed-up on each whole algorithm, as SVG bars on a logarithmic axis.

use super::case::Group;
use super::manifest::PLUGIN;
use super::results::Results;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 190.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 84.0;
const ROW: f64 = 26.0;
const BAR: f64 = 10.0;
const SERIES: [(&str, &str); 2] = [("with launch bounds", "#1f5fa8"), ("without", "#e69f00")];

/// `None` if the plugin was timed on no whole algorithm.
pub fn render(results: &Results) -> Option<String> {
    let cases = results.of(Group::Suite).into_iter();
    let mut rows: Vec<_> =
        cases.filter_map(|case| Some((case, [case.speed_up(PLUGIN, true)?, case.speed_up(PLUGIN, false)?]))).collect();
    rows.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
    let powers = || rows.iter().flat_map(|(_, speed_ups)| speed_ups).map(|speed_up| speed_up.log2());
    let low = powers().reduce(f64::min)?.floor().min(-1.0);
    let high = powers().reduce(f64::max)?.ceil().max(1.0);
    let x = |speed_up: f64| LEFT + (speed_up.log2() - low) / (high - low) * (RIGHT - LEFT);
    let bottom = TOP + ROW * rows.len() as f64;

    let mut parts = vec![
        rectangle(0.0, 0.0, WIDTH, bottom + 30.0, "white"),
        text(16.0, 26.0, r#"font-size="15" font-weight="bold""#, "Speed-up over the faster of nvcc and stock clang"),
        text(16.0, 44.0, "", &format!("{}; {}", results.gpu, results.tools)),
    ];
    for (place, (name, colour)) in [LEFT, LEFT + 160.0].into_iter().zip(SERIES) {
        parts.extend([rectangle(place, 60.0, BAR, BAR, colour), text(place + 16.0, 69.0, "", name)]);
    }
    for tick in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        parts.push(rectangle(x(tick) - 0.5, TOP, 1.0, bottom - TOP, if tick == 1.0 { "#444" } else { "#ddd" }));
        parts.push(text(x(tick), bottom + 16.0, r#"text-anchor="middle""#, &format!("{tick}x")));
    }
    for (index, (case, speed_ups)) in rows.iter().enumerate() {
        let top = TOP + ROW * index as f64 + 3.0;
        let name = format!("{}{}", case.name, if case.trap.is_some() { " (trap)" } else { "" });
        parts.push(text(LEFT - 10.0, top + 14.0, r#"text-anchor="end""#, &name));
        for ((&speed_up, (_, colour)), y) in speed_ups.iter().zip(SERIES).zip([top, top + BAR]) {
            let (from, to) = (x(speed_up.min(1.0)), x(speed_up.max(1.0)));
            parts.push(rectangle(from, y, to - from, BAR - 1.0, colour));
            parts.push(text(to + 4.0, y + 8.0, r#"font-size="10""#, &format!("{speed_up:.2}")));
        }
    }
    let (height, body) = (bottom + 30.0, parts.join("\n"));
    let attributes = format!(r#"width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12""#);
    Some(format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {attributes}>\n{body}\n</svg>\n"))
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#)
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    let escaped = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{escaped}</text>"#)
}
