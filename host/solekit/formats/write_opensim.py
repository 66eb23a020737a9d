"""Writing for OpenSim: ground forces as MOT, markers as TRC, and the XML of external loads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from solekit.recordings import Floats, MarkerRecording, Side


def write_mot(
    path: Path, time_s: Floats, loads: Mapping[Side, tuple[Floats, Floats]], *, title: str
) -> None:
    """`loads` has each foot's force in newtons and its point in mm. Free moments are zero."""
    columns = {"time": time_s}
    for side, (force_n, cop_mm) in loads.items():
        parts = (force_n, cop_mm / 1000, np.zeros_like(force_n))
        for prefix, values in zip(_column_prefixes(side).values(), parts, strict=True):
            columns |= dict(zip((prefix + axis for axis in "xyz"), values.T, strict=True))
    sizes = f"nRows={len(time_s)}\nnColumns={len(columns)}"
    header = f"{title}\nversion=1\n{sizes}\ninDegrees=yes\nendheader\n" + "\t".join(columns)
    table = np.column_stack(list(columns.values())) + 0.0
    np.savetxt(path, table, fmt="%.6f", delimiter="\t", header=header, comments="")


def write_trc(path: Path, markers: MarkerRecording) -> None:
    """In millimetres. A gap is NaN, which OpenSim's tools pass over."""
    frames, names = len(markers.time_s), [" ".join(name.split()) for name in markers.positions_mm]
    facts = {
        "DataRate": markers.rate_hz,
        "CameraRate": markers.rate_hz,
        "NumFrames": frames,
        "NumMarkers": len(names),
        "Units": "mm",
        "OrigDataRate": markers.rate_hz,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": frames,
    }
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{path.name}" + " (simulated)" * (markers.origin == "simulated"),
        "\t".join(facts),
        "\t".join(map(str, facts.values())),
        "Frame#\tTime\t" + "".join(f"{name}\t\t\t" for name in names),
        "\t\t" + "\t".join(f"{axis}{n}" for n in range(1, len(names) + 1) for axis in "XYZ"),
        "",
    ]
    table = np.column_stack([1 + np.arange(frames), markers.time_s, *markers.positions_mm.values()])
    formats = ["%d", "%.6f", *["%.3f"] * (3 * len(names))]
    np.savetxt(path, table, formats, "\t", header="\n".join(header), comments="", encoding="utf-8")


def write_external_loads(path: Path, sides: Iterable[Side], *, mot_name: str) -> None:
    """Each foot's force acts on the heel bone, under the name that the usual models give it."""
    document = ElementTree.Element("OpenSimDocument", Version="40000")
    loads = ElementTree.SubElement(document, "ExternalLoads", name="insoles")
    objects = ElementTree.SubElement(loads, "objects")
    for side in sides:
        force = ElementTree.SubElement(objects, "ExternalForce", name=f"{side}_insole")
        properties = {
            "applied_to_body": f"calcn_{side[0]}",
            "force_expressed_in_body": "ground",
            "point_expressed_in_body": "ground",
            **{f"{part}_identifier": prefix for part, prefix in _column_prefixes(side).items()},
        }
        for name, value in properties.items():
            ElementTree.SubElement(force, name).text = value
    ElementTree.SubElement(loads, "datafile").text = mot_name
    ElementTree.indent(document)
    ElementTree.ElementTree(document).write(path, encoding="UTF-8", xml_declaration=True)


def _column_prefixes(side: Side) -> dict[str, str]:
    ground = f"{side[0].upper()}_ground"
    return {
        "force": f"{ground}_force_v",
        "point": f"{ground}_force_p",
        "torque": f"{ground}_torque_",
    }
