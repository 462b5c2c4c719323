//! Draws a pipeline's graph in Mermaid's syntax.

use super::file::{END, File};

pub(super) fn flowchart(file: &File) -> String {
    // Nodes are numbered, because Mermaid reserves some likely names, `end` among them.
    let id = |name: &str| match file.nodes.get_index_of(name) {
        Some(index) => format!("n{index}"),
        None => "done((end))".into(),
    };
    let mut lines = vec![format!("begin((start)) --> {}", id(file.start()))];
    for (name, node) in &file.nodes {
        lines.push(format!("{}[\"{name} ({})\"]", id(name), node.step));
    }
    for edge in &file.edges {
        let label = edge.when.as_deref().map(label).unwrap_or_default();
        lines.push(format!("{} -->{label} {}", id(&edge.from), id(&edge.to)));
    }
    for name in file.nodes.keys() {
        // A run ends at a node if none of the node's edges is taken.
        if file.edges_from(name).all(|edge| edge.when.is_some()) {
            lines.push(format!("{} --> {}", id(name), id(END)));
        }
    }
    format!("flowchart TD\n  {}", lines.join("\n  "))
}

fn label(condition: &str) -> String {
    let escape = |c: char| {
        if "\"#<>&|`\n".contains(c) { format!("#{};", u32::from(c)) } else { c.into() }
    };
    format!("|\"{}\"|", condition.chars().map(escape).collect::<String>())
}
