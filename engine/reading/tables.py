"""A data frame to a table of features."""

from copy import deepcopy

import numpy as np
import pandas as pd

from engine.data import Table
from engine.reading import roles
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import is_number, is_padded, matching, typed
from engine.words import counted

LEAST_FEATURES = 2  # With one column there is no line or plane to find.
LEAST_SUMMED = 4  # A row can equal the sum of fewer by chance.
FEW_CLASSES = 20


def build_table(cells: pd.DataFrame, account: Account) -> Table:
    frame = typed(cells, account)
    given = account.given_columns("features", frame)
    free = [name for name in frame.columns if name not in given]
    label = account.role("label_column", frame, lambda: _guess_label(frame, free))
    features = account.columns(
        "features", frame, lambda: roles.measurements(frame, label, account, LEAST_FEATURES)
    )
    values = roles.value_matrix(frame, features, account)
    account.note(f"Clustering {counted(len(features), 'column')}: {listed(features)}.")
    truth, names = roles.true_labels(frame[label[0]]) if label else (None, ())
    if label:
        account.note(f"Column {quoted(label[0])} is the known answer, and is not clustered.")
    return Table(
        values=values,
        columns=tuple(features),
        rows=faithful_rows(cells, frame),
        truth=truth,
        truth_names=names,
        **account.record(),
    )


def faithful_rows(cells: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The typed rows, but as text wherever numbers would lose what the file said."""
    kept = {}
    for name, text in cells.select_dtypes("str").items():
        if is_number(column := frame[name]):
            lost = column.hasnans and matching(text[column.isna()], r"\d|\w{5}").any()
            if lost or (roles.is_whole(column) and is_padded(text)):
                kept[str(name)] = text
    return frame.assign(**kept).reset_index(drop=True)


def without_sum_row(cells: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Drop a last row that has no caption but an empty cell, and totals the columns above it."""
    blank = cells.columns[cells.iloc[-1].to_numpy(object) == ""]
    if len(cells) <= LEAST_SUMMED or blank.empty:
        return cells
    numbers = typed(cells.drop(columns=blank), deepcopy(account), ask=False)
    if numbers.empty or not all(is_number(column) for _, column in numbers.items()):
        return cells
    last = numbers.iloc[-1].to_numpy(float)
    if not last.any() or not np.allclose(numbers.iloc[:-1].sum(), last, rtol=1e-3):
        return cells
    account.note("Skipped the last row, which totals the others.")
    return cells.iloc[:-1]


def _guess_label(frame: pd.DataFrame, names: list[str]) -> list[str]:
    if found := roles.label_column(frame, names):
        return found
    few = min(FEW_CLASSES, len(frame) / 2)
    # Beside x, y is a coordinate; after x1, x2, ... it is the answer.
    if names[-1:] == ["y"] and len(names) > 2 and not roles.named(names, "x"):
        return ["y"] if roles.is_category(frame["y"]) and frame["y"].nunique() <= few / 2 else []
    others = set(frame.select_dtypes(exclude="number")) - {roles.FILE_COLUMN}
    words = [name for name in names if name in others]
    classes = [n for n in words if roles.is_category(frame[n]) and 1 < frame[n].nunique() <= few]
    return classes if len(classes) == 1 else []
