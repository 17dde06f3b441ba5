use super::busy_v2;
use crate::support::*;

fn log_with(option: &str) -> String {
    let tree = busy_v2();
    std::fs::create_dir(tree.vacate("cg/memory.max")).unwrap();
    let mut driver = Driver::in_tree(&tree, &[("OSLIMITS_OPTIONS", option)]);
    driver.order("query");
    driver.finish()
}

#[test]
fn each_level_adds_to_the_one_before() {
    let lines = [
        "s][info][os,container] The memory controller is on cgroup v2, at /cg/app\n",
        "s][info][os,container] Cannot read /cg/memory.max: errno 21\n",
        "s][debug][os,container] Active processor count is: 2, from cpu.max of its cgroup\n",
        "s][trace][os,container] Read /cg/app/cpu.max: 150000 100000\n",
    ];
    for (option, shown) in [
        ("", 0),
        ("-Xlog:os+container=off", 0),
        ("-Xlog:os+container", 2),
        ("-Xlog:os+container=debug", 3),
        ("-Xlog:os+container=trace", 4),
    ] {
        let log = log_with(option);
        assert_eq!(log.is_empty(), shown == 0, "{option}: {log}");
        for (index, line) in lines.iter().enumerate() {
            assert_eq!(log.contains(line), index < shown, "{option}: {line} in {log}");
        }
    }
}

#[test]
fn the_level_can_be_set_alone() {
    let tree = busy_v2();
    let mut driver = Driver::in_tree(&tree, &[]);
    driver.order("apply -XX:ActiveProcessorCount=7");
    // 3 is debug, and 1 is off.
    assert_eq!(driver.order("log 3").2, 7);
    driver.order("apply -XX:ActiveProcessorCount=6");
    driver.order("log 1");
    driver.order("apply -XX:ActiveProcessorCount=5");
    driver.order("apply -XX:ActiveProcessorCount=4 -Xlog:os*=debug");
    assert_contains(&driver.say("log 9"), "refused");
    let log = driver.finish();
    let logged = [7, 6, 5, 4].map(|count| log.contains(&format!("count is: {count}")));
    assert_eq!(logged, [true, true, false, true], "{log}");
}
