"""Solves an allocation problem with scipy's HiGHS and with OR-Tools, and prints each one's cost and time.

A problem with trucks is a different program, which `trucks.py` solves.
"""

# Only the benchmark installs these packages, so the linter goes without them.
# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import trucks
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
from scipy.optimize import linprog
from scipy.sparse import csr_array

SEVERITIES = ["critical", "high", "moderate", "low", "unknown"]


@dataclass
class Network:
    """One resource's flow. A lane is depot, incident and km; a slice is incident, units and cost."""

    stock: list[int]
    incidents: int
    lanes: list[list[int]]
    slices: list[tuple[int, int, int]]


def network(problem: dict[str, Any], resource: int) -> Network:
    cuts = [0, *problem["policy"]["floor_steps_pct"], 100]
    classes = len(SEVERITIES) * (len(cuts) - 1)
    gap = len(problem["depots"]) * max(km for _, _, km in problem["lanes"]) + 1
    slices = []
    for index, incident in enumerate(problem["incidents"]):
        units = [-(-incident["need"][resource] * percent // 100) for percent in cuts]
        for step, (below, above) in enumerate(pairwise(units)):
            rank = len(SEVERITIES) * step + SEVERITIES.index(incident["severity"])
            slices.append((index, above - below, -(classes - rank) * gap))
    stock = [depot["stock"][resource] for depot in problem["depots"]]
    return Network(stock, len(problem["incidents"]), problem["lanes"], slices)


def highs(flow: Network) -> tuple[int, float]:
    """The least cost, and the seconds inside the solver."""
    depot, incident, km = np.array(flow.lanes).T
    owner, units, worth = np.array(flow.slices).T
    costs = np.concatenate([km, worth])
    columns = np.arange(len(costs))
    shipped = csr_array((np.ones(len(km)), (depot, columns[: len(km)])), (len(flow.stock), len(costs)))
    signs = np.concatenate([np.ones(len(km)), -np.ones(len(units))])
    balance = csr_array((signs, (np.concatenate([incident, owner]), columns)), (flow.incidents, len(costs)))
    bounds = np.column_stack([np.zeros(len(costs)), np.concatenate([np.full(len(km), np.inf), units])])

    started = time.perf_counter()
    result = linprog(costs, shipped, flow.stock, balance, np.zeros(flow.incidents), bounds, method="highs")
    seconds = time.perf_counter() - started
    if not result.success:
        sys.exit(f"HiGHS failed: {result.message}")
    # A vertex of a flow polytope is integral, so rounding removes only the error of floating point.
    return int(costs @ np.rint(result.x).astype(np.int64)), seconds


def or_tools(flow: Network) -> tuple[int, float]:
    """The least cost, and the seconds inside the solver."""
    depot, incident, km = np.array(flow.lanes).T
    owner, units, worth = np.array(flow.slices).T
    depots, stock = len(flow.stock), np.array(flow.stock)
    sink = depots + flow.incidents
    solver = SimpleMinCostFlow()
    add = solver.add_arcs_with_capacity_and_unit_cost
    add(depot, depots + incident, stock[depot], km)
    add(depots + owner, np.full(len(owner), sink), units, worth)
    # Stock may also stay where it is.
    add(np.arange(depots), np.full(depots, sink), stock, np.zeros(depots, np.int64))
    solver.set_nodes_supplies(np.arange(depots), stock)
    solver.set_node_supply(sink, -sum(flow.stock))

    started = time.perf_counter()
    status = solver.solve()
    seconds = time.perf_counter() - started
    if status != solver.OPTIMAL:
        sys.exit(f"OR-Tools failed: {status}")
    return solver.optimal_cost(), seconds


def main() -> None:
    problem = json.loads(Path(sys.argv[1]).read_text())
    if problem.get("unit_loads"):
        print(json.dumps(trucks.solve(problem)))
        return
    networks = [network(problem, resource) for resource in range(len(problem["resources"]))]
    answers = {}
    for solve in (highs, or_tools):
        costs, seconds = zip(*map(solve, networks), strict=True)
        answers[solve.__name__] = {"cost": sum(costs), "seconds": sum(seconds)}
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
