//! Events in text and in NumPy arrays, and the scanner's log.

use meltpool_core::{Event, SensorSize, Time};
use meltpool_io::events::{ReadOptions, holds_events, read_scanner_path};

use super::{event, read, read_with, refusal};

fn expected() -> [Event; 3] {
    [event(1_500_000, 30, 7, true), event(1_500_002, 4, 600, false), event(1_500_010, 12, 5, true)]
}

#[test]
fn text_gives_the_same_events_however_it_was_saved() {
    for text in [
        "t,x,y,p\n1500000,30,7,1\n1500002,4,600,0\n1500010,12,5,1\n",
        "\u{feff}Run 7\r\n\r\nX;Y;Polarity;Time (ms)\r\n30;7;1;1500\r\n;;;\r\n4;600;-1;1500,002\r\n12;5;1;1500,01",
        "%geometry:1280,720\n30,7,1,1500000\n4,600,0,1500002\n12,5,1,1500010\n",
        "1280 720\n1.5 30 7 1\n1.500002  4 600 0\n1.500010001 12 5 1\n",
        "t,x,y,p\r\nmsec,px,px,-\r\n1500,30,7,1\r\n1500.002,4,600,0\r\n1500.01,12,5,1\r\n",
        "t_ns_camera,x,y,p\n1500000000,30,7,1\n1500002000,4,600,0\n1500010000,12,5,1\n",
        "note,t_s,x,y,p\n\"arc, on\",\"1,5\",30,7,1\n,\"1,500002\",4,600,0\n,\"1,50001\",12,5,1\n",
        "t_s\tx\ty\tp\n1,500\t30\t7\t1\n1,500002\t4\t600\t0\n1,50001\t12\t5\t1\n",
        "# x y t p\n3e1 7 1.5e6 1\n4 600 1500002.0 0\n12 5 1500010 1\n",
        ",\"t_ns\",x,y,on\r0,1500000000,30,7,True\r1,1500002000,4,600,False\r2,1500010000,12,5,True\r",
    ] {
        for chunk_bytes in [1, 7, 1 << 16] {
            let options = ReadOptions { chunk_bytes, ..ReadOptions::default() };
            assert_eq!(
                read_with(text.as_bytes(), &options).unwrap().all.events,
                expected(),
                "{text}"
            );
        }
    }
    let utf16 = "\u{feff}t\tx\ty\tp\r\n5\t1\t2\t1\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<_>>()).all.events, [event(5, 1, 2, true)]);
    assert!(refusal("t_us;x;y;p\n999;1;2;1\n1.036;1;2;1\n").contains("line 3: the point"));
    assert!(refusal("t_us,x,y,p\n999,1,2,1\n\"1,036\",1,2,1\n").contains("line 3: the comma"));
    assert!(refusal("t_us\tx\ty\tp\n999\t1\t2\t1\n1,036\t1\t2\t1\n").contains("line 3: the comma"));
    assert!(refusal("t (ticks),x,y,p\n5,1,2,1\n").contains("`ticks` is no unit of time"));
    assert_eq!(read("t,x@1280,y@720,on\n").sensor, Some(SensorSize::HD));
}

#[test]
fn whole_numbers_of_every_length_are_read_exactly() {
    let times: Vec<i64> =
        (0..16).map(|digits| 1_987_654_321_098_765 / 10i64.pow(15 - digits)).collect();
    let lines: String = times.iter().map(|time| format!("{time},1,2,1\n")).collect();
    let events = read(format!("t_us,x,y,p\n{lines}")).all.events;
    assert_eq!(events.iter().map(|event| event.time.micros()).collect::<Vec<_>>(), times);
}

#[test]
fn a_bad_line_is_named_and_a_cut_one_is_left_out() {
    for (line, cause) in [
        ("6,-1,2,1", "(-1, 2) is no pixel"),
        ("6,1,2,7", "the polarity is 7"),
        ("6,one,2,1", "\"one\" is no number"),
        ("6,1,2", "a value is missing"),
        ("#DIV/0!,1,2,1", "\"#DIV/0!\" is no number"),
    ] {
        let message = refusal(format!("t,x,y,p\n5,1,2,1\n{line}\n"));
        assert!(message.contains(&format!("line 3: {cause}")), "{message}");
    }
    for text in ["t,x,y,p\n500,1,2,1\n501,1", "x,y,p,t\n1,2,1,500\n1,2,1,50"] {
        let content = read(text);
        assert_eq!(content.all.events, [event(500, 1, 2, true)]);
        assert!(content.warnings.contains("cut short"));
    }
}

pub(super) fn npy(kind: &str, shape: &str, data: Vec<u8>) -> Vec<u8> {
    let text = format!("{{'descr': {kind}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [&b"\x93NUMPY\x01\x00"[..], &(text.len() as u16).to_le_bytes(), text.as_bytes(), &data].concat()
}

#[test]
fn arrays_may_have_padded_records_or_four_plain_columns() {
    let padded = |e: &Event| {
        let address = [e.x.to_be_bytes(), e.y.to_le_bytes(), [e.is_on().into(), 0], [9, 9]];
        [address.concat(), e.time.micros().to_le_bytes().into()].concat()
    };
    let kind = "[('x', '>u2'), ('y', '<i2'), (('p', 'on'), '<i2'), ('', '|V2'), ('t', '<i8')]";
    let file = npy(kind, "(3,)", expected().iter().flat_map(padded).collect());
    assert_eq!(read(&file).all.events, expected());
    let cut = read(&file[..file.len() - 16]);
    assert!(cut.all.events == expected()[..2] && cut.warnings.contains("cut short"));

    let plain =
        |e: &Event| [e.x.into(), e.y.into(), e.time.secs(), if e.is_on() { 1.0 } else { -1.0 }];
    let data = expected().iter().flat_map(plain).flat_map(f64::to_le_bytes).collect();
    let content = read(npy("'<f8'", "(3, 4)", data));
    assert!(content.all.events == expected() && content.warnings.contains("taken for seconds"));
}

#[test]
fn frames_are_not_taken_for_events() {
    let folder = tempfile::tempdir().unwrap();
    let holds = |content: &[u8]| {
        std::fs::write(folder.path().join("file"), content).unwrap();
        holds_events(folder.path().join("file"))
    };
    assert!(holds(b"t,x,y,p\n") && holds(b"% evt 3.0\n") && holds(b"5 300 2 1\n6 4 1 0\n"));
    assert!(!holds(b"20,21,22,23\n20,21,22,23\n") && !holds(b"0,0,0,0\n0,0,0,0\n") && !holds(b""));
    for start in [&b"II*\0"[..], b"P5 9 9 255", b"\x03\x01"] {
        assert!(!holds(&[start, b"\nt x y p\n"].concat()));
    }
    assert!(!holds(&npy("'|u1'", "(2, 2, 4)", vec![0; 16])) && !holds_events(folder.path()));
}

#[test]
fn a_scanner_path_is_read_in_the_units_that_it_names() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| {
        std::fs::write(&file, text).unwrap();
        read_scanner_path(&file)
    };
    for text in ["time_s,x_mm,y_mm\n0.002,1.5,4\n", "Job 7\nY (m);X (µm);t [ms]\n0,0040;1500;2\n"]
    {
        let sample = read(text).unwrap()[0];
        assert_eq!((sample.time, sample.position), (Time::from_micros(2000), [1.5, 4.0].into()));
    }
    assert!(read("t,x,y\n0,0,0\n").unwrap_err().to_string().contains("time_s"));
}
