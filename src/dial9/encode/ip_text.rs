//! IP addresses as text. `Display` would do the same, but it has panic paths.

use core::net::{Ipv4Addr, Ipv6Addr};

use crate::invariant::{Assumed, Bounded};

/// Eight groups of four digits, and the colons between them.
pub(super) const MAX_LEN: usize = 39;

pub(super) type IpText = heapless::Vec<u8, MAX_LEN>;

pub(super) fn v4(address: Ipv4Addr) -> IpText {
    let mut text = IpText::new();
    push_dotted(&mut text, address);
    text
}

/// The form of RFC 5952.
pub(super) fn v6(address: Ipv6Addr) -> IpText {
    let mut text = IpText::new();
    if let Some(mapped) = address.to_ipv4_mapped() {
        b"::ffff:".iter().for_each(|&byte| push(&mut text, byte));
        push_dotted(&mut text, mapped);
        return text;
    }
    let groups = address.segments();
    // The first of the longest runs of zeros is left out, unless it is a single group.
    let zeros_from = |start| groups.iter().skip(start).take_while(|&&group| group == 0).count();
    let runs = (0..groups.len()).map(|start| start..start.plus(zeros_from(start)));
    let omitted = runs.rev().max_by_key(|run| run.len()).filter(|run| run.len() > 1);
    for (index, &group) in groups.iter().enumerate() {
        match &omitted {
            Some(run) if run.start == index => b"::".iter().for_each(|&byte| push(&mut text, byte)),
            Some(run) if run.contains(&index) => {}
            _ => {
                if text.last().is_some_and(|&byte| byte != b':') {
                    push(&mut text, b':');
                }
                push_digits(&mut text, [12, 8, 4, 0].map(|shift| group >> shift & 0xf));
            }
        }
    }
    text
}

fn push_dotted(text: &mut IpText, address: Ipv4Addr) {
    for (index, octet) in address.octets().map(u16::from).into_iter().enumerate() {
        if index > 0 {
            push(text, b'.');
        }
        push_digits(text, [0, octet / 100, octet / 10 % 10, octet % 10]);
    }
}

/// Leaves out leading zeros.
fn push_digits(text: &mut IpText, [leading @ .., last]: [u16; 4]) {
    for digit in leading.into_iter().skip_while(|&digit| digit == 0).chain([last]) {
        push(text, *b"0123456789abcdef".get(usize::from(digit)).assumed_or(&b'0'));
    }
}

fn push(text: &mut IpText, byte: u8) {
    text.push(byte).assumed();
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;

    #[test]
    fn it_agrees_with_display_for_every_octet_and_every_pattern_of_zeros() {
        for byte in 0..=u8::MAX {
            let address = Ipv4Addr::new(byte, 0, !byte, 255);
            assert_eq!(v4(address), address.to_string().as_bytes());
            for filler in [0x1, 0xa0, 0xb0c, 0xffff] {
                let group = |index: usize| if byte >> index & 1 == 1 { filler } else { 0 };
                let address = Ipv6Addr::from(core::array::from_fn::<u16, 8, _>(group));
                assert_eq!(v6(address), address.to_string().as_bytes());
            }
        }
    }
}
