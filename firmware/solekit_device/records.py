"""The format of the board's log: records of (kind, length, payload, CRC-32), little-endian.

The first record is the HEADER. Each stands alone, so a cut loses only what follows it. Users keep
logs for good: any change here needs a new VERSION, and the host must go on reading the old ones.
"""

from solekit_device.viper import const

VERSION = const(2)
FOLDER = "/solekit/logs"
PREFIX_FORMAT = "<BH"

HEADER = const(1)  # JSON
STEPS = const(2)  # rows of STEP_FORMAT
EVENTS = const(3)  # rows of EVENT_FORMAT
SAMPLES = const(4)  # rows of uint32 ms, uint16 microseconds, and a uint16 force for each cell
IMU_TICKS = const(5)  # the left foot's, and 6 the right's: rows of uint32 tick and six of `history`
BASELINE_FEET = const(8)  # JSON: both feet's baselines, at the start and after each change

# first_sample, samples, contact_lead_q8, side, quality, verdict, cue, gait, source; then in half
# precision the model's angle, how far its interval reaches below and above that, and its novelty;
# the IMU's angle and half of its interval; and the band's two ends. NaN stands for none.
STEP_FORMAT = "<IHHBBBBBB8e"

# The source of the angle that was judged.
PRESSURE = const(0)
IMU = const(1)
SOURCE_NAMES = ("pressure", "imu")

EVENT_FORMAT = "<IHBB"  # ms; how many ms earlier it may have been; the event; its level or cue
TRIGGER = const(0)
SYNC_LED = const(1)
SIGNAL = const(2)  # a cue that belongs to no single step
IMU_WORKS = const(3)  # the left foot's, and 4 the right's: it was found, or was lost
EVENT_NAMES = ("trigger", "sync_led", "signal", "left_imu", "right_imu")

# A cell's force is held in tenths of a newton above this offset, as its zero drifts both ways.
FORCE_OFFSET_DN = const(2_000)

# What the coach made of a step.
UNMEASURED = const(0)
UNFAMILIAR = const(1)  # unlike the training data, or not running
BASELINE = const(2)  # one of the first steps, which place the band
IN_BAND = const(3)
ABOVE = const(4)
BELOW = const(5)
UNCERTAIN = const(6)  # the heel stayed up, so the angle may lie in the band or anywhere below it
VERDICT_NAMES = ("unmeasured", "unfamiliar", "baseline", "in_band", "above", "below", "uncertain")

NO_CUE = const(0)
TOO_HIGH = const(1)
TOO_LOW = const(2)
TOO_SLOW = const(3)
TOO_FAST = const(4)
CANNOT_MEASURE = const(5)
NEW_BASELINE = const(6)  # the button was held
CUE_NAMES = ("", "too_high", "too_low", "too_slow", "too_fast", "cannot_measure", "new_baseline")
