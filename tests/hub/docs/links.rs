//! The links between the pages.

use super::{page::links, *};

/// A page's anchors, as GitHub makes them from its headings.
fn anchors(page: &Page) -> Names {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let headings: Vec<_> = found(r"(?m)^#+ (.*)", &page.prose());
    let words = headings.iter().map(|heading| heading.to_lowercase().replace(' ', "-"));
    words.map(|words| words.chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in links(&page.prose()) {
            let file = page.follow(&link);
            let has = |(_, anchor): (&str, &str)| anchors(&Page::at(file.clone())).contains(anchor);
            if !file.exists() || !link.split_once('#').is_none_or(has) {
                broken.push(format!("{} has a broken link to {link}", page.name()));
            }
        }
    }
    assert_none(broken);
}

#[test]
fn the_readmes_list_of_the_manual_has_every_page() {
    let listed =
        Names::from_iter(links(Page::read("README.md").text().split_once("## Manual").unwrap().1));
    let pages = Page::all().into_iter().map(|page| page.name());
    let missing = pages.filter(|name| name.starts_with("docs") && !listed.contains(name));
    assert_none(missing.map(|name| format!("the README's list lacks {name}")).collect());
}
