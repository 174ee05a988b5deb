use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(_: Args) -> Result<()> {
    anyhow::bail!("this command is not built yet")
}

#[derive(clap::Args)]
pub(crate) struct TrainArgs {}

pub(super) fn train(_: TrainArgs) -> Result<()> {
    anyhow::bail!("this command is not built yet")
}
