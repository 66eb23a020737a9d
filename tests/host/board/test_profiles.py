import pytest

from solekit.board.chips import CHIPS, chip_of
from solekit.board.profile import BUILT_IN, Profile, load_profile
from solekit.errors import SolekitError

ONE_FOOT = "[left]\nheel = { pin = %s }\nfore = { pin = %s }\n"


def profile_from(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return load_profile(tmp_path / "mine.toml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_profile_survives_its_stay_on_a_board(name):
    profile = load_profile(name)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


def test_every_chip_has_a_profile():
    assert all(load_profile(chip.default_profile).chip == name for name, chip in CHIPS.items())


@pytest.mark.parametrize(
    ("machine", "chip"),
    [
        ("Raspberry Pi Pico with RP2040", "rp2040"),
        ("Raspberry Pi Pico2 with RP2350", "rp2350"),
        ("Raspberry Pi Pico2 with RP2350-RISCV", "rp2350"),
        ("Generic ESP32 module with ESP32", "esp32"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", "esp32s3"),
        ("LOLIN_C3_MINI with ESP32-C3FH4", "esp32c3"),
        ("Generic ESP32S2 module with ESP32S2", None),
        ("PYBv1.1 with STM32F405RG", None),
    ],
)
def test_a_chip_is_known_by_micropythons_description(machine, chip):
    assert chip_of(machine) is CHIPS.get(chip)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('chip = "esp32"\n' + ONE_FOOT % (32, 25), "left.fore: pin 25 is on ADC2"),
        ('chip = "esp32-s3"\n' + ONE_FOOT % (3, 4), "pin 3 sets how the chip boots"),
        ('chip = "rp2040"\n' + ONE_FOOT % (26, 22), "pin 22 has no ADC"),
        ('chip = "rp2040"\n' + ONE_FOOT % (26, 26), "on the same wire"),
        ('chip = "rp2040"\n' + ONE_FOOT % (26, "26, channel = 1"), "needs more select_pins"),
        ('chip = "rp2040"\n' + ONE_FOOT % (26, 27) + "[pins]\nled = 27", "is also left.fore"),
        ('chip = "esp32"\n' + ONE_FOOT % (32, 33) + "[pins]\nmotor = 34", "drive an output"),
        ('chip = "esp32c3"\n' + ONE_FOOT % (0, 1) + "[pins]\nled = 14", "flash memory"),
        ('chip = "rp2040"\n[left]\nheel = { pin = 26 }', "layout's cells: heel, fore"),
        ('chip = "rp2040"\nrate_hz = 50\n' + ONE_FOOT % (26, 27), "rate_hz"),
        ('chip = "rp2040"\nrate = 200\n' + ONE_FOOT % (26, 27), "rate is not a known key"),
        ('chip = "rp2040"\nlayout = "pedar99"\n' + ONE_FOOT % (26, 27), "2 to 16 a foot"),
        ('chip = "avr"\n', "should be one of rp2040"),
        ('chip = "rp2040"\n', "no cells"),
    ],
)
def test_a_profile_that_cannot_work_is_refused(tmp_path, text, cause):
    with pytest.raises(SolekitError, match=cause):
        profile_from(tmp_path, text)


def test_only_the_cells_wiring_ties_a_calibration(tmp_path):
    def circuit(text):
        return profile_from(tmp_path, f'chip = "rp2040"\n{text}').wiring()["circuit"]

    assert circuit(ONE_FOOT % (26, 27)) == circuit("rate_hz = 200\n" + ONE_FOOT % (26, 27))
    assert circuit(ONE_FOOT % (26, 27)) != circuit(ONE_FOOT % (27, 26))
