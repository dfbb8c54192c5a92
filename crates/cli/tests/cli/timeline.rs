//! Reads a timeline back.

use std::collections::HashMap;

use tracewire::protobuf::{Decoder, Field, Value};

use crate::support::Scratch;

pub(crate) fn fields<'a>(mut message: Decoder<'a>, number: u64) -> Vec<Field<'a>> {
    let all = std::iter::from_fn(|| message.next_field().unwrap());
    all.filter(|field| field.number() == number).collect()
}

fn child<'a>(message: &Field<'a>, number: u64) -> Option<Field<'a>> {
    fields(message.message().unwrap(), number).pop()
}

fn text(field: Option<Field<'_>>) -> String {
    field.map_or(String::new(), |field| String::from_utf8_lossy(field.bytes().unwrap()).into())
}

/// Each field that these numbers lead to.
pub(crate) fn fields_at<'a>(bytes: &'a [u8], path: &[u64]) -> Vec<Field<'a>> {
    let mut found = fields(Decoder::new(bytes), path[0]);
    for &number in &path[1..] {
        found = found.iter().flat_map(|field| fields(field.message().unwrap(), number)).collect();
    }
    found
}

pub(crate) fn text_of(bytes: &[u8], path: &[u64]) -> Vec<String> {
    fields_at(bytes, path).into_iter().map(|field| text(Some(field))).collect()
}

pub(crate) fn draw(scratch: &Scratch, arguments: &str) -> Vec<String> {
    draw_bytes(&scratch.expect(&format!("convert --to perfetto -o - {arguments}"), 0, "").stdout)
}

/// A line for each event: its time, the path of its track, its type, and what else it says.
pub(crate) fn draw_bytes(bytes: &[u8]) -> Vec<String> {
    let number =
        |message: &Field<'_>, number| child(message, number).map(|field| field.uint64().unwrap());
    let (mut tracks, mut lines) = (HashMap::<u64, String>::new(), Vec::new());
    let (mut names, mut argument_names) = (HashMap::new(), HashMap::new());
    for packet in fields(Decoder::new(bytes), 1) {
        if let Some(interned) = child(&packet, 12) {
            for (table, texts) in [(2, &mut names), (3, &mut argument_names)] {
                let entries = fields(interned.message().unwrap(), table).into_iter();
                texts.extend(
                    entries.map(|entry| (number(&entry, 1).unwrap(), text(child(&entry, 2)))),
                );
            }
        }
        if let Some(track) = child(&packet, 60) {
            let parent = number(&track, 5).map_or(String::new(), |parent| tracks[&parent].clone());
            let twins =
                tracks.values().filter(|path| path.ends_with(&text(child(&track, 2)))).count();
            let path = format!("{parent}/{}{}", text(child(&track, 2)), "'".repeat(twins));
            assert!(tracks.insert(number(&track, 1).unwrap(), path).is_none());
        }
        let Some(event) = child(&packet, 11) else { continue };
        let kind = ["", "begin", "end", "instant", "count"][number(&event, 9).unwrap() as usize];
        let (time, track) = (number(&packet, 8).unwrap(), &tracks[&number(&event, 11).unwrap()]);
        let mut words = vec![format!("{time} {track} {kind}")];
        words.extend(number(&event, 10).map(|id| names[&id].clone()));
        words.extend(number(&event, 30).map(|value| value.to_string()));
        words.extend(child(&event, 44).map(|value| value.double().unwrap().to_string()));
        for (number, arrow) in [(47, "from"), (48, "to")] {
            if let Some(Value::Fixed64(id)) = child(&event, number).map(|flow| flow.value()) {
                words.push(format!("{arrow}#{id}"));
            }
        }
        let last_argument = child(&event, 4).and_then(|last| number(&last, 1));
        words.extend(
            last_argument.map(|id| argument_names[&id].clone()).filter(|name| name == "unfinished"),
        );
        words.retain(|word| !word.is_empty());
        lines.push((time, words.join(" ")));
    }
    // As Perfetto does, since a slice is written only when it has ended.
    lines.sort_by_key(|&(time, _)| time);
    lines.into_iter().map(|(_, line)| line).collect()
}
