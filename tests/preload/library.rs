//! The library as a file, and beside others in one process.

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn functions(file: &Path, which: &str) -> BTreeSet<String> {
    let mut nm = command("nm");
    let names = nm.args(["-Dj", "--without-symbol-versions", which]).arg(file).stdout_text();
    names.lines().map(str::to_owned).collect()
}

#[test]
fn it_exports_only_its_wrappers() {
    let wrappers = "sysconf get_nprocs get_nprocs_conf get_phys_pages get_avphys_pages sysinfo
        sched_getaffinity sched_setaffinity pthread_getaffinity_np pthread_setaffinity_np
        pthread_attr_getaffinity_np pthread_attr_setaffinity_np sched_getcpu getcpu
        getloadavg syscall prctl dup dup2 dup3 fcntl fcntl64 close fclose
        fgets fgets_unlocked __fgets_chk getline getdelim __getdelim
        open open64 openat openat64 openat2 __open_2 __open64_2 __openat_2 __openat64_2
        fopen fopen64 freopen freopen64
        lseek lseek64 fseek fseeko fseeko64 fsetpos fsetpos64 rewind
        read readv __read_chk pread pread64 __pread_chk __pread64_chk epoll_ctl
        preadv preadv64 preadv2 preadv64v2 sendfile sendfile64 splice
        fstat fstat64 __fxstat __fxstat64 fstatat fstatat64 __fxstatat __fxstatat64 statx
        fstatfs fstatfs64 __asan_default_options";
    let wrappers = wrappers.split_whitespace().map(str::to_owned).collect();
    assert_eq!(functions(&library(), "--defined-only"), wrappers);
}

#[test]
fn it_runs_nothing_at_load() {
    let dynamic = plain("readelf").arg("--dynamic").arg(library()).stdout_text();
    assert_contains(&dynamic, "(SONAME)");
    assert!(!dynamic.contains("INIT") && !dynamic.contains("FINI"), "{dynamic}");
}

#[test]
fn it_makes_no_system_call_until_something_asks() {
    let directory = scratch();
    let empty = directory.path().join("empty.so");
    c_compiler(false).args(["-shared", "-xc", "/dev/null", "-o"]).arg(&empty).stdout_text();
    let calls = |preload: &Path, program: &[&str]| -> Vec<String> {
        let mut strace = plain("strace");
        strace.args(["-o", "/dev/stdout", "-e", "trace=!mmap,mprotect,munmap,read,pread64", "-E"]);
        strace.arg(format!("LD_PRELOAD={}", preload.display())).args(program);
        let trace = strace.env("OSLIMITS_MEMORY_LIMIT", "1g").stdout_text();
        trace.lines().filter_map(|line| Some(line.split_once('(')?.0.into())).collect()
    };
    for program in [&["true"][..], &["cmp", "/etc/passwd", "/etc/passwd"]] {
        assert_eq!(calls(&library(), program), calls(&empty, program));
    }
    assert!(calls(&library(), &["nproc"]).len() > calls(&empty, &["nproc"]).len());
}

#[test]
fn a_linked_vm_gets_the_same_answers_under_it() {
    let container = Container::new();
    for link in [Link::Shared, Link::Static] {
        let mut command = Driver::command(link);
        command.env("LD_PRELOAD", library()).env("OSLIMITS_ROOT", container.path());
        assert_eq!(Driver::start(&mut command).answers(), (LIMIT, LIMIT - USAGE, 1));

        let mut command = Driver::command(link);
        command.env("LD_PRELOAD", library()).env("OSLIMITS_MEMORY_LIMIT", "256m");
        let mut driver = Driver::start(command.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1"));
        let (physical, _, count) = driver.answers();
        assert_eq!((physical, count), (256 * MIB, 1));

        // The preload keeps the variables, which the VM now cancels for itself.
        let (physical, _, count) = Driver::start(&mut Driver::command(link)).answers();
        assert_eq!(driver.order("apply -XX:ActiveProcessorCount=0").2, count);
        assert_eq!(driver.order(&format!("limit {}", u64::MAX)).0, physical);
    }
}

#[test]
fn limits_never_compound_in_children_or_under_two_copies() {
    let container = Container::new();
    let copy = container.path().join("copy.so");
    fs::copy(library(), &copy).unwrap();
    // Each generation asks before it starts the next.
    let ask_and_run = "nproc </proc/meminfo >&2; \"$@\"; exit";
    let mut command = container.command("bash");
    command.args(["-c", ask_and_run, "parent", "bash", "-c", ask_and_run, "child"]);
    command.arg(views_probe());
    for preloads in [library(), std::env::join_paths([library(), copy]).unwrap().into()] {
        let views = Views::of(command.env("LD_PRELOAD", preloads));
        assert_eq!(views.sizes(), (1, 1, LIMIT));
        assert_eq!((views.get("free"), views.get("kernel")), (LIMIT - USAGE, real_cpus()));
    }
}

fn build_for_musl(directory: &Path, source: &str, name: &str, flags: &[&str]) -> PathBuf {
    let mut compiler = command("musl-gcc");
    compiler.current_dir(directory).arg(probe_source(source)).args(["-o", name]).args(flags);
    compiler.stdout_text();
    directory.join(name)
}

#[test]
fn it_works_in_a_musl_program() {
    let container = Container::new();
    let program = build_for_musl(container.path(), "preload/views.c", "views", &[]);
    let views = Views::of(&mut container.command(program));
    assert_eq!((views.sizes(), views.get("free")), ((1, 1, LIMIT), LIMIT - USAGE));
}

#[test]
fn it_finds_renamed_old_and_indirect_functions_and_does_the_job_of_missing_ones() {
    let container = Container::new();
    let build = |name, flags| build_for_musl(container.path(), "preload/lookup.c", name, flags);
    container.tree.write("versions", "OLD { *; };");
    let part = build("part.so", &["-DLIBRARY", "-shared", "-Wl,--version-script=versions"]);
    let mut command = container.command(build("program", &["-fPIE", "-pie"]));
    command.env("LD_PRELOAD", std::env::join_paths([library(), part]).unwrap());
    assert_eq!(command.stdout_text(), "-2 -3 -4 524288 524288 524288 0\n");
}

/// musl's count of configured CPUs is that of the thread's mask.
#[test]
fn musl_never_has_more_cpus_online_than_configured() {
    let container = Container::new();
    container.tree.limit_v2("cg", LIMIT, USAGE, 2);
    let program = build_for_musl(container.path(), "preload/views.c", "views", &[]);
    let cpu = Views::real().text("members.mask").split(' ').next().unwrap().to_owned();
    let views = Views::of(container.command("taskset").args(["-c", &cpu]).arg(program));
    assert_eq!(["count", "configured", "mask"].map(|group| views.get(group)), [2, 2, 1]);
}

#[test]
fn a_program_may_define_or_wipe_the_debuggers_list() {
    let container = Container::new();
    for flags in [["-DDEFINES_THE_LIST", "-rdynamic"], ["-DWIPES_THE_LIST", "-Wl,-z,now"]] {
        let views = Views::of(&mut container.command(probe("preload/views.c", None, &flags)));
        assert_eq!(views.sizes(), (1, 1, LIMIT));
    }
}

/// It then comes after libc in the dynamic linker's list.
#[test]
fn it_works_when_opened_at_run_time() {
    let script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).sysconf(int(sys.argv[2])))";
    let mut python = plain("/usr/bin/python3");
    python.args(["-c", script]).arg(library()).arg(libc::_SC_CLK_TCK.to_string());
    assert_eq!(numbers(&mut python), [100]);
}

#[test]
fn an_address_sanitizer_build_runs_and_is_still_checked() {
    let container = Container::new();
    let views = probe("preload/views.c", None, &["-fsanitize=address"]);
    assert_eq!(Views::of(&mut container.command(views)).sizes(), (1, 1, LIMIT));
    // Options of its own hide the preload's, so only `oslimits run` can help it.
    let faulty = probe("preload/overflow.c", None, &["-fsanitize=address"]);
    let mut command = launcher();
    command.env("ASAN_OPTIONS", "exitcode=42").arg(faulty);
    assert_contains(&command.refusal(), "heap-buffer-overflow");
    assert_eq!(command.output().unwrap().status.code(), Some(42));
}

/// With this date it stops every clock, by which cached answers would never expire.
#[test]
fn it_follows_a_resize_beside_libfaketime() {
    let faketime =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketime.so.1", std::env::consts::ARCH);
    let ours = library().display().to_string();
    for preloads in [format!("{faketime} {ours}"), format!("{ours} {faketime}")] {
        let container = Container::new();
        let command = |program: &Path| {
            let mut command = container.command(program);
            command.env("LD_PRELOAD", &preloads).env("FAKETIME", "2001-02-03 04:05:06");
            command
        };
        assert_eq!(numbers(command("date".as_ref()).arg("+%Y")), [2001]);
        let resize = || container.tree.limit_v2("cg", 2 * LIMIT, USAGE, 1);
        let [before, after] = Views::around(&mut command(&views_probe()), resize);
        assert_eq!([before.sizes(), after.sizes()], [(1, 1, LIMIT), (1, 1, 2 * LIMIT)]);
    }
}

#[test]
#[ignore = "needs conda-forge's glibc 2.17: make test-preload"]
fn it_works_on_glibc_2_17() {
    let mut old_glibc = command("packaging/old-glibc");
    let root = old_glibc.arg(std::env::consts::ARCH).current_dir(project()).stdout_text();
    let root = root.trim_end();
    let container = Container::new();
    let run = |source: &str, arguments: &[&str]| {
        let program = container.path().join("program");
        let mut compiler = command("gcc");
        compiler.args([format!("--sysroot={root}"), format!("-B{root}/usr/lib64")]);
        // Today's position-independent executables crash on that glibc, preload or not.
        compiler
            .arg(probe_source(source))
            .args(["-no-pie", "-pthread", "-ldl", "-o"])
            .arg(&program);
        compiler.stdout_text();
        let mut command = container.command(format!("{root}/lib64/ld-2.17.so"));
        command.args(["--library-path", &format!("{root}/lib64")]).arg(program).args(arguments);
        command
    };
    assert_eq!(Views::of(&mut run("preload/views.c", &[])).sizes(), (1, 1, LIMIT));
    run("preload/affinity.c", &["pins_share_out_every_cpu_and_a_saved_mask_restores_them"])
        .stdout_text();
    run("preload/files.c", &["a_view_is_like_the_real_descriptor"]).stdout_text();
    run("preload/files.c", &["a_rewind_gives_fresh_numbers"]).stdout_text();
}

#[test]
#[ignore = "needs Debian unstable's libraries: make test-preload"]
fn it_works_on_the_newest_glibc() {
    let views = probe_on_newest_glibc("preload/views.c");
    assert_eq!(Views::of(&mut Container::new().command(views)).sizes(), (1, 1, LIMIT));
    for (source, scenario) in [
        ("preload/affinity.c", "ids_run_from_0_in_every_call"),
        ("preload/affinity.c", "pins_share_out_every_cpu_and_a_saved_mask_restores_them"),
        ("preload/files.c", "every_way_of_opening_gives_the_view"),
        ("preload/files.c", "a_view_is_like_the_real_descriptor"),
        ("preload/files.c", "a_rewind_gives_fresh_numbers"),
        ("preload/files.c", "a_polled_view_shows_the_limit_by_every_route"),
    ] {
        Container::new().command(probe_on_newest_glibc(source)).arg(scenario).stdout_text();
    }
}
