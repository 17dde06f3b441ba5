#[derive(clap::Args)]
pub struct Generate {}

impl Generate {
    pub fn run(&self, _out: &mut impl std::io::Write) -> anyhow::Result<()> {
        anyhow::bail!("not built yet")
    }
}
