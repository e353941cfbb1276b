"""XES event logs to data frames."""

from xml.parsers import expat

import pandas as pd

from engine.errors import InputError
from engine.reading.account import Account, quoted
from engine.reading.sources import File, damaged, wrong_kind
from engine.words import counted

CASE, ACTIVITY, TIME = "trace", "concept:name", "time:timestamp"


class _Log:
    """Collects the attributes of traces and events as expat meets them."""

    def __init__(self, extra: list[str]) -> None:
        self.path: list[str] = []
        self.traces: list[dict[str, str]] = []
        self.owners: list[int] = []
        self.events: dict[str, list[str]] = {key: [] for key in (ACTIVITY, TIME, *extra)}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, depth = tag.rpartition(":")[2], len(self.path)
        self.path.append(tag)
        # Deeper attributes describe other attributes, and those outside traces are defaults.
        if depth == 3 and self.path[2] == "event" and self.path[1] == "trace":
            if (values := self.events.get(attributes.get("key", ""))) is not None:
                values[-1] = attributes.get("value", "")
        elif depth == 2 and self.path[1] == "trace":
            if tag == "event":
                self.owners.append(len(self.traces) - 1)
                for values in self.events.values():
                    values.append("")
            elif "value" in attributes:
                self.traces[-1][f"case:{attributes.get('key')}"] = attributes["value"]
        elif depth == 1 and tag == "trace":
            self.traces.append({})

    def end(self, tag: str) -> None:
        self.path.pop()


def xes_frame(files: list[File], account: Account) -> pd.DataFrame:
    """One row an event, with its trace's number and attributes."""
    asked = [*(account.given["state_columns"] or ()), account.given["time_column"]]
    log = _Log([key for key in asked if key and key != "none"])
    for file in files:
        _parse(file, log)
    if not log.owners:
        raise wrong_kind(files[0], "an HTML or XML document with no XES events")
    if empty := len(log.traces) - len(set(log.owners)):
        account.note(f"Skipped {counted(empty, 'trace')} with no events.")
    frame = pd.DataFrame(log.traces, dtype="str").iloc[log.owners].reset_index(drop=True)
    frame.insert(0, CASE, pd.Series(log.owners) + 1)
    events = {
        key: pd.Series(values, dtype="str") for key, values in log.events.items() if any(values)
    }
    account.choose("case_column", lambda: CASE)
    return frame.assign(**events).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _parse(file: File, log: _Log) -> None:
    def refuse(name: str, *_: object) -> None:
        if name.lower() == "html":
            raise wrong_kind(file, "an HTML document")
        raise InputError(
            f"{quoted(file.name)} declares a document type, which XES does not use and which can "
            "hide entities that expand without end. Remove the DOCTYPE."
        )

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = log.start, log.end
    parser.StartDoctypeDeclHandler = refuse
    with damaged(file, "XES", expat.ExpatError, LookupError, ValueError):
        parser.Parse(file.content.lstrip(b" \t\r\n"), True)
