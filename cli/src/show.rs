//! `oslimits show`

use oslimits::text::Size;
use std::io::Write;

/// Show the memory and CPUs that this process has, beside the host's
#[derive(clap::Args)]
pub struct Show {
    /// Print one JSON object, with sizes in bytes
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let (physical, available) = (oslimits::physical_memory(), oslimits::available_memory());
        let count = oslimits::active_processor_count();
        if self.json {
            let answers = serde_json::json!({
                "physical_memory": physical,
                "available_memory": available,
                "processor_count": count,
            });
            return Ok(writeln!(out, "{answers}")?);
        }
        let host = oslimits::host();
        writeln!(out, "{:18}{:>12}{:>12}", "", "process", "host")?;
        writeln!(
            out,
            "physical memory   {:>12}{:>12}",
            Size(physical),
            Size(host.physical_memory)
        )?;
        writeln!(
            out,
            "available memory  {:>12}{:>12}",
            Size(available),
            Size(host.available_memory)
        )?;
        Ok(writeln!(out, "processors        {count:>12}{:>12}", host.processor_count)?)
    }
}
