"""Which two boards are a pair, and which of them is for which foot."""

import shutil

import pytest

from solekit.board.download import download
from solekit.board.pair_flashing import flash_pair
from solekit.board.pairs import ports_of
from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.errors import SolekitError


def test_a_built_in_profile_serves_either_foot_on_its_first_foots_pins():
    whole, right = load_profile("esp32"), load_profile("ESP32-right")
    assert (right.name, right.sides, right.right) == ("esp32-right", ["right"], whole.left)


@pytest.mark.parametrize(
    ("ports", "complaint"), [(["a", "./a"], "same port"), (["a", "b", "c"], "3 ports")]
)
def test_a_pair_is_two_different_ports(ports, complaint):
    with pytest.raises(SolekitError, match=complaint):
        ports_of(ports)


def test_two_boards_for_both_feet_are_no_pair(wearer, calibrated_flash, tmp_path):
    with new_virtual_board(shutil.copytree(calibrated_flash, tmp_path / "other")) as other:
        ports = [wearer.port, other.port]
        with pytest.raises(SolekitError, match=r"no pair: .* measures both feet"):
            download(tmp_path / "logs", ports, erase=True)
        with pytest.raises(SolekitError, match="is for both feet, and there are two boards"):
            flash_pair([], ports, profile="pico-4")


@pytest.mark.full
def test_a_pair_keeps_its_feet_however_it_is_plugged_in(blank):
    def feet(*boards, **options):
        flashed = flash_pair([], [board.port for board in boards], **options)
        return [each.bundle.profile.sides for each in flashed]

    with new_virtual_board() as other:
        assert feet(blank, other) == [["left"], ["right"]]
        assert feet(other, blank) == [["right"], ["left"]]
