use super::*;
use proptest::prelude::*;

fn parsed(options: &str) -> Result<Overrides, String> {
    let mut overrides = Overrides::default();
    overrides.parse(options).map(|()| overrides).map_err(|error| error.to_string())
}

#[test]
fn the_count_follows_hotspot_syntax() {
    let count = |value| {
        parsed(&format!("-XX:ActiveProcessorCount={value}")).map(|o| o.active_processor_count)
    };
    for (value, expected) in
        [("4", 4), ("0x1F", 31), ("1k", 1024), ("010", 10), ("0", 0), ("-1", -1), ("'3'", 3)]
    {
        assert_eq!(count(value), Ok(Some(expected)), "{value}");
    }
    for value in ["", "abc", "1.5", "+4", "4x", "0x", "0x+4", "2g", "2147483648", "--1", "4kb", "k"]
    {
        assert!(
            count(value).unwrap_err().contains(&format!("ActiveProcessorCount={value}'")),
            "{value}"
        );
    }
}

#[test]
fn a_whole_command_line_yields_only_our_options() {
    let long = "x".repeat(5000);
    let line = format!(
        "java -cp {long} -Dnote='a -XX:ActiveProcessorCount=9' -XX:ActiveProcessorCount=7\r\n\
         -XX:ActiveProcessorCounts=x -XX:+UseContainerSupport\t\"-XX:-UseContainer\"Support \
         -XX:ActiveProcessorCount=2 -Xlog:gc*=nonsense Main"
    );
    let expected = Overrides {
        active_processor_count: Some(2),
        use_container_support: Some(false),
        ..Default::default()
    };
    assert_eq!(parsed(&line), Ok(expected));
}

#[test]
fn a_refused_line_changes_nothing() {
    let too_long = format!("-XX:ActiveProcessorCount={}1", "0".repeat(300));
    for bad in [
        "-XX:UseContainerSupport",
        "-XX:+UseContainerSupport=true",
        "-XX:+ActiveProcessorCount",
        "-XX:ActiveProcessorCount",
        "-Dopen='quote",
        "-Xlog:os+container=loud",
        &too_long,
    ] {
        let (line, mut overrides) =
            (format!("-XX:+UseContainerCpuShares {bad}"), Overrides::default());
        assert_eq!(overrides.parse(&line).unwrap_err().option(), bad.as_bytes());
        assert_eq!(overrides, Overrides::default());
    }
}

#[test]
fn a_message_shows_where_it_cuts_an_option() {
    let message = parsed("-Dpassword='secret -Xint").unwrap_err();
    assert_eq!(message, "bad option '-Dpassword=...': a quote is not closed");
}

#[test]
fn xlog_selects_our_level() {
    for (option, expected) in [
        ("-Xlog:os+container", Some(Level::Info)),
        ("-Xlog:os+container=trace", Some(Level::Trace)),
        ("-Xlog:gc,os+container*=debug:stderr:uptime", Some(Level::Debug)),
        ("-Xlog:os+container=trace,os+container=off", Some(Level::Off)),
        ("-Xlog:os+container -Xlog:disable", Some(Level::Off)),
        ("-Xlog:os+container=warning", Some(Level::Off)),
        ("-Xlog:os+container=error", Some(Level::Off)),
        ("-Xlog:os*=debug", Some(Level::Debug)),
        ("-Xlog:all=trace:stderr", Some(Level::Trace)),
        ("-Xlog:all=trace,os+container=off", Some(Level::Off)),
        ("-Xlog", Some(Level::Info)),
        ("-Xlog::stderr", Some(Level::Info)),
        ("-Xlog:os=trace", None),
        ("-Xlog:gc,", None),
        ("-Xlog:all=loud", None),
        ("-Xlog:async", None),
        ("-Xloggc:gc.log", None),
    ] {
        assert_eq!(parsed(option).unwrap().log_level, expected, "{option}");
    }
}

#[test]
fn sizes_are_read_as_operators_type_them() {
    for text in [
        "536870912",
        "512m",
        "512M",
        "512MB",
        "512Mi",
        "512MiB",
        "512 MiB",
        " 512mb\r\n",
        "0.5g",
        ".5Gi",
        "524288k",
    ] {
        assert_eq!(parse_size(text), Ok(512 << 20), "{text}");
    }
    assert_eq!(parse_size("1.1g"), Ok(1_181_116_006));
    for text in [
        "",
        "m",
        ".g",
        "-1",
        "+1g",
        "1,5g",
        "1.5",
        "1.000.000",
        "512x",
        "512mm",
        "5e8",
        "0x20",
        "1g 2",
    ] {
        assert_eq!(parse_size(text), Err(SizeError::Malformed), "{text}");
    }
    assert_eq!(parse_size("0m"), Err(SizeError::Zero));
    assert_eq!(parse_size("16384p"), Err(SizeError::TooLarge));
    assert_eq!(parse_size("18446744073709551616"), Err(SizeError::TooLarge));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_option_is_taken_or_named(text in r#"(-XX:|[-+='" ]|ActiveProcessorCount|UseContainerSupport|-Xlog:os\+container|0x|[0-9kg]|\PC){0,12}"#) {
        if let Err(message) = parsed(&text) {
            prop_assert!(message.starts_with("bad option '") && !message.contains('\n'));
        }
    }

    #[test]
    fn a_size_reads_back_as_it_is_shown(mebibytes in 1..1024u64) {
        prop_assert_eq!(parse_size(crate::base::text::Size(mebibytes << 20).to_string()), Ok(mebibytes << 20));
    }

    #[test]
    fn no_size_is_zero(text in "[0-9. kKgGpPiIbB]{0,30}") {
        prop_assert_ne!(parse_size(text), Ok(0));
    }
}

#[test]
fn a_percentage_that_underflows_is_not_0() {
    let read = |text: &str| super::hotspot::percentage(text.as_bytes()).ok();
    assert_eq!(["0", "0.0e-400", "0x0p9", "1e-1"].map(read), [0.0, 0.0, 0.0, 0.1].map(Some));
    assert_eq!(["1e-400", "1e-310", "0x1p-1080"].map(read), [None; 3]);
}

#[test]
fn a_percentage_may_be_in_cs_hexadecimal_form() {
    let read = |text: &str| super::hotspot::percentage(text.as_bytes()).ok();
    assert_eq!(["0x4B", "0x1.8p4", "+0X.c8P7"].map(read), [75.0, 24.0, 100.0].map(Some));
    assert_eq!(["0x65", "0x", "0x1p"].map(read), [None; 3]);
}
