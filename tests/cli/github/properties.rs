//! Properties of a post, on seeded random changes.

use proptest::collection::btree_set;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Scene, comment};

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The fake refuses a review with an anchor outside git's hunks, which would show as a second request.
    #[test]
    fn a_posted_anchor_is_always_in_a_hunk(
        changed in btree_set(1..=60_u32, 1..8),
        quoted in btree_set((1..=55_u32, 1..6_usize), 1..12),
    ) {
        let scene = Scene::cart_with(|line| changed.contains(&line), "");
        let source = scene.repo.read("cart.py");
        let lines: Vec<&str> = source.lines().collect();
        let title = |(start, length): &(u32, usize)| format!("Lines {start} for {length} in all");
        let on = |place: &(u32, usize)| comment(&lines[place.0 as usize - 1..][..place.1].join("\n"), "major", &title(place));
        let report = scene.post(&quoted.iter().map(on).collect::<Vec<_>>()).exits(0).json();
        let posts = scene.github.state().requests.iter().filter(|line| line.ends_with("/reviews") && line.starts_with("POST")).count();
        prop_assert_eq!(posts, 1);
        let posted = scene.github.summary() + &scene.github.bodies().concat();
        for finding in report["findings"].as_array().unwrap() {
            prop_assert!(posted.contains(finding["title"].as_str().unwrap()));
        }
    }
}
