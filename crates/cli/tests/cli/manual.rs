use crate::support::Scratch;

const COMMANDS: [&str; 13] = [
    "cat",
    "check",
    "generate",
    "mutate",
    "shrink",
    "completions",
    "convert",
    "dump",
    "man",
    "record",
    "slice",
    "stats",
    "report",
];

#[test]
fn each_shell_gets_every_command_and_its_flags() {
    let scratch = Scratch::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = String::from_utf8(scratch.ok(&format!("completions {shell}"))).unwrap();
        for word in COMMANDS.into_iter().chain(["tracewire", "field-tags", "max-storage"]) {
            assert!(script.contains(word), "{shell}: {word}");
        }
    }
}

#[test]
fn the_manual_has_a_page_for_each_command_that_it_names() {
    let scratch = Scratch::new();
    let page = String::from_utf8(scratch.ok("man")).unwrap();
    assert!(page.contains(".TH tracewire 1") && page.contains(".SH EXAMPLES"), "{page}");
    scratch.ok("man -o man/man1");
    assert_eq!(scratch.path("man/man1").read_dir().unwrap().count(), 1 + COMMANDS.len());
    for command in COMMANDS {
        assert!(page.contains(&format!("tracewire\\-{command}(1)")), "{command}");
        let own = scratch.read(&format!("man/man1/tracewire-{command}.1"));
        let own = String::from_utf8(own).unwrap();
        assert!(own.contains(".SH OPTIONS") && own.contains(".SH EXIT STATUS"), "{command}");
    }
    let convert = String::from_utf8(scratch.read("man/man1/tracewire-convert.1")).unwrap();
    for shown in [
        r"tracewire convert [OPTIONS] \-\-to <KIND>",
        r"\-\-since\fR \fI<T>",
        "flamegraph: A flame",
    ] {
        assert!(convert.contains(shown), "{shown}");
    }
}

#[test]
fn the_manual_replaces_only_its_own_pages() {
    let scratch = Scratch::new();
    scratch.ok("man -o m");
    scratch.ok("man -o m");
    scratch.write("m/tracewire-cat.1", "my notes");
    scratch.expect("man -o m", 2, "m/tracewire-cat.1: this exists already");
    assert_eq!(scratch.read("m/tracewire-cat.1"), b"my notes");
}
