"""A Wardpost policy in Python: mail goes only to the domains in the settings."""

import json
import re

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.lifecycle import File, Ready, Rejection
from wit_world.imports.types import Action, Call, Grounds, Verdict

ALLOW = Verdict(Action.ALLOW, Grounds(reason="", rule="", message="", labels=[], detail=""))

# One bare address, so that a list or a display name cannot hide a second recipient.
ADDRESS = re.compile(r"[\w.+-]+@([\w.-]+)", re.ASCII)

domains: list[str] = []


class Lifecycle(exports.Lifecycle):
    def configure(self, settings: str, files: list[File]) -> Ready:
        given = json.loads(settings)
        listed = given.pop("domains", None)
        if given:
            raise Err(Rejection(f"unknown setting `{next(iter(given))}`; the only one is `domains`", ""))
        if not isinstance(listed, list) or not all(isinstance(domain, str) for domain in listed):
            raise Err(Rejection('`domains` must be a list such as ["example.com"]', "/domains"))
        domains.extend(domain.lower() for domain in listed)
        return Ready(masks=False, warnings=[], tool_patterns=[], detail="")


def is_inside(recipients: object) -> bool:
    if isinstance(recipients, list):
        return all(map(is_inside, recipients))
    match = ADDRESS.fullmatch(recipients) if isinstance(recipients, str) else None
    return match is not None and match[1].lower() in domains


class Policy(exports.Policy):
    def judge_call(self, call: Call) -> Verdict:
        arguments = json.loads(call.arguments())
        if is_inside([arguments.get(field, []) for field in ("to", "cc", "bcc")]):
            return ALLOW
        message = f"Give each recipient as one bare address at {' or '.join(domains)}."
        grounds = Grounds(reason="", rule="known-domains", message=message, labels=[], detail="")
        return Verdict(Action.DENY, grounds)

    def judge_result(self, call: Call) -> Verdict:
        return ALLOW
