"""Studies whose every angle is chosen."""

import pandas as pd

from solekit.files.tables import write_table

CHANGES_DEG = {"cued": [-9, -7, -8.5], "Control": [0.5, -1, 1]}


def write_steps(path, left_deg, right_deg, **columns):
    """Ten steps a foot. A foot without an angle has no steps."""
    steps = pd.DataFrame({"side": ["left", "right"] * 10, "fsa_deg": [left_deg, right_deg] * 10})
    fixed = {"stance_duration_s": 0.22, "quality": "ok", "novelty": 0.1}
    steps = steps.assign(contact_time_s=0.4 * steps.index, **fixed).assign(**columns)
    write_table(path, steps.dropna(subset="fsa_deg"))
    return path.name


def write_plan(folder, rows, header="file,runner,phase"):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (folder / "plan.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder / "plan.csv"


def write_study(folder, names=None):
    """The phases' names say the opposite of their order, and the controls are listed first."""
    rows, names = [], iter(names or [f"0{number}" for number in range(6)])
    for group in ("Control", "cued"):
        for index, change_deg in enumerate(CHANGES_DEG[group]):
            runner = next(names)
            for phase, session, angle_deg in [
                ("post lunch", 1, 10 + 3 * index - 0.5),
                ("post lunch", 2, 10 + 3 * index + 0.5),
                ("before bed", 2, 10 + 3 * index + change_deg),
            ]:
                file = write_steps(folder / f"{len(rows)}.csv", angle_deg, angle_deg + 4)
                rows.append((file, runner, phase, group, session))
    return write_plan(folder, rows, "File,Runner,Phase,Group,Session")
