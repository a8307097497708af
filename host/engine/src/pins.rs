//! Holds the tools of an upstream with `pin_tools` to the definitions that they had when first seen.

use serde_json::json;
use wardpost_model::{Grounds, ToolName, reason, sha256_hex};
use wardpost_policy::Policy;
use wardpost_store::{OfferedTool, PinStatus};

use crate::engine::Engine;
use crate::refusal::Refusal;

impl Engine {
    /// Why the tool of `upstream` that is `offered` may not be called, if its pin does not hold. None is offered for a
    /// tool that its upstream does not list. `all_offered` is asked for if the tool has no pin yet: then no client has
    /// listed the tools, and the others are pinned with it.
    pub async fn pin_objection(
        &self,
        policy: &Policy,
        upstream: &str,
        offered: Option<OfferedTool>,
        all_offered: impl FnOnce() -> Vec<OfferedTool>,
    ) -> Result<Option<Grounds>, Refusal> {
        let objection = |why: &str| Grounds::of_host(reason::TOOL_CHANGED, why.to_owned());
        let Some(offered) = offered else {
            return Ok(Some(objection("its upstream does not list it, so its definition cannot be checked")));
        };
        let changed_sha256 = sha256_hex(&offered.definition);
        Ok(match self.review_pins(policy, upstream, vec![offered]).await?.pop() {
            Some(PinStatus::Kept) => None,
            Some(PinStatus::New) => {
                self.review_pins(policy, upstream, all_offered()).await?;
                None
            }
            Some(PinStatus::Changed(pinned)) => {
                let hashes = [("pinned_sha256", sha256_hex(pinned)), ("changed_sha256", changed_sha256)];
                let why = "its definition has changed, and a person must first review that with `wardpost tools accept`";
                let detail = hashes.into_iter().map(|(key, hash)| (key.to_owned(), json!(hash))).collect();
                Some(Grounds { detail, ..objection(why) })
            }
            Some(PinStatus::NoRoom) | None => {
                Some(objection("its definition is too large to pin, or its upstream has had too many tools"))
            }
        })
    }

    /// How each of the `offered` tools stands to its pin. Those that had none get one.
    pub async fn review_pins(
        &self,
        policy: &Policy,
        upstream: &str,
        offered: Vec<OfferedTool>,
    ) -> Result<Vec<PinStatus>, Refusal> {
        let names: Vec<_> = offered.iter().map(|one| ToolName::new(upstream, &one.tool)).collect();
        let pins = self.store.review_tools(upstream, offered).await;
        let pins = pins.map_err(|error| Refusal::unrecorded(policy, &error, false))?;
        for (name, pin) in names.iter().map(ToolName::as_str).zip(&pins) {
            match pin {
                PinStatus::New => tracing::info!("tool {name:?} is new, and is pinned as it is"),
                PinStatus::Changed(_) => {
                    tracing::warn!("tool {name:?} has changed; review it with `wardpost tools accept`")
                }
                PinStatus::Kept | PinStatus::NoRoom => {}
            }
        }
        Ok(pins)
    }
}
