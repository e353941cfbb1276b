"""The reading options. Each is guessed while it is `None`."""

from typing import ClassVar

import param

from engine.settings import Settings

NO_COLUMN = "none"
"""Given for a role, says that no column plays it."""
JOIN = " + "
"""Joins the names of columns that play one role together."""


def _column(label: str, doc: str) -> param.String:
    return param.String(None, label=label, doc=f'{doc} Give "{NO_COLUMN}" if there is none.')


def _names(label: str, doc: str) -> param.List:
    return param.List(None, item_type=str, label=label, doc=doc)


class Reading(Settings):
    """What every kind of data shares: how a file becomes a table."""

    encoding = param.String(
        None, label="Encoding", doc="The text's encoding, such as utf-8, cp1252 or shift_jis."
    )
    separator = param.String(
        None, label="Separator", doc='What parts the cells: a character, "tab", "space" or "none".'
    )
    decimal: param.Selector = param.Selector(
        objects=[None, "point", "comma"],
        label="Decimal mark",
        doc="Whether one and a half is 1.5 or 1,5. The other mark then groups thousands.",
    )
    header_row = param.Integer(
        None,
        bounds=(0, None),
        softbounds=(0, 20),
        label="Header row",
        doc="The row that names the columns, counted from 1. Give 0 if there is none.",
    )
    sheet = param.String(None, label="Sheet", doc="The name of the workbook's sheet to read.")
    date_order: param.Selector = param.Selector(
        objects=[None, "day-first", "month-first", "year-first"],
        label="Date order",
        doc="Whether 01/02/03 starts with the day, the month or the year.",
    )
    missing_marks = _names(
        "Missing marks",
        "What stands for a missing value besides an empty cell, such as NA or -999.",
    )
    label_column = _column("Label column", "The known answer, to compare the result with.")


class TableReading(Reading):
    """How a file becomes a numeric table."""

    headline = ("features", "label_column")

    features = _names("Features", "The columns to cluster.")


class SeriesReading(Reading):
    """How a file becomes a time series."""

    headline: ClassVar[tuple[str, ...]] = ("channels", "time_column", "recording_column")

    channels = _names("Channels", "The columns that hold the signal.")
    time_column = _column("Time column", "The column that puts the rows in order.")
    recording_column = _column("Recording column", "The column that tells recordings apart.")


class SequenceReading(SeriesReading):
    """How a file becomes sequences of states."""

    headline = ("layout", "case_column", "state_columns", "time_column", "weight_column")

    layout: param.Selector = param.Selector(
        objects=[None, "lines", "wide", "log", "xes", "spmf", "fasta", "sax"],
        label="Layout",
        doc="One sequence a line, one a row (wide), one event a row (log), a named format, "
        "or a time series to turn into letters (sax).",
    )
    case_column = _column("Case column", "The column that says which sequence a row belongs to.")
    state_columns = _names(
        "State columns",
        "The columns that hold states: one a step in a wide table, the activity in a log.",
    )
    weight_column = _column("Weight column", "How many times each sequence counts.")
    sax_letters = param.Integer(
        None, bounds=(2, 26), label="SAX letters", doc="How many levels the signal is cut into."
    )
    sax_frames = param.Integer(
        None,
        bounds=(1, None),
        softbounds=(1, 50),
        label="SAX frames a letter",
        doc="How many frames are averaged into one letter.",
    )
    sax_length = param.Integer(
        None,
        bounds=(2, None),
        softbounds=(2, 200),
        label="SAX letters a sequence",
        doc="How many letters make one sequence. Several recordings are otherwise one each.",
    )
