from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import solekit
from solekit.errors import SolekitError
from solekit.formats import write_insole
from solekit.layouts import built_in_layout
from tests.host.formats.command import run, run_json
from tests.host.gait.pitching import pitching


def with_left_imu(recording, imu):
    return replace(recording, imu={**recording.imu, "left": imu})


def with_feet(recording, change):
    return replace(recording, feet={side: change(foot) for side, foot in recording.feet.items()})


@pytest.mark.parametrize(
    "recording",
    [
        pitching(),
        pitching(stance_s=1.4, stride_s=2.1),
        pitching(rate_hz=62.5),
        with_feet(
            pitching(),
            lambda f: replace(f, force_n=f.total_n[:, None], layout=built_in_layout("one-zone")),
        ),
        replace(
            with_feet(pitching(), lambda f: replace(f, force_n=f.force_n + 200)), calibrated=False
        ),
    ],
    ids=["run", "slow walk", "slow insole", "one zone", "raw counts"],
)
def test_an_imu_gives_the_angle_with_or_without_a_model(recording):
    plain, modelled = (solekit.steps(recording, model) for model in (None, "starter"))
    assert "fsa_deg" not in plain.table
    measured = plain.table.dropna(subset="fsa_imu_deg")
    assert len(measured) == 18
    assert ((measured["fsa_imu_low_deg"] < 15) & (measured["fsa_imu_high_deg"] > 15)).all()
    assert measured["fsa_imu_deg"].between(12.5, 17.5).all()
    best = modelled.table.loc[measured.index]
    assert (best["fsa_source"] == "imu").all()
    assert not best["unfamiliar"].any()
    np.testing.assert_allclose(best["fsa_deg"], measured["fsa_imu_deg"])
    np.testing.assert_allclose(best["fsa_low_deg"], measured["fsa_imu_low_deg"], atol=0.006)
    assert modelled.summary()["median"]["fsa_deg"] == pytest.approx(15, abs=2.5)


def test_pressure_takes_over_from_a_dead_imu_and_brings_its_caveat(tmp_path):
    recording = pitching(30)
    left = recording.imu["left"]
    write_insole(tmp_path / "run.csv", with_left_imu(recording, left.part(left.time_s < 4)))
    best, alone = (
        pd.DataFrame(run_json("steps", tmp_path / "run.csv", "--model", "starter", *flag)["rows"])
        for flag in ([], ["--no-imu"])
    )
    assert "fsa_imu_deg" not in alone
    assert (alone["fsa_source"] == "pressure").all()
    modelled = best["fsa_source"] == "pressure"
    assert modelled[(best["side"] == "left") & (best["contact_time_s"] > 4)].all()
    assert modelled.sum() == 7
    assert (best["fsa_deg"] == alone["fsa_deg"]).equals(modelled)
    assert (best["caveat"] != "").equals(modelled)


def test_a_saved_table_tells_the_report_its_caveat_and_origin(tmp_path):
    write_insole(tmp_path / "run.csv", replace(pitching(), origin="simulated"))
    printed = run("steps", tmp_path / "run.csv", "--model", "starter", "--no-imu").stdout
    header, rows = printed.split("\n", 1)
    units = ",".join("min" if name.endswith("_min") else "" for name in header.split(","))
    (tmp_path / "steps.csv").write_text(f"{header}\n{units}\n{rows}")
    caveats = solekit.report(tmp_path / "steps.csv").caveats
    assert solekit.load_model("starter").about.caveat in caveats
    assert any("imulated" in caveat for caveat in caveats)


@pytest.mark.parametrize(
    ("acc_factor", "gyro_factor", "cause"),
    [(9.81, 1, "at rest"), (1, 57.3, "unit"), (1, 1 / 57.3, "rad/s"), (1, [1, 0, 1], "about y")],
)
def test_a_faulty_imu_gives_no_angle_and_says_why(acc_factor, gyro_factor, cause):
    recording = pitching()
    imu = recording.imu["left"]
    imu = replace(imu, acc_g=imu.acc_g * acc_factor, gyro_dps=imu.gyro_dps * gyro_factor)
    found = solekit.steps(with_left_imu(recording, imu))
    assert found.table.groupby("side")["fsa_imu_deg"].count().tolist() == [0, 9]
    assert cause in found.notes[0]


def test_swapped_feet_and_mirrored_axes_give_no_angles(shared_data):
    walk = solekit.read_insole(shared_data / "formats/moticon/walk_fast.txt")
    left, right = walk.imu["left"], walk.imu["right"]
    mirrored = replace(right, acc_g=right.acc_g * [1, -1, 1], gyro_dps=right.gyro_dps * [1, -1, 1])
    for imu, cause in (({"right": left}, "other foot's"), ({"right": mirrored}, "left-handed")):
        found = solekit.steps(replace(walk, imu=imu))
        assert found.table["fsa_imu_deg"].isna().all()
        assert cause in found.notes[0]


def test_a_bridged_dropout_widens_the_interval_unless_it_hides_the_contact():
    recording = pitching()
    imu = recording.imu["left"]
    lost = (np.abs(imu.time_s - 3.1) < 0.026) | (np.abs(imu.time_s - 4.7) < 0.026)
    whole, bridged = (
        solekit.steps(each).table.query("side == 'left'").set_index(np.arange(10))
        for each in (recording, with_left_imu(recording, imu.part(~lost)))
    )
    assert bridged.index[bridged["fsa_imu_deg"].isna()].tolist() == [0, 6]
    assert bridged["fsa_imu_deg"][4] == pytest.approx(whole["fsa_imu_deg"][4], abs=1)
    assert bridged["fsa_imu_high_deg"][4] > whole["fsa_imu_high_deg"][4] + 1


@pytest.mark.parametrize(
    ("name", "steps", "lowest_deg", "highest_deg"),
    [
        ("moticon/walk_slow.txt", 16, 8, 22),
        ("moticon/walk_fast.txt", 8, 24, 35),
        ("paired_loadsol_plates/insoles.txt", 5, 15, 36),
    ],
)
def test_real_walks_land_on_the_heel(shared_data, name, steps, lowest_deg, highest_deg):
    angles_deg = solekit.steps(shared_data / "formats" / name).table["fsa_imu_deg"].dropna()
    assert len(angles_deg) >= steps
    assert angles_deg.between(lowest_deg, highest_deg).all()


def test_one_run_with_an_imu_adapts_a_model(tmp_path):
    write_insole(tmp_path / "run.csv", pitching(30))
    said = run("label", tmp_path / "run.csv", "--imu", "-o", tmp_path / "mine").stdout
    assert "from the IMU" in said
    first = (tmp_path / "mine/labels.csv").read_bytes()
    solekit.label(tmp_path / "run.csv", tmp_path / "mine", imu=True)
    assert (tmp_path / "mine/labels.csv").read_bytes() == first
    labels = pd.read_csv(tmp_path / "mine/labels.csv")
    assert labels["fsa_source"].tolist() == ["imu"] * 18
    assert labels["fsa_uncertainty_deg"].between(1, 3).all()
    adapted = solekit.adapt("starter", tmp_path / "mine")
    steps = solekit.predict_steps(tmp_path / "run.csv", adapted, imu=False)
    assert steps["fsa_deg"].mean() == pytest.approx(labels["fsa_deg"].mean(), abs=0.5)


def test_an_imu_does_not_replace_a_labs_labels(tmp_path):
    from solekit.lab.collecting import add_recording

    recording = pitching()
    labels = pd.DataFrame({"side": ["left"], "contact_time_s": 1.2, "fsa_deg": 15.0})
    add_recording(tmp_path / "set", recording, labels, runner="ann")
    with pytest.raises(SolekitError, match="from markers"):
        solekit.label(recording, tmp_path / "set", imu=True, runner="ann")
    with pytest.raises(SolekitError, match="has no IMU"):
        solekit.label(recording.without_imu(), tmp_path / "other", imu=True)
    assert not (tmp_path / "other").exists()


def test_a_walk_before_a_run_has_angles_that_stay_out_of_its_summary():
    walk, running = pitching(28, stance_s=0.7, stride_s=1.1), pitching(8)
    later_s = walk.feet["left"].time_s[-1] + 0.01

    def joined(first, second, *arrays):
        both = {name: np.vstack([getattr(first, name), getattr(second, name)]) for name in arrays}
        return replace(first, time_s=np.append(first.time_s, second.time_s + later_s), **both)

    recording = replace(
        walk,
        feet={side: joined(walk.feet[side], running.feet[side], "force_n") for side in walk.feet},
        imu={s: joined(walk.imu[s], running.imu[s], "acc_g", "gyro_dps") for s in walk.feet},
    )
    found = solekit.steps(recording, "starter")
    walked = found.table.query("gait == 'walking' and fsa_source == 'imu'")
    assert walked["fsa_deg"].median() == pytest.approx(28, abs=2.5)
    assert walked["unfamiliar"].all()
    assert found.summary()["median"]["fsa_deg"] == pytest.approx(8, abs=2.5)
