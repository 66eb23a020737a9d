"""One contact of a foot with the ground, as the detector hands it on."""

from solekit_device.viper import const, words

LEFT = const(0)
RIGHT = const(1)

# The quality of a step, from best to worst.
OK = const(0)
BRIDGED = const(1)  # a single missing sample was interpolated
GAP = const(2)  # more were missing: the step has no forces, and its times are uncertain
LONG = const(3)  # it outlasted the history, as standing does, so it has no forces
FAULT = const(4)  # a cell was broken or saturated, which only the board can tell
QUALITY_NAMES = ("ok", "bridged", "gap", "long", "fault")

MAX_SAMPLES = const(240)
LEAD_SAMPLES = const(1)  # kept from before the contact


class Step:
    """Filled anew for each step, so that detection allocates nothing. Feet may share one."""

    def __init__(self) -> None:
        self.side = LEFT
        self.quality = OK
        self.first_sample = 0  # the first above the threshold, counted from the foot's start
        self.samples = 0
        self.contact_lead_q8 = 0  # 256ths of a period from the contact to `first_sample`
        self.baseline_cn = 0  # of both zones together
        # Forces above the baseline. `first_sample` is at index LEAD_SAMPLES.
        self.heel_cn = words(LEAD_SAMPLES + MAX_SAMPLES)
        self.fore_cn = words(LEAD_SAMPLES + MAX_SAMPLES)
        self.total_cn = words(LEAD_SAMPLES + MAX_SAMPLES)

    def has_forces(self) -> bool:
        return self.quality <= BRIDGED
