"""Rough sets, against their definitions worked out by brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csc_array
from sklearn.tree import DecisionTreeClassifier

from fenlei import FenleiError
from fenlei.features.rough.covering import covering_order
from fenlei.features.rough.discretising import adaptive, discretised
from fenlei.features.rough.reducts import all_reducts, core, reduct
from fenlei.features.rough.rules import Rules
from fenlei.features.rough.table import DecisionTable

# The last column is the decision.
tables = arrays(
    np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 7)), elements=st.integers(0, 2), fill=st.nothing()
)


def table_of(rows):
    rows = np.asarray(rows, np.uint8)
    return DecisionTable(csc_array(rows[:, :-1]), rows[:, -1].astype(np.int64))


def possible_decisions(rows, columns):
    return [{other[-1] for other in rows if (other[columns] == row[columns]).all()} for row in rows]


def brute_force_reducts(rows):
    columns, found = list(range(rows.shape[1] - 1)), []
    whole = possible_decisions(rows, columns)
    for size in range(len(columns) + 1):
        for subset in map(list, itertools.combinations(columns, size)):
            if not any(set(smaller) <= set(subset) for smaller in found) and possible_decisions(rows, subset) == whole:
                found.append(subset)
    return found


@settings(max_examples=200)
@given(tables)
def test_core_and_reducts_equal_brute_force(rows):
    expected, table = brute_force_reducts(rows), table_of(rows)
    assert all_reducts(table) == expected
    assert set(core(table)) == set.intersection(*map(set, expected))
    assert reduct(table).tolist() == min(expected, key=lambda columns: columns[::-1])


@given(tables)
def test_approximations_and_conflict_reduction_follow_their_definitions(rows):
    table, possible = table_of(rows), possible_decisions(rows, list(range(rows.shape[1] - 1)))
    found = table.approximations(table.decisions == 1)
    assert found.lower.tolist() == [own == {1} for own in possible]
    assert found.upper.tolist() == [1 in own for own in possible]
    assert found.boundary.tolist() == [own > {1} for own in possible]
    merged = table.without_conflicts()
    decision_of = dict(zip(map(tuple, merged.levels.toarray()), merged.decisions, strict=True))
    assert len(merged.decisions) == len({tuple(row[:-1]) for row in rows})
    for (one, ones), (other, others) in itertools.combinations(zip(rows[:, :-1], possible, strict=True), 2):
        assert (decision_of[tuple(one)] == decision_of[tuple(other)]) == (ones == others)


@given(tables)
def test_rules_are_certain_and_minimal_and_cover_the_lower_approximation(rows):
    def meeting(conditions):
        return {
            n for n, row in enumerate(rows) if all((row[at] >= level) == reached for at, level, reached in conditions)
        }

    members, covered = set(np.flatnonzero(rows[:, -1] == 1)), set()
    for conditions, support in Rules(table_of(rows)).of_class(rows[:, -1] == 1):
        assert meeting(conditions) <= members
        assert len(meeting(conditions)) == support
        assert not any(meeting(set(conditions) - {spared}) <= members for spared in conditions)
        covered |= meeting(conditions)
    possible = possible_decisions(rows, list(range(rows.shape[1] - 1)))
    assert covered == {number for number, own in enumerate(possible) if own == {1}}


def test_all_reducts_of_a_wide_table_are_refused():
    with pytest.raises(FenleiError, match="at most 20 terms"):
        all_reducts(table_of(np.eye(22)))


def test_covering_prefers_a_weaker_term_for_another_class_to_a_copy():
    rows = [[1, 1, 1, 0, 0]] * 30 + [[0, 0, 0, 1, 1]] * 20 + [[0, 0, 0, 0, 1]] * 10 + [[0, 0, 0, 0, 2]] * 30
    assert covering_order(table_of(rows), 2).tolist() == [0, 3, 1, 2]


@pytest.mark.parametrize(
    ("discretiser", "expected"),
    [("equal-width", [0, 1, 1, 1, 1, 2, 3]), ("equal-frequency", [0, 1, 1, 2, 2, 3, 3]), ("adaptive", [0] + [1] * 6)],
)
def test_discretisers_cut_a_column_of_one_class(discretiser, expected):
    weights = csc_array(np.array([[0, 0.1, 0.15, 0.2, 0.25, 0.5, 0.9]]).T)
    assert discretised(weights, np.zeros(7, np.int64), discretiser, 3).toarray()[:, 0].tolist() == expected


def test_adaptive_cuts_where_the_class_changes_and_not_in_noise():
    weights = np.arange(1.0, 61)
    assert adaptive(weights, np.repeat([0, 1, 2], [10, 15, 35]), 5).tolist() == [10, 25]
    assert adaptive(weights, np.arange(60) % 2, 5).tolist() == []


def test_the_first_adaptive_cut_is_that_of_a_decision_stump():
    chance = np.random.default_rng(0)
    weights = chance.integers(1, 50, 300).astype(float)
    decisions = ((weights + chance.normal(0, 6, 300)) // 18).clip(0, 2).astype(np.int64)
    stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(weights[:, None], decisions)
    assert adaptive(weights, decisions, 2).tolist() == [weights[weights <= stump.tree_.threshold[0]].max()]
