from datetime import date, timedelta

import numpy as np
import pytest
from scipy.stats import linregress, t

from leadline.change import Estimate, Monitoring, Pile, PileRecord, Visit
from leadline.change.monitoring.records import PlainFrame, SurveyRecord

START, FRAME = date(2026, 1, 1), PlainFrame("", 1.0, "")


def found(x, z=-8.0, status="above", sigma=0.01, how="points"):
    pile = Pile(np.array([[x, 0.0]]), 0.5 * (how != "none"), how, "P1", trigger=-9)
    return PileRecord(pile, "", status, "", Estimate.of(z, sigma))


def series(*surveys, step=1, age=0, max_age=None):
    visits = tuple(
        Visit("survey", START + timedelta(n * step), SurveyRecord(tuple(piles), (), FRAME, FRAME))
        for n, piles in enumerate(surveys)
    )
    return Monitoring(visits, visits[-1].date + timedelta(age), max_age)


def test_found_piles_keep_their_names_as_others_come_and_go():
    watch = series(
        [found(10, -1), found(20, -2)],
        [found(0, -3), found(10.2, -1), found(19.9, -2)],
        [found(0.1, -3), found(20, -2)],
    )
    levels = {h.pile.name: [r.lowest and r.lowest.value for r in h.records] for h in watch.piles}
    assert levels == {"P1": [-1, -1, None], "P2": [-2, -2, -2], "P3": [None, -3, -3]}
    (alarm,) = watch.alarms
    assert "P1" in alarm and "not found" in alarm


def test_the_open_bed_is_one_series_wherever_it_is_lowest_and_gives_way_to_piles():
    watch = series([found(0, how="none")], [found(30, how="none")], [found(30)])
    assert [sum(bool(r.lowest) for r in history.records) for history in watch.piles] == [2, 1]
    assert watch.alarms == ()


@pytest.mark.parametrize("status", ["below", "uncertain", "not surveyed"])
def test_anything_but_above_is_an_alarm_in_the_latest_survey_only(status):
    assert len(series([found(0)], [found(0, status=status)]).alarms) == 1
    refilled = series([found(0, status=status)], [found(0)])
    assert refilled.alarms == () and bool(refilled.warnings) == (status == "below")


@pytest.mark.parametrize(("age", "alarms"), [(-5, 1), (-1, 0), (3, 0), (4, 1)])
def test_a_stale_or_future_survey_is_an_alarm(age, alarms):
    assert len(series([found(0)], age=age, max_age=3).alarms) == alarms


def test_an_overdue_survey_is_a_warning_with_no_limit():
    assert series([found(0)], [found(0)], step=30, age=60).warnings == ()
    assert "61 days old" in series([found(0)], [found(0)], step=30, age=61).warnings[0]


def test_the_trend_is_that_of_linear_regression_when_scatter_dominates():
    z = -8 - 0.02 * np.arange(12) + np.random.default_rng(0).normal(0, 0.1, 12)
    trend = series(*([found(0, each)] for each in z), step=7).piles[0].trend
    fit = linregress(7 * np.arange(12), z)
    half = t.ppf(0.975, 10) * fit.stderr
    assert trend == pytest.approx((fit.slope, fit.slope - half, fit.slope + half))


def test_rates_hold_the_truth_as_often_as_they_claim():
    z = -8 - 0.01 * np.arange(400) + np.random.default_rng(1).normal(0, 0.05, 400)
    first, *rates = series(*([found(0, each, sigma=0.05)] for each in z), step=5).piles[0].rates
    assert first is None and 0.92 < np.mean([rate.holds(-0.002) for rate in rates]) < 0.98


def test_surveys_of_one_day_give_no_rate():
    (history,) = series([found(0)], [found(0, -8.1)], step=0).piles
    assert (history.rates, history.trend) == ((None, None), None)
