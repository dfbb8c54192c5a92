//! Folded stacks and flame graphs, and the merging of their inputs.

use serde_json::json;
use tracewire_properties::perf::kernel::Kernel;

use crate::support::{Scratch, Trace};

fn at_1000_hz() -> Trace {
    Trace::new().metadata("cpu.profile.frequency_hz", "1000")
}

#[test]
fn a_name_cannot_change_the_meaning_of_a_line_or_of_the_picture() {
    let names = ["a;b\nc 9", "# x", "<script>\"&", "f 1.5", " ", "\u{ffff}\0"];
    let trace = (1..).zip(names).fold(at_1000_hz(), |trace, (at, _)| trace.sample(at, &[at]));
    let scratch = Scratch::new();
    scratch.write(
        "in",
        (1..)
            .zip(names)
            .fold(trace.sample(9, &[]), |trace, (at, name)| trace.symbol(at, 0, name))
            .bytes(),
    );
    let expected =
        "<script>\"& 1\n[unknown] 1\n_ 1\n_# x 1\na:b\\nc_9 1\nf_1.5 1\n\u{fffd}\\u{0} 1\n";
    assert_eq!(scratch.run("convert in --to folded -o -").text(), expected);
    let picture = String::from_utf8(scratch.ok("convert in --to flamegraph -o -")).unwrap();
    assert!(
        picture.contains("<title>all (7 samples, 100%)")
            && picture.contains("<title>&lt;script&gt;")
    );
    assert_eq!(picture.matches("<script").count(), 1);
}

#[test]
fn frames_too_narrow_to_draw_still_count_for_their_callers() {
    let mut kernel = Kernel::new(0);
    (0..20_000).for_each(|leaf| _ = kernel.sample(&[if leaf < 10_000 { 2 } else { leaf }, 1]));
    let scratch = Scratch::new();
    scratch.write("in", &kernel.bytes);
    let picture = String::from_utf8(scratch.ok("convert in --to flamegraph -o -")).unwrap();
    let mut titles = Vec::from_iter(
        picture.split("<title>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0)),
    );
    titles.sort_unstable();
    assert_eq!(
        titles,
        [
            "0x1 (20,000 samples, 100.00%)",
            "0x2 (10,000 samples, 50.00%)",
            "all (20,000 samples, 100%)"
        ]
    );
}

#[test]
fn each_form_replaces_only_its_own_kind() {
    let scratch = Scratch::new();
    scratch.write("in", at_1000_hz().sample(1, &[1, 2]).sample(1, &[3]).symbol(1, 0, "f").bytes());
    for (kind, other) in [("folded", "flamegraph"), ("flamegraph", "folded")] {
        scratch.ok(&format!("convert in --to {kind} -o {kind}"));
        scratch.ok(&format!("convert in --to {kind} -o {kind} --force"));
        scratch.expect(
            &format!("convert in --to {other} -o {kind} --force"),
            2,
            "that tracewire wrote",
        );
    }
    scratch.expect("convert in --to flamegraph --event None -o empty", 2, "no sample to draw");
}

#[test]
fn profiles_and_traces_merge_on_the_values_that_all_have() {
    let scratch = Scratch::new();
    scratch.write("trace", at_1000_hz().sample(1, &[1]).symbol(1, 0, "f").bytes());
    scratch.ok("convert trace --to pprof -o profile");
    scratch.ok("convert profile profile trace --to pprof -o all");
    let merged = json!({"values": {"samples": 3, "cpu": 3_000_000}, "stack": ["f"], "labels": {}});
    assert_eq!(Vec::from_iter(scratch.cat("all").iter().map(|it| &it["fields"])), [&merged]);

    scratch.write("faults", &Kernel::new(0).read(&[[2, 5]]).bytes);
    scratch.expect(
        "convert profile faults --to pprof -o some",
        0,
        "not all the inputs have are left out: cpu, page-faults",
    );
    assert!(
        scratch
            .cat("some")
            .iter()
            .map(|it| &it["fields"]["values"])
            .eq(&[json!({"samples": 1}), json!({"samples": 1})])
    );
}
