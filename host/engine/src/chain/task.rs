//! The arguments of `delegate_to`.

use wardpost_model::json::Node;

/// A task that one agent hands to another.
pub struct Task {
    /// The id of the agent that is to do it.
    pub agent: String,
    /// What it is to do.
    pub task: String,
}

impl Task {
    /// Anything besides the two would be judged and then not delivered, so it is refused.
    pub fn read(arguments: Node<'_>) -> Result<Self, &'static str> {
        let text = |key| arguments.get(key).and_then(Node::as_str).map(String::from);
        match (text("agent"), text("task"), arguments.members().count()) {
            (Some(agent), Some(task), 2) => Ok(Self { agent, task }),
            _ => Err("a delegation takes exactly two strings, `agent` and `task`"),
        }
    }
}
