//! Results go to standard output; progress, notes and warnings to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints one line of results.
pub(crate) fn print(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Prints one JSON line.
pub(crate) fn json(value: &impl serde::Serialize) -> io::Result<()> {
    print(serde_json::to_string(value)?)
}

/// Tells the user something that is not a result.
pub(crate) fn note(text: impl Display) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints each warning.
pub(crate) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        note(format_args!("warning: {warning}"));
    }
}

/// A bar that counts `things`, or a counter when their number is unknown. It clears itself.
pub(crate) fn progress(total: Option<usize>, things: &'static str) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total as u64), "{wide_bar} {pos}/{len} {msg}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {pos} {msg}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    bar.with_style(style).with_message(things).with_finish(ProgressFinish::AndClear)
}

/// Whether the only trouble is that the reader of our output, such as `head`, has had enough.
pub(crate) fn reader_left(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(meltpool::Error::Stage(cause)) => cause.downcast_ref::<io::Error>(),
        _ => error.downcast_ref(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
