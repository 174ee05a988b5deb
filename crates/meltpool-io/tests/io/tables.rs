use meltpool_io::{Table, text_cell};

use crate::reading::assert_says;

fn dots(text: &str) -> Result<[Vec<f64>; 2], String> {
    let read = || {
        let table = Table::from_reader(text.as_bytes(), "dots.csv", &["frame", "y_mm|y"])?;
        Ok([table.column("frame")?, table.column("y_mm")?])
    };
    read().map_err(|error: meltpool_io::Error| error.to_string())
}

#[test]
fn every_dialect_gives_the_clean_files_columns() {
    for text in [
        "frame,y_mm\n0,1.5\n1,-2\n",
        "\u{feff}FRAME;Y (mm);\r\n0;1,5;\r\n;;\r\n1;-2;\r\n",
        "Dots by frame and y\nRun;42\n\ny\tframe\n1,5\t0\n-2\t1\n",
        "# frame y\n0   1.5\n# a pause\n1  -2\n",
        ",frame,note,y\n0,0,\"a, \"\"b\"\"\nc\",1.5\n1,1,2\" nozzle,-2\n",
        "frame,y\n0,\"1,5\"\nframe,y\n1,-2\n",
        "0,1.5\n1,-2\n",
        "frame,y\n-,[mm]\n0,1.5\n1,-2\n",
    ] {
        assert_eq!(dots(text), Ok([vec![0.0, 1.0], vec![1.5, -2.0]]), "{text:?}");
    }
}

#[test]
fn one_column_may_have_decimal_commas_and_no_header() {
    for text in ["time\n0\n0,04\n", "0\n0,04\n", "0.0\n4e-2\n"] {
        let table = Table::from_reader(text.as_bytes(), "times", &["time_s|time"]).unwrap();
        assert_eq!(table.column("time_s").unwrap(), [0.0, 0.04], "{text:?}");
    }
}

#[test]
fn faults_name_their_place() {
    for (text, words) in [
        ("frame,y\n\n0,abc\n", "dots.csv: line 3, column 2 (y): `abc` is not a number"),
        ("frame,y\n0,\n", "line 2, column 2 (y): the cell is empty"),
        ("frame,y\n,cm\n0,1\n", "line 2"),
        ("frame,y\n0,inf\n", "`inf`"),
        ("frame,y\n0,1,5\n", "line 2 has more cells"),
        ("frame,y_cm\n0,1\n", "no column named `y_mm` or `y`; its header reads `frame, y_cm`"),
        ("frame,y,Y\n0,1,2\n", "two columns"),
        ("frame,y\n", "no rows"),
        ("", "no rows"),
    ] {
        assert_says(&dots(text).unwrap_err(), words);
    }
}

#[test]
fn other_columns_may_be_absent_or_have_gaps() {
    let table = Table::from_reader(&b"t,Power (W)\n0,\n\n1,900\n"[..], "log", &["t"]).unwrap();
    assert!(table.has("power_w") && !table.has("speed"));
    assert_eq!(format!("{:?}", table.column_with_gaps("power_w").unwrap()), "[NaN, 900.0]");
    assert_eq!((table.rows(), table.line(1)), (2, 4));
}

#[test]
fn formulas_stay_text() {
    assert_eq!(text_cell("=SUM(A1)"), "'=SUM(A1)");
    assert_eq!(text_cell(" @x"), "' @x");
    assert_eq!(text_cell("good-weld"), "good-weld");
}
