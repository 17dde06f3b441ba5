//! The live view. It is redrawn in place and changes no mode of the terminal, so an interrupt leaves
//! nothing to restore.

use super::sample::Sample;
use crate::output::shows_utf8;
use oslimits::internal::text::Size;
use std::collections::VecDeque;

const NARROWEST_BAR: usize = 5;
const WIDEST_BAR: usize = 30;
/// What a gauge's label and its longest text need beside the bar.
const TEXT_COLUMNS: usize = 56;

struct Glyphs {
    /// From empty to full. The last also fills a bar.
    steps: [char; 8],
    empty: char,
    cut: char,
}

const UTF8: Glyphs =
    Glyphs {
        steps: ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'], empty: '░', cut: '…'
    };
const ASCII: Glyphs =
    Glyphs { steps: ['_', '.', ':', '-', '=', '+', '*', '#'], empty: '.', cut: '>' };

#[derive(Default)]
pub struct Screen {
    /// For each recent sample, how full each of the three gauges was.
    history: VecDeque<[Option<f64>; 3]>,
    lines_drawn: usize,
}

impl Screen {
    /// What to write to the terminal. News goes above the view, where it stays.
    pub fn draw(&mut self, sample: &Sample, name: &str) -> String {
        let glyphs = if shows_utf8() { UTF8 } else { ASCII };
        let snapshot = sample.snapshot();
        let memory = sample.memory_used() as f64 / snapshot.physical_memory.max(1) as f64;
        let throttled = sample.throttled_percent.map(|percent| percent / 100.0);
        let gauges = [
            ("memory", sample.memory_text(), Some(memory)),
            ("cpu", sample.cpu_text(), sample.cpus_used.map(|used| used / sample.cpus_allowed())),
            ("throttled", sample.throttling_text(), throttled),
        ];
        let columns = terminal_columns().unwrap_or(usize::MAX);
        let width = columns.saturating_sub(TEXT_COLUMNS).clamp(NARROWEST_BAR, WIDEST_BAR);
        while self.history.len() >= width {
            self.history.pop_front();
        }
        let shares = gauges.each_ref().map(|(.., share)| share.map(|it| it.clamp(0.0, 1.0)));
        self.history.push_back(shares);

        let mut lines = Vec::new();
        let step = |share: f64| glyphs.steps[(share * 7.0).round() as usize];
        for (index, (label, text, _)) in gauges.iter().enumerate() {
            let filled = (shares[index].unwrap_or(0.0) * width as f64).round() as usize;
            let bar: String =
                (0..width).map(|at| if at < filled { step(1.0) } else { glyphs.empty }).collect();
            let past: String = self.history.iter().map(|it| it[index].map_or(' ', step)).collect();
            lines.push(format!("{label:10}{bar}  {text}"));
            lines.push(format!("{:10}{past:>width$}  last {width} samples", ""));
            lines.push(String::new());
        }
        let kills = snapshot.figures.oom_kills.known();
        let kills = kills.map(|kills| format!("OOM kills: {kills}.  ")).unwrap_or_default();
        lines.push(format!(
            "Headroom: {}.  {kills}Watched for {:.0} s.  Ctrl-C ends.",
            Size(snapshot.memory_headroom),
            sample.elapsed.as_secs_f64()
        ));

        let up = "\x1b[A".repeat(std::mem::replace(&mut self.lines_drawn, lines.len()));
        let rows: String =
            lines.into_iter().map(|line| cut(line, columns, glyphs.cut) + "\n").collect();
        format!("\r{up}\x1b[J{}{rows}", sample.news_lines(name))
    }
}

/// A line that wrapped would throw off the next redraw.
fn cut(line: String, columns: usize, mark: char) -> String {
    if line.chars().count() <= columns {
        return line;
    }
    line.chars().take(columns - 1).chain([mark]).collect()
}

fn terminal_columns() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request writes one `winsize` through the pointer, or nothing if it fails.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &raw mut size) };
    (size.ws_col > 0).then_some(size.ws_col.into())
}
