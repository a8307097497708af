//! The four lists that a server may offer, and the protocol's names for each.

use crate::message::Message;

/// One of a server's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    /// `tools/list`.
    Tools,
    /// `prompts/list`.
    Prompts,
    /// `resources/templates/list`.
    Templates,
    /// `resources/list`.
    Resources,
}

impl ListKind {
    /// Every kind. `kind as usize` is its index here.
    pub const ALL: [Self; 4] = [Self::Tools, Self::Prompts, Self::Templates, Self::Resources];

    /// One kind for each `list_changed`. Templates share that of resources.
    pub const ANNOUNCED: [Self; 3] = [Self::Tools, Self::Prompts, Self::Resources];

    /// The list that `method` asks for.
    pub fn listed_by(method: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.method() == method)
    }

    /// The list that a notification with this `method` says has changed.
    pub fn changed_by(method: &str) -> Option<Self> {
        Self::ANNOUNCED.into_iter().find(|kind| kind.notification() == method)
    }

    /// The method that asks for it.
    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// The member of the result that holds it.
    pub fn member(self) -> &'static str {
        if self == Self::Templates { "resourceTemplates" } else { self.capability() }
    }

    /// The member that identifies an item.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tools | Self::Prompts => "name",
            Self::Resources => "uri",
            Self::Templates => "uriTemplate",
        }
    }

    /// The capability of a server that has it.
    pub fn capability(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources | Self::Templates => "resources",
        }
    }

    /// Whether a server's response to `initialize` or `server/discover` declares that capability.
    pub fn is_declared_in(self, handshake: &Message) -> bool {
        handshake.at(&["result", "capabilities", self.capability()]).is_some_and(|it| it.raw() != "null")
    }

    /// The method of the notification that it has changed.
    pub fn notification(self) -> &'static str {
        match self {
            Self::Tools => "notifications/tools/list_changed",
            Self::Prompts => "notifications/prompts/list_changed",
            Self::Resources | Self::Templates => "notifications/resources/list_changed",
        }
    }

    /// The flag by which `subscriptions/listen` asks for that notification.
    pub fn filter(self) -> &'static str {
        match self {
            Self::Tools => "toolsListChanged",
            Self::Prompts => "promptsListChanged",
            Self::Resources | Self::Templates => "resourcesListChanged",
        }
    }
}
