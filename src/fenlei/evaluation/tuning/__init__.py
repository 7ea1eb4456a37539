"""Searching for better settings, and judging the result on other documents."""

from fenlei.evaluation.tuning.tuner import Tuning, tune

__all__ = ["Tuning", "tune"]
