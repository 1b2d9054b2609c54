import csv
import io

from dvindex.core.spreadsheet import write_csv


def test_numbers_stay_numbers_and_formulas_become_text():
    numbers = [-3, -0.5, "-3", "-0.5", "-3,5", "-.5", "-1e-05"]
    formulas = ["-", "-ish", "-1+1", "-1e", "-1\n=A1", "+44", "=1", " @x", "\tx", "＝1"]
    file = io.StringIO()
    write_csv(file, None, [numbers, formulas])
    written = list(csv.reader(io.StringIO(file.getvalue())))
    assert written == [list(map(str, numbers)), [f"'{text}" for text in formulas]]
