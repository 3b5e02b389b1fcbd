//! The only test that cargo-mutants runs: a short search must break a mutated engine.

use jostle::{Catalog, Explorer, Options};

#[test]
fn a_short_search_finds_nothing() {
    for (world, edges) in [("arena", 40_000), ("tanks", 8000)] {
        let (folder, source) = (tempfile::tempdir().unwrap(), Catalog::built_in().open(world, &Options::default()));
        let explorer = Explorer::new(source.unwrap()).seed(1).edges(edges).jobs(1).stop_at_first();
        let outcome = explorer.reports(folder.path()).run().unwrap();
        // The same count as without the mutant means that it changed nothing that the search saw.
        println!("{world}: {} ticks", outcome.ticks);
        let messages: Vec<_> = outcome.findings.iter().map(|(_, finding)| &finding.violation.message).collect();
        assert!(messages.is_empty(), "{messages:?}");
    }
}
