"""Text formats with one sequence a line or a record: plain lines, SPMF and FASTA."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.data import MISSING, Sequences
from engine.errors import InputError
from engine.reading import roles, states
from engine.reading.account import Account, quoted
from engine.reading.cells import matching
from engine.reading.states import Events
from engine.reading.text import COMMENT, opening, plain_lines, single_spaced, split_rows
from engine.words import counted

LEGEND = re.compile(rb"(?i)\s*%.{0,80}categories.*\n((?s:.*?))\n%.{0,80}sequences.*\n")
"""The msnbc log's header, which names the numbered states on a line of its own."""
TITLE_LINES = 5
SAMPLE_LINES = 1_000
ARROWS = ("->", "→", " > ")


def is_spmf(text: bytes) -> bool:
    lines = [line for line in opening(text).splitlines() if line.strip()[:1] not in b"#%@"]
    return bool(lines) and all(re.search(rb"\s-1\s+-2\s*$", line) for line in lines[:-1] or lines)


def is_fasta(text: bytes) -> bool:
    return bool(re.match(rb"\s*(?:[;#].*\n\s*)*>.*\n\s*[A-Za-z*>;.-][A-Za-z *.-]*(\n|$)", text))


def without_legend(text: bytes) -> tuple[bytes, dict[str, str]]:
    """The text after any msnbc header, and the state names that it gives by number."""
    if not (legend := LEGEND.match(opening(text))):
        return text, {}
    names = legend[1].decode().replace("%", " ").split()
    return text[legend.end() :], {str(number): name for number, name in enumerate(names, 1)}


def split_cells(cells: pd.Series, separator: str) -> Events:
    """Each cell as a sequence of the words between separators."""
    text = pa.chunked_array(pa.array(cells))
    if separator == " ":
        words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text))
    else:
        words = pc.split_pattern(text, separator)
    flat = pc.list_flatten(words)
    if cells.str.startswith("'").all():  # A Python list, written out.
        flat = pc.utf8_trim(flat, "' ")
    return Events.of(flat.to_pandas(), pc.list_value_length(words).to_numpy())


def _lines(text: bytes) -> pd.Series:
    """The lines, indexed by number."""
    split = pc.split_pattern(pa.array([plain_lines(text)], pa.large_binary()), b"\n")
    lines = split.flatten().cast(pa.large_string()).to_pandas()
    return lines.set_axis(pd.RangeIndex(1, len(lines) + 1))


def content_lines(text: bytes, separator: str) -> pd.Series:
    """The lines that are neither blank nor comments."""
    lines = _lines(text)
    blank = rf"[\s\x{{a0}}\x{{{ord(separator):x}}}]*$"
    # Where # or % also starts a word within a line, as hashtags do, it may start a state.
    tagged = re.search(f"[^\n]{re.escape(separator)}[#%][A-Za-z]".encode(), opening(text))
    comment = " *[#%]+(?: |$)" if tagged else f"{COMMENT}|%[A-Za-z]"
    return lines[~matching(lines, f"^(?:{comment}|{blank})")]


def few_words_many_cells(cells: pd.Series, joiner: str) -> bool:
    """Whether cells are long and varied but made of few words, as sequences are."""
    events = split_cells(cells, joiner)
    return cells.nunique() > 2 * len(events.values) and events.lengths.mean() > 3


def joiner(lines: pd.Series, separator: str) -> str:
    """What parts the states of a line: the separator, unless arrows or TraMineR's dashes do."""
    sample = lines.head(SAMPLE_LINES)
    if separator in " \x1f":
        for arrow in ARROWS:
            if sample.str.contains(arrow, regex=False).mean() > 1 / 3:
                return arrow
    return "-" if separator == "\x1f" and few_words_many_cells(sample, "-") else separator


def from_lines(texts: list[bytes], separators: list[str], account: Account) -> Sequences:
    bodies, legends = zip(*map(without_legend, texts), strict=True)
    parts = [_sequence_lines(*file, account) for file in zip(bodies, separators, strict=True)]
    if len(set(separators)) == 1 and not any(b'"' in body for body in bodies):
        events = split_cells(lines := pd.concat(parts), joiner(lines, separators[0]))
    else:
        cells = [
            row
            for part, separator in zip(parts, separators, strict=True)
            for line in part.str.strip(" ")
            for row in split_rows([line], separator)
        ]
        words = pd.Series([word for row in cells for word in row], dtype="str")
        events = Events.of(words, np.array([*map(len, cells)], np.int64))
    states.refuse_measurements(events.values)
    account.note("Each line is a sequence.")
    starts, ids = np.cumsum(events.lengths) - events.lengths, pd.DataFrame(columns=["x1"])
    if account.role("case_column", ids, lambda: ["x1"] * _are_ids(events, starts)):
        account.note("The first word of each line is its id, not a state.")
        ids["x1"] = pd.array([*events.values, ""], dtype="str")[events.codes[starts]]
        events = Events(np.delete(events.codes, starts), events.values, events.lengths - 1)
    events = states.drop_marks(states.merge_spellings(events), account)
    return _renamed(states.build_sequences(events, account, ids if len(ids) else None), legends[0])


def _sequence_lines(text: bytes, separator: str, account: Account) -> pd.Series:
    lines = content_lines(text, separator)
    header = account.choose("header_row", lambda: _heading_end(lines, separator))
    if header:
        account.note(f"Skipped the heading, down to line {header:,}.")
    if skipped := plain_lines(text).rstrip().count(b"\n") + 1 - len(lines):
        account.note(f"Skipped {counted(skipped, 'blank or comment line')}.")
    return lines.loc[header + 1 :]


def _heading_end(lines: pd.Series, separator: str) -> int:
    """The last line of a heading: one that looks like a title, in words found nowhere below."""
    top = lines.head(SAMPLE_LINES)
    parting = joiner(top, separator)
    words = [set(map(str.strip, line.split(parting))) - {""} for line in top]
    for count in range(1, min(TITLE_LINES, len(top) // 2) + 1):
        heading, below = set().union(*words[:count]), set().union(*words[count:])
        apart = top.index[count] - top.index[count - 1] > 1
        phrase = len(heading) == count and all(word.count(" ") > 1 for word in heading)
        recurring = 2 * len(below) < sum(map(len, words[count:]))
        titled = all(map(roles.names_a_role, heading)) or (recurring and (apart or phrase))
        if titled and 4 * len(heading & below) < len(heading):
            return int(top.index[count - 1])
    return 0


def _are_ids(events: Events, starts: NDArray[np.integer]) -> bool:
    """Whether the lines' first words are all different, in a way that states would not be."""
    count = len(starts)
    if not roles.LEAST_COUNT // 2 <= count <= len(events.values):
        return False
    firsts = events.codes[starts]
    if len(np.unique(firsts)) < count or firsts.min() == MISSING:
        return False
    numbers = pd.to_numeric(pd.Series([events.values[code] for code in firsts]), errors="coerce")
    later = np.unique(np.delete(events.codes, starts))
    recurring = 2 * len(later) < len(events.codes) - count
    return roles.counts_rows(numbers) or bool(recurring and np.isin(firsts, later).mean() < 1 / 4)


def _renamed(data: Sequences, names: dict[str, str]) -> Sequences:
    """Give numbered states the names in a file's header, if it names each of them once."""
    renamed = tuple(names.get(state) for state in data.states)
    if None in renamed or len(set(renamed)) < len(renamed):
        return data
    return replace(data, states=renamed, notes=(*data.notes, "The header names the states."))


def from_spmf(texts: list[bytes], account: Account) -> Sequences:
    text = b"\n".join(texts)
    lines = _lines(single_spaced(plain_lines(text)))
    legend = lines[lines.str.startswith("@ITEM=")].str.split("=", n=2)
    lines = lines[~matching(lines, "^(?:$|[#%@])")].str.replace("<[0-9]+> ", "", regex=True)
    if len(cut := lines[~lines.str.endswith("-2")]):
        raise InputError(
            f"Line {cut.index[0]:,} does not end in -2, so the file is truncated or is not SPMF. "
            "Mend that line, or set layout to lines."
        )
    events = split_cells(lines.str.replace(r"( ?-1)? ?-2$", "", regex=True), " -1 ")
    account.note("Read the SPMF format: -1 ends an event and -2 a sequence.")
    if any(" " in value for value in events.values):
        account.note("Items that happen together make one state, joined by +.")
        itemsets = pd.Series(["+".join(sorted(value.split())) for value in events.values])
        merged, values = pd.factorize(itemsets)
        events = Events(np.append(merged, MISSING)[events.codes], values.tolist(), events.lengths)
    names = {parts[1]: parts[-1] for parts in legend}
    return _renamed(states.build_sequences(events, account), names)


def from_fasta(texts: list[bytes], account: Account) -> Sequences:
    text = plain_lines(b"\n" + b"\n".join(texts))
    _, *records = (text if b"\n;" not in text else re.sub(rb"\n;.*", b"", text)).split(b"\n>")
    if not records:
        raise InputError("No line starts with >, so this is not FASTA. Choose another layout.")
    titles, _, bodies = zip(*(record.partition(b"\n") for record in records), strict=True)
    # Alignment gaps and a closing stop are no residues; lower case only marks repeats.
    bodies = tuple(body.translate(None, b" \t\n-.").rstrip(b"*").upper() for body in bodies)
    letters = b"".join(bodies)
    if stray := re.search(rb"[^A-Z*]", letters):
        raise InputError(
            f"A FASTA sequence holds {quoted(stray[0].decode('latin-1'))}, which is not a letter. "
            "Mend it, or choose another layout."
        )
    account.note("Read the FASTA format: each letter is a state, in either case, without gaps.")
    events = Events(
        np.frombuffer(letters, np.uint8), [*map(chr, range(128))], np.array([*map(len, bodies)])
    )
    parts = pd.Series([title.decode().strip() for title in titles], dtype="str").str.partition(" ")
    rows = pd.DataFrame({"id": parts[0], "description": parts[2]})
    return states.build_sequences(events, account, rows if parts[2].any() else rows[["id"]])
