//! Input that is compressed, or is no trace at all.

use crate::support::{Scratch, gzip, run, ticks, times};

#[test]
fn members_are_read_through_padding_and_layers() {
    let (first, second) = (gzip(&ticks([1])), gzip(&ticks([2])));
    for input in [[&first, &second, &[0; 70_000][..]].concat(), gzip(&[first, second].concat())] {
        let ran = run(&["cat", "-"], &input);
        assert_eq!((ran.code, ran.stderr.as_str(), times(&ran.lines())), (0, "", vec![1, 2]));
    }
}

#[cfg(feature = "zstd")]
#[test]
fn zstd_is_read_wherever_gzip_is() {
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 0).unwrap();
    let (scratch, skippable) = (Scratch::new(), b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec());
    scratch.write("d/t.0.bin.zst", [skippable, zstd(&ticks([1])), gzip(&ticks([2]))].concat());
    scratch.write("d/t.1.bin", zstd(&ticks([3])));
    assert_eq!(times(&scratch.cat("d")), [1, 2, 3]);
    for name in ["compat/outputs/perf.data", "compat/outputs/events.dat", "compat/0.1.0/profile.pb"]
    {
        let packed = zstd(&crate::support::data(name));
        assert_eq!(run(&["cat", "-"], &packed).text(), run(&["cat", name], b"").text());
    }

    let whole = zstd(&ticks([1]));
    scratch.write("cut", [&whole, &whole[..whole.len() - 2]].concat());
    let ran = scratch.expect("cat cut", 0, "the zstd data is cut short");
    assert_eq!(times(&ran.lines()), [1]);
}

#[cfg(feature = "zstd")]
#[test]
fn a_long_zstd_window_is_a_limit_with_a_cure() {
    let mut zstd = zstd::Encoder::new(Vec::new(), 1).unwrap();
    zstd.window_log(28).unwrap();
    std::io::Write::write_all(&mut zstd, &ticks([1])).unwrap();
    let packed = zstd.finish().unwrap();
    for line in [&["cat", "-"][..], &["cat", "--recover", "-"]] {
        let ran = run(line, &packed);
        assert!(ran.code == 1 && ran.stderr.ends_with("`zstd -dc --long=31`\n"), "{}", ran.stderr);
    }
}

#[test]
fn events_a_buffer_before_damage_are_delivered() {
    use std::io::Write;

    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&ticks(0..10_000)).and_then(|()| gzip.flush()).unwrap();
    // No block is of type 3.
    let cat = run(&["cat", "-"], &[&gzip.get_ref()[..], &[0b110; 9]].concat());
    assert!(cat.code == 1 && cat.stderr.contains("the gzip data is damaged"), "{}", cat.stderr);
    let lost = ticks(0..10_000).len() - ticks(times(&cat.lines())).len();
    assert!(lost <= 65 << 10, "{lost}");
}

#[test]
fn decompression_has_a_limit_that_the_flag_lifts() {
    let event = [&b"\x02\0\0\0\0\x10\0"[..], &[0; 1 << 20]].concat();
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut member, &event).unwrap();
    let (scratch, member) = (Scratch::new(), member.finish().unwrap());
    let start = gzip(b"TRC\0\x01\x01\0\0\x01\0E\0\x01\0\x01\0b\x05");
    scratch.write("under", [start.clone(), member.repeat(255)].concat());
    scratch.write("over", [start, member.repeat(257)].concat());
    scratch.ok("check under");
    scratch.expect("check over", 1, "200 times its size, past the limit; --max-input raises it");
    scratch.ok("check over --max-input 1GiB");
}

#[test]
fn what_is_no_trace_is_named_with_its_cure() {
    let tar = [&b"t.0.bin"[..], &[0; 250], b"ustar\0", &[0; 249], &ticks([1])].concat();
    for (input, cure) in [
        (&b"\xfd7zXZ\0\0\x04"[..], "`xz -dc`"),
        (b"BZh91AY&SY", "`bzip2 -dc`"),
        (b"PK\x03\x04\x14\0", "`unzip`"),
        (&tar, "`tar -xf`"),
        (&gzip(&tar), "`tar -xf`"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "`git lfs pull`"),
        (b"\n\n<!DOCTYPE html><html>403</html>", "a web page"),
        (b"<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code></Error>", "a web page"),
    ] {
        for line in [
            "check -",
            "check --recover -",
            "cat --format dial9 -",
            "cat --format perf --recover -",
        ] {
            let ran = run(&Vec::from_iter(line.split(' ')), input);
            let last = ran.stderr.lines().last().unwrap_or_default();
            assert!(ran.code == 1 && last.contains(cure), "{line}: {cure}: {}", ran.stderr);
            assert!(!last.contains("--format"), "{last}");
        }
    }
}
