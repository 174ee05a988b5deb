//! Which of a folder's files are its frames, and in what order.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Format;
use crate::error::{Fault, refuse};
use crate::format::extension;
use crate::input::Log;

pub(super) fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// What stands before the last number in a file's stem, that number, and what follows it.
fn numbered(path: &Path) -> Option<(&str, u64, &str)> {
    let stem = path.file_stem()?.to_str()?;
    let through = stem.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = through.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((before, through[before.len()..].parse().ok()?, &stem[through.len()..]))
}

/// The number in each file's name, if they are one rising series.
pub(crate) fn frame_numbers(files: &[PathBuf]) -> Option<Vec<u64>> {
    let numbers = files.iter().map(|file| Some(numbered(file)?.1)).collect::<Option<Vec<_>>>()?;
    (!numbers.is_empty() && numbers.is_sorted_by(|a, b| a < b)).then_some(numbers)
}

/// The files of the commonest kind in the folder `log.path`, in natural order. There is at least one.
pub(crate) fn frame_files(log: &Log, raw: bool) -> Result<Vec<PathBuf>, Fault> {
    let mut kinds = BTreeMap::<String, Vec<PathBuf>>::new();
    for entry in log.path.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        let extension = extension(&path);
        let readable = match Format::of_name(&path) {
            Some(format) => format != Format::Mraw,
            None => numbered(&path).is_some() && (raw || ["", "dat"].contains(&extension.as_str())),
        };
        // Hidden files, and the lock files of spreadsheets.
        if readable && !name(&path).starts_with(['.', '~']) && !entry.file_type()?.is_dir() {
            kinds
                .entry(extension.replace("jpeg", "jpg").replace("tiff", "tif"))
                .or_default()
                .push(path);
        }
    }
    // Between equals, text is more often a note or an export of the others.
    let rank = |files: &[PathBuf]| {
        (files.len(), Format::of_name(&files[0]).is_some_and(|f| f != Format::Text))
    };
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|files| rank(files));
    let Some(mut files) = kinds.pop() else {
        refuse!(
            "the folder holds no frames; it needs a picture, CSV, NPY, FFF or IRB file for each, and folders inside it are not read"
        );
    };
    let mut others = kinds.concat();
    if Format::of_name(&files[0]) == Some(Format::Text)
        && files.iter().any(|file| numbered(file).is_some())
    {
        others.extend(files.extract_if(.., |file| numbered(file).is_none()));
    }
    if let Some(example) = others.iter().min() {
        log.warn(format_args!(
            "files unlike its {} frames are left out: {} in all, such as {}",
            files.len(),
            others.len(),
            name(example)
        ));
    }
    let mut named: Vec<_> =
        files.into_iter().map(|file| (name(&file).to_lowercase(), file)).collect();
    named.sort_by(|a, b| alphanumeric_sort::compare_str(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    let files: Vec<_> = named.into_iter().map(|(_, file)| file).collect();
    report_numbering(&files, log);
    Ok(files)
}

fn report_numbering(files: &[PathBuf], log: &Log) {
    let (mut gaps, mut missing, mut restart) = (Vec::new(), 0_u64, None);
    for pair in files.windows(2) {
        let Some((a, b)) = numbered(&pair[0]).zip(numbered(&pair[1])) else { continue };
        if !a.0.eq_ignore_ascii_case(b.0) || a.2 != b.2 || a.1 >= b.1 {
            restart.get_or_insert(pair);
        } else if b.1 - a.1 > 1 {
            missing = missing.saturating_add(b.1 - a.1 - 1);
            gaps.push((a.1, b.1));
        }
    }
    if !gaps.is_empty() {
        let shown: Vec<_> = gaps.iter().take(3).map(|(a, b)| format!("{a} and {b}")).collect();
        let more = if gaps.len() > 3 {
            format!(", and in {} more places", gaps.len() - 3)
        } else {
            String::new()
        };
        log.warn(format_args!(
            "its numbering has gaps: {missing} missing, between {}{more}; nothing is filled in",
            shown.join(", between ")
        ));
    }
    if let Some([a, b]) = restart {
        log.warn(format_args!(
            "its files are not one numbered series ({} is followed by {}); they are read in order of name",
            name(a),
            name(b)
        ));
    }
}
