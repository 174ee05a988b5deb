//! Logs, probes and comparisons, from files to files.

use std::fs;
use std::path::Path;

use meltpool::ndarray::Array2;
use meltpool::{Celsius, Frame};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::monitor::summary;
use crate::{column, fails, meltpool, real_data, succeeds};

const MONITOR: &str = "monitor --thermal run.npy --threshold 1400";
const CLEAN: &str = "time_s,Current (A),Layer,Note\n0,100,1,root\n0.25,110.5,1,root\n0.5,120,2,cap\n1.25,90,3,cap\n";

/// A folder with 13 frames of a pool, beside which one point cools by 100 °C a frame.
fn recorded() -> TempDir {
    let folder = tempdir().unwrap();
    let mut writer = meltpool::io::create(folder.path().join("run.npy"), &[]).unwrap();
    for index in 0..13 {
        let heat = |(y, x): (usize, usize)| {
            1900.0 - 100.0 * (x as f32 - 9.0).hypot(y as f32 - 9.0) + index as f32
        };
        let mut pixels = Array2::from_shape_fn((20, 30), heat);
        pixels[[2, 27]] = 1350.0 - 100.0 * index as f32;
        writer.write(&Frame::<Celsius>::new(pixels)).unwrap();
    }
    writer.finish().unwrap();
    folder
}

/// The columns `Current…`, `Layer` and `Note` of a run at 10 Hz with this log.
fn joined(folder: &Path, log: &str, current: &str) -> [Vec<String>; 3] {
    fs::write(folder.join("log.csv"), log).unwrap();
    succeeds(folder, &format!("{MONITOR} --fps 10 --log log.csv --out out"));
    [current, "Layer", "Note"].map(|name| column(&folder.join("out/pool.csv"), name))
}

#[test]
fn a_log_gives_one_result_however_it_was_saved() {
    let folder = recorded();
    let folder = folder.path();
    let clean = joined(folder, CLEAN, "Current (A)");
    assert_eq!(
        [&clean[0][1], &clean[1][4], &clean[1][5], &clean[2][12]],
        ["104.2", "1", "2", "cap"]
    );
    assert_eq!(column(&folder.join("out/layers.csv"), "frames"), ["5", "8"]);

    let german = "Wand 3\n\nZeit;Current;Layer;Note\nms;A;;\n0;100;1;root\n250;110,5;;root\n500;120;2;cap\n1250;90;3;cap\n";
    assert_eq!(joined(folder, german, "Current"), clean);
    let clock = "Time\tCurrent (A)\tLayer\tNote\r\n23:59:59.5\t100\t1\troot\r\n23:59:59.75\t110.5\t1\troot\r\n00:00:00.0\t120\t2\tcap\r\n00:00:00.75\t90\t3\tcap\r\n";
    assert_eq!(joined(folder, clock, "Current (A)"), clean);
}

#[test]
fn tables_of_clock_times_keep_their_offset() {
    let folder = recorded();
    let folder = folder.path();
    let times: String = (0..13).map(|second| format!("10:15:{}\n", 20 + second)).collect();
    fs::write(folder.join("times.csv"), format!("time\n{times}")).unwrap();
    fs::write(
        folder.join("log.csv"),
        "time,volts\n2024-03-14 10:15:10,10\n2024-03-14 10:15:40,40\n",
    )
    .unwrap();
    succeeds(folder, &format!("{MONITOR} --times times.csv --log log.csv --out out"));
    assert_eq!(column(&folder.join("out/pool.csv"), "volts")[0], "20.0");
    succeeds(
        folder,
        &format!("{MONITOR} --times times.csv --log log.csv --log-offset -5 --out out"),
    );
    assert_eq!(column(&folder.join("out/pool.csv"), "volts")[0], "25.0");
}

#[test]
fn a_log_that_cannot_be_joined_is_refused_with_its_cause() {
    let folder = recorded();
    let folder = folder.path();
    for (log, options, cause) in [
        ("time,a\n1700000000,1\n1700000009,2\n", "--fps 10", "give -1700000000 as --log-offset"),
        ("frame,a\n50,1\n60,2\n", "--fps 10", "miss the recording's 13"),
        ("time,a\n0,1\n9,2\n8,3\n", "--fps 10", "line 4: `time` runs backwards"),
        ("time,Width_px\n0,1\n9,2\n", "--fps 10", "a column `Width_px` already"),
        ("time,a\n0,1.5\n1,OVER\n9,2\n", "--fps 10", "line 3, column 2 (a): `OVER`"),
        ("time,a\n0,1\n9,2\n", "--dark", "give --fps or --times"),
        ("a,b\n0,1\n9,2\n", "--fps 10", "no column named `time_s` or `frame`"),
        ("time,a\n0,1\n9,2\n", "--fps 10 --score-against pores", "choose from a"),
    ] {
        fs::write(folder.join("log.csv"), log).unwrap();
        fails(folder, &format!("{MONITOR} --log log.csv --out out {options}"), cause);
        assert!(!folder.join("out/pool.csv").exists());
    }
}

#[test]
fn a_log_s_text_stays_text() {
    let folder = recorded();
    let folder = folder.path();
    let log = "frame,=SUM(A1),layer,<i>x</i>\n0,1.5,<script>a</script>,2.5\n6,2.5,=1+1,3\n";
    fs::write(folder.join("log.csv"), log).unwrap();
    succeeds(folder, &format!("{MONITOR} --log log.csv --out out"));
    assert_eq!(column(&folder.join("out/pool.csv"), "'=SUM(A1)")[0], "1.5");
    assert_eq!(column(&folder.join("out/layers.csv"), "layer"), ["<script>a</script>", "'=1+1"]);
    let page = fs::read_to_string(folder.join("out/report.html")).unwrap();
    assert!(page.contains("&lt;i&gt;x") && !page.contains("<i>x") && !page.contains("<script>a"));
}

#[test]
fn probes_isotherms_and_chosen_frames_reach_the_results() {
    let folder = recorded();
    let folder = folder.path();
    let out = folder.join("out");
    succeeds(
        folder,
        &format!("{MONITOR} --fps 2 --frames 1: --probe 27,2 --isotherms 1600,500 --out out"),
    );
    let probe = &summary(&out)["probes"][0];
    assert_eq!([&probe["peak_c"], &probe["t85_s"]], [1250.0, 1.5]);
    assert_eq!(column(&out.join("probes.csv"), "probe_1_c")[..2], ["1250.0", "1150.0"]);
    assert_eq!(column(&out.join("pool.csv"), "time_s")[0], "0.5");
    assert_eq!(column(&out.join("pool.csv"), "area_1600c_px")[0], "29");
    assert_eq!(column(&out.join("pool.csv"), "cut_500c")[0], "true");
    let map = meltpool::io::open(out.join("t85_s.npy"))
        .unwrap()
        .into_intensity()
        .next()
        .unwrap()
        .unwrap();
    assert!(map.pixels()[[2, 27]] == 1.5 && map.pixels()[[9, 9]].is_nan());
    fails(folder, &format!("{MONITOR} --probe 2,27"), "outside the frame's 30×20");
}

#[test]
fn an_option_with_no_effect_says_so() {
    let folder = recorded();
    for (option, warning) in [
        ("--speed 5", "--speed has no effect"),
        ("--clock-offset 1", "--clock-offset has no effect"),
        ("--fps 5 --thermal-fps 9", "--fps has no effect"),
    ] {
        let output = meltpool(folder.path(), &format!("{MONITOR} {option}"));
        assert!(String::from_utf8_lossy(&output.stderr).contains(warning), "{option}");
    }
    let output = meltpool(folder.path(), &format!("{MONITOR} --speed 5 --scale 0.1 --fps 5"));
    assert!(!String::from_utf8_lossy(&output.stderr).contains("no effect"));
}

#[test]
fn runs_are_compared_beside_their_parameters() {
    let folder = recorded();
    let folder = folder.path();
    for (run, scale) in [("thin", 0.1), ("wide", 0.2)] {
        succeeds(folder, &format!("{MONITOR} --scale {scale} --out {run}"));
    }
    let compare = |parameters: &str| {
        fs::write(folder.join("set.csv"), parameters).unwrap();
        "compare thin wide --parameters set.csv --out both"
    };
    let table = folder.join("both/runs.csv");
    succeeds(
        folder,
        compare("Trial of May\nRun;Power;Gas\n;kW;\nWIDE;2,5;=Ar\nthin;1;He\nspare;9;He\n"),
    );
    assert_eq!(column(&table, "Power"), ["1", "2.5"]);
    assert_eq!(column(&table, "Gas"), ["He", "'=Ar"]);
    let median = |run: &str| summary(&folder.join(run))["steady"]["width_mm"]["median"].to_string();
    assert_eq!(column(&table, "width_mm_median"), [median("thin"), median("wide")]);
    succeeds(folder, compare("run,gas\nthin,helium\nwide,argon\n"));
    assert_eq!(column(&table, "gas"), ["helium", "argon"]);

    fails(folder, compare("run,a\n1,2\n"), "names none of the runs, which are thin, wide");
    fails(folder, compare("run,a\nthin,2\nthin,3\n"), "line 3");
    fails(folder, compare("run,verdict\nthin,2\n"), "a column `verdict` already");
    fails(folder, "compare thin wide --out wide", "it holds a run");
    fails(folder, "compare thin both", "no summary.json");
}

#[test]
#[ignore = "needs MELTPOOL_TEST_DATA"]
fn the_real_wall_s_table_gives_its_times_layers_and_score() {
    let data = real_data("lens-pyrometer");
    let folder = tempdir().unwrap();
    let out = folder.path();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_meltpool"));
    command.args(
        "monitor --thermal frames --unit celsius --threshold 1636 --log table.csv".split(' '),
    );
    command.args(["--score-against", "Porosity Label", "--out"]).arg(out);
    assert!(command.current_dir(data).output().unwrap().status.success());

    let numbers = |name| -> Vec<f64> {
        column(&out.join("pool.csv"), name).iter().map(|cell| cell.parse().unwrap()).collect()
    };
    assert_eq!(numbers("area_px"), numbers("MP Area"));
    let summary: Value = summary(out);
    assert_eq!([&summary["layers"], &summary["duration_s"]], [&json!(34), &json!(263.4)]);
    // The pool's area alone ranks the frames at 0.69.
    assert!(summary["score"]["auc"].as_f64().unwrap() > 0.97, "{}", summary["score"]);
    // As without the log, whose layers have no pauses between them.
    let score = &summary["score"];
    assert_eq!([&score["found"], &score["false_alarms"]], [54, 17], "{score}");
    let alarms = column(&out.join("layers.csv"), "alarms");
    assert!(
        alarms
            .iter()
            .map(|count| count.parse::<u32>().unwrap() > 15)
            .eq((0..34).map(|layer| layer < 2))
    );
}
