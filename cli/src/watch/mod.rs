//! `oslimits watch`

mod follower;
mod sample;
mod screen;

pub use follower::Follower;

use crate::show::Status;
use crate::target::{Target, is_replay};
use follower::News;
use sample::Sample;
use screen::Screen;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// How soon a kill or the target's end shows, however long the interval is.
const NEWS_INTERVAL: Duration = Duration::from_millis(250);

/// Follow memory, CPU use, throttling and kills live; in a pipe, as one line for each sample
///
/// It ends when the process is gone or a zombie, or the cgroup is removed.
#[derive(clap::Args)]
pub struct Watch {
    /// Print one JSON object for each sample: the keys of `show`, and the rates
    #[arg(long)]
    json: bool,
    /// Time between samples, such as 2, 0.5s or 250ms
    #[arg(short = 'n', long, default_value = "1", value_name = "SECONDS", value_parser = parse_interval)]
    interval: Duration,
    /// Stop after this many samples [default: never, or 1 with --replay]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    target: Target,
}

impl Watch {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let is_terminal = io::stdout().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let mut screen = is_terminal.then(Screen::default);
        let (mut follower, name) = (Follower::start(&self.target)?, self.target.name());
        let (started, mut last) = (Instant::now(), None::<Sample>);
        for _ in 0..self.count.unwrap_or(if is_replay() { 1 } else { u64::MAX }) {
            let (news, status) = match &last {
                None => (News::default(), self.target.inspect(Status::read)?),
                Some(last) => {
                    let news = wait(&mut follower, started + last.elapsed + self.interval);
                    (news, follower.status().unwrap_or_else(|| last.status.clone()))
                }
            };
            let sample = Sample::new(status, news, started.elapsed(), last.as_ref());
            match &mut screen {
                _ if self.json => writeln!(out, "{}", sample.to_json())?,
                Some(screen) => out.write_all(screen.draw(&sample, &name).as_bytes())?,
                None => write!(out, "{sample}\n{}", sample.news_lines(&name))?,
            }
            out.flush()?;
            if news.has_ended {
                break;
            }
            last = Some(sample);
        }
        Ok(())
    }
}

/// Waits until there is news, or the next sample is due.
fn wait(follower: &mut Follower, due: Instant) -> News {
    loop {
        std::thread::sleep(due.saturating_duration_since(Instant::now()).min(NEWS_INTERVAL));
        let news = follower.news();
        if news != News::default() || Instant::now() >= due {
            return news;
        }
    }
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim();
    let (number, unit) = text
        .strip_suffix("ms")
        .map_or((text.strip_suffix('s').unwrap_or(text), 1.0), |number| (number, 0.001));
    let seconds = number.trim().parse::<f64>().ok().map(|number| number * unit);
    let seconds = seconds.filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected 0.01 to 86400 seconds, such as 2, 0.5s or 250ms")
}
