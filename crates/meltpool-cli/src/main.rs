//! The `meltpool` command line: arguments in, library calls, files out.

use std::process::ExitCode;

use clap::Parser;

mod commands;
mod console;
mod reading;
mod serving;
mod training;

// Frames and tensors are large and short-lived; the system allocator returns each to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Pool geometry, temperature, 3D surface, spatter and defect class from welding cameras
#[derive(Parser)]
#[command(name = "meltpool", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if console::reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            console::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
