//! The installed man pages and shell completions.

use super::support::*;

/// The page as one line of text. It must format without a warning.
fn man(prefix: &Prefix, section: &str, name: &str) -> String {
    let mut man = command("man");
    man.env("MANWIDTH", "2000")
        .env("LC_ALL", "C.UTF-8")
        .arg("--manpath")
        .arg(prefix.join("share/man"));
    let output = man.args(["--warnings", section, name]).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{name}: {output:?}");
    one_line(&String::from_utf8(output.stdout).unwrap())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_command_has_a_page_with_its_flags() {
    let prefix = Prefix::install();
    let overview = man(&prefix, "1", "oslimits");
    for subcommand in subcommands() {
        assert_contains(&overview, &format!("oslimits-{}(1)", subcommand.name));
        let page = man(&prefix, "1", &format!("oslimits-{}", subcommand.name));
        subcommand.flags.iter().for_each(|flag| assert_contains(&page, flag));
    }
}

#[test]
fn the_c_page_has_every_name_and_comment_of_the_header() {
    let prefix = Prefix::install();
    let page = man(&prefix, "3", "oslimits");
    for function in exported(&prefix.join("lib/liboslimits.so")) {
        assert_contains(&page, &format!("{function}("));
        assert!(prefix.join(&format!("share/man/man3/{function}.3")).is_file(), "{function}");
    }
    assert_eq!(man(&prefix, "3", "os_physical_memory"), page);

    let header = std::fs::read_to_string(prefix.join("include/oslimits.h")).unwrap();
    let comments: Vec<_> = header.split("/**").skip(1).collect();
    assert!(comments.len() > 100);
    for (comment, code) in comments.iter().map(|rest| rest.split_once("*/").unwrap()) {
        let text: Vec<_> =
            comment.lines().map(|line| line.trim().trim_start_matches('*')).collect();
        assert_contains(&page, &one_line(&text.join(" ").replace('`', "")));
        assert_contains(&page, code.trim().lines().next().unwrap().trim_end_matches(" {"));
    }
}

#[test]
fn each_shell_completes_the_commands() {
    let prefix = Prefix::install();
    let bash = r#"source bash-completion/completions/oslimits
        COMP_WORDS=(oslimits '') COMP_CWORD=1
        $(complete -p oslimits | grep -o '_oslimits') oslimits '' oslimits
        echo "${COMPREPLY[@]}""#;
    let fish = "set fish_complete_path fish/vendor_completions.d; set PATH ../bin $PATH
        complete --do-complete 'oslimits ' | cut -f1";
    // zsh completes only on a terminal, so this asks the function that it would call for the list.
    let zsh = r#"fpath=(zsh/site-functions $fpath); autoload compinit; compinit -u -D
        _arguments() { :; }; _describe() { print -l ${commands%%:*}; }
        $_comps[oslimits]; _oslimits_commands"#;
    for (shell, script) in [("bash", bash), ("fish", fish), ("zsh", zsh)] {
        let mut complete = command(shell);
        complete.args(["-c", script]).current_dir(prefix.join("share"));
        let printed = complete.env("HOME", prefix.scratch.path()).stdout_text();
        let offered: Vec<_> = printed.split_whitespace().collect();
        for subcommand in subcommands() {
            assert!(offered.contains(&subcommand.name.as_str()), "{shell} offers {offered:?}");
        }
    }
}
