use itertools::Itertools;

use crate::support::TestRepo;
use crate::support::fake_model::FakeModel;
use crate::support::scripted::{BUG, RENAME};

/// The files under review in each conversation, in the order they started.
fn units(model: &FakeModel) -> Vec<String> {
    let files = |task: &str| {
        let code = task.split("# Code to review").nth(1).unwrap().split("\n# ").next().unwrap();
        code.lines().filter_map(|line| line.strip_prefix("### ")?.split(' ').next()).join(" ")
    };
    model.reviews().iter().map(|request| files(&request.task)).collect()
}

#[test]
fn the_first_request_holds_the_function_its_callers_callees_and_tests() {
    let filler = (0..200).map(|n| format!("FILLER_{n} = {n}")).join("\n");
    let price = |sign| {
        format!(
            "from tax import rate\n{filler}\ndef price(net):\n    first = 1\n    b = 2\n    c = 3\n    d = 4\n    return net {sign} rate()"
        )
    };
    let repo = TestRepo::new(&format!(
        "@base tax.py\ndef rate():\n    return 'callee'\n@base cart.py\nfrom shop import price\ndef total():\n    return price('caller')\n\
         @base tests/test_shop.py\nfrom shop import price\ndef test_price():\n    assert price('test')\n@base shop.py\n{}\n@head shop.py\n{}",
        price('*'),
        price('+')
    ));
    let model = FakeModel::steps([]);
    repo.review_by(&model).exits(0);
    let task = &model.reviews()[0].task;
    for part in [
        "-207|     return net * rate()",
        "+207|     return net + rate()",
        " 203|     first = 1",
        "'callee'",
        "'caller'",
        "price('test')",
    ] {
        assert!(task.contains(part), "no {part} in {task}");
    }
    assert!(!task.contains("FILLER_100"));
}

#[test]
fn the_first_request_holds_what_the_checks_found() {
    let model = FakeModel::steps([]);
    TestRepo::new(RENAME).review_by(&model).exits(1);
    let task = &model.reviews()[0].task;
    assert!(task.contains("Already reported") && task.contains(" 1| from auth import verify"), "{task}");
}

#[test]
fn related_files_share_a_unit_and_the_riskiest_goes_first() {
    let repo = TestRepo::new(
        "@base keep.txt\n@head a.md\nwords\n@head b.py\nfrom z import f\nf()\n@head c.py\nx = 1\n@head z.py\ndef f(): ...",
    );
    repo.configure("[budget]\nconcurrency = 1");
    let model = FakeModel::steps([]);
    repo.review_by(&model).exits(0);
    assert_eq!(units(&model), ["b.py z.py", "c.py", "a.md"]);
    assert!(model.reviews().iter().map(|request| (&request.system, &request.body["tools"])).all_equal());
}

#[test]
fn a_large_file_is_split_and_every_line_is_shown() {
    let repo = TestRepo::new("@base keep.txt");
    repo.write("big.py", (0..4000).map(|n| format!("VALUE_{n} = compute({n})\n")).join(""));
    repo.commit("head");
    let model = FakeModel::steps([]);
    assert_eq!(repo.review_by(&model).exits(0).files(), ["big.py reviewed"]);
    let added = model
        .reviews()
        .iter()
        .map(|request| request.task.lines().filter(|line| line.starts_with('+')).count())
        .collect_vec();
    assert!(added.len() > 1);
    assert_eq!(added.iter().sum::<usize>(), 4000);
}

#[test]
fn a_deep_review_adds_three_passes() {
    let model = FakeModel::steps([]);
    TestRepo::new(BUG).with_model("review base head --depth deep", &model).run().exits(0);
    for focus in ["security only", "performance only", "maintainability only", "under \"Code to review\""] {
        assert_eq!(model.reviews().iter().filter(|request| request.task.contains(focus)).count(), 1, "{focus}");
    }
}

#[test]
fn a_snapshot_starts_with_the_most_depended_on_code_and_has_no_diff_tools() {
    let repo = TestRepo::new("@main a.py\nimport z\n@main b.py\nimport z\n@main z.py\nx = 1");
    let model = FakeModel::steps([]);
    repo.with_model("snapshot main --prompt look-at-locking", &model).run().exits(0);
    assert_eq!(units(&model), ["z.py a.py b.py"]);
    let request = &model.reviews()[0];
    assert!(request.system.contains("look-at-locking") && !request.offers("diff") && !request.offers("commit_log"));
}
