"""Dates in metadata, however they are spelt. They are read in SQL, so that a subcorpus stays one condition."""

from dvindex.core.sql import quoted

# English, German, French, Spanish, Italian, Portuguese, Dutch, Swedish and Finnish, without accents.
_MONTHS = (
    "jan january januar janner janv janvier ene enero gen gennaio janeiro januari tammikuuta",
    "feb february februar fevr fevrier febrero febbraio fev fevereiro februari helmikuuta",
    "mar march marz maerz mrz mars marzo marco maart mrt maaliskuuta",
    "apr april avr avril abr abril aprile huhtikuuta",
    "may mai mayo mag maggio maio mei maj toukokuuta",
    "jun june juni juin junio giu giugno junho kesakuuta",
    "jul july juli juil juillet julio lug luglio julho heinakuuta",
    "aug august aout ago agosto augustus augusti elokuuta",
    "sep sept september septembre septiembre set settembre setembro syyskuuta",
    "oct october okt oktober octobre octubre ott ottobre out outubro lokakuuta",
    "nov november novembre noviembre novembro marraskuuta",
    "dec december dez dezember decembre dic diciembre dicembre dezembro joulukuuta",
)
_NUMBER_OF_MONTH = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_YEAR, _MONTH, _DAY = r"([12]\d\d\d)", "(0?[1-9]|1[0-2])", r"(0?[1-9]|[12]\d|3[01])"
_NAME, _ORDINAL = f"({'|'.join(_NUMBER_OF_MONTH)})", r"(?:st|nd|rd|th|er)?"
_GAP = r"(?:[-/.,\s]|\bde\b|\bof\b)+"
# A weekday before the date, and a time after it.
_BESIDE = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?:t|,?\s+(?:at\s+)?)\d\d?:\d\d.*$|t\d{4,6}z?$|\.$"

# Each spelling, and what it is in ISO's order. The first that fits is taken.
_SPELLINGS = (
    (rf"{_YEAR}[-/.:年]\s?{_MONTH}[-/.:月]\s?{_DAY}日?", r"\1-\2-\3"),
    (rf"{_YEAR}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", r"\1-\2-\3"),
    (rf"{_YEAR}[-/年]{_MONTH}(?:月|-00|-xx)?", r"\1-\2"),
    (rf"{_DAY}\.\s?{_MONTH}\.\s?{_YEAR}", r"\3-\2-\1"),
    (rf"(1[3-9]|2\d|3[01])[-/]{_MONTH}[-/]{_YEAR}", r"\3-\2-\1"),
    (rf"{_MONTH}[-/.](1[3-9]|2\d|3[01])[-/.]{_YEAR}", r"\3-\1-\2"),
    (rf"{_MONTH}[-/]{_MONTH}[-/]{_YEAR}", r"\3"),  # 3/4/2015 is March in one country and April in the next
    (rf"{_MONTH}[-/]{_YEAR}", r"\2-\1"),
    (rf"{_DAY}{_ORDINAL}{_GAP}{_NAME}{_GAP}{_YEAR}", r"\3-\2-\1"),
    (rf"{_NAME}{_GAP}{_DAY}{_ORDINAL}{_GAP}{_YEAR}", r"\3-\1-\2"),
    (rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}", r"\1-\2-\3"),
    (rf"{_NAME}{_GAP}{_YEAR}", r"\2-\1"),
    (rf"{_YEAR}{_GAP}{_NAME}", r"\1-\2"),
    (rf"\[?(?:(?:c|ca|circa|q[1-4]|spring|summer|autumn|fall|winter)\.?\s*)?{_YEAR}\??\]?", r"\1"),
    (rf"{_YEAR}(?:年|[-\s]?q[1-4]|-w\d\d|-xx-xx)", r"\1"),
    (r"(\d\d\d\d)-\d\d\b.*", r"\1"),
)
PERIODS = {
    "decade": "(date[1] // 10 * 10)::VARCHAR",
    "year": "date[1]::VARCHAR",
    "month": "printf('%d-%02d', date[1], date[2])",
}


def date_parts(text: str) -> str:
    """SQL for a list of the year, the month and the day, as far as the text gives them. It is NULL for no date."""
    cases = " ".join(
        f"WHEN regexp_full_match(bare, '{spelling}') THEN regexp_replace(bare, '^{spelling}$', '{iso}')"
        for spelling, iso in _SPELLINGS
    )
    bare = f"regexp_replace(strip_accents(lower(trim({text}))), {quoted(_BESIDE)}, '', 'g')"
    parts = f"list_transform([{bare}], lambda bare: string_split(CASE {cases} END, '-'))[1]"
    month = f"list_position({quoted(list(_NUMBER_OF_MONTH))}, part)"
    number = f"coalesce(TRY_CAST(part AS INTEGER), {quoted(list(_NUMBER_OF_MONTH.values()))}[{month}])"
    return f"list_transform({parts}, lambda part: {number})"


def period_name(text: str, unit: str) -> str:
    """SQL for the name of the date's period, such as 1990, 1994 or 1994-03. It is NULL if the text does not tell."""
    return f"list_transform([{date_parts(text)}], lambda date: {PERIODS[unit]})[1]"
