//! Stores pinned tool definitions, and the changes to them that wait for a person.

use std::sync::Arc;

use super::handle::Store;
use crate::error::Result;
use crate::types::{OfferedTool, PinStatus, ToolChange};

impl Store {
    /// Compares each tool with its pin. It pins those that have none, notes changes, and forgets one that is undone.
    pub async fn review_tools(&self, upstream: &str, offered: Vec<OfferedTool>) -> Result<Vec<PinStatus>> {
        let question = Arc::new((upstream.to_owned(), offered));
        let asked = Arc::clone(&question);
        match self.read(move |database| database.known_pins(&asked.0, &asked.1)).await? {
            Some(pins) => Ok(pins),
            None => self.in_background(move |database| database.review_tools(&question.0, &question.1)).await,
        }
    }

    /// The tools of `upstream` as they are pinned.
    pub async fn pinned_tools(&self, upstream: &str) -> Result<Vec<OfferedTool>> {
        let upstream = upstream.to_owned();
        self.in_background(move |database| database.pinned_tools(&upstream)).await
    }

    /// Every change that waits, oldest first.
    pub async fn tool_changes(&self) -> Result<Vec<ToolChange>> {
        self.in_background(|database| database.tool_changes()).await
    }

    /// Pins the changed definition. False if `change` is no longer the one that waits.
    pub async fn accept_tool_change(&self, change: ToolChange) -> Result<bool> {
        self.in_background(move |database| database.accept_tool_change(&change)).await
    }
}
