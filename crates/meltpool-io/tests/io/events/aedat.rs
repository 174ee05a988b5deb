//! AEDAT4 files built byte by byte.

use std::io::Write;

use meltpool_core::{Event, Time, Trigger};

use super::{event, read, refusal};

const UNIX_US: i64 = 1_700_000_000_000_000;

fn header(lz4: bool) -> Vec<u8> {
    let stream = |id, kind| {
        format!(
            r#"<node name="{id}"><attr key="typeIdentifier">{kind}</attr><node name="info">
            <attr key="sizeX">346</attr><attr key="sizeY">260</attr></node></node>"#
        )
    };
    let xml = format!("<dv>{}{}{}</dv>", stream(0, "FRME"), stream(1, "EVTS"), stream(2, "TRIG"));
    // The root's offset, a list of three fields without the second, the table, and the string.
    let words = [16, 0x000C_000A, 0x0000_0004, 8, 12, lz4.into(), 4, xml.len() as u32];
    let body = [words.map(u32::to_le_bytes).concat(), xml.into()].concat();
    [&b"#!AER-DAT4.0\r\n"[..], &(body.len() as u32).to_le_bytes(), &body].concat()
}

fn packet(stream: u32, count: usize, elements: &[u8], lz4: bool) -> Vec<u8> {
    let words = [0, 12, 0x0008_0006, 4, 8, 4, count as u32];
    let mut body = [&words.map(u32::to_le_bytes).concat(), elements].concat();
    if lz4 {
        let mut packer = lz4_flex::frame::FrameEncoder::new(Vec::new());
        packer.write_all(&body).unwrap();
        body = packer.finish().unwrap();
    }
    [[stream, body.len() as u32].map(u32::to_le_bytes).concat(), body].concat()
}

fn file(events: &[Event], lz4: bool) -> Vec<u8> {
    let record = |e: &Event| {
        let address = u64::from(e.x) | u64::from(e.y) << 16 | u64::from(e.is_on()) << 32;
        [e.time.micros() as u64, address].map(u64::to_le_bytes).concat()
    };
    let records: Vec<u8> = events.iter().flat_map(record).collect();
    // One table, of a time of 77 µs and the type of a rising edge.
    let trigger = [12, 0x0010_0008, 0x000C_0004, 8, 77, 0, 1].map(u32::to_le_bytes).concat();
    let frame = packet(0, 9, b"no events", lz4);
    [header(lz4), frame, packet(2, 1, &trigger, lz4), packet(1, events.len(), &records, lz4)]
        .concat()
}

#[test]
fn events_and_triggers_are_picked_from_among_the_streams() {
    let events = [event(UNIX_US, 345, 259, true), event(UNIX_US + 1, 0, 1, false)];
    for lz4 in [false, true] {
        let content = read(file(&events, lz4));
        assert_eq!(
            (&content.all.events[..], content.sensor),
            (&events[..], "346x260".parse().ok())
        );
        let trigger = Trigger { time: Time::from_micros(77), channel: 0, rising: true };
        assert_eq!((content.all.triggers, content.warnings), (vec![trigger], String::new()));
    }
}

#[test]
fn a_cut_packet_gives_its_whole_events_and_a_damaged_one_an_error() {
    let events = [event(1, 1, 1, true), event(2, 2, 2, true)];
    let whole = file(&events, false);
    let content = read(&whole[..whole.len() - 1]);
    assert_eq!(content.all.events, events[..1]);
    assert!(content.warnings.contains("cut short"));
    assert!(refusal([header(true), packet(1, 0, &[], false)].concat()).contains("damaged"));
}
