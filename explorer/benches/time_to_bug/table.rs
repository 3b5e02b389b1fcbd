//! The results, as a Markdown table and a plot.

use itertools::Itertools;

use super::Contender;

/// Each contender's mark differs in shape as well as colour.
const MARKS: [(&str, &str); 5] =
    [("●", "#d9480f"), ("■", "#1971c2"), ("▲", "#2b8a3e"), ("✚", "#7048e8"), ("◆", "#495057")];
const MIN_SECONDS: f64 = 0.001;

pub struct Table {
    contenders: Vec<Contender>,
    cap: f64,
    /// Each fault, with each contender's seconds for a find.
    rows: Vec<(String, Vec<f64>)>,
}

fn best_rival(means: &[f64]) -> f64 {
    means[1..].iter().copied().fold(f64::INFINITY, f64::min)
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logs = values.map(f64::ln).collect_vec();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

pub fn sum_up_shrinks(shrinks: &[(usize, f64)]) {
    let events = shrinks.iter().map(|shrink| shrink.0).sorted().collect_vec();
    let seconds = shrinks.iter().map(|shrink| shrink.1).sorted_by(f64::total_cmp).collect_vec();
    if let Some(longest) = seconds.last() {
        let (count, slow) = (shrinks.len(), seconds.iter().filter(|&&seconds| seconds > 1.0).count());
        println!("The median of the explorer's {count} findings has {} events.", events[count / 2]);
        println!(
            "Shrinking and saving: {:.3} s at the median, {slow} over 1 s, {longest:.2} s at most.",
            seconds[count / 2]
        );
    }
}

impl Table {
    pub fn new(contenders: &[Contender], cap: f64) -> Self {
        println!("| Fault | {:?} |\n|---|{}", contenders.iter().format(" | "), "--:|".repeat(contenders.len()));
        Self { contenders: contenders.into(), cap, rows: Vec::new() }
    }

    /// A cell is all the time spent over the finds, so the cap does not flatter a contender that often misses.
    pub fn add<'a>(&mut self, fault: String, contenders: impl Iterator<Item = &'a [Option<f64>]>) {
        let cell = |times: &[Option<f64>]| {
            let finds = times.iter().flatten().count();
            let mean = times.iter().map(|time| time.unwrap_or(self.cap)).sum::<f64>() / finds.max(1) as f64;
            (mean, format!("{mean:.3} ({finds}/{})", times.len()))
        };
        let (means, cells): (Vec<_>, Vec<_>) = contenders.map(cell).unzip();
        println!("| `{fault}` | {} |", cells.join(" | "));
        self.rows.push((fault, means));
    }

    pub fn conclude(&self) {
        let means = (0..self.contenders.len()).map(|place| geometric_mean(self.rows.iter().map(|row| row.1[place])));
        println!("| geometric mean | {:.3} |", means.format(" | "));
        if let [first, _, ..] = self.contenders[..] {
            let ratio = geometric_mean(self.rows.iter().map(|row| best_rival(&row.1) / row.1[0]));
            println!("\n{first:?} is {ratio:.1} times sooner than the best rival on each fault.");
            let lost = self.rows.iter().filter(|row| row.1[0] > (2.0 * best_rival(&row.1)).max(0.2)).map(|row| &row.0);
            println!("Over 0.2 s and over twice as slow as the best: {:?}", lost.collect_vec());
        }
    }

    pub fn plot(&self) -> String {
        let x =
            |seconds: f64| 160.0 + 520.0 * (seconds.min(self.cap) / MIN_SECONDS).max(1.0).log(self.cap / MIN_SECONDS);
        let mark = |place: usize, x: f64, y, label: &str| {
            let (sign, colour) = MARKS[self.contenders[place] as usize];
            format!(r#"<text x="{:.0}" y="{y}" fill="{colour}">{sign}{label}</text>"#, x - 5.0)
        };
        let height = 90 + 18 * self.rows.len();
        let mut parts = vec![format!(
            r#"<rect width="720" height="{height}" fill="white"/><text x="8" y="20">Mean time to bug</text>"#
        )];
        parts.extend(
            self.contenders
                .iter()
                .enumerate()
                .map(|(place, name)| mark(place, 165.0 + 110.0 * place as f64, 20, &format!(" {name:?}"))),
        );
        for seconds in [0.001, 0.01, 0.1, 1.0, self.cap] {
            let (x, y) = (x(seconds).round(), height - 16);
            parts.push(format!(r##"<path d="M{x} 36V{}" stroke="#ccc"/><text x="{x}" y="{y}" text-anchor="middle">{seconds} s</text>"##, y - 16));
        }
        for (row, (fault, means)) in
            self.rows.iter().sorted_by(|a, b| best_rival(&b.1).total_cmp(&best_rival(&a.1))).enumerate()
        {
            let y = 56 + 18 * row;
            parts.push(format!(
                r##"<path d="M160 {}H680" stroke="#eee"/><text x="146" y="{y}" text-anchor="end">{fault}</text>"##,
                y - 4
            ));
            parts.extend(means.iter().enumerate().rev().map(|(place, &mean)| mark(place, x(mean), y, "")));
        }
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 720 {height}\" font-family=\"sans-serif\" font-size=\"13\">\n{}\n</svg>\n",
            parts.join("\n")
        )
    }
}
