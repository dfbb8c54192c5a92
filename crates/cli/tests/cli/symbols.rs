//! Names from the files that a recording had mapped.

use object::{Object, ObjectSection, ObjectSymbol};
use tracewire_properties::perf::kernel::Kernel;

use crate::support::{Scratch, data};
use crate::timeline::text_of;

const BUILD_ID: &[u8] = b"\x01\x23\x45\x67\x89\xab\xcd\xef";

/// A scratch with `program`, and a recording `in` of a sample in its function `leaf`, mapped from `path`.
fn recording(path: impl Fn(&Scratch) -> String, build_id: &[u8]) -> Scratch {
    let (scratch, program) = (Scratch::new(), data("symbols/program.elf"));
    let elf = object::File::parse(&*program).unwrap();
    let text = elf.section_by_name(".text").unwrap();
    let at = |name| 0x7000_0000 + elf.symbol_by_name(name).unwrap().address() - text.address();
    let mut kernel = Kernel::new(0);
    kernel.map([0x7000_0000, text.size(), text.file_range().unwrap().0], &path(&scratch), build_id);
    // The call is the last instruction of `_start`, so its return address is in no function.
    let end = at("_start") + elf.symbol_by_name("_start").unwrap().size();
    scratch.write("in", &kernel.sample(&[at("_ZN4demo4leafEi"), end]).bytes);
    scratch.write("program", program);
    scratch
}

fn own_path(scratch: &Scratch) -> String {
    scratch.path("program").display().to_string()
}

const FOLD: &str = "convert in --to folded -o -";
const NAMED: &str = "_start;demo::leaf(int);demo::inlined(int) 1\n";

#[test]
fn names_are_demangled_and_have_their_inlined_functions() {
    let scratch = recording(own_path, BUILD_ID);
    let ran = scratch.run(FOLD);
    assert_eq!((ran.text(), &*ran.stderr), (NAMED, ""));
    let timeline = scratch.ok("convert in --to perfetto -o -");
    assert_eq!(
        text_of(&timeline, &[1, 12, 29, 2]),
        ["demo::inlined(int)", "demo::leaf(int)", "_start"]
    );
    assert!(scratch.run(&format!("{FOLD} --no-symbols")).text().starts_with("program+0x"));
}

#[test]
fn a_profile_without_names_can_be_named_later() {
    let scratch = recording(own_path, BUILD_ID);
    scratch.ok("convert in --to pprof --no-symbols -o bare");
    assert_eq!(scratch.run("convert bare --to folded -o -").text(), NAMED);
    scratch.write("program", b"no longer ELF");
    scratch.expect("convert bare --to folded -o -", 0, "only regular ELF files");
}

#[test]
fn a_file_of_another_build_is_not_used() {
    let ran = recording(own_path, b"other").expect(
        FOLD,
        0,
        "program: not used for names, as the build id is not",
    );
    assert!(ran.text().starts_with("program+0x"));
    assert_eq!(
        recording(own_path, &[BUILD_ID, &[0; 12]].concat()).expect(FOLD, 0, "").text(),
        NAMED
    );
    assert_eq!(recording(own_path, &[]).expect(FOLD, 0, "has no build id to check").text(), NAMED);
}

#[test]
fn a_symbol_directory_has_the_file_by_path_name_or_build_id() {
    let scratch = recording(|_| "/nowhere/bin/app".to_owned(), BUILD_ID);
    scratch.expect(FOLD, 0, "/nowhere/bin/app: not found");
    for (directory, place) in
        [("a", "nowhere/bin/app"), ("b", "app"), ("c", ".build-id/01/23456789abcdef/elf")]
    {
        scratch.write(&format!("{directory}/{place}"), scratch.read("program"));
        assert_eq!(scratch.ok(&format!("{FOLD} --symbols {directory}")), NAMED.as_bytes());
    }
    scratch.expect(&format!("{FOLD} --symbols d"), 2, "a directory that exists");
}

#[test]
fn only_a_regular_file_of_a_fit_size_at_an_absolute_path_is_opened() {
    let scratch = recording(own_path, BUILD_ID);
    std::fs::File::options()
        .write(true)
        .open(scratch.path("program"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    scratch.expect(FOLD, 0, "only regular ELF files of up to 4 GiB");
    std::fs::remove_file(scratch.path("program")).unwrap();
    // Opening it would wait for a writer.
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.path("program"))
            .status()
            .unwrap()
            .success()
    );
    scratch.expect(FOLD, 0, "only regular ELF files");
    recording(|_| "program".to_owned(), BUILD_ID).expect(FOLD, 0, "program: not found");
}
