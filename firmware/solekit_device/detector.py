"""Finds one foot's steps in an evenly sampled stream of heel and forefoot forces.

A step is at least 0.1 s of total force more than 50 N above the baseline. The baseline is what
the zones read in the air: laces preload them, and they drift.
"""

from solekit_device.step import BRIDGED, GAP, LEAD_SAMPLES, LONG, MAX_SAMPLES, OK, Step
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from collections.abc import Callable

CONTACT_CN = const(5_000)
_SHORTEST_STEP_US = const(100_000)
_DEBOUNCE_SAMPLES = const(3)  # unloaded, before a step is over
_UNLOADING_BITS = const(15)  # a running foot sheds less than 2 ** 15 cN, or 328 N, in a sample

# In the air, each baseline creeps towards the median of its zone, which noise does not bias.
_MARGIN_SAMPLES = const(4)  # next to a contact, the foot is not yet clear of the ground
_CREEP_CN = const(30)  # a sample: at 100 Hz, enough for a runner's zone to drift by 12 N/s
_FIRST_CREEP_CN = const(2_400)  # the nth move may be an nth of this, so that it settles early
_PLUNGE_CN = const(4_000)  # no load is negative: this far below, the baseline is simply wrong

# A foot that never seems to lift may have a preload above the threshold. A level stretch that
# is too light for a stance is then taken as the baseline.
_LEVEL_SAMPLES = const(8)
_STARTING_PRELOAD_CN = const(20_000)

_BIAS_CN = const(1 << 20)  # keeps stored forces positive
_HISTORY_MASK = const(255)
_START = const(256)  # the first sample's tick, so that looking back never goes below zero

_TICK = const(0)  # of the latest sample
_FIRST = const(1)  # tick at which the present contact began, or zero in the air
_LAST_LOADED = const(2)
_BASELINE_MOVES = const(3)
_LAST_MISSING = const(4)
_LAST_BRIDGED = const(5)
_DOUBT_AT = const(6)  # tick at which a foot that never flies is next searched for a baseline
_DOUBTED_PEAK = const(7)
_SHORTEST = const(8)  # samples
_LANDING_SAMPLES = const(9)
_ANNOUNCE_AT = const(10)
_HEEL_BASELINE = const(11)
_FORE_BASELINE = const(12)
# Then comes a ring of recent samples for each zone.
_HISTORY = const(_HISTORY_MASK + 1)
_HEEL = const(13)
_FORE = const(_HEEL + _HISTORY)


class StepDetector:
    """Calls `on_step` with `step` filled in, soon after each lift-off."""

    def __init__(
        self, side: int, period_us: int, step: Step, on_step: "Callable[[Step], None]"
    ) -> None:
        self._side = side
        self._step = step
        self._on_step = self._on_landing = on_step
        self._state = state = words(_FORE + _HISTORY)
        state[_TICK] = state[_LAST_MISSING] = _START - 1
        state[_DOUBT_AT] = _START + _LEVEL_SAMPLES - 1
        state[_SHORTEST] = max(2, (_SHORTEST_STEP_US + period_us // 2) // period_us)
        state[_HEEL_BASELINE] = state[_FORE_BASELINE] = _BIAS_CN

    def announce_landings(self, samples: int, on_landing: "Callable[[Step], None]") -> None:
        """Also call `on_landing` with the first `samples` of each contact, if none is missing.

        `samples` lies between 2 and those of the shortest step, or is zero for never. The
        contact may yet prove too short for a step.
        """
        self._state[_LANDING_SAMPLES] = samples
        self._on_landing = on_landing

    @micropython.viper
    def feed(self, samples: object, count: int) -> int:  # noqa: C901 - a call is slow
        """Take `count` biased forces, heel and fore in turn.

        Returns after how many further samples an angle may next be due.
        """
        forces, state = ptr32(samples), ptr32(self._state)
        tick = state[_TICK]
        for at in range(0, count, 2):
            tick += 1
            state[_TICK] = tick
            state[_HEEL + (tick & _HISTORY_MASK)] = heel = forces[at]
            state[_FORE + (tick & _HISTORY_MASK)] = fore = forces[at + 1]

            if heel + fore > state[_HEEL_BASELINE] + state[_FORE_BASELINE] + CONTACT_CN:
                if not state[_FIRST]:
                    self._land()
                state[_LAST_LOADED] = tick
                if tick == state[_ANNOUNCE_AT]:
                    self._announce_landing()
                elif tick >= state[_DOUBT_AT]:
                    self._seek_baseline()
            elif state[_FIRST]:
                last = state[_LAST_LOADED]
                if tick - last >= _DEBOUNCE_SAMPLES or last - state[_FIRST] + 1 < state[_SHORTEST]:
                    self._lift_off()
            elif tick > state[_LAST_LOADED] + 2 * _MARGIN_SAMPLES:
                clear = tick - _MARGIN_SAMPLES
                if clear <= state[_LAST_MISSING]:
                    continue
                # This is the baseline's creep. A call would cost a board more than all the rest.
                creep = _CREEP_CN
                if state[_BASELINE_MOVES] < _FIRST_CREEP_CN // _CREEP_CN:
                    state[_BASELINE_MOVES] += 1
                    creep = _FIRST_CREEP_CN // state[_BASELINE_MOVES]
                baseline, sample = _HEEL_BASELINE, _HEEL + (clear & _HISTORY_MASK)
                while baseline <= _FORE_BASELINE:
                    error = state[sample] - state[baseline]
                    if error > creep:
                        error = creep
                    elif error + creep < 0:
                        error = error >> 2 if error + _PLUNGE_CN < 0 else 0 - creep
                    state[baseline] += error
                    baseline += 1
                    sample += _HISTORY

        if not state[_FIRST]:
            soonest = state[_LANDING_SAMPLES]
            return soonest if soonest else state[_SHORTEST] + _DEBOUNCE_SAMPLES
        if state[_ANNOUNCE_AT] > tick:
            return state[_ANNOUNCE_AT] - tick
        if state[_LANDING_SAMPLES]:  # nothing more until the next landing
            return state[_LANDING_SAMPLES] + 1
        last = state[_LAST_LOADED]
        if last == tick:
            load = state[_HEEL + (tick & _HISTORY_MASK)] + state[_FORE + (tick & _HISTORY_MASK)]
            last += (load - state[_HEEL_BASELINE] - state[_FORE_BASELINE]) >> _UNLOADING_BITS
        earliest = state[_FIRST] + state[_SHORTEST] - 1
        return (last if last > earliest else earliest) + _DEBOUNCE_SAMPLES - tick

    def skip(self, samples: int) -> None:
        """Pass over missing samples. A contact on both sides of them is one step."""
        self.finish()
        self._state[_TICK] += samples
        self._state[_LAST_MISSING] = self._state[_TICK]

    def mark_bridged(self) -> None:
        """Say that the next sample stands in for a missing one."""
        self._state[_LAST_BRIDGED] = self._state[_TICK] + 1

    def finish(self) -> None:
        """Report a step that has lifted off and only awaits its debouncing."""
        state = self._state
        if state[_FIRST] and state[_LAST_LOADED] < state[_TICK]:
            self._lift_off()

    @micropython.viper
    def _land(self) -> object:
        state = ptr32(self._state)
        state[_FIRST] = tick = state[_TICK]
        state[_ANNOUNCE_AT] = tick + state[_LANDING_SAMPLES] - 1
        # A preload near the threshold comes and goes with the noise, so only a real flight counts.
        flying_from = tick - 2 * _MARGIN_SAMPLES - 1
        if flying_from > state[_LAST_LOADED] and flying_from > _START:
            self._trust_baseline()

    def _trust_baseline(self) -> None:
        self._state[_DOUBT_AT] = self._state[_TICK] + MAX_SAMPLES
        self._state[_DOUBTED_PEAK] = 0

    def _announce_landing(self) -> None:
        self._fill_step(self._state[_FIRST], self._state[_LANDING_SAMPLES])
        if self._step.has_forces():
            self._on_landing(self._step)

    def _lift_off(self) -> None:
        state = self._state
        first = state[_FIRST]
        samples = state[_LAST_LOADED] - first + 1
        state[_FIRST] = 0
        if samples < state[_SHORTEST] or first == _START:  # a knock, or under way at the start
            return
        self._fill_step(first, samples)
        self._on_step(self._step)

    @micropython.viper
    def _fill_step(self, first: int, samples: int) -> object:
        state, step = ptr32(self._state), self._step
        baseline = state[_HEEL_BASELINE] + state[_FORE_BASELINE]
        step.side = self._side
        step.first_sample = first - _START
        step.samples = samples
        step.baseline_cn = baseline - 2 * _BIAS_CN
        if state[_LAST_MISSING] >= first - 1 or samples > int(MAX_SAMPLES):
            step.quality = GAP if state[_LAST_MISSING] >= first - 1 else LONG
            step.contact_lead_q8 = 0
            return
        step.quality = BRIDGED if state[_LAST_BRIDGED] >= first - 1 else OK
        # The contact is where a straight line between the samples around it crosses the threshold.
        at, before = first & _HISTORY_MASK, (first - 1) & _HISTORY_MASK
        total = state[_HEEL + at] + state[_FORE + at]
        above = total - baseline - CONTACT_CN
        rise = total - state[_HEEL + before] - state[_FORE + before]
        step.contact_lead_q8 = (above << 8) // rise if rise > above else 256
        lead = int(LEAD_SAMPLES)
        self._copy_forces(first - lead, lead + samples)

    @micropython.viper
    def _copy_forces(self, start: int, count: int) -> object:
        state = ptr32(self._state)
        step_heel, step_fore = ptr32(self._step.heel_cn), ptr32(self._step.fore_cn)
        step_total = ptr32(self._step.total_cn)
        heel_baseline, fore_baseline = state[_HEEL_BASELINE], state[_FORE_BASELINE]
        for k in range(count):
            slot = (start + k) & _HISTORY_MASK
            heel, fore = state[_HEEL + slot], state[_FORE + slot]
            heel_cn = heel - heel_baseline if heel > heel_baseline else 0
            fore_cn = fore - fore_baseline if fore > fore_baseline else 0
            step_heel[k] = heel_cn
            step_fore[k] = fore_cn
            step_total[k] = heel_cn + fore_cn

    @micropython.viper
    def _seek_baseline(self) -> object:
        state = ptr32(self._state)
        tick = state[_TICK]
        state[_DOUBT_AT] = tick + _LEVEL_SAMPLES
        if tick - _LEVEL_SAMPLES < state[_LAST_MISSING]:
            return

        baseline = state[_HEEL_BASELINE] + state[_FORE_BASELINE]
        heel_sum = fore_sum = highest = 0
        lowest = 4 * _BIAS_CN
        for back in range(_LEVEL_SAMPLES):
            slot = (tick - back) & _HISTORY_MASK
            heel_sum += state[_HEEL + slot]
            fore_sum += state[_FORE + slot]
            load = state[_HEEL + slot] + state[_FORE + slot] - baseline
            highest = load if load > highest else highest
            lowest = load if load < lowest else lowest
        if highest > state[_DOUBTED_PEAK]:
            state[_DOUBTED_PEAK] = highest

        starting = state[_BASELINE_MOVES] == 0
        light = 4 * highest < state[_DOUBTED_PEAK] or (starting and highest < _STARTING_PRELOAD_CN)
        if light and highest - lowest < CONTACT_CN:
            state[_LAST_LOADED] = tick - _LEVEL_SAMPLES
            self._lift_off()
            state[_HEEL_BASELINE] = heel_sum // _LEVEL_SAMPLES
            state[_FORE_BASELINE] = fore_sum // _LEVEL_SAMPLES
            self._trust_baseline()
