"""`sync` and `label`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, arguments_of, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption

if TYPE_CHECKING:
    from solekit.lab.label_jobs import TrialReport
    from solekit.lab.sync.clocks import Sync

_ORIGINS = {
    "virtual": "The insole is virtual: computed from the plates, and worn by nobody.",
    "simulated": "The data are simulated.",
}

OffsetOption = Annotated[
    float | None,
    typer.Option("--offset", metavar="S", help="The insole's time when the lab's time is 0."),
]
DriftOption = Annotated[
    float | None,
    typer.Option(
        "--drift", metavar="PPM", help="With --offset: how fast the insole's clock gains."
    ),
]
TriggerOption = Annotated[
    str | None,
    typer.Option(
        metavar="CHANNEL",
        help="A channel of pulses in both files; or INSOLE_NAME=LAB_NAME; or INSOLE_NAME=start "
        "if its first pulse started the lab's recording.",
    ),
]
FootOption = Annotated[
    str | None,
    typer.Option(
        metavar="HEEL,MT1,MT5",
        help="This foot's markers: the heel, then one or two on the forefoot.",
    ),
]
UpOption = Annotated[
    str | None, typer.Option(metavar="AXIS", help="The lab's vertical, such as z or -y.")
]
LabRateOption = Annotated[
    float | None,
    typer.Option("--plate-rate", metavar="HZ", help="For a plates' table that counts samples."),
]


def sync(
    insole: Annotated[Path, typer.Argument(help="The insole's recording.")],
    lab: Annotated[Path, typer.Argument(help="The plates' file, or else the markers'.")],
    offset_s: OffsetOption = None,
    drift_ppm: DriftOption = None,
    trigger: TriggerOption = None,
    left: FootOption = None,
    right: FootOption = None,
    up: UpOption = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    plate_rate_hz: LabRateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the offset and the drift between an insole's clock and the lab's.

    It matches the forces where there are plates, and stamps of the foot where there are only
    markers. It refuses a match that is not clearly the best.

    Example: solekit sync insoles.txt plates.c3d
    """
    from solekit.lab.sync import synchronise

    with progress_bar() as progress:
        found = synchronise(
            insole,
            lab,
            offset_s=offset_s,
            drift_ppm=drift_ppm,
            trigger=trigger,
            marker_names={"left": left, "right": right},
            up=up,
            plate_rate_hz=plate_rate_hz,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            progress=progress,
        )
    show(asdict(found), sync_text(found), as_json=as_json)


def label(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The data set to create, or to add to.")
    ],
    source: Annotated[
        Path | None,
        typer.Argument(
            metavar="[LAB|INSOLE]",
            help="A folder with a lab.toml, or one trial's insole recording. With neither, the "
            "trial gets a virtual insole.",
        ),
    ] = None,
    imu: Annotated[
        bool, typer.Option("--imu", help="Take the angles from the recording's IMU: no markers.")
    ] = False,
    markers: Annotated[Path | None, typer.Option(help="The trial's markers.")] = None,
    standing: Annotated[Path | None, typer.Option(help="The same, in quiet standing.")] = None,
    runner: Annotated[str | None, typer.Option(help="Who ran. Validation is by runner.")] = None,
    plates: Annotated[
        Path | None, typer.Option(help="The trial's plates, if they are not in the markers' file.")
    ] = None,
    plate_delay_s: Annotated[
        float | None,
        typer.Option("--plate-delay", metavar="S", help="How late the plates are for the cameras."),
    ] = None,
    no_plates: Annotated[
        bool, typer.Option("--no-plates", help="Ignore the plates in the markers' file.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="The recording's name in the data set.")] = None,
    body_mass_kg: Annotated[
        float | None,
        typer.Option("--body-mass", metavar="KG", min=5, max=400, help="The runner's."),
    ] = None,
    offset_s: OffsetOption = None,
    drift_ppm: DriftOption = None,
    trigger: TriggerOption = None,
    left: FootOption = None,
    right: FootOption = None,
    up: UpOption = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    plate_rate_hz: LabRateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Add a lab's trials, or one trial, to a data set, with each step's foot strike angle.

    Example: solekit label lab -o runners

    Example: solekit label run.txt --markers run.c3d --standing stand.c3d --runner ann -o runners

    Example: solekit label run.csv --imu -o mine
    """
    from solekit.lab.collecting import QUALITY_FILE
    from solekit.lab.label import label

    with progress_bar() as progress:
        labelling = label(**arguments_of(context), progress=progress)
    if markers or imu:
        (trial,) = labelling.trials
        lines = [*_trial_lines(trial), f"Added {trial.recording} to {output}."]
        show(asdict(trial), "\n".join(lines), as_json=as_json)
        return
    trials, refused, table = labelling.trials, labelling.refused, output / QUALITY_FILE
    result = {
        "labelled": len(trials) - len(refused),
        "refused": [trial.recording for trial in refused],
        "steps": len(labelling.labels),
        "quality": str(table),
        "trials": list(map(asdict, trials)),
    }
    lines = [
        *(f"{trial.recording}: {note}" for trial in trials for note in trial.notes),
        *(f"Not labelled: {trial.recording}. {trial.problem}" for trial in refused),
        *dict.fromkeys(_ORIGINS[trial.origin] for trial in trials if trial.origin in _ORIGINS),
        f"Added {result['labelled']} of {len(trials)} trials to {output}, with {result['steps']} "
        f"steps. {table} has each trial's quality.",
    ]
    show(result, "\n".join(lines), as_json=as_json)


def sync_text(found: "Sync") -> str:
    source = "as given" if found.method == "given" else f"from the {found.method}"
    lines = [f"Offset {found.offset_s:+.4f} s and drift {found.drift_ppm:+.0f} ppm, {source}."]
    if found.uncertainty_s is not None:
        lines.append(f"The clocks are matched to about {found.uncertainty_s * 1000:.1f} ms.")
    if found.correlation and found.rival_correlation is not None:
        lines.append(
            f"The forces correlate at r = {found.correlation:.3f}, against "
            f"{found.rival_correlation:.3f} at the next best offset."
        )
    return "\n".join(lines)


def _trial_lines(trial: "TrialReport") -> list[str]:
    lines = [
        *([sync_text(trial.sync)] if trial.sync else []),
        f"{trial.steps} steps labelled, {trial.mean_fsa_deg:.1f} degrees on average. Each is "
        f"uncertain by about {trial.uncertainty_deg:.1f}, with contact timed by the "
        f"{trial.contact_from}.",
        *trial.notes,
    ]
    if trial.repaired_steps:
        lines.append(f"In {trial.repaired_steps}, a hidden marker was rebuilt.")
    lines += [f"Not labelled: {count}, as {reason}." for reason, count in trial.skipped.items()]
    return lines + [text for origin, text in _ORIGINS.items() if origin == trial.origin]
