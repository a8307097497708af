"""Solves an allocation problem with trucks as a linear program in OR-Tools: each rank, and then travel.

Units may be split, so no plan in whole units is better. Each objective starts from the basis of the one
before, which is kept by fixing every variable and row that has a price. A rank with no variable left is
skipped.
"""

# Only the benchmark installs these packages, so the linter goes without them.
# mypy: disable-error-code="import-not-found, import-untyped"

import sys
import time
from itertools import pairwise
from operator import itemgetter
from typing import Any

from ortools.linear_solver import linear_solver_pb2, pywraplp

SEVERITIES = ["critical", "high", "moderate", "low", "unknown"]

# What the total need of each resource comes to. At 1, small slices would be near the solver's tolerances.
SCALE = 1e4
# A price below this is an error of rounding.
TOLERANCE = 1e-7

# The index of a variable, and its coefficient.
Terms = list[tuple[int, float]]


class Program:
    """The variables are what each lane carries and what each slice gets, of each resource."""

    def __init__(self, problem: dict[str, Any], solver: str) -> None:
        self.solver = pywraplp.Solver.CreateSolver(solver)
        if solver == "GLOP":
            # With presolve, it would start each objective afresh.
            self.solver.SetSolverSpecificParametersAsString("use_preprocessing: false")
        self.seconds = 0.0
        cuts = [0, *problem["policy"]["floor_steps_pct"], 100]
        self.ranks: list[Terms] = [[] for _ in range(len(SEVERITIES) * (len(cuts) - 1))]
        self.travel: Terms = []
        depots, incidents = problem["depots"], problem["incidents"]
        capacities = [
            {part: self.row(limit) for part, limit in depot["capacity"].items() if limit is not None}
            for depot in depots
        ]
        for resource, load in enumerate(problem["unit_loads"]):
            units = sum(incident["need"][resource] for incident in incidents) / SCALE
            stocks = [self.row(depot["stock"][resource] / units) for depot in depots]
            balances = [self.solver.Constraint(0, 0) for _ in incidents]
            for depot, incident, km in problem["lanes"]:
                carried = self.solver.NumVar(0, self.solver.infinity(), "")
                self.travel.append((carried.index(), km))
                stocks[depot].SetCoefficient(carried, 1)
                balances[incident].SetCoefficient(carried, 1)
                for part, row in capacities[depot].items():
                    row.SetCoefficient(carried, load[part] * units)
            for incident, balance in zip(incidents, balances, strict=True):
                levels = [-(-incident["need"][resource] * percent // 100) for percent in cuts]
                for step, (below, above) in enumerate(pairwise(levels)):
                    if above > below:
                        served = self.solver.NumVar(0, (above - below) / units, "")
                        balance.SetCoefficient(served, -1)
                        rank = len(SEVERITIES) * step + SEVERITIES.index(incident["severity"])
                        self.ranks[rank].append((served.index(), 1))
        self.variables = self.solver.variables()
        self.rows = self.solver.constraints()
        self.fixed: set[int] = set()
        self.values = [0.0] * len(self.variables)

    def row(self, limit: float) -> pywraplp.Constraint:
        return self.solver.Constraint(-self.solver.infinity(), limit)

    def maximise(self, terms: Terms) -> None:
        """Maximises a sum, and keeps later objectives from lowering it."""
        if all(index in self.fixed for index, _ in terms):
            return
        objective = self.solver.Objective()
        objective.Clear()
        for index, coefficient in terms:
            objective.SetCoefficient(self.variables[index], coefficient)
        objective.SetMaximization()

        started = time.perf_counter()
        status = self.solver.Solve()
        self.seconds += time.perf_counter() - started
        if status != self.solver.OPTIMAL:
            sys.exit(f"OR-Tools failed: {status}")

        solution = linear_solver_pb2.MPSolutionResponse()
        self.solver.FillSolutionResponseProto(solution)
        self.values = list(solution.variable_value)
        for index, price in enumerate(solution.reduced_cost):
            if abs(price) > TOLERANCE and index not in self.fixed:
                self.variables[index].SetBounds(self.values[index], self.values[index])
                self.fixed.add(index)
        for row, price in zip(self.rows, solution.dual_value, strict=True):
            if abs(price) > TOLERANCE:
                row.SetLb(row.ub())

    def value(self, terms: Terms) -> float:
        return sum(self.values[index] * coefficient for index, coefficient in terms) / SCALE


def solve_with(problem: dict[str, Any], solver: str) -> dict[str, Any]:
    """The share of need that each rank gets, the travel, and the seconds inside the solver."""
    program = Program(problem, solver)
    for rank in program.ranks:
        program.maximise(rank)
    program.maximise([(index, -km) for index, km in program.travel])
    return {
        "solver": solver,
        "served": [program.value(rank) for rank in program.ranks],
        "travel": program.value(program.travel),
        "seconds": program.seconds,
    }


def solve(problem: dict[str, Any]) -> dict[str, Any]:
    """The answer of whichever of OR-Tools' two simplex solvers is faster on this problem."""
    return min((solve_with(problem, solver) for solver in ("GLOP", "CLP")), key=itemgetter("seconds"))
