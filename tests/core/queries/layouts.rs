use crate::support::*;

#[test]
fn every_layout_gives_its_expected_answers() {
    let mut wrong = Vec::new();
    for layout in Layout::all() {
        let tree = Tree::unpack(&layout.file);
        for link in [Link::Shared, Link::Static] {
            let mut driver = Driver::start(Driver::command(link).env("OSLIMITS_ROOT", tree.path()));
            // The second reading starts from what the first one cached.
            let answers = [driver.order("query"), driver.answers()];
            if answers != [layout.expected; 2] || !driver.finish().is_empty() {
                wrong.push(format!(
                    "{:?}, {link:?}: {answers:?}, not {:?}",
                    layout.file, layout.expected
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
