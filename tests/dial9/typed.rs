//! Derived events, serde, and owned events.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use serde::Deserialize;
use tracewire::dial9::{
    Decoder, Encode, Encoder, Event, FieldDef, FieldType, OwnedEvent, SchemaDef, Storage,
};
use tracewire::{ErrorKind, Limits, heapless};

use crate::{lines, read};

fn through_a_trace(event: &impl Encode) -> OwnedEvent {
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    encoder.write(event).unwrap();
    Decoder::new(encoder.sink(), Storage::heap())
        .next_event()
        .unwrap()
        .unwrap()
        .to_owned_event()
        .unwrap()
}

fn first_of(name: &str) -> OwnedEvent {
    let trace = read(&format!("conformance/{name}"));
    Decoder::new(&trace, Storage::heap()).next_event().unwrap().unwrap().to_owned_event().unwrap()
}

#[derive(Event)]
#[event(name = "http.request")]
struct Request<'a> {
    #[event(timestamp)]
    at: u64,
    r#type: heapless::String<8>,
    #[event(name = "http.route", pooled)]
    route: Option<&'a str>,
    #[event(unit = "us", kind = "gauge", annotate("dial9.role", "span.duration"))]
    latency: u64,
    load: f32,
    #[event(skip)]
    _cache: (),
}

fn request() -> OwnedEvent {
    through_a_trace(&Request {
        at: 7,
        r#type: "GET".try_into().unwrap(),
        route: Some("/"),
        latency: 300,
        load: 0.5,
        _cache: (),
    })
}

#[test]
fn a_struct_gives_its_schema() {
    let latency = [("unit", "us"), ("kind", "gauge"), ("dial9.role", "span.duration")];
    let fields = [
        FieldDef::new("type", FieldType::String),
        FieldDef::new("http.route", FieldType::PooledString).optional(),
        FieldDef::new("latency", FieldType::Varint).annotated(&latency),
        FieldDef::new("load", FieldType::F64),
    ];
    assert_eq!(Request::SCHEMA, SchemaDef::new("http.request", &fields));
    assert_eq!(
        format!("{:?}", request()),
        r#""http.request" @7 "type"="GET" "http.route"="/" "latency"=300 "load"=0.5"#
    );
}

#[test]
fn durations_addresses_and_lists_of_strings_are_fields() {
    #[derive(Event)]
    struct Call {
        #[event(kind = "gauge")]
        took: Duration,
        timeout: Option<Duration>,
        from: IpAddr,
        to: IpAddr,
        tags: Vec<String>,
    }
    let call = Call {
        took: Duration::new(1, 5),
        timeout: Some(Duration::MAX),
        from: "10.0.0.1".parse().unwrap(),
        to: "2001:db8:0:0:0:0:0:1".parse().unwrap(),
        tags: vec!["a".into(), String::new()],
    };
    let fields = [
        FieldDef::new("took", FieldType::Varint).annotated(&[("unit", "ns"), ("kind", "gauge")]),
        FieldDef::new("timeout", FieldType::Varint).optional().annotated(&[("unit", "ns")]),
        FieldDef::new("from", FieldType::String),
        FieldDef::new("to", FieldType::String),
        FieldDef::new("tags", FieldType::List),
    ];
    assert_eq!(Call::SCHEMA, SchemaDef::new("Call", &fields).without_timestamp());
    assert_eq!(
        format!("{:?}", through_a_trace(&call)),
        r#""Call" "took"=1000000005 "timeout"=18446744073709551615 "from"="10.0.0.1" "to"="2001:db8::1" "tags"=["a", ""]"#
    );

    let flat = Limits::new().with_max_depth(0);
    let mut encoder = Encoder::new(Vec::new(), Storage::heap()).with_limits(flat);
    assert_eq!(encoder.write(&call).unwrap_err().kind(), ErrorKind::TooDeep);
}

#[test]
fn a_unit_struct_is_an_event_with_nothing_in_it() {
    #[derive(Event)]
    struct Beat;
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    (0..2).for_each(|_| encoder.write(&Beat).unwrap());
    assert_eq!(
        (lines(encoder.sink()), encoder.offset()),
        (vec!["\"Beat\"".to_owned(); 2], 5 + 12 + 2 * 3)
    );
}

#[test]
fn fields_are_matched_by_name_and_integers_convert_when_they_fit() {
    #[derive(Debug, Deserialize, PartialEq)]
    enum Method {
        #[serde(rename = "GET")]
        Get,
    }
    #[derive(Debug, Deserialize, PartialEq)]
    struct Micros(i16);
    #[derive(Debug, Deserialize, PartialEq)]
    struct Wanted<'a, T> {
        latency: T,
        event: &'a str,
        r#type: Method,
        timestamp_ns: u8,
        missing: Option<u8>,
    }
    let request = request();
    let wanted = Wanted {
        latency: Micros(300),
        event: "http.request",
        r#type: Method::Get,
        timestamp_ns: 7,
        missing: None,
    };
    assert_eq!(request.as_event().deserialize(), Ok(wanted));
    let error = request.as_event().deserialize::<Wanted<'_, u8>>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "at byte 142: event `http.request`: field `latency`: invalid value: integer `300`, expected u8"
    );
}

#[test]
fn enums_are_matched_by_the_events_name() {
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(tag = "event")]
    enum Tagged {
        E { timestamp_ns: u64, v: BTreeMap<String, String> },
    }
    #[derive(Debug, Deserialize, PartialEq)]
    enum Plain {
        E { v: Vec<(String, String)> },
    }
    let event = first_of("duplicate-map-key.bin");
    assert_eq!(
        event.as_event().deserialize(),
        Ok(Tagged::E { timestamp_ns: 1, v: [("k".into(), "2".into())].into() })
    );
    assert_eq!(
        event.as_event().deserialize(),
        Ok(Plain::E { v: vec![("k".into(), "1".into()), ("k".into(), "2".into())] })
    );
    let error = request().as_event().deserialize::<Plain>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "at byte 142: event `http.request`: unknown variant `http.request`, expected `E`"
    );
}

#[test]
fn a_soft_fault_is_an_error_only_in_a_field_that_is_asked_for() {
    #[derive(Debug, Deserialize)]
    struct Text<'a> {
        #[serde(alias = "s", rename = "v")]
        _text: &'a str,
    }
    #[derive(Debug, Deserialize, PartialEq)]
    struct Time {
        timestamp_ns: u64,
    }
    for (name, cause) in [
        ("batch-forgets-pools.bin", "field `s`: <unresolved pool#1>"),
        ("invalid-utf8.bin", "field `v`: invalid value"),
    ] {
        let event = first_of(name);
        assert!(
            event.as_event().deserialize::<Text<'_>>().unwrap_err().to_string().contains(cause)
        );
        assert_eq!(event.as_event().deserialize(), Ok(Time { timestamp_ns: 1 }));
    }
}

#[test]
fn an_owned_event_crosses_threads_with_its_pools_and_annotations() {
    let (request, pooled) = (request(), first_of("pooled-in-list.bin"));
    let seen = std::thread::spawn(move || {
        (
            request.as_event().schema().field(2).unwrap().kind().unwrap().to_string(),
            serde_json::to_string(&pooled).unwrap(),
        )
    });
    let json = r#"{"event":"E","timestamp_ns":1,"fields":{"v":["pooled",[18446744071578845184,4198400]]}}"#;
    assert_eq!(seen.join().unwrap(), ("gauge".to_owned(), json.to_owned()));
}

#[test]
fn a_macro_may_name_the_timestamp() {
    macro_rules! timed {
        ($at:ident) => {
            #[derive(tracewire::dial9::Event)]
            struct Timed {
                #[event(timestamp)]
                $at: u64,
            }
        };
    }
    timed!(at);
    let mut encoder = tracewire::dial9::Encoder::new(Vec::new(), tracewire::dial9::Storage::heap());
    encoder.write(&Timed { at: 7 }).unwrap();
    assert!(crate::lines(&encoder.into_sink())[0].contains('7'));
}
