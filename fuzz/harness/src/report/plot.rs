//! Line plots, as coordinates for the page's SVG.

use serde::Serialize;

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 140.0;

#[derive(Serialize)]
pub(super) struct Plot {
    title: &'static str,
    /// For a `polyline`.
    points: String,
    seconds: String,
    top: f64,
}

impl Plot {
    /// Values over `seconds`, on an axis from zero to a round number.
    pub fn new(title: &'static str, values: &[(f64, f64)], seconds: f64) -> Plot {
        let highest = values.iter().map(|&(_, value)| value).fold(1.0, f64::max);
        let unit = 10f64.powf(highest.log10().floor());
        let top = (highest / unit).ceil() * unit;
        let point = |&(time, value): &(f64, f64)| {
            format!("{:.1},{:.1} ", WIDTH * time / seconds.max(0.001), HEIGHT * (1.0 - value / top))
        };
        let rounded = std::time::Duration::from_secs(seconds.ceil() as u64);
        let seconds = humantime::format_duration(rounded).to_string();
        Plot { title, points: values.iter().map(point).collect(), seconds, top }
    }
}
